//! Helm charts from repositories that real `helm` made, and from the files of other sources.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use bowline_manifest::{Digest, Tree};
use bowline_source::{Cancellation, ChartDraft, ChartIndex, ChartRepository, Error, ErrorKind, Fetcher, Limits};
use bowline_testbed::{ChartServer, Fields, parse_yaml};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::stub::{Reply, serve};
use crate::support::{PATIENCE, assert_fails, tree};

fn anonymous(url: &str) -> ChartRepository {
    ChartRepository::anonymous(url, PATIENCE)
}

fn logged_in(url: &str) -> ChartRepository {
    let secret = [("username".into(), b"me".into()), ("password".into(), b"hunter2".into())].into();
    ChartRepository { secret, ..anonymous(url) }
}

fn download(repository: &ChartRepository, name: &str) -> Result<Bytes, Error> {
    Fetcher::default().find_chart(repository, name, "")?.download()
}

#[test]
fn an_index_in_either_format_leads_to_the_archive_and_is_fetched_once() {
    let (server, fetcher) = (ChartServer::start(), Fetcher::default());
    let archives = ["1.9.0", "1.10.0", "2.0.0-rc.1"].map(|version| fs::read(server.package("shop", version)).unwrap());
    for flags in [&[][..], &["--json", "--url", &server.url()]] {
        server.index(flags);
        let mut repository = anonymous(&server.url());
        let index = fetcher.chart_index(&repository).unwrap();
        assert_eq!(index.digest, Digest::of(fs::read(server.folder().join("index.yaml")).unwrap()));
        repository.index = Some(index.clone());
        assert!(Arc::ptr_eq(&fetcher.chart_index(&repository).unwrap(), &index));
        assert_eq!(server.take_answers(), ["200 index.yaml", "304 index.yaml"]);
        for (range, expected) in [("", 1), ("*", 1), ("~1.9", 0), (">=1.0.0-0", 2), ("2.0.0-rc.1", 2)] {
            assert_eq!(fetcher.find_chart(&repository, "shop", range).unwrap().download().unwrap(), archives[expected]);
        }
        assert_fails(fetcher.find_chart(&repository, "shop", "3.x"), ErrorKind::NotFound, "2.0.0-rc.1, 1.10.0");
        assert_fails(fetcher.find_chart(&repository, "shop", "soon"), ErrorKind::InvalidReference, "\"soon\"");
        assert_fails(fetcher.find_chart(&repository, "other", ""), ErrorKind::NotFound, "no chart named \"other\"");
        assert!(server.take_answers().iter().all(|answer| answer.ends_with(".tgz")));
    }
    let repository = anonymous(&server.url());
    fs::write(server.folder().join("shop-1.10.0.tgz"), &archives[0]).unwrap();
    assert_fails(download(&repository, "shop"), ErrorKind::Corrupt, "but the index states");
    let small = Fetcher::new(Limits { chart_index_bytes: 100, ..Limits::default() });
    assert_fails(small.chart_index(&repository), ErrorKind::LimitExceeded, "100 bytes in its index");

    let cancellation = Cancellation::default();
    cancellation.cancel();
    assert_fails(cancellation.watch(|| fetcher.chart_index(&repository)), ErrorKind::Timeout, "abandoned");

    // What is kept of an index is one that Helm reads.
    fs::write(server.folder().join("index.yaml"), fetcher.chart_index(&repository).unwrap().document()).unwrap();
    let shown =
        server.helm().args(["show", "chart", "shop", "--version=1.9.0", "--repo", &server.url()]).output().unwrap();
    assert!(String::from_utf8_lossy(&shown.stdout).contains("version: 1.9.0"), "{shown:?}");
}

