//! What the command line has deployed, beside the controller's units.

use bowline_plan::{Ledger, State, command_line};
use bowline_testbed::Fields;
use bowline_testbed::kinds::CONFIG_MAP;
use bowline_testbed::manifests::config_map;

use crate::rig::Site;
use crate::steps::*;

#[test]
fn a_command_line_units_objects_are_its_own_until_its_ledger_is_taken_over() {
    let site = Site::new();
    let settings = |name, value| site.object(&config_map(name, value));
    let (kept, dropped) = (settings("kept", "red"), settings("dropped", "red"));
    let mut local = site.command_line("local");
    local.deploy(&in_order([apply(&kept), apply(&dropped)]));
    let uid = site.get(CONFIG_MAP, "kept").uid().to_owned();

    let mut app = site.app();
    assert_eq!(app.run(&in_order([apply(&settings("kept", "green"))])).conflicts.len(), 1);
    assert_eq!(site.get(CONFIG_MAP, "kept")["data"], kept.json()["data"]);

    assert_eq!(app.succeed(), 1);
    assert_eq!(app.succeed(), 0);
    assert!(site.wait(site.store().load(&site.command_line_id("local"))).unwrap().is_none());
    let outcome = app.deploy(&in_order([apply(&settings("kept", "green")), prune(&dropped)]));
    assert_eq!(changes(&outcome), ["Configured kept", "Deleted dropped"]);
    assert_eq!(site.get(CONFIG_MAP, "kept").uid(), uid);
}

#[test]
fn a_ledger_that_the_objects_do_not_bear_out_hands_nothing_over() {
    let site = Site::new();
    site.admin.apply(&site.namespace, &config_map("victim", "red"));
    let victim = bowline_manifest::Object::new(site.get(CONFIG_MAP, "victim")).unwrap();
    let mut forged = Ledger::new(site.command_line_id("forged"), String::new());
    forged.recover(&victim);
    assert!(command_line::is_unit(&forged.unit) && matches!(forged.entries[&victim.id()].state, State::Owned { .. }));
    site.wait(site.store().save(&forged, None)).unwrap();

    let mut app = site.app();
    assert_eq!(app.succeed(), 0);
    app.deploy(&in_order([prune(&victim)]));
    assert!(site.find(CONFIG_MAP, "victim").is_some());
}
