//! The CRDs, as the real API server takes them.

use bowline_api::{GitRepositorySpec, KustomizationSpec, Spec};
use bowline_manifest::Object;
use bowline_testbed::kinds::{CRD, GIT_REPOSITORY, KUSTOMIZATION};
use bowline_testbed::{Fault, Fields, Kind, Output, Proxy, parse_yaml};
use serde_json::{Value, json};

use super::{assert_says, command, quiet_world, run};

/// Every field that any version of Flux has for the kind.
const FULL_GIT_REPOSITORY: &str = r#"
spec:
  url: https://git.example/shop
  interval: 1m0s
  timeout: 20s
  suspend: true
  ref: {branch: main, tag: v1, semver: 1.x, name: refs/pull/7/head, commit: abc}
  secretRef: {name: login}
  proxySecretRef: {name: proxy}
  serviceAccountName: fetcher
  provider: azure
  ignore: /docs
  include: [{repository: {name: base}, fromPath: a, toPath: b}]
  recurseSubmodules: true
  sparseCheckout: [deploy]
  verify: {mode: TagAndHEAD, secretRef: {name: keys}}
  gitImplementation: go-git
  accessFrom: {namespaceSelectors: [{matchLabels: {team: web}}]}
status:
  observedGeneration: 1
  lastHandledReconcileAt: token
  conditions:
    - {type: Ready, status: "True", reason: Succeeded, message: fine, observedGeneration: 1,
       lastTransitionTime: "2024-01-01T00:00:00Z"}
  artifact: {url: u, path: p, revision: r, digest: "sha256:00", lastUpdateTime: "2024-01-01T00:00:00Z", size: 7,
             metadata: {a: b}, checksum: c}
  includedArtifacts: [{url: u, path: p, lastUpdateTime: "2024-01-01T00:00:00Z"}]
  observedIgnore: /docs
  observedInclude: [{repository: {name: base}, fromPath: a, toPath: b}]
  observedRecurseSubmodules: true
  observedSparseCheckout: [deploy]
  sourceVerificationMode: HEAD
  url: latest
  contentConfigChecksum: c
"#;

const FULL_KUSTOMIZATION: &str = r#"
spec:
  interval: 10m0s
  retryInterval: 20s
  timeout: 2m0s
  prune: true
  suspend: true
  force: true
  wait: true
  sourceRef: {apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, name: a, namespace: b}
  path: ./deploy
  dependsOn: [{name: a, namespace: b, readyExpr: "true"}]
  serviceAccountName: tenant
  kubeConfig: {secretRef: {name: remote, key: value}}
  targetNamespace: web
  namePrefix: a-
  nameSuffix: -z
  commonMetadata: {labels: {a: b}, annotations: {c: d}}
  patches:
    - patch: text
      target: {group: g, version: v, kind: K, name: a, namespace: b, labelSelector: l, annotationSelector: s}
  patchesStrategicMerge: [{kind: Pod, metadata: {name: a}, spec: {free: [form]}}]
  patchesJson6902: [{target: {kind: Pod}, patch: [{op: copy, from: /a, path: /b, value: {free: 1}}]}]
  images: [{name: a, newName: b, newTag: c, digest: d}]
  components: [../extra]
  ignoreMissingComponents: true
  buildMetadata: [originAnnotations, transformerAnnotations]
  ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]
  healthChecks: [{apiVersion: apps/v1, kind: Deployment, name: a, namespace: b}]
  healthCheckExprs: [{apiVersion: a/v1, kind: K, current: c, inProgress: i, failed: f}]
  deletionPolicy: WaitForTermination
  decryption: {provider: sops, secretRef: {name: keys}, serviceAccountName: kms}
  postBuild:
    substitute: {a: b}
    substituteFrom: [{kind: Secret, name: a, optional: true}]
    substituteStrategy: Always
  validation: server
status:
  observedGeneration: 1
  lastHandledReconcileAt: token
  conditions:
    - {type: Healthy, status: Unknown, reason: Progressing, message: "", lastTransitionTime: "2024-01-01T00:00:00Z"}
  lastAppliedRevision: a
  lastAppliedOriginRevision: b
  lastAttemptedRevision: c
  inventory: {entries: [{id: web_shop__Service, v: v1}]}
  history:
    - {digest: d, firstReconciled: "2024-01-01T00:00:00Z", lastReconciled: "2024-01-02T00:00:00Z",
       lastReconciledDuration: 812.5µs, lastReconciledStatus: ReconciliationSucceeded, totalReconciliations: 2,
       metadata: {revision: a}}
  snapshot: {checksum: c, entries: [{namespace: web, kinds: {"/v1, Kind=Service": Service}}]}
"#;

