//! Hooks, barriers and waits, and what an error stops.

use bowline_testbed::kinds::{CONFIG_MAP, JOB, Kind};
use bowline_testbed::manifests::{config_map, deployment, job, widget_definition};
use bowline_testbed::{Fault, Process, eventually, scratch_folder, unique_name};

use super::{Project, annotated, assert_says};

fn hook(name: &str, annotations: &str) -> String {
    annotated(config_map(name, "hook"), annotations)
}

#[test]
fn hooks_run_by_occasion_and_weight_and_go_by_their_policies() {
    let project = Project::new("[{path: app}]");
    let manifests = [
        hook("after", "kluctl.io/hook: post-deploy, kluctl.io/hook-delete-policy: hook-succeeded"),
        config_map("main", "red"),
        annotated(job("heavy", "migrate:1"), "kluctl.io/hook: pre-deploy, kluctl.io/hook-weight: '10'"),
        hook(
            "light",
            "helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-2', helm.sh/hook-delete-policy: hook-succeeded",
        ),
        hook("first-time", "kluctl.io/hook: pre-deploy-initial, kluctl.io/hook-weight: '9'"),
        hook("later", "kluctl.io/hook: post-deploy-upgrade, kluctl.io/hook-weight: '1'"),
        hook("never", "helm.sh/hook: pre-delete"),
    ];
    project.set("app", &manifests);
    let result = project.kluctl("deploy --yes").success();
    assert_eq!(project.writes(), ["+light", "+first-time", "+heavy", "-light", "+main", "+after", "-after"]);
    assert_says(&result, &["Applied hooks:", "/heavy\n", "has no event \"pre-delete\""]);
    project.kluctl("validate").success();

    project.kluctl("deploy --yes --prune").success();
    assert_eq!(project.writes(), ["-heavy", "+light", "+heavy", "-light", "+after", "+later", "-after"]);
    assert_eq!(project.names(CONFIG_MAP), ["first-time", "later", "main"]);

    project.set("app", &[config_map("main", "red"), hook("typo", "kluctl.io/hook: before-deploy")]);
    assert_says(&project.kluctl("deploy --yes").failure(1), &["app/objects.yaml:", "\"before-deploy\"", "pre-deploy"]);
    project.set("app", &[config_map("main", "red")]).kluctl("deploy --yes --prune").success();
    assert_eq!((project.names(CONFIG_MAP), project.names(JOB)), (vec!["main".to_owned()], vec![]));
}

#[test]
fn a_deploy_carries_on_after_an_error_unless_told_to_stop_and_prunes_nothing() {
    let project = Project::new("[{path: first, barrier: true}, {path: second}]");
    project.set("first", &[config_map("old", "red")]).set("second", &[config_map("kept", "red")]);
    project.kluctl("deploy --yes").success();

    let policy = "kluctl.io/hook: pre-deploy, kluctl.io/hook-delete-policy: hook-failed";
    project.set("first", &[annotated(job("migrate", "testbed/fail"), policy), config_map("new", "red")]);
    project.set("second", &[config_map("kept", "blue")]).writes();
    assert_says(&project.failing("deploy --yes --prune --abort-on-error"), &["/migrate: it failed"]);
    assert_eq!(project.writes(), ["+migrate", "-migrate"]);
    assert_says(&project.failing("deploy --yes --prune"), &["/migrate: it failed", "nothing was pruned"]);
    assert_eq!(project.writes(), ["+migrate", "-migrate", "+new", "+kept"]);

    project.proxy.inject(Fault::status(403).method("PATCH").path("configmaps/refused").sparing_dry_runs());
    project.set("first", &[config_map("refused", "red"), config_map("new", "blue")]);
    assert_says(&project.failing("deploy --yes"), &["/refused: first/objects.yaml:1"]);
    assert_eq!(project.writes(), ["+new"]);

    // What the dry run rejects is known before the first write, even behind a barrier.
    project.set("first", &[config_map("new", "green")]).set("second", &[config_map("Bad_Name", "red")]);
    assert_says(&project.failing("deploy --yes --prune"), &["second/objects.yaml:1", "nothing is changed"]);
    assert_eq!(project.writes(), [""; 0]);
    assert_eq!(project.names(CONFIG_MAP), ["kept", "new", "old"]);
}

#[test]
fn a_barrier_waits_for_the_readiness_that_its_items_ask_for() {
    let project = Project::new("[]");
    let (namespace, group) = (&project.namespace, format!("{}.example.com", unique_name("kluctl")));
    let items = format!(
        "[{{path: base, waitReadiness: true}}, {{path: beside}},
          {{waitReadinessObjects: [{{kind: ConfigMap, name: signal, namespace: {namespace}}}]}}, {{barrier: true}},
          {{deleteObjects: [{{kind: ConfigMap, name: signal, namespace: {namespace}}}]}}, {{path: last}}]"
    );
    let widget = format!("apiVersion: {group}/v1\nkind: Widget\nmetadata:\n  name: widget\n---\n");
    project.set_items(&items, "").set("base", &[widget_definition(&group), deployment("web", "web:1")]);
    project.set("beside", &[config_map("beside", "red")]).set("last", &[widget]);
    let folder = scratch_folder();
    let log = folder.path().join("log");
    let mut deploy = Process::spawn(&mut project.kluctl_command("deploy --yes"), &log);
    eventually("the deploy to wait for the signal alone", || {
        let progress = std::fs::read_to_string(&log).unwrap();
        ["/web is ready", "/beside created", "/signal: not found"].iter().all(|news| progress.contains(news))
    });
    assert!(!project.writes().contains(&"+widget".to_owned()));
    project.apply(&config_map("signal", "go"));
    assert!(eventually("the deploy to end", || deploy.exit_status()).success());
    project.get(Kind(&format!("{group}/v1"), "Widget"), "widget");
    assert_eq!(project.names(CONFIG_MAP), ["beside"]);

    let unready = annotated(deployment("slow", "testbed/unready"), "kluctl.io/wait-readiness: 'true'");
    project
        .set_items("[{path: last}]", "")
        .set("last", &[unready, annotated(config_map("beside", ""), "kluctl.io/delete: 'true'")]);
    project.kluctl("deploy --yes --no-wait").success();
    assert_eq!(project.names(CONFIG_MAP), [""; 0]);
    assert_says(&project.failing("deploy --yes --readiness-timeout 1s"), &["/slow: it is not ready after 1s"]);
    project.kluctl("delete --yes").success();
    assert!(project.cluster.find(bowline_testbed::kinds::CRD, "", &format!("widgets.{group}")).is_none());
}
