//! Edits that come back after every repair, and edits that are meant to stand for a while.

use std::time::{Duration, Instant};

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fields, World, eventually};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::support::*;
use crate::world;

const PAUSED_UNTIL: &str = "bowline.dev/paused-until";

/// One field that the manager `operator` wants otherwise than Git.
struct Rival<'a> {
    world: &'a World,
    kind: Kind<'a>,
    name: &'a str,
    pointer: &'a str,
    value: Value,
}

impl Rival<'_> {
    /// Rewrites the field if it has been repaired, and says whether it had.
    fn answer(&self) -> bool {
        let Self { world, kind, name, pointer, value } = self;
        let is_repaired = world.get(*kind, name).pointer(pointer) != Some(value);
        if is_repaired {
            let patch = json!([{"op": "replace", "path": pointer, "value": value}]);
            world.cluster.patch_as("operator", *kind, &world.namespace, name, patch);
        }
        is_repaired
    }

    /// Answers every repair until `app` reports the fight, and returns `app`.
    #[track_caller]
    fn fight_until_reported(&self, field: &str) -> Value {
        let contested = Expect::condition("Contested", "True").reason("FieldContested");
        let contested = contested.message(self.name).message(field).message("operator");
        eventually("the fight to be reported", || {
            self.answer();
            let app = self.world.get(KUSTOMIZATION, "app");
            if contested.is_met_by(&app) { Ok(app) } else { Err(format!("{:#}", app["status"])) }
        })
    }
}

#[test]
fn a_list_that_is_rewritten_after_every_apply_gives_one_condition_and_a_back_off() {
    let world = world();
    // It selects no namespace, so it is never called.
    let webhook = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: hook.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: NAME, name: hook}}
    namespaceSelector: {matchLabels: {selected-by: NAME}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
";
    world.repo.write("webhook.yaml", webhook.replace("NAME", &world.namespace));
    world.deploy("app", "targetNamespace: null");
    let kind = Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    let (pointer, value) = ("/webhooks/0/rules/0/resources", json!(["widgets", "widgets/status"]));
    let rival = Rival { world: &world, kind, name: &world.namespace, pointer, value };

    let app = rival.fight_until_reported("rules");
    assert_eq!(app.items("/status/conditions").iter().filter(|it| it["type"] == "Contested").count(), 1);
    // A lower bound, which a slow machine cannot break: two more repairs have a pause between them.
    rival.answer();
    let started = Instant::now();
    eventually("one more repair", || rival.answer());
    world.repo.write("other.yaml", in_namespace(&config_map("other", "red"), &world.namespace));
    world.roll_out("app");
    assert!(!rival.answer() || started.elapsed() >= Duration::from_secs(5), "there is no back-off");
    delete_unit(&world, "app");
}

#[test]
fn a_fight_does_not_keep_an_old_complaint_about_a_dependency_alive() {
    let world = world();
    world.repo.write("database/a.yaml", deployment("database", "database:1"));
    world.repo.write("app/a.yaml", config_map("settings", "red"));
    world.deploy("database", "{path: ./database, wait: true}");
    world.deploy("app", "{path: ./app, dependsOn: [{name: database}]}");
    world.set_pod_behaviour("unready");
    world.wait(KUSTOMIZATION, "database", |it| it.condition("Ready")["status"] != "True");
    world.repo.write("app/a.yaml", config_map("settings", "blue"));
    world.push("Change the settings");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DependencyNotReady"));

    let rival =
        Rival { world: &world, kind: CONFIG_MAP, name: "settings", pointer: "/data/value", value: json!("green") };
    rival.answer();
    world.set_pod_behaviour("run");
    let app = rival.fight_until_reported("data.value");
    assert!(!app["status"]["conditions"].to_string().contains("DependencyNotReady"), "{app:#}");
}

#[test]
fn a_paused_object_keeps_its_edit_visibly_until_the_pause_ends() {
    let world = world();
    let write = |value| world.repo.write("all.yaml", config_map("fixed", value) + &config_map("other", value));
    write("red");
    world.deploy("app", "");
    await_a_run(&world, "fixed");
    let reverted = wait_for_reason(&world, "DriftReverted", "data.value");
    let command = format!("bowline pause ConfigMap/fixed -n {} --for 30m", world.namespace);
    assert!(reverted["type"] == "Warning" && reverted.text("/message").contains(&command), "{reverted:#}");

    let pause =
        json!({"metadata": {"annotations": {PAUSED_UNTIL: "2999-01-01T00:00:00Z"}}, "data": {"value": "by hand"}});
    world.kubectl(&["patch", "configmap/fixed", "--patch", &pause.to_string()]).success();
    let paused = Expect::condition("Paused", "True").reason("PausedByHand").message("2999-01-01");
    world.wait_for(KUSTOMIZATION, "app", paused.clone().message(&id(&world, CONFIG_MAP, "fixed")));
    write("blue");
    assert!(paused.is_met_by(&world.roll_out("app")));
    assert_eq!(["fixed", "other"].map(|name| value_of(&world, name)), ["by hand", "blue"]);

    let soon = Timestamp::now() + SignedDuration::from_secs(2);
    annotate(&world, CONFIG_MAP, "fixed", PAUSED_UNTIL, soon.to_string());
    world.wait(CONFIG_MAP, "fixed", |it| it["data"]["value"] == "blue");
    assert!(Timestamp::now() >= soon);
    world.wait(KUSTOMIZATION, "app", |it| it.condition("Paused").is_null());
}
