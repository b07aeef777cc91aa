//! The folder that an App's templates see. Fetched files are read only when a step asks for them, so that a commit
//! renders only the Apps that it touches.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::app::{Inline, InlineSource};
use bowline_manifest::{Answer, Diagnostic, Entry, EntryKind, Files, Host, ObjectId, Tree, TreePath, yaml};
use bytes::Bytes;

use crate::helm::mark_leaves;

/// One entry of `spec.fetch`.
pub(super) struct Mount {
    pub(super) field: String,
    pub(super) at: TreePath,
    pub(super) supply: Supply,
}

pub(super) enum Supply {
    /// This folder of the unit's source.
    Fetched(TreePath),
    Inline(Inline),
}

impl Mount {
    /// Where the source has what the workspace has at `path`.
    pub(super) fn in_source(&self, path: &TreePath) -> Option<TreePath> {
        let Supply::Fetched(folder) = &self.supply else { return None };
        folder.join(path.strip_prefix(&self.at)?).ok()
    }

    fn in_workspace(&self, path: &TreePath) -> Option<TreePath> {
        let Supply::Fetched(folder) = &self.supply else { return None };
        self.at.join(path.strip_prefix(folder)?).ok()
    }
}

pub(super) struct Workspace<'a> {
    source: &'a dyn Files,
    mounts: &'a [Mount],
    /// Inline and decrypted files. They lie over the fetched ones.
    own: Tree,
    removed: BTreeSet<TreePath>,
}

impl<'a> Workspace<'a> {
    pub(super) fn open(host: &'a dyn Host, namespace: &str, mounts: &'a [Mount]) -> Result<Self, Diagnostic> {
        let mut own = Vec::new();
        for Mount { field, at, supply } in mounts {
            let in_field = |error: Diagnostic| Diagnostic { message: format!("{field}: {}", error.message), ..error };
            match supply {
                Supply::Inline(inline) => own.extend(inline_files(host, namespace, inline, at).map_err(in_field)?),
                Supply::Fetched(folder) => require_folder(host.files(), folder).map_err(in_field)?,
            }
        }
        Ok(Self { source: host.files(), mounts, own: own.into_iter().collect(), removed: BTreeSet::new() })
    }

    /// Puts each file in the place of another: the old path, the new one, and the content.
    pub(super) fn replace(&mut self, files: Vec<(TreePath, TreePath, Bytes)>) {
        let mut own: BTreeMap<_, _> = self.own.iter().map(|(path, content)| (path.clone(), content.clone())).collect();
        for (old, new, content) in files {
            own.remove(&old);
            own.insert(new, content);
            self.removed.insert(old);
        }
        self.own = own.into_iter().collect();
    }

    fn locate(&self, path: &TreePath) -> Option<(&Mount, TreePath)> {
        let found = self.mounts.iter().find_map(|mount| Some((mount, mount.in_source(path)?)));
        found.filter(|_| !self.removed.contains(path))
    }

    /// The folders that lead from `path` towards each mount below it.
    fn towards_mounts(&self, path: &TreePath) -> impl Iterator<Item = TreePath> {
        let below = self.mounts.iter().filter_map(|mount| mount.at.strip_prefix(path).filter(|rest| !rest.is_empty()));
        below.filter_map(|rest| path.join(rest.split('/').next()?).ok())
    }
}

impl Files for Workspace<'_> {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        match (self.own.stat(path), self.locate(path)) {
            (Answer::Found(entry), _) => Answer::Found(entry),
            (_, Some((mount, inner))) => self.source.stat(&inner).map(|real| Entry {
                path: mount.in_workspace(&real.path).unwrap_or_else(|| path.clone()),
                kind: real.kind,
            }),
            (_, None) => {
                let is_folder = self.mounts.iter().any(|mount| mount.at.strip_prefix(path).is_some());
                is_folder.then(|| Entry { path: path.clone(), kind: EntryKind::Directory }).into()
            }
        }
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        match (self.own.read(path), self.locate(path)) {
            (Answer::Absent, Some((_, inner))) => self.source.read(&inner),
            (own, _) => own,
        }
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        let fetched = match self.locate(directory).map(|(_, inner)| self.source.list(&inner)) {
            Some(Answer::Found(entries)) => entries,
            None | Some(Answer::Absent) if self.stat(directory) != Answer::Absent => Vec::new(),
            other => return other.unwrap_or(Answer::Absent),
        };
        let own = self.own.list(directory).optional().ok().flatten().unwrap_or_default();
        let named = fetched.into_iter().filter_map(|it| Some((directory.join(it.path.file_name()).ok()?, it.kind)));
        let all: BTreeMap<_, _> = named
            .filter(|(path, _)| !self.removed.contains(path))
            .chain(self.towards_mounts(directory).map(|path| (path, EntryKind::Directory)))
            .chain(own.into_iter().map(|entry| (entry.path, entry.kind)))
            .collect();
        Answer::Found(all.into_iter().map(|(path, kind)| Entry { path, kind }).collect())
    }
}

