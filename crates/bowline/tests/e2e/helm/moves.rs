//! Objects and releases that change hands.

use bowline_testbed::Expect;
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;

use super::*;
use crate::promises::support::{await_next_second, uid, value_of};

/// The name of the unit, of either kind, that holds a ConfigMap.
fn holder(config_map: &Value) -> &str {
    config_map.annotation("bowline.dev/owner").split(';').nth(1).unwrap().rsplit('/').next().unwrap()
}

#[test]
fn an_object_moves_between_a_kustomization_and_a_chart_in_either_direction() {
    let (world, moving) = (charted_world(), config_map("moving", "red"));
    let declare = |manifests: &str| world.repo.write("root/app.yaml", manifest(&world, "app", manifests, ""));
    let arrives_in = |unit: &str, before: &str| {
        let revision = world.push("Move it");
        let moved = world.wait(CONFIG_MAP, "moving", |it| holder(it) == unit);
        world.wait_for(KUSTOMIZATION, "plain", Expect::ready().revision(&revision));
        assert_eq!(moved.uid(), before);
        world.get(CONFIG_MAP, "moving")["metadata"]["labels"].clone()
    };
    world.repo.write("plain/stays.yaml", config_map("stays", "red")).write("plain/moving.yaml", &moving);
    world.repo.write("root/plain.yaml", world.kustomization_manifest("plain", "path: ./plain"));
    world.deploy("root", "{path: ./root, wait: true}");
    let before = uid(&world, CONFIG_MAP, "moving");

    // First into a release that the commit creates, then into one whose values it changes.
    for _ in 0..2 {
        declare(&moving).remove("plain/moving.yaml");
        assert!(arrives_in("app", &before)["kustomize.toolkit.fluxcd.io/name"].is_null());
        declare("").write("plain/moving.yaml", &moving);
        assert!(arrives_in("plain", &before)["app.kubernetes.io/managed-by"].is_null());
    }

    declare("{{ fail `broken` }}").remove("plain/moving.yaml");
    let revision = world.push("Move it into a release that cannot render");
    world.wait_for(
        KUSTOMIZATION,
        "plain",
        Expect::not_ready("DeletionHeld").message("cannot be rendered").revision(&revision),
    );
    declare(&moving);
    arrives_in("app", &before);
}

#[test]
fn renaming_the_resource_keeps_its_release() {
    let world = charted_world();
    let manifests = config_map("main", "red")
        + &hook(&config_map("uninstalled", "x"), "pre-delete", "")
        + &hook(&config_map("prepared", "x"), "pre-install,pre-upgrade", "");
    world.repo.write("root/app.yaml", manifest(&world, "old", &manifests, "releaseName: web"));
    world.deploy("root", "{path: ./root, wait: true}");
    let before = uid(&world, CONFIG_MAP, "main");

    world.repo.write("root/app.yaml", manifest(&world, "app", &manifests, "releaseName: web"));
    world.roll_out("root");
    world.wait_gone(HELM_RELEASE, "old");
    expect(&world, Expect::ready());
    let main = world.get(CONFIG_MAP, "main");
    assert_eq!((main.uid(), holder(&main)), (before.as_str(), "app"));
    assert!(statuses(&world, "web") == ["superseded", "deployed"] && world.find(CONFIG_MAP, "uninstalled").is_none());
}

#[test]
fn two_resources_do_not_fight_over_a_release_and_two_releases_share_an_object() {
    let world = charted_world();
    release(&world, &config_map("main", "red"), "");
    world.apply(&manifest(&world, "rival", &config_map("main", "blue"), "releaseName: app"));
    world.wait_for(HELM_RELEASE, "rival", Expect::not_ready("OwnershipConflict").message("another releaseName"));
    world.delete(HELM_RELEASE, "rival");
    world.wait_gone(HELM_RELEASE, "rival");
    assert!(value_of(&world, "main") == "red" && statuses(&world, "app") == ["deployed"]);

    let before = uid(&world, CONFIG_MAP, "main");
    world.apply(&manifest(&world, "sharer", &config_map("main", "red"), ""));
    world.wait_for(HELM_RELEASE, "sharer", Expect::ready());
    delete_release(&world);
    let handed =
        world.wait(CONFIG_MAP, "main", |it| it["metadata"]["annotations"]["meta.helm.sh/release-name"] == "sharer");
    assert_eq!(handed.uid(), before);
}

