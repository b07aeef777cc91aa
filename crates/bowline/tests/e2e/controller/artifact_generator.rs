//! ArtifactGenerator and ExternalArtifact.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, Kind, World, WorldOptions, http_get};
use serde_json::{Value, json};

use crate::world_with;

const GENERATOR: Kind = Kind("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator");
const ARTIFACT: Kind = Kind("source.toolkit.fluxcd.io/v1", "ExternalArtifact");
const GATE: &str = "--feature-gates=ExternalArtifact=true";

fn gated(flags: &[&str]) -> World {
    world_with(WorldOptions { controller_flags: &[&[GATE], flags].concat(), ..WorldOptions::default() })
}

fn manifest(world: &World, Kind(api_version, kind): Kind, name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "namespace": world.namespace});
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {metadata}\nspec: {spec}\n---\n")
}

/// A generator that makes an artifact of each of these top-level folders of `source`.
fn generator(world: &World, name: &str, source: &str, folders: &[&str]) -> String {
    let artifact = |folder| {
        let copy = json!({"from": format!("@repo/{folder}/**"), "to": "@artifact/"});
        json!({"name": folder, "originRevision": "@repo", "copy": [copy]})
    };
    let sources = json!([{"alias": "repo", "kind": "GitRepository", "name": source}]);
    let artifacts: Vec<_> = folders.iter().map(artifact).collect();
    manifest(world, GENERATOR, name, json!({"sources": sources, "artifacts": artifacts}))
}

/// A Kustomization that applies the artifact of its own name.
fn consumer(world: &World, name: &str, spec: &str) -> String {
    world.kustomization_manifest(name, &format!("sourceRef: {{kind: ExternalArtifact, name: {name}}}\n{spec}"))
}

#[track_caller]
fn wait_for_origin(world: &World, unit: &str, revision: &str) -> Value {
    world.wait(KUSTOMIZATION, unit, |it| {
        Expect::ready().is_met_by(it) && it["status"]["lastAppliedOriginRevision"] == revision
    })
}

#[track_caller]
fn wait_for_artifact(world: &World, name: &str, origin: &str) -> Value {
    world.wait(ARTIFACT, name, |it| it["status"]["artifact"]["metadata"]["org.opencontainers.image.revision"] == origin)
}

fn uid(world: &World, name: &str) -> String {
    world.get(CONFIG_MAP, name).text("/metadata/uid").to_owned()
}

