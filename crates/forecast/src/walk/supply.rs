//! The files that a unit is rendered from, with what is known of their origin.

use std::sync::Arc;

use bowline_manifest::{Digest, Tree};
use bytes::Bytes;

use crate::{Gap, Problem};

#[derive(Clone)]
pub(crate) struct Supply {
    /// Equal only if the files are.
    pub(super) key: Digest,
    pub(crate) tree: Arc<Tree>,
    /// `None` for a generated artifact, whose revision is its digest.
    pub(super) revision: Option<String>,
    pub(super) archive: Option<Bytes>,
    /// Whether any of the files come from the repository.
    pub(crate) is_local: bool,
    pub(super) gaps: Vec<Gap>,
    /// What the sources ask for that a folder stands in for. If that changes, the folder does not.
    pub(crate) stands_for: Vec<String>,
    /// For a chart from a folder: the controller packs it again only when this changes.
    pub(super) recipe: Option<Digest>,
}

pub(super) type Supplied = Result<Arc<Supply>, Problem>;

impl Supply {
    pub(super) fn new(key: Digest, tree: Arc<Tree>, revision: Option<String>) -> Self {
        Self {
            key,
            tree,
            revision,
            archive: None,
            is_local: false,
            gaps: Vec::new(),
            stands_for: Vec::new(),
            recipe: None,
        }
    }

    /// It rests on whatever these do.
    pub(super) fn made_from<'a>(mut self, inputs: impl IntoIterator<Item = &'a Arc<Supply>>) -> Self {
        for input in inputs {
            self.is_local |= input.is_local;
            self.gaps.extend(input.gaps.iter().cloned());
            self.stands_for.extend(input.stands_for.iter().cloned());
        }
        self
    }

    pub(super) fn with_doubt(&self, doubt: String) -> Arc<Self> {
        let key = Digest::of_parts([self.key.as_ref(), doubt.as_bytes()]);
        Arc::new(Self { key, gaps: self.gaps.iter().cloned().chain([Gap::Source(doubt)]).collect(), ..self.clone() })
    }
}
