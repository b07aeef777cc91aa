//! Where a project lies on this machine, and which repository that is a checkout of.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bowline_dialects::kluctl::Identity;
use bowline_kluctl::RepoKey;
use bowline_manifest::{DiskFiles, TreePath};

pub(super) struct Checkout {
    /// That of the repository, or without one, of the project.
    pub(super) root: PathBuf,
    pub(super) files: DiskFiles,
    pub(super) project: TreePath,
}

impl Checkout {
    pub(super) fn find(directory: Option<&Path>) -> Result<Self> {
        let directory = directory.unwrap_or(Path::new("."));
        let unopened = || format!("cannot open the project in {}", directory.display());
        let folder = fs::canonicalize(directory).with_context(unopened)?;
        ensure!(folder.is_dir(), "{}: it is not a directory", unopened());
        let root = folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&folder).to_owned();
        let files = DiskFiles::new(&root).with_context(unopened)?;
        Ok(Self { project: files.locate(&folder).with_context(unopened)?, root, files })
    }

    /// What the project is known by in every checkout: its folder in the repository that is the remote `origin`.
    pub(super) fn shared_name(&self) -> Option<String> {
        let origin = self.origin()?;
        Some(match RepoKey::of_url(&origin) {
            Ok(repository) => Identity::project(&repository, self.project.as_str()),
            Err(_) => self.name_in(&self.root.join(origin.trim_start_matches("file://"))),
        })
    }

    pub(super) fn local_name(&self) -> String {
        self.name_in(&self.root)
    }

    fn name_in(&self, repository: &Path) -> String {
        let repository = fs::canonicalize(repository).unwrap_or_else(|_| repository.to_owned());
        format!("{}//{}", repository.display(), self.project.as_str())
    }

    fn origin(&self) -> Option<String> {
        // In a work tree or a submodule, files point to where the configuration is.
        let follow = |folder: &Path, file: &str| {
            let pointer = fs::read_to_string(folder.join(file)).ok()?;
            Some(folder.join(pointer.trim_start_matches("gitdir:").trim()))
        };
        let own = follow(&self.root, ".git").unwrap_or_else(|| self.root.join(".git"));
        let config = fs::read_to_string(follow(&own, "commondir").unwrap_or(own).join("config")).ok()?;
        let section = config.lines().map(str::trim).skip_while(|line| *line != "[remote \"origin\"]").skip(1);
        let mut settings = section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        settings.find(|(key, _)| key.trim() == "url").map(|(_, url)| url.trim().trim_matches('"').to_owned())
    }
}
