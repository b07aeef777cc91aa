//! Graphs shaped like Helm's and Kluctl's: hooks, delete policies, records and failure edges.

use bowline_engine::RunOptions;
use bowline_plan::{Edge, Graph, Hold, Phase, Role, State};
use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, JOB, PERSISTENT_VOLUME_CLAIM};
use bowline_testbed::manifests::{config_map, job};

use crate::rig::Site;
use crate::steps::*;

/// A migration that is deleted before it is created and after it succeeds, the workload, and the release's record.
/// If any of it fails, an alarm hook runs and the record says so.
fn release(site: &Site, migration_image: &str) -> Graph {
    let migration = site.object(&job("migrate", migration_image));
    let status = |value| record(&site.object(&config_map("release", value)));
    let mut graph = graph();
    let install = [
        delete_by_name(&migration),
        gone(&migration),
        hook(&migration),
        healthy(&migration),
        delete_by_name(&migration),
        gone(&migration),
        apply(&site.object(&config_map("settings", "red"))),
    ];
    let installed = chain(&mut graph, None, install);
    graph.add(status("deployed"), [Edge::Success(installed)]);
    let on_failure = [hook(&site.object(&config_map("alarm", "raised"))), status("failed")];
    chain(&mut graph, Some(Edge::Failure(installed)), on_failure);
    graph
}

#[test]
fn a_hook_that_succeeds_is_deleted_and_the_failure_edge_stays_idle() {
    let site = Site::new();
    let mut app = site.app();
    let outcome = app.deploy(&release(&site, "migrator"));
    assert_eq!(site.take_object_writes(), ["apply migrate", "delete migrate", "apply settings", "apply release"]);
    assert_eq!(changes(&outcome), ["Created migrate", "Deleted migrate", "Created settings"]);
    assert_eq!((site.find(JOB, "migrate"), site.find(CONFIG_MAP, "alarm")), (None, None));
    assert_eq!(site.get(CONFIG_MAP, "release").text("/data/value"), "deployed");
    assert_eq!(inventory(&outcome), ["settings"], "a deleted hook is in no inventory");
}

#[test]
fn a_hook_runs_again_with_each_pass() {
    let site = Site::new();
    let mut app = site.app();
    app.deploy(&release(&site, "migrator"));
    site.take_writes();
    let outcome = app.deploy(&release(&site, "migrator"));
    assert_eq!(site.take_object_writes(), ["apply migrate", "delete migrate", "apply release"]);
    assert_eq!(changes(&outcome), ["Created migrate", "Deleted migrate"]);
}

#[test]
fn a_hook_that_fails_takes_the_failure_edge_and_is_replaced_by_the_next_run() {
    let site = Site::new();
    let mut app = site.app();
    let outcome = app.run(&release(&site, "testbed/fail"));
    let failure = only_failure(&outcome);
    assert_eq!((failure.phase, failure.object.as_ref().unwrap().name.as_str()), (Phase::Await, "migrate"));
    assert_eq!(site.take_object_writes(), ["apply migrate", "apply alarm", "apply release"]);
    assert_eq!(site.get(CONFIG_MAP, "release").text("/data/value"), "failed");
    let entry = &site.stored_ledger("app").entries[failure.object.as_ref().unwrap()];
    let uid = site.get(JOB, "migrate").uid().to_owned();
    assert_eq!((entry.role, &entry.state), (Role::Hook, &State::Owned { uid }));

    // A Job's template cannot be changed, so this passes preflight only as a new object.
    app.deploy(&release(&site, "migrator"));
    let writes = site.take_object_writes();
    assert_eq!(writes[0], "delete migrate");
    assert!(
        writes.ends_with(&["apply migrate", "delete migrate", "apply settings", "apply release"].map(String::from))
    );
    assert_eq!(site.get(CONFIG_MAP, "release").text("/data/value"), "deployed");
}

#[test]
fn being_superseded_is_no_failure() {
    let site = Site::new();
    let mut app = site.app();
    let options = RunOptions::default();
    app.open().unwrap();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            site.admin.wait(JOB, &site.namespace, "migrate", |_| true);
            options.interrupt.cancel();
        });
        app.execute(&release(&site, "testbed/run"), &options)
    });
    app.close().unwrap();
    assert!(outcome.interrupted && !outcome.completed && outcome.failures.is_empty(), "{outcome:#?}");
    assert_eq!(site.take_object_writes(), ["apply migrate"]);
}

#[test]
fn a_record_has_no_marks_and_is_never_pruned() {
    let site = Site::new();
    let mut app = site.app();
    let history = site.object(&config_map("history", "first"));
    let outcome = app.deploy(&in_order([record(&history)]));
    let written = site.get(CONFIG_MAP, "history");
    assert!(written["metadata"]["labels"].is_null() && written["metadata"]["annotations"].is_null(), "{written:#}");
    assert!(outcome.inventory.is_empty() && site.stored_ledger("app").entries.is_empty());

    app.deploy(&in_order([prune(&history)]));
    assert_eq!(site.get(CONFIG_MAP, "history"), written);
}

#[test]
fn a_delete_by_name_takes_an_unowned_object_but_not_another_units() {
    let site = Site::new();
    let engine = site.start_engine();
    let (theirs, stray) = (site.object(&config_map("theirs", "red")), config_map("stray", "red"));
    site.driver(&engine, "other").deploy(&in_order([apply(&theirs)]));
    site.admin.apply(&site.namespace, &stray);

    let graph = in_order([delete_by_name(&site.object(&stray)), delete_by_name(&theirs)]);
    let outcome = site.driver(&engine, "app").run(&graph);
    assert!(only_failure(&outcome).cause.contains(&site.unit_id("other").to_string()), "{outcome:#?}");
    assert_eq!(changes(&outcome), ["Deleted stray"]);
    assert!(site.find(CONFIG_MAP, "stray").is_none() && site.find(CONFIG_MAP, "theirs").is_some());
}

#[test]
fn a_delete_policy_does_not_take_a_bound_claim() {
    let site = Site::new();
    let claim = site.object(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}",
    );
    let outcome = site.app().deploy(&in_order([hook(&claim), healthy(&claim), delete_by_name(&claim)]));
    let holds: Vec<_> = outcome.holds.iter().map(|held| (&held.object, &held.hold)).collect();
    assert_eq!(holds, [(&claim.id(), &Hold::Volume)]);
    assert!(!site.get(PERSISTENT_VOLUME_CLAIM, "data").is_deleting());
}
