//! More units than may run at once. Times and memory are for `cargo xtask bench fleet`.

use bowline_testbed::kinds::{CONFIG_MAP, HELM_RELEASE, JOB, KUSTOMIZATION};
use bowline_testbed::manifests::{config_map, deployment, job, with_metadata};
use bowline_testbed::{Expect, World, WorldOptions, http_get};
use serde_json::json;

use crate::promises::support::value_of;
use crate::{helm, world, world_with};

const UNITS: usize = 12;

fn names(prefix: &str) -> Vec<String> {
    (0..UNITS).map(|index| format!("{prefix}-{index:02}")).collect()
}

fn renders(world: &World) -> u64 {
    let metrics = String::from_utf8(http_get(&format!("{}/metrics", world.controller.url())).unwrap()).unwrap();
    metrics.lines().find_map(|line| line.strip_prefix("bowline_renders_total ")).unwrap().parse().unwrap()
}

#[test]
fn units_that_wait_for_hooks_or_health_hold_up_no_other() {
    let (world, releases, unhealthy) = (helm::with_chart(world()), names("hooked"), names("unready"));
    for name in &unhealthy {
        world.repo.write(&format!("{name}/all.yaml"), deployment(name, "testbed/unready"));
    }
    world.repo.write("quick/all.yaml", config_map("quick", "red"));
    world.push("Add the units");
    for name in &releases {
        let endless = with_metadata(&job(name, "testbed/run"), "annotations: {helm.sh/hook: pre-install}");
        world.apply(&helm::manifest(&world, name, &endless, "timeout: 1h"));
    }
    for name in &unhealthy {
        world.kustomization(name, &format!("{{path: ./{name}, wait: true, timeout: 1h}}"));
    }
    releases.iter().for_each(|name| drop(world.wait(JOB, name, |_| true)));

    world.kustomization("quick", "{path: ./quick}");
    world.wait_for(KUSTOMIZATION, "quick", Expect::ready());
    let declared = world.get(CONFIG_MAP, "quick")["data"].take();
    world.patch(CONFIG_MAP, "quick", json!({"data": null}));
    world.wait(CONFIG_MAP, "quick", |it| it["data"] == declared);
    let mut waiting = world.list(HELM_RELEASE).into_iter().chain(world.list(KUSTOMIZATION));
    assert!(waiting.all(|unit| unit["metadata"]["name"] == "quick" || !Expect::ready().is_met_by(&unit)));
}

#[test]
fn a_commit_to_one_unit_renders_it_alone_and_asks_for_nothing_of_the_others() {
    let (world, units) = (world_with(WorldOptions { proxy: true, ..WorldOptions::default() }), names("unit"));
    let until_all_report = |revision: &str| {
        units.iter().for_each(|name| drop(world.wait_for(KUSTOMIZATION, name, Expect::ready().revision(revision))));
    };
    for name in &units {
        world.repo.write(&format!("{name}/all.yaml"), config_map(name, "red"));
    }
    let revision = world.push("Add the units");
    units.iter().for_each(|name| drop(world.kustomization(name, &format!("{{path: ./{name}}}"))));
    until_all_report(&revision);
    // After one more pass, each unit has heard from the watch of its own first write.
    world.repo.write("README.md", "No manifest changes.");
    until_all_report(&world.push("Add a README"));

    let rendered = renders(&world);
    world.proxy().take_requests();
    world.repo.write("unit-07/all.yaml", config_map("unit-07", "blue"));
    until_all_report(&world.push("Change one unit"));

    assert_eq!((value_of(&world, "unit-07"), renders(&world) - rendered), ("blue".into(), 1));
    let mut strays = world.proxy().requests().into_iter().map(|request| request.path);
    assert_eq!(strays.find(|path| path.contains("/configmaps/unit-") && !path.contains("/unit-07")), None);
}
