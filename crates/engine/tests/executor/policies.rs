//! Writes that depend on the live object: rebasing, yielding fields, replacing and recreating.

use std::sync::Arc;

use bowline_manifest::{Digest, Object};
use bowline_plan::{Apply, Arbiter, FieldDispute, Rebase, Recreate, Ruling, Step};
use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT};
use serde_json::json;

use crate::rig::Site;
use crate::steps::*;

fn settings(site: &Site, data: &str) -> Object {
    site.object(&format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: settings}}, data: {data}}}"))
}

/// Rules by the key's name, and keeps the live `token`.
#[derive(Debug)]
struct Rules;

impl Arbiter for Rules {
    fn rule(&self, dispute: &FieldDispute<'_>) -> Ruling {
        match dispute.pointer {
            "/data/taken" => Ruling::Take,
            "/data/quiet" => Ruling::YieldQuietly,
            _ => Ruling::Yield,
        }
    }

    fn digest(&self) -> Digest {
        Digest::of("")
    }
}

impl Rebase for Rules {
    fn rebase(&self, wanted: &Object, live: &Object) -> Result<Object, String> {
        let mut json = wanted.json().clone();
        json["data"]["token"] = live.json()["data"]["token"].clone();
        Object::new(json).map_err(|error| error.to_string())
    }

    fn digest(&self) -> Digest {
        Digest::of("")
    }
}

#[test]
fn fields_of_other_managers_are_taken_or_yielded_as_the_arbiter_rules() {
    let site = Site::new();
    let mut app = site.app();
    let graph = |value: &str| {
        let object = settings(&site, &format!("{{taken: {value}, quiet: {value}, told: {value}, own: {value}}}"));
        in_order([Step::Apply(Apply { arbiter: Some(Arc::new(Rules)), ..plain(&object) })])
    };
    app.deploy(&graph("a"));
    let edit = json!({"data": {"taken": "theirs", "quiet": "theirs", "told": "theirs"}});
    site.admin.patch(CONFIG_MAP, &site.namespace, "settings", edit);

    let outcome = app.deploy(&graph("b"));
    assert_eq!(
        site.get(CONFIG_MAP, "settings")["data"],
        json!({"taken": "b", "quiet": "theirs", "told": "theirs", "own": "b"})
    );
    assert_eq!(outcome.yielded.iter().map(|it| it.field.as_str()).collect::<Vec<_>>(), [".data.told"]);
    site.take_writes();
    site.app().deploy(&graph("b"));
    assert_eq!(site.take_object_writes(), [""; 0]);
}

#[test]
fn a_rebased_value_survives_a_change() {
    let site = Site::new();
    let mut app = site.app();
    let graph =
        |data| in_order([Step::Apply(Apply { rebase: Some(Arc::new(Rules)), ..plain(&settings(&site, data)) })]);
    app.deploy(&graph("{token: first, other: a}"));
    app.deploy(&graph("{token: second, other: b}"));
    assert_eq!(site.get(CONFIG_MAP, "settings")["data"], json!({"token": "first", "other": "b"}));
}

#[test]
fn an_object_is_recreated_on_a_change_and_not_for_being_adopted() {
    let site = Site::new();
    let mut app = site.app();
    let graph = |data| in_order([Step::Apply(Apply { recreate: Recreate::OnChange, ..plain(&settings(&site, data)) })]);
    site.admin.apply(&site.namespace, &settings(&site, "{a: b}").json().to_string());
    let uid = || site.get(CONFIG_MAP, "settings").uid().to_owned();
    let first = uid();
    app.deploy(&graph("{a: b}"));
    assert_eq!(uid(), first);
    assert_eq!(changes(&app.deploy(&graph("{a: c}"))), ["Recreated settings"]);
    assert_ne!(uid(), first);
}

#[test]
fn what_cannot_be_applied_is_replaced_where_the_step_allows_it() {
    let site = Site::new();
    let deployment = |strategy: &str| {
        site.object(&format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{replicas: 0, strategy: {strategy}, \
             selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, \
             spec: {{containers: [{{name: web, image: web}}]}}}}}}}}"
        ))
    };
    site.admin.apply(&site.namespace, &deployment("{rollingUpdate: {maxSurge: 1}}").json().to_string());
    let before = site.get(DEPLOYMENT, "web");
    let graph = |replaces| in_order([Step::Apply(Apply { replaces, ..plain(&deployment("{type: Recreate}")) })]);
    let mut app = site.app();
    assert!(only_failure(&app.run(&graph(false))).cause.contains("rollingUpdate"));

    app.deploy(&graph(true));
    let after = site.get(DEPLOYMENT, "web");
    assert_eq!((after.uid(), &after["spec"]["strategy"]), (before.uid(), &json!({"type": "Recreate"})));
}
