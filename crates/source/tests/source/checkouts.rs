//! Submodules, sparse checkouts and includes.

use bowline_manifest::Tree;
use bowline_source::{Checkout, Error, ErrorKind, Fetcher, GitSource, Limits, include};
use bowline_testbed::{GitAuth, GitServer};

use crate::ssh::Rig;
use crate::support::*;

fn check_out_with(fetcher: &Fetcher, source: &GitSource, sparse: &[&str]) -> Result<Vec<String>, Error> {
    let mut remote = fetcher.git(source)?;
    let revision = remote.resolve()?;
    let checkout = Checkout { submodules: true, sparse: sparse.iter().map(ToString::to_string).collect() };
    let tree = remote.check_out(&revision, &checkout)?;
    Ok(tree.iter().map(|(path, _)| path.to_string()).filter(|path| !path.ends_with(".gitmodules")).collect())
}

fn check_out(source: &GitSource, sparse: &[&str]) -> Result<Vec<String>, Error> {
    check_out_with(&Fetcher::default(), source, sparse)
}

#[test]
fn submodules_nest_and_stay_at_their_commits() {
    let rig = Rig::start();
    let (library, leaf) = (rig.git.repository("team/library"), rig.git.repository("team/leaf"));
    leaf.write("leaf", "leaf").commit("Leaf");
    library.write("library", "library").commit("Library");
    library.submodule("deep/leaf", "../leaf.git", &leaf.head());
    rig.repository.submodule("vendor/a \"b\" #c", "../team/library.git", &library.head());
    leaf.write("later", "later").commit("Later");
    rig.repository.submodule("absolute", leaf.url(), &leaf.head());

    let all =
        ["absolute/later", "absolute/leaf", "file", "vendor/a \"b\" #c/deep/leaf/leaf", "vendor/a \"b\" #c/library"];
    let (http, ssh) = (main_of(rig.repository.url()), rig.source(&rig.url, &[]));
    for source in [&http, &ssh, &rig.source(&rig.url.replace("git@", "old@"), &[])] {
        assert_eq!(check_out(source, &[]).unwrap(), all);
    }
    assert_eq!(fetch(&http).unwrap().iter().count(), 2);

    rig.git.take_requests();
    assert_eq!(check_out(&http, &["absolute/leaf"]).unwrap(), ["absolute/leaf"]);
    assert!(!rig.git.take_requests().iter().any(|request| request.path.contains("library")));
    let small = Fetcher::new(Limits { entries: 9, ..Limits::default() });
    assert_fails(check_out_with(&small, &http, &[]), ErrorKind::LimitExceeded, "9 files and directories");
}

#[test]
fn credentials_reach_only_submodules_of_the_same_origin() {
    let (server, elsewhere) = (GitServer::start(), GitServer::start());
    let (app, near, far) = (repository(&server), server.repository("near"), repository(&elsewhere));
    near.write("near", "near").commit("Near");
    app.submodule("near", near.url(), &near.head());
    app.submodule("far", far.url(), &far.head());
    server.require(GitAuth::basic("me", "hunter2"));
    let in_url = main_of(&app.url().replace("://", "://me:hunter2@"));
    for source in [&main_with(app.url(), &[("username", "me"), ("password", "hunter2")]), &in_url] {
        assert_eq!(check_out(source, &[]).unwrap(), ["far/file", "file", "near/near"]);
    }
    elsewhere.require(GitAuth::basic("me", "hunter2"));
    let message = assert_fails(check_out(&in_url, &[]), ErrorKind::Authentication, "in the submodule far");
    assert!(message.contains("only to the repository's own server") && !message.contains("hunter2"), "{message}");
    assert!(elsewhere.requests().iter().all(|request| request.authorization.is_none()));

    for (url, commit, kind, phrase) in [
        ("git@localhost:app.git", far.head(), ErrorKind::Authentication, "needs an SSH key"),
        (&*format!("file://{}", far.path().display()), far.head(), ErrorKind::NotFound, "file://"),
        ("../near.git", "1".repeat(40), ErrorKind::NotFound, "push the commit"),
    ] {
        app.submodule("far", url, &commit);
        assert_fails(check_out(&in_url, &[]), kind, phrase);
    }
}

#[test]
fn a_repository_that_holds_itself_comes_to_an_end() {
    let server = GitServer::start();
    let repository = repository(&server);
    let (fetcher, main) = (Fetcher::default(), main_of(repository.url()));
    for _ in 0..10 {
        repository.submodule("again", "./", &repository.head());
    }
    assert_eq!(check_out_with(&fetcher, &main, &[]).unwrap().len(), 11);
    repository.submodule("again", "./", &repository.head());
    assert_fails(check_out_with(&fetcher, &main, &[]), ErrorKind::LimitExceeded, "10 levels of submodules");
}

#[test]
fn a_sparse_checkout_keeps_prefixes_that_must_exist() {
    let server = GitServer::start();
    let repository = repository(&server);
    repository.write("app/a", "").write("apps/b", "").write("infra/x/c", "").write("infra/y/d", "").commit("Files");
    let main = main_of(repository.url());
    assert_eq!(check_out(&main, &["./infra/x", "file"]).unwrap(), ["file", "infra/x/c"]);
    assert_eq!(check_out(&main, &["app"]).unwrap(), ["app/a", "apps/b"]);
    assert_eq!(check_out(&main, &["app/"]).unwrap(), ["app/a"]);
    assert_eq!(check_out(&main, &["./"]).unwrap().len(), 5);
    for missing in ["ap", "infra/z", "../app", "/app", "file/"] {
        assert_fails(check_out(&main, &["app", missing]), ErrorKind::NotFound, &format!("has no {missing:?}"));
    }
}

#[test]
fn an_include_stays_inside_and_overwrites_no_folder() {
    let (own, other) = (tree(&[("app/a", "own")]), tree(&[("base/a", "other"), ("base/x/b", "b"), ("based", "")]));
    let copy = |from, to| include(&own, &other, from, to, &Limits::default());
    assert_eq!(
        copy("./base/", "app/base"),
        Ok(tree(&[("app/a", "own"), ("app/base/a", "other"), ("app/base/x/b", "b")]))
    );
    assert_eq!(copy("base/a", "/app/a"), Ok(tree(&[("app/a", "other")])));
    assert_eq!(include(&own, &Tree::default(), "", "empty", &Limits::default()), Ok(own.clone()));
    for (from, to, phrase) in [
        ("../base", "x", "outside the source"),
        ("base", "app/../../x", "outside the source"),
        ("bas", "x", "has no bas"),
        ("base", "app", "app/a collides"),
        ("base", "app/a/in", "collides"),
        ("based", "app", "app collides"),
        ("based", "", "collides"),
    ] {
        assert_fails(copy(from, to), ErrorKind::NotFound, phrase);
    }
    let limited = include(&own, &other, "", "x", &Limits { entries: 3, ..Limits::default() });
    assert_fails(limited, ErrorKind::LimitExceeded, "3 files");
}