/// Waits until `from` has let go of a ConfigMap and `to` has it, and checks that it is still the same object.
#[track_caller]
fn assert_moved(world: &World, name: &str, from: &str, to: &str, before: &str) {
    world.wait(CONFIG_MAP, name, |it| it["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] == to);
    world.wait(KUSTOMIZATION, from, |it| {
        Expect::ready().is_met_by(it) && !it["status"]["inventory"].to_string().contains(&format!("_{name}_"))
    });
    assert_eq!(uid(world, name), before);
}

fn write_folder(world: &World, folder: &str, names: &[&str]) {
    for name in names {
        world.repo.write(&format!("{folder}/{name}.yaml"), config_map(name, "red"));
    }
}

/// A root that declares a generator and a unit for each of its artifacts, `infra` and `apps`.
fn monorepo() -> (World, String) {
    let world = gated(&[]);
    write_folder(&world, "infra", &["gateway", "issuer"]);
    write_folder(&world, "apps", &["web", "cache"]);
    world.repo.write("cluster/artifacts.yaml", generator(&world, "split", World::SOURCE, &["infra", "apps"]));
    world.repo.write("cluster/infra.yaml", consumer(&world, "infra", "wait: true"));
    world.repo.write("cluster/apps.yaml", consumer(&world, "apps", "dependsOn: [{name: infra}]"));
    let revision = world.deploy("root", "path: ./cluster\nwait: true").text("/status/lastAppliedRevision").to_owned();
    wait_for_origin(&world, "apps", &revision);
    (world, revision)
}

#[test]
fn a_monorepo_is_split_and_only_the_artifact_that_changes_is_applied_again() {
    let (world, first) = monorepo();
    let split = world.wait_for(GENERATOR, "split", Expect::ready().message("generated 2 artifact(s)"));
    let infra = wait_for_artifact(&world, "infra", &first);
    let digest = infra.text("/status/artifact/digest");
    assert_eq!(infra.text("/status/artifact/revision"), format!("latest@{digest}"));
    assert_eq!(infra["metadata"]["labels"]["source.extensions.fluxcd.io/generator"], split["metadata"]["uid"]);
    assert_eq!(infra["spec"]["sourceRef"]["name"], "split");
    assert_eq!(split.text("/status/inventory/1/digest"), digest);
    let served = http_get(infra.text("/status/artifact/url")).unwrap();
    assert_eq!(bowline_manifest::Digest::of(served).to_string(), digest);

    world.repo.write("apps/web.yaml", config_map("web", "blue"));
    let second = world.push("Change the apps");
    wait_for_origin(&world, "apps", &second);
    assert_eq!(wait_for_artifact(&world, "infra", &second).text("/status/artifact/digest"), digest);
    world.wait_for(KUSTOMIZATION, "root", Expect::ready().revision(&second));
    assert_eq!(world.get(KUSTOMIZATION, "infra").text("/status/lastAppliedOriginRevision"), first);

    // A resource that is deleted comes back, and so do the files after a restart.
    world.delete(ARTIFACT, "infra");
    world.wait(ARTIFACT, "infra", |it| it["metadata"]["uid"] != infra["metadata"]["uid"]);
    world.controller.restart();
    world.repo.write("infra/issuer.yaml", config_map("issuer", "blue"));
    let third = format!("main@sha1:{}", world.repo.commit("Change the infrastructure"));
    world.bowline(&["reconcile", "ks", "infra", "--with-source"]).success();
    wait_for_origin(&world, "infra", &third);

    let tree = world.bowline(&["tree", "artifact", "generator", "split"]).success();
    assert!(tree.contains(&format!("└── ExternalArtifact/{}/infra", world.namespace)), "{tree}");
    let all = world.bowline(&["get", "all"]).success();
    assert!(["artifactgenerator/split", "externalartifact/apps"].iter().all(|row| all.contains(row)), "{all}");
}

#[test]
fn objects_move_between_artifacts_and_into_one_that_is_new() {
    let (world, _) = monorepo();
    let [issuer, cache, web] = ["issuer", "cache", "web"].map(|name| uid(&world, name));
    world.repo.rename("infra/issuer.yaml", "apps/issuer.yaml");
    world.repo.rename("apps/cache.yaml", "infra/cache.yaml");
    world.push("Swap");
    assert_moved(&world, "issuer", "infra", "apps", &issuer);
    assert_moved(&world, "cache", "apps", "infra", &cache);

    world.repo.rename("apps/web.yaml", "edge/web.yaml");
    world.repo.write("cluster/artifacts.yaml", generator(&world, "split", World::SOURCE, &["infra", "apps", "edge"]));
    world.repo.write("cluster/edge.yaml", consumer(&world, "edge", ""));
    world.push("Move into a new artifact");
    assert_moved(&world, "web", "apps", "edge", &web);

    // The artifact goes together with its unit and its folder.
    world.repo.rename("edge/web.yaml", "cluster/web.yaml");
    world.repo.remove("cluster/edge.yaml").remove("infra/gateway.yaml");
    world.repo.write("cluster/artifacts.yaml", generator(&world, "split", World::SOURCE, &["infra", "apps"]));
    world.roll_out("root");
    world.wait_gone(KUSTOMIZATION, "edge");
    world.wait_gone(ARTIFACT, "edge");
    world.wait_gone(CONFIG_MAP, "gateway");
    assert_eq!(uid(&world, "web"), web);
}

#[test]
fn a_move_waits_for_a_sibling_whose_files_are_generated_or_included_and_late() {
    let world = gated(&[]);
    write_folder(&world, "a", &["stays-in-a", "to-b", "to-c"]);
    write_folder(&world, "b", &["stays-in-b"]);
    write_folder(&world, "c", &["stays-in-c"]);
    world.push("Start");
    let outer = world.git.repository("outer");
    outer.write("README.md", "");
    outer.commit("Start");
    let include = format!("url: {}\ninclude: [{{repository: {{name: repo}}, fromPath: c, toPath: c}}]", outer.url());
    world.source("outer", &include);
    world.apply(&generator(&world, "split", World::SOURCE, &["a", "b"]));
    world.apply(&[consumer(&world, "a", ""), consumer(&world, "b", "")].concat());
    world.kustomization("c", "sourceRef: {kind: GitRepository, name: outer}\npath: ./c");
    ["a", "b", "c"].iter().for_each(|unit| drop(world.wait_for(KUSTOMIZATION, unit, Expect::ready())));
    let [to_b, to_c] = ["to-b", "to-c"].map(|name| uid(&world, name));

    // The folder is renamed too early for the generator, so `b` cannot be made and keeps its last files.
    world.repo.rename("a/to-b.yaml", "renamed/to-b.yaml");
    world.repo.rename("b/stays-in-b.yaml", "renamed/stays-in-b.yaml");
    world.push("Move, and rename the folder");
    world.wait_for(GENERATOR, "split", Expect::not_ready("BuildFailed").message("b: cannot copy @repo/b/**"));
    assert!(world.wait_for(ARTIFACT, "b", Expect::not_ready("BuildFailed"))["status"]["artifact"].is_object());
    world.wait_for(KUSTOMIZATION, "a", Expect::not_ready("DeletionHeld").message("ExternalArtifact/"));
    let stays = uid(&world, "stays-in-b");
    let repair = json!([{"op": "replace", "path": "/spec/artifacts/1/copy/0/from", "value": "@repo/renamed/**"}]);
    world.kubectl(&["patch", "artifactgenerator", "split", "--type=json", "-p", &repair.to_string()]).success();
    assert_moved(&world, "to-b", "a", "b", &to_b);
    assert_eq!(uid(&world, "stays-in-b"), stays);

    world.source("outer", &format!("{include}\nsecretRef: {{name: login}}"));
    world.wait_for(GIT_REPOSITORY, "outer", Expect::not_ready("AuthenticationFailed"));
    world.repo.rename("a/to-c.yaml", "c/to-c.yaml");
    world.push("Move into what is included");
    world.wait_for(KUSTOMIZATION, "a", Expect::not_ready("DeletionHeld").message("outer cannot fetch"));
    world.source("outer", &include);
    assert_moved(&world, "to-c", "a", "c", &to_c);
}

#[test]
fn a_generator_keeps_a_resource_for_each_folder_and_touches_no_others() {
    let world = gated(&[]);
    write_folder(&world, "apps/web", &["web"]);
    write_folder(&world, "apps/Db", &["db"]);
    let revision = world.push("Start");
    world.apply(&manifest(&world, ARTIFACT, "taken", json!({"sourceRef": {"kind": "Bundle", "name": "other"}})));
    let spec = json!({
        "sources": [{"alias": "repo", "kind": "GitRepository", "name": World::SOURCE}],
        "pathPattern": "@repo/apps/{app}",
        "commonMetadata": {"labels": {"team": "red"}},
        "artifacts": [{"name": "{app}", "revision": "@repo", "copy": [{"from": "@repo/apps/{app}/**", "to": "@artifact/"}]}],
    });
    world.apply(&manifest(&world, GENERATOR, "each", spec));
    let db = world.wait_for(ARTIFACT, "db", Expect::ready().revision(&revision));
    assert_eq!([db.text("/metadata/labels/app"), db.text("/metadata/labels/team")], ["db", "red"]);
    world.patch(GENERATOR, "each", json!({"spec": {"commonMetadata": null}}));
    world.wait(ARTIFACT, "db", |it| it["metadata"]["labels"]["team"].is_null());

    // Nothing is deleted for a commit that fails in part.
    world.repo.rename("apps/Db/db.yaml", "apps/taken/db.yaml");
    world.push("Use a name that is taken");
    world.wait_for(GENERATOR, "each", Expect::not_ready("ReconciliationFailed").message("made by another controller"));
    assert_eq!(world.get(ARTIFACT, "db")["metadata"]["uid"], db["metadata"]["uid"]);
    world.repo.remove("apps/taken/db.yaml");
    let revision = world.push("Remove it");
    world.wait_gone(ARTIFACT, "db");
    world.wait_for(ARTIFACT, "web", Expect::ready().revision(&revision));
    world.wait_for(GENERATOR, "each", Expect::ready().message("generated 1 artifact(s)"));

    // While it is suspended, a restart must not bring in what has been committed since.
    world.bowline(&["suspend", "artifact", "generator", "each"]).success();
    world.controller.kill();
    world.repo.write("apps/web/web.yaml", config_map("web", "blue"));
    let revision = world.push("Change it");
    world.controller.restart();
    world.wait_for(ARTIFACT, "web", Expect::not_ready("BuildFailed").message("it is suspended"));
    world.bowline(&["resume", "artifact", "generator", "each"]).success();
    world.wait_for(ARTIFACT, "web", Expect::ready().revision(&revision));

    world.delete(GENERATOR, "each");
    world.wait_gone(GENERATOR, "each");
    let left = world.list(ARTIFACT);
    assert_eq!(left.iter().map(|it| it.name()).collect::<Vec<_>>(), ["taken"]);
    assert_eq!((left[0].text("/spec/sourceRef/kind"), &left[0]["status"]), ("Bundle", &Value::Null));
}

#[test]
fn another_controllers_artifact_is_downloaded_and_its_digest_checked() {
    let world = gated(&[]);
    write_folder(&world, ".", &["web"]);
    let revision = world.push("Start");
    let mut record = world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::ready())["status"]["artifact"].take();
    world.apply(&[manifest(&world, ARTIFACT, "bundle", json!({})), consumer(&world, "bundle", "")].concat());
    world.wait_for(KUSTOMIZATION, "bundle", Expect::not_ready("ArtifactFailed").message("has not published one yet"));

    let publish = |record: &Value| {
        let status = json!({"status": {"artifact": record}}).to_string();
        world
            .kubectl(&["patch", "externalartifact", "bundle", "--subresource=status", "--type=merge", "-p", &status])
            .success();
    };
    record["revision"] = "v1".into();
    record["metadata"] = json!({"org.opencontainers.image.revision": revision});
    publish(&record);
    assert_eq!(wait_for_origin(&world, "bundle", &revision).text("/status/lastAppliedRevision"), "v1");
    let before = uid(&world, "web");

    for (digest, part) in [("sha256:", "the archive has the digest"), ("blake3:", "cannot be checked")] {
        record["digest"] = format!("{digest}{}", "0".repeat(64)).into();
        publish(&record);
        world.wait_for_event(ARTIFACT, "bundle", part);
    }
    world.reconcile(KUSTOMIZATION, "bundle");
    world.wait_for(KUSTOMIZATION, "bundle", Expect::ready().revision("v1"));
    assert_eq!(uid(&world, "web"), before);
    assert_eq!(world.get(ARTIFACT, "bundle")["status"], json!({"artifact": record}));
    for verb in ["suspend", "reconcile"] {
        assert!(world.bowline(&[verb, "source", "external", "bundle"]).failure(1).contains("that makes it"));
    }
}

#[test]
fn the_gate_and_the_ban_on_other_namespaces_hold() {
    let options = WorldOptions { controller_flags: &["--no-cross-namespace-refs"], ..WorldOptions::default() };
    let world = world_with(options);
    write_folder(&world, "apps", &["web"]);
    world.push("Start");
    world.apply(&[generator(&world, "split", World::SOURCE, &["apps"]), consumer(&world, "apps", "")].concat());
    world.wait_for(ARTIFACT, "apps", Expect::ready());
    world.wait_for(KUSTOMIZATION, "apps", Expect::condition("Ready", "False").message("ExternalArtifact=true"));
    assert!(world.find(CONFIG_MAP, "web").is_none());

    for (source, expect) in [
        (json!({"namespace": "elsewhere"}), Expect::condition("Stalled", "True").reason("AccessDenied")),
        (json!({"name": "absent"}), Expect::not_ready("SourceFetchFailed").message("was not found")),
        (json!({"kind": "ExternalArtifact", "name": "apps"}), Expect::not_ready("SourceFetchFailed").message("cycle")),
    ] {
        let mut whole = json!({"alias": "repo", "kind": "GitRepository", "name": World::SOURCE});
        whole.as_object_mut().unwrap().extend(source.as_object().unwrap().clone());
        world.patch(GENERATOR, "split", json!({"spec": {"sources": [whole]}}));
        world.wait_for(GENERATOR, "split", expect);
        assert!(world.get(ARTIFACT, "apps")["status"]["artifact"].is_object());
    }
}
