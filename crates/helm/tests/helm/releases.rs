//! What a release is made from, beyond the text that `helm template` prints.

use bowline_helm::{HookEvent, KindOrder, Values, crds, manifest_text, parse_manifest_text};
use serde_json::json;

use crate::{load, ours, tree};

#[test]
fn hooks_notes_and_the_stored_manifest() {
    let rendered = ours(&tree(include_str!("charts/manifests.txt")), &[]).unwrap();
    let [probe, migrate] = &rendered.hooks[..] else { panic!("{:?}", rendered.hooks) };
    assert_eq!((&probe.events[..], probe.weight), (&[HookEvent::Test][..], 0));
    assert_eq!((&migrate.events[..], migrate.weight), (&[HookEvent::PreInstall, HookEvent::PostUpgrade][..], -5));
    assert_eq!(migrate.delete_policies, ["hook-succeeded", "before-hook-creation"]);
    assert!(rendered.warnings[0].to_string().contains("Secret/old is left out"));
    assert_eq!(rendered.notes, "Hello, release-name.\n");
    assert!(!rendered.is_volatile);

    let stored = parse_manifest_text(&manifest_text(&rendered.manifests)).unwrap();
    let mut kinds: Vec<&str> = stored.iter().map(|manifest| manifest.kind.as_str()).collect();
    kinds.retain(|kind| !kind.is_empty());
    kinds.sort_by(|a, b| KindOrder::Uninstall.compare(a, b));
    assert_eq!(kinds, ["Service", "Deployment", "Deployment", "Namespace", "Apple", "Zebra"]);
    assert_eq!(stored.first(), rendered.manifests.first());
    assert_eq!(stored.last(), rendered.manifests.last());
}

#[test]
fn a_manifest_holds_any_number_of_objects() {
    let chart = tree(
        "-- templates/a --\n# none\n---\nkind: List\nitems:\n- {kind: A, metadata: {}}\n- kind: B\n  metadata: {}\n  \
         text: |\n    line\n---\nkind: Z\n",
    );
    let manifests = ours(&chart, &[]).unwrap().manifests;
    assert!(manifests[0].objects().unwrap().is_empty());
    let objects = manifests[1].objects().unwrap();
    assert_eq!((objects[0].kind(), &objects[1].json()["text"]), ("A", &json!("line\n")));
    assert!(
        manifests[2].objects().unwrap_err().to_string().starts_with("app/templates/a: the document has no metadata")
    );
}

#[test]
fn the_record_has_only_what_is_enabled() {
    let chart = tree(include_str!("charts/subcharts.txt"));
    let rendered = ours(&chart, &["--set=old.enabled=false"]).unwrap();
    let dependencies = &serde_json::to_value(&rendered.metadata).unwrap()["dependencies"];
    assert_eq!(dependencies[1], json!({"name": "common", "version": ">=0.1", "repository": "", "enabled": true}));
    assert_eq!(dependencies[0]["import-values"][0], json!({"child": "exports.public", "parent": "."}));
    assert_eq!(rendered.default_values.to_json()["imported"], json!({"net": {"port": 5432}}));

    let sources = |values: &[u8]| -> Vec<String> {
        let found = crds(&load(&chart).unwrap(), &Values::parse("values", values).unwrap()).unwrap();
        found.into_iter().map(|crd| crd.source).collect()
    };
    assert_eq!(sources(b""), ["app/crds/a.yaml", "app/charts/db/crds/b.json"]);
    assert_eq!(sources(b"db: {enabled: no}"), ["app/crds/a.yaml"]);
}

#[test]
fn randomness_is_fresh_and_reported() {
    let render = |call: &str| ours(&tree(&format!("-- templates/a --\n# {{{{ {call} }}}}")), &[]).unwrap();
    let [first, second] = ["randAlphaNum 30"; 2].map(render);
    assert_ne!(first.manifests, second.manifests);
    assert!(first.is_volatile && render("now").is_volatile);
}
