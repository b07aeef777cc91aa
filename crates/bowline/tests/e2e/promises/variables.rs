//! Scripts and dashboards that are full of dollar signs.

use bowline_testbed::Expect;
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, with_metadata};

use super::support::*;
use crate::world;

#[test]
fn every_unset_variable_is_listed_and_bare_escaped_and_exempt_ones_are_kept() {
    let world = world();
    let exempt = "annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}";
    world.repo.write("script.yaml", config_map("script", "${colour} ${FIRST} ${SECOND} $BARE $1 $${ESCAPED}"));
    world.repo.write("dashboard.yaml", config_map("dashboard", "${datasource}"));
    world.push("First");
    world.kustomization("app", "postBuild: {substitute: {colour: red}}");
    let message = ready_message(&world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed")));
    for part in ["script.yaml", "FIRST", "SECOND", "dashboard.yaml", "datasource"] {
        assert!(message.contains(part), "no {part} in {message}");
    }
    assert!(!message.contains("BARE") && !message.contains("ESCAPED"), "{message}");
    assert_gone(&world, CONFIG_MAP, "script");

    world.repo.write("script.yaml", config_map("script", "${colour} $BARE $1 $${ESCAPED}"));
    world.repo.write("dashboard.yaml", with_metadata(&config_map("dashboard", "${datasource}"), exempt));
    world.roll_out("app");
    assert_eq!(
        ["script", "dashboard"].map(|name| value_of(&world, name)),
        ["red $BARE $1 ${ESCAPED}", "${datasource}"]
    );
}
