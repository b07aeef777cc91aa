//! What the dry run rejects changes nothing.

use bowline_manifest::Object;
use bowline_plan::{Check, Edge, Graph, Phase};
use bowline_testbed::kinds::{CONFIG_MAP, CRD};
use bowline_testbed::manifests::{config_map, widget_definition};
use bowline_testbed::{Kind, parse_yaml, unique_name};

use crate::rig::Site;
use crate::steps::*;

const NO_WRITES: [&str; 0] = [];

#[test]
fn one_rejected_object_stops_every_kind_of_step() {
    let site = Site::new();
    let mut app = site.app();
    let settings = |name, value| site.object(&config_map(name, value));
    let (dropped, named) = (settings("dropped", "red"), settings("named", "red"));
    app.deploy(&in_order([apply(&settings("edited", "red")), apply(&dropped), apply(&named)]));
    site.take_writes();
    let before = site.stored_ledger("app");

    let mut graph = graph();
    let sound = [
        hook(&settings("hook", "red")),
        record(&settings("record", "red")),
        delete_by_name(&named),
        prune(&dropped),
        apply(&settings("edited", "green")),
        apply(&settings("added", "red")),
    ];
    let rejected = apply(&site.object("{apiVersion: v1, kind: ConfigMap, metadata: {name: bad}, data: {'a b': c}}"));
    let last = chain(&mut graph, None, sound.into_iter().chain([rejected]));
    graph.add(hook(&settings("alarm", "red")), [Edge::Failure(last)]);

    let outcome = app.run(&graph);
    let failure = only_failure(&outcome);
    assert_eq!((failure.phase, failure.origin.as_deref()), (Phase::Preflight, Some("bad.yaml:7")));
    assert!(failure.cause.contains("a b"), "{failure}");
    assert_eq!(site.take_object_writes(), NO_WRITES);
    assert!(outcome.changes.is_empty());
    let states = |ledger: bowline_plan::Ledger| ledger.entries.into_iter().map(|(id, entry)| (id, entry.state));
    assert!(states(site.stored_ledger("app")).eq(states(before)));
}

#[test]
fn a_rejected_record_stops_the_run_too() {
    let site = Site::new();
    let bad = site.object("{apiVersion: v1, kind: Secret, metadata: {name: record}, data: {release: '%'}}");
    let outcome = site.app().run(&in_order([apply(&site.object(&config_map("settings", "red"))), record(&bad)]));
    assert_eq!(only_failure(&outcome).phase, Phase::Preflight);
    assert_eq!(site.take_object_writes(), NO_WRITES);
}

fn after_a_hook(site: &Site, check: Check, object: &Object) -> Graph {
    in_order([hook(&site.object(&config_map("hook", "red"))), apply_checking(check, object)])
}

#[test]
fn a_schema_check_admits_a_kind_that_an_earlier_step_brings() {
    let site = Site::new();
    let mut app = site.app();
    let group = format!("{}.example", unique_name("operator"));
    let definition = Object::new(parse_yaml(&widget_definition(&group)).remove(0)).unwrap();
    let widget = site.object(&format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: widget}}}}"));
    let installer = site.object(&config_map("installer", "red"));
    let graph = |check| in_order([hook(&installer), healthy(&definition), apply_checking(check, &widget)]);

    assert_eq!(only_failure(&app.run(&graph(Check::Full))).phase, Phase::Preflight);
    assert_eq!(site.take_object_writes(), NO_WRITES);

    std::thread::scope(|scope| {
        scope.spawn(|| {
            site.admin.wait(CONFIG_MAP, &site.namespace, "installer", |_| true);
            site.admin.apply("", &widget_definition(&group));
        });
        app.deploy(&graph(Check::Schema));
    });
    assert!(site.find(Kind(&format!("{group}/v1"), "Widget"), "widget").is_some());
    site.admin.delete(CRD, "", definition.name());
}

#[test]
fn a_schema_check_still_rejects_a_bad_manifest_before_any_hook() {
    let site = Site::new();
    let misspelt = site.object("{apiVersion: v1, kind: ConfigMap, metadata: {name: misspelt}, date: {a: b}}");
    let outcome = site.app().run(&after_a_hook(&site, Check::Schema, &misspelt));
    let failure = only_failure(&outcome);
    assert!(failure.phase == Phase::Preflight && failure.cause.contains(".date"), "{failure}");
    assert_eq!(site.take_object_writes(), NO_WRITES);
}

#[test]
fn after_a_schema_check_admission_has_its_say_when_the_turn_comes() {
    let site = Site::new();
    let mut app = site.app();
    site.admin.service_account(&site.namespace, "default");
    let pod = site.object(
        "{apiVersion: v1, kind: Pod, metadata: {name: urgent},
          spec: {priorityClassName: no-such-class, containers: [{name: main, image: app}]}}",
    );
    for (check, phase) in [(Check::Full, Phase::Preflight), (Check::Schema, Phase::Apply)] {
        let outcome = app.run(&after_a_hook(&site, check, &pod));
        let failure = only_failure(&outcome);
        assert!(failure.phase == phase && failure.cause.contains("no-such-class"), "{failure:?}");
        assert_eq!(site.find(CONFIG_MAP, "hook").is_some(), check == Check::Schema);
    }
}
