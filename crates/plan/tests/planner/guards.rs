//! The holds on dangerous deletions.

use std::collections::BTreeSet;

use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::guards::{Look, Scrutiny, crd_instances, namespace_contents};
use bowline_plan::{Disposal, Fate, Flag, Guards, Hold, Installation, OrphanReason, Sample, marks};
use serde_json::{Value, json};

use crate::scene::{Scene, bound_claim, config_maps, object, steps};

const DELETE: Fate = Fate::Delete(Scrutiny::Needed);
const RBAC: &str = "rbac.authorization.k8s.io/v1";

fn deployed(objects: &[Object]) -> Scene {
    let mut scene = Scene::with_units(&["web"]);
    scene.deploy("web", &steps(objects));
    scene
}

fn fate_when_dropped(object: Object) -> Fate {
    deployed(&[object]).shrink_to("web", &[]).remove(0)
}

fn binding(name: &str, account: &str) -> Object {
    let subjects = json!([{"kind": "ServiceAccount", "name": account, "namespace": "ops"}]);
    let rest = json!({"subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": name}});
    object(RBAC, "ClusterRoleBinding", "", name, rest)
}

fn workload(namespace: &str, pod: Value) -> Object {
    object("apps/v1", "Deployment", namespace, "any", json!({"spec": {"template": {"spec": pod}}}))
}

fn definition() -> Object {
    let spec = json!({"spec": {"group": "t", "names": {"kind": "Unit"}}});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "units.t", spec)
}

