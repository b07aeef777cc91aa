//! Sources. One worker serves every kind; a kind says only how to get from its spec to files.

mod bucket;
mod external;
mod failure;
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

use self::failure::Failure;
use self::fetch::Fetch;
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

    /// Equal for sources that follow the same thing, however each spells and logs in to it.
    fn origin(&self) -> Digest;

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
        inputs: spec.iter().flat_map(|spec| spec.inputs(resource.namespace())).collect(),
        ..SourceResource::new(Incarnation::of(resource), active.map(S::origin))
    }
}

/// The origin of a source that no other can follow too.
fn own_origin(source: &ObjectId) -> Digest {
    Digest::of(source.to_string())
}

fn is_suspended(resource: &Object) -> bool {
    resource.json()["spec"]["suspend"] == true
}

/// The hash in `main@sha1:<hash>`, `sha256:<hash>` or the older `main/<hash>`.
fn hash_of(revision: &str) -> &str {
    revision.rsplit([':', '/']).next().unwrap_or(revision)
}
