use std::collections::{BTreeSet, HashMap};

use bowline_manifest::Object;
use bowline_plan::{End, Graph, Step};
use serde_json::json;

use super::{Case, object};

fn member(kind: &str, name: &str, group: &str, rule: Option<&str>) -> Object {
    let mut object = object("v1", kind, name, json!({}));
    object.set_annotation("kapp.k14s.io/change-group", group);
    rule.into_iter().for_each(|rule| object.set_annotation("kapp.k14s.io/change-rule", rule));
    object
}

/// The objects that are applied or deleted although the step for `stuck` never ends.
fn reached(graph: &Graph, stuck: &str) -> BTreeSet<String> {
    let (mut walk, mut names) = (graph.walk(), BTreeSet::new());
    while let Some((id, step)) = walk.next_step() {
        let name = match step {
            Step::Apply(apply) => Some(&apply.desired.id.name),
            Step::Delete(delete) => Some(&delete.id.name),
            _ => None,
        };
        if name.is_none_or(|name| name != stuck) {
            names.extend(name.cloned());
            walk.finish(id, End::Succeeded);
        }
    }
    names
}

#[test]
fn a_default_rule_gives_way_only_where_it_would_close_a_cycle() {
    let objects = [
        member("Pod", "setup", "setup", None),
        member("ConfigMap", "late", "other", Some("upsert after upserting setup")),
        member("ConfigMap", "early", "other", None),
        member("Pod", "web", "other", None),
    ];
    let graph = Case::new().lower(&objects).unwrap().graph;
    assert_eq!(Vec::from_iter(reached(&graph, "late")), ["early", "setup"]);
    assert!(reached(&graph, "early").is_empty());
}

/// Compares with the plain reading of the rules: an edge for each pair of changes.
#[test]
fn random_rules_are_kept_or_found_to_be_a_cycle() {
    let (mut random, mut cycles) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..300 {
        let draw = |_| {
            (random.bool(), random.usize(..4), random.bool().then(|| (random.bool(), random.bool(), random.usize(..4))))
        };
        let changes: Vec<_> = (0..8).map(draw).collect();
        let (mut case, mut wanted, mut waits) = (Case::new(), Vec::new(), BTreeSet::new());
        case.options.behaviour.allows_empty = true;
        for (index, &(is_delete, group, rule)) in changes.iter().enumerate() {
            let text = rule.map(|(is_before, other_is_delete, other_group)| {
                let others = (0..8).filter(|it| (changes[*it].0, changes[*it].1) == (other_is_delete, other_group));
                waits.extend(others.map(|other| if is_before { (other, index) } else { (index, other) }));
                let (own, order) =
                    (["upsert", "delete"][usize::from(is_delete)], ["after", "before"][usize::from(is_before)]);
                format!("{own} {order} {} g{other_group}", ["upserting", "deleting"][usize::from(other_is_delete)])
            });
            let kind = ["ConfigMap", "Pod", "Secret"][index % 3];
            let object = member(kind, &index.to_string(), &format!("g{group}"), text.as_deref());
            if is_delete { case.own(object) } else { wanted.push(object) }
        }
        for via in 0..8 {
            let joined = (0..8).flat_map(|from| (0..8).map(move |to| (from, to)));
            waits.extend(Vec::from_iter(
                joined.filter(|it| waits.contains(&(it.0, via)) && waits.contains(&(via, it.1))),
            ));
        }
        let has_cycle = waits.iter().any(|(from, to)| from == to);
        cycles += usize::from(has_cycle);
        match case.lower(&wanted) {
            Err(error) => assert!(has_cycle && error.message.contains("cycle"), "{changes:?}: {error}"),
            Ok(deployment) => {
                assert!(!has_cycle && reached(&deployment.graph, "").len() == 8, "{changes:?}");
                for (waiter, first) in waits {
                    assert!(
                        !reached(&deployment.graph, &first.to_string()).contains(&waiter.to_string()),
                        "{changes:?}"
                    );
                }
            }
        }
    }
    assert!((30..270).contains(&cycles), "{cycles}");
}

#[test]
fn the_graph_grows_with_the_number_of_objects() {
    let mut objects = Vec::new();
    for index in 0..1000 {
        objects.push(member("Pod", &format!("pod-{index}"), "pods", None));
        objects.push(member("Secret", &format!("secret-{index}"), "secrets", None));
        objects.push(member("ConfigMap", &format!("late-{index}"), "late", Some("upsert after upserting pods")));
    }
    let graph = Case::new().lower(&objects).unwrap().graph;
    assert!(graph.steps().count() < objects.len() + 30);
    let mut counts = HashMap::<_, usize>::new();
    reached(&graph, "pod-0").iter().for_each(|name| *counts.entry(name[..3].to_owned()).or_default() += 1);
    assert_eq!(counts, [("sec".into(), 1000), ("pod".into(), 999)].into());
}
