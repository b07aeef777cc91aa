//! The ledger knows of an object before the cluster does.

use bowline_engine::RunOptions;
use bowline_manifest::Object;
use bowline_plan::{OwnerMark, Phase, State};
use bowline_testbed::Fault;
use bowline_testbed::kinds::CONFIG_MAP;
use bowline_testbed::manifests::config_map;

use crate::rig::{LEDGER, Site};
use crate::steps::*;

#[test]
fn one_ledger_write_comes_before_all_others_and_a_pass_at_rest_makes_none() {
    let site = Site::new();
    let mut app = site.app();
    let graph = in_order(["a", "b"].map(|name| apply(&site.object(&config_map(name, "red")))));
    app.deploy(&graph);
    assert_eq!(site.take_writes(), [LEDGER, "apply a", "apply b", LEDGER]);
    app.deploy(&graph);
    assert_eq!(site.take_writes(), [""; 0]);
}

#[test]
fn nothing_is_written_if_the_intent_cannot_be_stored() {
    let site = Site::new();
    let mut app = site.app();
    site.proxy.inject(Fault::status(403).method("POST").path("/secrets"));
    app.open().unwrap();
    let outcome = app.execute(&in_order([apply(&site.object(&config_map("a", "red")))]), &RunOptions::default());
    assert_eq!(only_failure(&outcome).phase, Phase::Ledger);
    assert_eq!(site.take_object_writes(), [""; 0]);
}

#[test]
fn after_a_crash_the_intent_proves_what_was_made_and_only_that() {
    let site = Site::new();
    let [made, never_made] = ["made", "never-made"].map(|name| site.object(&config_map(name, "red")));
    let mut app = site.app();
    site.proxy.inject(Fault::status(403).method("PUT").path("/secrets"));
    site.proxy.inject(Fault::status(403).method("PATCH").path("/never-made").sparing_dry_runs());
    app.open().unwrap();
    assert!(!app.execute(&in_order([apply(&made), apply(&never_made)]), &RunOptions::default()).completed);
    drop(app);
    site.proxy.clear_faults();

    let mark = OwnerMark::read(&Object::new(site.get(CONFIG_MAP, "made")).unwrap()).unwrap();
    let states: Vec<_> = site.stored_ledger("app").entries.into_values().map(|entry| entry.state).collect();
    assert_eq!(states, vec![State::Intended { nonce: mark.nonce }; 2]);

    site.admin.apply(&site.namespace, &config_map("never-made", "by hand"));
    let outcome = site.app().deploy(&in_order([prune(&made), prune(&never_made)]));
    assert_eq!(changes(&outcome), ["Deleted made"]);
    assert!(site.find(CONFIG_MAP, "made").is_none() && site.find(CONFIG_MAP, "never-made").is_some());
    assert!(site.stored_ledger("app").entries.is_empty());
}

#[test]
fn a_process_whose_ledger_was_taken_over_deletes_nothing() {
    let site = Site::new();
    let [first, second] = ["first", "second"].map(|name| site.object(&config_map(name, "red")));
    let mut deposed = site.app();
    deposed.deploy(&in_order([apply(&first)]));
    site.app().deploy(&in_order([apply(&first), apply(&second)]));
    site.take_writes();

    deposed.open().unwrap();
    let outcome = deposed.execute(&in_order([prune(&first)]), &RunOptions::default());
    assert!(outcome.interrupted && !outcome.completed, "{outcome:#?}");
    assert_eq!(site.take_object_writes(), [""; 0]);
    assert_eq!(site.stored_ledger("app").claims.objects.len(), 2);
}
