//! Renders that have been made, each with all that it read.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bowline_manifest::{Answer, Digest, Files as _, Tree, TreePath};
use bowline_plan::Redactor;
use parking_lot::Mutex;

use super::World;
use super::host::Log;
use super::world::Asked;
use crate::{Problem, Rendering, Revision};

pub(super) struct Memo {
    pub(super) outcome: Result<Arc<Rendering>, Problem>,
    pub(super) asked: Vec<Asked>,
    pub(super) secrets: Arc<Redactor>,
    pub(super) files_read: Arc<BTreeSet<TreePath>>,
    log: Log,
}

impl Memo {
    pub(super) fn new(outcome: Result<Arc<Rendering>, Problem>, asked: Vec<Asked>, mut log: Log) -> Self {
        let (secrets, files_read) =
            (std::mem::take(&mut log.secrets).into(), Arc::new(log.reads.keys().cloned().collect()));
        Self { outcome, asked, secrets, files_read, log }
    }

    fn holds(&self, tree: &Tree, world: &World, revision: &Revision) -> bool {
        let Log { stats, reads, lists, .. } = &self.log;
        self.log.revision.is_none_or(|key| key == revision.key())
            && self.asked.iter().all(|asked| asked.holds_in(world))
            && lists.iter().all(|(path, answer)| tree.list(path) == *answer)
            && stats.iter().all(|(path, answer)| tree.stat(path) == *answer)
            && reads.iter().all(|(path, answer)| tree.read(path) == *answer)
    }

    /// Of the files and objects that it read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = Digest> {
        let files = self.log.reads.values().filter_map(|answer| match answer {
            Answer::Found(content) => Some(Digest::of(content)),
            _ => None,
        });
        files.chain(
            self.asked.iter().filter_map(|asked| if let Asked::Object(_, digest) = asked { *digest } else { None }),
        )
    }
}

/// By a digest of the spec.
#[derive(Default)]
pub(super) struct Memos(Mutex<HashMap<Digest, Vec<Arc<Memo>>>>);

impl Memos {
    pub(super) fn recall(&self, key: Digest, tree: &Tree, world: &World, revision: &Revision) -> Option<Arc<Memo>> {
        let known = self.0.lock().get(&key).cloned()?;
        known.into_iter().rev().find(|memo| memo.holds(tree, world, revision))
    }

    pub(super) fn keep(&self, key: Digest, memo: Memo) -> Arc<Memo> {
        let memo = Arc::new(memo);
        self.0.lock().entry(key).or_default().push(memo.clone());
        memo
    }
}
