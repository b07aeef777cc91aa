//! Pruning goes by the ledger, so it needs no discriminator and no search.

use bowline_testbed::kinds::{CONFIG_MAP, JOB};
use bowline_testbed::manifests::{config_map, job, with_metadata};
use bowline_testbed::{Expect, Fields, Kind, World, eventually};

use super::*;
use crate::promises::support::{assert_gone, id, ready_message, uid};
use crate::tenants::{account, await_orphan, await_right};
use crate::world;

const INGRESS: Kind = Kind("networking.k8s.io/v1", "Ingress");

fn ingress(name: &str) -> String {
    let spec = "{defaultBackend: {service: {name: web, port: {number: 80}}}}";
    format!("apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: {name}\nspec: {spec}\n---\n")
}

/// A project of one Ingress, with common labels.
fn labelled_project(world: &World, name: &str, ingress_name: &str) {
    let labels = json!({"project": format!("{}-{name}", world.namespace)});
    project_with(world, name, &ingress(&format!("{name}-{ingress_name}")), json!({"commonLabels": labels}));
}

fn ingresses(world: &World, prefix: &str) -> Vec<String> {
    world.list(INGRESS).iter().map(|it| it.name().to_owned()).filter(|name| name.starts_with(prefix)).collect()
}

#[test]
fn a_renamed_ingress_is_deleted_even_if_the_resource_was_away_meanwhile() {
    let world = world();
    for (kind, name) in GROUPS {
        let rename = |suffix: &str| labelled_project(&world, name, suffix);
        rename("first");
        let deployed = deploy(&world, kind, name, "", Expect::ready());
        assert_eq!(ready_message(&deployed), "deploy: ok, prune: ok, validate: ok");
        rename("second");
        roll_out(&world, kind, name, Expect::ready());
        assert_eq!(ingresses(&world, name), [format!("{name}-second")]);

        remove(&world, kind, name);
        assert_eq!(ingresses(&world, name), [format!("{name}-second")]);
        rename("third");
        deploy(&world, kind, name, "", Expect::ready());
        assert_eq!(ingresses(&world, name), [format!("{name}-third")]);

        deploy(&world, kind, name, "delete: true", Expect::ready());
        remove(&world, kind, name);
        assert_eq!(ingresses(&world, name), [""; 0]);
    }
}

#[test]
fn a_refused_deletion_shows_in_ready_and_is_retried_without_another_deploy() {
    let world = world();
    let policy = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [DELETE], resources: [ingresses]}]
  validations: [{expression: 'false', message: ingresses stay today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}";
    world.apply(&(ingress("probe") + &policy.replace("NAME", &world.namespace)));
    eventually("the policy to apply", || {
        world.kubectl(&["delete", "ingress", "probe", "--dry-run=server"]).stderr.contains("stay today")
    });
    let [current, legacy] = GROUPS.map(|(kind, name)| {
        labelled_project(&world, name, "old");
        deploy(&world, kind, name, "", Expect::ready());
        labelled_project(&world, name, "new");
        let failed = Expect::not_ready("PruneFailed").message("ingresses stay today").message(&format!("{name}-old"));
        let resource = roll_out(&world, kind, name, failed);
        assert!(ready_message(&resource).starts_with("deploy: ok, prune: failed"), "{resource:#}");
        resource["status"].clone()
    });
    assert!(current.text("/lastDeployResult/errors/0/message").contains("ingresses stay today"), "{current:#}");
    assert!(legacy.text("/lastPruneResult/error").contains("ingresses stay today"), "{legacy:#}");
    assert_eq!(legacy.text("/lastDeployResult/error"), "");

    world.kubectl(&["delete", "validatingadmissionpolicybinding", &world.namespace]).success();
    let [mended, mended_legacy] = GROUPS.map(|(kind, name)| {
        let resource = world.wait_for(kind, name, Expect::ready().message("prune: ok"));
        assert_eq!(ingresses(&world, name), [format!("{name}-new")]);
        resource["status"].clone()
    });
    assert_eq!(mended["lastDeployResult"]["id"], current["lastDeployResult"]["id"]);
    assert!(mended.items("/lastDeployResult/errors").is_empty(), "{mended:#}");
    assert_eq!(mended_legacy["lastDeployResult"], legacy["lastDeployResult"]);
    assert_eq!(mended_legacy.text("/lastPruneResult/error"), "");
}

#[test]
fn what_an_older_kluctl_left_behind_is_listed_and_not_deleted() {
    let (world, discriminator) = (world(), unique_name("shop"));
    let leave = |manager, name: &str, label: &str| {
        let manifest = with_metadata(&ingress(name), &format!("labels: {{{label}}}"));
        world.cluster.apply_as(manager, &world.namespace, &manifest);
    };
    for (kind, name) in GROUPS {
        let label = format!("project: {}-{name}", world.namespace);
        leave("kluctl", &format!("{name}-left"), &label);
        leave("kluctl", &format!("{name}-wanted"), &label);
        leave("someone", &format!("{name}-foreign"), &label);
        let adopted = uid(&world, INGRESS, &format!("{name}-wanted"));
        labelled_project(&world, name, "wanted");
        deploy(&world, kind, name, "", Expect::ready());
        await_orphan(&world, &[&id(&world, kind, name), &format!("{name}-left")]);
        assert_eq!(uid(&world, INGRESS, &format!("{name}-wanted")), adopted);
    }
    leave("kluctl", "discriminated", &format!("kluctl.io/discriminator: {discriminator}"));
    world.repo.write("current/.kluctl.yaml", format!("discriminator: {discriminator}"));
    let resource = roll_out(&world, CURRENT, "current", Expect::ready());
    assert_eq!(resource["status"]["lastDriftDetectionResultMessage"], "2 orp");
    await_orphan(&world, &["discriminated"]);
    assert!(!world.bowline(&["get", "orphans"]).success().contains("foreign"));
    assert_eq!(world.list(INGRESS).len(), 7);

    world.bowline(&["delete", "orphans", "--yes"]).success();
    assert_eq!(ingresses(&world, ""), ["current-foreign", "current-wanted", "legacy-foreign", "legacy-wanted"]);
}

