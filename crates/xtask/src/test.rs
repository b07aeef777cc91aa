//! Runs all tests against one cluster.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bowline_testbed::{CLUSTER_VARIABLE, Cluster};

use crate::{cargo, chromium, setup};

/// Cluster tests mostly wait, so more of them than cores can run at once.
const THREADS_PER_CORE: usize = 2;

pub(crate) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    setup::run()?;
    chromium::ensure_installed()?;
    let mut command = cargo::command();
    command.arg("test").args(arguments).env(CLUSTER_VARIABLE, Cluster::shared().kubeconfig());
    if env::var_os("RUST_TEST_THREADS").is_none() {
        let threads = std::thread::available_parallelism()?.get() * THREADS_PER_CORE;
        command.env("RUST_TEST_THREADS", threads.to_string());
    }
    let status = command.status().context("cannot run cargo")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
