//! Names, dependencies, and the orders of events that random histories reach only seldom.

use bowline_manifest::{Digest, ObjectId, Position};
use bowline_plan::guards::Scrutiny;
use bowline_plan::registry::{Dispute, Incarnation, Phase, SourceResource, Standing, UnitResource};
use bowline_plan::{Apply, Desired, Disposal, Fate, Hold, Lineage, Nested, OrphanReason};
use jiff::Timestamp;
use serde_json::json;

use crate::scene::{Scene, config_maps, lineage, object, resource, steps, unit};

const DELETE: Fate = Fate::Delete(Scrutiny::Needed);

fn declare(name: &str, path: &str, file: &str) -> [Apply; 1] {
    let manifest = object("t/v1", "Unit", "ops", name, json!({"spec": {"path": path}}));
    let desired = Desired::new(manifest.with_origin(Position::new(file, 1)));
    [Apply { nested: Some(Nested::Unit(Some(lineage(path)))), ..Apply::new(desired) }]
}

/// `root` has applied `child`, which has one ConfigMap.
fn family() -> Scene {
    let mut scene = Scene::with_units(&["root", "child", "web"]);
    scene.deploy("root", &declare("child", "child", "root/child.yaml"));
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), None);
    scene.registry.observe_unit(&unit("child"), Some(UnitResource { parent: Some(unit("root")), ..resource("child") }));
    scene.deploy("child", &steps(&config_maps(1)));
    scene.deploy("web", &[]);
    scene
}

fn standing(scene: &Scene, name: &str, id: &ObjectId) -> Standing {
    scene.registry.standing(&unit(name), id, scene.live.get(id), Timestamp::UNIX_EPOCH)
}

#[track_caller]
fn assert_waits(fates: &[Fate], whom: &str) {
    assert!(matches!(fates, [Fate::Hold(Hold::Waiting { units })] if units.to_string().contains(whom)), "{fates:?}");
}

#[test]
fn another_unit_under_ones_own_or_an_ancestors_name_is_a_clash() {
    for (name, declared) in
        [("child", "declared by Unit/ops/root in root/child.yaml:1"), ("root", "created outside Git")]
    {
        let mut scene = family();
        scene.render("child", Some(&declare(name, "elsewhere", "child/app.yaml")));
        let Standing::Conflict(conflict) = standing(&scene, "child", &unit(name)) else { panic!("{name} is applied") };
        assert_eq!(conflict.dispute, Dispute::Name);
        let message = conflict.to_string();
        assert!([declared, "child/app.yaml:1", "rename one"].iter().all(|part| message.contains(part)), "{message}");
        assert_eq!(scene.registry.wanted_by(&unit("root"), &unit(name)), None);
    }
}

#[test]
fn a_root_may_point_itself_elsewhere_only_from_the_file_that_declared_it() {
    let mut scene = Scene::with_units(&["root"]);
    scene.deploy("root", &declare("root", "root", "sync.yaml"));
    scene.render("root", Some(&declare("root", "elsewhere", "sync.yaml")));
    assert_eq!(standing(&scene, "root", &unit("root")), Standing::Holder);
    scene.render("root", Some(&declare("root", "elsewhere", "app.yaml")));
    assert!(matches!(standing(&scene, "root", &unit("root")), Standing::Conflict(_)));
}

#[test]
fn a_senior_claim_takes_an_object_only_once_it_is_known_to_be_current() {
    let map = |value: &str| {
        let rest = json!({"metadata": {"creationTimestamp": "1970-01-01T00:01:00Z"}, "data": {"value": value}});
        steps(&[object("v1", "ConfigMap", "web", "shared", rest)])
    };
    let id = map("old")[0].desired.id.clone();
    let mut scene = Scene::with_units(&["root", "child", "web"]);
    scene.deploy("root", &declare("child", "child", "root/child.yaml"));
    scene.registry.observe_unit(&unit("child"), Some(UnitResource { parent: Some(unit("root")), ..resource("child") }));
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), None);
    scene.render("child", Some(&map("old")));
    scene.deploy("web", &map("old"));

    scene.commit();
    scene.deploy("web", &map("new"));
    assert_eq!(standing(&scene, "child", &id), Standing::Undecided(unit("root")));
    scene.render("root", Some(&declare("child", "child", "root/child.yaml")));
    assert!(matches!(standing(&scene, "child", &id), Standing::Conflict(_)), "it has not rendered the commit");
    scene.render("child", Some(&map("old")));
    assert_eq!(standing(&scene, "child", &id), Standing::Successor(unit("web")));

    scene.commit();
    scene.render("web", Some(&map("new")));
    scene.render("child", Some(&map("old")));
    scene.render("root", Some(&declare("child", "elsewhere", "root/child.yaml")));
    assert!(matches!(standing(&scene, "child", &id), Standing::Conflict(_)), "a new spec is on its way");
}

