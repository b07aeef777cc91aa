//! PGP keys that real `gpg` makes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Output, Process, Tool, scratch_folder, tool};

/// A key ring with an agent of its own, which ends with it.
pub struct Gpg {
    _agent: Process,
    home: TempDir,
}

impl Gpg {
    pub fn start() -> Self {
        let home = scratch_folder();
        let path = home.path();
        fs::set_permissions(path, Permissions::from_mode(0o700)).expect("protect the key ring");
        let settings = "batch\nno-autostart\ndisable-dirmngr\npinentry-mode loopback\ntrust-model always\n";
        fs::write(path.join("gpg.conf"), settings).expect("configure gpg");
        // Without `--no-detach` the agent would leave the process group that is killed.
        let mut command = Command::new(tool(Tool::GpgAgent));
        command.env("GNUPGHOME", path).args(["--daemon", "--no-detach", "--disable-scdaemon", "--s2k-count=65536"]);
        let mut agent = Process::spawn(&mut command, &path.join("agent.log"));
        // The first process exits once the socket listens.
        let status = crate::eventually("gpg-agent to listen", || agent.exit_status());
        assert!(status.success(), "gpg-agent failed: {}", crate::process::read_log(&path.join("agent.log")));
        Self { _agent: agent, home }
    }

    /// The value for `GNUPGHOME`, for a program that runs [`Tool::Gpg`] itself.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Runs gpg on this key ring and returns its output. Panics if it fails.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        Output::of(Command::new(tool(Tool::Gpg)).env("GNUPGHOME", self.home()).args(arguments)).success()
    }

    /// Makes an Ed25519 key that signs, with a subkey that encrypts and no passphrase. Returns its fingerprint.
    #[track_caller]
    pub fn key(&self, name: &str) -> String {
        let fingerprint = self.create(&["--quick-generate-key", name, "ed25519", "sign", "never"]);
        self.create(&["--quick-add-key", &fingerprint, "cv25519", "encrypt", "never"]);
        fingerprint
    }

    /// Runs a command that makes a key or subkey without a passphrase, and returns the new fingerprint.
    #[track_caller]
    pub fn create(&self, arguments: &[&str]) -> String {
        let status = self.run(&[&["--status-fd=1", "--passphrase="], arguments].concat());
        let created = status.lines().find(|line| line.contains("KEY_CREATED")).and_then(|line| line.split(' ').nth(3));
        created.unwrap_or_else(|| panic!("gpg made no key: {status}")).to_owned()
    }

    /// Armored.
    #[track_caller]
    pub fn public_key(&self, fingerprint: &str) -> String {
        self.run(&["--armor", "--export", fingerprint])
    }

    /// Armored.
    #[track_caller]
    pub fn private_key(&self, fingerprint: &str) -> String {
        self.run(&["--armor", "--passphrase=", "--export-secret-keys", fingerprint])
    }
}
