//! Remediation, retries, and what is left when an action fails.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job};
use bowline_testbed::{Expect, Fields, eventually, eventually_eq};
use serde_json::json;

use super::*;
use crate::promises::support::{assert_gone, config_maps, uid, value_of};

#[test]
fn a_failed_upgrade_is_rolled_back_as_often_as_the_spec_allows_and_again_on_request() {
    let world = charted_world();
    let spec = "upgrade: {remediation: {retries: 1}}";
    release(&world, &(config_map("main", "red") + &config_map("dropped", "red")), spec);
    world.apply(&config_map("adopted", "red"));
    let adopted = uid(&world, CONFIG_MAP, "adopted");
    let manifests = config_map("main", "blue")
        + &config_map("adopted", "blue")
        + &config_maps("new", 12)
        + &job("run", "testbed/fail");
    declare(&world, &manifests, spec);

    let failed = expect(&world, stalled().message("upgrade after 2 attempt(s)"));
    assert!(Expect::not_ready("RollbackSucceeded").message("Job").is_met_by(&failed), "{failed:#}");
    assert_eq!(
        (&failed["status"]["upgradeFailures"], failed.condition("Released").text("/reason")),
        (&json!(2), "UpgradeFailed")
    );
    assert_eq!(statuses(&world, "app"), ["superseded", "failed", "superseded", "failed", "deployed"]);
    assert_eq!([value_of(&world, "main"), value_of(&world, "dropped")], ["red", "red"]);
    assert!(world.list(CONFIG_MAP).iter().all(|it| !it.name().starts_with("new")) && world.find(JOB, "run").is_none());
    assert_eq!(uid(&world, CONFIG_MAP, "adopted"), adopted, "the failure did not make it");

    world.controller.restart();
    assert_eq!(world.reconcile(HELM_RELEASE, "app")["status"]["history"][0]["version"], 5);
    world.bowline(&["reconcile", "hr", "app", "--reset"]).failure(1);
    world.wait(HELM_RELEASE, "app", |it| stalled().is_met_by(it) && it["status"]["history"][0]["version"] == 9);
}

#[test]
fn a_failed_install_is_uninstalled_except_for_what_it_adopted() {
    let world = charted_world();
    world.apply(&config_map("adopted", "red"));
    let adopted = uid(&world, CONFIG_MAP, "adopted");
    let manifests = config_map("adopted", "blue") + &config_maps("new", 12) + &job("run", "testbed/fail");
    declare(&world, &manifests, "install: {remediation: {retries: 1, remediateLastFailure: true}}");
    let failed = expect(&world, stalled().message("install after 2 attempt(s)"));
    assert!(Expect::not_ready("UninstallSucceeded").message("Helm install failed").is_met_by(&failed), "{failed:#}");
    assert!(
        statuses(&world, "app").is_empty() && world.list(CONFIG_MAP).iter().all(|it| !it.name().starts_with("new"))
    );
    assert_eq!(uid(&world, CONFIG_MAP, "adopted"), adopted);
}

#[test]
fn without_a_limit_a_release_is_retried_until_its_cause_has_gone_and_then_follows_health() {
    let world = charted_world();
    let password =
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData: {word: '{{ randAlpha 9 }}'}\n---\n";
    declare(
        &world,
        &(hook(password, "pre-install", "") + &deployment("web", "testbed/unready")),
        "install: {timeout: 1s}",
    );
    world.wait_for_event(HELM_RELEASE, "app", "Helm install failed");
    let login = world.get(SECRET, "login");
    let web = uid(&world, DEPLOYMENT, "web");
    world.set_pod_behaviour("run");
    expect(&world, Expect::ready().reason("InstallSucceeded"));
    assert_eq!(world.get(SECRET, "login"), login);
    let revisions = statuses(&world, "app");
    assert_eq!((revisions[0].as_str(), uid(&world, DEPLOYMENT, "web")), ("failed", web));

    world.set_pod_behaviour("unready");
    expect(&world, Expect::not_ready("HealthCheckFailed").message("web"));
    world.set_pod_behaviour("run");
    expect(&world, Expect::ready());
    assert_eq!(statuses(&world, "app"), revisions);
}

#[test]
fn an_upgrade_that_the_server_refuses_changes_nothing_and_uses_no_retry() {
    let world = charted_world();
    let spec = "upgrade: {remediation: {retries: 0}}";
    release(&world, &config_map("main", "red"), spec);
    let elsewhere = bowline_testbed::unique_name("later");
    declare(
        &world,
        &(config_map("main", "blue") + &with_metadata(&config_map("away", "x"), &format!("namespace: {elsewhere}"))),
        spec,
    );
    let failed =
        expect(&world, Expect::not_ready("UpgradeFailed").message("nothing was changed").message("templates/all.yaml"));
    assert!(
        failed["status"]["upgradeFailures"].is_null()
            && value_of(&world, "main") == "red"
            && statuses(&world, "app") == ["deployed"]
    );
    world.cluster.apply("", &bowline_testbed::manifests::namespace(&elsewhere));
    expect(&world, Expect::ready());
}

