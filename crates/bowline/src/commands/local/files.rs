//! A local folder as part of a source's files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bowline_manifest::{IgnorePattern, Tree, TreePath, yaml};
use bowline_source::{FolderLinks, PackedFolder};
use bytes::Bytes;

const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The fields of such a file that list other files.
const LISTS: [&str; 3] = ["resources", "components", "crds"];

pub(super) struct Folder {
    /// What stands for the top of the source.
    top: PathBuf,
    pub(super) inner: TreePath,
}

impl Folder {
    /// The top is `mapped` if the folder lies in that, or else what is left of its path without `place`, where the
    /// source has it. Failing both, it is that of the Git repository, or the folder itself.
    pub(super) fn find(folder: &Path, place: &str, mapped: Option<&Path>) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let (folder, mapped) = (real(folder)?, mapped.map(real).transpose()?);
        let by_place = || folder.ancestors().find(|top| top.join(place) == folder);
        let repository = || folder.ancestors().find(|top| top.join(".git").exists());
        let top = mapped.as_deref().filter(|top| folder.starts_with(top)).or_else(by_place).or_else(repository);
        let top = top.unwrap_or(&folder);
        let inner = folder.strip_prefix(top)?.to_str().context("the folder's name is not UTF-8")?;
        Ok(Self { top: top.to_owned(), inner: TreePath::parse(inner)? })
    }

    /// The whole source, less the files of this folder that the patterns match and the lines that list those.
    pub(super) fn read_without(&self, patterns: &[String]) -> Result<Tree> {
        let (whole, patterns) =
            (read(&self.top)?, Vec::from_iter(patterns.iter().filter_map(|it| IgnorePattern::parse(it))));
        let is_ignored = |path: &TreePath| {
            let names: Vec<_> = path.strip_prefix(&self.inner).into_iter().flat_map(|it| it.split('/')).collect();
            patterns.iter().rfind(|pattern| pattern.matches(&names)).is_some_and(|pattern| !pattern.includes())
        };
        let (dropped, kept): (Vec<_>, Vec<_>) = whole.iter().partition(|(path, _)| is_ignored(path));
        if dropped.is_empty() {
            return Ok(whole);
        }
        let has = |files: &[(&TreePath, &Bytes)], place: &TreePath| {
            files.iter().any(|(path, _)| *path == place || path.strip_prefix(place).is_some())
        };
        let is_gone = |place: &TreePath| has(&dropped, place) && !has(&kept, place);
        let edited = kept
            .iter()
            .map(|(path, content)| ((*path).clone(), unlisted(path, content, &is_gone).unwrap_or((*content).clone())));
        Ok(edited.collect())
    }
}

/// As the controller's sources do, it leaves links out.
pub(super) fn read(folder: &Path) -> Result<Tree> {
    Ok(PackedFolder::read(folder, &[".git/".to_owned()], FolderLinks::Skip).context("cannot read the files")?.tree)
}

/// A kustomization file without the entries that have gone; `None` if it has none, or is another file.
fn unlisted(path: &TreePath, content: &[u8], is_gone: &dyn Fn(&TreePath) -> bool) -> Option<Bytes> {
    let folder = path.parent().filter(|_| KUSTOMIZATION_FILES.contains(&path.file_name()))?;
    let (original, _) = yaml::parse_json(path.as_str(), content).ok()?.into_iter().next()?;
    let mut edited = original.clone();
    for list in LISTS {
        if let Some(entries) = edited.get_mut(list).and_then(|it| it.as_array_mut()) {
            entries.retain(|entry| !entry.as_str().and_then(|it| folder.join(it).ok()).is_some_and(|it| is_gone(&it)));
        }
    }
    (edited != original).then(|| yaml::to_string(&edited).into())
}
