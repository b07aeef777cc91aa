use std::collections::BTreeMap;

use bowline_manifest::{Tree, TreePath};
use bowline_source::{ErrorKind, Fetcher, GitReference, Limits};
use bowline_testbed::{GitRequest, GitServer, Repository};
use bytes::Bytes;

use crate::stub::{Reply, in_every_protocol, relay, serve};
use crate::support::*;

/// Files so much alike that Git sends most as deltas, some with copies of 64 KiB.
fn similar_files(repository: &Repository) -> Tree {
    let mut random = fastrand::Rng::with_seed(1);
    let mut content: Vec<u8> = std::iter::repeat_with(|| random.alphanumeric() as u8).take(150_000).collect();
    let mut files = BTreeMap::from([("empty".to_owned(), Vec::new())]);
    for index in 0..12 {
        let at = random.usize(..content.len());
        content.splice(at..at, format!("change {index}").bytes());
        files.insert(format!("d{}/na\u{ef}ve {index}.yaml", index % 3), content.clone());
    }
    for (path, content) in &files {
        repository.write(path, content);
    }
    repository.commit("Files");
    files.into_iter().map(|(path, content)| (TreePath::parse(&path).unwrap(), Bytes::from(content))).collect()
}

#[test]
fn deltas_are_resolved_whichever_capabilities_the_server_lacks() {
    let server = GitServer::start();
    let expected = similar_files(&server.repository("app"));
    // The files hold 1.8 MB of noise, so only a pack of deltas fits.
    let fetcher = Fetcher::new(Limits { pack_bytes: 300_000, ..Limits::default() });
    assert!(fetch_with(&fetcher, &main_of(&format!("{}/app.git", server.url()))).unwrap() == expected);
    for capability in ["ofs-delta", "side-band-64k", "side-band", "shallow", "no-progress", "multi_ack"] {
        let relay = relay(&server);
        let url = serve(move |mut request| {
            request.headers.remove("git-protocol");
            let mut reply = relay(&request);
            if request.method == "GET" {
                reply.body =
                    String::from_utf8(reply.body).unwrap().replace(capability, &capability.to_uppercase()).into();
            }
            reply
        });
        assert!(fetch_with(&fetcher, &main_of(&format!("{url}/app.git"))).unwrap() == expected, "{capability}");
    }
}

#[test]
fn history_is_not_downloaded() {
    let server = GitServer::start();
    let repository = server.repository("app");
    similar_files(&repository);
    repository.remove("d0").remove("d1").remove("d2").remove("empty").write("file", "one").commit("Small");
    let fetcher = Fetcher::new(Limits { pack_bytes: 2000, ..Limits::default() });
    for url in in_every_protocol(&server) {
        assert_eq!(fetch_with(&fetcher, &main_of(&url)), Ok(one()));
    }
}

#[test]
fn the_resolved_commit_is_fetched_even_if_the_branch_has_moved() {
    let server = GitServer::start();
    let repository = server.repository("app");
    let fetcher = Fetcher::default();
    for url in in_every_protocol(&server) {
        repository.write("file", "one").commit("One");
        let mut remote = fetcher.git(&main_of(&url)).unwrap();
        let revision = remote.resolve().unwrap();
        repository.write("file", "two").commit("Two");
        assert_eq!(remote.fetch(&revision), Ok(one()));
        assert_eq!(fetcher.git(&main_of(&url)).unwrap().fetch(&revision), Ok(one()));
    }
}

#[test]
fn an_old_commit_is_found_where_the_server_does_not_fetch_by_id() {
    let server = GitServer::start();
    let repository = repository(&server);
    let id = repository.head();
    let commit = "commit refs/heads/main\ncommitter T <t@example.com> now\ndata 0\n";
    let history = format!("{commit}from {id}\ndeleteall\n{}", commit.repeat(300));
    git_with_input(&repository, &["fast-import", "--date-format=now"], history.as_bytes());

    let [_, _, v0] = in_every_protocol(&server);
    let (relay, unwanted) = (relay(&server), format!("want {id}"));
    let strict_v2 = serve(move |request| match request.body.contains(&unwanted) {
        true => Reply::text(200, "0013ERR not our ref"),
        false => relay(&request),
    });
    let fetches = |url: &str, branch: Option<&str>| {
        let reference = GitReference::Commit { id: id.clone(), branch: branch.map(str::to_owned) };
        assert_eq!(fetch(&source(url, reference)), Ok(one()));
        server.take_requests().into_iter().filter(GitRequest::is_fetch).count()
    };
    assert_eq!(fetches(&v0, None), 3);
    assert_eq!(fetches(&format!("{strict_v2}/app.git"), Some("main")), 3);
    assert_eq!(fetches(repository.url(), None), 1);
    repository.git_on_server(&["config", "uploadpack.allowReachableSHA1InWant", "true"]);
    assert_eq!(fetches(&v0, None), 1);
}

