//! Running Cargo from within a task.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The Cargo that runs this task, in the task's own folder so that a relative `CARGO_TARGET_DIR` keeps its meaning.
pub(crate) fn command() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes this package in these, and build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

/// Builds the `bowline` binary as the tests do, and returns its path.
pub(crate) fn build_bowline() -> Result<PathBuf> {
    build("dev")
}

pub(crate) fn build_bowline_release() -> Result<PathBuf> {
    build("release")
}

fn build(profile: &str) -> Result<PathBuf> {
    let arguments = ["build", "--bin", "bowline", "--profile", profile, "--message-format=json-render-diagnostics"];
    let output = command().args(arguments).stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "cannot build bowline");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let binary = messages.map_while(Result::ok).find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.context("cargo named no executable")
}