#[test]
fn a_release_that_updates_what_a_kustomization_holds_leaves_no_field_behind() {
    let (world, keyed) = (charted_world(), |key| config_map("main", "red").replace("value:", key));
    world.repo.write("plain/main.yaml", keyed("old:"));
    world.deploy("plain", "path: ./plain");
    // The two differ for a moment below, and then the older claim must be the Kustomization's.
    await_next_second();
    release(&world, &keyed("old:"), "");
    let before = world.get(CONFIG_MAP, "main");

    world.patch(KUSTOMIZATION, "plain", json!({"spec": {"suspend": true}}));
    world.repo.write("plain/main.yaml", keyed("new:"));
    let revision = world.push("Rename the key");
    world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::ready().revision(&revision));
    world.apply(&manifest(&world, "app", &keyed("new:"), ""));
    let after = world.wait(CONFIG_MAP, "main", |it| it["data"]["new"] == "red");
    assert_eq!(after["data"], json!({"new": "red"}));
    assert_eq!(after["metadata"]["labels"], before["metadata"]["labels"]);
    assert_eq!(holder(&after), "plain");

    // A field that the release had a share in would outlive this.
    world.repo.write("plain/main.yaml", keyed("last:"));
    world.patch(KUSTOMIZATION, "plain", json!({"spec": {"suspend": false}}));
    world.push("Rename it again");
    world.wait(CONFIG_MAP, "main", |it| it["data"] == json!({"last": "red"}));
}

#[test]
fn a_release_that_stays_broken_holds_what_its_templates_name_and_nothing_else() {
    let world = charted_world();
    let chart =
        "chart: {spec: {chart: ./chart, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: repo}}}";
    world.repo.write("root/app.yaml", manifest(&world, "app", "", chart));
    for name in ["stays", "moving", "removed"] {
        world.repo.write(&format!("root/{name}.yaml"), config_map(name, "red"));
    }
    world.deploy("root", "path: ./root");
    expect(&world, Expect::ready());
    let before = uid(&world, CONFIG_MAP, "moving");

    world.repo.write("chart/templates/moving.yaml", config_map("moving", "red") + "{{ fail `broken` }}");
    world.roll_out("root");
    expect(&world, Expect::not_ready("UpgradeFailed").message("broken"));

    world.repo.remove("root/moving.yaml").remove("root/removed.yaml");
    let revision = world.push("Remove two objects");
    world.wait_gone(CONFIG_MAP, "removed");
    world.wait_for(KUSTOMIZATION, "root", Expect::not_ready("DeletionHeld").message("moving").revision(&revision));

    world.repo.write("chart/templates/moving.yaml", config_map("moving", "red"));
    world.roll_out("root");
    assert_eq!(world.wait(CONFIG_MAP, "moving", |it| holder(it) == "app").uid(), before);
}

#[test]
fn a_release_from_another_repository_waits_for_the_other_children_of_its_parent() {
    let (world, moving) = (charted_world(), config_map("moving", "red"));
    let charts = world.git.repository("charts");
    charts.copy_in(world.repo.path().join("chart"), "chart").commit("Add the chart");
    let declare = |manifests: &str| {
        let chart = "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: charts}}}";
        world.repo.write("root/app.yaml", manifest(&world, "app", manifests, chart))
    };
    declare(&moving).write("plain/stays.yaml", config_map("stays", "red"));
    world.repo.write("root/plain.yaml", world.kustomization_manifest("plain", "path: ./plain"));
    world.deploy("root", "path: ./root");
    world.wait_for(KUSTOMIZATION, "plain", Expect::ready());
    world.source("charts", &format!("url: {}", charts.url()));
    expect(&world, Expect::ready());
    let before = uid(&world, CONFIG_MAP, "moving");

    declare("").write("plain/moving.yaml", &moving).write("plain/broken.yaml", "kind: [ConfigMap\n");
    world.push("Move it into a unit that cannot render");
    expect(&world, Expect::not_ready("DeletionHeld").message("plain"));

    declare(&config_map("removed", "red")).remove("plain/broken.yaml");
    world.roll_out("plain");
    assert_eq!(world.wait(CONFIG_MAP, "moving", |it| holder(it) == "plain").uid(), before);
    world.wait(CONFIG_MAP, "removed", |_| true);

    // One that an earlier commit left broken is not waited for.
    world.repo.write("root/lost.yaml", world.kustomization_manifest("lost", "path: ./nowhere"));
    world.roll_out("root");
    world.wait_for(KUSTOMIZATION, "lost", Expect::condition("Ready", "False"));
    declare("");
    world.push("Remove an object");
    world.wait_gone(CONFIG_MAP, "removed");
}