#[test]
fn a_senior_claim_that_gave_way_is_heard_again_once_its_spec_is_applied() {
    let (mut scene, shared) = (Scene::with_units(&["root", "child", "web"]), steps(&config_maps(1)));
    scene.deploy("web", &shared);
    scene.render("root", Some(&declare("child", "child", "root/child.yaml")));
    scene.render("child", Some(&shared));
    scene.registry.take_affected();
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), Some(resource("child").incarnation));
    assert_eq!(scene.registry.take_affected(), [unit("child")].into());
}

#[test]
fn a_unit_with_a_source_of_its_own_minds_its_parents_siblings_after_its_resource_has_gone() {
    let mut scene = Scene::with_units(&["root", "other"]);
    scene.deploy("root", &declare("child", "child", "root/child.yaml"));
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), None);
    let child = UnitResource { parent: Some(unit("root")), lineage: None, ..resource("child") };
    scene.registry.observe_unit(&unit("child"), Some(child));
    scene.apply("child", &steps(&config_maps(1)));
    scene.retire("child", Disposal::Delete);
    scene.registry.observe_unit(&unit("child"), None);
    assert_waits(&scene.prune("child"), "other");
}

#[test]
fn a_broken_unit_that_a_new_parent_wants_is_waited_for_though_its_old_parent_is_dropped() {
    let mut scene = family();
    let broken = declare("broken", "broken", "child/broken.yaml");
    scene.deploy("child", &broken);
    let resource = UnitResource { parent: Some(unit("child")), ..resource("broken") };
    scene.registry.observe_unit(&unit("broken"), Some(resource));
    scene.deploy("web", &steps(&config_maps(2)[1..]));

    scene.commit();
    scene.render("root", Some(&[]));
    scene.render("child", Some(&broken));
    scene.render("broken", None);
    scene.deploy("web", &broken);
    ["child", "web"].iter().for_each(|parent| scene.registry.nested_applied_by(&unit(parent), &unit("broken"), None));
    assert_waits(&scene.prune("web"), "broken");
}

#[test]
fn a_dependency_cycle_is_a_path_from_each_unit_on_it() {
    let mut scene = Scene::default();
    let needs: [(_, &[_]); 5] = [("a", &["gone", "b"]), ("b", &["c"]), ("c", &["a"]), ("off", &["a"]), ("i", &["i"])];
    for (name, needs) in needs {
        let depends_on = needs.iter().copied().map(unit).collect();
        scene.registry.observe_unit(&unit(name), Some(UnitResource { depends_on, ..resource(name) }));
    }
    let cycle = |name| scene.registry.dependency_cycle(&unit(name));
    assert_eq!(cycle("b"), Some(["b", "c", "a", "b"].map(unit).to_vec()));
    assert_eq!(cycle("i"), Some(["i", "i"].map(unit).to_vec()));
    assert_eq!(cycle("off"), None);
}

#[test]
fn a_broken_sibling_holds_only_what_left_with_or_before_its_change() {
    let (mut scene, objects) = (Scene::with_units(&["web", "other"]), config_maps(2));
    scene.deploy("web", &steps(&objects));
    for wanted in [&objects[..1], &[]] {
        scene.commit();
        scene.render("other", None);
        scene.render("web", Some(&steps(wanted)));
    }
    let fates = scene.prune("web");
    assert_eq!(fates[0], DELETE);
    assert_waits(&fates[1..], "other");
}

#[test]
fn a_late_render_of_an_old_revision_does_not_hide_a_move_to_a_broken_sibling() {
    let (mut scene, wanted) = (Scene::with_units(&["web", "other"]), steps(&config_maps(1)));
    scene.commit();
    scene.render("other", None);
    scene.render_revision("web", Some(&wanted), 1);
    scene.apply("web", &wanted);
    scene.render("web", Some(&[]));
    assert_waits(&scene.prune("web"), "other");
}

#[test]
fn a_unit_that_is_being_pointed_elsewhere_waits_until_the_watch_shows_it() {
    let mut scene = family();
    scene.commit();
    scene.render("root", Some(&declare("child", "moved", "root/child.yaml")));
    scene.render("web", Some(&declare("child", "rival", "web/child.yaml")));
    scene.render("child", Some(&[]));
    scene.registry.nested_applied_by(&unit("web"), &unit("child"), None);
    assert_waits(&scene.prune("child"), "root has not applied");

    let incarnation = Incarnation { generation: 2, ..resource("child").incarnation };
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), Some(incarnation.clone()));
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), None);
    assert_waits(&scene.prune("child"), "root has not applied");

    scene.registry.observe_unit(&unit("child"), Some(UnitResource { incarnation, ..resource("child") }));
    scene.render("child", Some(&[]));
    assert_eq!(scene.prune("child"), [DELETE]);
}

