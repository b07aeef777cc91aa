//! Commands that wait for the real controller.

use std::fs;

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Fields, GitAuth, Output, World, WorldOptions, scratch_folder};

use super::{assert_says, cells, command, run};
use crate::{world, world_with};

fn settings(colour: &str) -> String {
    config_map("settings", colour)
}

fn colour(world: &World) -> String {
    world.get(CONFIG_MAP, "settings").text("/data/value").to_owned()
}

#[track_caller]
fn progress(output: Output) -> String {
    let progress = output.stderr.clone();
    assert_eq!(output.success(), "", "progress belongs on stderr");
    progress
}

#[test]
fn each_command_returns_only_when_its_work_is_done() {
    let world = world();
    let first = world.repo.write("deploy/settings.yaml", settings("red")).commit("Add settings");
    let source = format!("create source git shop --url {} --branch main --interval 1h", world.repo.url());
    assert_says(&progress(run(&world, &source)), &["created", &format!("fetched revision main@sha1:{first}")]);
    let namespace = &world.namespace;
    let create = format!("create ks shop --source shop --path deploy --prune --wait --target-namespace {namespace}");
    assert_says(&progress(run(&world, &create)), &[&format!("applied revision main@sha1:{first}")]);
    assert_eq!(colour(&world), "red");
    assert_says(&progress(run(&world, &create)), &["updated", "is ready"]);

    let second = world.repo.write("deploy/settings.yaml", settings("green")).commit("Change the colour");
    assert_says(&progress(run(&world, "reconcile ks shop")), &[&first]);
    let reconciled = progress(run(&world, "reconcile ks shop --with-source"));
    assert_says(&reconciled, &[&format!("applied revision main@sha1:{second}")]);
    assert_eq!(colour(&world), "green");

    run(&world, "suspend ks shop").success();
    assert_eq!(cells(&run(&world, "get ks shop").success())[1][2..4], ["True", "True"]);
    let third = world.repo.write("deploy/settings.yaml", settings("blue")).commit("Change it again");
    assert_says(&progress(run(&world, "reconcile source git shop")), &[&third]);
    assert_eq!(colour(&world), "green");
    assert_says(&progress(run(&world, "resume ks shop")), &[&third]);
    assert_eq!(colour(&world), "blue");

    run(&world, "delete ks shop -s").success();
    assert_eq!((world.find(KUSTOMIZATION, "shop"), world.find(CONFIG_MAP, "settings")), (None, None));
    run(&world, "delete source git shop -s").success();
    assert_eq!(run(&world, "get all").success(), "");
}

#[test]
fn a_corrected_password_gets_a_fresh_verdict() {
    let world = world_with(WorldOptions { git_tls: true, ..WorldOptions::default() });
    world.repo.write("settings.yaml", settings("red")).commit("Add settings");
    world.git.require(GitAuth::basic("me", "right-password"));
    let folder = scratch_folder();
    let ca_file = folder.path().join("ca.pem");
    fs::write(&ca_file, world.git.ca_pem()).unwrap();
    let create = |password: &str| {
        let line = format!("create source git shop --url {} --branch main -u me -p {password}", world.repo.url());
        Output::of(command(&world, &line).arg("--ca-file").arg(&ca_file))
    };
    let refused = create("wrong-password").failure(1);
    assert!(refused.contains("is not ready") && !refused.contains("wrong-password"), "{refused}");
    assert_says(&progress(create("right-password")), &["is ready"]);
}

#[test]
fn a_failed_run_ends_the_wait_with_its_cause() {
    let world = world();
    world.repo.write("good/settings.yaml", settings("red"));
    world.deploy("good", "path: ./good");
    assert_says(&run(&world, "create ks bad --source repo --path absent").failure(1), &["is not ready", "absent"]);
    assert_says(&run(&world, "reconcile ks bad").failure(1), &["is not ready", "absent"]);

    run(&world, "suspend ks --all").success();
    assert_says(&run(&world, "resume ks --all --wait").failure(1), &["absent", "good is ready", "1 of 2"]);

    world.kustomization("secretive", "decryption: {provider: sops, serviceAccountName: kms}");
    assert_says(&run(&world, "reconcile ks secretive").failure(1), &["is not ready", "decryption"]);
}

#[test]
fn a_wait_outlasts_a_dependency_that_comes_later() {
    let world = world();
    world.repo.write("base/settings.yaml", settings("red")).write("app/README", "No objects yet.");
    world.push("Add folders");
    std::thread::scope(|scope| {
        let create = scope.spawn(|| run(&world, "create ks app --source repo --path app --depends-on base"));
        world.wait(KUSTOMIZATION, "app", |app| app.condition("Ready")["reason"] == "DependencyNotReady");
        world.kustomization("base", "path: ./base");
        assert_says(&progress(create.join().unwrap()), &["app is ready"]);
    });
}

#[test]
fn tree_follows_the_inventories_of_nested_kustomizations() {
    let world = world();
    world.repo.write("root/child.yaml", world.kustomization_manifest("child", "path: ./child"));
    world.repo.write("child/settings.yaml", settings("red"));
    world.deploy("root", "{path: ./root, wait: true}");
    assert_eq!(
        run(&world, "tree kustomization root").success().replace(&world.namespace, "ns"),
        "Kustomization/ns/root\n└── Kustomization/ns/child\n    └── ConfigMap/ns/settings\n"
    );
}