#[test]
fn the_installation_is_held_and_its_lookalikes_are_not() {
    let mut installation = Installation::new("ops", "system:serviceaccount:ops:bowline", [definition().id()]);
    installation.add_roles(&[binding("ours", "bowline"), binding("theirs", "other")]);
    let plain = |api_version, kind, namespace, name| object(api_version, kind, namespace, name, json!({}));
    let labelled = json!({"metadata": {"labels": {"app.kubernetes.io/part-of": "flux"}}});
    let image = |image: &str| json!({"containers": [{"image": image}]});
    let account = json!({"serviceAccountName": "bowline"});
    let pairs = [
        (plain("v1", "Namespace", "", "ops"), plain("v1", "Namespace", "", "web")),
        (plain("v1", "ServiceAccount", "ops", "bowline"), plain("v1", "ServiceAccount", "web", "bowline")),
        (definition(), plain("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "others.t")),
        (binding("ours", "bowline"), binding("theirs", "other")),
        (plain(RBAC, "ClusterRole", "", "ours"), plain(RBAC, "ClusterRole", "", "theirs")),
        (workload("ops", account.clone()), workload("web", account)),
        (workload("ops", image("example.com:5000/x/bowline:1")), workload("ops", image("example.com/bowline/x:1"))),
        (object("v1", "Service", "ops", "s", labelled.clone()), object("v1", "Service", "web", "s", labelled)),
    ];
    for (part, lookalike) in pairs {
        for (object, fate) in [(part, Fate::Hold(Hold::Installation)), (lookalike, DELETE)] {
            let mut scene = deployed(std::slice::from_ref(&object));
            scene.installation = installation.clone();
            assert_eq!(scene.shrink_to("web", &[]), [fate], "{}", object.id());
        }
    }
}

#[test]
fn a_unit_does_not_delete_what_it_runs_on() {
    let fate = |api_version, kind, name| fate_when_dropped(object(api_version, kind, "ops", name, json!({})));
    assert_eq!(fate("t/v1", "Unit", "web"), Fate::Hold(Hold::OwnResource));
    assert_eq!(fate("t/v1", "Source", "git"), Fate::Hold(Hold::OwnSource));
    assert_eq!(fate("v1", "Secret", "token"), Fate::Hold(Hold::OwnSource));
    assert_eq!(fate("t/v1", "Source", "other"), DELETE);
}

#[test]
fn data_is_held_unless_the_object_or_the_unit_opts_out() {
    assert_eq!(fate_when_dropped(bound_claim("data")), Fate::Hold(Hold::Volume));
    assert_eq!(fate_when_dropped(object("v1", "PersistentVolume", "", "disk", json!({}))), Fate::Hold(Hold::Volume));
    assert_eq!(fate_when_dropped(object("v1", "PersistentVolumeClaim", "web", "unbound", json!({}))), DELETE);

    let mut unguarded = bound_claim("data");
    unguarded.set_annotation(marks::GUARD, "off");
    assert_eq!(fate_when_dropped(unguarded), Fate::Delete(Scrutiny::Waived));
    let mut scene = deployed(&[bound_claim("data")]);
    scene.guards = Guards::Off;
    assert_eq!(scene.shrink_to("web", &[]), [Fate::Delete(Scrutiny::Waived)]);
}

#[test]
fn an_object_that_lost_its_mark_or_asks_to_be_kept_is_let_go() {
    let mut scene = Scene::with_units(&["web"]);
    scene.conventions.keep = &[Flag { key: "prune", value: "disabled" }];
    let mut objects = config_maps(4);
    objects[0].set_annotation("prune", "Disabled");
    scene.deploy("web", &steps(&objects));
    let mut live: Vec<_> = scene.live.values_mut().collect();
    live[0].set_annotation("prune", "");
    live[1].set_label("prune", "disabled");
    live[2].set_annotation(marks::OWNER, "");
    live[3].set_metadata("uid", Some("another".into()));
    let reasons = [OrphanReason::Protected, OrphanReason::Protected, OrphanReason::Unmarked, OrphanReason::Replaced];
    assert_eq!(scene.shrink_to("web", &[]), reasons.map(Fate::Orphan));
}

#[test]
fn a_rebuilt_or_transplanted_ledger_deletes_nothing_by_itself() {
    let mut scene = deployed(&config_maps(2));
    let found = scene.live.values().next().unwrap().clone();
    scene.edit("web", |ledger| {
        ledger.move_to("elsewhere");
        ledger.recover(&found);
    });
    assert_eq!(scene.shrink_to("web", &[]), [Hold::LedgerLost, Hold::ClusterChanged].map(Fate::Hold));
}

#[test]
fn a_unit_of_ten_may_lose_half_but_no_more() {
    for (from, to, is_held) in [(10, 5, false), (10, 4, true), (9, 0, false), (21, 10, true), (10, 0, true)] {
        let fate = if is_held { Fate::Hold(Hold::Shrink { from, to }) } else { DELETE };
        assert_eq!(deployed(&config_maps(from)).shrink_to("web", &config_maps(to)), vec![fate; from - to]);
    }
}

#[test]
fn a_shrink_stays_held_through_later_commits_until_it_is_reverted() {
    let mut scene = deployed(&config_maps(12));
    scene.shrink_to("web", &config_maps(3));
    let mut expected = vec![Fate::Hold(Hold::Shrink { from: 12, to: 3 }); 9];
    expected.insert(0, DELETE);
    assert_eq!(scene.shrink_to("web", &config_maps(2)), expected);
    assert_eq!(scene.shrink_to("web", &config_maps(12)), []);
    assert_eq!(scene.ledger("web").holds().count(), 0);
}

#[test]
fn moves_finished_jobs_and_a_units_deletion_are_no_shrink() {
    let objects = config_maps(12);
    let mut scene = Scene::with_units(&["web", "other"]);
    scene.deploy("web", &steps(&objects));
    scene.commit();
    scene.render("other", Some(&steps(&objects[1..])));
    scene.render("web", Some(&[]));
    assert_eq!(scene.prune("web")[0], DELETE);

    let complete = json!({"status": {"conditions": [{"type": "Complete", "status": "True"}]}});
    let jobs: Vec<_> =
        (0..12).map(|it| object("batch/v1", "Job", "web", &format!("j{it}"), complete.clone())).collect();
    assert_eq!(deployed(&jobs).shrink_to("web", &[]), vec![DELETE; 12]);

    let mut scene = deployed(&objects);
    scene.retire("web", Disposal::Delete);
    assert_eq!(scene.prune("web"), vec![DELETE; 12]);
}

#[test]
fn a_namespace_is_held_for_data_and_foreign_objects_only() {
    let with = |kind, name, metadata: Value| object("v1", kind, "web", name, json!({"metadata": metadata}));
    let owned_by = |kind, uid| json!([{"apiVersion": "v1", "kind": kind, "name": "owner", "uid": uid}]);
    let mut ephemeral = bound_claim("scratch");
    ephemeral.set_metadata("ownerReferences", Some(owned_by("Pod", "going")));
    let harmless = [
        with("Event", "e", json!({})),
        with("ServiceAccount", "default", json!({})),
        with("ConfigMap", "kube-root-ca.crt", json!({})),
        with("Endpoints", "web", json!({"labels": {"endpoints.kubernetes.io/managed-by": "endpoint-controller"}})),
        with("Pod", "owned", json!({"ownerReferences": owned_by("ReplicationController", "going")})),
        with("Secret", "going", json!({"deletionTimestamp": "2026-01-01T00:00:00Z"})),
        ephemeral,
    ];
    let outside = BTreeSet::from(["staying".to_owned()]);
    let judge = |extra: &[Object]| namespace_contents(&[&harmless, extra].concat(), &outside);
    assert_eq!(judge(&[]), None);

    let foreign = [
        with("ServiceAccount", "builder", json!({})),
        with("Endpoints", "by-hand", json!({})),
        with("Pod", "mirror", json!({"ownerReferences": owned_by("Node", "staying")})),
    ];
    assert_eq!(judge(&foreign), Some(Hold::Contents { objects: Sample::of(foreign.iter().map(Object::id)) }));
    let mut data = bound_claim("data");
    data.set_metadata("ownerReferences", Some(owned_by("StatefulSet", "going")));
    let objects = Sample::of([ObjectId::new("", "PersistentVolumeClaim", "web", "data")]);
    assert_eq!(judge(&[data]), Some(Hold::VolumeClaims { objects }));
}

#[test]
fn a_definition_is_held_for_the_instances_that_stay() {
    assert_eq!(Look::for_deleting(&definition()), Look::Instances(GroupKind::new("t", "Unit")));
    assert_eq!(Look::for_deleting(&object("v1", "Namespace", "", "web", json!({}))), Look::Namespace);
    let going = object("t/v1", "Unit", "web", "a", json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    let staying = object("t/v1", "Unit", "web", "b", json!({}));
    assert_eq!(crd_instances(std::slice::from_ref(&going)), None);
    let objects = Sample::of([staying.id()]);
    assert_eq!(crd_instances(&[going, staying]), Some(Hold::Instances { objects }));
}