#[test]
fn a_deleted_unit_that_its_parent_will_bring_back_is_waited_for() {
    let mut scene = family();
    scene.deploy("web", &steps(&config_maps(2)[1..]));
    scene.commit();
    scene.render("root", Some(&declare("child", "child", "root/child.yaml")));
    scene.render("web", Some(&[]));
    for resource in [Some(UnitResource { phase: Phase::Terminating, ..resource("child") }), None] {
        scene.registry.observe_unit(&unit("child"), resource);
        scene.retire("child", Disposal::Delete);
        assert_waits(&scene.prune("web"), "child");
        assert_eq!(scene.prune("child"), [DELETE]);
    }
    scene.render("root", Some(&[]));
    assert_eq!(scene.prune("web"), [DELETE]);
}

#[test]
fn a_unit_that_the_commit_creates_is_waited_for_even_if_it_follows_another_origin() {
    let (mut scene, objects) = (Scene::with_units(&["root"]), config_maps(2));
    scene.deploy("root", &steps(&objects));
    scene.commit();
    let child = declare("child", "child", "root/child.yaml");
    scene.deploy("root", &[&child[..], &steps(&objects[..1])].concat());
    scene.registry.nested_applied_by(&unit("root"), &unit("child"), None);

    let source = ObjectId::new("t", "Source", "ops", "apps");
    let incarnation = resource("apps").incarnation;
    let apps = SourceResource::new(incarnation, Some(Digest::of("apps")));
    scene.registry.observe_source(&source, Some(apps));
    let lineage = Some(Lineage { source: source.clone(), path: "child".into() });
    let seen = UnitResource { parent: Some(unit("root")), lineage, ..resource("child") };
    scene.registry.observe_unit(&unit("child"), Some(seen));
    assert_waits(&scene.prune("root"), "has not fetched");

    scene.registry.source_failed(&source, Timestamp::UNIX_EPOCH);
    scene.commit();
    scene.deploy("root", &child);
    let fates = scene.prune("root");
    assert_eq!(fates[0], DELETE);
    assert_waits(&fates[1..], "cannot fetch");
}

#[test]
fn two_dropped_units_do_not_take_an_object_from_each_other() {
    let (mut scene, shared) = (family(), config_maps(1));
    let both = [declare("child", "child", "root/child.yaml"), declare("web", "web", "root/web.yaml")].concat();
    scene.deploy("root", &both);
    scene.registry.observe_unit(&unit("web"), Some(UnitResource { parent: Some(unit("root")), ..resource("web") }));
    scene.commit();
    scene.render("root", Some(&[]));
    scene.render("child", Some(&steps(&shared)));
    scene.render("web", Some(&steps(&shared)));
    assert!(scene.registry.is_leaving(&unit("child")));
    assert_eq!(standing(&scene, "web", &shared[0].id()), Standing::Sharer);
}

#[test]
fn a_namesake_with_another_path_does_not_prune_what_the_deleted_unit_was_to_leave() {
    for (path, fate) in [("web", DELETE), ("elsewhere", Fate::Orphan(OrphanReason::UnitDeleted))] {
        let mut scene = Scene::with_units(&["web"]);
        scene.deploy("web", &steps(&config_maps(1)));
        scene.retire("web", Disposal::Orphan);
        scene.edit("web", |ledger| ledger.revive("web", &lineage(path)));
        assert_eq!(scene.shrink_to("web", &[]), [fate]);
    }
}

#[test]
fn a_resource_that_was_replaced_unseen_inherits_only_with_the_same_path() {
    for (path, fate) in [("web", DELETE), ("elsewhere", Fate::Orphan(OrphanReason::UnitDeleted))] {
        let mut scene = Scene::with_units(&["web"]);
        scene.deploy("web", &steps(&config_maps(1)));
        scene.edit("web", |ledger| ledger.revive("another-uid", &lineage(path)));
        assert_eq!(scene.shrink_to("web", &[]), [fate]);
    }
}

#[test]
fn nothing_is_deleted_while_new_units_could_go_unseen() {
    let mut scene = Scene::with_units(&["web"]);
    scene.deploy("web", &steps(&config_maps(1)));
    scene.registry.set_watch_down(true);
    assert!(matches!(scene.shrink_to("web", &[])[..], [Fate::Hold(bowline_plan::Hold::Waiting { .. })]));
    scene.registry.set_watch_down(false);
    assert_eq!(scene.shrink_to("web", &[]), [DELETE]);
}
