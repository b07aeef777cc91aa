//! From a reference to a revision.

use std::collections::{BTreeSet, HashMap};

use bowline_expr::VersionRange;
use gix_hash::ObjectId;

use super::protocol::{Content, Ref, Wants};
use super::upload_pack::UploadPack;
use crate::{Error, ErrorKind, GitReference, Revision};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
pub(super) const BRANCHES_AND_TAGS: [&str; 3] = ["HEAD", BRANCHES, TAGS];

pub(super) fn reference(server: &mut UploadPack<'_>, reference: &GitReference) -> Result<Revision, Error> {
    match reference {
        GitReference::Branch(name) => Ok(revision(name, find(server, &format!("{BRANCHES}{name}"))?)),
        GitReference::Tag(name) => Ok(revision(name, find(server, &format!("{TAGS}{name}"))?)),
        GitReference::Name(name) => Ok(revision(name, find(server, name.strip_suffix("^{}").unwrap_or(name))?)),
        GitReference::Head => Ok(revision("HEAD", find(server, "HEAD")?)),
        GitReference::SemVer(range) => highest_version(server, range),
        GitReference::Commit { id, branch } => {
            let commit = ObjectId::from_hex(id.as_bytes()).map_err(|_| {
                let message = format!("{id:?} is not a full commit id; give all 40 hexadecimal digits");
                Error::new(ErrorKind::InvalidReference, message)
            })?;
            let full_ref = branch.as_ref().map(|name| format!("{BRANCHES}{name}"));
            Ok(Revision { name: branch.clone(), commit, tag: None, full_ref })
        }
    }
}

