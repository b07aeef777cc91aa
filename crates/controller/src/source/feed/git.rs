//! A feed from Git, with the origin and revision that a GitRepository on the same ref has.

use bowline_api::GitTarget;
use bowline_dialects::feed::GitPointer;
use bowline_manifest::Digest;
use bowline_source::{Checkout, Error, GitReference, GitSource, Revision, highest_version};

use super::remote::{Found, TIMEOUT, Visit};
use crate::source::git::origin;

/// A name is more often a branch than a tag, and only a branch moves.
pub(super) fn presumed_origin(url: &str, pointer: &GitPointer) -> Digest {
    let selection;
    let target = match pointer {
        GitPointer::Head => GitTarget::Name("HEAD"),
        GitPointer::Name(name) if name.starts_with("refs/") => GitTarget::Name(name),
        GitPointer::Branch(name) | GitPointer::Name(name) => GitTarget::Branch(name),
        GitPointer::Tag(name) => GitTarget::Tag(name),
        GitPointer::Commit(commit) => GitTarget::Commit { commit, branch: None },
        // Flux may choose another tag by the same constraints, so the two must not be taken for one.
        GitPointer::Highest(wanted) => {
            selection = format!("{wanted:?}");
            GitTarget::Semver(&selection)
        }
    };
    origin(url, &target)
}

pub(super) fn fetch(visit: &Visit, url: &str, pointer: &GitPointer) -> Result<Found, Error> {
    let reference = match pointer {
        GitPointer::Branch(name) | GitPointer::Name(name) => GitReference::Branch(name.clone()),
        GitPointer::Tag(name) => GitReference::Tag(name.clone()),
        GitPointer::Commit(id) => GitReference::Commit { id: id.clone(), branch: None },
        GitPointer::Head | GitPointer::Highest(_) => GitReference::Head,
    };
    let source = GitSource { url: url.to_owned(), reference, credentials: visit.credentials(url)?, timeout: TIMEOUT };
    let mut remote = visit.fetcher.git(&source)?;
    let checkout = Checkout { submodules: true, sparse: Vec::new() };
    let revision = match pointer {
        GitPointer::Head => remote.resolve_default_branch()?,
        GitPointer::Highest(selection) => remote.resolve_chosen_tag(|tags| highest_version(tags, selection))?,
        GitPointer::Name(name) => match remote.resolve_name(name)? {
            Some(revision) => revision,
            None => {
                let origin = origin(url, &GitTarget::Commit { commit: name, branch: None });
                return visit.found(origin, format!("sha1:{name}"), || remote.fetch_abbreviated(name, &checkout));
            }
        },
        _ => remote.resolve()?,
    };
    let origin = presumed_origin(url, settled(pointer, &revision).as_ref().unwrap_or(pointer));
    visit.found(origin, revision.to_string(), || remote.fetch_with_links(&revision, &checkout))
}

/// What a pointer that leaves it open has turned out to mean.
fn settled(pointer: &GitPointer, revision: &Revision) -> Option<GitPointer> {
    match (pointer, revision.full_ref()) {
        (GitPointer::Head, Some(full)) => Some(GitPointer::Branch(full.strip_prefix("refs/heads/")?.to_owned())),
        (GitPointer::Name(name), None) => Some(GitPointer::Commit(name.clone())),
        (GitPointer::Name(name), Some(full)) => {
            (full.strip_prefix("refs/tags/") == Some(name)).then(|| GitPointer::Tag(name.clone()))
        }
        _ => None,
    }
}
