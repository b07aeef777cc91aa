//! `bowline diff`

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job, with_metadata};
use bowline_testbed::{AgeKey, Expect, Sops, manifests, unique_name};

use super::*;
use crate::promises::support::{claim, id, ledger_secret, value_of, wait_until_bound};
use crate::{app, helm, world};

/// What a diff that finds differences prints.
#[track_caller]
fn differences(world: &World, line: &str) -> String {
    let output = run(world, line);
    assert_eq!(output.code, Some(1), "{}{}", output.stdout, output.stderr);
    output.stdout
}

#[test]
fn a_kustomization_shows_each_change_masks_secrets_and_writes_nothing() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    let sealed = |value| sops.encrypt_data(secret("sealed", "token", value).trim_end_matches("---\n"));
    world.apply(&(secret("vars", "password", MARKER) + &sops.key.secret("keys")));
    world.repo.write("app/web.yaml", deployment("web", "web:1")).write("app/sealed.yaml", sealed("first-t0ken"));
    world.repo.write("app/gone.yaml", config_map("gone", "red") + &claim("data", "standard"));
    world.repo.write("app/url.yaml", config_map("url", "db://${password}"));
    let spec = "path: ./app\ndecryption: {provider: sops, secretRef: {name: keys}}\n\
                postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    world.deploy("app", spec);
    wait_until_bound(&world, "data");
    world.repo.write("app/sealed.yaml", sealed("first-t0ken"));
    let same = run(&world, "diff kustomization app --path app --progress-bar=false --strict-substitute");
    assert_eq!((same.stderr.clone(), same.success()), (String::new(), String::new()));

    world.controller.stop();
    let ledger = ledger_secret(&world, "app");
    world.apply(&secret("vars", "password", "rotated-marker"));
    world.repo.write("app/web.yaml", deployment("web", "web:2")).write("app/sealed.yaml", sealed("second-t0ken"));
    world.repo.write("app/gone.yaml", config_map("new", "red")).write("app/draft.yaml", "kind: [");
    let shown = differences(&world, "diff ks app --path app --ignore-paths draft.yaml");
    assert_says(
        &shown,
        &[
            &format!("► {} created\n", id(&world, CONFIG_MAP, "new")),
            &format!("► {} deleted\n", id(&world, CONFIG_MAP, "gone")),
            &format!("► {} held: it holds data\n", id(&world, PERSISTENT_VOLUME_CLAIM, "data")),
            "web drifted\n\nspec.template.spec.containers[name=main].image\n  ± value change\n    - web:1\n    + web:2\n",
            "sealed drifted\n\ndata.token\n",
            "url drifted\n\ndata.value\n",
        ],
    );
    assert!(!["marker", "t0ken", "Zmlyc3Q", "c2Vjb25k"].iter().any(|it| shown.contains(it)), "{shown}");
    assert_eq!((ledger_secret(&world, "app"), value_of(&world, "gone")), (ledger, "red".into()));

    assert_says(&run(&world, "diff ks app --path app").failure(2), &["app/draft.yaml"]);
    world.repo.write("app/draft.yaml", config_map("Not_A_Name", "red"));
    assert_says(&run(&world, "diff ks app --path app").failure(2), &["the dry run fails", "Not_A_Name"]);
    run(&world, "diff ks app --path app --strict-substitute=false").failure(2);
}

#[test]
fn a_file_stands_in_for_the_resource_and_nested_kustomizations_are_followed() {
    let world = world();
    let child = "path: ./child\npostBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    world.repo.write("root/all.yaml", config_map("vars", "red") + &world.kustomization_manifest("child", child));
    world
        .repo
        .write("root/moved.yaml", config_map("moved", "red"))
        .write("child/own.yaml", config_map("own", "${value}"));
    world.deploy("root", "{path: ./root, wait: true}");

    world.repo.write("root/all.yaml", config_map("vars", "blue") + &world.kustomization_manifest("child", child));
    world.repo.rename("root/moved.yaml", "child/moved.yaml");
    assert!(!differences(&world, "diff ks root --path root").contains("own"));
    let shown = differences(&world, "diff ks root --path root --recursive");
    let section = shown.split_once(&format!("📁 {} changed\n", id(&world, KUSTOMIZATION, "child"))).unwrap().1;
    assert_says(
        section,
        &["own drifted\n\ndata.value\n  ± value change\n    - red\n    + blue", "moved moved from Kus"],
    );
    assert!(!shown.contains("deleted"), "{shown}");

    world.repo.write("new.yaml", world.kustomization_manifest("new", "path: ./anywhere"));
    world.repo.write("folder/all.yaml", config_map("fresh", "red"));
    let line = "diff ks new --path folder --kustomization-file new.yaml";
    assert_says(&run(&world, line).failure(2), &["no Kustomization named new"]);
    assert_says(&differences(&world, &format!("{line} --ignore-not-found")), &["fresh created"]);
    assert_says(&run(&world, "diff ks new --path folder --ignore-not-found").failure(2), &["--kustomization-file"]);
}

#[test]
fn a_release_shows_what_new_values_or_a_local_chart_would_change() {
    let world = helm::with_chart(world());
    let hook = with_metadata(&job("migrate", "migrate:1"), "annotations: {helm.sh/hook: pre-upgrade}");
    let release = |image| helm::manifest(&world, "app", &(deployment("web", image) + &hook), "");
    world.apply(&release("web:1"));
    world.wait_for(HELM_RELEASE, "app", Expect::ready());
    assert_eq!(run(&world, "diff helmrelease app").success(), "");
    assert_eq!(run(&world, "diff hr app --path chart").success(), "");

    world.repo.write("release.yaml", format!("---\n{}", release("web:2")));
    let shown = differences(&world, "diff hr app --helmrelease-file release.yaml");
    assert_says(&shown, &["web drifted", "- web:1", "+ web:2", "migrate run as a hook"]);
    world.repo.write("chart/templates/more.yaml", config_map("more", "red"));
    assert_says(&differences(&world, "diff hr app --path chart"), &["more created"]);
    assert_eq!(world.get(HELM_RELEASE, "app")["status"]["history"][0]["version"], 1);
    assert!(world.find(JOB, "migrate").is_none());
}

#[test]
fn a_unit_is_compared_as_its_own_account_with_what_its_source_includes() {
    let world = app::world();
    let base = world.git.repository("base");
    base.write("base.yaml", config_map("base", "red")).commit("Add");
    world.source("base", &format!("url: {}", base.url()));
    world.repo.write("main.yaml", config_map("main", "red")).commit("Add");
    world.source(World::SOURCE, "include: [{repository: {name: base}}]");
    world.deploy("app", "serviceAccountName: deployer");
    assert_eq!(run(&world, "diff ks app --path .").success(), "");

    world.repo.write("more.yaml", manifests::widget_definition(&format!("{}.example", unique_name("denied"))));
    assert_says(&run(&world, "diff ks app --path .").failure(2), &["deployer", "forbidden"]);
}
