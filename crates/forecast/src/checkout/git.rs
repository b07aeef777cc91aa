//! Reading a local repository through the `git` program.

use std::collections::HashMap;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use bowline_manifest::TreePath;
use bytes::Bytes;
use parking_lot::Mutex;

use super::CheckoutError;

pub(super) struct Git {
    pub(super) folder: PathBuf,
    is_offline: bool,
    /// By id, so that two revisions share what they have in common.
    blobs: Mutex<HashMap<String, Bytes>>,
}

pub(super) enum Item {
    File(Bytes),
    Link(Bytes),
    /// With its commit.
    Submodule(String),
}

impl Git {
    pub(super) fn new(folder: PathBuf, is_offline: bool) -> Self {
        Self { folder, is_offline, blobs: Mutex::default() }
    }

    /// `None` if it is not checked out.
    pub(super) fn submodule(&self, path: &TreePath) -> Option<Self> {
        let folder = self.folder.join(path.as_str());
        folder.join(".git").exists().then(|| Self::new(folder, self.is_offline))
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, CheckoutError> {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).arg("--no-optional-locks").args(arguments);
        // A hook has these set for its own working directory.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        if self.is_offline {
            command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(CheckoutError::NoGit)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If git stops reading, its status says why.
            stdin.filter(|_| !input.is_empty()).map(|mut stdin| scope.spawn(move || stdin.write_all(input).ok()));
            child.wait_with_output()
        });
        let output = output.map_err(CheckoutError::NoGit)?;
        let cause = || String::from_utf8_lossy(output.stderr.trim_ascii()).into_owned();
        if output.status.success() { Ok(output.stdout) } else { Err(CheckoutError::Git(cause())) }
    }

    pub(super) fn text(&self, arguments: &[&str]) -> Result<String, CheckoutError> {
        Ok(String::from_utf8_lossy(self.run(arguments, b"")?.trim_ascii_end()).into_owned())
    }

    pub(super) fn ignores(&self, path: &std::path::Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.folder) else { return false };
        let input = format!("./{}\0", inside.display());
        path != self.folder && self.run(&["check-ignore", "-z", "--stdin"], input.as_bytes()).is_ok()
    }

    pub(super) fn commit(&self, reference: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]).ok()
    }

    pub(super) fn items(&self, commit: &str) -> Result<Vec<(TreePath, Item)>, CheckoutError> {
        let listing = self.text(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let entries: Vec<_> = listing.split('\0').filter_map(parse_entry).collect();
        let mut blobs = self.blobs.lock();
        let missing = entries.iter().filter(|(mode, id, _)| *mode != SUBMODULE && !blobs.contains_key(*id));
        let request: String = missing.flat_map(|(_, id, _)| [*id, "\n"]).collect();
        if !request.is_empty() {
            let mut answer = Bytes::from(self.run(&["cat-file", "--batch", "--buffer"], request.as_bytes())?);
            blobs.extend(std::iter::from_fn(|| next_blob(&mut answer)));
        }
        let item = |(mode, id, path): (&str, &str, TreePath)| match (mode, blobs.get(id)) {
            (SUBMODULE, _) => Ok((path, Item::Submodule(id.to_owned()))),
            (LINK, Some(target)) => Ok((path, Item::Link(target.clone()))),
            (_, Some(content)) => Ok((path, Item::File(content.clone()))),
            (_, None) => Err(CheckoutError::Git(format!("the clone lacks {path} of {commit:.12}; fetch it in full"))),
        };
        entries.into_iter().map(item).collect()
    }

    /// The paths that differ from `HEAD`, ignored files aside, each with whether `git add -A` would keep it.
    pub(super) fn uncommitted(&self) -> Result<Vec<(TreePath, bool)>, CheckoutError> {
        let status = self.text(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"])?;
        let entry = |line: &str| Some((TreePath::parse(line.get(3..)?).ok()?, !line.starts_with("D ")));
        Ok(status.split('\0').filter_map(entry).collect())
    }
}

const SUBMODULE: &str = "160000";
const LINK: &str = "120000";

/// `MODE TYPE ID<tab>PATH`.
fn parse_entry(line: &str) -> Option<(&str, &str, TreePath)> {
    let (head, path) = line.split_once('\t')?;
    Some((head.split(' ').next()?, head.rsplit(' ').next()?, TreePath::parse(path).ok()?))
}

/// `ID TYPE SIZE`, the content and a line break.
fn next_blob(answer: &mut Bytes) -> Option<(String, Bytes)> {
    let head = answer.split_to(memchr::memchr(b'\n', answer)? + 1);
    let head = std::str::from_utf8(&head).ok()?.trim_end();
    let size = head.rsplit(' ').next()?.parse().ok().filter(|size: &usize| *size < answer.len())?;
    Some((head.split(' ').next()?.to_owned(), answer.split_to(size + 1).slice(..size)))
}
