//! A unit that declares a different unit under its own name, or an ancestor's.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fields, World};

use super::support::*;
use crate::world;

/// A name, and `prune` on the parent and on the child.
const MIXES: [(&str, bool, bool); 4] =
    [("both", true, true), ("parent", true, false), ("child", false, true), ("neither", false, false)];

fn one_name() -> Expect {
    Expect::not_ready("OwnershipConflict").message("two different units have one name").message("rename one")
}

fn child(world: &World, name: &str, prune: bool) -> String {
    let source = "sourceRef: {kind: GitRepository, name: upstream}";
    world.kustomization_manifest(name, &format!("{{path: ./kustomize, prune: {prune}, {source}}}"))
}

/// Writes a folder for each of [`MIXES`] with a workload and the namesake, and returns the parents' manifests.
fn write_parents(world: &World) -> String {
    let upstream = world.git.repository("upstream");
    upstream.write("kustomize/a.yaml", config_map("of-the-child", "red")).commit("First");
    world.source("upstream", &format!("url: {}", upstream.url()));
    let write = |(name, parent_prunes, child_prunes): (&str, bool, bool)| {
        world.repo.write(&format!("{name}/web.yaml"), deployment(name, "web:1"));
        world.repo.write(&format!("{name}/child.yaml"), child(world, name, child_prunes));
        world.kustomization_manifest(name, &format!("{{path: ./{name}, prune: {parent_prunes}}}"))
    };
    MIXES.map(write).concat()
}

fn assert_nothing_flaps(world: &World) {
    let workloads = MIXES.map(|(name, ..)| uid(world, DEPLOYMENT, name));
    let revision = world.push("Nothing");
    for ((name, ..), workload) in MIXES.into_iter().zip(workloads) {
        world.wait_for(KUSTOMIZATION, name, one_name().revision(&revision));
        let parent = world.reconcile(KUSTOMIZATION, name);
        assert!(one_name().is_met_by(&parent), "{parent:#}");
        assert_eq!(parent["metadata"]["generation"], 1, "{parent:#}");
        assert_eq!(parent.text("/spec/path"), format!("./{name}"));
        assert_eq!(uid(world, DEPLOYMENT, name), workload);
    }
    assert_gone(world, CONFIG_MAP, "of-the-child");
}

#[test]
fn a_namesake_of_a_unit_from_git_is_not_applied_until_it_is_renamed() {
    let world = world();
    world.repo.write("root/parents.yaml", write_parents(&world));
    world.push("First");
    world.kustomization("root", "path: ./root");
    for (name, ..) in MIXES {
        let both_files = one_name().message("root/parents.yaml").message(&format!("{name}/child.yaml"));
        world.wait_for(KUSTOMIZATION, name, both_files);
    }
    assert_nothing_flaps(&world);

    let workloads = MIXES.map(|(name, ..)| uid(&world, DEPLOYMENT, name));
    for (name, _, prune) in MIXES {
        world.repo.write(&format!("{name}/child.yaml"), child(&world, &format!("{name}-app"), prune));
    }
    roll_out_all(&world, &["root", "both", "parent", "child", "neither"]);
    world.wait_for(KUSTOMIZATION, "both-app", Expect::ready());
    uid(&world, CONFIG_MAP, "of-the-child");
    assert_eq!(MIXES.map(|(name, ..)| uid(&world, DEPLOYMENT, name)), workloads);
}

#[test]
fn a_namesake_of_a_unit_made_by_hand_is_neither_applied_nor_pruned() {
    let world = world();
    let parents = write_parents(&world);
    world.push("First");
    world.apply(&parents);
    for (name, ..) in MIXES {
        world.wait_for(KUSTOMIZATION, name, one_name().message(&format!("{name}/child.yaml")));
    }
    assert_nothing_flaps(&world);

    let uids = || MIXES.map(|(name, ..)| [KUSTOMIZATION, DEPLOYMENT].map(|kind| uid(&world, kind, name)));
    let before = uids();
    for (name, ..) in MIXES {
        world.repo.remove(&format!("{name}/child.yaml"));
    }
    roll_out_all(&world, &MIXES.map(|(name, ..)| name));
    assert_eq!(uids(), before);
}

#[test]
fn a_namesake_of_an_ancestor_is_not_applied() {
    let world = world();
    world.repo.write("root/middle.yaml", world.kustomization_manifest("middle", "path: ./middle"));
    world.repo.write("middle/root.yaml", world.kustomization_manifest("root", "path: ./elsewhere"));
    world.repo.write("middle/a.yaml", config_map("settings", "red"));
    world.push("First");
    world.kustomization("root", "path: ./root");
    world.wait_for(KUSTOMIZATION, "middle", one_name().message("middle/root.yaml"));
    assert_eq!(world.reconcile(KUSTOMIZATION, "root")["metadata"]["generation"], 1);
    uid(&world, CONFIG_MAP, "settings");
}
