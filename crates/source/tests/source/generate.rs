//! What an ArtifactGenerator copies, and where to.

use std::collections::BTreeMap;

use bowline_manifest::{Tree, TreePath};
use bowline_source::{Artifact, GenerateError, Generated, Generator, Limits};
use serde_json::{Value, json};

use crate::support::tree;

fn repository() -> Tree {
    let paths =
        "top.yaml apps/a.yaml apps/README.md apps/web/w.yaml apps/web/testdata/t.yaml apps/db/d.yaml apps/.hidden";
    tree(&paths.split(' ').map(|path| (path, path)).collect::<Vec<_>>())
}

fn generate_within(source: &Tree, mut spec: Value, limits: &Limits) -> Result<Vec<Generated>, GenerateError> {
    spec["sources"] = json!([{"alias": "repo", "kind": "GitRepository", "name": "repo"}]);
    Generator::new(serde_json::from_value(spec).unwrap())?.build(&BTreeMap::from([("repo", source)]), limits)
}

fn generate(source: &Tree, spec: Value) -> Result<Vec<Generated>, GenerateError> {
    generate_within(source, spec, &Limits::default())
}

fn copy(source: &Tree, operations: Value) -> Result<Artifact, GenerateError> {
    generate(source, json!({"artifacts": [{"name": "out", "copy": operations}]}))?.remove(0).artifact
}

fn step(from: &str, to: &str) -> Value {
    json!({"from": format!("@repo/{from}"), "to": format!("@artifact/{to}")})
}

fn with(mut step: Value, field: &str, value: Value) -> Value {
    step[field] = value;
    step
}

fn paths(artifact: &Artifact) -> String {
    artifact.tree.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>().join(" ")
}

fn only_file(artifact: &Artifact) -> String {
    assert_eq!(artifact.tree.iter().count(), 1);
    artifact.tree.iter().map(|(_, content)| String::from_utf8_lossy(content)).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, GenerateError>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message}");
}

#[test]
fn files_folders_and_patterns_land_where_flux_puts_them() {
    for (from, to, expected) in [
        ("top.yaml", "x/y.yaml", "x/y.yaml"),
        ("top.yaml", "x/", "x/top.yaml"),
        ("./top.yaml", "", "top.yaml"),
        ("apps/web", "x", "x/web/testdata/t.yaml x/web/w.yaml"),
        ("apps/web/", "x/", "x/web/testdata/t.yaml x/web/w.yaml"),
        ("apps/web/**", "x/", "x/testdata/t.yaml x/w.yaml"),
        ("apps/web/*", "x/", "x/apps/web/testdata/t.yaml x/apps/web/w.yaml"),
        ("apps/*.yaml", "x", "x/apps/a.yaml"),
        ("apps/**/*.yaml", "", "apps/db/d.yaml apps/web/w.yaml"),
        ("apps/d?/**", "", "apps/db/d.yaml"),
        ("apps/.*", "", "apps/.hidden"),
    ] {
        assert_eq!(paths(&copy(&repository(), json!([step(from, to)])).unwrap()), expected, "{from} to {to}");
    }
    for everything in ["", "**"] {
        assert_eq!(*copy(&repository(), json!([step(everything, "")])).unwrap().tree, repository());
    }
}

#[test]
fn later_copies_overwrite_and_enter_the_folders_of_earlier_ones() {
    let overwritten = copy(&repository(), json!([step("top.yaml", "x"), step("apps/a.yaml", "x")])).unwrap();
    assert_eq!(only_file(&overwritten), "apps/a.yaml");
    let entered = copy(&repository(), json!([step("apps/db/**", "x"), step("top.yaml", "x")])).unwrap();
    assert_eq!(paths(&entered), "x/d.yaml x/top.yaml");
}

