//! Dependencies on objects of any kind, cycles, and deletion in reverse.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fault, World, unique_name};
use serde_json::Value;

use super::support::*;
use crate::world;

const DEPENDS_ON: &str = "bowline.dev/depends-on";

/// Writes the folder `name` with a ConfigMap of that name, and returns its Kustomization.
fn unit(world: &World, name: &str, spec: &str) -> String {
    world.repo.write(&format!("{name}/own.yaml"), config_map(name, "red"));
    world.kustomization_manifest(name, &format!("path: ./{name}\n{spec}"))
}

fn depending(manifest: &str, on: &str) -> String {
    with_metadata(manifest, &format!("annotations: {{{DEPENDS_ON}: '{on}'}}"))
}

#[test]
fn a_unit_waits_for_objects_of_any_kind_and_is_woken_by_them() {
    let world = world();
    let role = unique_name("role");
    let (database, role_id) = (id(&world, DEPLOYMENT, "database"), format!("ClusterRole/{role}"));
    let app = depending(&unit(&world, "app", ""), &format!("{database},{role_id}"));
    world.push("First");
    world.apply(&app);
    let waiting_for = |part: &str| Expect::not_ready("DependencyNotReady").message(part);
    world.wait_for(KUSTOMIZATION, "app", waiting_for(&database));

    world.apply(&deployment("database", "testbed/unready"));
    world.wait(DEPLOYMENT, "database", |it| it["status"]["replicas"] == 1);
    assert!(waiting_for(&database).is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    world.set_pod_behaviour("run");
    world
        .wait(KUSTOMIZATION, "app", |it| waiting_for(&role_id).is_met_by(it) && !ready_message(it).contains(&database));
    assert_gone(&world, CONFIG_MAP, "app");

    world.apply(&format!("{{apiVersion: {}, kind: ClusterRole, metadata: {{name: {role}}}}}", CLUSTER_ROLE.0));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    uid(&world, CONFIG_MAP, "app");
}

#[test]
fn a_unit_named_in_the_annotation_counts_only_at_the_same_commit() {
    let world = world();
    let app = depending(&unit(&world, "app", ""), &id(&world, KUSTOMIZATION, "database"));
    world.repo.write("database/a.yaml", deployment("database", "database:1"));
    world.deploy("database", "{path: ./database, wait: true}");
    world.apply(&app);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    world.repo.write("database/a.yaml", deployment("database", "testbed/unready"));
    world.repo.write("app/own.yaml", config_map("app", "blue"));
    world.push("Change both");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DependencyNotReady").message("database"));
    assert_eq!(value_of(&world, "app"), "red");

    world.repo.write("database/a.yaml", deployment("database", "database:2"));
    world.roll_out("app");
    assert_eq!(value_of(&world, "app"), "blue");
}

#[test]
fn a_malformed_annotation_is_refused_by_name() {
    let world = world();
    let app = depending(&unit(&world, "app", ""), "database");
    world.push("First");
    world.apply(&app);
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("InvalidSpec").message(DEPENDS_ON).message("database"));
    assert_gone(&world, CONFIG_MAP, "app");
}

#[test]
fn a_cycle_is_printed_as_a_path_and_ends_when_one_link_goes() {
    let world = world();
    let named = |name| id(&world, KUSTOMIZATION, name);
    let (a, c) = (unit(&world, "a", "dependsOn: [{name: b}]"), unit(&world, "c", "dependsOn: [{name: a}]"));
    let b = depending(&unit(&world, "b", ""), &named("c"));
    world.push("First");
    world.apply(&[a, b, c].concat());
    for path in [["a", "b", "c", "a"], ["b", "c", "a", "b"], ["c", "a", "b", "c"]] {
        let cycle = Expect::not_ready("DependencyCycle").message(&path.map(named).join(" -> "));
        world.wait_for(KUSTOMIZATION, path[0], cycle);
    }

    annotate(&world, KUSTOMIZATION, "b", DEPENDS_ON, Value::Null);
    world.wait_for(KUSTOMIZATION, "c", Expect::ready());
}

#[test]
fn units_in_a_cycle_can_be_deleted() {
    let world = world();
    let [a, b] = [("a", "b"), ("b", "a")].map(|(name, on)| unit(&world, name, &format!("dependsOn: [{{name: {on}}}]")));
    deploy_folders(&world, &["a", "b"]);
    world.apply(&(a + &b));
    world.wait_for(KUSTOMIZATION, "a", Expect::not_ready("DependencyCycle"));

    world.delete(KUSTOMIZATION, "a");
    delete_unit(&world, "b");
    world.wait_gone(KUSTOMIZATION, "a");
    assert_gone(&world, CONFIG_MAP, "a");
    assert_gone(&world, CONFIG_MAP, "b");
}

#[test]
fn dependents_are_deleted_before_what_they_depend_on() {
    let world = proxied_world();
    let middle = depending(&unit(&world, "middle", ""), &id(&world, KUSTOMIZATION, "base"));
    let chain = [unit(&world, "base", ""), middle, unit(&world, "top", "dependsOn: [{name: middle}]")].concat();
    world.repo.write("root/kept.yaml", config_map("kept", "red")).write("root/chain.yaml", &chain);
    deploy_folders(&world, &["root"]);
    let assert_reverse = |start: &dyn Fn()| {
        world.wait_for(KUSTOMIZATION, "top", Expect::ready());
        world.proxy().take_requests();
        // Left to chance, the one that is throttled would come last.
        world.proxy().inject(Fault::status(429).method("DELETE").path("/configmaps/top").times(1));
        start();
        ["top", "middle", "base"].into_iter().for_each(|name| world.wait_gone(KUSTOMIZATION, name));
        let requests = world.proxy().requests();
        let deletions = requests.iter().filter(|it| it.method == "DELETE" && it.is_write() && it.status == 200);
        let names = deletions.filter_map(|it| it.path.split_once("/configmaps/")?.1.split('?').next());
        assert_eq!(names.filter(|name| *name != "kept").collect::<Vec<_>>(), ["top", "middle", "base"]);
    };
    assert_reverse(&|| {
        world.repo.remove("root/chain.yaml");
        world.push("Remove the chain");
    });

    world.repo.write("root/chain.yaml", &chain);
    world.roll_out("root");
    assert_reverse(&|| world.delete(KUSTOMIZATION, "root"));
}
