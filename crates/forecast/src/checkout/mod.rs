//! The repository on this machine, or the plain folder that stands for one.

mod git;
mod revision;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use bowline_manifest::{Tree, TreePath, yaml};
use bowline_source::{FolderLinks, PackedFolder};

use self::git::Git;
pub use self::revision::Revision;
pub(crate) use self::revision::moved;
use crate::{Options, Root};

#[derive(Debug, thiserror::Error)]
pub enum CheckoutError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("cannot run git, which reads the repository: {0}; install it")]
    NoGit(io::Error),
    #[error("git failed: {0}")]
    Git(String),
    #[error("{} is not under Git's control, so there is no {} to compare it with", .0.display(), .1)]
    NoRepository(PathBuf, String),
    #[error("the repository has no commit {reference:?}; {advice}")]
    UnknownReference { reference: String, advice: String },
    #[error("{0}")]
    Resources(bowline_manifest::Diagnostic),
}

pub struct Checkout {
    top: PathBuf,
    /// The path that it was found by.
    start: PathBuf,
    git: Option<Git>,
    remotes: OnceLock<Vec<String>>,
}

impl Checkout {
    /// A folder that Git ignores is in no repository. A file that is in none goes with the working directory's.
    pub fn find(path: &Path, options: &Options) -> Result<Self, CheckoutError> {
        let start = real(path)?;
        let folder = if start.is_dir() { &start } else { start.parent().unwrap_or(&start) };
        let here = std::env::current_dir().ok().filter(|_| start.is_file());
        let mut above = folder.ancestors().chain(here.iter().flat_map(|here| here.ancestors()));
        let repository = above.find(|folder| folder.join(".git").exists());
        let git = repository.map(|top| Git::new(top.to_owned(), options.offline));
        let git = git.filter(|git| start.is_file() || !git.ignores(&start));
        let top = git.as_ref().map_or_else(|| presumed_top(folder, options), |git| git.folder.clone());
        Ok(Self { top, start, git, remotes: OnceLock::new() })
    }

    /// For a walk in which no source is the local repository.
    pub fn none() -> Self {
        Self { top: PathBuf::new(), start: PathBuf::new(), git: None, remotes: OnceLock::new() }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn is_repository(&self) -> bool {
        self.git.is_some()
    }

    /// Where a walk from `path` starts. A file that is no part of the repository is the same in every revision.
    pub fn root(&self, path: &Path) -> Result<Root, CheckoutError> {
        let real = real(path)?;
        let place = self.locate(&real);
        if let Some(folder) = place.clone().filter(|_| real.is_dir()) {
            return Ok(Root::Folder(folder));
        }
        let content = fs::read(&real).map_err(|error| CheckoutError::Unreadable(path.to_owned(), error))?;
        let objects =
            bowline_dialects::kapp::read(&path.to_string_lossy(), content).map_err(CheckoutError::Resources)?;
        let is_ignored = self.git.as_ref().is_some_and(|git| git.ignores(&real));
        Ok(place.filter(|_| !is_ignored).map_or(Root::Resources(objects), Root::File))
    }

    pub fn working_tree(&self) -> Result<Revision, CheckoutError> {
        match &self.git {
            Some(git) => Revision::of_working_tree(git),
            None => Ok(Revision::new(read_folder(&self.top)?, None, Vec::new())),
        }
    }

    /// Before the first commit, `HEAD` has no files.
    pub fn at(&self, reference: &str) -> Result<Revision, CheckoutError> {
        let absent = || CheckoutError::NoRepository(self.start.clone(), reference.to_owned());
        let git = self.git.as_ref().ok_or_else(absent)?;
        if let Some(commit) = git.commit(reference) {
            return Revision::of_commit(git, &commit);
        }
        let is_shallow = git.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        let advice = match git.commit(&format!("origin/{reference}")) {
            _ if reference == "HEAD" => return Ok(Revision::empty()),
            Some(_) => format!("did you mean origin/{reference}?"),
            None if is_shallow => "the clone is shallow: fetch that commit, or clone with the whole history".to_owned(),
            None => "correct it, or run `git fetch`".to_owned(),
        };
        Err(CheckoutError::UnknownReference { reference: reference.to_owned(), advice })
    }

    /// How many commits lead to `revision` and not to `HEAD`. `None` if a shallow clone cannot tell.
    pub fn commits_missing_from_head(&self, revision: &Revision) -> Option<usize> {
        let git = self.git.as_ref()?;
        let count = git.text(&["rev-list", "--count", &format!("HEAD..{}", revision.commit()?)]).ok()?.parse().ok()?;
        (count == 0 || git.text(&["rev-parse", "--is-shallow-repository"]).ok()? == "false").then_some(count)
    }

    /// The place of a folder whose files are those of the revision at hand.
    pub(crate) fn versioned(&self, folder: &Path) -> Result<Option<TreePath>, CheckoutError> {
        let folder = real(folder)?;
        let Some(place) = self.locate(&folder) else { return Ok(None) };
        let is_tracked =
            |git: &Git| git.text(&["ls-files", "--", &format!(":(literal){place}")]).is_ok_and(|it| !it.is_empty());
        Ok((self.start.starts_with(&folder) || self.git.as_ref().is_none_or(is_tracked)).then_some(place))
    }

    pub(crate) fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| {
            let listed =
                self.git.as_ref().and_then(|it| it.text(&["config", "--get-regexp", r"^remote\..*\.url$"]).ok());
            listed
                .iter()
                .flat_map(|it| it.lines())
                .filter_map(|line| Some(line.split_once(' ')?.1.to_owned()))
                .collect()
        })
    }

    /// The branches that the working tree may be meant for.
    pub(crate) fn likely_branches(&self) -> Vec<String> {
        let target = |name| self.git.as_ref()?.text(&["symbolic-ref", "--short", name]).ok();
        let default = target("refs/remotes/origin/HEAD").map(|name| vec![name.replacen("origin/", "", 1)]);
        default.unwrap_or_else(|| vec!["main".into(), "master".into()]).into_iter().chain(target("HEAD")).collect()
    }

    fn locate(&self, real: &Path) -> Option<TreePath> {
        TreePath::parse(real.strip_prefix(&self.top).ok()?.to_str()?).ok()
    }
}

