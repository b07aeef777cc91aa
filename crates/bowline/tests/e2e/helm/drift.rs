//! Drift detection.

use bowline_testbed::Expect;
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use serde_json::json;

use super::*;
use crate::promises::support::value_of;

#[test]
fn drift_is_left_reported_or_repaired_as_the_mode_says_and_makes_no_revision() {
    let world = charted_world();
    let exempt =
        with_metadata(&config_map("exempt", "red"), "annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled}");
    let manifests =
        config_map("edited", "red") + &config_map("removed", "red") + &config_map("ignored", "red") + &exempt;
    let mode = |mode: &str| {
        format!("driftDetection: {{mode: {mode}, ignore: [{{paths: [/data/value], target: {{name: ignored}}}}]}}")
    };
    release(&world, &manifests, "");
    for name in ["edited", "ignored", "exempt"] {
        world.cluster.patch_as(
            "kubectl-edit",
            CONFIG_MAP,
            &world.namespace,
            name,
            json!({"data": {"value": "blue", "extra": "x"}}),
        );
    }
    world.delete(CONFIG_MAP, "removed");
    expect(&world, Expect::not_ready("HealthCheckFailed").message("removed"));
    assert!(world.reconcile(HELM_RELEASE, "app").condition("Drifted").is_null());

    declare(&world, &manifests, &mode("warn"));
    let drifted = expect(
        &world,
        Expect::condition("Drifted", "True").message("edited changed (.data.value)").message("removed removed"),
    );
    let message = drifted.condition("Drifted").text("/message");
    assert!(!message.contains("ignored") && !message.contains("exempt"), "{message}");
    assert!(value_of(&world, "edited") == "blue" && world.find(CONFIG_MAP, "removed").is_none());

    declare(&world, &manifests, &mode("enabled"));
    expect(&world, Expect::condition("Drifted", "False"));
    assert_eq!(["removed", "ignored", "exempt"].map(|name| value_of(&world, name)), ["red", "blue", "blue"]);
    assert_eq!(world.get(CONFIG_MAP, "edited")["data"], json!({"value": "red", "extra": "x"}));
    world.patch(CONFIG_MAP, "edited", json!({"data": {"value": "green"}}));
    world.wait(CONFIG_MAP, "edited", |it| it["data"]["value"] == "red");
    assert_eq!(statuses(&world, "app"), ["deployed"]);

    release(&world, &manifests, "{upgrade: {force: true}, values: {again: true}}");
    assert_eq!(world.get(CONFIG_MAP, "edited")["data"], json!({"value": "red"}));
}
