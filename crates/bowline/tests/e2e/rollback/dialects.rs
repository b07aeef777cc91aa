//! The same commands and annotation on a HelmRelease, a KluctlDeployment and an App.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::job;
use bowline_testbed::{ChartServer, Output};
use serde_json::json;

use super::*;
use crate::promises::support::{annotate, assert_gone, events, value_of};
use crate::{app, helm, kluctl_deployment, world};

fn declare_release(world: &World, version: &str, colour: &str, max_history: u32) {
    let source = json!({"kind": "HelmRepository", "name": "charts"});
    let chart = json!({"spec": {"chart": "demo", "version": version, "sourceRef": source}});
    let spec = json!({"interval": "10m", "chart": chart, "values": {"colour": colour}, "maxHistory": max_history});
    let metadata = json!({"name": "app"});
    world.apply(
        &json!({"apiVersion": HELM_RELEASE.0, "kind": "HelmRelease", "metadata": metadata, "spec": spec}).to_string(),
    );
    world.wait_for(HELM_RELEASE, "app", Expect::ready().revision(version));
}

#[test]
fn a_release_gets_back_its_chart_version_and_its_values() {
    let (world, charts) = (world(), ChartServer::start());
    let released =
        || ["version", "colour"].map(|key| world.get(CONFIG_MAP, "demo").text(&format!("/data/{key}")).to_owned());
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        charts.package("demo", version);
    }
    charts.index(&[]);
    world.bowline(&["create", "source", "helm", "charts", "--url", &charts.url()]).success();
    for (version, colour) in [("1.0.0", "grey"), ("1.1.0", "red"), ("1.1.0", "green"), ("2.0.0", "blue")] {
        declare_release(&world, version, colour, 3);
    }
    await_history(
        &world,
        "hr/app",
        "4 Healthy Current, 3 Healthy Superseded, 2 Healthy Superseded, 1 Healthy Superseded",
    );
    assert_says(&world.bowline(&["rollback", "hr/app", "--to", "1.1.0"]).failure(1), &["several deploys", "3 (1.1.0)"]);
    assert_says(&world.bowline(&["rollback", "hr/app", "--to", "1"]).failure(1), &["spec.maxHistory"]);

    world.bowline(&["rollback", "hr/app", "--to", "2"]).success();
    assert_eq!(released(), ["1.1.0", "red"]);
    world.controller.restart();
    let release = world.reconcile(HELM_RELEASE, "app");
    assert!(rolled_back().message("2.0.0").is_met_by(&release), "{release:#}");
    assert_eq!(release["status"]["history"][0]["version"], 5, "the restart released nothing");
    assert_says(&world.bowline(&["get", "hr"]).success(), &["1.1.0", "Not at the source's head"]);
    world.bowline(&["resume", "hr", "app"]).success();
    assert_eq!(released(), ["2.0.0", "blue"]);

    declare_release(&world, "2.0.0", "yellow", 10);
    world.bowline(&["rollback", "hr/app"]).success();
    assert_eq!(released(), ["2.0.0", "blue"]);
    declare_release(&world, "1.0.0", "white", 10);
    assert_eq!(released(), ["1.0.0", "white"], "new values end the rollback");

    // The version is published again with other content.
    let chart = bowline_testbed::scratch_folder();
    std::fs::write(chart.path().join("Chart.yaml"), "apiVersion: v2\nname: demo\nversion: 2.0.0\n").unwrap();
    Output::of(charts.helm().arg("package").arg(chart.path()).arg("--destination").arg(charts.folder())).success();
    charts.index(&[]);
    world.bowline(&["reconcile", "source", "helm", "charts"]).success();
    assert_says(&world.bowline(&["rollback", "hr/app"]).failure(1), &["no longer the one that was deployed"]);
}

#[test]
fn a_release_is_rolled_back_after_its_own_remediation_and_not_retried_for_ever() {
    let world = helm::with_chart(world());
    let declare = |manifests: &str, spec| world.apply(&helm::manifest(&world, "app", manifests, spec));
    let newest = |release: &Value| release["status"]["history"][0]["version"].clone();
    declare(&config_map("main", "red"), "");
    world.wait_for(HELM_RELEASE, "app", Expect::ready());
    annotate(&world, HELM_RELEASE, "app", "bowline.dev/rollback", "on-failure");

    let failing = |colour| config_map("main", colour) + &job("run", "testbed/fail");
    declare(&failing("blue"), "");
    let release = world.wait_for(HELM_RELEASE, "app", rolled_back().message("Helm upgrade failed").message("Job/"));
    assert_eq!((newest(&release), value_of(&world, "main")), (json!(3), "red".into()));
    world.wait_gone(JOB, "run");

    // Two upgrades and Helm's two rollbacks leave nothing more to release.
    declare(&failing("green"), "upgrade: {remediation: {retries: 1}}");
    let release = world.wait_for(HELM_RELEASE, "app", rolled_back());
    assert_eq!((newest(&release), value_of(&world, "main")), (json!(7), "red".into()));
    await_history(&world, "hr/app", "6 Failed Undone, 2 Failed Undone, 1 Healthy Pinned");

    // The chart comes from an earlier commit.
    world.repo.write("chart/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 2.0.0\n");
    world.repo.write("chart/templates/more.yaml", config_map("more", "red"));
    world.push("Change the chart");
    world.wait_for(HELM_RELEASE, "app", rolled_back().message("head, 2.0.0").revision("1.0.0"));
    assert_gone(&world, CONFIG_MAP, "more");
    world.controller.restart();
    assert!(rolled_back().is_met_by(&world.reconcile(HELM_RELEASE, "app")));
    assert_eq!(events(&world, "RollbackStarted").len(), 3);
}