#[test]
fn two_resources_with_one_discriminator_keep_each_others_objects_and_say_so() {
    let (world, discriminator) = (world(), unique_name("shared"));
    project(&world, "shop", &config_map("settings-{{ args.side }}", "red"));
    world.repo.write("shop/.kluctl.yaml", format!("{{discriminator: {discriminator}, args: [name: side]}}"));
    let spec =
        |side| format!("{{source: {{git: {{url: {:?}, path: shop}}}}, args: {{side: {side}}}}}", world.repo.url());
    deploy(&world, CURRENT, "left", &spec("left"), Expect::ready());
    let right = deploy(&world, CURRENT, "right", &spec("right"), Expect::ready());
    let warning = right.text("/status/lastDeployResult/warnings/0/message");
    assert!(warning.contains(&discriminator) && warning.contains(&id(&world, CURRENT, "left")), "{right:#}");
    world.wait_for_event(CURRENT, "right", &discriminator);

    request(&world, "left", "deploy", Value::Null);
    for name in ["settings-left", "settings-right"] {
        uid(&world, CONFIG_MAP, name);
    }
    assert!(!world.bowline(&["get", "orphans"]).stdout.contains("settings-"));
}

#[test]
fn what_was_deployed_under_another_discriminator_or_with_other_arguments_is_not_pruned() {
    let world = world();
    project(&world, "shop", &config_map("{{ target.name }}-{{ args.side }}", "red"));
    let config =
        format!("{{discriminator: '{}-{{{{ target.name }}}}', targets: [name: prod, name: test]}}", world.namespace);
    world.repo.write("shop/.kluctl.yaml", config).commit("First");
    let mut command = world.command();
    command.current_dir(world.repo.path().join("shop"));
    let arguments = ["kluctl", "deploy", "-t", "prod", "-a", "side=left", "--yes", "-n", &world.namespace];
    bowline_testbed::Output::of(command.args(arguments)).success();

    deploy(&world, CURRENT, "shop", "{target: prod, args: {side: right}}", Expect::ready());
    deploy(&world, CURRENT, "shop", "{target: test, args: {side: right}}", Expect::ready());
    await_orphan(&world, &["prod-right"]);
    request(&world, "shop", "prune", Value::Null);
    for name in ["prod-left", "prod-right", "test-right"] {
        uid(&world, CONFIG_MAP, name);
    }
}

#[test]
fn an_account_of_one_namespace_prunes_and_says_what_it_could_not_search() {
    let world = world();
    world.apply(&account(&world.namespace, "team", "configmaps, jobs"));
    await_right(&world.cluster, &world.namespace, "team", "jobs", "yes");
    project(&world, "shop", &(config_map("settings", "red") + &job("once", "once:1")));
    world.repo.write("shop/.kluctl.yaml", format!("discriminator: {}", world.namespace));
    deploy(&world, CURRENT, "shop", "serviceAccountName: team", Expect::ready());
    project(&world, "shop", &config_map("settings", "red"));
    let resource = roll_out(&world, CURRENT, "shop", Expect::ready());
    assert_gone(&world, JOB, "once");
    let warning = resource.text("/status/lastDeployResult/warnings/0/message");
    assert!(warning.contains("could not be searched") && warning.contains("Secret"), "{resource:#}");
}

#[test]
fn without_prune_objects_stay_until_it_is_requested_and_a_filter_protects_what_it_hides() {
    let world = world();
    let items = json!({"deployments": [{"path": "app"}, {"path": "extra"}]});
    project_with(&world, "shop", &(config_map("kept", "red") + &config_map("dropped", "red")), items);
    world.repo.write("shop/extra/a.yaml", config_map("extra", "red"));
    deploy(&world, CURRENT, "shop", "prune: false", Expect::ready());
    world.repo.write("shop/app/all.yaml", config_map("kept", "red"));
    let resource = roll_out(&world, CURRENT, "shop", Expect::ready());
    assert_eq!(ready_message(&resource), "deploy: ok, validate: ok");
    await_orphan(&world, &["dropped"]);
    assert_eq!(request(&world, "shop", "prune", Value::Null).1["commandError"], Value::Null);
    assert_gone(&world, CONFIG_MAP, "dropped");

    world.repo.write("shop/extra/a.yaml", config_map("extra", "blue"));
    deploy(&world, CURRENT, "shop", "{excludeTags: [extra], delete: true}", Expect::ready());
    remove(&world, CURRENT, "shop");
    assert_gone(&world, CONFIG_MAP, "kept");
    assert_eq!(world.get(CONFIG_MAP, "extra")["data"]["value"], "red");
}
