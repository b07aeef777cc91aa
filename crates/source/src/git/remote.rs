//! One visit to a repository.

use std::collections::BTreeSet;

use bowline_manifest::Tree;
use gix_hash::ObjectId;
use gix_hash::Prefix;

use super::pack::Objects;
use super::protocol::{Content, Wants};
use super::tree::Links;
use super::upload_pack::UploadPack;
use super::{resolve, tree};
use crate::http::Session;
use crate::{Error, ErrorKind, Fetcher, GitReference, GitSource, Revision};

/// One visit to a repository, under one timeout: resolve, then fetch if the revision is new.
pub struct GitRemote<'a> {
    server: UploadPack<'a>,
    reference: GitReference,
}

impl<'a> GitRemote<'a> {
    pub(crate) fn open(fetcher: &'a Fetcher, source: &GitSource) -> Result<Self, Error> {
        let session = Session::open(&fetcher.clients, &source.url, &source.credentials, source.timeout)?;
        Ok(Self { server: UploadPack::new(fetcher, session), reference: source.reference.clone() })
    }

    /// Finds the commit that the reference names now. A poll costs one request, and a pinned commit none.
    pub fn resolve(&mut self) -> Result<Revision, Error> {
        resolve::reference(&mut self.server, &self.reference).map_err(|error| self.server.session.explain(error))
    }

    /// The files of exactly that commit, even if the ref has moved on. Links and submodules are left out.
    pub fn fetch(&mut self, revision: &Revision) -> Result<Tree, Error> {
        self.files(revision, Links::Drop)
    }

    pub(crate) fn fetch_with_links(&mut self, revision: &Revision) -> Result<Tree, Error> {
        self.files(revision, Links::Keep)
    }

    fn files(&mut self, revision: &Revision, links: Links) -> Result<Tree, Error> {
        self.objects_of(revision)
            .and_then(|objects| tree::read(&objects, revision.commit, links, &self.server.fetcher.limits))
            .map_err(|error| self.server.session.explain(error))
    }

    /// Resolves a name as Git's command line does, or gives `None` for what can only be an abbreviated commit id.
    pub(crate) fn resolve_name(&mut self, name: &str) -> Result<Option<Revision>, Error> {
        resolve::any_name(&mut self.server, name).map_err(|error| self.server.session.explain(error))
    }

    pub(crate) fn fetch_abbreviated(&mut self, hex: &str) -> Result<Tree, Error> {
        Prefix::from_hex(hex)
            .map_err(|_| Error::new(ErrorKind::InvalidReference, format!("{hex:?} is not a commit id; correct it")))
            .and_then(|prefix| self.search_history(prefix, None))
            .and_then(|(objects, commit)| tree::read(&objects, commit, Links::Keep, &self.server.fetcher.limits))
            .map_err(|error| self.server.session.explain(error))
    }

    fn objects_of(&mut self, revision: &Revision) -> Result<Objects, Error> {
        if let Some(want) = self.server.advertisement()?.want_for(revision.commit) {
            match self.server.fetch(Wants { ids: &[want].into(), depth: Some(1), content: Content::Everything }) {
                // Servers have no common way to say that they do not fetch by id.
                Err(error) if matches!(error.kind(), ErrorKind::Server | ErrorKind::NotFound) => {}
                result => return result,
            }
        }
        Ok(self.search_history(revision.commit.into(), revision.full_ref.as_deref())?.0)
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
            let objects =
                self.server.fetch(Wants { ids: &ids, depth, content: Content::Everything }).map_err(|error| {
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
