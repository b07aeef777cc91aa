//! When a KluctlDeployment deploys, and what it reports in between.

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, JOB};
use bowline_testbed::manifests::{config_map, deployment, job, with_metadata};
use bowline_testbed::{Expect, Fields, World, eventually};

use super::*;
use crate::promises::support::{assert_gone, proxied_world, ready_message, uid, value_of};
use crate::world;

/// It is made anew by every deploy.
fn hook(manifest: &str) -> String {
    with_metadata(manifest, "annotations: {kluctl.io/hook: pre-deploy}")
}

fn edit(world: &World, config_map: &str) {
    world.cluster.patch_as(
        "kubectl-edit",
        CONFIG_MAP,
        &world.namespace,
        config_map,
        json!({"data": {"value": "edited"}}),
    );
}

/// Waits until the source has been asked this many more times, which happens at each interval.
fn await_intervals(world: &World, count: usize) {
    world.git.take_requests();
    eventually("the interval to come round", || world.git.requests().len() >= 2 * count);
}

#[test]
fn drift_is_reported_until_a_deploy_is_due() {
    let world = proxied_world();
    let others = config_map("bystander", "red") + &hook(&config_map("hook", "red"));
    project(&world, "shop", &(config_map("settings", "red") + &others));
    let resource = deploy(&world, CURRENT, "shop", "interval: 1s", Expect::ready());
    let (status, first_run) = (&resource["status"], uid(&world, CONFIG_MAP, "hook"));
    assert_eq!(status["lastDriftDetectionResultMessage"], "no drift");
    assert_eq!(status["lastDeployResult"]["renderedObjectsHash"], status["lastObjectsHash"]);
    assert_eq!(status["lastDeployResult"]["newObjects"], 2);
    assert_eq!(status["lastValidateResult"]["ready"], true);
    assert_eq!(status["projectKey"]["subDir"], "shop");
    assert_eq!(resource["metadata"]["finalizers"], json!(["finalizers.gitops.kluctl.io"]));

    eventually("three intervals without a request for an object or a write of the status", || {
        world.proxy().take_requests();
        await_intervals(&world, 3);
        let paths = world.proxy().take_requests().into_iter().map(|request| request.path);
        let busy: Vec<_> = paths.filter(|path| path.contains("/configmaps/") || path.contains("/status")).collect();
        if busy.is_empty() { Ok(()) } else { Err(busy.join("\n")) }
    });
    world.controller.restart();
    world.repo.write("README.md", "No object changes.");
    let later = world.wait_for(CURRENT, "shop", Expect::ready().revision(&world.repo.commit("Unrelated")));
    assert_eq!(later["status"]["lastDeployResult"], status["lastDeployResult"]);

    edit(&world, "settings");
    let drifted = world.wait_for(CURRENT, "shop", Expect::condition("Drifted", "True").message("data.value"));
    assert_eq!(drifted["status"]["lastDriftDetectionResultMessage"], "1 chg");
    assert_eq!(drifted.text("/status/lastDriftDetectionResult/objects/0/ref/name"), "settings");
    let columns = world.kubectl(&["get", "kluctldeployments.gitops.kluctl.io"]).success();
    assert!(columns.contains("DRIFT") && columns.contains("1 chg"), "{columns}");
    reconcile(&world, CURRENT, "shop");
    assert_eq!((value_of(&world, "settings"), uid(&world, CONFIG_MAP, "hook")), ("edited".into(), first_run.clone()));

    project(&world, "shop", &(config_map("settings", "blue") + &others));
    let repaired = world.wait_for(CURRENT, "shop", Expect::ready().revision(&world.repo.commit("Change")));
    assert_eq!(repaired["status"]["lastDriftDetectionResultMessage"], "no drift");
    assert_eq!(value_of(&world, "settings"), "blue");
    assert_ne!(uid(&world, CONFIG_MAP, "hook"), first_run);
}

