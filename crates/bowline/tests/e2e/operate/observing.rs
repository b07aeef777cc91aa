//! Metrics and events.

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, World, eventually, http_get};

use crate::world;

fn scrape(world: &World) -> String {
    String::from_utf8(http_get(&format!("{}/metrics", world.controller.url())).unwrap()).unwrap()
}

fn await_sample(world: &World, metric: &str, name: &str, more_labels: &str, value: u32) {
    let labels = format!(r#"kind="Kustomization",name="{name}",namespace="{}"{more_labels}"#, world.namespace);
    let sample = format!("{metric}{{{labels}}} {value}");
    eventually(&sample, || {
        let metrics = scrape(world);
        if metrics.lines().any(|line| line == sample) { Ok(()) } else { Err(metrics) }
    });
}

#[test]
fn metrics_and_events_tell_of_holds_conflicts_and_drift() {
    let world = world();
    (0..10)
        .for_each(|index| _ = world.repo.write(&format!("app/{index}.yaml"), config_map(&format!("c{index}"), "red")));
    world.repo.write("rival/0.yaml", config_map("c0", "blue"));
    world.deploy("app", "path: app");
    await_sample(&world, "gotk_reconcile_condition", "app", r#",type="Ready",status="True""#, 1);
    world.delete(CONFIG_MAP, "c1");
    await_sample(&world, "bowline_drift_repairs_total", "app", "", 1);

    (1..10).for_each(|index| _ = world.repo.remove(&format!("app/{index}.yaml")));
    world.push("Shrink");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld"));
    await_sample(&world, "bowline_held_deletions", "app", "", 9);
    world.kustomization("rival", "path: rival");
    await_sample(&world, "bowline_ownership_conflicts", "rival", "", 1);

    let metrics = scrape(&world);
    let dashboard: serde_json::Value =
        serde_json::from_str(include_str!("../../../../../docs/grafana-dashboard.json")).unwrap();
    for panel in dashboard.items("/panels") {
        let mut words = panel.text("/targets/0/expr").split(|c: char| !c.is_ascii_lowercase() && c != '_');
        let metric = words.find(|word| word.starts_with("gotk_") || word.starts_with("bowline_")).unwrap();
        assert!(metrics.contains(&format!("\n{metric}{{")), "no {metric} in {metrics}");
    }

    world.wait_for_event(KUSTOMIZATION, "rival", "declared differently");
    let events = |flags: &[&str]| world.bowline(&[&["events"], flags].concat()).success();
    let of_app = events(&["--for", "ks/app"]);
    assert!(of_app.contains("Kustomization/app") && of_app.contains("GitRepository/repo"), "{of_app}");
    assert!(!of_app.contains("Kustomization/rival"), "{of_app}");
    let warnings = events(&["--types", "warning"]);
    assert!(warnings.contains("OwnershipConflict") && !warnings.contains("Normal"), "{warnings}");
    assert!(world.bowline(&["events", "--for", "ks/absent"]).stderr.contains("no events of ks/absent in namespace"));

    world.delete(KUSTOMIZATION, "rival");
    eventually("its series to go", || (!scrape(&world).contains(r#"name="rival""#)).then_some(()));
}
