//! Servers that never outlive the process that started them.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::eventually;

/// Kills its own process group once its standard input closes.
const SUPERVISE: &str = "read -r _; kill -s KILL 0";

/// A running program, killed when this is dropped or when this process ends in any way.
///
/// The program joins the process group of a shell that reads from a pipe which only this process holds open.
pub struct Process {
    child: Child,
    supervisor: Child,
    name: String,
    log: PathBuf,
}

impl Process {
    /// Starts `command` with both of its outputs appended to the file `log`.
    #[track_caller]
    pub fn spawn(command: &mut Command, log: &Path) -> Self {
        let supervisor = Command::new("sh")
            .args(["-c", SUPERVISE, "testbed-supervisor"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("run sh");
        let open_log = || File::options().create(true).append(true).open(log).expect("open a log file");
        let name = Path::new(command.get_program()).display().to_string();
        let child = command
            .process_group(pid_of(&supervisor).as_raw())
            .stdin(Stdio::null())
            .stdout(open_log())
            .stderr(open_log())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
        Self { child, supervisor, name, log: log.to_owned() }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the program ended, or `None` while it runs.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("check on a child")
    }

    /// Panics with the end of the log if the program has exited.
    #[track_caller]
    pub fn assert_running(&mut self) {
        if let Some(status) = self.exit_status() {
            panic!("{} ended ({status}):\n{}", self.name, log_tail(&self.log, 40));
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill(pid_of(&self.child), signal).expect("signal a child");
    }

    /// Sends SIGTERM and waits for the program to end.
    #[track_caller]
    pub fn terminate(mut self) -> ExitStatus {
        if self.exit_status().is_none() {
            self.signal(Signal::SIGTERM);
        }
        eventually(&format!("{} to end after SIGTERM", self.name), || self.exit_status())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        // Waiting closes the pipe, on which the supervisor kills whatever the program started.
        self.supervisor.wait().ok();
    }
}

fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

pub(crate) fn read_log(log: &Path) -> String {
    String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned()
}

pub(crate) fn log_tail(log: &Path, count: usize) -> String {
    let text = read_log(log);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