#[test]
fn the_deploy_interval_repairs_drift_and_is_the_interval_in_the_legacy_group() {
    let world = world();
    for ((kind, name), spec) in GROUPS.into_iter().zip(["deployInterval: 1s", "interval: 1s"]) {
        project(&world, name, &config_map(name, "red"));
        deploy(&world, kind, name, spec, Expect::ready());
        edit(&world, name);
        world.wait(CONFIG_MAP, name, |it| it["data"]["value"] == "red");
        remove(&world, kind, name);
    }
    let spec = "{deployOnChanges: false, deployInterval: never, validateInterval: 1s}";
    let status = deploy(&world, LEGACY, "legacy", spec, Expect::ready())["status"].clone();
    assert_eq!(status["lastAttemptedRevision"], format!("refs/heads/main/{}", world.repo.head()));
    assert_eq!(status["readyForMigration"], true);
    let time = |status: &Value| status["lastValidateResult"]["time"].clone();
    let later = world.wait(LEGACY, "legacy", |it| time(&it["status"]) != time(&status));
    assert_eq!(later["status"]["lastDeployResult"], status["lastDeployResult"]);

    project(&world, "legacy", &config_map("legacy", "blue"));
    roll_out(&world, LEGACY, "legacy", Expect::not_ready("DeployPending"));
    assert_eq!(value_of(&world, "legacy"), "red");
    annotate(&world, LEGACY, "legacy", "deploy.flux.kluctl.io/requestedAt", "now");
    world.wait(LEGACY, "legacy", |it| it["status"]["lastHandledDeployAt"] == "now");
    assert_eq!(value_of(&world, "legacy"), "blue");
}

#[test]
fn a_dry_run_writes_nothing_and_only_approved_objects_are_deployed() {
    let world = world();
    project(&world, "shop", &config_map("settings", "red"));
    let rehearsed = deploy(&world, CURRENT, "shop", "{dryRun: true, delete: true}", Expect::ready().message("dry run"));
    assert_eq!(rehearsed["status"]["lastDeployResult"]["commandInfo"]["dryRun"], true);
    assert_eq!(rehearsed["status"]["lastDeployResult"]["newObjects"], 1);

    let unapproved = || Expect::not_ready("ApprovalRequired");
    let waiting = deploy(&world, CURRENT, "shop", "manual: true", unapproved());
    assert_eq!(waiting["status"]["lastDriftDetectionResultMessage"], "1 new");
    assert_gone(&world, CONFIG_MAP, "settings");
    let approve = |waiting: &Value| {
        let hash = waiting.text("/status/lastObjectsHash");
        assert!(ready_message(waiting).contains(hash));
        world.patch(CURRENT, "shop", json!({"spec": {"manualObjectsHash": hash}}));
        assert_eq!(world.wait_for(CURRENT, "shop", Expect::ready())["status"]["lastManualObjectsHash"], hash);
    };
    approve(&waiting);

    project(&world, "shop", &config_map("renamed", "red"));
    let waiting = roll_out(&world, CURRENT, "shop", unapproved());
    assert_eq!(waiting["status"]["lastDriftDetectionResultMessage"], "1 new/1 del");
    assert_eq!(value_of(&world, "settings"), "red");
    approve(&waiting);
    assert_gone(&world, CONFIG_MAP, "settings");

    deploy(&world, CURRENT, "shop", "{dryRun: true, delete: true}", Expect::ready().message("dry run"));
    remove(&world, CURRENT, "shop");
    assert_eq!(value_of(&world, "renamed"), "red");
}

#[test]
fn requests_are_answered_while_suspended_and_may_override_the_spec() {
    let world = world();
    project(&world, "shop", &config_map("settings", "{{ args.colour }}"));
    declare(&world, CURRENT, "shop", "{suspend: true, args: {colour: red}}");
    world.repo.commit("First");
    let (resource, answer) = request(&world, "shop", "diff", Value::Null);
    assert_eq!(resource["status"]["lastDiffResult"]["newObjects"], 1);
    assert_eq!(resource["status"]["lastDiffResult"]["id"], answer["resultId"]);
    assert!(request(&world, "shop", "validate", Value::Null).1.text("/commandError").contains("does not exist"));
    assert_gone(&world, CONFIG_MAP, "settings");

    let (resource, answer) = request(&world, "shop", "deploy", Value::Null);
    assert_eq!((&answer["commandError"], resource.condition("Ready").text("/status")), (&Value::Null, "True"));
    assert_eq!(value_of(&world, "settings"), "red");
    project(&world, "shop", &config_map("settings", "dark {{ args.colour }}"));
    roll_out(&world, CURRENT, "shop", Expect::ready());
    assert_eq!(value_of(&world, "settings"), "dark red");

    deploy(&world, CURRENT, "shop", "args: {colour: red}", Expect::ready());
    request(&world, "shop", "deploy", json!({"args": {"colour": "blue"}}));
    world.wait_for(CURRENT, "shop", Expect::ready().message("overrides"));
    world.controller.restart();
    assert_eq!(reconcile(&world, CURRENT, "shop")["status"]["lastDriftDetectionResultMessage"], "1 chg");
    assert_eq!(value_of(&world, "settings"), "dark blue");
    let (_, refused) = request(&world, "shop", "deploy", json!({"serviceAccountName": "other"}));
    assert!(refused.text("/commandError").contains("spec.serviceAccountName"), "{refused:#}");

    annotate(&world, CURRENT, "shop", "kluctl.io/request-prune", "now");
    world.wait(CURRENT, "shop", |it| it.text("/status/pruneRequestResult/commandError").contains("must be JSON"));
}

