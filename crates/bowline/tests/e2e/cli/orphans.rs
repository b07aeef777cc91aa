//! `bowline get orphans` and `bowline delete orphans`

use bowline_testbed::kinds::{CONFIG_MAP, CRD, KUSTOMIZATION, SECRET};
use bowline_testbed::manifests::{config_map, widget_definition};
use bowline_testbed::{Expect, Fields, Output, World, parse_yaml, unique_name};
use serde_json::{Value, json};

use super::{account_with, assert_says, cells, command, run};
use crate::world;

/// Deploys a unit that does not prune, from a folder of its name, and then drops the ConfigMaps `names` from it.
fn leave_orphans(world: &World, unit: &str, names: &[&str]) {
    let file = format!("{unit}/dropped.yaml");
    world.repo.write(&format!("{unit}/kept.yaml"), config_map(&format!("{unit}-kept"), "red"));
    world.repo.write(&file, names.iter().map(|name| config_map(name, "red")).collect::<String>());
    world.deploy(unit, &format!("{{path: ./{unit}, prune: false}}"));
    world.repo.remove(&file);
    world.roll_out(unit);
}

fn orphans(world: &World) -> Vec<String> {
    let list: Value = serde_json::from_str(&run(world, "get orphans -o json").success()).unwrap();
    list.items("/items").iter().map(|item| item.text("/object/name").to_owned()).collect()
}

fn ledger_secret(world: &World) -> Value {
    world.list(SECRET).into_iter().find(|secret| secret.label("bowline.dev/ledger") == "head").unwrap()
}

#[test]
fn orphans_are_listed_with_their_unit_and_reason() {
    let world = world();
    let none = run(&world, "get orphans");
    assert_says(&none.stderr, &["no orphans", &world.namespace]);
    assert_eq!(none.success(), "");
    assert_eq!(orphans(&world), [""; 0]);

    leave_orphans(&world, "app", &["old"]);
    let (unit, object) =
        (format!("Kustomization/{}/app", world.namespace), format!("ConfigMap/{}/old", world.namespace));
    let row = [&unit, &object, "Orphan", "it left the source while pruning was off"];
    assert_eq!(cells(&run(&world, "get orphans").success()), [["UNIT", "OBJECT", "STATE", "REASON"], row]);
    let everywhere = Output::of(world.command().args(["get", "orphans", "-A", "--no-header"])).stdout;
    assert!(cells(&everywhere).contains(&row.to_vec()), "{everywhere}");

    let id = |group, kind, name| json!({"group": group, "kind": kind, "namespace": world.namespace, "name": name});
    let item = json!({
        "unit": id("kustomize.toolkit.fluxcd.io", "Kustomization", "app"),
        "unitDeleted": false,
        "object": id("", "ConfigMap", "old"),
        "uid": world.get(CONFIG_MAP, "old").uid(),
        "file": "app/dropped.yaml",
        "state": "Orphan",
        "reason": row[3],
        "approved": false,
    });
    assert_eq!(parse_yaml(&run(&world, "get orphans -o yaml").success()), [json!({"items": [item]})]);
    assert_says(&run(&world, "trace cm/old").success(), &["Orphan", "pruning was off"]);
    assert_says(&run(&world, "pause cm/old --for 1m").failure(1), &["an orphan"]);
    assert_says(&run(&world, "approve ks/app --yes").failure(1), &["nothing to approve", "get orphans"]);
}

#[test]
fn deletion_asks_first_and_narrows_to_objects_units_and_the_namespace() {
    let (world, neighbour) = (world(), world());
    leave_orphans(&world, "one", &["a", "b"]);
    leave_orphans(&world, "two", &["c", "d"]);
    leave_orphans(&neighbour, "one", &["a"]);
    assert_says(&run(&world, "delete orphans").failure(1), &["Delete 4 objects?", "--yes"]);
    for line in ["cm/a cm/one-kept", "cm/a --unit ks/two", "secret/a"] {
        assert_says(&run(&world, &format!("delete orphans {line} --yes")).failure(1), &["not among the orphans"]);
    }
    let ambiguous = Output::of(world.command().args(["delete", "orphans", "-A", "cm/a"])).failure(1);
    assert_says(&ambiguous, &["may mean", &format!("ConfigMap/{}/a", neighbour.namespace)]);
    assert_eq!(orphans(&world), ["a", "b", "c", "d"]);

    let exact = format!("ConfigMap/{}/c", world.namespace);
    Output::of(world.command().args(["delete", "orphans", "-A", "--yes", &exact])).success();
    assert_eq!(orphans(&world), ["a", "b", "d"]);
    run(&world, "delete orphans --unit ks/one -s").success();
    assert_eq!(orphans(&world), ["d"]);
    Output::with_input(&mut command(&world, "delete orphans"), "y\n").success();

    let left: Vec<_> = world.list(CONFIG_MAP).iter().map(|it| it.name().to_owned()).collect();
    assert_eq!(left, ["kube-root-ca.crt", "one-kept", "two-kept"]);
    assert_eq!(orphans(&neighbour), ["a"]);
    assert_says(&run(&world, "delete orphans --yes").failure(1), &["nothing to delete"]);
}

