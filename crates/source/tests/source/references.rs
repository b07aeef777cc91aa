use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bowline_source::GitReference::{Branch, Commit, Head, Name, SemVer, Tag};
use bowline_source::{ErrorKind, Fetcher};
use bowline_testbed::{GitServer, Output};

use crate::stub::{in_every_protocol, relay, serve};
use crate::support::*;

#[test]
fn every_kind_of_reference_gives_its_revision_and_files() {
    let server = GitServer::start();
    let repository = repository(&server);
    let first = repository.annotated_tag("v1.0.0").head();
    let second = repository.write("file", "two").commit("Two");
    repository.tag("1.10.0").tag("v1.11.0-rc.1").tag("v2.0.0").tag("1.99").tag("latest");
    let third = repository.write("file", "three").commit("Three");
    repository.branch("main-next/x").write("file", "four").commit("Four");
    let fourth = repository.head();
    repository.git_on_server(&["update-ref", "refs/pull/7/head", &fourth]);

    let cases = [
        (Branch("main".into()), "main@", &third, "three"),
        (Branch("main-next/x".into()), "main-next/x@", &fourth, "four"),
        (Head, "HEAD@", &third, "three"),
        (Tag("v1.0.0".into()), "v1.0.0@", &first, "one"),
        (Tag("latest".into()), "latest@", &second, "two"),
        (SemVer("1.x".into()), "1.10.0@", &second, "two"),
        (SemVer("<1.1.0".into()), "v1.0.0@", &first, "one"),
        (Name("refs/pull/7/head".into()), "refs/pull/7/head@", &fourth, "four"),
        (Name("refs/tags/v1.0.0".into()), "refs/tags/v1.0.0@", &first, "one"),
        (Name("refs/tags/v1.0.0^{}".into()), "refs/tags/v1.0.0^{}@", &first, "one"),
        (Commit { id: first.to_uppercase(), branch: None }, "", &first, "one"),
        (Commit { id: second.clone(), branch: Some("main".into()) }, "main@", &second, "two"),
    ];
    let fetcher = Fetcher::default();
    for url in in_every_protocol(&server) {
        for (reference, name, commit, content) in &cases {
            let mut remote = fetcher.git(&source(&url, reference.clone())).unwrap();
            let revision = remote.resolve().unwrap();
            assert_eq!(revision.to_string(), format!("{name}sha1:{commit}"));
            assert_eq!(remote.fetch(&revision), Ok(tree(&[("file", content)])), "{reference:?}");
        }
    }
}

#[test]
fn a_poll_is_one_request_and_a_pinned_commit_none() {
    let server = GitServer::start();
    let repository = repository(&server);
    let fetcher = Fetcher::default();
    for url in in_every_protocol(&server) {
        resolve(&fetcher, &main_of(&url)).unwrap();
        let commit = repository.commit("Next");
        server.take_requests();
        assert_eq!(resolve(&fetcher, &main_of(&url)), Ok(format!("main@sha1:{commit}")));
        assert_eq!(server.take_requests().len(), 1);
        resolve(&fetcher, &source(&url, Commit { id: commit, branch: Some("main".into()) })).unwrap();
        assert_eq!(server.take_requests().len(), 0);
    }
}

#[test]
fn a_server_may_stop_speaking_v2_between_polls() {
    let server = GitServer::start();
    repository(&server);
    let (relay, downgraded) = (relay(&server), Arc::new(AtomicBool::new(false)));
    let switch = Arc::clone(&downgraded);
    let url = serve(move |mut request| {
        request.headers.retain(|name, _| name != "git-protocol" || !downgraded.load(Ordering::SeqCst));
        relay(&request)
    });
    let (fetcher, source) = (Fetcher::default(), main_of(&format!("{url}/app.git/")));
    assert_eq!(fetch_with(&fetcher, &source), Ok(one()));
    switch.store(true, Ordering::SeqCst);
    assert_eq!(fetch_with(&fetcher, &source), Ok(one()));
}

