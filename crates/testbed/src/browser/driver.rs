//! A WebDriver session with headless Chromium.

use std::process::Command;
use std::time::Duration;

use anyhow::ensure;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::programs::{Chromium, is_root};
use crate::world::loopback_request;
use crate::{Fields, Port, Process, eventually, http_get, runtime, scratch_folder};

/// A browser is slow to start on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(120);

const FLAGS: [&str; 12] = [
    "--headless",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-extensions",
    // Nothing but loopback can be reached, or is looked up.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub(super) struct Driver {
    session: String,
    /// The browser is in its process group, and ends with it.
    _process: Process,
    _port: Port,
    _home: TempDir,
}

impl Driver {
    #[track_caller]
    pub(super) fn start() -> Self {
        let chromium = Chromium::find().unwrap_or_else(|error| panic!("{error}: run `cargo xtask setup`"));
        let (home, port) = (scratch_folder(), Port::reserve());
        let mut command = Command::new(chromium.driver);
        command.arg(format!("--port={}", port.address().port())).env_clear();
        command.envs(["HOME", "TMPDIR"].map(|name| (name, home.path())));
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let mut process = Process::spawn(&mut command, &home.path().join("driver.log"));
        let root = format!("http://{}", port.address());
        eventually("ChromeDriver to answer", || {
            process.assert_running();
            http_get(&format!("{root}/status"))
        });

        // As root, Chromium does not start with its sandbox.
        let flags: Vec<_> = FLAGS.into_iter().chain(is_root().then_some("--no-sandbox")).collect();
        let wanted = json!({
            "goog:chromeOptions": {"binary": chromium.browser, "args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        });
        let started = post(&format!("{root}/session"), &json!({"capabilities": {"alwaysMatch": wanted}}));
        let started = started.unwrap_or_else(|error| panic!("cannot start Chromium: {error:#}"));
        let session = format!("{root}/session/{}", started.text("/sessionId"));
        Self { session, _process: process, _port: port, _home: home }
    }

    /// `path` follows that of the session.
    pub(super) fn send(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        post(&format!("{}/{path}", self.session), body)
    }
}

fn post(url: &str, body: &Value) -> anyhow::Result<Value> {
    let request = loopback_request(Method::POST, url)?.timeout(TIMEOUT).body(body.to_string());
    runtime::wait(async move {
        let answer = request.send().await?;
        let is_success = answer.status().is_success();
        let mut answer: Value = serde_json::from_slice(&answer.bytes().await?)?;
        ensure!(is_success, "{}", answer.text("/value/message"));
        Ok(answer["value"].take())
    })
}
