//! One visit to a repository.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_manifest::{GitRefs, Tree, TreePath};
use gix_hash::{ObjectId, Prefix};

use super::pack::Objects;
use super::protocol::{Content, Wants};
use super::snapshot::Snapshot;
use super::submodules::Submodules;
use super::tree::{Links, Sparse, TreeBuilder};
use super::upload_pack::{Access, UploadPack};
use super::{Location, resolve};
use crate::limits::Deadline;
use crate::{Checkout, Error, ErrorKind, Fetcher, GitObject, GitReference, GitSource, Revision};

/// One visit to a repository, under one timeout: resolve, then fetch if the revision is new.
pub struct GitRemote<'a> {
    server: UploadPack<'a>,
    reference: GitReference,
    /// Kept here too, because it may be too large for the fetcher to keep.
    fetched: Option<Arc<Snapshot>>,
}

impl<'a> GitRemote<'a> {
    pub(crate) fn open(fetcher: &'a Fetcher, source: &GitSource) -> Result<Self, Error> {
        let access = Access { location: Location::parse(&source.url)?, credentials: source.credentials.clone() };
        Self::with_access(fetcher, access, source.reference.clone(), Deadline::after(source.timeout))
    }

    pub(super) fn with_access(
        fetcher: &'a Fetcher,
        access: Access,
        reference: GitReference,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        Ok(Self { server: UploadPack::open(fetcher, access, deadline)?, reference, fetched: None })
    }

    /// Finds the commit that the reference names now. A poll costs one request, and a pinned commit none.
    pub fn resolve(&mut self) -> Result<Revision, Error> {
        resolve::reference(&mut self.server, &self.reference).map_err(|error| self.server.explain(error))
    }

    /// The files of exactly that commit, even if the ref has moved on. Links and submodules are left out.
    pub fn fetch(&mut self, revision: &Revision) -> Result<Tree, Error> {
        self.check_out(revision, &Checkout::default())
    }

    /// As [`GitRemote::fetch`], with a choice of files.
    pub fn check_out(&mut self, revision: &Revision, checkout: &Checkout) -> Result<Tree, Error> {
        let snapshot = self.snapshot(revision)?;
        self.files(snapshot, checkout, Links::Drop)
    }

    /// The commit, for checking its signature.
    pub fn commit(&mut self, revision: &Revision) -> Result<GitObject, Error> {
        self.snapshot(revision)?.commit_object().map_err(|error| self.server.explain(error))
    }

    /// The tag that led to the commit, for checking its signature; `None` unless that is an annotated tag.
    pub fn tag(&mut self, revision: &Revision) -> Result<Option<GitObject>, Error> {
        let snapshot = self.snapshot(revision)?;
        let full_ref = revision.full_ref.as_deref().unwrap_or_default();
        revision.tag.map(|id| snapshot.tag_object(id, full_ref)).transpose().map_err(|error| self.server.explain(error))
    }

    /// Resolves a name as Git's command line does, or gives `None` for what can only be an abbreviated commit id.
    pub fn resolve_name(&mut self, name: &str) -> Result<Option<Revision>, Error> {
        resolve::any_name(&mut self.server, name).map_err(|error| self.server.explain(error))
    }

    pub(crate) fn branches_and_tags(&mut self) -> Result<GitRefs, Error> {
        let refs = self.server.refs(&resolve::BRANCHES_AND_TAGS).map_err(|error| self.server.explain(error))?;
        let (heads, others): (Vec<_>, Vec<_>) = refs.into_iter().partition(|found| found.name == "HEAD");
        let commits = others.into_iter().map(|found| (found.name, found.peeled.to_string())).collect();
        Ok(GitRefs { head: heads.into_iter().find_map(|head| head.target), commits })
    }

    /// The tip of the default branch, under that branch's name.
    pub fn resolve_default_branch(&mut self) -> Result<Revision, Error> {
        resolve::default_branch(&mut self.server).map_err(|error| self.server.explain(error))
    }

    /// The tag that `choose` picks from the names of all.
    pub fn resolve_chosen_tag(
        &mut self,
        choose: impl FnOnce(&[&str]) -> Result<String, Error>,
    ) -> Result<Revision, Error> {
        resolve::chosen_tag(&mut self.server, choose).map_err(|error| self.server.explain(error))
    }

    /// As [`GitRemote::check_out`], and symbolic links are kept.
    pub fn fetch_with_links(&mut self, revision: &Revision, checkout: &Checkout) -> Result<Tree, Error> {
        let snapshot = self.snapshot(revision)?;
        self.files(snapshot, checkout, Links::Keep)
    }

