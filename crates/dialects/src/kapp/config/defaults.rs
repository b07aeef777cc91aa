//! What kapp does without being told.

use super::matcher::{Matcher, Matchers};
use super::path::Path;
use super::{Affected, Config, Edit, FieldRule, GroupBinding, RebaseRule, RuleBinding, Source, TemplateRule};

const GROUPS: &str = "change-groups.kapp.k14s.io";

const WORKLOADS: &str = "Deployment.apps ReplicaSet.apps StatefulSet.apps DaemonSet.apps Job.batch";
const CRON_JOB: &str = "CronJob.batch";
const CRD: &str = "CustomResourceDefinition.apiextensions.k8s.io";
const ROLES: &str = "Role.rbac.authorization.k8s.io ClusterRole.rbac.authorization.k8s.io";
const BINDINGS: &str = "RoleBinding.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io";
const STORAGE: &str = "PersistentVolume PersistentVolumeClaim";
const POD_RELATED: &str = "ConfigMap Secret ServiceAccount ResourceQuota LimitRange NetworkPolicy.networking.k8s.io \
    PriorityClass.scheduling.k8s.io";
const APP: &str = "App.kappctrl.k14s.io";
const INSTALL: &str = "PackageInstall.packaging.carvel.dev";
const REPOSITORY: &str = "PackageRepository.packaging.carvel.dev";

pub(super) fn config() -> Config {
    let unless_disabled = |names| and([kinds(names), lacks("disable-default-ownership-label-rules")]);
    let scoping = |matcher, path| {
        let matcher = and([matcher, lacks("disable-label-scoping"), lacks("disable-default-label-scoping-rules")]);
        FieldRule { is_default: true, ..rule(matcher, path) }
    };
    let old_budget = Matcher::VersionKind { api_version: "policy/v1beta1".into(), kind: "PodDisruptionBudget".into() };
    Config {
        rebase_rules: rebase_rules(),
        ownership_label_rules: vec![
            rule(Matcher::All {}, "metadata labels"),
            rule(unless_disabled(WORKLOADS), "spec template metadata labels"),
            rule(unless_disabled("StatefulSet.apps"), "spec volumeClaimTemplates * metadata labels"),
            rule(unless_disabled(CRON_JOB), "spec jobTemplate spec template metadata labels"),
        ],
        label_scoping_rules: vec![
            scoping(kinds("Service"), "spec selector"),
            scoping(any([kinds(WORKLOADS), old_budget]), "spec selector matchLabels"),
        ],
        template_rules: vec![
            template_rule("ConfigMap", config_map_references()),
            template_rule("Secret", secret_references()),
        ],
        diff_mask_rules: vec![rule(kinds("Secret"), "data"), rule(kinds("Secret"), "stringData")],
        exclusion_rules: vec![rule(Matcher::All {}, "status")],
        change_group_bindings: groups(),
        change_rule_bindings: rules(),
        ..Config::default()
    }
}

/// Server-side apply leaves alone what only others have set, so no rule is needed for that.
fn rebase_rules() -> Vec<RebaseRule> {
    let copy = |matcher, paths: &[&str], sources: &[Source]| RebaseRule {
        matchers: Matchers(vec![matcher]),
        edit: Edit::Copy(paths.iter().copied().map(Path::of).collect(), sources.to_vec()),
    };
    let lasting = |names, paths: &[&str]| copy(kinds(names), paths, &[Source::New, Source::Existing]);
    let webhooks = "MutatingWebhookConfiguration.admissionregistration.k8s.io \
        ValidatingWebhookConfiguration.admissionregistration.k8s.io";
    let placeholder = Matcher::Annotated { keys: vec!["secretgen.carvel.dev/image-pull-secret".into()] };
    let aggregates = not(Matcher::Empty { path: Path::of("aggregationRule") });
    vec![
        lasting("PersistentVolumeClaim", &["spec storageClassName", "spec volumeMode", "spec volumeName"]),
        lasting("Pod", &["spec nodeName"]),
        lasting(webhooks, &["webhooks * clientConfig caBundle"]),
        lasting("APIService.apiregistration.k8s.io", &["spec caBundle"]),
        lasting(CRD, &["spec conversion webhook clientConfig caBundle"]),
        copy(
            and([kinds("Secret"), placeholder, lacks("disable-default-secretgen-rebase-rules")]),
            &["data .dockerconfigjson"],
            &[Source::Existing, Source::New],
        ),
        copy(and([kinds(ROLES), aggregates]), &["rules"], &[Source::Existing]),
        RebaseRule { matchers: Matchers(vec![kinds("ServiceAccount")]), edit: Edit::KeepGeneratedPullSecrets },
    ]
}

