//! Sources. One worker serves every kind; a kind says only how to get from its spec to files.

mod bucket;
mod earlier;
mod external;
mod failure;
pub(crate) mod feed;
mod fetch;
mod generator;
mod git;
mod helm_chart;
mod helm_repository;
mod oci;
mod report;
mod snapshot;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::INCLUDE_UNAVAILABLE;
use bowline_api::{GitRepositorySpec, LocalRef, ServedKind, Spec};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::{Incarnation, SourceResource};
use futures::future::BoxFuture;

pub(crate) use self::earlier::{Unavailable, earlier};
use self::failure::Failure;
use self::fetch::Fetch;
pub(crate) use self::fetch::secret_data;
use self::snapshot::Fetched;
pub(crate) use self::snapshot::{Offer, Snapshot};
use crate::hub::Hub;
use crate::mailbox::Mailbox;

static DRIVERS: &[Driver] = &[
    // One line for each kind.
    Driver::of::<GitRepositorySpec>(),
    Driver::of::<bowline_api::BucketSpec>(),
    Driver::of::<bowline_api::HelmRepositorySpec>(),
    Driver::of::<bowline_api::HelmChartSpec>(),
    Driver::of::<bowline_api::OciRepositorySpec>(),
    external::DRIVER,
    generator::DRIVER,
];

/// The spec of a kind of source.
trait Source: Spec + Send + Sync + 'static {
    /// The reason for a failure that has no more particular one.
    const FAILED: &'static str;

    /// The condition and the reason that say that one of its [`Source::inputs`] has no files.
    const NO_INPUT: (&'static str, &'static str) = (INCLUDE_UNAVAILABLE, "NoArtifact");

    /// The time between two fetches; `None` if only a change calls for one.
    fn interval(&self) -> Option<Duration>;

    /// Equal for sources that follow the same thing, however each spells and logs in to it. `id` is the source's own.
    fn origin(&self, id: &ObjectId) -> Digest;

    /// The Secrets without which it cannot fetch. A unit that it feeds does not delete them unasked.
    fn secrets(&self) -> Vec<&LocalRef>;

    /// The sources whose files go into this one's. It is fetched again whenever theirs change.
    fn inputs(&self, _namespace: &str) -> Vec<ObjectId> {
        Vec::new()
    }

    /// The last segment of the artifact's URL.
    fn file_name(&self, revision: &str) -> String {
        format!("{}.tar.gz", hash_of(revision))
    }

    /// Gets the newest revision, or [`Fetch::pinned`]. The future is dropped if the spec or an input changes.
    fn fetch(&self, fetch: &mut Fetch<'_>) -> impl Future<Output = Result<Fetched, Failure>> + Send;
}

/// What the hub needs to know of a kind.
pub(crate) struct Driver {
    pub(crate) kind: &'static ServedKind,
    pub(crate) describe: fn(&Object) -> SourceResource,
    pub(crate) work: fn(Arc<Hub>, ObjectId, Arc<Mailbox>) -> BoxFuture<'static, ()>,
}

impl Driver {
    const fn of<S: Source>() -> Self {
        Self {
            kind: S::KIND,
            describe: describe::<S>,
            work: |hub, id, mailbox| Box::pin(worker::work::<S>(hub, id, mailbox)),
        }
    }

    pub(crate) fn for_resource(id: &ObjectId) -> Option<&'static Self> {
        DRIVERS.iter().find(|driver| id.is(driver.kind.group, driver.kind.kind))
    }

    /// By the first segment of an artifact's path.
    pub(crate) fn for_folder(folder: &str) -> Option<&'static Self> {
        DRIVERS.iter().find(|driver| driver.kind.kind.to_lowercase() == folder)
    }
}

fn describe<S: Source>(resource: &Object) -> SourceResource {
    let spec = S::decode(resource).ok();
    let active = spec.as_ref().filter(|_| !is_suspended(resource) && !resource.is_terminating());
    let secrets = spec.iter().flat_map(S::secrets);
    SourceResource {
        credentials: secrets.map(|secret| ObjectId::new("", "Secret", resource.namespace(), &secret.name)).collect(),
        inputs: spec.as_ref().map(|spec| spec.inputs(resource.namespace())).unwrap_or_default(),
        ..SourceResource::new(Incarnation::of(resource), active.map(|spec| spec.origin(&resource.id())))
    }
}

/// The origin of a source that no other can follow too.
pub(crate) fn own_origin(source: &ObjectId) -> Digest {
    Digest::of(source.to_string())
}

/// A proxy can answer in the server's place, so what is seen through one says nothing about what others see.
fn through(proxy: Option<&LocalRef>, source: &ObjectId, origin: Digest) -> Digest {
    proxy.map_or(origin, |secret| Digest::of_parts([&origin.to_hex(), &source.namespace, &secret.name]))
}

fn is_suspended(resource: &Object) -> bool {
    resource.json()["spec"]["suspend"] == true
}

/// The hash in `main@sha1:<hash>`, `sha256:<hash>` or the older `main/<hash>`.
fn hash_of(revision: &str) -> &str {
    revision.rsplit([':', '/']).next().unwrap_or(revision)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Whether two sources with this spec, in two namespaces, take each other's revisions for news.
    fn is_shared(kind: &str, spec: &Value) -> bool {
        let [a, b] = ["a", "b"].map(|namespace| {
            let metadata = json!({"namespace": namespace, "name": "app"});
            let resource =
                json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": kind, "metadata": metadata, "spec": spec});
            let resource = Object::new(resource).unwrap();
            (Driver::for_resource(&resource.id()).unwrap().describe)(&resource).origin.unwrap()
        });
        a == b
    }

    #[test]
    fn only_sources_that_get_the_same_answers_share_an_origin() {
        let source = json!({"kind": "GitRepository", "name": "app"});
        assert!(!is_shared("HelmChart", &json!({"interval": "1m", "chart": "./chart", "sourceRef": source})));
        assert!(!is_shared("HelmRepository", &json!({"url": "https://a.example"})));
        for (kind, mut spec) in [
            ("GitRepository", json!({"interval": "1m", "url": "https://a.example/app"})),
            ("OCIRepository", json!({"interval": "1m", "url": "oci://a.example/app"})),
            ("Bucket", json!({"interval": "1m", "endpoint": "a.example", "bucketName": "app"})),
        ] {
            assert!(is_shared(kind, &spec), "{kind}");
            spec["proxySecretRef"] = json!({"name": "proxy"});
            assert!(!is_shared(kind, &spec), "{kind}");
        }
    }
}
