//! Writing a served resource's status and finalizer.

use std::sync::Arc;

use bowline_api::names::FINALIZER;
use bowline_cluster::{Error, Patch, Write};
use bowline_manifest::Object;
use serde::Serialize;
use serde_json::{Value, json};

use crate::hub::Hub;

/// Replaces the status unless it is the same, and returns the resource as it then is.
pub(crate) async fn write_status(
    hub: &Arc<Hub>,
    resource: &Object,
    status: &impl Serialize,
    manager: &str,
) -> Result<Option<Object>, Error> {
    let status = serde_json::to_value(status).map_err(|error| Error::Malformed(error.to_string()))?;
    let current = hub.resource(&resource.id()).filter(|current| hub.selects(current));
    if current.as_deref().is_none_or(|current| current.uid() != resource.uid() || current.json()["status"] == status) {
        return Ok(None);
    }
    if hub.is_preview() {
        hub.pretend_status(&resource.id(), status);
        return Ok(None);
    }
    send(hub, resource, &status_patch(resource, status), manager).await
}

pub(crate) fn status_patch(resource: &Object, status: Value) -> Patch {
    Patch::Status(json!([
        {"op": "test", "path": "/metadata/uid", "value": resource.uid()},
        {"op": "add", "path": "/status", "value": status},
    ]))
}

/// The status of the Ready condition, and that condition. An App has none: which other one it has says the same.
pub(crate) fn readiness(status: &Value) -> Option<(&str, &Value)> {
    status["conditions"].as_array()?.iter().find_map(|condition| match condition["type"].as_str()? {
        "Ready" => Some((condition["status"].as_str()?, condition)),
        "ReconcileSucceeded" => Some(("True", condition)),
        "ReconcileFailed" | "DeleteFailed" => Some(("False", condition)),
        _ => None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finalizer {
    Add,
    Remove,
}

pub(crate) async fn write_finalizer(
    hub: &Arc<Hub>,
    resource: &Object,
    change: Finalizer,
    manager: &str,
) -> Result<(), Error> {
    write_named_finalizer(hub, resource, FINALIZER, change, manager).await
}

/// Fails with a conflict if the resource has changed, since the list is replaced whole.
pub(crate) async fn write_named_finalizer(
    hub: &Arc<Hub>,
    resource: &Object,
    name: &str,
    change: Finalizer,
    manager: &str,
) -> Result<(), Error> {
    let latest = hub.resource(&resource.id()).filter(|latest| latest.uid() == resource.uid() && hub.selects(latest));
    let latest = latest.filter(|_| !hub.is_preview());
    let Some(resource) = latest.filter(|latest| finalizers(latest).any(|it| it == name) != (change == Finalizer::Add))
    else {
        return Ok(());
    };
    let others = finalizers(&resource).filter(|finalizer| *finalizer != name).cloned();
    let finalizers: Vec<_> = others.chain((change == Finalizer::Add).then(|| name.into())).collect();
    let patch = json!({"metadata": {"resourceVersion": resource.resource_version(), "finalizers": finalizers}});
    send(hub, &resource, &Patch::Merge(patch), manager).await.map(drop)
}

pub(crate) fn finalizers(resource: &Object) -> impl Iterator<Item = &Value> {
    resource.json()["metadata"]["finalizers"].as_array().into_iter().flatten()
}

async fn send(hub: &Arc<Hub>, resource: &Object, patch: &Patch, manager: &str) -> Result<Option<Object>, Error> {
    match hub.engine.cluster().patch(resource, patch, Write::by(manager)).await {
        Ok(written) => {
            hub.observe_written(written.clone());
            Ok(Some(written))
        }
        // It has gone, and the watch is about to say so.
        Err(error) if error.has_code(404) => Ok(None),
        Err(error) => Err(error),
    }
}
