//! The `Host` of a render without a cluster. It answers from Git where it can, and notes where it cannot.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_dialects::feed::Remote;
use bowline_manifest::{
    Answer, Choice, Diagnostic, Digest, Encrypted, Entry, Files, GitRefs, Host, HttpRequest, Object, ObjectId, Query,
    RemoteChart, RemoteGit, RemoteOci, Selection, Tree, TreePath,
};
use bowline_plan::Redactor;
use bowline_secrets::Mac;
use bytes::Bytes;
use serde_json::{Map, Value, json};

use super::Visit;
use super::supply::{Supplied, Supply};
use crate::fetch::{ChartRequest, Login, Request};
use crate::{Broken, Gap, Problem, Unknown, placeholder};

/// How to go on without a ConfigMap or Secret that Git does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presumption {
    /// It has the variables that were given.
    Variables,
    Absent,
    /// It has SOPS keys, which this host does not need.
    Keys,
}

/// All that a render has learnt from its host, the world aside.
#[derive(Default)]
pub(super) struct Log {
    pub(super) stats: BTreeMap<TreePath, Answer<Entry>>,
    pub(super) reads: BTreeMap<TreePath, Answer<Bytes>>,
    pub(super) lists: BTreeMap<TreePath, Answer<Vec<Entry>>>,
    /// Set if it fetched this very repository.
    pub(super) revision: Option<Digest>,
    pub(super) gaps: BTreeSet<Gap>,
    pub(super) secrets: Redactor,
    decrypted: Vec<String>,
    undeclared: Option<ObjectId>,
    is_unanswered: bool,
}

pub(super) struct OfflineHost<'a> {
    pub(super) visit: Visit<'a>,
    tree: &'a Tree,
    pub(super) presumed: BTreeMap<ObjectId, Presumption>,
    /// Whether the unit's spec asks for decryption.
    pub(super) decrypts: bool,
    /// Whether it deploys to the cluster that the world describes.
    pub(super) is_at_home: bool,
    pub(super) log: RefCell<Log>,
}

impl<'a> OfflineHost<'a> {
    pub(super) fn new(visit: Visit<'a>, tree: &'a Tree) -> Self {
        Self { visit, tree, presumed: BTreeMap::new(), decrypts: false, is_at_home: true, log: RefCell::default() }
    }

    pub(super) fn note(&self, gap: Gap) {
        self.log.borrow_mut().gaps.insert(gap);
    }

    /// Tells a fault in the files from a want of answers. `is_excused` if it may be due to something assumed.
    pub(super) fn classify(&self, error: Diagnostic, is_excused: bool) -> Problem {
        let log = self.log.borrow();
        match &log.undeclared {
            Some(id) => Unknown::Undeclared(id.clone()).into(),
            None if log.is_unanswered || placeholder::is_in_text(&error.message) => Unknown::Input(error).into(),
            None if is_excused => {
                let assumed = log.gaps.iter().find(|gap| **gap != Gap::Volatile);
                let assumed = assumed.map_or("its spec has a value that is not known".into(), Gap::to_string);
                Unknown::Input(error.with_hint(format!("the controller may succeed, since {assumed}"))).into()
            }
            None => Broken::Render(error).into(),
        }
    }

    pub(super) fn has_assumed(&self) -> bool {
        self.log.borrow().gaps.iter().any(|gap| *gap != Gap::Volatile)
    }

    fn unanswered<T>(&self, reason: impl ToString) -> Answer<T> {
        self.log.borrow_mut().is_unanswered = true;
        Answer::Unknown(reason.to_string())
    }

    fn answer(&self, supplied: Supplied) -> Answer<Arc<Supply>> {
        match supplied {
            Ok(supply) => {
                let mut log = self.log.borrow_mut();
                log.gaps.extend(supply.gaps.iter().cloned());
                log.revision = log.revision.or(supply.is_local.then(|| self.visit.walk.revision.key()));
                Answer::Found(supply)
            }
            Err(Problem::Broken(Broken::Source(_, cause))) => Answer::Failed(cause),
            Err(problem) => self.unanswered(problem),
        }
    }

    fn fetch(&self, request: &Request<'_>, own: Option<TreePath>) -> Answer<Arc<Supply>> {
        let mapped = self.visit.walk.walker.mapped(None, Some(request.url())).map(|place| self.visit.place(place));
        let folder = mapped.or_else(|| own.map(|top| self.visit.folder(&top)));
        self.answer(folder.map_or_else(|| self.visit.download(&nameless(), request, &Login::new()), Ok))
    }

    /// The object, with the given variables wherever it has no value in the clear.
    fn with_variables(&self, id: &ObjectId, declared: Option<&Object>) -> Option<Object> {
        let mut data = declared.and_then(|it| it.json()["data"].as_object().cloned()).unwrap_or_default();
        let encode = |text: &str| if id.kind == "Secret" { STANDARD.encode(text).into() } else { Value::from(text) };
        let is_open = |data: &Map<_, _>, name: &String| {
            declared.is_none()
                || data.get(name).is_some_and(|it| placeholder::is_in_value(it) || placeholder::is_in_base64(it))
        };
        for (name, value) in &self.visit.walk.walker.options.variables {
            if is_open(&data, name) {
                data.insert(name.clone(), encode(value));
            }
        }
        // With no variable at all, Flux would substitute nothing.
        data.extend(declared.is_none().then(|| ("_".to_owned(), encode(""))));
        with_data(id, data)
    }
}

/// Stands for a source that only a file names.
fn nameless() -> ObjectId {
    ObjectId::new("", "URL", "", "mapped")
}