#[test]
fn deleting_a_unit_tells_of_the_orphans_that_it_leaves() {
    let world = world();
    world.repo.write("a.yaml", config_map("a", "red") + &config_map("b", "red"));
    world.deploy("app", "prune: false");
    assert_says(&run(&world, "delete ks app --yes").stderr, &["left 2 orphans", "bowline get orphans"]);
    assert_says(&run(&world, "get orphans").success(), &["its unit was deleted"]);
    run(&world, "delete orphans --unit kustomization/app --yes").success();
    assert_eq!((world.find(CONFIG_MAP, "a"), world.find(CONFIG_MAP, "b")), (None, None));
}

#[test]
fn a_definition_and_its_object_are_deleted_together() {
    let (world, group) = (world(), format!("{}.example", unique_name("orphans")));
    world.repo.write("definition.yaml", widget_definition(&group));
    world.repo.write("widget.yaml", format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: one}}}}"));
    world.deploy("app", "prune: false");
    assert_eq!(parse_yaml(&run(&world, "trace widget/one -o yaml").success())[0]["object"]["group"], group);
    run(&world, "delete ks app --yes").success();
    let deleted = run(&world, "delete orphans --yes");
    assert_says(&deleted.stderr, &["takes every object of its kind", "/one deleted"]);
    deleted.success();
    assert_eq!(world.find(CRD, &format!("widgets.{group}")), None);
}

#[test]
fn an_orphan_that_another_unit_has_come_to_want_is_not_deleted() {
    let world = world();
    leave_orphans(&world, "app", &["wanted"]);
    let uid = world.get(CONFIG_MAP, "wanted").uid().to_owned();
    world.repo.write("heir/wanted.yaml", config_map("wanted", "red"));
    world.push("Declare it elsewhere");
    world.kustomization("heir", "{path: ./heir, dependsOn: [{name: absent}]}");
    world.wait_for(KUSTOMIZATION, "heir", Expect::not_ready("DependencyNotReady"));

    assert_says(&run(&world, "delete orphans --yes").failure(1), &["wanted was not deleted", "1 of 1"]);
    assert_eq!(world.get(CONFIG_MAP, "wanted").uid(), uid);
}

#[test]
fn ledgers_that_cannot_be_read_are_never_shown_as_none() {
    let world = world();
    leave_orphans(&world, "app", &["old"]);
    let (tenant, outsider) = (account_with(&world, "tenant", "secrets"), account_with(&world, "outsider", "pods"));
    let get = |account: &bowline_testbed::Client| {
        Output::of(command(&world, "get orphans -o json").env("KUBECONFIG", account.kubeconfig()))
    };
    let limited = get(&tenant);
    assert_says(&limited.stderr, &["only the ledgers in namespace"]);
    assert_says(&limited.success(), &["\"old\""]);

    let assert_refused = |output: Output, parts: &[&str]| {
        assert!(output.stdout.is_empty() && !output.stderr.contains("no orphans"), "{output}");
        assert_says(&output.failure(1), parts);
    };
    assert_refused(get(&outsider), &["cannot read the ledgers", "forbidden"]);

    world.controller.stop();
    let name = ledger_secret(&world).name().to_owned();
    world.patch(SECRET, &name, json!({"data": {"ledger": "ZGFtYWdlZA=="}}));
    let outputs = ["get orphans -o json", "delete orphans --yes", "approve ks/app --yes"].map(|line| run(&world, line));
    world.delete(SECRET, &name);
    outputs.into_iter().for_each(|output| assert_refused(output, &["cannot open the ledger", "damaged"]));
    assert_refused(get(&tenant), &["cannot read the ledgers", "has none"]);
}
