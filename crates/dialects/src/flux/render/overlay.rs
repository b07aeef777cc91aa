//! A host that shows one file with other content.

use std::sync::Arc;

use bowline_manifest::{Answer, Entry, EntryKind, Files, Host, Object, ObjectId, RemoteGit, Tree, TreePath};
use bytes::Bytes;

pub(super) struct Overlay<'a> {
    host: &'a dyn Host,
    file: Entry,
    content: Bytes,
}

impl<'a> Overlay<'a> {
    /// The file need not exist, but its directory must.
    pub(super) fn new(host: &'a dyn Host, path: TreePath, content: String) -> Self {
        Self { host, file: Entry { path, kind: EntryKind::File }, content: content.into() }
    }
}

impl Files for Overlay<'_> {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        if *path == self.file.path { Answer::Found(self.file.clone()) } else { self.host.files().stat(path) }
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        if *path == self.file.path { Answer::Found(self.content.clone()) } else { self.host.files().read(path) }
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.host.files().list(directory).map(|mut entries| {
            if self.file.path.parent().as_ref() == Some(directory)
                && let Err(index) = entries.binary_search(&self.file)
            {
                entries.insert(index, self.file.clone());
            }
            entries
        })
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

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        self.host.lookup(id)
    }

    fn mark_secret(&self, value: &str) {
        self.host.mark_secret(value);
    }
}
