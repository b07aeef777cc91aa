//! One fetch: what a kind may use for it, and the steps around it that all kinds share.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::LocalRef;
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_source::Fetcher;
use serde::Deserialize;

use super::failure::{Failure, Outlook};
use super::snapshot::{Fetched, Place, Snapshot};
use super::worker::usable_spec;
use super::{Source, hash_of, is_suspended};
use crate::hub::{Hub, Urgency};

/// The fields of a spec that have no bearing on the artifact.
const PACING_FIELDS: [&str; 3] = ["interval", "timeout", "suspend"];

pub(super) struct Fetch<'a> {
    pub(super) hub: &'a Hub,
    pub(super) resource: &'a Object,
    /// What the sources in [`Source::inputs`] offer, in that order.
    pub(super) inputs: Vec<Arc<Snapshot>>,
    /// The revision to get in place of the newest: the source is suspended, and a restart has lost its files, or a
    /// unit rolls back.
    pub(super) pinned: Option<String>,
    pub(super) purpose: Purpose,
    held: Option<Arc<Snapshot>>,
    urgency: Urgency,
    /// Of the spec and the Secrets read so far.
    ingredients: Vec<Digest>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Offer,
    /// For one unit alone. The inputs are those that the revision was made from.
    Rollback,
}

/// What the blocking part of a fetch has to hand.
pub(super) struct Job {
    pub(super) fetcher: Arc<Fetcher>,
    reusable: Option<Arc<Snapshot>>,
}

impl Job {
    /// The last result's [`Fetched::memo`], if the spec, the Secrets read and the inputs are as they were.
    pub(super) fn memo<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.reusable.as_ref()?.fetched.memo()
    }

    /// The last result, if it is of this revision and the spec, the Secrets read and the inputs are as they were.
    pub(super) fn unchanged(&self, revision: &str) -> Option<Fetched> {
        self.reusable.as_ref().filter(|it| it.edition.revision == revision).map(|it| it.fetched.clone())
    }
}

impl Fetch<'_> {
    /// What is on offer, whatever has changed since.
    pub(super) fn held(&self) -> Option<&Fetched> {
        self.held.as_ref().map(|held| &held.fetched)
    }

    /// The data of a Secret in the source's namespace. `field` is the one that names it, such as `spec.secretRef`.
    pub(super) async fn secret(&mut self, name: &LocalRef, field: &str) -> Result<BTreeMap<String, Vec<u8>>, Failure> {
        let id = ObjectId::new("", "Secret", self.resource.namespace(), &name.name);
        let data = read_secret(self.hub, &id, field).await?;
        self.ingredients.push(Digest::of_parts(data.iter().flat_map(|(key, value)| [key.as_bytes(), value])));
        Ok(data)
    }

    /// Runs the part that talks to a server, on a thread that may block. Read the Secrets first.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let reusable = self.held.clone().filter(|held| held.recipe == self.recipe());
        let job = Job { fetcher: self.hub.fetcher.clone(), reusable };
        let done = self.hub.fetch_slots.run(&self.resource.id(), self.urgency, move || work(&job)).await;
        done.unwrap_or_else(|crash| Err(Failure::new(format!("the fetch crashed: {crash}"))))
    }

    fn recipe(&self) -> Digest {
        let editions = self.inputs.iter().map(|input| &input.edition);
        let inputs = editions.map(|it| Digest::of_parts([it.revision.as_bytes(), it.content.as_ref()]));
        Digest::of_parts(self.ingredients.iter().copied().chain(inputs))
    }
}

/// The decoded data of a Secret, which `field` names.
pub(super) async fn read_secret(hub: &Hub, id: &ObjectId, field: &str) -> Result<BTreeMap<String, Vec<u8>>, Failure> {
    let fail = |cause: String| Failure::new(format!("cannot read {id}: {cause}")).because("AuthenticationFailed");
    let secret = hub.engine.cluster().get(id).await.map_err(|error| fail(error.to_string()))?;
    let secret = secret.ok_or_else(|| fail(format!("it does not exist; create it, or correct {field}")))?;
    Ok(secret_data(&secret))
}