/// The references within the pod template of each workload.
fn in_templates(paths: &[String]) -> Vec<FieldRule> {
    let templates = [(WORKLOADS, "spec template spec"), (CRON_JOB, "spec jobTemplate spec template spec")];
    let within = |(names, pod)| paths.iter().map(move |path| rule(kinds(names), &format!("{pod} {path}")));
    templates.into_iter().flat_map(within).collect()
}

/// Where a pod template or a Carvel resource names a `configMap` or a `secret` by `name`.
fn common_references(noun: &str) -> Vec<FieldRule> {
    let variables = |list| [format!("{list} * env * valueFrom {noun}KeyRef"), format!("{list} * envFrom * {noun}Ref")];
    let mut paths = [variables("containers"), variables("initContainers")].concat();
    paths.push(format!("volumes * projected sources * {noun}"));
    let mut references = in_templates(&paths);
    for inputs in [
        "fetch * inline pathsFrom",
        "template * ytt inline pathsFrom",
        "template * ytt valuesFrom",
        "template * helmTemplate valuesFrom",
        "template * cue valuesFrom",
    ] {
        references.push(rule(kinds(APP), &format!("spec {inputs} * {noun}Ref")));
    }
    references.push(rule(kinds(REPOSITORY), &format!("spec fetch inline pathsFrom * {noun}Ref")));
    references
}

fn volumes(noun: &str) -> Vec<FieldRule> {
    let mut references = in_templates(&[format!("volumes * {noun}")]);
    references.push(rule(kinds("Pod"), &format!("spec volumes * {noun}")));
    references
}

fn config_map_references() -> Vec<FieldRule> {
    [common_references("configMap"), volumes("configMap")].concat()
}

fn secret_references() -> Vec<FieldRule> {
    let mut references = [common_references("secret"), in_templates(&["imagePullSecrets *".into()])].concat();
    references.extend(volumes("secret").into_iter().map(|it| FieldRule { name_key: Some("secretName".into()), ..it }));
    for fetcher in ["imgpkgBundle", "http", "git", "helmChart repository"] {
        references.push(rule(kinds(APP), &format!("spec fetch * {fetcher} secretRef")));
    }
    references.extend([
        rule(kinds("Pod"), "spec imagePullSecrets *"),
        rule(kinds("ServiceAccount"), "imagePullSecrets *"),
        rule(kinds("ServiceAccount"), "secrets *"),
        rule(any([kinds(APP), kinds(INSTALL)]), "spec cluster kubeconfigSecretRef"),
        rule(kinds(INSTALL), "spec values * secretRef"),
    ]);
    references
}

fn groups() -> Vec<GroupBinding> {
    let members = [
        ("crds", CRD),
        ("crds-{crd-group}-{crd-kind}", CRD),
        ("namespaces", "Namespace"),
        ("namespaces-{name}", "Namespace"),
        ("storage-class", "StorageClass.storage.k8s.io"),
        ("storage", STORAGE),
        ("rbac-roles", ROLES),
        ("rbac-role-bindings", BINDINGS),
        ("rbac", ROLES),
        ("rbac", BINDINGS),
        ("pod-related", POD_RELATED),
        ("serviceaccount", "ServiceAccount"),
        ("kapp-controller-app", APP),
        ("kapp-controller-packageinstall", INSTALL),
    ];
    let bind = |(name, names)| GroupBinding {
        name: format!("{GROUPS}/{name}"),
        resource_matchers: Matchers(vec![kinds(names)]),
    };
    members.into_iter().map(bind).collect()
}

