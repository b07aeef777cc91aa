//! A short run of random commits and faults, and proof that its checks can fail.

use bowline_testbed::chaos::{Breach, Change, Chaos, Disruption};
use bowline_testbed::kinds::{
    APP, CONFIG_MAP, HELM_CHART, HELM_RELEASE, KLUCTL_DEPLOYMENT, KUSTOMIZATION, LEGACY_KLUCTL_DEPLOYMENT, SECRET,
};
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{Cluster, Fields, World, eventually};
use serde_json::{Value, json};

use crate::binary;

const SEED: u64 = 1;

#[test]
fn no_kind_of_fault_breaks_a_rule() {
    let cluster = Cluster::start();
    let mut chaos = Chaos::start(&binary(), &cluster, SEED).unwrap();
    for _ in Disruption::MIX {
        chaos.round().unwrap();
    }
    for (disruption, _) in Disruption::MIX {
        assert_eq!(chaos.tally().rounds_with(disruption), 1, "{disruption:?}");
    }
}

#[test]
fn the_checker_notices_what_is_done_to_objects_behind_its_back() {
    let chaos = without_controller(Change::Edit);
    let world = chaos.world();
    let maps = declared_maps(world);
    let edited = maps.iter().find(|it| !it.label("kustomize.toolkit.fluxcd.io/name").is_empty()).unwrap();
    let recreated = maps.iter().find(|it| *it != edited).unwrap();

    world.delete(CONFIG_MAP, recreated.name());
    world.apply(&config_map(recreated.name(), ""));
    world.patch(CONFIG_MAP, recreated.name(), json!([{"op": "replace", "path": "/data", "value": recreated["data"]}]));
    assert_finds(&chaos, Breach::WronglyDeleted, recreated.name());

    let holder = edited.label("kustomize.toolkit.fluxcd.io/name");
    world.patch(CONFIG_MAP, edited.name(), json!({"data": {"stale": "field"}}));
    assert_finds(&chaos, Breach::FalseReady, holder);
    world.patch(KUSTOMIZATION, &format!("{holder}/status"), json!({"status": {"conditions": []}}));
    assert_finds(&chaos, Breach::WrongStatus, holder);
    assert_finds(&chaos, Breach::NotAsWanted, edited.name());

    let mark = edited.annotation("bowline.dev/owner").replace(edited.name(), "planted");
    let marks = format!("labels: {}\n  annotations: {{bowline.dev/owner: {mark:?}}}", edited["metadata"]["labels"]);
    world.apply(&with_metadata(&config_map("planted", ""), &marks));
    assert_finds(&chaos, Breach::Leaked, "planted");

    world.patch(CONFIG_MAP, "bystander", json!({"metadata": {"labels": {"touched": "yes"}}}));
    assert_finds(&chaos, Breach::BystanderTouched, "bystander");

    world.list(SECRET).iter().for_each(|ledger| world.delete(SECRET, ledger.name()));
    assert_finds(&chaos, Breach::WrongLedger, holder);
}

#[test]
fn the_checker_notices_what_is_done_to_releases_behind_its_back() {
    let chaos = without_controller(Change::Edit);
    let (world, releases) = (chaos.world(), chaos.world().list(HELM_RELEASE));
    assert!(
        [true, false].iter().all(|kind| releases.iter().any(|it| it["spec"]["values"]["files"].is_object() == *kind))
    );

    for release in releases.iter().map(Fields::name) {
        let is_its = |it: &Value| it.annotation("meta.helm.sh/release-name") == release;
        let map = declared_maps(world).into_iter().find(is_its).unwrap();
        world.patch(CONFIG_MAP, map.name(), json!({"data": {"stale": "field"}}));
        assert_finds(&chaos, Breach::FalseReady, release);

        let record = format!("sh.helm.release.v1.{release}.v1");
        world.patch(SECRET, &record, json!({"metadata": {"labels": {"status": "pending-install"}}}));
        assert_finds(&chaos, Breach::WrongRecords, release);

        world.patch(HELM_RELEASE, release, json!({"metadata": {"finalizers": null}}));
        world.delete(HELM_RELEASE, release);
        assert_finds(&chaos, Breach::Leaked, &record);
    }
    assert_finds(&chaos, Breach::Leaked, world.list(HELM_CHART)[0].name());
}

