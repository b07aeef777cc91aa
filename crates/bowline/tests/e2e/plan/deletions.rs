//! Moves, deletions and their guards, and conflicts.

use bowline_testbed::Fields;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use serde_json::json;

use super::{Fleet, NOTHING, ROOT, field, kustomization, maps, object};

const CLAIM: &str = "spec: {accessModes: [ReadWriteOnce]}";

#[test]
fn each_change_has_its_unit_file_and_fields() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &(maps("moving old") + &deployment("web", "web:1"))).unit("db", "", &maps("db")).commit();
    assert_eq!(
        fleet.run(&["--exit-code"]).success(),
        "Rendered 3 of 3 Kustomizations.\nPlan against HEAD: No changes.\n"
    );

    fleet.unit("web", "", &(deployment("web", "web:2") + &maps("new"))).unit("db", "", &maps("db moving"));
    let plan = fleet.plan(&[]);
    assert_eq!(
        plan.changes(),
        ["create ConfigMap/new", "delete ConfigMap/old", "move ConfigMap/moving", "update Deployment/web"]
    );
    let image = field(".spec.template.spec.containers[name=main].image", "web:1", "web:2");
    assert_eq!(plan.change("Deployment", "web")["fields"], json!([image]));
    let moved = plan.change("ConfigMap", "moving");
    assert_eq!((moved.text("/from/name"), moved.text("/unit/name")), ("web", "db"));
    assert_eq!(moved["source"], json!({"file": "apps/db/all.yaml", "line": 8, "local": true}));
    assert_eq!(
        plan.change("ConfigMap", "old")["source"],
        json!({"file": "apps/web/all.yaml", "line": 8, "local": true})
    );
    assert_eq!((plan.code, fleet.run(&["--exit-code"]).code), (Some(0), Some(1)));
}

#[test]
fn a_removed_unit_takes_its_objects_unless_it_does_not_prune() {
    let fleet = Fleet::new();
    let kept = with_metadata(&maps("kept"), "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}");
    fleet
        .unit("web", "", &(maps("web") + &kept))
        .unit("lax", "prune: false", &maps("lax"))
        .unit("old", "", &maps("same"))
        .commit();
    fleet.declare("web", "").declare("lax", "").declare("old", "");
    fleet.unit("new", "", &maps("same"));
    let expected = [
        "create Kustomization/new",
        "delete ConfigMap/web",
        "delete Kustomization/lax",
        "delete Kustomization/old",
        "delete Kustomization/web",
        "move ConfigMap/same",
        "orphan ConfigMap/kept",
        "orphan ConfigMap/lax",
    ];
    assert_eq!(fleet.plan(&[]).changes(), expected);
}

#[test]
fn dangerous_deletions_are_held_with_the_reason() {
    let fleet = Fleet::new();
    let definition = |kind: &str| {
        let spec = format!("spec: {{group: shop.example, scope: Namespaced, names: {{kind: {kind}}}}}");
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &kind.to_lowercase(), &spec)
    };
    let claims = object("v1", "PersistentVolumeClaim", "data", CLAIM)
        + &object("v1", "PersistentVolumeClaim", "approved", CLAIM);
    let namespaces = object("v1", "Namespace", "shop", "") + &object("v1", "Namespace", "empty", "");
    fleet.declare("groundwork", &(namespaces + &definition("Used") + &definition("Unused")));
    fleet.unit("db", "", &(claims + &maps("db"))).unit("large", "", &maps("a b c d e f g h i j"));
    fleet.unit("user", "", &object("shop.example/v1", "Used", "one", "")).commit();

    fleet.declare("groundwork", "").unit("large", "", &maps("a")).unit("db", "", &maps("db"));
    let approved = kustomization("db", "path: ./apps/db\ntargetNamespace: shop").replace(
        "namespace: flux-system}",
        "namespace: flux-system, annotations: {bowline.dev/approve: PersistentVolumeClaim/shop/approved}}",
    );
    let plan = fleet.declare("db", &approved).plan(&[]);
    for (kind, name, action, reason) in [
        ("PersistentVolumeClaim", "data", "hold", "it holds data"),
        ("PersistentVolumeClaim", "approved", "delete", ""),
        ("ConfigMap", "j", "hold", "shrink from 10 objects to 1"),
        ("Namespace", "shop", "hold", "the data of PersistentVolumeClaim/shop/data"),
        ("Namespace", "empty", "delete", "held if it contains anything"),
        ("CustomResourceDefinition", "used", "hold", "Used/shop/one"),
        ("CustomResourceDefinition", "unused", "delete", "held if it has instances"),
    ] {
        let change = plan.change(kind, name);
        assert!(change["action"] == action && change.text("/reason").contains(reason), "{change}");
    }
}

#[test]
fn a_root_that_drops_its_own_resources_holds_them() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web")).commit().repo.remove(&format!("{ROOT}/flux-system"));
    let plan = fleet.plan(&[]);
    assert_eq!(plan.changes(), ["hold GitRepository/flux-system", "hold Kustomization/flux-system"]);
    assert!(plan.change("GitRepository", "flux-system").text("/reason").contains("its own source"));
}

