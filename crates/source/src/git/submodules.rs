//! A repository's submodules, and theirs.

use std::sync::Arc;

use bowline_manifest::TreePath;

use super::snapshot::Snapshot;
use super::tree::{Gitlink, Sparse, TreeBuilder};
use super::upload_pack::Access;
use super::{Location, gitmodules};
use crate::limits::{Budget, Deadline};
use crate::{Credentials, Error, ErrorKind, Fetcher, GitReference, GitRemote, Revision};

/// A commit cannot hold its own id, so repositories that name one another still come to an end; this brings it near.
const MAX_NESTING: u64 = 10;
const MAX_SUBMODULES: u64 = 256;

pub(super) struct Submodules<'a, 'b> {
    fetcher: &'a Fetcher,
    /// That of the outermost repository.
    outer: &'a Access,
    deadline: Deadline,
    tree: &'a mut TreeBuilder<'b>,
    sparse: &'a mut Sparse,
    count: Budget,
}

impl<'a, 'b> Submodules<'a, 'b> {
    pub(super) fn new(
        fetcher: &'a Fetcher,
        outer: &'a Access,
        deadline: Deadline,
        tree: &'a mut TreeBuilder<'b>,
        sparse: &'a mut Sparse,
    ) -> Self {
        Self { fetcher, outer, deadline, tree, sparse, count: Budget::new(MAX_SUBMODULES, "submodules") }
    }

    /// Adds the files of the outermost repository and of all its submodules.
    pub(super) fn add_repository(mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.add(snapshot, &self.outer.location, &TreePath::root(), 0)
    }

    fn add(&mut self, snapshot: &Snapshot, location: &Location, root: &TreePath, nesting: u64) -> Result<(), Error> {
        let gitlinks = self.tree.add(snapshot, root, self.sparse)?;
        if gitlinks.is_empty() {
            return Ok(());
        }
        let urls = gitmodules::urls_by_path(snapshot.file(".gitmodules")?.unwrap_or_default(), root)?;
        for gitlink in gitlinks {
            // A repository that was added by accident has no URL, and Git clones its parent all the same.
            let Some(url) = urls.get(&gitlink.path) else {
                self.tree.leave_out(gitlink, ".gitmodules does not list it");
                continue;
            };
            self.count.spend(1)?;
            Budget::new(MAX_NESTING, "levels of submodules").spend(nesting + 1)?;
            match location.of_submodule(url).and_then(|location| self.fetch(location, &gitlink)) {
                Ok((location, snapshot)) => self.add(&snapshot, &location, &gitlink.path, nesting + 1)?,
                Err(error) if self.tree.defers_failures() => {
                    self.tree.leave_out(gitlink, &error.to_string());
                }
                Err(error) => return Err(about(&gitlink, &error)),
            }
        }
        Ok(())
    }

    fn fetch(&self, location: Location, gitlink: &Gitlink) -> Result<(Location, Arc<Snapshot>), Error> {
        let Access { location: outer, credentials } = self.outer;
        let credentials = match (location.has_origin_of(outer), location.is_ssh()) {
            (true, true) => credentials.clone(),
            (true, false) => credentials.completed_by(outer.url()),
            (false, false) => Credentials::default().with_transport(credentials.transport().anonymous()),
            (false, true) => {
                let message = "it needs an SSH key, and credentials are sent only to the repository's own server; \
                               give it a relative or https:// URL, or a source of its own";
                return Err(Error::new(ErrorKind::Authentication, message));
            }
        };
        let elsewhere = !location.has_origin_of(outer);
        let reference = GitReference::Commit { id: gitlink.commit.to_string(), branch: None };
        let revision = Revision { name: None, commit: gitlink.commit, tag: None, full_ref: None };
        GitRemote::with_access(
            self.fetcher,
            Access { location: location.clone(), credentials },
            reference,
            self.deadline,
        )
        .and_then(|mut remote| remote.snapshot(&revision))
        .map(|snapshot| (location, snapshot))
        .map_err(|error| match error.kind() {
            ErrorKind::Authentication | ErrorKind::NotFound if elsewhere => {
                error.map_message(|cause| format!("{cause} (credentials are sent only to the repository's own server)"))
            }
            _ => error,
        })
    }
}

/// A new commit can mend a submodule's URL, so its error must not be of a kind that ends the retries.
fn about(gitlink: &Gitlink, error: &Error) -> Error {
    let kind = match error.kind() {
        ErrorKind::InvalidUrl | ErrorKind::InvalidReference | ErrorKind::Unsupported => ErrorKind::NotFound,
        kind => kind,
    };
    Error::new(kind, format!("in the submodule {}: {error}", gitlink.path))
}
