//! The messages of `git-upload-pack` in protocols v0, v1 and v2, whatever carries them.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use gix_hash::ObjectId;

use super::packet::{Packets, Request};
use super::snapshot::Snapshot;
use crate::{Error, ErrorKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Ref {
    pub(super) name: String,
    /// What the ref holds, which for an annotated tag is the tag object.
    pub(super) id: ObjectId,
    /// What it leads to once tags are followed.
    pub(super) peeled: ObjectId,
    /// For a symbolic ref such as `HEAD`, the ref that it stands for.
    pub(super) target: Option<String>,
}

/// The capabilities that we can use, of those that a server offers.
#[derive(Clone, Default)]
pub(crate) struct Capabilities(BTreeSet<&'static str>);

impl Capabilities {
    /// Each group lists alternatives for a v0 request, the best first. Azure DevOps insists on the first group.
    const V0_REQUESTS: [&[&str]; 7] = [
        &["multi_ack_detailed", "multi_ack"],
        &["side-band-64k", "side-band"],
        &["ofs-delta"],
        &["thin-pack"],
        &["no-progress"],
        &["shallow"],
        &["filter"],
    ];
    const BY_ID: [&str; 2] = ["allow-reachable-sha1-in-want", "allow-tip-sha1-in-want"];

    fn add(&mut self, word: &str) -> Result<(), Error> {
        if word.strip_prefix("object-format=").is_some_and(|format| format != "sha1") {
            let message = format!("repositories with {word} are not supported; use a SHA-1 repository");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.0.extend(Self::V0_REQUESTS.into_iter().flatten().chain(&Self::BY_ID).find(|known| **known == word));
        Ok(())
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

/// What a server says first.
#[derive(Clone)]
pub(super) enum Advertisement {
    /// Protocols v0 and v1 list every ref unasked.
    V0(Capabilities, Arc<[Ref]>),
    V2(Capabilities),
}

/// What to ask a server for.
#[derive(Clone, Copy)]
pub(super) struct Wants<'a> {
    pub(super) ids: &'a BTreeSet<ObjectId>,
    /// How many generations of commits; `None` is all.
    pub(super) depth: Option<u32>,
    pub(super) content: Content,
    /// What need not be sent again. Only for a server that can limit depth: any other takes history for granted.
    pub(super) have: Option<&'a Snapshot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Everything,
    /// Trees and files may be left out, if the server is able to.
    Commits,
}

impl Advertisement {
    pub(super) fn parse(answer: impl Read) -> Result<Self, Error> {
        let mut packets = Packets::new(answer);
        let mut line = packets.line()?;
        if line.as_ref().is_some_and(|line| line.starts_with("# service=")) {
            while packets.line()?.is_some() {}
            line = packets.line()?;
        }
        match line.as_deref() {
            Some("version 2") => Self::parse_v2(packets),
            Some("version 1") => Self::parse_v0(packets.line()?, packets),
            _ => Self::parse_v0(line, packets),
        }
    }

    fn parse_v2(mut packets: Packets<impl Read>) -> Result<Self, Error> {
        let mut capabilities = Capabilities::default();
        while let Some(line) = packets.line()? {
            line.strip_prefix("fetch=").unwrap_or(&line).split(' ').try_for_each(|word| capabilities.add(word))?;
        }
        Ok(Self::V2(capabilities))
    }

    fn parse_v0(mut next: Option<String>, mut packets: Packets<impl Read>) -> Result<Self, Error> {
        let mut capabilities = Capabilities::default();
        let mut default_branch = None;
        let mut refs: Vec<Ref> = Vec::new();
        while let Some(line) = next {
            let (line, words) = line.split_once('\0').unwrap_or((&line, ""));
            for word in words.split(' ') {
                capabilities.add(word)?;
                default_branch = word.strip_prefix("symref=HEAD:").map(str::to_owned).or(default_branch);
            }
            if !line.starts_with("shallow ") {
                let mut found = parse_ref(line)?;
                if let Some(tag) = found.name.strip_suffix("^{}") {
                    if let Some(tag) = refs.last_mut().filter(|last| last.name == tag) {
                        tag.peeled = found.id;
                    }
                } else {
                    found.target = default_branch.take_if(|_| found.name == "HEAD");
                    refs.push(found);
                }
            }
            next = packets.line()?;
        }
        Ok(Self::V0(capabilities, refs.into()))
    }

    /// What to want in order to get `commit`, or `None` if the server has said that it would refuse.
    pub(super) fn want_for(&self, commit: ObjectId) -> Option<ObjectId> {
        let Self::V0(capabilities, refs) = self else { return Some(commit) };
        let advertised = refs.iter().find(|found| found.peeled == commit).map(|found| found.id);
        advertised.or_else(|| Capabilities::BY_ID.iter().any(|name| capabilities.has(name)).then_some(commit))
    }

    pub(super) fn can_limit_depth(&self) -> bool {
        self.capabilities().has("shallow")
    }

    pub(super) fn fetch_request(&self, wants: Wants<'_>) -> Vec<u8> {
        let capabilities = self.capabilities();
        let mut request = Request::default();
        let mut first_line_suffix = String::new();
        if let Self::V2(_) = self {
            request.line("command=fetch");
            request.delimiter();
            request.line("ofs-delta");
            request.line("thin-pack");
            request.line("no-progress");
        } else {
            let best = |group: &[&'static str]| group.iter().copied().find(|name| capabilities.has(name));
            first_line_suffix
                .extend(Capabilities::V0_REQUESTS.into_iter().filter_map(best).flat_map(|name| [" ", name]));
        }
        for id in wants.ids {
            request.line(&format!("want {id}{}", std::mem::take(&mut first_line_suffix)));
        }
        if let Some(have) = wants.have {
            request.line(&format!("shallow {}", have.commit));
        }
        if let Some(depth) = wants.depth.filter(|_| self.can_limit_depth()) {
            request.line(&format!("deepen {depth}"));
        }
        if wants.content == Content::Commits && capabilities.has("filter") {
            request.line("filter tree:0");
        }
        if let Self::V0(..) = self {
            request.flush();
        }
        if let Some(have) = wants.have {
            request.line(&format!("have {}", have.commit));
        }
        request.line("done");
        if let Self::V2(_) = self {
            request.flush();
        }
        request.0
    }

    /// Skips what precedes the pack in the answer to a fetch request.
    pub(super) fn pack_in<'a>(&self, answer: impl Read + 'a) -> Result<Box<dyn BufRead + 'a>, Error> {
        let side_band = match self {
            Self::V0(capabilities, _) => capabilities.has("side-band-64k") || capabilities.has("side-band"),
            Self::V2(_) => true,
        };
        // In v0, an acknowledgement with a third word is not the last.
        let is_last =
            |line: String| matches!(line.split(' ').collect::<Vec<_>>()[..], ["packfile" | "NAK"] | ["ACK", _]);
        let mut packets = Packets::new(BufReader::with_capacity(1 << 16, answer));
        while !packets.line()?.is_some_and(is_last) {}
        Ok(if side_band { Box::new(packets.into_side_band()) } else { Box::new(packets.into_inner()) })
    }

    fn capabilities(&self) -> &Capabilities {
        let (Self::V0(capabilities, _) | Self::V2(capabilities)) = self;
        capabilities
    }
}

pub(super) fn starting_with(refs: &[Ref], prefixes: &[&str]) -> Vec<Ref> {
    refs.iter().filter(|found| prefixes.iter().any(|prefix| found.name.starts_with(prefix))).cloned().collect()
}

pub(super) fn list_request(prefixes: &[&str]) -> Result<Vec<u8>, Error> {
    let mut request = Request::default();
    request.line("command=ls-refs");
    request.delimiter();
    request.line("peel");
    request.line("symrefs");
    for prefix in prefixes {
        if prefix.len() > 4096 || prefix.contains(char::is_control) {
            let message = "the ref's name is too long or holds a line break or control character; correct it";
            return Err(Error::new(ErrorKind::InvalidReference, message));
        }
        request.line(&format!("ref-prefix {prefix}"));
    }
    request.flush();
    Ok(request.0)
}

pub(super) fn parse_list(answer: impl Read) -> Result<Vec<Ref>, Error> {
    let mut packets = Packets::new(answer);
    let mut refs = Vec::new();
    while let Some(line) = packets.line()? {
        refs.push(parse_ref(&line)?);
    }
    Ok(refs)
}

fn parse_ref(line: &str) -> Result<Ref, Error> {
    let malformed = || Error::corrupt("the server's list of refs is malformed");
    let parse_id = |hex: &str| ObjectId::from_hex(hex.as_bytes()).map_err(|_| malformed());
    let mut words = line.split(' ');
    let (id, name) = words.next().zip(words.next()).ok_or_else(malformed)?;
    let id = parse_id(id)?;
    let mut found = Ref { name: name.to_owned(), id, peeled: id, target: None };
    for attribute in words {
        match attribute.split_once(':') {
            Some(("peeled", id)) => found.peeled = parse_id(id)?,
            Some(("symref-target", target)) => found.target = Some(target.to_owned()),
            _ => {}
        }
    }
    Ok(found)
}