#[test]
fn the_checker_notices_what_is_done_to_apps_and_kluctl_deployments_behind_its_back() {
    let chaos = without_controller(Change::Edit);
    let world = chaos.world();
    let maps = declared_maps(world);
    let other_commit = "0".repeat(40);
    let stale = [
        (APP, json!({"fetch": {"stdout": format!("revision: main@sha1:{other_commit}\n")}})),
        (KLUCTL_DEPLOYMENT, json!({"observedCommit": other_commit})),
        (LEGACY_KLUCTL_DEPLOYMENT, json!({"lastAttemptedRevision": other_commit})),
    ];
    let units: Vec<_> = stale.iter().filter_map(|(kind, it)| Some((*kind, it, world.list(*kind).pop()?))).collect();
    assert!(units.len() >= 2);
    for (kind, stale, unit) in units {
        let is_its = |it: &&Value| it.annotation("bowline.dev/owner").contains(&format!("/{};", unit.name()));
        let map = maps.iter().find(is_its).unwrap();
        world.patch(CONFIG_MAP, map.name(), json!({"data": {"stale": "field"}}));
        assert_finds(&chaos, Breach::FalseReady, unit.name());

        world.patch(kind, &format!("{}/status", unit.name()), json!({"status": stale}));
        assert_finds(&chaos, Breach::WrongStatus, unit.name());
        assert_finds(&chaos, Breach::NotAsWanted, map.name());
    }
    let app = world.list(APP).pop().unwrap();
    world.patch(APP, app.name(), json!({"metadata": {"finalizers": null}}));
    world.delete(APP, app.name());
    assert_finds(&chaos, Breach::Leaked, &format!("{}.app", app.name()));
}

#[test]
fn the_checker_notices_a_broken_unit_that_was_ready_for_a_moment() {
    let chaos = without_controller(Change::BreakRender);
    let world = chaos.world();
    let has_failed =
        |it: &Value| it.condition("Ready")["status"] == "False" || it.condition("ReconcileFailed").is_object();
    let find = |kind| Some((kind, world.list(kind).into_iter().find(has_failed)?));
    let kinds = [KUSTOMIZATION, HELM_RELEASE, APP, KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT];
    let (kind, broken) = kinds.into_iter().find_map(find).unwrap();
    let mut ready = broken.condition(if kind == APP { "ReconcileFailed" } else { "Ready" }).clone();
    ready["type"] = if kind == APP { "ReconcileSucceeded" } else { "Ready" }.into();
    ready["status"] = "True".into();

    let set_status = |status: Value| world.patch(kind, &format!("{}/status", broken.name()), status);
    set_status(json!({"status": {"conditions": [ready]}}));
    set_status(json!({"status": broken["status"]}));
    assert_finds(&chaos, Breach::FalseReady, broken.name());
}

/// A run that is in order after one change, and in which nothing is put right any more.
fn without_controller(change: Change) -> Chaos<'static> {
    let mut chaos = Chaos::start(&binary(), Cluster::shared(), SEED).unwrap();
    chaos.calm_round(change).unwrap();
    chaos.world().controller.kill();
    assert_eq!(chaos.audit(), []);
    chaos
}

/// Without the bystanders, some of which have their marks.
fn declared_maps(world: &World) -> Vec<Value> {
    world.list(CONFIG_MAP).into_iter().filter(|it| it.name().starts_with("map-")).collect()
}

#[track_caller]
fn assert_finds(chaos: &Chaos, breach: Breach, object: &str) {
    eventually(&format!("the checker to report {breach:?} of {object}"), || {
        let violations = chaos.audit();
        let is_found = violations.iter().any(|it| it.breach == breach && it.object == object);
        if is_found { Ok(()) } else { Err(format!("{violations:?}")) }
    });
}
