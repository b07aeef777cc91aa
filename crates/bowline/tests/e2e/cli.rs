//! The commands that work on resources.

mod approve;
pub(crate) mod bucket;
mod crds;
mod helm_sources;
mod offline;
mod orphans;
mod pause;
mod secrets;
mod trace;
mod with_controller;
mod without_controller;

use std::process::Command;

use bowline_testbed::{Client, Output, World, WorldOptions, eventually};

/// A world whose controller never starts, so that a test decides what each status says.
fn quiet_world() -> World {
    crate::world_with(WorldOptions { controller_stopped: true, ..WorldOptions::default() })
}

/// Runs `bowline` in the world's namespace, with the words of `line` as its arguments.
#[track_caller]
fn run(world: &World, line: &str) -> Output {
    Output::of(&mut command(world, line))
}

fn command(world: &World, line: &str) -> Command {
    let mut command = world.command();
    command.args(line.split_whitespace()).args(["-n", &world.namespace]);
    command
}

/// An account that may read and patch one core resource in the world's namespace, and nothing else.
#[track_caller]
fn account_with(world: &World, name: &str, resource: &str) -> Client {
    let (account, namespace) = (world.cluster.service_account(&world.namespace, name), &world.namespace);
    world.kubectl(&["create", "role", name, "--verb=get,list,patch", "--resource", resource]).success();
    world
        .kubectl(&["create", "rolebinding", name, "--role", name, &format!("--serviceaccount={namespace}:{name}")])
        .success();
    eventually("the role to apply", || {
        account.request("GET", &format!("/api/v1/namespaces/{namespace}/{resource}"), None)
    });
    account
}

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().filter(|line| !line.is_empty()).map(|line| line.split('\t').map(str::trim).collect()).collect()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