    /// As [`GitRemote::fetch_with_links`], for the commit whose id begins with `hex`.
    pub fn fetch_abbreviated(&mut self, hex: &str, checkout: &Checkout) -> Result<Tree, Error> {
        let snapshot = Prefix::from_hex(hex)
            .map_err(|_| Error::new(ErrorKind::InvalidReference, format!("{hex:?} is not a commit id; correct it")))
            .and_then(|prefix| self.search_history(prefix, None))
            .and_then(|(objects, commit)| Snapshot::of(&objects, commit, None))
            .map_err(|error| self.server.explain(error))?;
        self.files(Arc::new(snapshot), checkout, Links::Keep)
    }

    fn files(&mut self, snapshot: Arc<Snapshot>, checkout: &Checkout, links: Links) -> Result<Tree, Error> {
        let UploadPack { fetcher, ref access, deadline, .. } = self.server;
        let build = || {
            let (mut tree, mut sparse) = (TreeBuilder::new(&fetcher.limits, links), Sparse::new(&checkout.sparse));
            if checkout.submodules {
                Submodules::new(fetcher, access, deadline, &mut tree, &mut sparse).add_repository(&snapshot)?;
            } else {
                tree.add(&snapshot, &TreePath::root(), &mut sparse)?
                    .into_iter()
                    .for_each(|link| tree.leave_out(link, "submodules are turned off"));
            }
            sparse.check_all_met().map(|()| tree.finish())
        };
        build().map_err(|error| self.server.explain(error))
    }

    /// Downloads nothing if someone with the same access has the revision, or is just getting it.
    pub(super) fn snapshot(&mut self, revision: &Revision) -> Result<Arc<Snapshot>, Error> {
        if let Some(fetched) = self.fetched.as_ref().filter(|fetched| fetched.is_of(revision)) {
            return Ok(Arc::clone(fetched));
        }
        let UploadPack { fetcher, ref access, deadline, .. } = self.server;
        let (access, reference) = (access.clone(), self.reference.clone());
        let snapshot =
            fetcher.snapshots.get(access, reference, revision, deadline, |have| self.download(revision, have));
        Ok(Arc::clone(self.fetched.insert(snapshot.map_err(|error| self.server.explain(error))?)))
    }

    fn download(&mut self, revision: &Revision, have: Option<&Snapshot>) -> Result<Snapshot, Error> {
        let Revision { commit, tag, .. } = *revision;
        let advertisement = self.server.advertisement()?;
        if let Some(want) = advertisement.want_for(commit) {
            let ids = &[tag.unwrap_or(want)].into();
            let wants = Wants { ids, depth: Some(1), content: Content::Everything, have: None };
            if have.is_some() && advertisement.can_limit_depth() {
                match self.server.fetch(Wants { have, ..wants }).and_then(|objects| Snapshot::of(&objects, commit, tag))
                {
                    // The server may have taken more for granted than the one commit that we have.
                    Err(error) if matches!(error.kind(), ErrorKind::Server | ErrorKind::Corrupt) => {}
                    result => return result,
                }
            }
            match self.server.fetch(wants) {
                // Servers have no common way to say that they do not fetch by id.
                Err(error) if matches!(error.kind(), ErrorKind::Server | ErrorKind::NotFound) => {}
                result => return Snapshot::of(&result?, commit, tag),
            }
        }
        Snapshot::of(&self.search_history(commit.into(), revision.full_ref.as_deref())?.0, commit, tag)
    }

    /// Fetches ever more history of one ref, or of all branches and tags, until the commit turns up.
    fn search_history(&mut self, commit: Prefix, full_ref: Option<&str>) -> Result<(Objects, ObjectId), Error> {
        let refs = match full_ref {
            Some(name) => vec![resolve::find(&mut self.server, name)?],
            None => self.server.refs(&resolve::BRANCHES_AND_TAGS)?,
        };
        let ids: BTreeSet<_> = refs.iter().map(|found| found.id).collect();
        let depths: &[_] = match self.server.advertisement()?.can_limit_depth() {
            _ if ids.is_empty() => &[],
            true => &[Some(16), Some(256), None],
            false => &[None],
        };
        let mut commits_seen = 0;
        for &depth in depths {
            let objects = self
                .server
                .fetch(Wants { ids: &ids, depth, content: Content::Everything, have: None })
                .map_err(|error| {
                    error.map_message(|cause| format!("while searching the history for the commit {commit}: {cause}"))
                })?;
            if let Some(id) = objects.commit_starting_with(commit)? {
                return Ok((objects, id));
            }
            let commits = objects.commits().count();
            if std::mem::replace(&mut commits_seen, commits) == commits {
                break;
            }
        }
        let place = full_ref.unwrap_or("any branch or tag");
        let message = format!("the commit {commit} is not in the history of {place}; check the id, or push the commit");
        Err(Error::new(ErrorKind::NotFound, message))
    }
}
