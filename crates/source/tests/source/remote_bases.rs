use std::fmt::Debug;
use std::sync::Arc;

use bowline_manifest::{Answer, Files, RemoteGit, Tree, TreePath};
use bowline_source::{Fetcher, Limits, RemoteBases};
use bowline_testbed::{GitAuth, GitRequest, GitServer};

use crate::stub::{Reply, in_every_protocol, serve};
use crate::support::*;

fn bases() -> RemoteBases {
    RemoteBases::new(Arc::new(Fetcher::new(Limits { remote_file_bytes: 100, ..Limits::default() })), PATIENCE)
}

fn base(bases: &RemoteBases, url: &str, reference: Option<&str>) -> Answer<Tree> {
    let remote =
        RemoteGit { url: url.to_owned(), reference: reference.map(str::to_owned), timeout: None, submodules: true };
    bases.fetch_git(&remote).map(Arc::unwrap_or_clone)
}

#[track_caller]
fn assert_failed<T: Debug>(answer: Answer<T>, phrase: &str) {
    assert!(matches!(&answer, Answer::Failed(reason) if reason.contains(phrase)), "{answer:?}");
}

#[test]
fn a_ref_means_what_it_means_to_git() {
    let server = GitServer::start();
    let repository = repository(&server);
    let first = repository.head();
    repository.write("file", "two").commit("Two");
    repository.annotated_tag("both").tag("cafe");
    repository.write("file", "three").commit("Three");
    repository.git_on_server(&["branch", "both", "main"]);
    for url in in_every_protocol(&server) {
        for (reference, content) in [
            (None, "three"),
            (Some("HEAD"), "three"),
            (Some("main"), "three"),
            (Some("both"), "two"),
            (Some("refs/heads/both"), "three"),
            (Some("tags/both"), "two"),
            (Some("cafe"), "two"),
            (Some(&*first), "one"),
            (Some(&first[..7]), "one"),
        ] {
            assert_eq!(base(&bases(), &url, reference), Answer::Found(tree(&[("file", content)])), "{reference:?}");
        }
        assert_failed(base(&bases(), &url, Some("nothing")), "there is no branch, tag or ref \"nothing\"");
        assert_failed(base(&bases(), &url, Some("000000000")), "is not in the history");
    }
    assert_failed(base(&bases(), "git@localhost:team/app", None), "over SSH are not supported");
    assert_failed(base(&bases(), "file:///srv/app", None), "file://");
}

#[test]
fn a_commit_is_fetched_once_and_kept_only_for_the_same_credentials() {
    let server = GitServer::start();
    let repository = repository(&server);
    let (bases, commit) = (bases(), repository.head());
    server.require(GitAuth::basic("deploy", "hunter2"));
    let url = repository.url().replace("://", "://deploy:hunter2@");
    for reference in [None, Some("main"), Some(&*commit)] {
        assert_eq!(base(&bases, &url, reference), Answer::Found(one()));
    }
    assert_eq!(server.take_requests().into_iter().filter(GitRequest::is_fetch).count(), 1);
    assert_failed(base(&bases, repository.url(), Some(&commit)), "401");

    repository.write("logo.png", "kept").commit("Two");
    assert_eq!(base(&bases, &url, Some("main")), Answer::Found(tree(&[("file", "one"), ("logo.png", "kept")])));
}

#[test]
fn links_are_followed_and_submodules_fetched_unless_turned_off() {
    let server = GitServer::start();
    let repository = repository(&server);
    std::os::unix::fs::symlink("file", repository.path().join("link")).unwrap();
    repository.git(&["add", "link"]);
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},module", repository.head())]);
    repository.git(&["commit", "-m", "Two"]);
    repository.push();
    let tree = base(&bases(), repository.url(), None).optional().unwrap().unwrap();
    assert_eq!(tree.read(&TreePath::parse("link").unwrap()), Answer::Found("one".into()));
    assert_failed(tree.stat(&TreePath::parse("module/base").unwrap()), "module is a Git submodule");

    let (bases, file) = (bases(), TreePath::parse("module/file").unwrap());
    let first = repository.git(&["rev-parse", "HEAD~"]);
    repository.submodule("module", "./", &first);
    assert_eq!(
        base(&bases, repository.url(), None).optional().unwrap().unwrap().read(&file),
        Answer::Found("one".into())
    );
    let without = RemoteGit { url: repository.url().into(), reference: None, timeout: None, submodules: false };
    assert_failed(bases.fetch_git(&without).optional().unwrap().unwrap().read(&file), "submodules are turned off");

    repository.submodule("module", "../late.git", &first);
    let tree = base(&bases, repository.url(), None).optional().unwrap().unwrap();
    assert_eq!(tree.read(&TreePath::parse("file").unwrap()), Answer::Found("one".into()));
    assert_failed(tree.read(&file), "late.git: the server answered 404");
    let late = server.repository("late");
    repository.git(&["push", late.served_path().to_str().unwrap(), "main"]);
    assert!(matches!(base(&bases, repository.url(), None).optional().unwrap().unwrap().read(&file), Answer::Found(_)));
}

#[test]
fn the_timeout_of_a_url_bounds_its_fetch() {
    let server = GitServer::start();
    let repository = repository(&server);
    let fetch = |timeout: &str| {
        let remote = RemoteGit {
            url: repository.url().into(),
            reference: None,
            timeout: Some(timeout.into()),
            submodules: true,
        };
        bases().fetch_git(&remote).map(Arc::unwrap_or_clone)
    };
    assert_failed(fetch("1ns"), "timed out after 1ns");
    for timeout in ["90", "1m30s", "0", "soon"] {
        assert_eq!(fetch(timeout), Answer::Found(one()), "{timeout}");
    }
}

#[test]
fn a_file_by_url_arrives_whole_or_fails() {
    let url = serve(|request| match request.path.as_str() {
        "/moved" => Reply::redirect("/app.yaml?raw=1".into()),
        "/app.yaml?raw=1" => Reply::text(200, "kind: A"),
        "/large" => Reply::text(200, &"x".repeat(101)),
        "/unchanged" => Reply::text(304, ""),
        _ => Reply::text(404, ""),
    });
    let bases = bases();
    assert_eq!(bases.fetch_url(&format!("{url}/moved")), Answer::Found("kind: A".into()));
    assert_failed(bases.fetch_url(&format!("{url}/large")), "more than 100 bytes");
    assert_failed(bases.fetch_url(&format!("{url}/unchanged")), "304");
    assert_failed(bases.fetch_url(&format!("{url}/gone?key=secret")), "/gone: the server answered 404");

    let cut = crate::stub::serve_raw(None, |_, stream| write!(stream, "{}kind", Reply::text(200, "kind: A").head()));
    assert_failed(bases.fetch_url(&cut), "broke off");
}
