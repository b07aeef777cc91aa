//! GitRepository: references, credentials and the artifact.

mod features;

use bowline_testbed::kinds::*;
use bowline_testbed::{Expect, Fields, GitAuth, World, WorldOptions, http_get};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{world, world_with};

#[track_caller]
fn fetch(world: &World, spec: &str) -> Value {
    world.source("repo", spec);
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready())
}

/// Downloads the artifact as another controller would, checks its digest and size, and lists its files.
#[track_caller]
pub(crate) fn artifact_files(source: &Value) -> Vec<String> {
    let artifact = &source["status"]["artifact"];
    let tarball = http_get(artifact.text("/url")).unwrap();
    assert_eq!(artifact["digest"], format!("sha256:{}", hex::encode(Sha256::digest(&tarball))));
    assert_eq!(artifact["size"], tarball.len());
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(tarball.as_slice()));
    let entries = archive.entries().unwrap().map(Result::unwrap).filter(|it| it.header().entry_type().is_file());
    let mut files: Vec<_> = entries.map(|entry| entry.path().unwrap().display().to_string()).collect();
    files.sort();
    files
}

fn set_credentials(world: &World, data: Value) {
    world.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: credentials}}, stringData: {data}}}"));
}

#[test]
fn the_artifact_is_served_with_the_stated_digest() {
    let world = world();
    let commit = world.repo.write("app/a.yaml", "a").write("README.md", "b").commit("First");
    let source = fetch(&world, "");

    assert_eq!(artifact_files(&source), ["README.md", "app/a.yaml"]);
    let artifact = &source["status"]["artifact"];
    assert_eq!(artifact["revision"], format!("main@sha1:{commit}"));
    assert_eq!(artifact["path"], format!("gitrepository/{}/repo/{commit}.tar.gz", world.namespace));
    let (guessable, _) = artifact.text("/url").split_once('?').unwrap();
    assert!(guessable.ends_with(artifact.text("/path")));
    for guess in [guessable.to_owned(), format!("{guessable}?sha256={}", "0".repeat(64))] {
        assert!(http_get(&guess).is_err_and(|error| error.to_string().contains("404 Not Found")), "{guess}");
    }
    assert!(artifact["lastUpdateTime"].is_string());
    assert_eq!(source.condition("Ready")["reason"], "Succeeded");
    assert_eq!(source.condition("ArtifactInStorage")["status"], "True");
    assert_eq!(source["status"]["observedGeneration"], source["metadata"]["generation"]);
}

#[test]
fn the_same_artifact_is_served_after_a_restart() {
    let world = world();
    world.repo.write("a.yaml", "a").commit("First");
    let before = fetch(&world, "");
    world.controller.restart();
    let after = world.reconcile(GIT_REPOSITORY, "repo");
    assert_eq!(after["status"]["artifact"]["digest"], before["status"]["artifact"]["digest"]);
    assert_eq!(artifact_files(&before), ["a.yaml"]);
}

#[test]
fn a_deleted_source_is_no_longer_served() {
    let world = world();
    world.repo.write("a.yaml", "a").commit("First");
    let source = fetch(&world, "");
    artifact_files(&source);
    world.delete(GIT_REPOSITORY, "repo");
    world.wait_gone(GIT_REPOSITORY, "repo");
    bowline_testbed::eventually("the artifact to go", || {
        http_get(source.text("/status/artifact/url")).is_err_and(|error| error.to_string().contains("404"))
    });
}

#[test]
fn each_kind_of_reference_selects_its_commit() {
    let world = world();
    let commit = |file: &str| world.repo.write(file, file).commit(file);
    let one = commit("1");
    world.repo.tag("v1.2.0");
    let two = commit("2");
    world.repo.annotated_tag("v1.10.0");
    let three = commit("3");
    world.repo.tag("v2.0.0-rc.1").tag("not-a-version").branch("master");
    let four = commit("4");
    world.repo.git(&["push", "origin", &format!("{two}:refs/pull/7/head")]);

    for (reference, revision, file_count) in [
        ("null".to_owned(), format!("master@sha1:{four}"), 4),
        ("{branch: main}".to_owned(), format!("main@sha1:{three}"), 3),
        ("{tag: v1.2.0}".to_owned(), format!("v1.2.0@sha1:{one}"), 1),
        ("{tag: v1.10.0, branch: main}".to_owned(), format!("v1.10.0@sha1:{two}"), 2),
        ("{semver: '>=1.0.0', branch: main}".to_owned(), format!("v1.10.0@sha1:{two}"), 2),
        ("{semver: '>=1.0.0-0'}".to_owned(), format!("v2.0.0-rc.1@sha1:{three}"), 3),
        ("{semver: '~1.2'}".to_owned(), format!("v1.2.0@sha1:{one}"), 1),
        ("{name: refs/pull/7/head, tag: v1.2.0}".to_owned(), format!("refs/pull/7/head@sha1:{two}"), 2),
        (format!("{{commit: '{one}'}}"), format!("sha1:{one}"), 1),
        (format!("{{commit: '{two}', branch: main}}"), format!("main@sha1:{two}"), 2),
    ] {
        let source = fetch(&world, &format!("ref: {reference}"));
        assert_eq!(source["status"]["artifact"]["revision"], revision, "ref: {reference}");
        assert_eq!(artifact_files(&source).len(), file_count, "ref: {reference}");
    }
}

