//! A served repository and the work tree that feeds it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::git;
use crate::{Gpg, Output, SshKey, Tool, tool};

/// The key that signs a commit or a tag.
#[derive(Clone, Copy)]
pub enum Signer<'a> {
    /// Exactly the key or subkey with this fingerprint.
    Pgp(&'a Gpg, &'a str),
    Ssh(&'a SshKey),
}

/// A work tree whose commits go to a [`GitServer`](crate::GitServer). Paths are relative to its root.
pub struct Repository {
    url: String,
    bare: PathBuf,
    work_tree: PathBuf,
    _folder: Arc<TempDir>,
}

impl Repository {
    pub(super) fn create(url: String, bare: PathBuf, work_tree: PathBuf, folder: Arc<TempDir>) -> Self {
        assert!(!bare.exists(), "{url} exists already");
        for folder in [&bare, &work_tree] {
            fs::create_dir_all(folder).expect("create a repository's folder");
        }
        let repository = Self { url, bare, work_tree, _folder: folder };
        repository.git_on_server(&["init", "--bare", "--template=", "--initial-branch=main"]);
        repository.git(&["init", "--template=", "--initial-branch=main"]);
        // Pushes bypass HTTP: they stay out of the request log and work while the server is down.
        repository.git(&["remote", "add", "origin", &repository.bare.to_string_lossy()]);
        repository.git(&["config", "push.default", "current"]);
        repository
    }

    /// The address to clone from.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The work tree.
    pub fn path(&self) -> &Path {
        &self.work_tree
    }

    /// The bare repository.
    pub fn served_path(&self) -> &Path {
        &self.bare
    }

    /// Creates or replaces a file, and the folders above it.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.prepare(path), contents).unwrap_or_else(|error| panic!("cannot write {path}: {error}"));
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.work_tree.join(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    /// Removes a file or a whole folder.
    pub fn remove(&self, path: &str) -> &Self {
        let target = self.work_tree.join(path);
        let removed = if target.is_dir() { fs::remove_dir_all(target) } else { fs::remove_file(target) };
        removed.unwrap_or_else(|error| panic!("cannot remove {path}: {error}"));
        self
    }

    /// Moves a file or a folder.
    pub fn rename(&self, from: &str, to: &str) -> &Self {
        let renamed = fs::rename(self.work_tree.join(from), self.prepare(to));
        renamed.unwrap_or_else(|error| panic!("cannot rename {from} to {to}: {error}"));
        self
    }

    /// Copies what `folder` holds, `.git` aside, into `to` (`"."` for the root). Symbolic links stay links.
    pub fn copy_in(&self, folder: impl AsRef<Path>, to: &str) -> &Self {
        let folder = folder.as_ref();
        let copied = copy_folder(folder, &self.work_tree.join(to));
        copied.unwrap_or_else(|error| panic!("cannot copy {}: {error}", folder.display()));
        self
    }

    /// Commits the whole work tree, changed or not, pushes the current branch and returns the commit's hash.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--allow-empty", "--message", message]);
        self.push();
        self.head()
    }

    /// Force-pushes the current branch.
    pub fn push(&self) {
        self.git(&["push", "--force", "origin", "HEAD"]);
    }

    /// The hash of the current commit.
    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    /// Starts a branch at the current commit and switches to it. The next commit or push publishes it.
    pub fn branch(&self, name: &str) -> &Self {
        self.git(&["switch", "--create", name]);
        self
    }

    /// Switches to an existing branch.
    pub fn switch(&self, name: &str) -> &Self {
        self.git(&["switch", name]);
        self
    }

    /// Puts a lightweight tag on the current commit, moving it if it exists, and pushes it.
    pub fn tag(&self, name: &str) -> &Self {
        self.git(&["tag", "--force", name]);
        self.push_tag(name)
    }

    /// As [`Repository::tag`], with a tag object.
    pub fn annotated_tag(&self, name: &str) -> &Self {
        self.git(&["tag", "--force", "--annotate", "--message", name, name]);
        self.push_tag(name)
    }

    /// As [`Repository::commit`], with a signature.
    pub fn signed_commit(&self, signer: Signer<'_>, message: &str) -> String {
        self.git(&["add", "--all", "--force"]);
        Output::of(self.signing(signer).args(["commit", "--gpg-sign", "--allow-empty", "--message", message]))
            .success();
        self.push();
        self.head()
    }

    /// As [`Repository::annotated_tag`], with a signature.
    pub fn signed_tag(&self, signer: Signer<'_>, name: &str) -> &Self {
        Output::of(self.signing(signer).args(["tag", "--force", "--sign", "--message", name, name])).success();
        self.push_tag(name)
    }

    /// Adds or changes a submodule, without cloning it, then commits and pushes.
    pub fn submodule(&self, path: &str, url: &str, commit: &str) -> String {
        for (key, value) in [("path", path), ("url", url)] {
            self.git(&["config", "--file", ".gitmodules", &format!("submodule.{path}.{key}"), value]);
        }
        // Git takes an empty folder for a submodule that is not checked out, and a missing one for its removal.
        fs::create_dir_all(self.work_tree.join(path)).expect("create a submodule's folder");
        self.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{path}")]);
        self.commit("Set a submodule")
    }

    /// Runs git in the work tree and returns its trimmed output. Panics if it fails.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Output::of(self.command().args(arguments)).success().trim().to_owned()
    }

    /// Runs git in the bare repository that is served, for example to configure it.
    #[track_caller]
    pub fn git_on_server(&self, arguments: &[&str]) -> String {
        Output::of(git(&self.bare).args(arguments)).success().trim().to_owned()
    }

    /// `git` in the work tree, with an author and without the user's configuration.
    pub fn command(&self) -> Command {
        let mut command = git(&self.work_tree);
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Testbed").env(format!("GIT_{role}_EMAIL"), "testbed@example.com");
        }
        command
    }

    fn signing(&self, signer: Signer<'_>) -> Command {
        let mut command = self.command();
        let (format, program, key) = match signer {
            Signer::Pgp(gpg, fingerprint) => {
                command.env("GNUPGHOME", gpg.home());
                ("openpgp", Tool::Gpg, format!("{fingerprint}!"))
            }
            Signer::Ssh(key) => ("ssh", Tool::SshKeygen, key.path.clone()),
        };
        let program = format!("gpg.{format}.program={}", tool(program).display());
        command.args(["-c", &format!("gpg.format={format}"), "-c", &program, "-c", &format!("user.signingKey={key}")]);
        command
    }

    fn push_tag(&self, name: &str) -> &Self {
        self.git(&["push", "--force", "origin", &format!("refs/tags/{name}")]);
        self
    }

    fn prepare(&self, path: &str) -> PathBuf {
        let target = self.work_tree.join(path);
        if let Some(parent) = target.parent() {
            fs::create_dir_all(parent).unwrap_or_else(|error| panic!("cannot create the folder of {path}: {error}"));
        }
        target
    }
}

fn copy_folder(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        if entry.file_name() == ".git" {
            continue;
        } else if kind.is_dir() {
            copy_folder(&source, &target)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(source)?, target)?;
        } else {
            // Not `fs::copy`, which would keep a read-only source's permissions.
            fs::write(target, fs::read(source)?)?;
        }
    }
    Ok(())
}
