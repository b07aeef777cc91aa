//! `bowline pause`

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, Output, World};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{account_with, assert_says, command, run};
use crate::world;

const PAUSED_UNTIL: &str = "bowline.dev/paused-until";

fn deployed() -> World {
    let world = world();
    world.repo.write("settings.yaml", config_map("settings", "red"));
    world.deploy("app", "");
    world
}

fn edit(world: &World) {
    world.patch(CONFIG_MAP, "settings", json!({"data": {"value": "fixed by hand"}}));
}

fn await_repair(world: &World) {
    world.wait(CONFIG_MAP, "settings", |it| it.text("/data/value") == "red");
}

#[test]
fn the_command_in_the_drift_event_lets_an_edit_stand_until_the_pause_is_ended() {
    let world = deployed();
    edit(&world);
    let event = world.wait_for_event(KUSTOMIZATION, "app", "bowline pause");
    let advice = event.text("/message").split_once("bowline pause").unwrap().1.split('`').next().unwrap();
    let earliest = Timestamp::now() + SignedDuration::from_mins(30);
    Output::of(world.command().arg("pause").args(advice.split_whitespace())).success();
    let until: Timestamp = world.get(CONFIG_MAP, "settings").annotation(PAUSED_UNTIL).parse().unwrap();
    assert!((earliest..=Timestamp::now() + SignedDuration::from_secs(30 * 60 + 1)).contains(&until), "{until}");

    edit(&world);
    world.wait_for(KUSTOMIZATION, "app", Expect::condition("Paused", "True").message("settings"));
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(world.get(CONFIG_MAP, "settings").text("/data/value"), "fixed by hand");
    assert_says(&run(&world, "trace cm/settings").success(), &[&format!("until {until}")]);
    assert_says(&run(&world, "get ks app").success(), &["True", "paused", "settings"]);

    assert_says(&run(&world, "pause cm settings --end").stderr, &["no longer paused"]);
    await_repair(&world);
    world.wait(KUSTOMIZATION, "app", |app| app.condition("Paused").is_null());
    assert_says(&run(&world, "pause cm/settings --end").stderr, &["was not paused"]);
}

#[test]
fn a_pause_needs_no_other_right_than_editing_and_ends_by_itself() {
    let world = deployed();
    let editor = account_with(&world, "editor", "configmaps");
    let line = format!("pause ConfigMap/{}/settings --for 2s", world.namespace);
    Output::of(command(&world, &line).env("KUBECONFIG", editor.kubeconfig())).success();
    let until: Timestamp = world.get(CONFIG_MAP, "settings").annotation(PAUSED_UNTIL).parse().unwrap();
    edit(&world);
    await_repair(&world);
    assert!(Timestamp::now() >= until);
}

#[test]
fn one_unmanaged_object_among_several_pauses_none() {
    let world = deployed();
    world.apply(&config_map("by-hand", "red"));
    assert_says(&run(&world, "pause cm settings by-hand --for 1h").failure(1), &["nothing was paused", "by-hand"]);
    assert_eq!(world.get(CONFIG_MAP, "settings").annotation(PAUSED_UNTIL), "");
}