/// Where two of these contradict each other, the later one wins.
fn rules() -> Vec<RuleBinding> {
    let bind = |matcher, rules: &[(&str, &str)]| RuleBinding {
        rules: rules.iter().map(|(rule, group)| format!("{rule} {GROUPS}/{group}")).collect(),
        ignore_if_cyclical: true,
        resource_matchers: Matchers(vec![matcher]),
        is_built_in: true,
    };
    let required = |binding| RuleBinding { ignore_if_cyclical: false, ..binding };
    let unless_disabled = |matcher| and([matcher, lacks("disable-default-change-group-and-rules")]);
    let (custom, namespaced) = (|| Matcher::Custom {}, || Matcher::Namespaced { names: Vec::new() });
    let (follows, precedes) = ("upsert after upserting", "upsert before upserting");
    let (outlasts, goes_before) = ("delete after deleting", "delete before deleting");
    let foundations = any([STORAGE, ROLES, BINDINGS, POD_RELATED].map(kinds));
    let units = ["kapp-controller-packageinstall", "kapp-controller-app"];
    vec![
        required(bind(unless_disabled(custom()), &[(follows, "crds-{api-group}-{kind}")])),
        bind(unless_disabled(custom()), &[(goes_before, "crds")]),
        bind(unless_disabled(not(any([custom(), kinds(CRD)]))), &[(outlasts, "crds")]),
        required(bind(unless_disabled(namespaced()), &[(follows, "namespaces-{namespace}")])),
        bind(unless_disabled(kinds("ServiceAccount")), &[(goes_before, "namespaces-{namespace}")]),
        bind(unless_disabled(kinds(BINDINGS)), &[(follows, "rbac-roles")]),
        bind(
            unless_disabled(any(["ServiceAccount", ROLES, BINDINGS].map(kinds))),
            &[units.map(|group| (precedes, group)), units.map(|group| (outlasts, group))].concat(),
        ),
        bind(kinds(STORAGE), &[(follows, "storage-class")]),
        bind(
            and([namespaced(), not(foundations)]),
            &["pod-related", "rbac", "storage-class", "storage"].map(|group| (follows, group)),
        ),
    ]
}

fn rule(matcher: Matcher, path: &str) -> FieldRule {
    FieldRule { resource_matchers: Matchers(vec![matcher]), path: Path::of(path), is_default: false, name_key: None }
}

fn template_rule(kind: &str, object_references: Vec<FieldRule>) -> TemplateRule {
    TemplateRule { resource_matchers: Matchers(vec![kinds(kind)]), affected_resources: Affected { object_references } }
}

/// `names` are `Kind.group`, separated by spaces.
fn kinds(names: &str) -> Matcher {
    any(names.split_whitespace().map(|name| {
        let (kind, group) = name.split_once('.').unwrap_or((name, ""));
        Matcher::GroupKind { api_group: group.into(), kind: kind.into() }
    }))
}

fn lacks(annotation: &str) -> Matcher {
    not(Matcher::Annotated { keys: vec![format!("kapp.k14s.io/{annotation}")] })
}

fn any(matchers: impl IntoIterator<Item = Matcher>) -> Matcher {
    Matcher::Any { matchers: matchers.into_iter().collect() }
}

fn and(matchers: impl IntoIterator<Item = Matcher>) -> Matcher {
    Matcher::And { matchers: matchers.into_iter().collect() }
}

fn not(matcher: Matcher) -> Matcher {
    Matcher::Not { matcher: Box::new(matcher) }
}