fn real(path: &Path) -> Result<PathBuf, CheckoutError> {
    fs::canonicalize(path).map_err(|error| CheckoutError::Unreadable(path.to_owned(), error))
}

pub(crate) fn read_folder(folder: &Path) -> Result<Tree, CheckoutError> {
    let read = PackedFolder::read(folder, &[".git/".to_owned()], FolderLinks::Skip);
    read.map(|it| it.tree).map_err(|error| CheckoutError::Unreadable(folder.to_owned(), error))
}

/// Without Git: a mapped folder above `folder`, the parent of `clusters`, or the nearest in which its paths exist.
/// Ignore rules further up show that the top is there.
fn presumed_top(folder: &Path, options: &Options) -> PathBuf {
    let mut mapped = options.mappings.iter().filter_map(|mapping| real(mapping.folder()).ok());
    let by_paths = || {
        let paths = paths_named_in(folder);
        folder.ancestors().find(|top| top.parent().is_some() && paths.iter().any(|path| top.join(path).is_dir()))
    };
    let top = mapped.find(|top| folder.starts_with(top)).unwrap_or_else(|| {
        let by_name = folder.ancestors().find(|it| it.ends_with("clusters")).and_then(Path::parent);
        by_name.or_else(by_paths).unwrap_or(folder).to_owned()
    });
    top.ancestors().find(|it| it.join(".sourceignore").exists()).unwrap_or(&top).to_owned()
}

fn paths_named_in(folder: &Path) -> Vec<String> {
    let files = read_folder(folder).unwrap_or_default();
    let manifests = files.iter().filter(|(path, _)| [".yaml", ".yml"].iter().any(|end| path.as_str().ends_with(end)));
    let documents = manifests.flat_map(|(path, content)| yaml::parse_json(path.as_str(), content).unwrap_or_default());
    let paths = documents.filter_map(|(json, _)| TreePath::parse(json["spec"]["path"].as_str()?).ok());
    paths.filter(|path| !path.is_root()).map(|path| path.as_str().to_owned()).collect()
}