pub(crate) fn secret_data(secret: &Object) -> BTreeMap<String, Vec<u8>> {
    let data = secret.json()["data"].as_object().into_iter().flatten();
    data.filter_map(|(key, value)| Some((key.clone(), STANDARD.decode(value.as_str()?).ok()?))).collect()
}

/// What the source should offer now. A suspended one only gets back what a restart lost.
pub(super) async fn newest<S: Source>(
    hub: &Hub,
    resource: &Object,
    spec: &S,
    inputs: Vec<Arc<Snapshot>>,
    held: Option<Arc<Snapshot>>,
    urgency: Urgency,
) -> Result<Arc<Snapshot>, Failure> {
    let reported = bowline_api::Artifact::deserialize(&resource.json()["status"]["artifact"]).ok();
    let pinned = match (is_suspended(resource), &held, &reported) {
        (false, ..) => None,
        (true, Some(held), _) => return Ok(held.clone()),
        (true, None, Some(reported)) => Some(reported.revision.clone()),
        (true, None, None) => {
            return Err(Failure::new("it is suspended; resume it")
                .because("Suspended")
                .with_outlook(Outlook::Suspended));
        }
    };
    let (purpose, ingredients) = (Purpose::Offer, Vec::new());
    let fetch = Fetch { hub, resource, inputs, pinned, purpose, held, urgency, ingredients };
    complete(spec, fetch, reported.as_ref()).await
}

/// The files that the source had at `revision`, by its present address, credentials and signature checks.
pub(super) async fn earlier<S: Source>(
    hub: &Hub,
    resource: &Object,
    inputs: Vec<Arc<Snapshot>>,
    revision: &str,
) -> Result<Arc<Snapshot>, Failure> {
    let (pinned, purpose, urgency) = (Some(revision.to_owned()), Purpose::Rollback, Urgency::Usual);
    let fetch = Fetch { hub, resource, inputs, pinned, purpose, held: None, urgency, ingredients: Vec::new() };
    complete(&usable_spec::<S>(resource)?, fetch, None).await
}

async fn complete<S: Source>(
    spec: &S,
    mut fetch: Fetch<'_>,
    reported: Option<&bowline_api::Artifact>,
) -> Result<Arc<Snapshot>, Failure> {
    let (hub, resource, held) = (fetch.hub, fetch.resource, fetch.held.clone());
    let mut shaping = resource.json()["spec"].clone();
    shaping.as_object_mut().into_iter().for_each(|spec| spec.retain(|key, _| !PACING_FIELDS.contains(&key.as_str())));
    fetch.ingredients.push(Digest::of_json(&shaping));

    let mut fetched = spec.fetch(&mut fetch).await?;
    if let Some(pinned) = fetch.pinned.take() {
        if hash_of(&pinned) != hash_of(&fetched.revision) {
            return Err(Failure::new(match fetch.purpose {
                Purpose::Offer => format!("it is suspended at {pinned}, which can no longer be fetched; resume it"),
                Purpose::Rollback => format!("that is {} now", fetched.revision),
            }));
        }
        fetched.revision = pinned;
    }
    if fetched.made_from.is_empty() {
        fetched.made_from = fetch.inputs.iter().map(|input| input.provenance()).collect();
    }
    let measured = fetched.measure(held.as_deref()).await;
    let tarball = measured.map_err(|error| Failure::new(error).because("StorageOperationFailed"))?;
    let place = Place {
        address: &hub.advertised_address,
        source: &resource.id(),
        file_name: spec.file_name(&fetched.revision),
        reported: held.as_ref().map(|held| &held.record).or(reported),
    };
    Ok(Arc::new(Snapshot::new(fetched, tarball, spec.origin(place.source), fetch.recipe(), &place)))
}
