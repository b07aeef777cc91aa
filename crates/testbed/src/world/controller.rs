//! A `bowline controller` process.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::process::{log_tail, read_log};
use crate::{Port, Process, Signal, eventually, runtime, scratch_folder};

const LINES_SHOWN_ON_FAILURE: usize = 120;

/// A controller for the resources of one namespace. If a test fails, the end of its log is printed.
pub struct Controller {
    process: Mutex<Option<Process>>,
    binary: PathBuf,
    kubeconfig: PathBuf,
    arguments: Vec<String>,
    pod: Option<String>,
    port: Port,
    home: TempDir,
}

impl Controller {
    /// A controller that has not been started. `flags` follow the usual ones.
    pub fn new(binary: &Path, kubeconfig: &Path, namespace: &str, flags: &[&str]) -> Self {
        let port = Port::reserve();
        let listen = port.address().to_string();
        let usual = ["controller", "--namespace", namespace, "--watch-all-namespaces=false", "--listen", &listen];
        Self {
            process: Mutex::new(None),
            binary: binary.to_owned(),
            kubeconfig: kubeconfig.to_owned(),
            arguments: usual.iter().chain(flags).map(ToString::to_string).collect(),
            pod: None,
            port,
            home: scratch_folder(),
        }
    }

    /// Has the controller take itself to run in this Pod.
    #[must_use]
    pub fn in_pod(mut self, name: &str) -> Self {
        self.pod = Some(name.to_owned());
        self
    }

    #[track_caller]
    pub fn signal(&self, signal: Signal) {
        self.process.lock().as_ref().expect("the controller is not running").signal(signal);
    }

    /// Starts the process, killing one that still runs, and waits for `/readyz`.
    #[track_caller]
    pub fn restart(&self) {
        self.spawn();
        eventually("the controller to be ready", || {
            self.assert_alive();
            http_get(&format!("{}/readyz", self.url()))
        });
    }

    /// As [`Controller::restart`], without waiting.
    pub fn spawn(&self) {
        self.kill();
        let mut command = isolated(&self.binary, &self.kubeconfig, self.home.path());
        command.envs(self.pod.iter().map(|name| ("POD_NAME", name)));
        *self.process.lock() = Some(Process::spawn(command.args(&self.arguments), &self.log_path()));
    }

    /// Sends SIGTERM and waits for the process to end.
    #[track_caller]
    pub fn stop(&self) -> ExitStatus {
        self.process.lock().take().expect("the controller is not running").terminate()
    }

    /// Sends SIGKILL, if the process runs, and waits for it to end.
    pub fn kill(&self) {
        self.process.lock().take();
    }

    /// Panics if the process ended without being told to.
    #[track_caller]
    pub fn assert_alive(&self) {
        if let Some(process) = self.process.lock().as_mut() {
            process.assert_running();
        }
    }

    /// The process id, while there is a process.
    pub fn id(&self) -> Option<u32> {
        self.process.lock().as_ref().map(Process::id)
    }

    /// `http://127.0.0.1:PORT`, the same across restarts.
    pub fn url(&self) -> String {
        format!("http://{}", self.port.address())
    }

    /// All that the controller has printed, across restarts.
    pub fn log(&self) -> String {
        read_log(&self.log_path())
    }

    pub fn log_path(&self) -> PathBuf {
        self.home.path().join("controller.log")
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let tail = log_tail(&self.log_path(), LINES_SHOWN_ON_FAILURE);
            eprintln!("--- end of the log of `bowline {}`\n{tail}", self.arguments.join(" "));
        }
    }
}

/// The binary with none of the user's settings, and a `PATH` on which it finds no `git`, `kubectl` or `kustomize`.
pub(super) fn isolated(binary: &Path, kubeconfig: &Path, home: &Path) -> Command {
    let mut command = Command::new(binary);
    command.current_dir(home).env_clear().env("KUBECONFIG", kubeconfig);
    command.envs(["HOME", "PATH", "TMPDIR"].map(|name| (name, home))).env("AWS_EC2_METADATA_DISABLED", "true");
    command.envs(std::env::vars_os().filter(|(name, _)| name == "RUST_LOG" || name == "RUST_BACKTRACE"));
    command
}

/// The body of a successful GET from `http://127.0.0.1:PORT`. Any other address is an error, and is not dialled.
pub fn http_get(url: &str) -> anyhow::Result<Vec<u8>> {
    let request = loopback_request(reqwest::Method::GET, url)?;
    runtime::wait(async move { Ok(request.send().await?.error_for_status()?.bytes().await?.to_vec()) })
}

pub(crate) fn loopback_request(method: reqwest::Method, url: &str) -> anyhow::Result<reqwest::RequestBuilder> {
    static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        builder.redirect(reqwest::redirect::Policy::none()).build().expect("build an HTTP client")
    });
    let url = reqwest::Url::parse(url)?;
    anyhow::ensure!(url.host_str() == Some("127.0.0.1"), "{url} is not on 127.0.0.1");
    Ok(HTTP.request(method, url).timeout(Duration::from_secs(30)))
}
