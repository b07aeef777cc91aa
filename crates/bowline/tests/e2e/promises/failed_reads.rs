//! A read that fails is never taken for "nothing is wanted". The guards are off, so that no hold can hide a fault.

use std::fs;
use std::path::Path;

use bowline_testbed::kinds::*;
use bowline_testbed::{Expect, Fault, Fields, World};
use serde_json::Value;

use super::support::*;

/// Deploys 20 ConfigMaps whose names come from an optional Secret.
fn deployed() -> (World, Vec<Value>) {
    let world = proxied_world();
    world.apply("{apiVersion: v1, kind: Secret, metadata: {name: variables}, stringData: {prefix: tenant}}");
    world.repo.write("app/all.yaml", config_maps("${prefix:=fallback}", 20));
    world.deploy("app", &spec(true));
    annotate(&world, KUSTOMIZATION, "app", "bowline.dev/guard", "off");
    let before = objects(&world);
    assert_eq!(before.len(), 20);
    (world, before)
}

fn spec(is_optional: bool) -> String {
    let from = format!("{{kind: Secret, name: variables, optional: {is_optional}}}");
    format!("{{path: ./app, retryInterval: 1s, postBuild: {{substitute: {{a: b}}, substituteFrom: [{from}]}}}}")
}

fn objects(world: &World) -> Vec<Value> {
    world.list(CONFIG_MAP).into_iter().filter(|it| it.name().starts_with("tenant-")).collect()
}

fn failing(cause: &str) -> Expect {
    Expect::condition("Ready", "False").message(cause)
}

#[test]
fn an_unreadable_secret_is_not_an_absent_one_even_if_it_is_optional() {
    let (world, before) = deployed();
    for (status, is_optional) in [(403, false), (403, true), (500, true)] {
        world.proxy().inject(Fault::status(status).method("GET").path("/secrets/variables"));
        world.kustomization("app", &spec(is_optional));
        world.poke(KUSTOMIZATION, "app");
        world.wait_for(KUSTOMIZATION, "app", failing(&id(&world, SECRET, "variables")).message("injected"));
        assert_eq!(objects(&world), before);
        world.proxy().clear_faults();
        world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    }

    world.delete(SECRET, "variables");
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(objects(&world).len(), 0);
    uid(&world, CONFIG_MAP, "fallback-19");
}

#[test]
fn a_fetch_that_breaks_off_or_fails_and_a_missing_path_delete_nothing() {
    let (world, before) = deployed();
    let assert_unharmed = || {
        world.reconcile(KUSTOMIZATION, "app");
        assert_eq!(objects(&world), before);
    };
    world.repo.write("app/all.yaml", world.repo.read("app/all.yaml") + "# Changed.\n").commit("Change");
    let blob = world.repo.git(&["rev-parse", "HEAD:app/all.yaml"]);
    let served = world.repo.git_on_server(&["rev-parse", "--absolute-git-dir"]);
    let file = Path::new(&served).join("objects").join(&blob[..2]).join(&blob[2..]);
    let whole = fs::read(&file).unwrap();
    let replace = |contents: &[u8]| fs::remove_file(&file).and_then(|()| fs::write(&file, contents)).unwrap();

    replace(&whole[..whole.len() / 2]);
    assert!(failing("").is_met_by(&world.reconcile(GIT_REPOSITORY, World::SOURCE)));
    assert_unharmed();
    replace(&whole);
    world.roll_out("app");

    world.git.stop();
    world.controller.restart();
    assert!(failing("").is_met_by(&world.reconcile(GIT_REPOSITORY, World::SOURCE)));
    assert_unharmed();
    world.git.restart();

    world.repo.remove("app").write("README.md", "Git keeps no empty folder.");
    let revision = world.push("Remove the last manifest");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ArtifactFailed").revision(&revision).message("app"));
    assert_unharmed();
}

#[test]
fn an_unwanted_object_that_cannot_be_read_is_not_taken_for_gone() {
    let (world, _) = deployed();
    world.proxy().inject(Fault::status(403).path("/configmaps/tenant-19"));
    world.repo.write("app/all.yaml", config_maps("${prefix:=fallback}", 19));
    let revision = world.push("Remove one");
    world.wait_for(KUSTOMIZATION, "app", failing("-19").revision(&revision));

    world.proxy().clear_faults();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "tenant-19");
}
