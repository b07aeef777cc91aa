//! GitRepository: SSH, proxies, signatures, includes and submodules.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, ForwardProxy, Gpg, Output, Signer, SshKey, SshServer, World, parse_yaml};
use serde_json::{Value, json};

use super::artifact_files;
use crate::world;

fn set_secret(world: &World, name: &str, data: Value) {
    world.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, stringData: {data}}}"));
}

fn run(world: &World, line: &str) -> Output {
    world.bowline(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn the_command_line_sets_up_ssh_through_a_proxy() {
    let (world, server, proxy) = (world(), SshServer::start(), ForwardProxy::start("me", "hunter2"));
    let commit = world.repo.write("app/a.yaml", "a").write("other/b.yaml", "b").commit("First");
    let url = server.url(&world.repo);

    let made = run(&world, &format!("create secret git key --url {url}"));
    let (_, public) = made.stderr.lines().find_map(|line| line.split_once("deploy key: ")).unwrap();
    assert!(public.starts_with("ecdsa-sha2-nistp384 "), "{made}");
    world.source("repo", &format!("{{url: '{url}', secretRef: {{name: key}}}}"));
    world.wait_for(
        GIT_REPOSITORY,
        "repo",
        Expect::not_ready("AuthenticationFailed").message("does not accept the key"),
    );
    let key = SshKey::generate(&["-ted25519", "-a1", "-Nopen-sesame"]);
    server.authorize(&format!("{public}\n{}", key.public));
    world.poke(GIT_REPOSITORY, "repo");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&commit));

    run(&world, &format!("create secret proxy via --address {} -u me -p hunter2", proxy.url("socks5"))).success();
    let create = format!(
        "create source git own --url {url} --branch main --private-key-file {} -p open-sesame --proxy-secret-ref via \
         --sparse-checkout-paths app --recurse-submodules",
        key.path
    );
    assert!(run(&world, &create).failure(1).contains("--silent"));
    assert_eq!(world.find(SECRET, "own"), None);
    run(&world, &format!("{create} --silent")).success();
    let source = world.wait_for(GIT_REPOSITORY, "own", Expect::ready());
    assert_eq!(artifact_files(&source), ["app/a.yaml"]);
    assert_eq!(source["status"]["observedSparseCheckout"], json!(["app"]));
    assert_eq!(source["status"]["observedRecurseSubmodules"], true);
    assert!(proxy.take_targets().contains(&format!("127.0.0.1:{}", server.port())));

    set_secret(
        &world,
        "changed",
        json!({"identity": key.private, "password": "open-sesame", "known_hosts": server.known_as(&key)}),
    );
    world.patch(GIT_REPOSITORY, "own", json!({"spec": {"secretRef": {"name": "changed"}}}));
    let refused =
        world.wait_for(GIT_REPOSITORY, "own", Expect::not_ready("AuthenticationFailed").message("known_hosts"));
    assert_eq!(artifact_files(&refused), ["app/a.yaml"]);
    let shown = format!("{refused} {:?} {}", world.list(EVENT), world.controller.log());
    assert!(!shown.contains("open-sesame") && !shown.contains("hunter2") && !shown.contains("PRIVATE KEY"));
}

#[test]
fn git_secrets_are_exported_and_must_suit_the_provider() {
    let world = world();
    let exported = |line: &str| parse_yaml(&run(&world, &format!("create secret {line} --export")).success()).remove(0);
    let url = world.repo.url();
    assert_eq!(
        exported(&format!("git a --url {url} -u me -p x"))["stringData"],
        json!({"username": "me", "password": "x"})
    );
    assert_eq!(exported(&format!("git a --url {url} --bearer-token t"))["stringData"], json!({"bearerToken": "t"}));
    assert!(run(&world, &format!("create secret git a --url {url} -p x")).failure(2).contains("--username"));

    let key = SshKey::generate(&["-trsa", "-b2048", "-mPEM"]);
    let api = format!("{}/api/v3", world.git.url());
    let app = format!(
        "githubapp app --app-id 7 --app-installation-id 42 --app-base-url {api} --app-private-key {}",
        key.path
    );
    let data = json!({"githubAppID": "7", "githubAppInstallationID": "42", "githubAppBaseURL": api, "githubAppPrivateKey": key.private});
    assert_eq!(exported(&app)["stringData"], data);
    run(&world, &format!("create secret {app}")).success();
    for (spec, reason, phrase) in [
        ("provider: github", "InvalidProviderConfiguration", "githubAppID"),
        ("secretRef: {name: app}", "InvalidProviderConfiguration", "set spec.provider to github"),
        ("{provider: github, secretRef: {name: app}}", "AuthenticationFailed", "cannot get a token"),
        ("provider: azure", "Unsupported", "spec.provider: azure"),
    ] {
        world.source("repo", spec);
        world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready(reason).message(phrase));
    }
}

