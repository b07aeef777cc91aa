//! One command's dealings with the cluster, with errors put in the user's terms.

use std::cell::OnceCell;
use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use bowline_api::SERVED_KINDS;
use bowline_cluster::{Catalogue, Cluster, Error, Patch, Query, Write};
use bowline_manifest::{Object, ObjectId};
use serde_json::Value;
use tokio::time::Instant;

use crate::globals::Globals;
use crate::kinds::Kind;
use crate::operands::{Many, OfKind};
use crate::resource::Resource;

/// The `flux` program's name, so that either program can change what the other wrote.
const FIELD_MANAGER: &str = "flux";

pub(crate) struct Session {
    pub(crate) cluster: Cluster,
    pub(crate) namespace: String,
    timeout: Option<Duration>,
    first_wait: OnceCell<Instant>,
}

impl Session {
    /// Starts a runtime, connects and does `work`.
    pub(crate) fn run(globals: &Globals, work: impl AsyncFnOnce(&Self) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let namespace = globals.namespace_or_default()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let cluster = Cluster::connect(&globals.connection()).await?;
            work(&Self { cluster, namespace, timeout: globals.time_limit(), first_wait: OnceCell::new() }).await
        });
        // A name lookup that hangs must not outlast the timeout.
        runtime.shutdown_background();
        outcome
    }

    /// For another piece of work on the same connection, whose waits have a deadline of their own.
    pub(crate) fn anew(&self) -> Self {
        let (cluster, namespace) = (self.cluster.clone(), self.namespace.clone());
        Self { cluster, namespace, timeout: self.timeout, first_wait: OnceCell::new() }
    }

    /// All waits share one deadline. It runs from the first, so time spent at a prompt does not count.
    pub(crate) fn wait_deadline(&self) -> Option<Instant> {
        self.first_wait.get_or_init(Instant::now).checked_add(self.timeout?)
    }

    /// Until the deadline of the waits; a day if there is none.
    pub(crate) fn time_left(&self) -> Duration {
        self.wait_deadline().map_or(Duration::from_hours(24), |deadline| deadline - Instant::now())
    }

    /// For a wait that does not start the others' clock; a day if there is no limit.
    pub(crate) fn patience(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_hours(24))
    }

    /// Bounds a request by the timeout. `purpose` completes "cannot …".
    pub(crate) async fn request<T>(
        &self,
        purpose: impl Display,
        request: impl Future<Output = Result<T, Error>>,
    ) -> anyhow::Result<T> {
        match tokio::time::timeout(self.timeout.unwrap_or(Duration::MAX), request).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(error)) => Err(explain(error)),
            Err(_) => Err(anyhow!("timed out waiting for the API server at {}", self.cluster.server())),
        }
        .with_context(|| format!("cannot {purpose}"))
    }

    /// Where a command has looked, for saying that it found nothing.
    pub(crate) fn place(&self, all_namespaces: bool) -> String {
        match all_namespaces {
            true => "in any namespace".to_owned(),
            false => format!("in namespace {}; -A looks in all namespaces", self.namespace),
        }
    }

    pub(crate) async fn catalogue(&self) -> anyhow::Result<Catalogue> {
        self.request("read which kinds the cluster has", self.cluster.catalogue()).await
    }

    pub(crate) async fn find_object(&self, id: &ObjectId) -> anyhow::Result<Option<Object>> {
        self.request(format_args!("read {id}"), self.cluster.get(id)).await
    }

    /// As `find_object`, where a kind that the cluster does not serve has no objects.
    pub(crate) async fn find_if_served(&self, id: &ObjectId) -> anyhow::Result<Option<Object>> {
        let read = async {
            match self.cluster.get(id).await {
                Err(Error::UnknownKind { .. }) => Ok(None),
                answer => answer,
            }
        };
        self.request(format_args!("read {id}"), read).await
    }

    pub(crate) async fn find(&self, kind: &'static Kind, id: &ObjectId) -> anyhow::Result<Option<Resource>> {
        Ok(self.find_object(id).await?.map(|object| Resource { kind, object }))
    }

    /// A resource that must exist.
    pub(crate) async fn get(&self, kind: &'static Kind, namespace: &str, name: &str) -> anyhow::Result<Resource> {
        let mut found = None;
        for kind in self.served_groups(kind).await {
            if found.is_none() {
                found = self.find(kind, &kind.api.id(namespace, name)).await?;
            }
        }
        found.with_context(|| {
            let (kind, words) = (kind.api.kind, kind.words());
            format!("no {kind} named {name} in namespace {namespace}; `bowline get {words} -A` lists them all")
        })
    }

    pub(crate) async fn list(
        &self,
        kind: &'static Kind,
        query: impl Fn(&Kind) -> Query,
    ) -> anyhow::Result<Vec<Resource>> {
        let mut resources = Vec::new();
        for kind in self.served_groups(kind).await {
            let objects =
                self.request(format_args!("list {}", kind.api.plural), self.cluster.list(&query(kind))).await?;
            resources.extend(objects.into_iter().map(|object| Resource { kind, object }));
        }
        Ok(resources)
    }

    /// Those of a kind's groups that the cluster has. If it has none, the kind itself, whose use then says so.
    pub(crate) async fn served_groups(&self, kind: &'static Kind) -> Vec<&'static Kind> {
        let mut served = Vec::new();
        for group in kind.groups().filter(|_| kind.older.is_some()) {
            let known = async { Ok(self.cluster.resource(&group.api.group_kind(), None).await) };
            if !matches!(self.request("find the kind", known).await, Ok(Err(Error::UnknownKind { .. }))) {
                served.push(group);
            }
        }
        if served.is_empty() { vec![kind] } else { served }
    }

    /// The named resources, or without names all of the namespace. All are read first, so a typo changes nothing.
    pub(crate) async fn select(&self, target: &OfKind<Many>) -> anyhow::Result<Vec<Resource>> {
        let OfKind { kind, args: Many { names } } = target;
        let mut selected = Vec::new();
        if names.is_empty() {
            selected =
                self.list(kind, |kind| Query::new(kind.api.group_kind()).namespace(self.namespace.as_str())).await?;
            ensure!(!selected.is_empty(), "no {} in namespace {}", kind.api.kind, self.namespace);
        }
        for name in names {
            if !selected.iter().any(|resource| resource.object.name() == name) {
                selected.push(self.get(kind, &self.namespace, name).await?);
            }
        }
        Ok(selected)
    }

    pub(crate) async fn create(&self, object: &Object) -> anyhow::Result<Object> {
        self.request(format_args!("create {}", object.id()), self.cluster.create(object, Write::by(FIELD_MANAGER)))
            .await
    }

    pub(crate) async fn apply(&self, object: &Object) -> anyhow::Result<Object> {
        self.request(format_args!("apply {}", object.id()), self.cluster.apply(object, Write::by(FIELD_MANAGER))).await
    }

    /// Applies a JSON merge patch, and returns the resource as it is afterwards.
    pub(crate) async fn merge(&self, resource: &Resource, patch: Value) -> anyhow::Result<Resource> {
        Ok(Resource { kind: resource.kind, object: self.merge_object(&resource.object, patch).await? })
    }

    pub(crate) async fn merge_object(&self, object: &Object, patch: Value) -> anyhow::Result<Object> {
        self.patch(object, &Patch::Merge(patch)).await
    }

    pub(crate) async fn patch(&self, object: &Object, patch: &Patch) -> anyhow::Result<Object> {
        let request = self.cluster.patch(object, patch, Write::by(FIELD_MANAGER));
        self.request(format_args!("change {}", object.id()), request).await
    }

    pub(crate) async fn delete(&self, object: &Object) -> anyhow::Result<()> {
        self.request(format_args!("delete {}", object.id()), self.cluster.delete(object)).await.map(drop)
    }
}

/// Adds the next step where one is known.
pub(crate) fn explain(error: Error) -> anyhow::Error {
    match &error {
        Error::UnknownKind { kind, .. } if SERVED_KINDS.iter().any(|served| served.group_kind() == *kind) => {
            anyhow!("{error}; run `bowline install --crds-only`")
        }
        Error::Refused(refusal) if refusal.code == 404 && refusal.message.starts_with("namespaces ") => {
            anyhow!("{error}; make it with `kubectl create namespace`, or choose another with -n")
        }
        _ => error.into(),
    }
}
