//! What the cluster says stays text, and what it keeps secret stays there.

use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_testbed::kinds::{CONFIG_MAP, GIT_REPOSITORY, HELM_RELEASE, KUSTOMIZATION, SECRET};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields};
use serde_json::json;

use super::Page;
use crate::promises::support::value_of;
use crate::{helm, world};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Keeps a copy of every byte that the page fetches.
const RECORD: &str = "window.received = '';
    const plain = fetch;
    window.fetch = async (...request) => {
        const answer = await plain(...request);
        const copy = new TransformStream({transform(bytes, out) {
            window.received += new TextDecoder().decode(bytes);
            out.enqueue(bytes);
        }});
        return new Response(answer.body.pipeThrough(copy), answer);
    };";

#[test]
fn markup_is_shown_as_text_and_no_secret_value_reaches_the_page() {
    let world = helm::with_chart(world());
    let values = ["hush-declared", "hush-edited", "hush-variable", "hush-helm-value", "hush-address"];
    let [declared, edited, variable, helm_value, address] = values;
    let secret = |name: &str, value: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\nstringData: {{word: {value}}}\n---\n")
    };
    world.apply(&secret("variables", variable));
    world.repo.write("app/all.yaml", secret("login", declared) + &config_map("settings", "${word}"));
    world.repo.write("app/note.yaml", config_map("note", "plain"));
    world.deploy("app", "{path: ./app, postBuild: {substituteFrom: [{kind: Secret, name: variables}]}}");
    let released = secret("released", helm_value) + &config_map("valued", "{{ .Values.word }}");
    let values_from = "valuesFrom: [{kind: Secret, name: variables, valuesKey: word, targetPath: word}]";
    world.apply(&helm::manifest(&world, "release", &released, values_from));
    world.wait_for(HELM_RELEASE, "release", Expect::ready());
    let url = world.repo.url().replace("://", &format!("://user:{address}@"));
    world.source("private", &json!({"url": url}).to_string());
    world.reconcile(GIT_REPOSITORY, "private");
    world.kustomization("odd", &json!({"path": MARKUP}).to_string());
    world.wait_for_event(KUSTOMIZATION, "odd", MARKUP);

    world.controller.stop();
    for (secret, config_map) in [("login", "settings"), ("released", "valued")] {
        assert_eq!(value_of(&world, config_map), variable);
        world.patch(SECRET, secret, json!({"stringData": {"word": edited}}));
        world.patch(CONFIG_MAP, config_map, json!({"data": {"value": "other"}}));
    }
    world.patch(CONFIG_MAP, "note", json!({"data": {"value": MARKUP}}));

    let page = Page::prepare(&world, world.cluster.kubeconfig());
    page.preload(RECORD);
    page.browser.open(&page.dashboard.url);
    page.wait_for("tr[data-name=odd]", &[MARKUP]);
    page.show(KUSTOMIZATION, "odd", "events");
    page.wait_for(".facts", &[MARKUP]);
    page.wait_for(".journal", &[MARKUP]);
    page.show(GIT_REPOSITORY, "private", "events");
    page.wait_for(".facts", &["127.0.0.1/"]);
    page.wait_for(".journal", &["GitRepository"]);
    for (kind, unit, secret, config_map) in
        [(HELM_RELEASE, "release", "released", "valued"), (KUSTOMIZATION, "app", "login", "settings")]
    {
        page.show(kind, unit, "objects");
        page.wait_for(".objects tr", &["Secret", secret, "Ready"]);
        page.activate(".tabs a", "Drift");
        page.activate("button", "Compare");
        page.wait_for(".change", &[secret, "*****"]);
        page.wait_for(".change", &[config_map, "*****"]);
    }
    page.wait_for(".change", &["/note", MARKUP]);

    let received = page.run("return received", &[]);
    let received = received.text("");
    assert!(received.contains("/app") && received.contains("*****"), "the recording is incomplete: {received}");
    for value in values.into_iter().chain([world.cluster.token()]) {
        assert!(!received.contains(value) && !received.contains(&BASE64_STANDARD.encode(value)), "{value} was sent");
    }
    page.assert_no_errors();
}
