//! Looking at the cluster: now, and all the time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::StreamExt;
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::Value;

use super::layout::UNIT_KINDS;
use super::ledger::Ledger;
use super::status;
use super::tree::WIDGET;
use crate::cluster::Access;
use crate::kinds::{CONFIG_MAP, GIT_REPOSITORY, HELM_CHART, SECRET};
use crate::runtime::{self, Task};
use crate::{Fields, Kind, World};

/// Kubernetes puts it in every namespace.
const AUTHORITY: &str = "kube-root-ca.crt";
const IS_APP: &str = "kapp.k14s.io/is-app";

/// Units come first, so that the objects read afterwards are at least as new as what a status says of them.
fn kinds() -> impl Iterator<Item = Kind<'static>> {
    UNIT_KINDS.into_iter().chain([CONFIG_MAP, WIDGET])
}

pub(super) struct Snapshot {
    pub(super) source: Value,
    /// By name, units included.
    pub(super) objects: BTreeMap<String, Value>,
    pub(super) ledgers: Vec<Ledger>,
    /// The Secrets in which Helm records revisions.
    pub(super) revisions: Vec<Value>,
    pub(super) charts: Vec<Value>,
    /// The ConfigMaps in which kapp records an app.
    pub(super) app_states: Vec<Value>,
}

impl Snapshot {
    pub(super) fn take(world: &World) -> Result<Self> {
        let read = |kind, name| world.cluster.request("GET", &world.cluster.path(kind, &world.namespace, name), None);
        let source = read(GIT_REPOSITORY, World::SOURCE)?;
        let mut objects = BTreeMap::new();
        for kind in kinds() {
            for mut object in read(kind, "")?.items("/items").iter().cloned() {
                // The items of a built-in kind's list do not state it.
                object["kind"] = kind.1.into();
                status::translate(&mut object);
                objects.insert(object.name().to_owned(), object);
            }
        }
        objects.remove(AUTHORITY);
        let is_state = |_: &String, object: &mut Value| object["metadata"]["labels"].get(IS_APP).is_some();
        let app_states = objects.extract_if(.., is_state).map(|(_, state)| state).collect();
        let path = format!("{}?labelSelector=owner=helm", world.cluster.path(SECRET, &world.namespace, ""));
        let revisions = world.cluster.request("GET", &path, None)?.items("/items").to_vec();
        let charts = read(HELM_CHART, "")?.items("/items").to_vec();
        Ok(Self { source, objects, ledgers: Ledger::read_all(world)?, revisions, charts, app_states })
    }
}

/// Records the watch events of all kinds, to catch what is wrong only for a moment.
pub(super) struct Witness {
    events: Arc<Mutex<Vec<Value>>>,
    _task: Task,
}

impl Witness {
    pub(super) fn start(world: &World) -> Self {
        let events = Arc::<Mutex<Vec<Value>>>::default();
        let watches = kinds().map(|kind| {
            let (access, events) = (world.cluster.access.clone(), Arc::clone(&events));
            let path = world.cluster.path(kind, &world.namespace, "");
            async move {
                loop {
                    record(&access, &path, &events).await.ok();
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        });
        let watches = futures::future::join_all(watches);
        let task = runtime::spawn(async move { drop(watches.await) });
        Self { events, _task: Task(task) }
    }

    pub(super) fn take_events(&self) -> Vec<Value> {
        std::mem::take(&mut self.events.lock())
    }
}

async fn record(access: &Access, path: &str, events: &Mutex<Vec<Value>>) -> Result<()> {
    let request = access.request(Method::GET, &format!("{path}?watch=true&resourceVersion=0"));
    let mut chunks = request.send().await?.error_for_status()?.bytes_stream();
    let mut buffer = Vec::new();
    while let Some(chunk) = chunks.next().await {
        buffer.extend_from_slice(&chunk?);
        let complete = buffer.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        for event in serde_json::Deserializer::from_slice(buffer.drain(..complete).as_slice()).into_iter::<Value>() {
            let mut event = event?;
            ensure!(event["type"] != "ERROR", "the watch ended");
            status::translate(&mut event["object"]);
            events.lock().push(event);
        }
    }
    Ok(())
}