#[test]
fn validation_follows_the_cluster() {
    let world = world();
    for (kind, name) in GROUPS {
        project(&world, name, &deployment(name, "testbed/unready"));
        let failed = Expect::not_ready("ValidateFailed").message("deploy: ok, prune: ok, validate: failed");
        deploy(&world, kind, name, "", failed.message(&format!("Deployment/{}/{name}", world.namespace)));
    }
    eventually("a Pod of each", || world.list(bowline_testbed::kinds::POD).len() == 2);
    world.set_pod_behaviour("run");
    for (kind, name) in GROUPS {
        world.wait_for(kind, name, Expect::ready());
        world.delete(DEPLOYMENT, name);
        world.wait_for(kind, name, Expect::not_ready("ValidateFailed").message("does not exist"));
        project(&world, name, &deployment(name, "testbed/unready"));
        let resource = deploy(&world, kind, name, "validate: false", Expect::ready());
        assert_eq!(resource["status"]["lastValidateResult"], Value::Null);
    }
}

#[test]
fn a_failed_deploy_prunes_nothing_and_does_not_run_its_hooks_again_at_once() {
    let world = world();
    project(&world, "shop", &config_map("old", "red"));
    deploy(&world, CURRENT, "shop", "interval: 1s\nretryInterval: 10m", Expect::ready());
    let failed = || Expect::not_ready("DeployFailed").message("deploy: failed, prune: skipped");
    project(&world, "shop", &(config_map("new", "red") + &config_map("Invalid_Name", "red")));
    roll_out(&world, CURRENT, "shop", failed().message("shop/app/all.yaml:8").message("nothing was changed"));
    assert_gone(&world, CONFIG_MAP, "new");

    project(&world, "shop", &hook(&job("migrate", "testbed/fail")));
    let commit = world.repo.commit("Migrate");
    world.wait_for(CURRENT, "shop", failed().message("migrate").revision(&commit));
    let first_run = uid(&world, JOB, "migrate");
    world.wait_for(CURRENT, "shop", failed().revision(&world.repo.commit("Nothing")));
    assert_eq!((uid(&world, JOB, "migrate"), value_of(&world, "old")), (first_run.clone(), "red".into()));
    reconcile(&world, CURRENT, "shop");
    assert_ne!(uid(&world, JOB, "migrate"), first_run);

    project(&world, "shop", &config_map("new", "{{ undefined_name }}"));
    let unprepared = Expect::not_ready("PrepareFailed").message("all.yaml:6").message("undefined_name");
    assert!(roll_out(&world, CURRENT, "shop", unprepared).text("/status/lastPrepareError").contains("undefined_name"));
    world.repo.remove("shop").write("README.md", "The project has gone.");
    roll_out(&world, CURRENT, "shop", Expect::not_ready("PrepareFailed").message("no folder shop"));
    assert_eq!(value_of(&world, "old"), "red");
    project(&world, "shop", &config_map("new", "red"));
    assert_eq!(roll_out(&world, CURRENT, "shop", Expect::ready())["status"]["lastPrepareError"], Value::Null);
}

#[test]
fn a_render_that_is_never_the_same_twice_is_deployed_once() {
    let world = world();
    project(&world, "shop", &config_map("settings", "{{ time.now() }}"));
    deploy(&world, CURRENT, "shop", "", Expect::ready());
    edit(&world, "settings");
    world.wait_for(CURRENT, "shop", Expect::condition("Drifted", "True"));
    assert_eq!(value_of(&world, "settings"), "edited");
}

#[test]
fn fields_that_others_own_are_left_unless_forced_and_an_immutable_object_is_replaced_only_on_request() {
    let world = world();
    let frozen = |value| config_map("frozen", value).replace("\ndata:", "\nimmutable: true\ndata:");
    world.cluster.apply_as("someone", &world.namespace, &config_map("settings", "theirs"));
    project(&world, "shop", &(config_map("settings", "red") + &frozen("red")));
    deploy(&world, CURRENT, "shop", "", Expect::ready());
    world.wait_for_event(CURRENT, "shop", "someone");
    assert_eq!(value_of(&world, "settings"), "theirs");

    project(&world, "shop", &(config_map("settings", "red") + &frozen("blue")));
    deploy(&world, CURRENT, "shop", "forceApply: true", Expect::not_ready("DeployFailed").message("immutable"));
    deploy(&world, CURRENT, "shop", "{forceApply: true, forceReplaceOnError: true}", Expect::ready());
    assert_eq!([value_of(&world, "settings"), value_of(&world, "frozen")], ["red", "blue"]);
}