#[test]
fn a_request_cuts_short_an_upgrade_that_is_waiting() {
    let world = helm::with_chart(world());
    world.apply(&helm::manifest(&world, "app", &config_map("main", "red"), ""));
    world.wait_for(HELM_RELEASE, "app", Expect::ready());
    world.apply(&helm::manifest(
        &world,
        "app",
        &(config_map("main", "blue") + &job("run", "testbed/run")),
        "timeout: 1h",
    ));
    world.wait(JOB, "run", |_| true);
    world.bowline(&["rollback", "hr/app", "--timeout=100s"]).success();
    assert_eq!(value_of(&world, "main"), "red");
}

#[test]
fn a_kluctl_deployment_of_either_group_is_rolled_back() {
    let world = world();
    for (kind, name) in kluctl_deployment::GROUPS {
        let unit = operand(kind, name);
        let roll_out = |manifests: &str, expect: Expect| {
            kluctl_deployment::project(&world, name, manifests);
            let commit = world.repo.commit("Change");
            world.apply(&world.kluctl_manifest(kind, name, ""));
            kluctl_deployment::reconcile(&world, kind, name);
            world.wait_for(kind, name, expect);
            commit
        };
        let red = roll_out(&config_map(name, "red"), Expect::ready());
        roll_out(&(config_map(name, "blue") + &config_map("added", "blue")), Expect::ready());
        world.bowline(&["rollback", &format!("kd/{name}")]).success();
        assert_eq!(value_of(&world, name), "red");
        assert_gone(&world, CONFIG_MAP, "added");
        let before = world.wait_for(kind, name, rolled_back().revision(&red));
        world.controller.restart();
        let after = kluctl_deployment::reconcile(&world, kind, name);
        assert!(rolled_back().is_met_by(&after), "{after:#}");
        assert_eq!(after["status"]["lastDeployResult"], before["status"]["lastDeployResult"]);
        world.bowline(&["resume", "kd", name]).success();
        assert_eq!(value_of(&world, name), "blue");

        annotate(&world, kind, name, "bowline.dev/rollback", "on-failure");
        let failing = config_map(name, "green") + &job(name, "testbed/fail");
        roll_out(&failing, rolled_back().message("because the head failed"));
        assert_eq!(value_of(&world, name), "blue");
        await_history(&world, &unit, "3 Unhealthy Undone, 2 Healthy Pinned, 1 Healthy Superseded");
        roll_out(&config_map(name, "yellow"), Expect::ready());
        assert_eq!(value_of(&world, name), "yellow");
    }
}

#[test]
fn an_app_is_rolled_back() {
    let world = app::world();
    let await_rollback = |revision: &str, cause: &str| {
        world.wait(APP, "app", |it| {
            it.condition("ReconcileFailed")["reason"] == "RolledBack"
                && it.text("/status/fetch/stdout").contains(revision)
                && it.condition("RolledBack").text("/message").contains(cause)
        })
    };
    let commits = ["red", "blue"].map(|colour| {
        world.repo.write("app/all.yml", config_map("main", colour));
        app::deploy(&world, "app", "");
        world.repo.head()
    });
    assert_says(&world.bowline(&["rollback", "app/app", "--to", "9"]).failure(1), &["history has no revision 9"]);
    world.bowline(&["rollback", "app/app"]).success();
    assert_eq!(value_of(&world, "main"), "red");
    await_rollback(&commits[0], "on request");
    assert_says(&world.bowline(&["get", "apps"]).success(), &[&commits[0][..8], "False", "Not at the source's head"]);
    world.controller.restart();
    assert_says(&world.bowline(&["reconcile", "app", "app"]).failure(1), &["Not at the source's head"]);
    world.bowline(&["resume", "app", "app"]).success();
    assert_eq!(value_of(&world, "main"), "blue");

    annotate(&world, APP, "app", "bowline.dev/rollback", "on-failure");
    app::deploy(&world, "app", "deploy: [{kapp: {rawOptions: [--wait-timeout=2s]}}]");
    world.repo.write("app/all.yml", config_map("main", "green") + &job("run", "testbed/run")).commit("Hang");
    world.poke(APP, "app");
    await_rollback(&commits[1], "is not ready");
    assert_eq!(value_of(&world, "main"), "blue");
    await_history(&world, "app/app", "3 Unhealthy Undone, 2 Healthy Pinned, 1 Healthy Superseded");
}
