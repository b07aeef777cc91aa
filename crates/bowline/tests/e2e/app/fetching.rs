//! The ways in which an App gets its files.

use std::fs;

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{ChartServer, GitAuth, Registry, RegistryAuth, RegistrySettings, SshKey, SshServer, tarball};
use sha2::{Digest, Sha256};

use super::*;
use crate::promises::support::value_of;

const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

fn push_image(registry: &Registry, repository: &str, tag: &str, layers: &[&[(&str, &str)]]) -> String {
    let layers: Vec<_> = layers.iter().map(|files| registry.put_blob(repository, LAYER, &tarball(files))).collect();
    registry.put_manifest(repository, Some(tag), json!({"layers": layers})).text("/digest").to_owned()
}

#[test]
fn several_sources_land_in_folders_of_their_own() {
    let (world, files, registry) = (world(), ChartServer::start(), Registry::start());
    world.repo.write("deploy/README.md", "Links only.");
    std::os::unix::fs::symlink("../shared/git.yml", world.repo.path().join("deploy/git.yml")).unwrap();
    for tag in ["v1.0.0", "v1.1.0", "v1.2.0-rc.1", "v2.0.0"] {
        world.repo.write("shared/git.yml", config_map("git", tag)).commit(tag);
        world.repo.annotated_tag(tag);
    }
    world.git.require(GitAuth::basic("robot", "git-password"));
    secret(&world, "git", json!({"username": "robot", "password": "git-password"}));

    let archive = tarball(&[("top/http.yml", &config_map("archive", "red")), ("outside.yml", "kind: [")]);
    fs::write(files.folder().join("release.tgz"), &archive).unwrap();
    fs::write(files.folder().join("plain.yml"), config_map("plain", "red")).unwrap();
    files.require("reader", "http-password");
    secret(&world, "http", json!({"username": "reader", "password": "http-password"}));

    let lower: &[_] = &[("config/a.yml", &*config_map("image", "lower")), ("config/gone.yml", "kind: [")];
    let upper: &[_] = &[("config/a.yml", &*config_map("image", "upper")), ("config/.wh.gone.yml", "")];
    push_image(&registry, "image", "1.0.0", &[lower]);
    push_image(&registry, "image", "1.4.0", &[lower, upper]);
    registry.set(RegistrySettings { auth: RegistryAuth::Token, ..RegistrySettings::default() });
    secret(&world, "registry", json!({"username": Registry::USERNAME, "password": Registry::PASSWORD}));
    secret(&world, "inline", json!({"secret.yml": config_map("from-secret", "red")}));

    let http = |name: &str| json!({"url": format!("{}/{name}", files.url()), "secretRef": {"name": "http"}});
    let mut spec = json!({"fetch": [
        {"git": {"url": world.repo.url(), "refSelection": {"semver": {"constraints": "1.x"}}, "subPath": "deploy", "secretRef": {"name": "git"}}},
        {"http": http("release.tgz"), "path": "vendor/release"},
        {"inline": {"paths": {"a/b.yml": config_map("inline", "red")}, "pathsFrom": [{"secretRef": {"name": "inline", "directoryPath": "a"}}]}},
        {"http": http("plain.yml")},
        {"image": {"url": format!("{}/image", registry.host()), "tagSelection": {"semver": {}}, "subPath": "config", "secretRef": {"name": "registry"}}},
    ]});
    spec["fetch"][1]["http"]["subPath"] = "top".into();
    spec["fetch"][1]["http"]["sha256"] = "0".repeat(64).into();
    declare(&world, "app", &spec.to_string());
    await_failure(&world, "app", "FetchFailed", &["release.tgz", &hex::encode(Sha256::digest(&archive))]);

    spec["fetch"][1]["http"]["sha256"] = hex::encode(Sha256::digest(&archive)).into();
    declare(&world, "app", &spec.to_string());
    await_success(&world, "app", "v1.1.0@sha1:");
    let values = ["git", "archive", "inline", "from-secret", "plain", "image"].map(|name| value_of(&world, name));
    assert_eq!(values, ["v1.1.0", "red", "red", "red", "red", "upper"]);

    secret(&world, "inline", json!({"secret.yml": config_map("from-secret", "blue")}));
    world.wait(CONFIG_MAP, "from-secret", |it| it["data"]["value"] == "blue");
    fs::write(files.folder().join("plain.yml"), config_map("plain", "blue")).unwrap();
    world.bowline(&["reconcile", "app", "app"]).success();
    assert_eq!(value_of(&world, "plain"), "blue");

    secret(&world, "git", json!({"username": "robot", "password": "wrong-password"}));
    world.poke(APP, "app");
    let status = await_failure(&world, "app", "FetchFailed", &["credentials"]).to_string();
    assert!(!status.contains("-password") && !world.controller.log().contains("-password"));
}

#[test]
fn a_bundle_that_was_copied_with_its_images_deploys_those_copies() {
    let (world, registry) = (world(), Registry::start());
    let digest = push_image(&registry, "bundle", "image", &[&[("program", "")]]);
    let lock = json!({
        "apiVersion": "imgpkg.carvel.dev/v1alpha1",
        "kind": "ImagesLock",
        "images": [{"image": format!("origin.example/web@{digest}"), "annotations": {"kbld.carvel.dev/id": "web:1"}}],
    });
    let files = [(".imgpkg/images.yml", &*lock.to_string()), ("config/web.yml", &*deployment("web", "web:1"))];
    push_image(&registry, "bundle", "v1", &[&files]);
    let spec = |tag: &str| {
        let fetch = json!([{"imgpkgBundle": {"image": format!("{}/bundle:{tag}", registry.host())}}]);
        format!(
            "fetch: {fetch}\ntemplate: [{{ytt: {{paths: [config]}}}}, {{kbld: {{paths: ['-', .imgpkg/images.yml]}}}}]"
        )
    };
    declare(&world, "app", &spec("image"));
    await_failure(&world, "app", "FetchFailed", &["no bundle"]);
    declare(&world, "app", &spec("v1"));
    await_success(&world, "app", "v1@sha256:");
    let (web, copy) = (world.get(DEPLOYMENT, "web"), format!("{}/bundle@{digest}", registry.host()));
    assert_eq!(web.text("/spec/template/spec/containers/0/image"), copy);
    assert!(web.annotation("kbld.k14s.io/images").contains(&copy));
}

#[test]
fn ssh_takes_the_keys_of_vendir_and_checks_the_host_if_it_is_given_one() {
    let (world, server, key) = (world(), SshServer::start(), SshKey::ed25519());
    server.authorize(&key.public);
    let commit = world.repo.write("all.yml", config_map("settings", "red")).commit("Add");
    let git = json!({"url": server.url(&world.repo), "ref": &commit[..10], "secretRef": {"name": "ssh"}});
    secret(&world, "ssh", json!({"identity": key.private}));
    declare(&world, "app", &format!("fetch: [{{git: {git}}}]"));
    await_failure(&world, "app", "FetchFailed", &["\"identity\"", "ssh-privatekey"]);

    secret(&world, "ssh", json!({"ssh-privatekey": key.private, "ssh-knownhosts": server.known_as(&key)}));
    world.patch(SECRET, "ssh", json!({"data": {"identity": null}}));
    world.poke(APP, "app");
    await_failure(&world, "app", "FetchFailed", &["host key"]);
    world.patch(SECRET, "ssh", json!({"data": {"ssh-knownhosts": null}}));
    world.poke(APP, "app");
    await_success(&world, "app", &commit[..10]);
    assert_eq!(value_of(&world, "settings"), "red");
}
