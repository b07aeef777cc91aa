//! Alerts, commit statuses and webhooks.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_testbed::kinds::{CONFIG_MAP, GIT_REPOSITORY, KUSTOMIZATION, Kind};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Controller, Expect, Fields, Gitea, Inbox, World, eventually, http_send};
use serde_json::{Value, json};

use crate::{binary, world};

const PROVIDER: Kind = Kind("notification.toolkit.fluxcd.io/v1beta3", "Provider");
const ALERT: Kind = Kind("notification.toolkit.fluxcd.io/v1beta3", "Alert");
const RECEIVER: Kind = Kind("notification.toolkit.fluxcd.io/v1", "Receiver");

fn create(world: &World, Kind(api_version, kind): Kind, name: &str, spec: Value) {
    world
        .apply(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}).to_string());
}

fn create_secret(world: &World, name: &str, data: Value) {
    world.apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}).to_string(),
    );
}

/// A Provider with a Secret, and an Alert about every Kustomization, all of one name.
fn create_alert(world: &World, name: &str, type_: &str, secret: Value) {
    create_secret(world, name, secret);
    create(world, PROVIDER, name, json!({"type": type_, "secretRef": {"name": name}}));
    world.wait_for(PROVIDER, name, Expect::ready());
    let sources = json!([{"kind": "Kustomization", "name": "*"}]);
    create(world, ALERT, name, json!({"providerRef": {"name": name}, "eventSources": sources, "summary": "staging"}));
    world.wait_for(ALERT, name, Expect::ready());
}

/// Returns its path.
fn create_receiver(world: &World, mut spec: Value) -> String {
    create_secret(world, "hook", json!({"token": "hook-token"}));
    spec["secretRef"] = json!({"name": "hook"});
    create(world, RECEIVER, "hook", spec);
    world.wait_for(RECEIVER, "hook", Expect::ready()).text("/status/webhookPath").to_owned()
}

#[test]
fn an_alert_is_retried_and_a_failure_is_told_without_the_secret_address() {
    let world = world();
    let (flaky, refusing) = (Inbox::start(&[503, 429]), Inbox::start(&[403; 20]));
    create_alert(
        &world,
        "flaky",
        "generic-hmac",
        json!({"address": flaky.url(), "token": "t", "headers": "X-Team: a"}),
    );
    create_alert(&world, "refusing", "slack", json!({"address": format!("{}/T0/hidden-part", refusing.url())}));
    create(&world, PROVIDER, "other", json!({"type": "opsgenie"}));
    world.wait_for(PROVIDER, "other", Expect::not_ready("Unsupported").message("spec.type: opsgenie"));

    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    let letters = eventually("a letter to be accepted", || Some(flaky.letters()).filter(|it| it.len() >= 3));
    assert_eq!((&letters[0].body, letters[2].status), (&letters[2].body, 200));
    let event: Value = serde_json::from_str(&letters[2].body).unwrap();
    assert_eq!((event.text("/involvedObject/name"), event.text("/severity")), ("app", "info"));
    assert_eq!(
        event["metadata"],
        json!({"revision": format!("main@sha1:{}", world.repo.head()), "summary": "staging"})
    );
    assert!(
        letters[2].headers["x-team"] == "a" && letters[2].headers["x-signature"].as_bytes().starts_with(b"sha256=")
    );

    world.wait_for_event(ALERT, "refusing", "the server answered 403");
    assert!(!world.controller.log().contains("hidden-part"));
}

#[test]
fn a_webhook_is_authenticated_capped_and_filtered_by_a_standby_too() {
    let world = world();
    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    let resources = json!([{"kind": "GitRepository", "name": World::SOURCE}]);
    let spec = json!({"type": "gitlab", "events": ["Push Hook"], "resourceFilter": "req.ref == 'main'", "resources": resources});
    let path = create_receiver(&world, spec);
    let standby = Controller::new(&binary(), world.cluster.kubeconfig(), &world.namespace, &[]);
    standby.restart();
    let post = |path: &str, token, event, body: &str| {
        let headers = [("X-Gitlab-Token", token), ("X-Gitlab-Event", event)];
        http_send("POST", &format!("{}{path}", standby.url()), &headers, body.to_owned()).map(|(status, _)| status).ok()
    };
    let request = || world.get(GIT_REPOSITORY, World::SOURCE).annotation("reconcile.fluxcd.io/requestedAt").to_owned();
    let (before, push) = (request(), r#"{"ref": "main"}"#);
    assert_eq!(post("/hook/guess", "hook-token", "Push Hook", push), Some(404));
    assert_eq!(post(&path, "wrong", "Push Hook", push), Some(400));
    assert_eq!(post(&path, "hook-token", "Issue Hook", push), Some(400));
    assert_eq!(post(&path, "hook-token", "Push Hook", r#"{"ref": "topic"}"#), Some(200));
    // The server may close the connection before the client has sent it all.
    assert!(matches!(post(&path, "hook-token", "Push Hook", &(" ".repeat(4 << 20) + push)), None | Some(413)));
    assert_eq!(request(), before);
    assert_eq!(post(&path, "hook-token", "Push Hook", push), Some(200));
    assert_ne!(request(), before);

    create_secret(&world, "hook", json!({"token": "rotated"}));
    assert_eq!(post(&path, "hook-token", "Push Hook", push), Some(404));
}

#[test]
fn a_push_to_gitea_is_deployed_and_gets_its_commit_status() {
    let (world, gitea) = (world(), Gitea::start());
    let repository = format!("/repos/{}/fleet", Gitea::USER);
    let url = format!("{}/{}/fleet.git", gitea.url(), Gitea::USER);
    gitea.call("POST", "/user/repos", &json!({"name": "fleet", "auto_init": true, "default_branch": "main"}));
    let push = |file: &str, text: &str| {
        let commit =
            gitea.call("POST", &format!("{repository}/contents/{file}"), &json!({"content": STANDARD.encode(text)}));
        commit.text("/commit/sha").to_owned()
    };
    let await_status = |commit: &str, state: &str| {
        eventually(&format!("the state {state}"), || {
            let combined = gitea.call("GET", &format!("{repository}/commits/{commit}/status"), &Value::Null);
            if combined["state"] == state { Ok(combined["statuses"][0].clone()) } else { Err(combined) }
        })
    };
    let first = push("a.yaml", &config_map("a", "red"));
    create_alert(&world, "status", "gitea", json!({"address": url, "token": gitea.token}));
    let path = create_receiver(
        &world,
        json!({"type": "github", "events": ["push"], "resources": [{"kind": "GitRepository", "name": World::SOURCE}]}),
    );
    let config =
        json!({"url": format!("{}{path}", world.controller.url()), "content_type": "json", "secret": "hook-token"});
    gitea.call(
        "POST",
        &format!("{repository}/hooks"),
        &json!({"type": "gitea", "active": true, "events": ["push"], "config": config}),
    );
    create(&world, GIT_REPOSITORY, World::SOURCE, json!({"url": url, "ref": {"branch": "main"}, "interval": "24h"}));
    world.kustomization("app", "");
    await_status(&first, "success");

    let status = await_status(&push("b.yaml", &config_map("b", "red")), "success");
    assert!(world.find(CONFIG_MAP, "b").is_some());
    assert_eq!(status.text("/context"), format!("kustomization/app/{}", &world.get(PROVIDER, "status").uid()[..8]));
    assert_eq!(await_status(&push("c.yaml", "kind: [unclosed"), "failure")["description"], "build failed");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed"));
}