#[test]
fn indexes_that_other_tools_wrote_are_read_and_other_files_are_not() {
    let text = "\u{feff}---\r\nentries:\r\n  empty:\r\n  none: []\r\n  shop:\r\n  - null\r\n  - {description: nameless}\r\n\
        \x20 - &first\r\n    name: shop\r\n    version: 1.10\r\n    appVersion: 1e999\r\n    urls: [a.tgz]\r\n\
        \x20 - {<<: *first, version: v2.0.0+old, created: 2020-01-01T00:00:00.5Z, digest: 1234}\r\n\
        \x20 - {<<: *first, version: 2.0.0+new, created: '2020-01-01T03:00:00+02:00'}\r\n\
        \x20 - {name: shop, version: 0.1.0, urls: null}\r\napiVersion: v1\r\nserverInfo: {}\r\n";
    let index = Some(Arc::new(ChartIndex::read(text.as_bytes()).unwrap()));
    let (fetcher, repository) = (Fetcher::default(), ChartRepository { index, ..anonymous("http://127.0.0.1") });
    let version = |range| fetcher.find_chart(&repository, "shop", range).map(|found| found.version);
    assert_eq!([version("1.10"), version("")].map(Result::unwrap), ["1.10", "2.0.0+new"]);
    assert_fails(version("0.1.0"), ErrorKind::NotFound, "no address");
    assert_fails(fetcher.find_chart(&repository, "empty", ""), ErrorKind::NotFound, "no version");
    for text in ["apiVersion: v1", "apiVersion: v1\nentries:", "\u{feff}{\"apiVersion\": \"v1\", \"entries\": null}"] {
        let document: Value = serde_json::from_slice(&ChartIndex::read(text.as_bytes()).unwrap().document()).unwrap();
        assert_eq!(document, json!({"apiVersion": "v1", "entries": {}}));
    }
    let deep = format!("apiVersion: v1\nother: {}", "[".repeat(100_000));
    for text in
        ["", "<html>Sign in</html>", "entries: {}", "{\"apiVersion\": \"v1\", \"entries\": {", "entries: [1]", &deep]
    {
        assert_fails(ChartIndex::read(text.as_bytes()), ErrorKind::Corrupt, "not the index of a Helm repository");
    }
}

