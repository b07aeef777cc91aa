//! Carvel's package resources are not implemented. Where a cluster has them, each is told so in its status.

use std::collections::HashMap;

use bowline_api::ServedKind;
use bowline_cluster::{Cluster, Patch, Query, Write};
use bowline_dialects::app;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::Incarnation;
use serde_json::json;
use tokio::sync::mpsc;

use super::COMPONENT;
use crate::events::{self, Subject};
use crate::mirror::{self, Change, Follower};

const fn package(kind: &'static str, plural: &'static str) -> ServedKind {
    ServedKind { group: "packaging.carvel.dev", kind, plural, ..bowline_api::APP }
}

pub(crate) static KINDS: [ServedKind; 2] =
    [package("PackageInstall", "packageinstalls"), package("PackageRepository", "packagerepositories")];

/// Runs for as long as the controller does.
pub(crate) async fn refuse(cluster: Cluster, kind: &'static ServedKind, namespace: Option<String>) {
    let (sender, mut unanswered) = mpsc::unbounded_channel();
    let query = Query::new(kind.group_kind()).namespace(namespace.as_deref());
    let following =
        mirror::follow_once_defined(&cluster, kind, query, Newcomers { seen: HashMap::new(), sender }).await;
    let answering = async {
        while let Some(resource) = unanswered.recv().await {
            answer(&cluster, kind, &resource).await;
        }
    };
    tokio::join!(following, answering);
}

/// Passes each spec on once, so that it does not fight another controller over the status.
struct Newcomers {
    seen: HashMap<ObjectId, Incarnation>,
    sender: mpsc::UnboundedSender<Object>,
}

impl Follower for Newcomers {
    fn changed(&mut self, id: &ObjectId, change: Change) {
        let Change::Present(resource) = change else { return drop(self.seen.remove(id)) };
        let incarnation = Incarnation::of(&resource);
        if self.seen.insert(id.clone(), incarnation.clone()) != Some(incarnation) {
            // The receiver goes only when the controller stops.
            let _ = self.sender.send(resource);
        }
    }

    fn is_optional(&self) -> bool {
        true
    }
}

async fn answer(cluster: &Cluster, kind: &'static ServedKind, resource: &Object) {
    let (id, (fields, event)) = (resource.id(), app::refuse_package(resource));
    let mut status = resource.json()["status"].as_object().cloned().unwrap_or_default();
    status.extend(fields.as_object().cloned().unwrap_or_default());
    if resource.json()["status"].as_object() == Some(&status) {
        return;
    }
    let patch = Patch::Status(json!([{"op": "add", "path": "/status", "value": status}]));
    if let Err(error) = cluster.patch(resource, &patch, Write::by(COMPONENT)).await {
        tracing::warn!(kind = id.kind, namespace = id.namespace, name = id.name, "cannot write the status: {error}");
    }
    let subject = Subject { kind, id: &id, resource: Some(resource), revision: None, component: COMPONENT };
    events::store(cluster, &subject, &event).await;
}
