//! Behaviour of the API server on which the executor's safety rests.

use bowline_cluster::{Deletion, Error, Write};
use bowline_manifest::Object;
use bowline_testbed::kinds::{CONFIG_MAP, CRD};
use bowline_testbed::manifests::{config_map, widget_definition};
use bowline_testbed::{Kind, unique_name};
use serde_json::json;

use crate::rig::Site;

fn writes() -> [Write<'static>; 2] {
    [Write::by("pin").dry_run(), Write::by("pin")]
}

fn apply_with(site: &Site, object: &Object, field: &str, value: &str, write: Write<'_>) -> Result<Object, Error> {
    let mut object = object.clone();
    object.set_metadata(field, Some(value.into()));
    site.wait(site.cluster.apply(&object, write))
}

/// Runs `check` on a built-in object and on a custom one, which the server handles by other code. Neither exists yet.
fn with_each_sort_of_object(check: impl Fn(&Site, &Object)) {
    let site = Site::new();
    check(&site, &site.object(&config_map("pinned", "red")));

    let group = format!("{}.example", unique_name("pin"));
    site.admin.apply("", &widget_definition(&group));
    site.admin.list(Kind(&format!("{group}/v1"), "Widget"), &site.namespace);
    check(&site, &site.object(&format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: pinned}}}}")));
    site.admin.delete(CRD, "", &format!("widgets.{group}"));
}

#[test]
fn an_apply_at_resource_version_1_only_creates() {
    with_each_sort_of_object(|site, object| {
        let read = || site.wait(site.cluster.get(&object.id())).unwrap();
        for write in writes() {
            assert_eq!(read(), None);
            apply_with(site, object, "resourceVersion", "1", write).unwrap();
        }
        let created = read().expect("the apply creates");
        let mut changed = object.clone();
        changed.set_label("changed", "yes");
        for (object, write) in [object, &changed].into_iter().flat_map(|it| writes().map(|write| (it, write))) {
            let error = apply_with(site, object, "resourceVersion", "1", write).unwrap_err();
            assert!(error.is_conflict(), "{error}");
        }
        assert_eq!(read(), Some(created));
    });
}

#[test]
fn an_apply_with_a_uid_neither_creates_nor_changes_a_namesake() {
    with_each_sort_of_object(|site, object| {
        let read = || site.wait(site.cluster.get(&object.id())).unwrap();
        let create = || site.wait(site.cluster.apply(object, Write::by("pin"))).unwrap();
        let first = create();
        site.wait(site.cluster.delete(&first)).unwrap();
        for write in writes() {
            let error = apply_with(site, object, "uid", first.uid(), write).unwrap_err();
            assert!(error.is_conflict(), "{error}");
        }
        assert_eq!(read(), None);

        let namesake = create();
        for write in writes() {
            let error = apply_with(site, object, "uid", first.uid(), write).unwrap_err();
            assert!(error.is_conflict() || error.to_string().contains("metadata.uid"), "{error}");
        }
        assert_eq!(read(), Some(namesake));
    });
}

#[test]
fn only_the_resource_version_keeps_a_delete_from_taking_a_relabelled_object() {
    let site = Site::new();
    let create =
        || site.wait(site.cluster.apply(&site.object(&config_map("pinned", "red")), Write::by("pin"))).unwrap();
    let read = create();
    site.admin.patch(CONFIG_MAP, &site.namespace, "pinned", json!({"metadata": {"labels": {"owner": "other"}}}));
    assert!(site.wait(site.cluster.delete_unchanged(&read, Default::default())).unwrap_err().is_conflict());
    assert!(site.find(CONFIG_MAP, "pinned").is_some());
    assert_eq!(site.wait(site.cluster.delete(&read)), Ok(Deletion::Gone));

    create();
    assert!(site.wait(site.cluster.delete(&read)).unwrap_err().is_conflict());
    assert!(site.find(CONFIG_MAP, "pinned").is_some());
}