#[test]
fn of_equal_versions_the_newest_commit_wins_and_is_remembered() {
    let server = GitServer::start();
    let repository = repository(&server);
    for (tag, year) in [("1.0.0+a", 2021), ("1.0.0+b", 2023), ("v1.0.0+c", 2022)] {
        let mut commit = repository.command();
        commit.env("GIT_COMMITTER_DATE", format!("{year}-01-01T00:00:00Z"));
        Output::of(commit.args(["commit", "--allow-empty", "--message", tag])).success();
        repository.annotated_tag(tag);
    }
    let expected = format!("1.0.0+b@sha1:{}", repository.git(&["rev-parse", "1.0.0+b^{}"]));
    for filter in ["false", "true"] {
        repository.git_on_server(&["config", "uploadpack.allowFilter", filter]);
        for url in in_every_protocol(&server) {
            let (fetcher, source) = (Fetcher::default(), source(&url, SemVer("*".into())));
            assert_eq!(resolve(&fetcher, &source).unwrap(), expected);
            server.take_requests();
            assert_eq!(resolve(&fetcher, &source).unwrap(), expected);
            assert_eq!(server.take_requests().len(), 1);
            assert_eq!(fetch_with(&fetcher, &source), Ok(one()));
        }
    }
}

#[test]
fn what_is_missing_is_named_beside_what_exists() {
    let server = GitServer::start();
    let repository = server.repository("app");
    let urls = in_every_protocol(&server);
    for url in &urls {
        assert_fails(fetch(&main_of(url)), ErrorKind::EmptyRepository, "the repository is empty");
    }
    repository.commit("One");
    repository.tag("v1.0.0");
    for url in &urls {
        for (reference, phrase) in [
            (Branch("master".into()), r#""refs/heads/master" (default branch: main; branches: main; tags: v1.0.0)"#),
            (Tag("v1".into()), r#""refs/tags/v1""#),
            (Name("main".into()), "full names begin with refs/"),
            (SemVer("2.x".into()), r#"no tag is a version in the range "2.x""#),
            (Commit { id: "1".repeat(40), branch: None }, "is not in the history of any branch or tag"),
        ] {
            assert_fails(fetch(&source(url, reference)), ErrorKind::NotFound, phrase);
        }
    }
    assert_fails(fetch(&main_of(&format!("{}/other.git", server.url()))), ErrorKind::NotFound, "404");
}

#[test]
fn malformed_references_and_other_schemes_are_refused_without_a_request() {
    let server = GitServer::start();
    let url = format!("{}/app.git", server.url());
    for (reference, phrase) in [
        (SemVer("newest".into()), "not a version range"),
        (Commit { id: "abc1234".into(), branch: None }, "all 40"),
        (Branch("main\n".into()), "line break"),
    ] {
        assert_fails(fetch(&source(&url, reference)), ErrorKind::InvalidReference, phrase);
    }
    assert_eq!(server.requests().len(), 0);

    let fetcher = Fetcher::default();
    for (url, kind, phrase) in [
        ("ssh://git:hunter2@localhost/app.git", ErrorKind::Authentication, "`known_hosts`"),
        ("ssh://git:hunter2@localhost:team/app.git", ErrorKind::InvalidUrl, "a slash before the path"),
        ("me@example.com:hunter2@localhost/app.git", ErrorKind::InvalidUrl, "is invalid"),
        ("git@localhost:team/app.git", ErrorKind::Authentication, "ssh://localhost/team/app.git"),
        ("file:///srv/app.git", ErrorKind::Unsupported, "file://"),
        ("ftp://localhost/app.git", ErrorKind::InvalidUrl, "\"ftp\""),
        ("localhost/app.git", ErrorKind::InvalidUrl, "no scheme"),
        ("https://user:hunter2/x@localhost/app.git", ErrorKind::InvalidUrl, "percent-encoded"),
    ] {
        assert!(!assert_fails(fetcher.git(&main_of(url)), kind, phrase).contains("hunter2"));
    }
}

#[test]
fn a_sha256_repository_is_refused_by_name() {
    let server = GitServer::start();
    let repository = server.repository("other");
    repository.git_on_server(&["init", "--bare", "--object-format=sha256", "../app.git"]);
    for url in in_every_protocol(&server) {
        assert_fails(fetch(&main_of(&url)), ErrorKind::Unsupported, "sha256");
    }
}
