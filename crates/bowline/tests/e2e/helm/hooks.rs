//! Hooks and tests.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, job};
use bowline_testbed::{Expect, Fields};

use super::*;
use crate::promises::support::{assert_gone, uid, value_of};

fn version_of(world: &World, name: &str) -> u64 {
    world.get(CONFIG_MAP, name).text("/metadata/resourceVersion").parse().unwrap()
}

fn test_pod(name: &str, image: &str) -> String {
    let spec = format!("{{restartPolicy: Never, containers: [{{name: main, image: {image}}}]}}");
    hook(&format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\nspec: {spec}\n---\n"), "test", "")
}

#[test]
fn hooks_run_by_event_and_weight_and_go_by_their_policies() {
    let world = charted_world();
    let weighed =
        |name, events, weight| hook(&config_map(name, "x"), events, &format!(", helm.sh/hook-weight: '{weight}'"));
    let manifests = [
        weighed("a-second", "pre-install,pre-upgrade", 5),
        weighed("b-first", "pre-install", -1),
        weighed("last", "post-install", 0),
        weighed("farewell", "post-delete", 0),
        hook(&job("migrate", "migrator"), "pre-install", ", helm.sh/hook-delete-policy: hook-succeeded"),
        hook(&job("kept", "migrator"), "post-install,post-upgrade", ""),
        config_map("main", "{{ .Values.colour }}"),
    ]
    .concat();
    let installed = release(&world, &manifests, "values: {colour: red}");
    assert!(["b-first", "a-second", "main", "last"].map(|name| version_of(&world, name)).is_sorted());
    assert_eq!(installed.items("/status/inventory/entries").len(), 1);
    assert_gone(&world, JOB, "migrate");
    let before = [uid(&world, CONFIG_MAP, "a-second"), uid(&world, JOB, "kept"), uid(&world, CONFIG_MAP, "b-first")];

    release(&world, &manifests, "values: {colour: blue}");
    assert!(uid(&world, CONFIG_MAP, "a-second") != before[0] && uid(&world, JOB, "kept") != before[1]);
    assert_eq!(uid(&world, CONFIG_MAP, "b-first"), before[2]);

    delete_release(&world);
    assert!(world.find(CONFIG_MAP, "main").is_none() && world.find(JOB, "kept").is_none());
    assert!(world.find(CONFIG_MAP, "farewell").is_some() && world.find(CONFIG_MAP, "b-first").is_some());
    assert!(world.bowline(&["get", "orphans"]).success().contains("b-first"));
}

#[test]
fn a_hook_that_fails_keeps_the_upgrade_from_the_workload() {
    let world = charted_world();
    let spec = "upgrade: {remediation: {retries: 0}}";
    release(&world, &config_map("main", "red"), spec);
    let account = hook(&config_map("for-the-job", "x"), "pre-upgrade", ", helm.sh/hook-delete-policy: hook-succeeded");
    let migration = hook(&job("migrate", "testbed/fail"), "pre-upgrade", ", helm.sh/hook-delete-policy: hook-failed");
    let manifests = account + &migration + &config_map("main", "blue");
    declare(&world, &manifests, spec);
    let failed = expect(&world, stalled().message("bowline reconcile hr app").message("--reset"));
    assert!(Expect::not_ready("UpgradeFailed").message("Job").message("migrate").is_met_by(&failed), "{failed:#}");
    assert_eq!(
        (value_of(&world, "main"), statuses(&world, "app")),
        ("red".into(), vec!["deployed".into(), "failed".into()])
    );
    assert!(world.find(JOB, "migrate").is_none() && world.find(CONFIG_MAP, "for-the-job").is_none());

    release(&world, &manifests, "upgrade: {disableHooks: true}");
    assert_eq!(value_of(&world, "main"), "blue");
}

#[test]
fn what_a_hook_deletes_is_made_again_even_if_it_could_not_have_been_changed() {
    let world = charted_world();
    let sealed = |value| config_map("sealed", value).replace("\ndata:", "\nimmutable: true\ndata:");
    release(&world, &(config_map("same", "red") + &sealed("red")), "");
    let waiting = test_pod("cleaner", "testbed/run").replace("hook: 'test'", "hook: 'pre-upgrade'");
    declare(&world, &(waiting + &config_map("same", "red") + &sealed("blue")), "upgrade: {remediation: {retries: 0}}");
    world.wait(POD, "cleaner", |pod| pod["status"]["phase"] == "Running");
    ["same", "sealed"].into_iter().for_each(|name| world.delete(CONFIG_MAP, name));
    world.set_pod_behaviour("succeed");
    expect(&world, Expect::ready());
    assert_eq!([value_of(&world, "same"), value_of(&world, "sealed")], ["red", "blue"]);
}

#[test]
fn tests_run_once_for_each_revision_and_a_failure_is_rolled_back() {
    let world = charted_world();
    let spec = "{test: {enable: true, filters: [{name: skipped, exclude: true}]}, upgrade: {remediation: {remediateLastFailure: true}}}";
    let good = config_map("main", "red") + &test_pod("check", "testbed/succeed") + &test_pod("skipped", "testbed/fail");
    declare(&world, &good, spec);
    let tested = expect(&world, Expect::ready().reason("TestSucceeded").message("1 test hook"));
    assert_eq!(tested["status"]["history"][0]["testHooks"]["check"]["phase"], "Succeeded");
    let pod = uid(&world, POD, "check");
    world.reconcile(HELM_RELEASE, "app");
    assert!(uid(&world, POD, "check") == pod && world.find(POD, "skipped").is_none());

    let bad = config_map("main", "blue") + &test_pod("check", "testbed/fail");
    declare(&world, &bad, spec);
    let failed = expect(&world, stalled());
    assert!(Expect::not_ready("RollbackSucceeded").message("Helm test failed").is_met_by(&failed), "{failed:#}");
    assert_eq!(value_of(&world, "main"), "red");

    let tolerated = release(&world, &bad, "test: {enable: true, ignoreFailures: true}");
    assert_eq!(
        (tolerated.condition("TestSuccess").text("/status"), value_of(&world, "main").as_str()),
        ("False", "blue")
    );
}