fn require_folder(files: &dyn Files, folder: &TreePath) -> Result<(), Diagnostic> {
    match files.stat(folder).optional().map_err(Diagnostic::new)? {
        Some(Entry { kind: EntryKind::Directory, .. }) => Ok(()),
        _ => {
            let nearest = std::iter::successors(folder.parent(), TreePath::parent)
                .find_map(|parent| files.list(&parent).optional().ok().flatten());
            let folders = nearest.iter().flatten().filter(|it| it.kind == EntryKind::Directory).map(|it| &it.path);
            let known = bowline_plan::Sample::of(folders).non_empty().map(|it| format!(" (there are {it})"));
            let message = format!("the fetched files have no folder {folder}{}", known.unwrap_or_default());
            Err(Diagnostic::new(message).with_hint("correct subPath"))
        }
    }
}

/// The files of an `inline` block, below `root`. Later ones win.
pub(super) fn inline_files(
    host: &dyn Host,
    namespace: &str,
    inline: &Inline,
    root: &TreePath,
) -> Result<Vec<(TreePath, Bytes)>, Diagnostic> {
    let mut named: Vec<_> = inline.paths.iter().map(|(path, text)| (path.clone(), Bytes::from(text.clone()))).collect();
    for source in &inline.paths_from {
        let (kind, reference) = match source {
            InlineSource { secret_ref: Some(reference), config_map_ref: None } => ("Secret", reference),
            InlineSource { secret_ref: None, config_map_ref: Some(reference) } => ("ConfigMap", reference),
            _ => return Err(Diagnostic::new("each entry of pathsFrom needs either secretRef or configMapRef")),
        };
        let entries = entries(host, &ObjectId::new("", kind, namespace, &reference.name))?;
        named
            .extend(entries.into_iter().map(|(key, content)| (format!("{}/{key}", reference.directory_path), content)));
    }
    let place = |(name, content): (String, Bytes)| {
        let path = TreePath::parse(&name).ok().filter(|path| !path.is_root());
        let path = path.and_then(|path| root.join(path.as_str()).ok());
        Ok((path.ok_or_else(|| Diagnostic::new(format!("{name:?} is not a path within the files")))?, content))
    };
    named.into_iter().map(place).collect()
}

/// The data of a Secret or ConfigMap, read with the controller's rights as in kapp-controller.
pub(super) fn entries(host: &dyn Host, id: &ObjectId) -> Result<BTreeMap<String, Bytes>, Diagnostic> {
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read {id}: {cause}"));
    let object = host.lookup_keys(id).optional().map_err(|reason| refuse(&reason))?;
    let object = object.ok_or_else(|| refuse("it does not exist").with_hint("create it, or correct its name"))?;
    let data = object.json()["data"].as_object().into_iter().flatten();
    let entries = data.map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default()));
    if id.kind != "Secret" {
        return Ok(entries.map(|(key, text)| (key, Bytes::from(text.to_owned()))).collect());
    }
    let decode = |(key, text): (String, &str)| {
        let content = STANDARD.decode(text).map_err(|_| refuse(&format!("its key {key} is not base64")))?;
        host.mark_secret(&String::from_utf8_lossy(&content));
        // A whole manifest is no secret leaf by leaf, and the values of a Secret in it are blanked wherever it fails.
        let documents = yaml::parse_json("", &content).unwrap_or_default().into_iter().map(|(value, _)| value);
        documents.filter(|it| it.get("apiVersion").is_none()).for_each(|values| mark_leaves(&values, host));
        Ok((key, content.into()))
    };
    entries.map(decode).collect()
}