#[test]
fn exclusions_match_from_the_root_from_the_folder_and_by_name() {
    for (exclude, expected) in [
        (json!(["*.md", ".*", "**/testdata/**"]), "a.yaml db/d.yaml web/w.yaml"),
        (json!(["web/**", "apps/db", "[!a]*.md", ".hidden"]), "a.yaml"),
        (json!(["{testdata,{db,READ*}}", "**/[aw].yaml"]), ".hidden"),
        (json!(["apps/*/*.yaml", "/a.yaml", r"\*"]), ".hidden README.md a.yaml web/testdata/t.yaml"),
    ] {
        let copied = copy(&repository(), json!([with(step("apps/**", ""), "exclude", exclude.clone())]));
        assert_eq!(paths(&copied.unwrap()), expected, "{exclude}");
    }
    let folder = copy(&repository(), json!([with(step("apps/web", ""), "exclude", json!(["testdata/*", "web"]))]));
    assert_eq!(paths(&folder.unwrap()), "web/w.yaml");
}

#[test]
fn what_flux_ignores_by_default_is_left_out() {
    let source = tree(&[("logo.png", ""), (".sourceignore", "*.yaml\n"), ("a.yaml", ""), ("b/.sops.yaml", "")]);
    assert_eq!(paths(&copy(&source, json!([step("", "")])).unwrap()), ".sourceignore a.yaml");
}

#[test]
fn a_copy_that_cannot_be_done_is_an_error_and_never_an_empty_artifact() {
    let excluding = |patterns| with(step("apps/db/**", ""), "exclude", patterns);
    for (operations, part) in [
        (json!([step("gone", "")]), "cannot copy @repo/gone to @artifact/: the source has no gone"),
        (json!([step("gone/**", "")]), "nothing matches"),
        (json!([excluding(json!(["*.yaml"]))]), "all that matches is excluded"),
        (json!([excluding(json!(["{a"]))]), "malformed"),
        (json!([excluding(json!(["{a,b}".repeat(40)]))]), "too large"),
        (json!([step("apps/[", "")]), "malformed"),
        (json!([step("../x", "")]), "outside the source"),
        (json!([step("top.yaml", "../x")]), "outside the artifact"),
        (json!([step("top.yaml", "x"), step("top.yaml", "x/y")]), "x would be both a file and a folder"),
        (json!([step("apps/db", "x/top.yaml"), step("top.yaml", "x/")]), "both a file and a folder"),
        (json!([{"from": "@other/x", "to": "@artifact/"}]), "no source has the alias \"other\""),
        (json!([with(step("apps", ""), "strategy", json!("Extract"))]), "cannot be extracted"),
    ] {
        assert_refused(copy(&repository(), operations), part);
    }
}

#[test]
fn merging_joins_mappings_and_replaces_all_else() {
    let merge = |overlay: &[u8]| {
        let base = &b"a: {kept: 1, list: [1, 2], set: 1}\nb: {c: 1}\n"[..];
        let files = [("base.yaml", base), ("over.yaml", overlay)];
        let source: Tree =
            files.map(|(path, text)| (TreePath::parse(path).unwrap(), text.to_vec().into())).into_iter().collect();
        copy(
            &source,
            json!([step("base.yaml", "v.yaml"), with(step("over.yaml", "v.yaml"), "strategy", json!("Merge"))]),
        )
    };
    let expected = "a:\n  kept: 1\n  list:\n  - 3\n  set: 3\nb: null\n";
    assert_eq!(only_file(&merge(b"a: {list: [3], set: 2}\n---\n---\na: {set: 3}\nb: null\n").unwrap()), expected);
    assert_eq!(only_file(&merge(b"\xef\xbb\xbfa:\r\n  list: [3]\r\n  set: 3\r\nb: null").unwrap()), expected);
    assert_refused(merge(b"a: 1\n---\n- 1\n"), "over.yaml:3: only mappings");
    assert_refused(merge(b"a: [\n"), "over.yaml");

    let first = copy(&repository(), json!([with(step("top.yaml", ""), "strategy", json!("Merge"))]));
    assert_eq!(only_file(&first.unwrap()), "top.yaml");
}

fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Artifact { tree: tree(files).into() }.write_tarball(&mut bytes).unwrap();
    bytes
}

#[test]
fn archives_are_extracted_at_any_depth_and_within_the_limits() {
    let files = [
        ("a.tgz", archive(&[("one/Chart.yaml", &"x".repeat(40_000))])),
        ("deep/er/b.TAR.GZ", archive(&[("two/Chart.yaml", "")])),
        ("deep/notes.txt", Vec::new()),
        ("bad.tgz", b"text".to_vec()),
    ];
    let source: Tree = files.into_iter().map(|(path, bytes)| (TreePath::parse(path).unwrap(), bytes.into())).collect();
    let extract = |from| json!([with(step(from, "c"), "strategy", json!("Extract"))]);
    assert_eq!(paths(&copy(&source, extract("a.tgz")).unwrap()), "c/one/Chart.yaml");
    assert_eq!(paths(&copy(&source, extract("deep/**")).unwrap()), "c/two/Chart.yaml");
    assert_refused(copy(&source, extract("**/*.tgz")), "bad.tgz: the archive is not compressed");

    let artifacts = ["a", "b", "c"].map(|name| json!({"name": name, "copy": extract("a.tgz")}));
    let limits = Limits { unpacked_bytes: 100_000, ..Limits::default() };
    let mut made = generate_within(&source, json!({"artifacts": artifacts}), &limits).unwrap();
    assert_refused(made.remove(2).artifact, "more than 100000 bytes of generated files");
    assert!(made.iter().all(|it| it.artifact.is_ok()));
}

#[test]
fn a_path_pattern_makes_artifacts_for_each_folder() {
    let spec = |pattern: &str, name: &str| {
        let copy = json!([step("apps/{app}/env-{env}/**", "{env}/")]);
        json!({"pathPattern": format!("@repo/{pattern}"), "artifacts": [{"name": name, "copy": copy}]})
    };
    let source = tree(&[("apps/Web/env-prod/a", ""), ("apps/Web/env-test/b", ""), ("apps/db/env-file", "")]);
    let made = generate(&source, spec("apps/{app}/env-{env}", "{app}-{env}")).unwrap();
    let made: Vec<_> =
        made.into_iter().map(|it| json!([it.spec.name, it.labels, paths(&it.artifact.unwrap())])).collect();
    assert_eq!(
        made,
        [
            json!(["web-prod", {"app": "web", "env": "prod"}, "prod/a"]),
            json!(["web-test", {"app": "web", "env": "test"}, "test/b"])
        ]
    );
    for (pattern, name, part) in [
        ("apps/{app}/env-{env}", "{app}", "apps/Web/env-prod and apps/Web/env-test both make web"),
        ("apps/{app}/env-{env}", "{app}_{env}", "\"web_prod\" cannot name an artifact"),
        ("apps/{app}", "{app}", "uses {env}"),
        ("apps/{app}/{app}", "a", "appears twice"),
        ("apps/{app", "a", "do not pair up"),
        ("apps/{a-b}", "a", "must be letters"),
        ("apps/{app}/env{env}", "a", "\"-prod\", of the folder apps/Web/env-prod"),
    ] {
        assert_refused(generate(&source, spec(pattern, name)), part);
    }
}

#[test]
fn a_spec_at_odds_with_itself_is_refused() {
    let artifact = |name| json!({"name": name, "copy": [step("", "")]});
    for (artifacts, part) in [
        (json!([artifact("a"), artifact("a")]), "two artifacts have the name"),
        (json!([artifact("{app}")]), "cannot name an artifact"),
        (json!([with(artifact("a"), "revision", json!("@other"))]), "no source has the alias \"other\""),
    ] {
        assert_refused(generate(&repository(), json!({"artifacts": artifacts})), part);
    }
}
