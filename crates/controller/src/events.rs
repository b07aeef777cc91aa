//! Recording events: on a resource, in the log, and for the Alerts.

use bowline_api::ServedKind;
use bowline_cluster::{Cluster, Write};
use bowline_dialects::{Event, Severity};
use bowline_manifest::{Object, ObjectId};
use jiff::Timestamp;
use serde_json::json;

use crate::hub::Hub;

const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// Leaves room for the suffix within the limit on a name.
const MAX_NAME_BYTES: usize = 230;

pub(crate) struct Subject<'a> {
    pub(crate) kind: &'static ServedKind,
    pub(crate) id: &'a ObjectId,
    /// `None` once the resource has gone.
    pub(crate) resource: Option<&'a Object>,
    pub(crate) revision: Option<&'a str>,
    /// The Flux controller that would have sent the event.
    pub(crate) component: &'static str,
}

/// Stores the events, and passes them to the Alerts. Those of another shard's source are that shard's to record.
pub(crate) fn record(hub: &Hub, subject: &Subject<'_>, events: Vec<Event>) {
    let is_ours = !hub.is_preview() && subject.resource.is_none_or(|resource| hub.selects(resource));
    for event in events.into_iter().filter(|_| is_ours) {
        hub.notifier.tell(subject, &event);
        log(subject, &event).iter().for_each(|object| hub.events.push(object, event.severity, subject.component));
    }
}

/// Stores one event at once, and tells no Alert.
pub(crate) async fn store(cluster: &Cluster, subject: &Subject<'_>, event: &Event) {
    if let Some(object) = log(subject, event) {
        write(cluster, &object, subject.component).await;
    }
}

/// An event that cannot be stored is still in the log, and fails nothing.
pub(crate) async fn write(cluster: &Cluster, event: &Object, component: &str) {
    if let Err(error) = cluster.create(event, Write::by(component)).await {
        tracing::debug!("cannot store {}: {error}", event.id());
    }
}

/// Returns the event as the API server takes it.
fn log(subject: &Subject<'_>, event: &Event) -> Option<Object> {
    let Subject { kind, id, resource, revision, component } = *subject;
    let Event { severity, reason, message } = event;
    let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    let (name, namespace) = (&id.name, &id.namespace);
    let line = message.replace(":\n", ": ").replace('\n', "; ");
    match severity {
        Severity::Normal => tracing::info!(kind = kind.kind, namespace, name, reason, revision, "{line}"),
        Severity::Warning => tracing::warn!(kind = kind.kind, namespace, name, reason, revision, "{line}"),
    }
    let now = Timestamp::now();
    let time = bowline_api::Time::from(now);
    let prefix = name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim_end_matches(['.', '-']);
    let event = Object::new(json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": format!("{prefix}.{:x}", now.as_nanosecond()),
            "namespace": namespace,
            "annotations": revision.map(|revision| json!({format!("{}/revision", kind.group): revision})),
        },
        "involvedObject": {"apiVersion": kind.api_version(), "kind": kind.kind, "namespace": namespace, "name": name, "uid": resource.map(Object::uid)},
        "type": if *severity == Severity::Normal { "Normal" } else { "Warning" },
        "reason": reason,
        "message": message,
        "source": {"component": component},
        "reportingComponent": component,
        "firstTimestamp": time,
        "lastTimestamp": time,
        "count": 1,
    }));
    event.ok()
}
