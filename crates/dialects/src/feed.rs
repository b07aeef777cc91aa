//! What a unit fetches for itself, where its dialect has no resource for a source.

use std::time::Duration;

use bowline_api::app::SemverSelection;
use bowline_manifest::{Digest, ObjectId};
use serde::Serialize;
use serde_json::json;

const GROUP: &str = "bowline.dev";
const KIND: &str = "Feed";

/// One remote thing. The units of a namespace that have equal feeds share one fetch.
#[derive(Clone, PartialEq, Serialize)]
pub struct Feed {
    pub remote: Remote,
    pub login: Option<Login>,
}

/// Not `Debug`, because a URL may hold credentials.
#[derive(Clone, PartialEq, Serialize)]
pub enum Remote {
    /// With its symbolic links and submodules, and no ignore rules.
    Git { url: String, reference: GitPointer },
    /// The first layer at `oci://registry/path`. The digest counts before the tag, which is `latest` by default.
    Artifact { url: String, tag: Option<String>, digest: Option<String> },
    /// An archive, or any other file.
    Http { url: String, sha256: Option<String> },
    /// All the layers of `registry/path`, which ends in a tag or digest unless there is a selection.
    Image { name: String, selection: Option<SemverSelection>, is_bundle: bool },
    /// The files of a chart, with `Chart.yaml` at the root.
    Chart { repository: String, name: String, version: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum GitPointer {
    /// The default branch.
    Head,
    Branch(String),
    Tag(String),
    /// A full id.
    Commit(String),
    /// Whatever `git checkout` takes: a tag, a branch, a full ref, or a commit id or its beginning.
    Name(String),
    /// The tag with the highest version.
    Highest(SemverSelection),
}

/// A Secret in the unit's namespace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Login {
    pub secret: String,
    pub keys: Keys,
}

/// Whose names the keys of a Secret have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Keys {
    Flux,
    Vendir,
    Kluctl,
}

/// All that a unit fetches, and how often.
pub struct Subscription {
    pub feeds: Vec<Feed>,
    /// Zero for never again.
    pub interval: Duration,
}

impl Remote {
    pub(crate) fn address(&self) -> &str {
        let (Self::Git { url: address, .. }
        | Self::Artifact { url: address, .. }
        | Self::Http { url: address, .. }
        | Self::Image { name: address, .. }
        | Self::Chart { name: address, .. }) = self;
        address
    }
}

impl Feed {
    /// What stands for it where a source's identity is needed.
    pub fn id(&self, namespace: &str) -> ObjectId {
        // Only a path's last segment is shown, since credentials come before it and after it.
        let path = self.remote.address().split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let last = path.rsplit('/').next().filter(|last| !last.contains(['@', ':'])).unwrap_or("remote");
        named(namespace, last.trim_end_matches(".git"), Digest::of_json(&json!(self)))
    }
}

/// The source of a unit with these feeds. Its files are those of a lone feed, or else those of each under its index.
pub fn source_of(unit: &ObjectId, feeds: &[Feed]) -> ObjectId {
    match feeds {
        [only] => only.id(&unit.namespace),
        _ => named(&unit.namespace, &unit.name, Digest::of_json(&json!([unit, feeds]))),
    }
}

pub fn is_feed(id: &ObjectId) -> bool {
    id.is(GROUP, KIND)
}

fn named(namespace: &str, word: &str, digest: Digest) -> ObjectId {
    ObjectId::new(GROUP, KIND, namespace, format!("{word}-{:.16}", digest.to_hex()))
}
