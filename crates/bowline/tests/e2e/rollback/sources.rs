//! Each kind of source gives its earlier revision, under its present checks, or is refused by name.

use bowline_testbed::kinds::*;
use bowline_testbed::{ChartServer, CosignKey, Registry, S3Bucket, SignatureFormat, Signer, SshKey};
use serde_json::json;

use super::*;
use crate::oci::{self, OCI_REPOSITORY, ON_OCI};
use crate::promises::support::value_of;
use crate::{app, world};

#[test]
fn an_earlier_digest_is_pulled_only_if_its_signature_is_still_trusted() {
    let (world, registry, keys) = (world(), Registry::start(), [(); 2].map(|()| CosignKey::generate()));
    let deploy = |colour, key: &CosignKey| {
        let digest = registry.push("app:latest", &[("a.yaml", &config_map("main", colour))], &[]);
        key.sign(&registry, "app", &digest, SignatureFormat::Bundle);
        oci::secret(&world, "keys", "cosign.pub", &key.public_pem());
        oci::declare(&world, &registry, json!({"verify": {"secretRef": {"name": "keys"}}}));
        world.poke(OCI_REPOSITORY, "app");
        world.kustomization("app", ON_OCI);
        world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&digest));
        digest
    };
    let red = deploy("red", &keys[0]);
    deploy("blue", &keys[1]);
    assert_says(&world.bowline(&["rollback", "ks/app"]).failure(1), &["cannot fetch", &red, "signature"]);
    assert_eq!(value_of(&world, "main"), "blue");

    keys[1].sign(&registry, "app", &red, SignatureFormat::Bundle);
    world.bowline(&["rollback", "ks/app", "--to", &red]).success();
    assert_eq!(value_of(&world, "main"), "red");
}

#[test]
fn an_earlier_commit_comes_with_what_it_included_and_is_verified() {
    let (world, key) = (world(), SshKey::ed25519());
    let base = world.git.repository("base");
    base.write("base.yaml", config_map("base", "red")).commit("Add");
    world.source("base", &format!("url: {}", base.url()));
    let include = "include: [{repository: {name: base}}]";
    world.repo.write("main.yaml", config_map("main", "red")).commit("Add");
    world.source(World::SOURCE, include);
    world.kustomization("app", "");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    base.write("base.yaml", config_map("base", "blue")).commit("Change");
    world.poke(GIT_REPOSITORY, "base");
    await_history(&world, "ks/app", "2 Healthy Current, 1 Healthy Superseded");
    world.bowline(&["rollback", "ks/app"]).success();
    assert_eq!(value_of(&world, "base"), "red");

    let signed = world.repo.write("main.yaml", config_map("main", "blue")).signed_commit(Signer::Ssh(&key), "Sign");
    oci::secret(&world, "keys", "team.sshpub", &key.public);
    world.source(World::SOURCE, &format!("{include}\nverify: {{secretRef: {{name: keys}}}}"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&signed));
    assert_says(&world.bowline(&["rollback", "ks/app"]).failure(1), &["cannot fetch", "sign it"]);
    assert_eq!([value_of(&world, "main"), value_of(&world, "base")], ["blue", "blue"]);
}

#[test]
fn a_bucket_is_refused_by_name() {
    let (world, bucket) = (world(), S3Bucket::create());
    bucket.put("a.yaml", config_map("main", "red"));
    crate::cli::bucket::create_store(&world, &bucket);
    world.kustomization("app", "sourceRef: {kind: Bucket, name: store}");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    bucket.put("a.yaml", config_map("main", "blue"));
    world.bowline(&["reconcile", "ks", "app", "--with-source"]).success();
    assert_says(&world.bowline(&["rollback", "ks/app"]).failure(1), &["is a Bucket", "keeps no earlier revision"]);
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")) && value_of(&world, "main") == "blue");
}

#[test]
fn each_fetch_of_an_app_goes_back_though_the_spec_names_newer_ones() {
    let (world, files, registry) = (app::world(), ChartServer::start(), Registry::start());
    let download = |colour| std::fs::write(files.folder().join("plain.yml"), config_map("plain", colour)).unwrap();
    download("red");
    for version in ["1.0.0", "2.0.0"] {
        world.repo.write("git.yml", config_map("git", version)).commit(version);
        world.repo.tag(version);
        registry.push(&format!("image:{version}"), &[("image.yml", &config_map("image", version))], &[]);
        files.package("demo", version);
        files.index(&[]);
        let fetch = json!([
            {"git": {"url": world.repo.url(), "ref": version}, "path": "plain/git"},
            {"image": {"url": format!("{}/image:{version}", registry.host())}, "path": "plain/image"},
            {"http": {"url": format!("{}/plain.yml", files.url())}, "path": "plain/http"},
            {"helmChart": {"name": "demo", "version": version, "repository": {"url": files.url()}}, "path": "chart"},
        ]);
        let template = json!([{"helmTemplate": {"path": "chart"}}, {"ytt": {"paths": ["-", "plain"]}}]);
        app::declare(&world, "app", &json!({"fetch": fetch, "template": template}).to_string());
        world.bowline(&["reconcile", "app", "app"]).success();
    }
    world.bowline(&["rollback", "app/app"]).success();
    let chart = world.get(CONFIG_MAP, "demo").text("/data/version").to_owned();
    assert_eq!([value_of(&world, "git"), value_of(&world, "image"), chart], ["1.0.0"; 3]);

    download("blue");
    world.bowline(&["reconcile", "app", "app"]).success();
    assert_says(&world.bowline(&["rollback", "app/app"]).failure(1), &["an http download keeps no earlier revision"]);
}

#[test]
fn a_release_and_a_kluctl_deployment_get_an_earlier_digest_of_their_tag() {
    let (world, registry) = (world(), Registry::start());
    let release = "chart: null\nchartRef: {kind: OCIRepository, name: app}";
    let project = json!({"source": {"oci": {"url": registry.url("project")}}}).to_string();
    let root = format!("overrideNamespace: {}\ndeployments: [{{path: app}}]\n", world.namespace);
    for colour in ["red", "blue"] {
        let chart = "apiVersion: v2\nname: demo\nversion: 1.0.0\n";
        registry.push("app:latest", &[("Chart.yaml", chart), ("templates/a.yaml", &config_map("chart", colour))], &[]);
        registry.push(
            "project:latest",
            &[("deployment.yaml", &root), ("app/a.yaml", &config_map("project", colour))],
            &[],
        );
        oci::declare(&world, &registry, json!({}));
        world.apply(&crate::helm::manifest(&world, "app", "", release));
        world.apply(&world.kluctl_manifest(KLUCTL_DEPLOYMENT, "project", &project));
        world.bowline(&["reconcile", "hr", "app", "--with-source"]).success();
        world.bowline(&["reconcile", "kd", "project"]).success();
    }
    assert_eq!([value_of(&world, "chart"), value_of(&world, "project")], ["blue"; 2]);
    for unit in ["hr/app", "kd/project"] {
        world.bowline(&["rollback", unit]).success();
    }
    assert_eq!([value_of(&world, "chart"), value_of(&world, "project")], ["red"; 2]);
}