#[test]
fn an_unverified_revision_never_reaches_a_unit() {
    let (world, gpg, ssh) = (world(), Gpg::start(), SshKey::ed25519());
    let pgp = gpg.key("me");
    let write = |value: &str| world.repo.write("app/a.yaml", config_map("settings", value));
    let deployed = || world.get(CONFIG_MAP, "settings")["data"].to_string();
    let unverified = |reason: &str| Expect::condition("SourceVerified", "False").reason(reason);
    let first = write("first").signed_commit(Signer::Pgp(&gpg, &pgp), "First");
    world.source(World::SOURCE, "verify: {secretRef: {name: keys}}");
    world.kustomization("app", "path: ./app");
    let source = world.wait_for(GIT_REPOSITORY, World::SOURCE, unverified("VerificationError"));
    assert!(source["status"]["artifact"].is_null());

    set_secret(&world, "keys", json!({"me.asc": gpg.public_key(&pgp)}));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&first));
    let source = world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::condition("SourceVerified", "True"));
    let message = format!("verified signature of\n\t- commit '{first}' with key '{}'", &pgp[24..]);
    assert_eq!(source.condition("SourceVerified")["message"], message);
    assert_eq!(source["status"]["sourceVerificationMode"], "HEAD");

    let second = write("second").signed_commit(Signer::Ssh(&ssh), "By a stranger");
    world.poke(GIT_REPOSITORY, World::SOURCE);
    let refused = world.wait_for(GIT_REPOSITORY, World::SOURCE, unverified("InvalidCommitSignature").message(&second));
    assert_eq!(refused["status"]["artifact"], source["status"]["artifact"]);
    assert_eq!(refused.condition("Ready")["status"], "False");
    // Another source that takes the same commit unverified shares its download, and nothing else.
    world.source("lax", "");
    world.wait_for(GIT_REPOSITORY, "lax", Expect::ready().revision(&second));
    world.reconcile(KUSTOMIZATION, "app");
    assert!(deployed().contains("first"));

    set_secret(&world, "keys", json!({"me.asc": gpg.public_key(&pgp), "new.sshpub": ssh.public}));
    world.poke(GIT_REPOSITORY, World::SOURCE);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&second));
    assert!(deployed().contains("second"));

    let tagged = write("third").commit("Unsigned");
    world.repo.tag("light").signed_tag(Signer::Pgp(&gpg, &pgp), "v1.0.0");
    let verify = |mode: &str, reference: &str, rest: &str| {
        world.source(
            "tags",
            &format!("{{verify: {{mode: {mode}, secretRef: {{name: keys}}}}, ref: {{{reference}}}, {rest}}}"),
        )
    };
    for (mode, reference, reason) in [
        ("Tag", "branch: main", "InvalidVerificationMode"),
        ("Tag", "tag: light", "InvalidGitObject"),
        ("TagAndHEAD", "tag: v1.0.0", "InvalidCommitSignature"),
    ] {
        verify(mode, reference, "");
        assert!(world.wait_for(GIT_REPOSITORY, "tags", unverified(reason))["status"]["artifact"].is_null());
    }
    verify("Tag", "semver: 1.x", "");
    let source = world.wait_for(GIT_REPOSITORY, "tags", Expect::ready().revision(&tagged));
    assert!(source.condition("SourceVerified").text("/message").contains("tag 'v1.0.0@"));
    assert_eq!(source["status"]["sourceVerificationMode"], "Tag");

    // What a restart loses of a suspended source is verified again by its tag.
    verify("Tag", "semver: 1.x", "suspend: true");
    world.controller.restart();
    bowline_testbed::eventually("the artifact to be back", || {
        bowline_testbed::http_get(source.text("/status/artifact/url"))
    });
}

#[test]
fn includes_and_submodules_join_the_artifact_and_equal_sources_share_a_download() {
    let world = world();
    let (base, module) = (world.git.repository("base"), world.git.repository("module"));
    base.write("deploy/b.yaml", "b").write("deploy/b.md", "b").write("other.yaml", "o").commit("Base");
    module.write("m.yaml", "m").commit("Module");
    world.repo.write("a.yaml", "a").submodule("vendor", "../module.git", &module.head());
    let includes = "[{repository: {name: base}}, {repository: {name: base}, fromPath: deploy, toPath: in/here}]";
    world.source("repo", &format!("{{recurseSubmodules: true, ignore: '*.md', include: {includes}}}"));
    world.wait_for(GIT_REPOSITORY, "repo", Expect::condition("IncludeUnavailable", "True"));

    for name in ["base", "twin", "triplet"] {
        world.source(name, &format!("url: {}", base.url()));
    }
    let source = world.wait_for(GIT_REPOSITORY, "repo", Expect::ready());
    assert_eq!(
        artifact_files(&source),
        ["a.yaml", "base/deploy/b.yaml", "base/other.yaml", "in/here/b.yaml", "vendor/m.yaml"]
    );
    assert_eq!(source["status"]["observedInclude"], source["spec"]["include"]);
    for name in ["twin", "triplet"] {
        world.wait_for(GIT_REPOSITORY, name, Expect::ready());
    }
    let requests = world.git.take_requests();
    assert_eq!(requests.iter().filter(|request| request.is_fetch() && request.path.starts_with("/base")).count(), 1);

    let next = base.write("deploy/c.yaml", "c").commit("More");
    world.poke(GIT_REPOSITORY, "base");
    let source = world.wait(GIT_REPOSITORY, "repo", |source| {
        source["status"]["includedArtifacts"][1]["revision"] == format!("main@sha1:{next}")
    });
    assert!(artifact_files(&source).contains(&"in/here/c.yaml".to_owned()));

    world.source("repo", "include: [{repository: {name: base}, toPath: ../up}]");
    let refused =
        world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("CopyFailure").message("outside the source"));
    assert_eq!(refused["status"]["artifact"], source["status"]["artifact"]);
}
