//! The real `Host`: it answers from the source, the cluster and the network, and records what it was asked.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use bowline_cluster::Cluster;
use bowline_manifest::{
    Answer, Digest, Entry, Files, Host, Object, ObjectId, Query, RemoteGit, Selection, Tree, TreePath,
};
use bowline_plan::apply::content;
use bowline_plan::health::HealthRules;
use bowline_plan::{Redactor, Target, UnitId};
use bytes::Bytes;
use serde_json::Value;
use tokio::runtime::Handle;

use crate::tracker::{Channel, Interest, Lens};
use crate::{AccessError, Engine};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Stat,
    Read,
    List,
}

impl Question {
    fn answer(self, tree: &Tree, path: &TreePath) -> Digest {
        match self {
            Self::Stat => Digest::of(format!("{:?}", tree.stat(path).map(|entry| entry.kind))),
            Self::Read => match tree.read(path) {
                Answer::Found(bytes) => Digest::of_parts([bytes]),
                _ => Digest::of(""),
            },
            Self::List => {
                let describe = |entry: &Entry| format!("{:?} {}", entry.kind, entry.path);
                Digest::of_parts(tree.list(path).optional().ok().flatten().iter().flatten().map(describe))
            }
        }
    }
}

/// Everything that one render depended on.
#[derive(Default)]
pub(super) struct Reads {
    files: BTreeMap<(Question, TreePath), Digest>,
    lookups: BTreeMap<ObjectId, Digest>,
    /// It used the network, where nothing tells us of a change.
    pub(super) remote: bool,
    /// A question got no answer, so the result must not be kept.
    pub(super) incomplete: bool,
    pub(super) secrets: Redactor,
}

impl Reads {
    pub(super) fn files_unchanged_in(&self, tree: &Tree) -> bool {
        self.files.iter().all(|((question, path), answer)| question.answer(tree, path) == *answer)
    }

    pub(super) fn lookups_unchanged(&self, engine: &Engine, unit: &UnitId) -> bool {
        self.lookups.keys().all(|id| lookup_lens(engine, unit, id).recall().is_some())
    }

    pub(super) fn has_read(&self, path: &TreePath) -> bool {
        self.files.contains_key(&(Question::Read, path.clone()))
    }

    pub(super) fn has_lookups(&self) -> bool {
        !self.lookups.is_empty()
    }

    pub(super) fn digests(&self) -> impl Iterator<Item = Digest> {
        self.files.values().chain(self.lookups.values()).copied()
    }
}

fn lookup_lens<'a>(engine: &'a Engine, unit: &UnitId, id: &ObjectId) -> Lens<'a> {
    let target = Target { id: id.clone(), version: None };
    engine.0.tracker.lens(unit, &target, Channel::Lookup, Interest::Content, &HealthRules::default())
}

/// Lives on a render thread, from which it may block on the runtime.
pub(super) struct RecordingHost {
    pub(super) engine: Engine,
    pub(super) unit: UnitId,
    /// The controller's cluster, as the unit's account.
    pub(super) home: Result<Cluster, AccessError>,
    /// The cluster that the unit deploys to, as its account.
    pub(super) target: Result<Cluster, AccessError>,
    pub(super) tree: Arc<Tree>,
    pub(super) runtime: Handle,
    pub(super) reads: RefCell<Reads>,
}

impl RecordingHost {
    fn note(&self, question: Question, path: &TreePath) {
        let mut reads = self.reads.borrow_mut();
        reads.files.entry((question, path.clone())).or_insert_with(|| question.answer(&self.tree, path));
    }

    fn read_object(&self, cluster: &Cluster, id: &ObjectId) -> Answer<Object> {
        let answer = self.runtime.block_on(async {
            let lens = lookup_lens(&self.engine, &self.unit, id);
            let start = lens.start_read();
            cluster.get(id).await.inspect(|live| drop(lens.record(start, live.as_ref())))
        });
        let mut reads = self.reads.borrow_mut();
        match answer {
            Ok(live) => {
                let live = self.engine.0.stand_ins.get(id).cloned().or(live);
                reads.lookups.insert(id.clone(), Digest::of_json(&live.as_ref().map(content).unwrap_or_default()));
                live.into()
            }
            Err(error) => {
                reads.incomplete = true;
                Answer::Failed(error.to_string())
            }
        }
    }

    fn remote<T>(&self, fetch: impl FnOnce(&bowline_source::RemoteBases) -> Answer<T>) -> Answer<T> {
        let Some(bases) = &self.engine.0.remote_bases else {
            return Answer::Unknown("the controller runs with --no-remote-bases".into());
        };
        let answer = fetch(bases);
        let mut reads = self.reads.borrow_mut();
        reads.remote = true;
        reads.incomplete |= !matches!(answer, Answer::Found(_));
        answer
    }
}

impl Files for RecordingHost {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        self.note(Question::Stat, path);
        self.tree.stat(path)
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        self.note(Question::Read, path);
        self.tree.read(path)
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.note(Question::List, directory);
        self.tree.list(directory)
    }
}

impl Host for RecordingHost {
    fn files(&self) -> &dyn Files {
        self
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        self.remote(|bases| bases.fetch_git(remote))
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        self.remote(|bases| bases.fetch_url(url))
    }

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        match &self.home {
            Ok(cluster) => self.read_object(cluster, id),
            Err(error) => {
                self.reads.borrow_mut().incomplete = true;
                Answer::Failed(error.to_string())
            }
        }
    }

    /// Nothing wakes the unit when the answer changes, so what was made of it is not kept.
    fn query(&self, query: &Query) -> Answer<Value> {
        self.reads.borrow_mut().incomplete = true;
        match self.target.as_ref().map(|cluster| self.runtime.block_on(cluster.answer(query))) {
            Ok(Ok(found)) => found.into(),
            Ok(Err(error)) => Answer::Failed(error.to_string()),
            Err(error) => Answer::Failed(error.to_string()),
        }
    }

    /// Nothing wakes the unit when the answer changes, so it is asked again at the interval.
    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        let cluster = self.target.as_ref().map_err(ToString::to_string);
        let selected = cluster.and_then(|it| self.runtime.block_on(it.select(selection)).map_err(|it| it.to_string()));
        let mut reads = self.reads.borrow_mut();
        reads.remote = true;
        reads.incomplete |= !selected.as_ref().is_ok_and(|objects| !objects.is_empty());
        selected.map_or_else(Answer::Failed, Answer::Found)
    }

    fn now(&self) -> Answer<SystemTime> {
        self.reads.borrow_mut().remote = true;
        Answer::Found(SystemTime::now())
    }

    fn lookup_keys(&self, id: &ObjectId) -> Answer<Object> {
        self.read_object(self.engine.cluster(), id)
    }

    fn mark_secret(&self, value: &str) {
        self.reads.borrow_mut().secrets.add(value);
    }
}