#[test]
fn the_interval_finds_new_commits_and_rewritten_history() {
    let world = world();
    let first = world.repo.write("a.yaml", "a").commit("First");
    fetch(&world, "interval: 1s");
    let second = world.repo.write("b.yaml", "b").commit("Second");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&second));

    world.repo.git(&["reset", "--hard", &first]);
    let rewritten = world.repo.write("c.yaml", "c").commit("Instead");
    let source = world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&rewritten));
    assert_eq!(artifact_files(&source), ["a.yaml", "c.yaml"]);
}

#[test]
fn an_unchanged_repository_costs_one_check_of_refs() {
    let world = world();
    world.repo.write("a.yaml", "a").commit("First");
    let before = fetch(&world, "");
    assert!(world.git.take_requests().iter().any(|request| request.is_fetch()));

    let after = world.reconcile(GIT_REPOSITORY, "repo");
    assert_eq!(after["status"]["artifact"], before["status"]["artifact"]);
    let requests = world.git.requests();
    assert!(!requests.iter().any(|request| request.is_fetch()), "{requests:#?}");
    assert_eq!(requests.len(), 1, "{requests:#?}");
}

#[test]
fn default_exclusions_apply_until_the_user_gives_a_pattern() {
    let world = world();
    for file in [".gitignore", ".github/ci.yaml", "app/a.yaml", "app/notes.md", "logo.png"] {
        world.repo.write(file, "# text");
    }
    world.repo.commit("First");
    assert_eq!(artifact_files(&fetch(&world, "")), ["app/a.yaml", "app/notes.md"]);

    let source = fetch(&world, "ignore: '*.md'");
    assert_eq!(artifact_files(&source), [".github/ci.yaml", "app/a.yaml", "logo.png"]);
    assert_eq!(source["status"]["observedIgnore"], "*.md");
}

#[test]
fn sourceignore_files_apply_to_their_folder_and_the_spec_overrides_them() {
    let world = world();
    for file in ["a.md", "app/a.yaml", "app/b.md", "app/c.md"] {
        world.repo.write(file, "text");
    }
    world.repo.write("app/.sourceignore", "*.md\n").commit("First");
    assert_eq!(artifact_files(&fetch(&world, "")), ["a.md", "app/.sourceignore", "app/a.yaml"]);
    assert_eq!(
        artifact_files(&fetch(&world, "ignore: '!c.md'")),
        ["a.md", "app/.sourceignore", "app/a.yaml", "app/c.md"]
    );
}

#[test]
fn basic_and_bearer_credentials_are_sent_and_never_shown() {
    let world = world_with(WorldOptions { git_tls: true, ..WorldOptions::default() });
    world.repo.write("a.yaml", "a").commit("First");
    let ca = world.git.ca_pem();
    world.git.require(GitAuth::basic("deploy", "right-password"));

    set_credentials(&world, json!({"ca.crt": ca, "username": "deploy", "password": "wrong-password"}));
    world.source("repo", "secretRef: {name: credentials}");
    let refused = world.wait_for(GIT_REPOSITORY, "repo", Expect::condition("Ready", "False"));
    assert_eq!(refused.condition("FetchFailed")["status"], "True");

    set_credentials(&world, json!({"ca.crt": ca, "username": "deploy", "password": "right-password"}));
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready());

    world.git.require(GitAuth::bearer("right-token"));
    world.delete(SECRET, "credentials");
    set_credentials(&world, json!({"ca.crt": ca, "bearerToken": "right-token"}));
    let revision = world.push("Second");
    let source = world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&revision));
    assert!(source.condition("FetchFailed").is_null());

    let shown = format!("{refused} {source} {:?} {}", world.list(EVENT), world.controller.log());
    for secret in ["wrong-password", "right-password", "right-token"] {
        assert!(!shown.contains(secret), "{secret} is shown");
    }
}

#[test]
fn a_private_authority_is_trusted_only_when_given() {
    let world = world_with(WorldOptions { git_tls: true, ..WorldOptions::default() });
    world.repo.write("a.yaml", "a").commit("First");
    world.source("repo", "");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("GitOperationFailed").message("certificate"));
    assert!(world.git.requests().is_empty());

    set_credentials(&world, json!({"caFile": world.git.ca_pem()}));
    fetch(&world, "secretRef: {name: credentials}");
}

#[test]
fn a_missing_secret_is_named() {
    let world = world();
    world.repo.commit("First");
    world.source("repo", "secretRef: {name: absent}");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("AuthenticationFailed").message("absent"));
}

#[test]
fn a_suspended_source_stays_at_its_revision() {
    let world = world();
    world.repo.write("a.yaml", "a").commit("First");
    let before = fetch(&world, "");
    world.source("repo", "suspend: true");
    let revision = world.push("Second");
    // A source that the controller meets later, and fetches, shows that it has had its chance.
    world.source("witness", "");
    world.wait_for(GIT_REPOSITORY, "witness", Expect::ready().revision(&revision));
    assert_eq!(world.get(GIT_REPOSITORY, "repo")["status"]["artifact"], before["status"]["artifact"]);

    world.source("repo", "");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&revision));
}