/// Writes a tree object that `git mktree` might refuse.
fn write_tree(repository: &Repository, entries: &[(&str, &[u8], &str)]) -> String {
    let entry = |(mode, name, id): &(&str, &[u8], &str)| {
        [mode.as_bytes(), b" ", name, b"\0", gix_hash::ObjectId::from_hex(id.as_bytes()).unwrap().as_slice()].concat()
    };
    let object: Vec<u8> = entries.iter().flat_map(entry).collect();
    git_with_input(repository, &["hash-object", "-w", "--literally", "-t", "tree", "--stdin"], &object)
}

fn publish(repository: &Repository, tree: &str) {
    let commit = git_with_input(repository, &["commit-tree", tree], b"Crafted");
    repository.git_on_server(&["update-ref", "refs/heads/main", &commit]);
}

#[test]
fn links_and_submodules_are_dropped_and_unsafe_names_refused() {
    let server = GitServer::start();
    let repository = repository(&server);
    let blob = repository.git(&["rev-parse", "HEAD:file"]);
    let fetch_tree = |entries: &[(&str, &[u8], &str)]| {
        publish(&repository, &write_tree(&repository, entries));
        fetch(&main_of(repository.url()))
    };
    assert_eq!(fetch_tree(&[]), Ok(Tree::default()));
    assert_eq!(
        fetch_tree(&[
            ("100644", b"caf\xe9", &blob),
            ("120000", b"link", &blob),
            ("160000", b"module", &"1".repeat(40)),
            ("100755", b"script", &blob),
        ]),
        Ok(tree(&[("caf\u{fffd}", "one"), ("script", "one")]))
    );
    for name in ["..", ".", "a/b", "/etc", ".Git"] {
        assert_fails(fetch_tree(&[("100644", name.as_bytes(), &blob)]), ErrorKind::Corrupt, "unsafe name");
    }
    assert_fails(fetch_tree(&[("120000", b"a", &blob), ("100644", b"a", &blob)]), ErrorKind::Corrupt, "second entry");
    assert_fails(fetch_tree(&[("100644", &[b'x'; 5000], &blob)]), ErrorKind::LimitExceeded, "in one path");
}

#[test]
fn each_limit_stops_the_fetch() {
    let server = GitServer::start();
    let repository = server.repository("app");
    similar_files(&repository);
    let defaults = Limits::default();
    for (limits, phrase) in [
        (Limits { pack_bytes: 50_000, ..defaults }, "50000 bytes to download"),
        (Limits { unpacked_bytes: 100_000, ..defaults }, "100000 bytes once unpacked"),
        (Limits { unpacked_bytes: 1_000_000, ..defaults }, "1000000 bytes once unpacked"),
        (Limits { entries: 10, ..defaults }, "10 Git objects"),
        (Limits { depth: 0, ..defaults }, "0 levels"),
    ] {
        assert_fails(fetch_with(&Fetcher::new(limits), &main_of(repository.url())), ErrorKind::LimitExceeded, phrase);
    }
}

#[test]
fn a_few_objects_cannot_expand_into_a_huge_tree() {
    let server = GitServer::start();
    let repository = repository(&server);
    let mut id = repository.git(&["rev-parse", "HEAD^{tree}"]);
    for _ in 0..30 {
        id = write_tree(&repository, &[("40000", b"a", &id), ("40000", b"b", &id)]);
    }
    publish(&repository, &id);
    for (limits, phrase) in [
        (Limits { entries: 1000, ..Limits::default() }, "1000 files and directories"),
        (Limits { unpacked_bytes: 50_000, ..Limits::default() }, "50000 bytes once unpacked"),
    ] {
        assert_fails(fetch_with(&Fetcher::new(limits), &main_of(repository.url())), ErrorKind::LimitExceeded, phrase);
    }
}
