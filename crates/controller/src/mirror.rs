//! Turning a watch into a plain series of changes, with the deletions that happened while it was down.

use std::collections::HashMap;

use bowline_api::ServedKind;
use bowline_cluster::{Cluster, Error, Query, WatchEvent};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::PackedObject;
use futures::future::BoxFuture;
use serde_json::json;
use tokio::sync::mpsc;

pub(crate) enum Change {
    Present(Object),
    /// With at least the object's metadata, as last seen.
    Gone(Object),
}

pub(crate) trait Follower: Send {
    fn changed(&mut self, id: &ObjectId, change: Change);

    /// Changes are being missed, or with `false`, no longer.
    fn set_down(&mut self, _is_down: bool) {}

    /// Whether a cluster that lacks the kind simply has no objects of it.
    fn is_optional(&self) -> bool {
        false
    }
}

impl Change {
    pub(crate) fn object(&self) -> &Object {
        match self {
            Self::Present(object) | Self::Gone(object) => object,
        }
    }
}

/// Delivers everything that exists now, then returns the future that delivers the rest.
pub(crate) async fn follow<F: Follower>(
    cluster: &Cluster,
    query: Query,
    follower: F,
) -> impl Future<Output = ()> + use<F> {
    let mut mirror = Mirror {
        events: cluster.watch(query),
        known: HashMap::new(),
        unconfirmed: HashMap::new(),
        is_down: false,
        follower,
    };
    while mirror.step().await == Some(false) {}
    async move { while mirror.step().await.is_some() {} }
}

/// As [`follow`], but while the cluster lacks the kind it costs one watch on the CRD and no polling.
pub(crate) async fn follow_once_defined<F: Follower + 'static>(
    cluster: &Cluster,
    kind: &'static ServedKind,
    query: Query,
    follower: F,
) -> BoxFuture<'static, ()> {
    if !matches!(cluster.resource(&kind.group_kind(), None).await, Err(Error::UnknownKind { .. })) {
        return Box::pin(follow(cluster, query, follower).await);
    }
    let cluster = cluster.clone();
    Box::pin(async move {
        let mut definition = cluster.watch(Query::object(&kind.crd_id()).metadata_only());
        while definition.recv().await.is_some_and(|event| !matches!(event, WatchEvent::Changed(_))) {}
        drop(definition);
        follow(&cluster, query, follower).await.await;
    })
}

pub(crate) fn metadata_of(object: &Object) -> Option<Object> {
    let metadata = &object.json()["metadata"];
    Object::new(json!({"apiVersion": object.api_version(), "kind": object.kind(), "metadata": metadata})).ok()
}

struct Mirror<F> {
    events: mpsc::Receiver<WatchEvent>,
    known: HashMap<ObjectId, PackedObject>,
    /// During a listing, what was known before it and has not been named yet.
    unconfirmed: HashMap<ObjectId, PackedObject>,
    is_down: bool,
    follower: F,
}

impl<F: Follower> Mirror<F> {
    /// Handles one event, and says whether it completed a listing.
    async fn step(&mut self) -> Option<bool> {
        match self.events.recv().await? {
            WatchEvent::Listing => self.unconfirmed.extend(self.known.drain()),
            WatchEvent::Listed => return Some(self.end_listing()),
            WatchEvent::Failed(Error::UnknownKind { served, .. })
                if served.is_empty() && self.follower.is_optional() =>
            {
                self.unconfirmed.extend(self.known.drain());
                return Some(self.end_listing());
            }
            WatchEvent::Changed(mut object) => {
                object.set_metadata("managedFields", None);
                let id = object.id();
                self.unconfirmed.remove(&id);
                self.known.extend(metadata_of(&object).map(|stub| (id.clone(), PackedObject::of(&stub))));
                self.follower.changed(&id, Change::Present(object));
            }
            WatchEvent::Deleted(last) => {
                self.known.remove(&last.id());
                self.follower.changed(&last.id(), Change::Gone(last));
            }
            WatchEvent::Failed(error) => {
                tracing::warn!("a watch is down and is being retried: {error}");
                self.set_down(true);
            }
            WatchEvent::Resumed => self.set_down(false),
        }
        Some(false)
    }

    fn end_listing(&mut self) -> bool {
        let gone =
            std::mem::take(&mut self.unconfirmed).into_iter().filter_map(|(id, last)| Some((id, last.unpack()?)));
        gone.for_each(|(id, last)| self.follower.changed(&id, Change::Gone(last)));
        self.set_down(false);
        true
    }

    fn set_down(&mut self, is_down: bool) {
        if std::mem::replace(&mut self.is_down, is_down) != is_down {
            self.follower.set_down(is_down);
        }
    }
}
