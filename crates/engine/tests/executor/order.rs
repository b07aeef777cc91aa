//! Graphs shaped like Kluctl's barriers and kapp's change rules.

use std::time::Duration;

use bowline_manifest::Object;
use bowline_plan::{Check, Edge, Graph, Phase, State, Until};
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, SERVICE};
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Fields, eventually};
use serde_json::json;

use crate::rig::Site;
use crate::steps::*;

/// `database` and `beside`, a barrier that waits for the first, then `after`.
fn with_barrier(site: &Site, limit: Duration) -> Graph {
    let database = site.object(&deployment("database", "testbed/unready"));
    let mut graph = graph();
    let applied = graph.add_stage([apply(&database), apply(&site.object(&config_map("beside", "red")))], &[]);
    let barrier = graph.add_stage([wait(&database, Until::Healthy(limit))], &[Edge::Success(applied)]);
    graph.add(apply(&site.object(&config_map("after", "red"))), [Edge::Success(barrier)]);
    graph
}

#[test]
fn a_barrier_holds_later_steps_until_earlier_ones_are_healthy() {
    let site = Site::new();
    let mut app = site.app();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            site.admin.wait(DEPLOYMENT, &site.namespace, "database", |it| it["status"]["replicas"] == 1);
            site.admin.wait(CONFIG_MAP, &site.namespace, "beside", |_| true);
            let early = site.find(CONFIG_MAP, "after");
            site.let_pods_run();
            assert_eq!(early, None);
        });
        app.deploy(&with_barrier(&site, PATIENCE));
    });
    assert_eq!(site.take_object_writes().last().unwrap(), "apply after");
    assert_eq!(site.get(DEPLOYMENT, "database")["status"]["readyReplicas"], 1);
}

#[test]
fn nothing_passes_a_barrier_that_times_out() {
    let site = Site::new();
    let outcome = site.app().run(&with_barrier(&site, Duration::from_millis(200)));
    let failure = only_failure(&outcome);
    assert!(failure.phase == Phase::Await && failure.to_string().contains("database: it is not ready"), "{failure}");
    assert_eq!(site.find(CONFIG_MAP, "after"), None);
    assert_eq!(inventory(&outcome), ["beside", "database"]);
}

#[test]
fn an_upsert_waits_until_the_delete_before_it_is_confirmed() {
    let site = Site::new();
    let mut app = site.app();
    let old = site.object(&with_metadata(&config_map("old", "red"), "finalizers: [executor.example/slow]"));
    let new = site.object(&config_map("new", "red"));
    app.deploy(&in_order([apply(&old)]));
    site.take_writes();

    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            let is_read_again = || {
                let requests = site.proxy.requests();
                let since_delete = requests.iter().skip_while(|request| request.method != "DELETE");
                since_delete.filter(|request| request.method == "GET" && request.path.ends_with("/old")).count() > 2
            };
            eventually("the executor to wait for the deletion", is_read_again);
            let (early, ledger) = (site.find(CONFIG_MAP, "new"), site.stored_ledger("app"));
            site.admin.patch(CONFIG_MAP, &site.namespace, "old", json!({"metadata": {"finalizers": null}}));
            assert_eq!(early, None);
            assert!(matches!(ledger.entries[&old.id()].state, State::Deleting { .. }), "{ledger:#?}");
        });
        app.deploy(&in_order([prune(&old), gone(&old), apply(&new)]))
    });
    assert_eq!(site.take_object_writes(), ["delete old", "apply new"]);
    assert_eq!(changes(&outcome), ["Deleted old", "Created new"]);
    assert_eq!(site.stored_ledger("app").entries.into_keys().collect::<Vec<_>>(), [new.id()]);
}

fn node_port_service(site: &Site, name: &str, node_port: &str) -> Object {
    site.object(&format!(
        "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}},
           spec: {{type: NodePort, ports: [{{port: 80, nodePort: {node_port}}}]}}}}"
    ))
}

#[test]
fn a_delete_frees_the_port_that_the_upsert_after_it_needs() {
    let site = Site::new();
    let mut app = site.app();
    let old = node_port_service(&site, "old", "0");
    app.deploy(&in_order([apply(&old)]));
    let port = site.get(SERVICE, "old")["spec"]["ports"][0]["nodePort"].clone();

    let new = node_port_service(&site, "new", &port.to_string());
    app.deploy(&in_order([prune(&old), gone(&old), apply_checking(Check::Schema, &new)]));
    assert_eq!(site.get(SERVICE, "new")["spec"]["ports"][0]["nodePort"], port);
}

#[test]
fn an_object_deleted_by_name_and_applied_again_is_a_new_one() {
    let site = Site::new();
    let mut app = site.app();
    let frozen = |value| site.object(&format!("immutable: true\n{}", config_map("frozen", value)));
    app.deploy(&in_order([apply(&frozen("red"))]));
    let first = site.get(CONFIG_MAP, "frozen");
    assert_eq!(only_failure(&app.run(&in_order([apply(&frozen("green"))]))).phase, Phase::Preflight);

    let green = frozen("green");
    app.deploy(&in_order([delete_by_name(&green), gone(&green), apply(&green)]));
    let second = site.get(CONFIG_MAP, "frozen");
    assert!(second.uid() != first.uid() && second.text("/data/value") == "green");
    assert_eq!(site.stored_ledger("app").entries[&green.id()].state, State::Owned { uid: second.uid().to_owned() });
}
