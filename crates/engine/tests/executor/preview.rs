//! A preview says what the run then does, and writes nothing.

use bowline_manifest::Object;
use bowline_plan::{Hold, Preview, Prospect};
use bowline_testbed::kinds::{CONFIG_MAP, NAMESPACE};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{parse_yaml, unique_name};

use crate::rig::Site;
use crate::steps::*;

fn prospects(preview: &Preview) -> Vec<String> {
    preview.effects.iter().map(|effect| format!("{:?} {}", effect.prospect, effect.object.name)).collect()
}

#[test]
fn a_preview_foretells_the_run_and_writes_nothing() {
    let site = Site::new();
    let mut app = site.app();
    let settings = |name, value| site.object(&config_map(name, value));
    let [same, dropped, rerun] = ["same", "dropped", "rerun"].map(|name| settings(name, "red"));
    app.deploy(&in_order([apply(&same), apply(&dropped), apply(&settings("edited", "red")), hook(&rerun)]));
    site.admin.apply(&site.namespace, &config_map("foreign", "red"));
    site.take_writes();

    let wanted = ["edited", "added", "foreign"].map(|name| apply(&settings(name, "green")));
    let mut graph =
        in_order(wanted.into_iter().chain([apply(&same), delete_by_name(&rerun), hook(&rerun), prune(&dropped)]));
    graph.conventions.reports_adoption = true;
    let preview = app.preview(&graph);
    let expected =
        ["Update edited", "Create added", "Adopt foreign", "Unchanged same", "Recreate rerun", "Delete dropped"];
    assert_eq!(prospects(&preview), expected);
    let data = |object: &Option<Object>| object.as_ref().unwrap().json()["data"].clone();
    assert_eq!(data(&preview.effects[0].live), settings("edited", "red").json()["data"]);
    assert_eq!(data(&preview.effects[0].result), settings("edited", "green").json()["data"]);
    app.close().unwrap();
    assert_eq!(site.take_writes(), [""; 0]);

    let done =
        ["Configured edited", "Created added", "Adopted foreign", "Deleted rerun", "Created rerun", "Deleted dropped"];
    assert_eq!(changes(&app.deploy(&graph)), done);
}

#[test]
fn a_preview_shows_refusals_beside_the_other_effects() {
    let site = Site::new();
    let bad = site.object("{apiVersion: v1, kind: ConfigMap, metadata: {name: bad}, data: {'a b': c}}");
    let preview = site.app().preview(&in_order([apply(&bad), apply(&site.object(&config_map("good", "red")))]));
    assert_eq!(prospects(&preview), ["Create good"]);
    assert_eq!(preview.failures.iter().map(|it| it.origin.as_deref()).collect::<Vec<_>>(), [Some("bad.yaml:7")]);
}

#[test]
fn a_namespace_is_foreseen_to_go_unless_it_has_what_is_not_going() {
    let (site, name) = (Site::new(), unique_name("previewed"));
    let mut app = site.app();
    let namespace = format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    let namespace = Object::new(parse_yaml(&namespace).remove(0)).unwrap();
    let mut inside = site.object(&config_map("inside", "red"));
    inside.set_metadata("namespace", Some(name.as_str().into()));
    app.deploy(&in_order([apply(&namespace), apply(&inside)]));

    let removal = in_order([prune(&inside), prune(&namespace)]);
    let mut verdict = || app.preview(&removal).effects.pop().unwrap().prospect;
    assert_eq!(verdict(), Prospect::Delete);
    site.admin.apply(&name, &config_map("foreign", "red"));
    assert!(matches!(verdict(), Prospect::Hold(Hold::Contents { .. })));
    assert!(site.admin.find(CONFIG_MAP, &name, "inside").is_some() && site.admin.find(NAMESPACE, "", &name).is_some());
}
