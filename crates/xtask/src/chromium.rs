//! Makes sure that there is a browser for the dashboard's tests.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use bowline_testbed::{Chromium, is_root};

const INSTALL: [&str; 5] = ["install", "-y", "--no-install-recommends", "chromium", "chromium-driver"];

/// Only root gets Debian's packages installed; anyone else is told how.
pub(crate) fn ensure_installed() -> Result<Chromium> {
    let missing = match Chromium::find() {
        Ok(found) => return Ok(found),
        Err(missing) => missing,
    };
    let (command, variables) = (INSTALL.join(" "), [Chromium::BROWSER_VARIABLE, Chromium::DRIVER_VARIABLE]);
    if variables.iter().any(|name| env::var_os(name).is_some()) {
        return Err(missing);
    }
    let advice = || {
        let variables = variables.join(" and ");
        format!("the dashboard's tests need Chromium: on Debian, run `sudo apt-get {command}`, or set {variables}")
    };
    if !is_root() {
        bail!("{missing}; {}", advice());
    }
    eprintln!("Installing Chromium for the dashboard's tests: apt-get {command}");
    apt_get(&["update"]).and_then(|()| apt_get(&INSTALL)).and_then(|()| Chromium::find()).with_context(advice)
}

fn apt_get(arguments: &[&str]) -> Result<()> {
    let mut command = Command::new("apt-get");
    command.args(["-qq", "-o", "DPkg::Lock::Timeout=300"]).args(arguments).env("DEBIAN_FRONTEND", "noninteractive");
    let status = command.stdout(std::io::stderr()).status().context("cannot run apt-get")?;
    ensure!(status.success(), "`apt-get {}` failed", arguments.join(" "));
    Ok(())
}
