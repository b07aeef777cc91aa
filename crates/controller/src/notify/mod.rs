//! Alerts and webhooks. Nothing here can delay a unit: a notice is put on a queue, and that is all.

mod courier;
mod status;
pub(crate) mod webhook;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bowline_api::LocalRef;
use bowline_api::names::reason::DEPENDENCY_NOT_READY;
use bowline_api::notification::{ALERT, EventSeverity, KINDS, PROVIDER};
use bowline_cluster::{Cluster, Query};
use bowline_dialects::{Event, Severity};
use bowline_manifest::{Object, ObjectId};
use bowline_notify::{Alert, Notice, Problem, Provider, SecretData, commit_of};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::courier::Courier;
pub(crate) use self::status::foresee;
use crate::events::Subject;
use crate::hub::Hub;
use crate::mirror::{self, Change, Follower};

/// Annotations with this prefix go along with a resource's events.
const METADATA_PREFIX: &str = "event.toolkit.fluxcd.io/";
const COMPONENT: &str = "notification-controller";

#[derive(Default)]
pub(crate) struct Notifier {
    state: Mutex<State>,
    /// Rung when a resource has changed.
    bell: Notify,
}

#[derive(Default)]
struct State {
    resources: HashMap<ObjectId, Arc<Object>>,
    /// Those that can be used.
    alerts: BTreeMap<ObjectId, Alert>,
    couriers: HashMap<ObjectId, Courier>,
}

/// Reads the resources, so that the first events find their Alerts, and adds the tasks that follow them.
pub(crate) async fn start(hub: &Arc<Hub>, namespace: Option<&str>, tasks: &mut JoinSet<()>) {
    for kind in KINDS {
        let query = Query::new(kind.group_kind()).version(kind.storage_version).namespace(namespace);
        let cluster = hub.engine.cluster();
        match cluster.list(&query.clone().metadata_only()).await {
            // The role may be from a release that had no use for these kinds.
            Err(error) if error.is_denied() => tracing::warn!("no {} is served: {error}", kind.kind),
            _ => drop(tasks.spawn(mirror::follow_once_defined(cluster, kind, query, Resources(hub.clone())).await)),
        }
    }
    tasks.spawn(status::keep(hub.clone()));
}

struct Resources(Arc<Hub>);

impl Follower for Resources {
    fn changed(&mut self, id: &ObjectId, change: Change) {
        let (hub, mut state) = (&self.0, self.0.notifier.state.lock());
        let resource = match change {
            Change::Present(resource) => Some(Arc::new(resource)),
            Change::Gone(_) => None,
        };
        let previous = match &resource {
            Some(resource) => state.resources.insert(id.clone(), resource.clone()),
            None => state.resources.remove(id),
        };
        let premises = |resource: &Arc<Object>| (resource.uid().to_owned(), resource.generation());
        if previous.as_ref().map(premises) != resource.as_ref().map(premises) {
            state.alerts.remove(id);
            state.couriers.remove(id);
            if let Some(resource) = resource.filter(|_| id.kind == ALERT.kind || id.kind == PROVIDER.kind) {
                if let Ok(alert) = Alert::read(&resource, hub.tenancy.allows_cross_namespace_refs) {
                    state.alerts.insert(id.clone(), alert);
                } else if let Ok(provider) = Provider::read(&resource) {
                    state.couriers.insert(id.clone(), Courier::start(hub, id, provider));
                }
            }
        }
        hub.notifier.bell.notify_one();
    }

    fn is_optional(&self) -> bool {
        true
    }
}

impl Notifier {
    pub(crate) fn tell(&self, subject: &Subject<'_>, event: &Event) {
        let severity = if event.severity == Severity::Warning { EventSeverity::Error } else { EventSeverity::Info };
        self.post(|| notice(subject, severity, &event.reason, &event.message));
    }

    /// Passes on what a unit's status says of the commit that it has worked on, once that is a verdict.
    pub(crate) fn tell_verdict(&self, subject: &Subject<'_>, status: &Value) {
        let Some(commit) = subject.revision.and_then(commit_of) else { return };
        let Some((readiness @ ("True" | "False"), condition)) = crate::status::readiness(status) else { return };
        let severity = if readiness == "True" { EventSeverity::Info } else { EventSeverity::Error };
        let text = |field| condition[field].as_str().filter(|text| !text.is_empty());
        let (reason, message) =
            (text("reason").or(text("type")).unwrap_or_default(), text("message").unwrap_or_default());
        if reason != DEPENDENCY_NOT_READY {
            self.post(|| Notice { commit: Some(commit.to_owned()), ..notice(subject, severity, reason, message) });
        }
    }

    fn post(&self, notice: impl FnOnce() -> Notice) {
        let state = self.state.lock();
        if state.alerts.is_empty() {
            return;
        }
        let notice = notice();
        for alert in state.alerts.values() {
            if let Some((notice, courier)) = alert.pass(&notice).zip(state.couriers.get(&alert.provider())) {
                courier.take(&alert.id, notice);
            }
        }
    }

    fn resource(&self, id: &ObjectId) -> Option<Arc<Object>> {
        self.state.lock().resources.get(id).cloned()
    }
}

fn notice(subject: &Subject<'_>, severity: EventSeverity, reason: &str, message: &str) -> Notice {
    let texts = |map: &str| {
        let entries = subject.resource.and_then(|it| it.json()["metadata"][map].as_object()).into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?.to_owned())))
    };
    let annotated = texts("annotations").filter_map(|(key, value)| Some((key.strip_prefix(METADATA_PREFIX)?, value)));
    let metadata = annotated.chain(subject.revision.map(|revision| ("revision", revision.to_owned())));
    Notice {
        subject: subject.id.clone(),
        api_version: subject.kind.api_version(),
        uid: subject.resource.map(Object::uid).unwrap_or_default().to_owned(),
        labels: texts("labels").map(|(key, value)| (key.to_owned(), value)).collect(),
        severity,
        reason: reason.to_owned(),
        message: message.to_owned(),
        metadata: metadata.map(|(key, value)| (key.to_owned(), value)).collect(),
        component: subject.component,
        time: Timestamp::now(),
        commit: None,
    }
}

/// Without a name, the data is empty.
async fn read_secret(cluster: &Cluster, namespace: &str, name: Option<&LocalRef>) -> Result<SecretData, Problem> {
    let Some(name) = name else { return Ok(SecretData::new()) };
    let id = ObjectId::new("", "Secret", namespace, &name.name);
    match cluster.get(&id).await {
        Ok(Some(secret)) => Ok(crate::source::secret_data(&secret)),
        Ok(None) => Err(Problem::Secret(format!("{id} does not exist; create it, or correct its name"))),
        Err(error) => Err(Problem::Secret(format!("cannot read {id}: {error}"))),
    }
}
