//! What a source has fetched, and what it offers to others.

use std::any::Any;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use bowline_api::names::ORIGIN_REVISION;
use bowline_manifest::{Digest, ObjectId, Tree};
use bowline_plan::history::Provenance;
use bowline_plan::registry::Edition;
use bowline_source::{Artifact, Tarball};
use bytes::Bytes;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::generator::Harvest;

/// What a source has for its units once it has tried to fetch. A failure never takes away files that it had.
#[derive(Clone, PartialEq)]
pub(crate) enum Offer {
    Files(Arc<Snapshot>),
    /// A generator's, for its ExternalArtifacts.
    Artifacts(Arc<Harvest>),
    Nothing {
        cause: String,
    },
}

impl Offer {
    pub(crate) fn files(self) -> Option<Arc<Snapshot>> {
        match self {
            Self::Files(snapshot) => Some(snapshot),
            Self::Artifacts(_) | Self::Nothing { .. } => None,
        }
    }
}

/// The result of a fetch. Clones share the files.
#[derive(Clone)]
pub(super) struct Fetched {
    /// Empty if the source has no artifact to show, and is none the worse for it.
    pub(super) revision: String,
    pub(super) artifact: Artifact,
    /// What the artifact's URL serves, if not a tarball packed from the files.
    pub(super) verbatim: Option<Bytes>,
    /// For `status.artifact.metadata`.
    pub(super) metadata: BTreeMap<String, String>,
    /// Further conditions that are true of this artifact, such as SourceVerified, each with its message.
    pub(super) conditions: Vec<(&'static str, String)>,
    /// The kind's own fields of the status.
    pub(super) observed: Map<String, Value>,
    /// The reason and message of Ready, in place of the usual ones.
    pub(super) verdict: Option<(&'static str, String)>,
    /// Whatever the kind keeps for its next fetch, or for the sources made from this one.
    pub(super) memo: Option<Arc<dyn Any + Send + Sync>>,
    /// What its inputs offered when it was made. They may have moved on without changing it.
    pub(super) made_from: Vec<Provenance>,
}

impl Fetched {
    pub(super) fn new(revision: String, artifact: Artifact) -> Self {
        let (metadata, conditions, observed, made_from) = Default::default();
        Self {
            revision,
            artifact,
            verbatim: None,
            metadata,
            conditions,
            observed,
            verdict: None,
            memo: None,
            made_from,
        }
    }

    pub(super) fn memo<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.memo.clone()?.downcast().ok()
    }

    /// Takes the kind's own fields from its status type, whose common part is left at the default.
    pub(super) fn observing(self, status: &impl Serialize) -> Self {
        let observed = serde_json::to_value(status).and_then(serde_json::from_value).unwrap_or_default();
        Self { observed, ..self }
    }

    /// Measures what is served. That takes a packing, unless `earlier` has the very same files.
    pub(super) async fn measure(&self, earlier: Option<&Snapshot>) -> io::Result<Tarball> {
        let is_same = |it: &&Snapshot| {
            Arc::ptr_eq(&it.artifact.tree, &self.artifact.tree) && it.fetched.verbatim == self.verbatim
        };
        if let Some(earlier) = earlier.filter(is_same) {
            return Ok(earlier.tarball);
        }
        let (artifact, verbatim) = (self.artifact.clone(), self.verbatim.clone());
        let measuring = tokio::task::spawn_blocking(move || match verbatim {
            Some(bytes) => Ok(Tarball { digest: Digest::of(&bytes), size: bytes.len() as u64 }),
            None => artifact.write_tarball(io::sink()),
        });
        measuring.await?
    }
}

/// One revision of one source, fetched and parsed once for all its units.
pub(crate) struct Snapshot {
    pub(crate) artifact: Artifact,
    /// Its content digest is the tarball's.
    pub(crate) edition: Edition,
    /// As the source's status describes it.
    pub(crate) record: bowline_api::Artifact,
    pub(super) fetched: Fetched,
    /// Of all that went into it, the revision aside.
    pub(super) recipe: Digest,
    tarball: Tarball,
}

/// Where an artifact is served.
pub(super) struct Place<'a> {
    pub(super) address: &'a str,
    pub(super) source: &'a ObjectId,
    pub(super) file_name: String,
    /// What the source's status has said so far.
    pub(super) reported: Option<&'a bowline_api::Artifact>,
}