fn assert_no_version_drops_a_field<S: Spec>(full: &str) {
    let world = quiet_world();
    let full = parse_yaml(full).remove(0);
    let versions = ["v1", "v1beta2", "v1beta1"].map(|version| format!("{}/{version}", S::KIND.group));
    for (index, written_as) in versions.iter().enumerate() {
        let name = format!("full-{index}");
        let object =
            json!({"apiVersion": written_as, "kind": S::KIND.kind, "metadata": {"name": name}, "spec": full["spec"]});
        world.cluster.try_apply("test", &world.namespace, &object).unwrap();
        world.patch(Kind(written_as, S::KIND.kind), &format!("{name}/status"), json!({"status": full["status"]}));
        for version in &versions {
            let label = json!({"metadata": {"labels": {"through": version.replace('/', ".")}}});
            let live = world.patch(Kind(version, S::KIND.kind), &name, label);
            assert_eq!((&live["spec"], &live["status"]), (&full["spec"], &full["status"]), "{written_as}, {version}");

            let live = Object::new(live).unwrap();
            assert_eq!(serde_json::to_value(S::decode(&live).unwrap()).unwrap(), full["spec"]);
            assert_eq!(serde_json::to_value(S::decode_status(&live).unwrap()).unwrap(), full["status"]);
        }
    }
}

#[test]
fn no_version_of_git_repository_drops_a_field() {
    assert_no_version_drops_a_field::<GitRepositorySpec>(FULL_GIT_REPOSITORY);
}

#[test]
fn no_version_of_kustomization_drops_a_field() {
    assert_no_version_drops_a_field::<KustomizationSpec>(FULL_KUSTOMIZATION);
}

#[test]
fn installing_again_changes_nothing_and_matches_the_export() {
    let world = quiet_world();
    let install = |flags: &[&str]| Output::of(world.command().args(["install", "--crds-only"]).args(flags)).success();
    assert_eq!(install(&[]), "");
    let exported = parse_yaml(&install(&["--export"]));
    assert_eq!(exported.len(), bowline_api::defined_kinds().count());
    for crd in exported {
        let live = world.get(CRD, crd.name());
        assert_eq!(live["spec"], crd["spec"]);
        assert_eq!(live["metadata"]["generation"], 1);
        assert_eq!(live.condition("Established")["status"], "True");
        assert_eq!(live.condition("NonStructuralSchema"), &Value::Null);
        assert_eq!(live["status"]["storedVersions"], json!([crd["spec"]["versions"][0]["name"]]));
    }
}

#[test]
fn the_server_fills_in_defaults_and_kubectl_knows_the_short_names() {
    let world = quiet_world();
    let (source, kustomization) = (world.source("repo", ""), world.kustomization("apps", ""));
    assert_eq!((&source["spec"]["timeout"], &kustomization["spec"]["force"]), (&json!("60s"), &json!(false)));
    for (kind, name) in [(GIT_REPOSITORY, "repo"), (KUSTOMIZATION, "apps")] {
        assert_eq!(world.get(kind, name)["status"], json!({"observedGeneration": -1}));
    }
    assert_says(&world.kubectl(&["get", "gitrepo,ks"]).success(), &["URL", "READY", world.repo.url(), "apps"]);
    assert_says(&world.kubectl(&["get", "fluxcd", "-o", "name"]).success(), &["/repo", "/apps"]);
}

#[test]
fn the_server_rejects_what_flux_rejects() {
    let world = quiet_world();
    for (spec, field) in [
        ("interval: 1d", "spec.interval"),
        ("prune: null", "spec.prune"),
        ("deletionPolicy: Keep", "spec.deletionPolicy"),
        ("sourceRef: {kind: HelmChart, name: a}", "spec.sourceRef.kind"),
        ("namePrefix: ''", "spec.namePrefix"),
        ("kubeConfig: {}", "spec.kubeConfig"),
        ("pruned: true", "spec.pruned"),
    ] {
        let object = parse_yaml(&world.kustomization_manifest("bad", spec)).remove(0);
        assert_says(&world.cluster.try_apply("test", &world.namespace, &object).unwrap_err().to_string(), &[field]);
    }
}

#[test]
fn without_the_crds_commands_give_the_next_step() {
    let world = quiet_world();
    let proxy = Proxy::start(&world.cluster);
    for kind in bowline_api::SERVED_KINDS {
        proxy.inject(Fault::status(404).path(kind.group));
    }
    for line in
        ["get all", "get ks --watch", "reconcile ks a", "create source git a --url http://a.example --tag v1 -u a -p b"]
    {
        let output = Output::of(command(&world, line).env("KUBECONFIG", proxy.kubeconfig()));
        assert_says(&output.failure(1), &["does not serve", "bowline install --crds-only"]);
    }
    proxy.clear_faults();
    proxy.inject(Fault::status(404).path("helm.toolkit.fluxcd.io"));
    let partial = Output::of(command(&world, "get all").env("KUBECONFIG", proxy.kubeconfig()));
    assert_says(&partial.stderr, &["skipped HelmRelease", "bowline install --crds-only"]);
    partial.success();
    assert!(!proxy.requests().iter().any(|request| request.is_write()));
    run(&world, "get all").success();
}
