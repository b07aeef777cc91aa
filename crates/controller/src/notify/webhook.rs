//! Answering webhooks. This needs no Lease and no state, so a standby answers too.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::post;
use bowline_api::SERVED_KINDS;
use bowline_api::kluctl::Command;
use bowline_api::kluctl::KLUCTL_DEPLOYMENT;
use bowline_api::names::REQUESTED_AT;
use bowline_api::notification::{RECEIVER, ResourceSelector};
use bowline_cluster::{Cluster, Error, Patch, Query, Write};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_notify::Receiver;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

use super::{COMPONENT, read_secret};
use crate::Options;

const BODY_BYTES: usize = 3 << 20;
const BODY_TIME: Duration = Duration::from_secs(20);
const BODIES_AT_ONCE: usize = 16;
/// However many requests guess at paths, the Receivers are listed no more often than this.
const LISTING_PAUSE: Duration = Duration::from_secs(1);
/// The one kind that Flux's Receivers name and another controller serves.
const IMAGE_REPOSITORY: (&str, &str) = ("image.toolkit.fluxcd.io", "ImageRepository");

struct Webhooks {
    cluster: Cluster,
    namespace: Option<String>,
    allows_cross_namespace_refs: bool,
    /// The Receivers, and when their listing began.
    listing: Mutex<Option<(Instant, Vec<Object>)>>,
    bodies: Semaphore,
}

/// A status for the caller, and a cause for the log.
type Failure = (StatusCode, String);

pub(crate) fn routes(cluster: &Cluster, options: &Options) -> Router {
    let webhooks = Webhooks {
        cluster: cluster.apart(),
        namespace: options.watched_namespace.clone(),
        allows_cross_namespace_refs: options.tenancy.allows_cross_namespace_refs,
        listing: Mutex::default(),
        bodies: Semaphore::new(BODIES_AT_ONCE),
    };
    Router::new().route("/hook/{digest}", post(answer)).with_state(Arc::new(webhooks))
}

async fn answer(State(webhooks): State<Arc<Webhooks>>, request: Request) -> StatusCode {
    let resource = match webhooks.find(request.uri().path()).await {
        Ok(Some(resource)) => resource,
        Ok(None) | Err(Error::UnknownKind { .. }) => return StatusCode::NOT_FOUND,
        Err(error) => {
            tracing::warn!("a webhook cannot be answered: {error}");
            return StatusCode::SERVICE_UNAVAILABLE;
        }
    };
    let ObjectId { kind, namespace, name, .. } = &resource.id();
    match webhooks.receive(&resource, request).await {
        Ok(count) => {
            tracing::info!(kind, namespace, name, "a webhook has asked for {count} of its resources to be reconciled");
            StatusCode::OK
        }
        Err((status, cause)) => {
            tracing::warn!(kind, namespace, name, "a webhook is turned away: {cause}");
            status
        }
    }
}

impl Webhooks {
    /// Answers from a listing that began after the request came, so a Receiver works as soon as its status says so.
    async fn find(&self, path: &str) -> Result<Option<Object>, Error> {
        let (asked, mut listing) = (Instant::now(), self.listing.lock().await);
        if listing.as_ref().is_none_or(|(began, _)| *began < asked) {
            tokio::time::sleep_until(listing.as_ref().map_or(asked, |(began, _)| *began + LISTING_PAUSE)).await;
            let (_, receivers) = listing.insert((Instant::now(), Vec::new()));
            *receivers =
                self.cluster.list(&Query::new(RECEIVER.group_kind()).namespace(self.namespace.as_deref())).await?;
        }
        Ok(listing
            .iter()
            .flat_map(|(_, receivers)| receivers)
            .find(|it| it.json()["status"]["webhookPath"] == path)
            .cloned())
    }

