//! An approval releases what was listed, and nothing else.

use bowline_plan::guards::Scrutiny;
use bowline_plan::{Fate, Hold, OrphanReason};
use serde_json::json;

use crate::scene::{Scene, bound_claim, object, steps, unit};

const HELD: Fate = Fate::Hold(Hold::Volume);
const RELEASED: Fate = Fate::Delete(Scrutiny::Waived);

/// The claims `a` and `b` are held, and `c` is still wanted.
fn two_held() -> (Scene, String) {
    let mut scene = Scene::with_units(&["web"]);
    scene.deploy("web", &steps(&["a", "b", "c"].map(bound_claim)));
    assert_eq!(scene.shrink_to("web", &[bound_claim("c")]), [HELD, HELD]);
    let token = scene.ledger("web").approval_token().unwrap();
    (scene, token)
}

fn approve(scene: &mut Scene, annotation: &str) -> Vec<Fate> {
    scene.edit("web", |ledger| ledger.approve(annotation));
    scene.prune("web")
}

#[test]
fn a_token_releases_the_whole_list_and_a_name_one_object() {
    let (mut scene, token) = two_held();
    assert_eq!(
        approve(&mut scene, "0123456789ab, PersistentVolumeClaim/web/b,PersistentVolumeClaim/web/c"),
        [HELD, RELEASED]
    );
    assert_eq!(approve(&mut scene, &token), [RELEASED, RELEASED]);
    assert_eq!(scene.shrink_to("web", &[]), [RELEASED, RELEASED, HELD]);
}

#[test]
fn a_token_is_void_once_the_list_has_changed() {
    let (mut scene, token) = two_held();
    scene.shrink_to("web", &[]);
    assert_eq!(approve(&mut scene, &token), [HELD, HELD, HELD]);
}

#[test]
fn an_approval_lapses_when_the_object_is_wanted_again() {
    let (mut scene, token) = two_held();
    scene.edit("web", |ledger| ledger.approve(&token));
    scene.commit();
    scene.render("web", Some(&steps(&["a", "c"].map(bound_claim))));
    assert_eq!(scene.shrink_to("web", &[bound_claim("c")]), [HELD, RELEASED]);
}

#[test]
fn an_approval_covers_neither_another_uid_nor_what_another_unit_wants() {
    let (mut scene, token) = two_held();
    scene.live.get_mut(&bound_claim("a").id()).unwrap().set_metadata("uid", Some("another".into()));
    scene.registry.observe_unit(&unit("other"), Some(crate::scene::resource("other")));
    scene.render("other", Some(&steps(&[bound_claim("b")])));
    let expected = [Fate::Orphan(OrphanReason::Replaced), Fate::Handover(unit("other"))];
    assert_eq!(approve(&mut scene, &token), expected);
    assert_eq!(scene.prune("web"), expected);
    assert_eq!(scene.ledger("web").holds().count(), 0);
}

#[test]
fn no_approval_deletes_a_system_namespace() {
    let mut scene = Scene::with_units(&["web"]);
    scene.deploy("web", &steps(&[object("v1", "Namespace", "", "kube-system", json!({}))]));
    scene.shrink_to("web", &[]);
    scene.edit("web", |ledger| ledger.entries.values_mut().for_each(|entry| entry.approved = true));
    assert_eq!(scene.prune("web"), [Fate::Orphan(OrphanReason::System)]);
}