#[test]
fn an_index_may_be_long_but_no_version_in_it() {
    let filler = "x".repeat(1 << 20);
    let version = format!(r#"{{"name": "a", "version": "1.0.0", "urls": ["first", "{filler}"]}}"#);
    let five = [version.as_str(); 5];
    let json = format!(r#"{{"apiVersion": "v1", "entries": {{"a": [{}]}}}}"#, five.join(", "));
    for text in [json, format!("apiVersion: v1\nentries:\n  a:\n  - {}\n", five.join("\n  - "))] {
        let document: Value = serde_json::from_slice(&ChartIndex::read(text.as_bytes()).unwrap().document()).unwrap();
        assert_eq!(document["entries"]["a"][4]["urls"], json!(["first"]));
    }
    let urls = format!("\"{filler}\", ").repeat(5);
    for start in [r#"{"entries": {"a": [{"urls": ["#, "{entries: {a: [{urls: ["] {
        let text = format!("{start}{urls}\"\"]}}]}}}}");
        assert_fails(ChartIndex::read(text.as_bytes()), ErrorKind::LimitExceeded, "without completing");
    }
}

#[test]
fn credentials_stay_with_their_origin_unless_they_are_passed() {
    let (server, storage) = (ChartServer::start(), ChartServer::start());
    let archive = Bytes::from(fs::read(storage.package("shop", "1.0.0")).unwrap());
    storage.index(&["--url", &storage.url()]);
    fs::copy(storage.folder().join("index.yaml"), server.folder().join("index.yaml")).unwrap();
    server.require("me", "hunter2");
    assert_fails(download(&anonymous(&server.url()), "shop"), ErrorKind::Authentication, "no credentials were given");

    // The storage turns away any request that has credentials.
    let repository = logged_in(&server.url());
    assert_eq!(download(&repository, "shop").as_ref(), Ok(&archive));
    let target = storage.url();
    let redirecting = serve(move |request| Reply::redirect(format!("{target}{}", request.path)));
    assert_eq!(download(&logged_in(&redirecting), "shop").as_ref(), Ok(&archive));

    storage.require("me", "hunter2");
    assert_fails(download(&repository, "shop"), ErrorKind::Authentication, "spec.passCredentials");
    let in_url = anonymous(&server.url().replace("://", "://me:hunter2@"));
    for repository in [repository, in_url.clone()] {
        assert_eq!(download(&ChartRepository { pass_credentials: true, ..repository }, "shop").as_ref(), Ok(&archive));
    }
    let passing = ChartRepository { pass_credentials: true, ..logged_in(&redirecting) };
    assert_fails(download(&passing, "shop"), ErrorKind::Authentication, "after a redirect");
    assert!(!assert_fails(download(&in_url, "other"), ErrorKind::NotFound, "other").contains("hunter2"));
}

#[test]
fn a_token_in_the_url_goes_with_relative_links_only() {
    let elsewhere = serve(|request| Reply::text(200, &request.path));
    let url = serve(move |request| match request.path.as_str() {
        "/a/index.yaml?token=t" => {
            let entry = |link: &str| json!([{"name": "n", "version": "1.0.0", "urls": [link]}]);
            let far = entry(&format!("{}/far.tgz", elsewhere.replace("http:", "")));
            let entries = json!({"near": entry("b/near.tgz"), "far": far, "file": entry("file:///chart.tgz")});
            Reply::text(200, &json!({"apiVersion": "v1", "entries": entries}).to_string())
        }
        path => Reply::text(200, path),
    });
    let repository = anonymous(&format!("{url}/a?token=t"));
    assert_eq!(download(&repository, "near").unwrap(), "/a/b/near.tgz?token=t");
    assert_eq!(download(&repository, "far").unwrap(), "/far.tgz");
    assert_fails(download(&repository, "file"), ErrorKind::Corrupt, "not HTTP");
}

/// Sample charts in folders, then other files.
fn source(charts: &[(&str, &str, &str)], more: &[(&str, &str)]) -> Tree {
    let files = charts.iter().flat_map(|(folder, name, version)| {
        ChartServer::sample(name, version).into_iter().map(move |(path, content)| (format!("{folder}/{path}"), content))
    });
    let files: Vec<_> = files.collect();
    tree(&files.iter().map(|(path, content)| (&**path, &**content)).chain(more.iter().copied()).collect::<Vec<_>>())
}

fn with_dependencies(source: &Tree) -> Result<ChartDraft, Error> {
    let mut draft = ChartDraft::from_source(source, "./apps/shop")?;
    draft.add_dependencies(&Fetcher::default(), source, BTreeMap::new()).map(|()| draft)
}

/// The name, version and colour of each chart, as real `helm` renders the archive.
fn rendered(server: &ChartServer, draft: ChartDraft) -> Vec<String> {
    let objects = parse_yaml(&server.template(&draft.package().unwrap().archive));
    let line = |it: &Value| [it.name(), it.text("/data/version"), it.text("/data/colour")].join(" ");
    let mut lines: Vec<_> = objects.iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn dependencies_come_from_the_source_the_chart_and_repositories() {
    let server = ChartServer::start();
    ["1.0.0", "1.1.0", "2.0.0"].iter().for_each(|version| drop(server.package("db", version)));
    server.index(&[]);
    let url = server.url();
    let charts = [("apps/shop", "shop", "1.0.0"), ("lib", "lib", "0.3.0"), ("apps/shop/charts/own", "own", "9.0.0")];
    let needing = |dependencies: &str, more: &[(&str, &str)]| {
        let definition = format!("{{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{dependencies}]}}");
        with_dependencies(&source(&charts, &[&[("apps/shop/Chart.yaml", &*definition)], more].concat()))
    };
    let all = format!(
        "{{name: lib, version: 0.x, repository: 'file://../../lib'}}, {{name: own, version: 9.x, repository: '{url}'}}, \
         {{name: db, alias: a, version: 1.x, repository: '{url}/'}}, {{name: db, alias: b, version: 2.x, repository: '{url}'}}"
    );
    let expected = ["a 1.1.0 red", "b 2.0.0 red", "lib 0.3.0 red", "own 9.0.0 red", "shop 1.0.0 red"];
    assert_eq!(rendered(&server, needing(&all, &[]).unwrap()), expected);
    assert_eq!(server.take_answers(), ["200 index.yaml", "200 db-1.1.0.tgz", "200 db-2.0.0.tgz"]);

    let lock = format!("dependencies: [{{name: db, version: 1.0.0, repository: '{url}'}}]");
    let locked =
        needing(&format!("{{name: db, version: 1.x, repository: '{url}'}}"), &[("apps/shop/Chart.lock", &lock)]);
    assert_eq!(rendered(&server, locked.unwrap())[0], "db 1.0.0 red");
    for (repository, version, kind, phrase) in [
        ("file://../../lib", "1.x", ErrorKind::NotFound, "has the version 0.3.0"),
        ("file://../../../lib", "0.x", ErrorKind::NotFound, "leads outside the source"),
        ("", "0.x", ErrorKind::NotFound, "no chart at"),
        ("@stable", "0.x", ErrorKind::InvalidReference, "give the URL"),
        (&url, "0.x", ErrorKind::NotFound, "cannot add the dependency lib"),
    ] {
        assert_fails(
            needing(&format!("{{name: lib, version: {version}, repository: '{repository}'}}"), &[]),
            kind,
            phrase,
        );
    }
}

#[test]
fn a_chart_is_repackaged_only_to_change_it() {
    let server = ChartServer::start();
    let archive = Bytes::from(fs::read(server.package("shop", "1.0.0")).unwrap());
    let pulled = ChartDraft::from_archive(archive.clone()).unwrap().package().unwrap();
    assert!(pulled.is_original && pulled.archive == archive);
    let paths = ["values.yaml", "./values-blue.yaml", "gone.yaml"].map(String::from);
    let mut draft = ChartDraft::from_archive(archive).unwrap();
    assert_fails(draft.merge_values(&paths, None, false), ErrorKind::NotFound, "\"gone.yaml\"");
    assert_eq!(draft.merge_values(&paths, None, true).unwrap(), paths[..2]);
    draft.set_version("1.0.0+7").unwrap();
    assert_eq!(rendered(&server, draft), ["shop 1.0.0+7 blue"]);

    let more = [("apps/shop/.helmignore", "*-blue.yaml"), ("green.yaml", "colour: green"), ("bad.yaml", "a: [")];
    let source = source(&[("apps/shop", "shop", "1.0.0")], &more);
    let [first, second] = [(); 2].map(|()| with_dependencies(&source).unwrap().package().unwrap());
    assert_eq!(first.archive, second.archive);
    let names: Vec<_> = first.artifact.tree.iter().map(|(path, _)| path.as_str()).collect();
    assert_eq!(names, [".helmignore", "Chart.yaml", "templates/config.yaml", "values.yaml"]);
    let mut draft = with_dependencies(&source).unwrap();
    assert_fails(draft.merge_values(&["bad.yaml".into()], Some(&source), true), ErrorKind::Corrupt, "bad.yaml");
    draft.merge_values(&["apps/shop/values-blue.yaml".into(), "green.yaml".into()], Some(&source), false).unwrap();
    assert_eq!(rendered(&server, draft), ["shop 1.0.0 green"]);
    assert_fails(ChartDraft::from_source(&source, "apps"), ErrorKind::Corrupt, "Chart.yaml is missing");
    assert_fails(ChartDraft::from_source(&source, "green.yaml"), ErrorKind::Corrupt, "not a gzipped archive");
}