/// Tries what `git fetch` tries, in its order. `None` means that no ref matches but a commit id might.
pub(super) fn any_name(server: &mut UploadPack<'_>, name: &str) -> Result<Option<Revision>, Error> {
    if let Ok(commit) = ObjectId::from_hex(name.as_bytes()) {
        return Ok(Some(Revision { name: None, commit, tag: None, full_ref: None }));
    }
    let candidates = ["", "refs/", TAGS, BRANCHES].map(|prefix| format!("{prefix}{name}"));
    let candidates = candidates.each_ref().map(String::as_str);
    match first_of(server, &candidates)? {
        Some(found) => Ok(Some(revision(name, found))),
        None if (4..40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(None),
        None => Err(missing(server, &format!("there is no branch, tag or ref {name:?}"))),
    }
}

pub(super) fn default_branch(server: &mut UploadPack<'_>) -> Result<Revision, Error> {
    let head = find(server, "HEAD")?;
    let full_ref = head.target.clone().unwrap_or_else(|| head.name.clone());
    Ok(revision(full_ref.strip_prefix(BRANCHES).unwrap_or(&full_ref), Ref { name: full_ref.clone(), ..head }))
}

pub(super) fn chosen_tag(
    server: &mut UploadPack<'_>,
    choose: impl FnOnce(&[&str]) -> Result<String, Error>,
) -> Result<Revision, Error> {
    let refs = server.refs(&[TAGS])?;
    let name = choose(&refs.iter().filter_map(|tag| tag.name.strip_prefix(TAGS)).collect::<Vec<_>>())?;
    let tag = refs.into_iter().find(|tag| tag.name.strip_prefix(TAGS) == Some(&name));
    Ok(revision(&name, tag.ok_or_else(|| missing(server, &format!("there is no tag {name:?}")))?))
}

pub(super) fn find(server: &mut UploadPack<'_>, full_ref: &str) -> Result<Ref, Error> {
    let hint =
        if full_ref.starts_with("refs/") || full_ref == "HEAD" { "" } else { ", and full names begin with refs/" };
    first_of(server, &[full_ref])?.ok_or_else(|| missing(server, &format!("there is no ref {full_ref:?}{hint}")))
}

fn first_of(server: &mut UploadPack<'_>, names: &[&str]) -> Result<Option<Ref>, Error> {
    let refs = server.refs(names)?;
    Ok(names.iter().find_map(|name| refs.iter().find(|found| found.name == *name)).cloned())
}

fn revision(name: &str, found: Ref) -> Revision {
    let tag = Some(found.id).filter(|id| *id != found.peeled);
    Revision { name: Some(name.to_owned()), commit: found.peeled, tag, full_ref: Some(found.name) }
}

/// Of tags with equal versions, such as `1.0.0+a` and `1.0.0+b`, the newest commit wins, and then the last name.
fn highest_version(server: &mut UploadPack<'_>, range_text: &str) -> Result<Revision, Error> {
    let range =
        VersionRange::parse(range_text).map_err(|error| Error::new(ErrorKind::InvalidReference, error.to_string()))?;
    let refs = server.refs(&[TAGS])?;
    let tags: HashMap<_, _> = refs.iter().filter_map(|tag| Some((tag.name.strip_prefix(TAGS)?, tag))).collect();
    let tied: Vec<_> = range.newest(tags.keys().copied()).iter().filter_map(|name| tags.get(name).copied()).collect();
    let one_commit = tied.iter().map(|tag| tag.peeled).collect::<BTreeSet<_>>().len() <= 1;
    let times = if one_commit { HashMap::new() } else { commit_times(server, &tied)? };
    match tied.into_iter().max_by_key(|tag| (times.get(&tag.peeled), &tag.name)) {
        Some(tag) => Ok(revision(tag.name.strip_prefix(TAGS).unwrap_or(&tag.name), tag.clone())),
        None => Err(missing(server, &format!("no tag is a version in the range {range_text:?}"))),
    }
}

fn commit_times(server: &mut UploadPack<'_>, tags: &[&Ref]) -> Result<HashMap<ObjectId, i64>, Error> {
    let (cache, url) = (&server.fetcher.commit_times, server.access.location.url().clone());
    let mut times: HashMap<_, _> =
        tags.iter().filter_map(|tag| Some((tag.peeled, cache.get(&(url.clone(), tag.peeled))?))).collect();
    let unknown: Vec<_> = tags.iter().filter(|tag| !times.contains_key(&tag.peeled)).collect();
    if !unknown.is_empty() {
        let ids = unknown.iter().map(|tag| tag.id).collect();
        let objects = server.fetch(Wants { ids: &ids, depth: Some(1), content: Content::Commits, have: None })?;
        for tag in unknown {
            let time = objects.commit(tag.peeled)?.committer().map_or(0, |committer| committer.seconds());
            cache.insert((url.clone(), tag.peeled), time, 1);
            times.insert(tag.peeled, time);
        }
    }
    Ok(times)
}

/// Adds to `problem` what the repository has instead.
fn missing(server: &mut UploadPack<'_>, problem: &str) -> Error {
    let Ok(refs) = server.refs(&BRANCHES_AND_TAGS) else {
        return Error::new(ErrorKind::NotFound, format!("{problem}; correct the reference, or push it"));
    };
    if refs.is_empty() {
        return Error::new(ErrorKind::EmptyRepository, format!("{problem}: the repository is empty; push a commit"));
    }
    let default = refs.iter().find(|found| found.name == "HEAD").and_then(|head| head.target.as_deref());
    let default = default.and_then(|name| name.strip_prefix(BRANCHES)).map(|name| format!("default branch: {name}"));
    let listings = [("branches", BRANCHES), ("tags", TAGS)].map(|(label, prefix)| {
        const SHOWN: usize = 5;
        let names: Vec<_> = refs.iter().filter_map(|found| found.name.strip_prefix(prefix)).collect();
        match names.split_at(names.len().saturating_sub(SHOWN)) {
            (_, []) => format!("no {label}"),
            ([], all) => format!("{label}: {}", all.join(", ")),
            (more, last) => format!("{label}: {} and {} more", last.join(", "), more.len()),
        }
    });
    let known: Vec<_> = default.into_iter().chain(listings).collect();
    Error::new(ErrorKind::NotFound, format!("{problem} ({}); correct the reference, or push it", known.join("; ")))
}
