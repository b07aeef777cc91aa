//! What kustomize sees: the directories of the items, templated and decrypted.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_manifest::{
    Answer, Diagnostic, Encrypted, Entry, EntryKind, Files, Host, Position, RemoteGit, SopsFormat, Tree, TreePath,
};
use bytes::Bytes;

use crate::Result;
use crate::jinja::Output;
use crate::source::Source;

/// One item's directory.
#[derive(Default)]
pub(super) struct Layer {
    /// As the item names it, and with links resolved.
    directory: Option<(TreePath, TreePath)>,
    /// The files that were templated or made, by their real paths. Others are as in the source.
    files: BTreeMap<TreePath, Output>,
}

impl Layer {
    pub(super) fn of(named: TreePath, real: TreePath) -> Self {
        Self { directory: Some((named, real)), files: BTreeMap::new() }
    }

    fn real(&self, path: &TreePath) -> TreePath {
        let resolved = self.directory.as_ref().and_then(|(named, real)| real.join(path.strip_prefix(named)?).ok());
        resolved.unwrap_or_else(|| path.clone())
    }

    pub(super) fn insert(&mut self, path: &TreePath, output: Output) {
        self.files.insert(self.real(path), output);
    }

    fn get(&self, path: &TreePath) -> Option<&Output> {
        self.files.get(&self.real(path))
    }
}

pub(super) struct Overlay<'a> {
    pub(super) host: &'a dyn Host,
    pub(super) source: &'a Source,
    /// The first that has a file wins.
    pub(super) layers: Vec<&'a Layer>,
}

/// A file's content, decrypted if SOPS has encrypted it, and whether it had.
pub(super) fn decrypted(host: &dyn Host, name: &str, content: Bytes) -> Result<(Bytes, bool)> {
    let format = SopsFormat::for_name(name);
    if format == SopsFormat::Binary || !format.is_encrypted(&content) {
        return Ok((content, false));
    }
    Ok((host.decrypt(&Encrypted { file: name, bytes: &content, input: format, output: format })?, true))
}

impl Overlay<'_> {
    fn output(&self, path: &TreePath) -> Option<&Output> {
        self.layers.iter().find_map(|layer| layer.get(path))
    }

    fn directories(&self) -> impl Iterator<Item = &TreePath> {
        self.layers.iter().filter_map(|layer| layer.directory.as_ref()).map(|(_, real)| real)
    }

    /// The files that templating or Helm gave below a directory.
    pub(super) fn outputs_below(&self, directory: &TreePath) -> impl Iterator<Item = &str> {
        let own = self.layers.first().into_iter();
        own.flat_map(move |own| own.files.keys().filter_map(move |path| path.strip_prefix(&own.real(directory))))
    }

    /// From a place in what kustomize read to the place where it was written.
    pub(super) fn origin(&self, position: Position) -> Position {
        let Some(path) = TreePath::parse(&position.file).ok().filter(|path| path.as_str() == &*position.file) else {
            return position;
        };
        match self.output(&path) {
            Some(output) => output.lines.position(position.line),
            None => Position::new(self.source.label(&path), position.line),
        }
    }

    pub(super) fn locate(&self, error: Diagnostic) -> Diagnostic {
        Diagnostic { position: error.position.map(|position| self.origin(position)), ..error }
    }
}

impl Files for Overlay<'_> {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        if self.output(path).is_some() {
            return Answer::Found(Entry { path: path.clone(), kind: EntryKind::File });
        }
        let is_rendered = |entry: &Entry| {
            self.directories().any(|item| entry.path.strip_prefix(item).or(item.strip_prefix(&entry.path)).is_some())
        };
        match self.source.files(self.host).stat(path) {
            Answer::Found(entry) if !is_rendered(&entry) => Answer::Failed(format!(
                "{} is not in the directory of a deployment item; add an item for it with onlyRender: true",
                self.source.label(path)
            )),
            answer => answer,
        }
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        let content = match self.stat(path).optional() {
            Ok(Some(entry)) => match self.output(&entry.path) {
                Some(output) => Answer::Found(output.content.clone()),
                None => self.source.files(self.host).read(path),
            },
            Ok(None) => Answer::Absent,
            Err(reason) => Answer::Failed(reason),
        };
        let Answer::Found(content) = content else { return content };
        match decrypted(self.host, &self.source.label(path), content) {
            Ok((plain, _)) => Answer::Found(plain),
            Err(error) => Answer::Failed(error.to_string()),
        }
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.source.files(self.host).list(directory)
    }
}

impl Host for Overlay<'_> {
    fn files(&self) -> &dyn Files {
        self
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        self.host.fetch_git(remote)
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        self.host.fetch_url(url)
    }

    fn decrypted_values(&self) -> Vec<String> {
        self.host.decrypted_values()
    }

    fn mark_secret(&self, value: &str) {
        self.host.mark_secret(value);
    }
}