#[test]
fn a_unit_that_breaks_fails_the_plan_and_holds_deletions() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web old older")).unit("db", "", &maps("db"));
    fleet.unit("late", "dependsOn: [{name: db}]", &maps("late")).commit();
    fleet.unit("web", "", &maps("web older")).unit("late", "dependsOn: [{name: db}]", &maps("late later"));
    fleet.repo.write("apps/db/bad.yaml", "a: 1\nkind: [ConfigMap\n");
    let plan = fleet.plan(&[]);
    assert_eq!(
        (plan.code, plan.changes()),
        (Some(1), vec!["create ConfigMap/later".into(), "hold ConfigMap/old".into()])
    );
    assert!(plan.change("ConfigMap", "later").text("/postponed").contains("db, which is broken"));
    assert_eq!(plan.json["notices"][0]["source"]["file"], "apps/db/bad.yaml");
    assert!(plan.notice("breaks", "db", ""));

    let plan = fleet.commit().unit("web", "", &maps("web")).plan(&[]);
    assert_eq!((plan.code, plan.changes()), (Some(0), vec!["delete ConfigMap/older".into()]));
    assert!(!plan.notice("broken", "db", ""));

    fleet.commit().repo.remove("apps/db/bad.yaml");
    assert_eq!(
        fleet.unit("db", "", &maps("other")).plan(&[]).changes(),
        ["create ConfigMap/other", "delete ConfigMap/db"]
    );
}

#[test]
fn a_mended_root_is_compared_with_its_last_sound_commit_if_there_is_one() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web")).declare("bad", "kind: [").commit();
    let plan = fleet.declare("bad", "").plan(&[]);
    assert!(plan.changes().iter().all(|change| change.starts_with("unknown ")) && plan.changes().len() == 4);
    assert!(plan.notice("unknown", ROOT, "what the root had before is not known"));

    fleet.commit().declare("bad", "kind: [").unit("db", "", &maps("db")).commit().commit();
    let plan = fleet.declare("bad", "").plan(&[]);
    assert_eq!(
        (plan.changes(), &plan.json["notices"]),
        (vec!["create ConfigMap/db".into(), "create Kustomization/db".into()], &json!([]))
    );
}

#[test]
fn the_units_below_a_broken_parent_carry_on() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &config_map("web", "1")).commit();
    let plan = fleet.unit("web", "", &config_map("web", "2")).declare("bad", "kind: [").plan(&[]);
    assert_eq!(plan.changes(), ["update ConfigMap/web"]);
    assert!(plan.notice("breaks", "flux-system", ""));
}

#[test]
fn the_holder_keeps_an_object_that_another_unit_declares_differently() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &config_map("shared", "1")).unit("api", "", &maps("api")).commit();
    assert_eq!(fleet.unit("api", "", &(maps("api") + &config_map("shared", "1"))).plan(&[]).changes(), NOTHING);

    let plan = fleet.unit("api", "", &(maps("api") + &config_map("shared", "2"))).plan(&["--exit-code"]);
    let conflict = &plan.json["conflicts"][0];
    assert_eq!((conflict.text("/holder/name"), conflict.text("/rival/name")), ("web", "api"));
    assert!(conflict.text("/message").contains("apps/api/all.yaml:8 (fields .data.value)"), "{conflict}");
    assert_eq!((plan.code, plan.changes().len(), &conflict["new"]), (Some(1), 0, &json!(true)));
    assert_eq!(fleet.commit().plan(&[]).json["conflicts"][0]["new"], false);
}

#[test]
fn a_suspended_unit_says_so_and_a_remote_cluster_has_objects_of_its_own() {
    let fleet = Fleet::new();
    let remote = "kubeConfig: {secretRef: {name: edge}}";
    fleet.unit("web", "suspend: true", &maps("web old")).unit("edge", remote, &maps("edge")).commit();
    let plan = fleet.unit("web", "suspend: true", &maps("web")).unit("edge", remote, &maps("edge old")).plan(&[]);
    assert_eq!(plan.changes(), ["create ConfigMap/old", "delete ConfigMap/old"]);
    assert_eq!(plan.json["changes"][0]["cluster"], "flux-system/edge");
    assert!(plan.json.text("/changes/1/postponed").ends_with("web is suspended"));

    let plan = fleet.commit().unit("edge", "", &maps("edge")).plan(&[]);
    assert_eq!(
        plan.changes(),
        ["create ConfigMap/edge", "orphan ConfigMap/edge", "orphan ConfigMap/old", "update Kustomization/edge"]
    );
}

#[test]
fn a_field_that_cannot_change_is_pointed_out() {
    let fleet = Fleet::new();
    let (before, after) = (deployment("web", "web:1"), deployment("web", "web:1").replace("app: web", "app: shop"));
    fleet.unit("web", "", &before).commit();
    let reason =
        |spec| fleet.unit("web", spec, &after).plan(&[]).change("Deployment", "web").text("/reason").to_owned();
    assert!(reason("").starts_with(".spec.selector cannot change, so the server will reject"));
    assert!(reason("force: true").contains("deleted and made anew"));
}
