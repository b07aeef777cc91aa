//! Where the files come from.

use bowline_testbed::manifests::config_map;
use bowline_testbed::{Fields, Output, Registry};
use serde_json::json;

use super::{Fleet, NOTHING, Plan, ROOT, field, kustomization, maps, resource, source};

#[test]
fn this_repository_is_recognised_on_its_own_branch_only() {
    let fleet = Fleet::new();
    for (name, reference) in [("same", json!({"branch": "main"})), ("pinned", json!({"tag": "v1"}))] {
        fleet.unit(name, &format!("sourceRef: {{kind: GitRepository, name: {name}}}"), &config_map(name, "1"));
        fleet.declare(
            &format!("{name}-source"),
            &source("GitRepository", name, json!({"url": fleet.repo.url(), "ref": reference})),
        );
    }
    fleet.commit().repo.tag("v1");
    fleet
        .repo
        .write("apps/same/all.yaml", config_map("same", "2"))
        .write("apps/pinned/all.yaml", config_map("pinned", "2"));
    let plan = fleet.plan(&[]);
    assert_eq!((plan.changes(), &plan.json["notices"]), (vec!["update ConfigMap/same".into()], &json!([])));
}

#[test]
fn another_repository_is_fetched_and_its_cached_copy_serves_when_it_is_down() {
    let fleet = Fleet::new();
    let other = fleet.server.repository("other");
    for tag in ["v1", "v2"] {
        other.write("deploy/map.yaml", config_map("other", tag)).commit(tag);
        other.tag(tag);
    }
    let at = |tag| source("GitRepository", "other", json!({"url": other.url(), "ref": {"tag": tag}}));
    fleet.declare(
        "other",
        &kustomization("other", "sourceRef: {kind: GitRepository, name: other}\ntargetNamespace: shop"),
    );
    fleet.declare("source", &at("v1")).commit().declare("source", &at("v2"));
    let change = fleet.plan(&[]).change("ConfigMap", "other").clone();
    assert_eq!(change["fields"], json!([field(".data.value", "v1", "v2")]));
    assert_eq!(change["source"], json!({"file": "deploy/map.yaml", "line": 1, "local": false}));

    fleet.server.stop();
    let plan = fleet.plan(&[]);
    assert!(plan.notice("partial", "other", "as it was last fetched") && *plan.change("ConfigMap", "other") == change);

    let mapping = format!("{}={}", other.url(), other.path().display());
    let plan = fleet.plan(&["--offline", "--source", &mapping]);
    assert!(plan.notice("partial", "other", "one folder stands in for both"));
}

#[test]
fn an_artifact_is_pulled_from_its_registry() {
    let (fleet, registry) = (Fleet::new(), Registry::start());
    ["v1", "v2"]
        .iter()
        .for_each(|tag| drop(registry.push(&format!("shop:{tag}"), &[("map.yaml", &config_map("shop", tag))], &[])));
    let at = |tag| {
        source("OCIRepository", "shop", json!({"url": registry.url("shop"), "insecure": true, "ref": {"tag": tag}}))
    };
    fleet
        .declare("shop", &kustomization("shop", "sourceRef: {kind: OCIRepository, name: shop}\ntargetNamespace: shop"));
    let plan = fleet.declare("source", &at("v1")).commit().declare("source", &at("v2")).plan(&[]);
    assert_eq!(plan.change("ConfigMap", "shop")["fields"], json!([field(".data.value", "v1", "v2")]));
}

#[test]
fn a_mapped_folder_of_the_repository_has_both_revisions_through_a_generator() {
    let fleet = Fleet::new();
    let copy = json!([{"from": "@repo/apps/web/**", "to": "@artifact/copied/"}]);
    let spec = json!({"sources": [{"alias": "repo", "kind": "OCIRepository", "name": "pushed"}], "artifacts": [{"name": "web", "copy": copy}]});
    fleet.declare("generator", &resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "all", &spec));
    fleet.declare(
        "web",
        &kustomization("web", "sourceRef: {kind: ExternalArtifact, name: web}\npath: copied\ntargetNamespace: shop"),
    );
    fleet.repo.write("kubernetes/apps/web/map.yaml", config_map("web", "1"));
    fleet.commit().repo.write("kubernetes/apps/web/map.yaml", config_map("web", "2"));
    assert!(!fleet.plan(&[]).notice("unknown", "web", "--source OCIRepository/flux-system/pushed=DIR"));
    for name in [
        "pushed",
        "flux-system/pushed",
        "ocirepository/pushed",
        "OCIRepository/flux-system/pushed",
        "OCIRepository/pushed.flux-system",
    ] {
        let plan = fleet.plan(&["--source", &format!("{name}=kubernetes")]);
        assert_eq!(plan.change("ConfigMap", "web").text("/source/file"), "kubernetes/apps/web/map.yaml");
    }
    assert!(fleet.run(&["--source", "typo=kubernetes"]).stderr.contains("--source typo has no effect"));
    assert!(fleet.run(&["--source", "Git/pushed=kubernetes"]).failure(2).contains("not a kind of source"));
    assert!(fleet.run(&["--source", "pushed=nowhere"]).failure(2).contains("cannot read nowhere"));
}

#[test]
fn what_the_source_ignores_is_not_deployed() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web")).repo.write("apps/web/draft.yaml", maps("draft"));
    fleet.commit().repo.write(".sourceignore", "draft.yaml\n");
    assert_eq!(fleet.plan(&[]).changes(), ["delete ConfigMap/draft"]);
    fleet.commit().repo.write("apps/web/draft.yaml", "kind: [");
    assert_eq!(fleet.plan(&[]).changes(), NOTHING);
}

#[test]
fn a_root_that_is_declared_elsewhere_is_a_folder() {
    let fleet = Fleet::new();
    fleet.repo.remove(&format!("{ROOT}/flux-system"));
    let plan = fleet.unit("web", "", &maps("web")).commit().unit("db", "", &maps("db")).plan(&[]);
    assert_eq!(plan.changes(), ["create ConfigMap/db", "create Kustomization/db"]);
    assert_eq!(plan.change("Kustomization", "db").text("/unit/name"), ROOT);
}

#[test]
fn sources_that_include_each_other_are_broken() {
    let fleet = Fleet::new();
    let including = |name, other| {
        source(
            "GitRepository",
            name,
            json!({"url": fleet.repo.url(), "ref": {"branch": "main"}, "include": [{"repository": {"name": other}}]}),
        )
    };
    fleet.commit().declare("sources", &(including("a", "b") + &including("b", "a")));
    let plan = fleet.unit("web", "sourceRef: {kind: GitRepository, name: a}", &maps("web")).plan(&[]);
    assert!(plan.notice("breaks", "web", "made from itself"));
}

#[test]
fn the_source_that_an_operator_makes_is_found_by_its_paths() {
    let fleet = Fleet::new();
    let spec = "sourceRef: {kind: OCIRepository, name: flux-system}\npath: ./apps/web\ntargetNamespace: shop";
    fleet.repo.write("kubernetes/clusters/prod/web.yaml", kustomization("web", spec));
    fleet.repo.write("kubernetes/apps/web/all.yaml", maps("web"));
    fleet.commit().repo.write("kubernetes/apps/web/all.yaml", maps("web new"));
    let plan = Plan::of(&Output::of(fleet.command().args(["kubernetes/clusters/prod", "-o", "json"])));
    assert_eq!(plan.changes(), ["create ConfigMap/new"]);
}
