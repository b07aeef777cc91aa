//! The commands that work on resources.

mod crds;
mod offline;
mod with_controller;
mod without_controller;

use std::process::Command;

use bowline_testbed::{Output, World, WorldOptions};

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

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().filter(|line| !line.is_empty()).map(|line| line.split('\t').map(str::trim).collect()).collect()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
