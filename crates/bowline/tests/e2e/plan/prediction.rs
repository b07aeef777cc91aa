//! For random commits over all dialects, the plan is what the controller then does.

use std::collections::{BTreeMap, BTreeSet};

use bowline_testbed::chaos::{Chaos, Effect, Effects};
use bowline_testbed::{Cluster, Fields, Output, World, scratch_folder};
use serde_json::Value;

use super::Plan;

const SEED: u64 = 4;
const ROUNDS: u64 = 16;

#[test]
fn the_controller_does_what_the_plan_says() {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse().unwrap());
    let seed = number("BOWLINE_TEST_SEED").unwrap_or(SEED);
    let mut chaos = Chaos::start(&crate::binary(), Cluster::shared(), seed).unwrap();
    let folder = scratch_folder();
    let given = folder.path().join("given.yaml");
    std::fs::write(&given, chaos.given_resources()).unwrap();
    chaos.world().repo.git(&["remote", "add", "served", chaos.world().repo.url()]);
    let foresee = |world: &World| {
        let mut command = world.command();
        command.current_dir(world.repo.path()).env("BOWLINE_CACHE_DIR", folder.path());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        Plan::of(&Output::of(command.args(["plan", "-o", "json", "-n", &world.namespace]).arg(&given)))
    };

    let mut confirmed = BTreeMap::<Effect, usize>::new();
    for round in 1..=number("BOWLINE_TEST_ROUNDS").unwrap_or(ROUNDS) {
        let (plan, done) = chaos.foreseen_round(foresee).unwrap();
        let context =
            format!("seed {seed}, round {round}: {}\n{}\n{}", done.commit, plan.json["changes"], plan.json["notices"]);
        let (mut foreseen, mut seen) = (foreseen(&plan, &done), done.effects.clone());
        for effects in [&mut foreseen, &mut seen] {
            effects.retain(|name, effect| {
                !(done.excused.contains(name) || done.shared.contains(name) && *effect == Effect::Moved)
            });
        }
        assert_eq!(foreseen, seen, "{context}");
        assert_values(&plan, &done, &context);
        seen.into_values().for_each(|effect| *confirmed.entry(effect).or_default() += 1);
    }
    println!("confirmed: {confirmed:?}");
    let wanted = BTreeSet::from([Effect::Created, Effect::Updated, Effect::Moved, Effect::Deleted, Effect::Held]);
    assert!(seed != SEED || wanted.iter().all(|effect| confirmed.contains_key(effect)), "only {confirmed:?}");
}

fn due(plan: &Plan) -> impl Iterator<Item = &Value> {
    plan.json.items("/changes").iter().filter(|change| change["postponed"].is_null())
}

fn foreseen(plan: &Plan, done: &Effects) -> BTreeMap<String, Effect> {
    let effect = |change: &Value| {
        let name = change.text("/object/name");
        let effect = match change.text("/action") {
            "create" => Effect::Created,
            // Another version is another view of the same object.
            "update" if change.items("/fields").iter().all(names_the_version) => return None,
            "update" => Effect::Updated,
            "move" => Effect::Moved,
            "delete" => Effect::Deleted,
            "hold" => Effect::Held,
            "orphan" => Effect::Orphaned,
            // Of a unit that is mended. It is applied, so all that can be checked is that it is there.
            _ if done.objects.contains_key(name) => *done.effects.get(name)?,
            other => panic!("{name} is {other}, and does not exist"),
        };
        Some((name.to_owned(), effect))
    };
    due(plan).filter_map(effect).collect()
}

fn names_the_version(field: &Value) -> bool {
    [".apiVersion", ".metadata.annotations.kapp.k14s.io/identity"].contains(&field.text("/path"))
}

fn assert_values(plan: &Plan, done: &Effects, context: &str) {
    for change in due(plan).filter(|change| ["ConfigMap", "Widget"].contains(&change.text("/object/kind"))) {
        for field in change.items("/fields").iter().filter(|field| field.text("/path").contains(".key")) {
            let live = done.objects[change.text("/object/name")].pointer(&field.text("/path").replace('.', "/"));
            assert_eq!(field.get("after"), live, "{context}");
        }
    }
}
