//! Real `sshd` in front of repositories, and keys that real `ssh-keygen` makes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::Repository;
use crate::process::read_log;
use crate::{Output, Port, Process, Tool, eventually, scratch_folder, tool};

/// Runs `ssh-keygen` and returns its output. Panics if it fails.
#[track_caller]
pub fn ssh_keygen(arguments: &[&str]) -> String {
    Output::of(Command::new(tool(Tool::SshKeygen)).args(arguments)).success()
}

/// A key pair in two files.
pub struct SshKey {
    pub private: String,
    /// One line.
    pub public: String,
    /// Of the private half; the public one has `.pub` added.
    pub path: String,
    _folder: TempDir,
}

impl SshKey {
    pub fn ed25519() -> Self {
        Self::generate(&["-t", "ed25519"])
    }

    /// `options` are those of `ssh-keygen`. Without `-N` there is no passphrase.
    #[track_caller]
    pub fn generate(options: &[&str]) -> Self {
        let folder = scratch_folder();
        let path = folder.path().join("key").display().to_string();
        ssh_keygen(&[&["-q", "-C", "testbed", "-N", "", "-f", &path], options].concat());
        let read = |suffix| fs::read_to_string(format!("{path}{suffix}")).expect("read a key");
        Self { private: read(""), public: read(".pub"), path, _folder: folder }
    }

    /// As `SHA256:…`.
    pub fn fingerprint(&self) -> String {
        ssh_keygen(&["-l", "-f", &self.path]).split(' ').nth(1).expect("a fingerprint").to_owned()
    }
}

/// Serves any repository by its path. The user `git` gets Git's protocol v2, and any other user v0.
pub struct SshServer {
    _process: Process,
    port: Port,
    folder: TempDir,
    /// An Ed25519, an ECDSA and an RSA key.
    pub host_keys: [SshKey; 3],
    /// It has certified the first host key for `127.0.0.1`.
    pub authority: SshKey,
}

impl SshServer {
    pub fn start() -> Self {
        let (folder, port, authority) = (scratch_folder(), Port::reserve(), SshKey::ed25519());
        let host_keys = [SshKey::ed25519(), SshKey::generate(&["-t", "ecdsa"]), SshKey::generate(&["-trsa", "-b2048"])];
        let [first, second, third] = host_keys.each_ref().map(|key| &key.path);
        ssh_keygen(&["-q", "-s", &authority.path, "-h", "-I", "host", "-n", "127.0.0.1", &format!("{first}.pub")]);
        let (address, home) = (port.address(), folder.path().display());
        let helpers = tool(Tool::Sshd).with_file_name("../libexec").display().to_string();
        let path = std::env::var("PATH").unwrap_or_default();
        let settings = format!(
            "ListenAddress {address}\nPidFile none\nStrictModes no\nPerSourcePenalties no\nMaxStartups 100\n\
             HostKey \"{first}\"\nHostKey \"{second}\"\nHostKey \"{third}\"\nHostCertificate \"{first}-cert.pub\"\n\
             SshdSessionPath \"{helpers}/sshd-session\"\nSshdAuthPath \"{helpers}/sshd-auth\"\n\
             AuthenticationMethods publickey\nAuthorizedKeysFile \"{home}/authorized_keys\"\nDisableForwarding yes\n\
             SetEnv \"PATH={path}\" GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null\n\
             Match User git\nAcceptEnv GIT_PROTOCOL\n"
        );
        let (configuration, log) = (folder.path().join("sshd_config"), folder.path().join("log"));
        fs::write(&configuration, settings).expect("configure sshd");
        let mut command = Command::new(tool(Tool::Sshd));
        command.args(["-D", "-e", "-f"]).arg(configuration).env("LD_PRELOAD", accounts_library(folder.path()));
        let mut process = Process::spawn(&mut command, &log);
        eventually("sshd to listen", || {
            process.assert_running();
            read_log(&log).contains("Server listening").then_some(())
        });
        Self { _process: process, port, folder, host_keys, authority }
    }

    /// From now on lets in the holders of these public keys, one a line, and nobody else.
    pub fn authorize(&self, keys: &str) {
        let (draft, file) = (self.folder.path().join("draft"), self.folder.path().join("authorized_keys"));
        fs::write(&draft, keys).and_then(|()| fs::rename(draft, file)).expect("write authorized_keys");
    }

    pub fn port(&self) -> u16 {
        self.port.address().port()
    }

    pub fn url(&self, repository: &Repository) -> String {
        format!("ssh://git@{}{}", self.port.address(), repository.served_path().display())
    }

    /// A line of `known_hosts` that gives this server that key.
    pub fn known_as(&self, key: &SshKey) -> String {
        format!("[127.0.0.1]:{} {}", self.port(), key.public)
    }

    pub fn log(&self) -> String {
        read_log(&self.folder.path().join("log"))
    }
}

fn accounts_library(folder: &Path) -> PathBuf {
    let library = folder.join("accounts.so");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-xc", "-", "-o"]).arg(&library);
    Output::with_input(&mut compiler, include_str!("accounts.c")).success();
    library
}
