//! Units in different clusters and namespaces.

use std::sync::Arc;

use bowline_manifest::ObjectId;
use bowline_plan::registry::{Standing, UnitResource};
use bowline_plan::{Fate, KubeconfigRef, Ledger, Place};
use jiff::Timestamp;
use serde_json::json;

use crate::scene::{Scene, config_maps, object, resource, steps, unit};

const HOME: Place = Place { cluster: "here", server: None };

fn remote<'a>(cluster: &'a str, server: &'a str) -> Place<'a> {
    Place { cluster, server: Some(server) }
}

#[test]
fn a_cluster_is_known_by_its_id_or_else_its_address() {
    assert!(remote("a", "one").is(remote("a", "two")) && remote("", "one").is(remote("a", "one")));
    assert!(!remote("a", "one").is(remote("b", "one")) && !remote("", "one").is(remote("", "two")));
    assert!(!remote("", "one").is(HOME) && HOME.is(Place { cluster: "restored", server: None }));
}

#[test]
fn what_is_left_in_a_cluster_is_stored_and_keeps_the_ledger() {
    let mut scene = Scene::with_units(&["web"]);
    scene.deploy("web", &steps(&config_maps(2)));
    scene.edit("web", |ledger| assert_eq!(ledger.relocate(remote("a", "one")).len(), 2));
    scene.edit("web", |ledger| assert!(ledger.relocate(remote("", "one")).is_empty()));
    scene.retire("web", bowline_plan::Disposal::Delete);
    let ledger = scene.ledger("web");
    assert!(ledger.entries.is_empty() && !ledger.is_spent() && ledger.cluster == "a");
    assert_eq!(Ledger::decode(&ledger.encode().unwrap()).unwrap(), ledger);
}

#[test]
fn two_addresses_of_one_cluster_do_not_fight_over_an_object() {
    let mut scene = Scene::with_units(&["a", "b"]);
    for name in ["a", "b"] {
        scene.edit(name, |ledger| drop(ledger.relocate(remote("", name))));
    }
    let declared = |value| object("v1", "ConfigMap", "web", "c", json!({"data": {"value": value}}));
    scene.deploy("a", &steps(&[declared("red")]));
    scene.render("b", Some(&steps(&[declared("blue")])));
    let (id, late) = (declared("").id(), Timestamp::MAX);
    assert!(matches!(scene.registry.standing(&unit("b"), &id, scene.live.get(&id), late), Standing::Conflict(_)));
    assert_eq!(scene.registry.standing(&unit("b"), &id, None, late), Standing::Holder);
}

#[test]
fn a_sibling_in_another_cluster_is_waited_for_only_while_it_may_be_coming_back() {
    let mut scene = Scene::with_units(&["web", "far"]);
    let kubeconfig = Some(KubeconfigRef { secret: "far".into(), key: None });
    scene.registry.observe_unit(&unit("far"), Some(UnitResource { kubeconfig: kubeconfig.clone(), ..resource("far") }));
    scene.edit("far", |ledger| {
        ledger.access.kubeconfig = kubeconfig;
        ledger.relocate(remote("a", "one"));
    });
    scene.deploy("web", &steps(&config_maps(1)));
    assert!(matches!(scene.shrink_to("web", &[])[..], [Fate::Delete(_)]));
    scene.registry.observe_unit(&unit("far"), Some(resource("far")));
    assert!(matches!(scene.prune("web")[..], [Fate::Hold(_)]));
}

#[test]
fn a_tenant_is_told_nothing_of_a_unit_in_another_namespace() {
    let mut scene = Scene::with_units(&["tenant", "draft"]);
    let declared = |key: &str| object("v1", "ConfigMap", "web", "c", json!({"data": {key: ""}}));
    scene.deploy("tenant", &steps(&[declared("own")]));
    scene.render("draft", Some(&steps(&[declared("merger")])));
    let rival = ObjectId::new("t", "Unit", "finance", "plans");
    scene.registry.observe_unit(&rival, Some(resource("plans")));
    scene.registry.publish(&rival, Some(Arc::new(Ledger { unit: rival.clone(), ..scene.ledger("draft") })));

    let told = |scene: &Scene| {
        let (reader, id) = (scene.ledger("tenant"), declared("").id());
        let mut conflict = scene.registry.conflict(&id, Some(&unit("tenant")), &rival);
        conflict.restrict_to(&reader);
        let obstacles = scene.registry.obstacles(&unit("tenant"));
        format!("{conflict} {:?}", obstacles.iter().map(|it| it.describe_to(&reader)).collect::<Vec<_>>())
    };
    assert!(told(&scene).contains("merger") && told(&scene).matches("finance").count() == 2, "{}", told(&scene));
    scene.edit("tenant", |ledger| ledger.access.account = Some("tenant".into()));
    let text = told(&scene);
    assert!(!text.contains("merger") && !text.contains("finance"), "{text}");
    assert_eq!(text.matches("a unit in another namespace").count(), 2, "{text}");
}