    async fn receive(&self, resource: &Object, request: Request) -> Result<usize, Failure> {
        let unavailable = |cause: &dyn ToString| (StatusCode::SERVICE_UNAVAILABLE, cause.to_string());
        let receiver = Receiver::read(resource, self.allows_cross_namespace_refs).map_err(|it| unavailable(&it))?;
        if receiver.spec.suspend {
            return Err(unavailable(&"the Receiver is suspended"));
        }
        let secret = read_secret(&self.cluster, resource.namespace(), receiver.spec.secret_ref.as_ref()).await;
        let secret = secret.map_err(|it| unavailable(&it))?;
        if receiver.path(&secret).map_err(|it| unavailable(&it))? != request.uri().path() {
            return Err((StatusCode::NOT_FOUND, "its path is that of an earlier token".into()));
        }

        let (head, body) = request.into_parts();
        let _slot = self.bodies.acquire().await;
        let body = tokio::time::timeout(BODY_TIME, to_bytes(body, BODY_BYTES)).await;
        let body = body.map_err(|_| (StatusCode::REQUEST_TIMEOUT, format!("its body took more than {BODY_TIME:?}")))?;
        let body = body.map_err(|_| {
            (StatusCode::PAYLOAD_TOO_LARGE, format!("its body is cut short or over {BODY_BYTES} bytes"))
        })?;
        let header = |name: &str| head.headers.get(name).map(|value| value.as_bytes());
        let body = receiver.admit(&secret, header, &body).map_err(|it| (StatusCode::BAD_REQUEST, it.to_string()))?;
        self.request_runs(&receiver, &body).await.map_err(|cause| (StatusCode::INTERNAL_SERVER_ERROR, cause))
    }

    /// One resource that is missing does not keep the others from their run.
    async fn request_runs(&self, receiver: &Receiver, body: &Value) -> Result<usize, String> {
        let (mut count, mut failures) = (0, Vec::new());
        for (selector, accepts) in receiver.selections(body) {
            let selected = self.select(&receiver.id, selector).await.inspect_err(|cause| failures.push(cause.clone()));
            for resource in selected.unwrap_or_default() {
                let requested = match accepts(&resource) {
                    Ok(false) => continue,
                    Ok(true) => self
                        .cluster
                        .patch(&resource, &request_for(&resource), Write::by(COMPONENT))
                        .await
                        .map_err(|it| it.to_string()),
                    Err(cause) => Err(cause),
                };
                count += usize::from(
                    requested.inspect_err(|cause| failures.push(format!("{}: {cause}", resource.id()))).is_ok(),
                );
            }
        }
        if failures.is_empty() { Ok(count) } else { Err(failures.join("; ")) }
    }

    /// Only kinds that answer the annotation, since the patch is made with the controller's rights.
    async fn select(&self, receiver: &ObjectId, selector: &ResourceSelector) -> Result<Vec<Object>, String> {
        let namespace = selector.namespace.as_ref().unwrap_or(&receiver.namespace);
        let labels = selector.match_labels.iter().flatten().map(|(key, value)| format!("{key}={value}"));
        let labels = labels.collect::<Vec<_>>().join(",");
        let mut selected = Vec::new();
        let kinds = SERVED_KINDS.iter().map(|kind| (kind.group, kind.kind)).chain([IMAGE_REPOSITORY]);
        for (group, kind) in kinds.filter(|(_, kind)| *kind == selector.kind) {
            let query = match selector.name.as_str() {
                "*" => Query::new(GroupKind::new(group, kind)).namespace(namespace.as_str()).labels(labels.as_str()),
                name => Query::object(&ObjectId::new(group, kind, namespace, name)),
            };
            match self.cluster.list(&query.metadata_only()).await {
                Err(Error::UnknownKind { .. }) => {}
                listed => selected.extend(listed.map_err(|error| error.to_string())?),
            }
        }
        match selected.is_empty() && selector.name != "*" {
            true => Err(format!(
                "{}/{namespace}/{} does not exist, or is of no kind that can be reconciled",
                selector.kind, selector.name
            )),
            false => Ok(selected),
        }
    }
}

fn request_for(resource: &Object) -> Patch {
    let now = Timestamp::now().to_string();
    let annotations = match resource.id().group == KLUCTL_DEPLOYMENT.group {
        true => json!({Command::Reconcile.annotation(): json!({"requestValue": now}).to_string()}),
        false => json!({REQUESTED_AT: now}),
    };
    Patch::Merge(json!({"metadata": {"annotations": annotations}}))
}
