//! The `bowline` binary against a real control plane and Git server.

#![cfg(test)]

mod adopt;
mod annotations;
mod app;
mod bad_input;
mod chaos;
mod cli;
mod controller;
mod dashboard;
mod dependencies;
mod drift;
mod fleet;
mod git_repository;
mod health;
mod helm;
mod kapp;
mod kluctl;
mod kluctl_deployment;
mod kustomization_spec;
mod local;
mod oci;
mod operate;
mod plan;
mod promises;
mod remote;
mod render;
mod rollback;
mod sops;
mod sync;
mod tenants;

use std::path::PathBuf;

use bowline_testbed::{World, WorldOptions};

/// The binary under test: the one just built, unless `BOWLINE_TEST_BINARY` gives the absolute path of another.
fn binary() -> PathBuf {
    std::env::var_os("BOWLINE_TEST_BINARY").map_or_else(|| env!("CARGO_BIN_EXE_bowline").into(), PathBuf::from)
}

#[track_caller]
fn world() -> World {
    World::start(binary())
}

#[track_caller]
fn world_with(options: WorldOptions) -> World {
    World::start_with(binary(), options)
}
