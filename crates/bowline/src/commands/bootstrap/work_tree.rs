//! A throwaway clone. The `git` program makes and pushes it, so your agent, helpers and signing key all work.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bowline_manifest::TreePath;
use tempfile::TempDir;

use super::access::Access;

#[derive(clap::Args)]
pub(super) struct Commit {
    /// The commit's author [default: as Git is configured, else Bowline]
    #[arg(long, value_name = "NAME")]
    author_name: Option<String>,
    /// The author's address
    #[arg(long, value_name = "ADDRESS")]
    author_email: Option<String>,
    /// Text to add to the commit's message, such as '[ci skip]'
    #[arg(long, value_name = "TEXT")]
    commit_message_appendix: Option<String>,
}

pub(super) enum Pushed {
    Commit(String),
    /// The branch has these files already.
    Nothing,
    /// Someone else has pushed meanwhile. The work tree now has their commit, and none of ours.
    Overtaken,
}

pub(super) struct WorkTree {
    folder: TempDir,
    branch: String,
    /// Credentials travel here, since anyone can read a process's arguments.
    environment: Vec<(String, OsString)>,
}

pub(super) fn branch_name(text: &str) -> Result<String, &'static str> {
    let is_valid = !text.is_empty() && !text.starts_with('-') && !text.contains([' ', ':', '*', '^', '~', '?', '[']);
    is_valid.then(|| text.to_owned()).ok_or("this is not the name of a branch")
}

impl WorkTree {
    /// A branch that does not exist begins with no files.
    pub(super) fn clone(access: &Access, branch: &str) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a folder for the clone")?;
        let environment = environment(access, folder.path())?;
        let tree = Self { folder, branch: branch.to_owned(), environment };
        fs::create_dir(tree.root())?;
        tree.git(&["init", "--quiet"])?;
        tree.git(&["symbolic-ref", "HEAD", &tree.reference()])?;
        tree.git(&["remote", "add", "origin", access.url()?.as_str()])?;
        tree.catch_up()?;
        Ok(tree)
    }

    pub(super) fn root(&self) -> PathBuf {
        self.folder.path().join("clone")
    }

    pub(super) fn commit_and_push(&self, path: &TreePath, commit: &Commit) -> Result<Pushed> {
        let base = self.git(&["rev-parse", "--verify", "--quiet", "HEAD"]).ok();
        self.git(&["add", "--force", "--", path.as_str()])?;
        if self.git(&["diff", "--cached", "--name-only"])?.is_empty() {
            return Ok(Pushed::Nothing);
        }
        let identity = [("name", &commit.author_name, "Bowline"), ("email", &commit.author_email, "")];
        for (field, given, fallback) in identity {
            let key = format!("user.{field}");
            if given.is_some() || self.git(&["config", &key]).is_err() {
                self.git(&["config", "--", &key, given.as_deref().unwrap_or(fallback)])?;
            }
        }
        let appendix = commit.commit_message_appendix.as_ref().map(|text| format!("\n\n{text}")).unwrap_or_default();
        let message = format!("Install Bowline v{} in {path}{appendix}", env!("CARGO_PKG_VERSION"));
        self.git(&["commit", "--quiet", "--message", &message])?;
        let hash = self.git(&["rev-parse", "HEAD"])?;
        match self.git(&["push", "--quiet", "origin", &format!("HEAD:{}", self.reference())]) {
            Ok(_) => Ok(Pushed::Commit(hash)),
            Err(error) => match self.catch_up() {
                Ok(head) if head != base => Ok(Pushed::Overtaken),
                _ => Err(error.context("nothing is installed")),
            },
        }
    }

    /// Checks out the newest commit of the branch, if it has one, and returns its hash.
    fn catch_up(&self) -> Result<Option<String>> {
        if self.git(&["ls-remote", "origin", &self.reference()])?.is_empty() {
            return Ok(None);
        }
        self.git(&["fetch", "--quiet", "--depth=1", "origin", &self.reference()])?;
        self.git(&["reset", "--quiet", "--hard", "FETCH_HEAD"])?;
        self.git(&["rev-parse", "HEAD"]).map(Some)
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        command.current_dir(self.root()).args(["-c", "core.autocrlf=false", "--literal-pathspecs"]).args(arguments);
        // In a hook or a script, these would point it at another repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        let Output { status, stdout, stderr } = (command.envs(self.environment.clone()).stdin(Stdio::null()).output())
            .context("cannot run git, which bootstrap needs on the PATH")?;
        let verb = arguments.first().unwrap_or(&"");
        ensure!(status.success(), "git {verb} failed: {}", String::from_utf8_lossy(&stderr).trim());
        Ok(String::from_utf8_lossy(&stdout).trim().to_owned())
    }
}

fn environment(access: &Access, scratch: &Path) -> Result<Vec<(String, OsString)>> {
    let mut variables: Vec<(String, OsString)> = Vec::new();
    let mut set = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| variables.push((name.into(), value.as_ref().into()));
    if let Some(header) = access.authorization() {
        let index = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse::<u8>().ok()).unwrap_or(0);
        set("GIT_CONFIG_COUNT", &(u16::from(index) + 1).to_string());
        set(&format!("GIT_CONFIG_KEY_{index}"), &format!("http.{}.extraHeader", access.url()?));
        set(&format!("GIT_CONFIG_VALUE_{index}"), &format!("Authorization: {header}"));
        set("GIT_TERMINAL_PROMPT", &"0");
    }
    let find = |file: &Path| fs::canonicalize(file).with_context(|| format!("cannot read {}", file.display()));
    if let Some(file) = &access.ca_file {
        set("GIT_SSL_CAINFO", &find(file)?);
    }
    if let Some(file) = access.key.private_key_file.as_ref().filter(|_| access.is_ssh()) {
        let ssh = env::var("GIT_SSH_COMMAND").unwrap_or_else(|_| "ssh".into());
        set("BOWLINE_SSH_KEY", &find(file)?);
        set("GIT_SSH_COMMAND", &format!(r#"{ssh} -o IdentitiesOnly=yes -i "$BOWLINE_SSH_KEY""#));
        if let Some(passphrase) = &access.password {
            // ssh asks this about an unknown host too, and would go on asking until it heard yes or no.
            let script =
                "#!/bin/sh\ncase $1 in *assphrase*) printf '%s\\n' \"$BOWLINE_SSH_PASSPHRASE\";; *) echo no;; esac\n";
            let path = scratch.join("askpass");
            fs::write(&path, script).and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o700)))?;
            set("BOWLINE_SSH_PASSPHRASE", passphrase);
            set("SSH_ASKPASS", &path);
            set("SSH_ASKPASS_REQUIRE", &"force");
        }
    }
    Ok(variables)
}