#[test]
fn a_record_that_the_server_refuses_changes_nothing_and_uses_no_retry() {
    let world = charted_world();
    let (spec, in_the_way) = ("upgrade: {remediation: {retries: 0}}", "sh.helm.release.v1.app.v2");
    release(&world, &config_map("main", "red"), spec);
    world.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {in_the_way}}}}}"));
    declare(&world, &(config_map("main", "blue") + &config_map("new", "x")), spec);
    let failed = expect(&world, Expect::not_ready("UpgradeFailed").message(in_the_way));
    assert!(failed["status"]["upgradeFailures"].is_null() && world.get(SECRET, in_the_way)["data"].is_null());
    assert!(value_of(&world, "main") == "red" && world.find(CONFIG_MAP, "new").is_none());

    world.delete(SECRET, in_the_way);
    eventually_eq("the records", ["superseded", "deployed"], || statuses(&world, "app"));
    assert!(value_of(&world, "main") == "blue" && value_of(&world, "new") == "x");
}

#[test]
fn cleanup_on_fail_deletes_only_what_the_upgrade_made() {
    let world = charted_world();
    let spec = "upgrade: {cleanupOnFail: true, remediation: {retries: 0}}";
    release(&world, &config_map("main", "red"), spec);
    declare(&world, &(config_map("main", "blue") + &config_map("new", "blue") + &job("run", "testbed/fail")), spec);
    expect(&world, stalled());
    assert_gone(&world, CONFIG_MAP, "new");
    assert_eq!(value_of(&world, "main"), "blue");
}

#[test]
fn an_upgrade_that_a_crash_cut_short_is_finished_without_remediation() {
    let world = charted_world();
    let spec = "upgrade: {remediation: {retries: 0, remediateLastFailure: true, strategy: uninstall}}";
    release(&world, &(config_map("main", "red") + &deployment("web", "web:1")), spec);
    let main = uid(&world, CONFIG_MAP, "main");
    declare(&world, &(config_map("main", "red") + &deployment("web", "testbed/unready")), spec);
    eventually("the new Pod", || {
        world.list(POD).into_iter().find(|pod| pod.text("/spec/containers/0/image") == "testbed/unready")
    });
    world.controller.kill();
    assert_eq!(statuses(&world, "app"), ["deployed", "pending-upgrade"]);

    world.set_pod_behaviour("run");
    world.controller.restart();
    let finished = expect(&world, Expect::ready().reason("UpgradeSucceeded"));
    assert_eq!(statuses(&world, "app"), ["superseded", "failed", "deployed"]);
    assert!(finished["status"]["upgradeFailures"].is_null() && uid(&world, CONFIG_MAP, "main") == main);
}

#[test]
fn an_edit_that_changes_nothing_lets_an_action_finish_and_a_suspension_leaves_helm_unlocked() {
    let world = charted_world();
    declare(&world, &deployment("web", "testbed/unready"), "");
    eventually("a Pod", || world.list(POD).pop());
    declare(&world, &deployment("web", "testbed/unready"), "interval: 20m");
    world.set_pod_behaviour("run");
    expect(&world, Expect::ready());
    assert_eq!(statuses(&world, "app"), ["deployed"]);

    declare(&world, &job("endless", "testbed/run"), "");
    world.wait(JOB, "endless", |_| true);
    world.patch(HELM_RELEASE, "app", json!({"spec": {"suspend": true}}));
    eventually_eq("the records", ["deployed", "failed"], || statuses(&world, "app"));
}

#[test]
fn a_record_that_would_not_fit_fails_before_any_write_and_names_the_largest_file() {
    let world = crate::world();
    let mut random = fastrand::Rng::with_seed(1);
    world
        .repo
        .write("chart/files/noise.bin", std::iter::repeat_with(|| random.u8(..)).take(800 << 10).collect::<Vec<_>>());
    let world = with_chart(world);
    declare(&world, &config_map("main", "red"), "");
    expect(&world, Expect::not_ready("InstallFailed").message("are files/noise.bin (").message(".helmignore"));
    assert!(world.find(CONFIG_MAP, "main").is_none() && statuses(&world, "app").is_empty());
}

#[test]
fn a_chart_that_is_missing_is_named_and_deletes_nothing() {
    let world = charted_world();
    release(&world, &config_map("main", "red"), "");
    declare(&world, "", "chart: {spec: {chart: ./typo, sourceRef: {kind: GitRepository, name: repo}}}");
    expect(&world, Expect::not_ready("ArtifactFailed").message("typo"));
    declare(&world, "", "chart: null");
    expect(&world, Expect::condition("Stalled", "True").message("either chart or chartRef"));
    assert!(value_of(&world, "main") == "red" && statuses(&world, "app") == ["deployed"]);
}

#[test]
fn an_upgrade_that_cannot_begin_leaves_one_revision_deployed() {
    let world = charted_world();
    release(&world, &config_map("main", "red"), "");
    release(&world, &config_map("main", "blue"), "");

    // As if the next spec had come before the first revision was marked as superseded.
    world.controller.kill();
    world.patch(SECRET, "sh.helm.release.v1.app.v1", json!({"metadata": {"labels": {"status": "deployed"}}}));
    declare(&world, "{{ fail `broken` }}", "");
    world.controller.restart();
    expect(&world, Expect::not_ready("UpgradeFailed").message("broken"));
    assert_eq!(statuses(&world, "app"), ["superseded", "deployed"]);
}