impl Snapshot {
    pub(super) fn new(fetched: Fetched, tarball: Tarball, origin: Digest, recipe: Digest, place: &Place<'_>) -> Self {
        let Place { address, source, file_name, reported } = place;
        let path = format!("{}/{}/{}/{file_name}", source.kind.to_lowercase(), source.namespace, source.name);
        let (revision, digest) = (fetched.revision.clone(), tarball.digest.to_string());
        let unchanged = reported.filter(|it| (&it.revision, &it.digest) == (&revision, &digest));
        let record = bowline_api::Artifact {
            url: format!("http://{address}/{path}?{}", query_for(tarball.digest)),
            last_update_time: unchanged.map_or_else(|| Timestamp::now().into(), |it| it.last_update_time),
            size: tarball.size.try_into().ok(),
            metadata: fetched.metadata.clone(),
            revision: revision.clone(),
            checksum: None,
            path,
            digest,
        };
        let edition = Edition { origin, revision, content: tarball.digest };
        Self { artifact: fetched.artifact.clone(), edition, record, fetched, recipe, tarball }
    }

    /// The files of a feed, which no status describes and no URL serves.
    pub(super) fn unserved(
        edition: Edition,
        tree: impl Into<Arc<Tree>>,
        memo: Option<Arc<dyn Any + Send + Sync>>,
        made_from: Vec<Provenance>,
    ) -> Arc<Self> {
        let fetched =
            Fetched { memo, made_from, ..Fetched::new(edition.revision.clone(), Artifact { tree: tree.into() }) };
        let (recipe, tarball) = (edition.content, Tarball { digest: edition.content, size: 0 });
        Arc::new(Self {
            artifact: fetched.artifact.clone(),
            edition,
            record: bowline_api::Artifact::default(),
            fetched,
            recipe,
            tarball,
        })
    }

    /// Local files in place of what `source` would fetch, less those that it would ignore.
    pub(crate) fn local(
        source: &ObjectId,
        revision: String,
        tree: Tree,
        ignore: Option<&str>,
    ) -> Result<Arc<Self>, bowline_source::Error> {
        let tree = Artifact::build(tree, ignore)?.tree;
        let content = Digest::of_parts(tree.iter().flat_map(|(path, content)| [path.as_str().as_bytes(), content]));
        Ok(Self::unserved(Edition { origin: super::own_origin(source), revision, content }, tree, None, Vec::new()))
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let Edition { revision, content, .. } = self.edition.clone();
        Provenance { revision, content, inputs: self.fetched.made_from.clone() }
    }

    /// Whether a request has the file name and the query of the artifact's URL.
    pub(crate) fn is_named_by(&self, file: &str, query: &str) -> bool {
        // Hashed, so that the time taken says nothing of how much was right.
        let is_entitled = Digest::of(query) == Digest::of(query_for(self.tarball.digest));
        is_entitled && self.record.path.rsplit('/').next() == Some(file)
    }

    /// The revision of whatever the artifact was built from, if it says.
    pub(crate) fn origin_revision(&self) -> Option<&str> {
        self.record.metadata.get(ORIGIN_REVISION).map(String::as_str)
    }

    /// The artifact as it was fetched, if it is served that way.
    pub(crate) fn verbatim(&self) -> Option<Bytes> {
        self.fetched.verbatim.clone()
    }

    /// What the artifact's URL serves. Blocks.
    pub(crate) fn pack(&self) -> io::Result<Bytes> {
        if let Some(bytes) = &self.fetched.verbatim {
            return Ok(bytes.clone());
        }
        let mut tarball = Vec::new();
        self.artifact.write_tarball(&mut tarball)?;
        Ok(tarball.into())
    }
}

/// A path can be guessed. The digest is known only to those who can read the resource or have the files.
fn query_for(digest: Digest) -> String {
    format!("sha256={}", digest.to_hex())
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.edition == other.edition
    }
}