fn with_data(id: &ObjectId, data: Map<String, Value>) -> Option<Object> {
    let metadata = json!({"namespace": id.namespace, "name": id.name});
    Object::new(json!({"apiVersion": "v1", "kind": id.kind, "metadata": metadata, "data": data})).ok()
}

impl Files for OfflineHost<'_> {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        self.log.borrow_mut().stats.entry(path.clone()).or_insert_with(|| self.tree.stat(path)).clone()
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        self.log.borrow_mut().reads.entry(path.clone()).or_insert_with(|| self.tree.read(path)).clone()
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.log.borrow_mut().lists.entry(directory.clone()).or_insert_with(|| self.tree.list(directory)).clone()
    }
}

impl Host for OfflineHost<'_> {
    fn files(&self) -> &dyn Files {
        self
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        let branch = remote.reference.as_deref().map(|name| name.trim_start_matches("refs/heads/"));
        let own = self.visit.walk.own_folder(&remote.url, branch.filter(|name| !["", "HEAD"].contains(name)));
        self.fetch(&Request::Base(remote), own).map(|supply| supply.tree.clone())
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        let only_file = |supply: &Supply| supply.tree.iter().next().map(|(_, content)| content.clone());
        self.fetch(&Request::File(url), None)
            .map(|it| it.archive.clone().or_else(|| only_file(&it)).unwrap_or_default())
    }

    fn fetch_oci(&self, remote: &RemoteOci) -> Answer<Arc<Tree>> {
        let RemoteOci { url, tag, digest } = remote.clone();
        self.fetch(&Request::Feed(&Remote::Artifact { url, tag, digest }), None).map(|supply| supply.tree.clone())
    }

    fn fetch_chart(&self, chart: &RemoteChart) -> Answer<Arc<Tree>> {
        let (id, wanted) = (nameless(), ChartRequest::new(&chart.repository, &chart.name, &chart.version));
        let found = self.visit.chart_in_repository(&id, None, wanted, &Login::new());
        self.answer(found.and_then(|it| super::charts::unpacked(&id, &it)).map(Arc::new)).map(|it| it.tree.clone())
    }

    fn list_git_refs(&self, _url: &str) -> Answer<GitRefs> {
        self.unanswered("the branches of a repository are not listed without a cluster")
    }

    fn request(&self, _request: &HttpRequest) -> Answer<Bytes> {
        self.unanswered("a project's HTTP requests are not sent without a cluster")
    }

    fn now(&self) -> Answer<SystemTime> {
        self.note(Gap::Volatile);
        Answer::Found(self.visit.walk.walker.started)
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        if let (Choice::Name(name), "ConfigMap" | "Secret", true) =
            (&selection.choice, &*selection.kind, self.is_at_home)
        {
            let id = ObjectId::new("", &selection.kind, &selection.namespace, name);
            if self.visit.view.outside.is_none() || self.visit.view.world.object(&id).is_some() {
                return self.lookup(&id).map(|object| vec![object]);
            }
        }
        let outside = self.visit.view.outside.filter(|_| self.is_at_home);
        outside.map_or_else(|| self.unanswered("there is no cluster to read from"), |it| it.select(selection))
    }

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        let (declared, presumed) = (self.visit.view.object(id), self.presumed.get(id).copied());
        let declared = declared.as_deref().map(|desired| &desired.object);
        let is_known_absent = || self.visit.view.outside.is_some_and(|it| it.lookup(id) == Answer::Absent);
        let found = match (declared, presumed) {
            (_, Some(Presumption::Keys)) => return with_data(id, Map::new()).into(),
            (None, _) if is_known_absent() => return Answer::Absent,
            (_, Some(Presumption::Variables)) => self.with_variables(id, declared),
            (None, None) => {
                self.log.borrow_mut().undeclared = Some(id.clone());
                return Answer::Unknown("Git does not declare it".into());
            }
            _ => declared.cloned(),
        };
        if declared.is_none() {
            self.note(Gap::Outside(id.clone()));
        } else if found.as_ref().is_some_and(placeholder::is_in_object) {
            self.note(Gap::Opaque(id.clone()));
        }
        found.into()
    }

    fn query(&self, query: &Query) -> Answer<Value> {
        self.visit.view.outside.filter(|_| self.is_at_home).map(|it| it.query(query)).unwrap_or_else(|| {
            self.note(Gap::Lookup);
            Answer::Absent
        })
    }

    fn decrypt(&self, encrypted: &Encrypted<'_>) -> Result<Bytes, Diagnostic> {
        if !self.decrypts {
            return self.tree.decrypt(encrypted);
        }
        let keys = self.visit.walk.walker.options.keys.as_ref();
        if let Some(plaintext) = keys.and_then(|keys| bowline_secrets::decrypt(encrypted, keys, Mac::Ignore).ok()) {
            plaintext.values.iter().for_each(|value| self.mark_secret(value));
            self.log.borrow_mut().decrypted.extend(plaintext.values);
            return Ok(plaintext.bytes.into());
        }
        let (text, name) =
            placeholder::in_place_of(encrypted).inspect_err(|_| self.log.borrow_mut().is_unanswered = true)?;
        self.note(Gap::Encrypted(name));
        Ok(text.into())
    }

    fn decrypted_values(&self) -> Vec<String> {
        self.log.borrow().decrypted.clone()
    }

    fn mark_secret(&self, value: &str) {
        if !placeholder::is_one(value) {
            self.log.borrow_mut().secrets.add(value);
        }
    }
}
