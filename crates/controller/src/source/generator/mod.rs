//! The task of one ArtifactGenerator: build its artifacts, and keep a resource for each.

mod harvest;
mod resources;

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::names::REQUESTED_AT;
use bowline_api::names::condition::READY;
use bowline_api::{ARTIFACT_GENERATOR, ArtifactGeneratorSpec, ArtifactGeneratorStatus, GeneratedEntry, Spec};
use bowline_dialects::{Conditions, Event};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::{Edition, Incarnation, SourceResource, SourceRole};
use bowline_source::Generator;
use jiff::Timestamp;

pub(crate) use self::harvest::Harvest;
use self::harvest::Inputs;
pub(super) use self::harvest::file_name;
use self::resources::Resources;
use super::failure::{Failure, Outlook};
use super::worker::{TooEarly, usable_spec};
use super::{Driver, Offer, own_origin, report};
use crate::hub::{Conclusion, Hub, Urgency};
use crate::mailbox::Mailbox;
use crate::schedule::Backoff;
use crate::status::{Finalizer, write_named_finalizer};

pub(super) const COMPONENT: &str = "source-watcher";
const FINALIZER: &str = "source.extensions.fluxcd.io/finalizer";
const BUILD_FAILED: &str = "BuildFailed";
const FAILED: &str = "ReconciliationFailed";
/// A message names this many of the artifacts that failed.
const PROBLEMS_SHOWN: usize = 10;

pub(super) const DRIVER: Driver =
    Driver { kind: &ARTIFACT_GENERATOR, describe, work: |hub, id, mailbox| Box::pin(work(hub, id, mailbox)) };

fn describe(resource: &Object) -> SourceResource {
    let spec = ArtifactGeneratorSpec::decode(resource).ok();
    let is_active = spec.is_some() && !ARTIFACT_GENERATOR.is_suspended(resource) && !resource.is_terminating();
    SourceResource {
        inputs: spec.iter().flat_map(|spec| &spec.sources).map(|source| source.id(resource.namespace())).collect(),
        role: SourceRole::Generator,
        ..SourceResource::new(Incarnation::of(resource), is_active.then(|| own_origin(&resource.id())))
    }
}

async fn work(hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker { hub: hub.clone(), harvest: None, resources: Resources::default() };
    let (mut due, mut backoff) = (None, Backoff::default());
    loop {
        mailbox.receive(due.take()).await;
        let Some(resource) = hub.resource(&id) else {
            hub.withdraw(&id);
            worker.harvest = None;
            if hub.dismiss(&id) {
                return;
            }
            continue;
        };
        match worker.pass(&resource).await {
            Ok(Next::Rest) => backoff.reset(),
            Ok(Next::Retry) => due = Some(backoff.next_retry()),
            Err(cause) => {
                tracing::warn!(kind = id.kind, namespace = id.namespace, name = id.name, "{cause}");
                due = Some(backoff.next_retry());
            }
        }
    }
}

enum Next {
    Rest,
    Retry,
}

struct Worker {
    hub: Arc<Hub>,
    /// The last that could be built.
    harvest: Option<Arc<Harvest>>,
    resources: Resources,
}

impl Worker {
    /// Makes no request if nothing has changed.
    async fn pass(&mut self, resource: &Object) -> Result<Next, String> {
        let hub = self.hub.clone();
        let finalize = |change| write_named_finalizer(&hub, resource, FINALIZER, change, COMPONENT);
        if resource.is_terminating() && hub.selects(resource) {
            resources::prune(&hub, resource, |_| false).await?;
            return finalize(Finalizer::Remove).await.map(|()| Next::Rest).map_err(|error| error.to_string());
        }
        let (checked, mut status) =
            (Timestamp::now(), ArtifactGeneratorSpec::decode_status(resource).unwrap_or_default());
        if ARTIFACT_GENERATOR.is_suspended(resource) {
            return Ok(self.stand_still(resource, &status, checked).await);
        }
        if !hub.selects(resource) {
            return Ok(self.follow(resource, checked).await);
        }
        let mut events = Vec::new();
        let result = match self.build(resource).await {
            Err(TooEarly) => return Ok(Next::Rest),
            Ok(Err(failure)) => {
                hub.conclude(&resource.id(), Conclusion::of(checked, Err(failure.message.clone()), None));
                Err(failure)
            }
            Ok(Ok(built)) => match finalize(Finalizer::Add).await {
                Err(error) if error.is_conflict() => return Ok(Next::Retry),
                finalizer => match self.publish(resource, &built, checked, &mut status, &mut events).await {
                    Ok(result) => {
                        finalizer.map_err(|it| Failure::new(format!("cannot add the finalizer: {it}"))).and(result)
                    }
                    Err(TooEarly) => return Ok(Next::Retry),
                },
            },
        };

        let generation = resource.generation().unwrap_or(0);
        let mut conditions = Conditions::new(&status.conditions, generation, Timestamp::now());
        let event = report::set_readiness(&mut conditions, result.as_ref().map(String::as_str), READY, FAILED);
        events.extend(report::if_news(&status.conditions, event));
        status.conditions = conditions.finish();
        if result.as_ref().err().is_none_or(|failure| failure.outlook != Outlook::MayPass) {
            status.observed_generation = Some(generation);
        }
        status.last_handled_reconcile_at =
            resource.annotation(REQUESTED_AT).map(str::to_owned).or(status.last_handled_reconcile_at);
        report::publish(&hub, resource, &status, None, events, COMPONENT).await?;
        Ok(if result.is_err_and(|failure| failure.may_pass()) { Next::Retry } else { Next::Rest })
    }

    async fn build(&mut self, resource: &Object) -> Result<Result<Built, Failure>, TooEarly> {
        let ids = describe(resource).inputs;
        let offers = self.hub.gather(resource, &ids);
        let (spec, generator) = match validate(&self.hub, resource, &ids) {
            Ok(valid) => valid,
            Err(failure) => return Ok(Err(failure)),
        };
        let offers = match offers {
            Ok(offers) => offers,
            Err(cause) => return Ok(Err(Failure::new(cause.ok_or(TooEarly)?).because("SourceFetchFailed"))),
        };
        let aliases = spec.sources.iter().map(|source| source.alias.clone());
        let inputs: Inputs = aliases.zip(offers).filter_map(|(alias, offer)| Some((alias, offer.files()?))).collect();
        let sources = Digest::of_parts(inputs.iter().flat_map(|(alias, input)| {
            [alias, &input.record.revision, &input.record.digest, input.origin_revision().unwrap_or_default()]
        }));
        let key = Digest::of_parts([resource.uid(), &resource.json()["spec"].to_string(), &sources.to_hex()]);
        if let Some(harvest) = self.harvest.clone().filter(|harvest| harvest.key == key) {
            return Ok(Ok(Built { spec, sources, harvest }));
        }
        let earlier = self.harvest.clone();
        let build = move || Harvest::build(key, &generator, &inputs, earlier.as_deref());
        let built = self.hub.fetch_slots.run(&resource.id(), Urgency::Usual, build).await;
        Ok(match built {
            Ok(Ok(harvest)) => Ok(Built { spec, sources, harvest: self.harvest.insert(Arc::new(harvest)).clone() }),
            Ok(Err(error)) => Err(Failure::new(error).because(BUILD_FAILED).with_outlook(Outlook::Stalled)),
            Err(crash) => Err(Failure::new(format!("the build crashed: {crash}")).because(BUILD_FAILED)),
        })
    }

    /// The artifacts go on offer only when their resources are known, so that no unit that names one is overlooked.
    async fn publish(
        &mut self,
        resource: &Object,
        Built { spec, sources, harvest }: &Built,
        checked: Timestamp,
        status: &mut ArtifactGeneratorStatus,
        events: &mut Vec<Event>,
    ) -> Result<Result<String, Failure>, TooEarly> {
        let written = self.resources.write(&self.hub, resource, spec.common_metadata.as_ref(), harvest).await;
        if written.is_unseen {
            return Err(TooEarly);
        }
        let (mut inventory, mut unbuilt) = (BTreeMap::new(), Vec::new());
        inventory.extend(status.inventory.iter().map(|entry| (entry.name.clone(), entry.clone())));
        for (name, product) in harvest.products.iter().filter(|(name, _)| !written.problems.contains_key(*name)) {
            match &product.outcome {
                Ok((_, tarball)) => {
                    let (namespace, digest) = (resource.namespace().to_owned(), tarball.digest.to_string());
                    let entry = GeneratedEntry { name: name.clone(), namespace, digest, filename: file_name(tarball) };
                    inventory.insert(name.clone(), entry);
                }
                Err(cause) => unbuilt.push(format!("{name}: {cause}")),
            }
        }
        let reason = if unbuilt.is_empty() { FAILED } else { BUILD_FAILED };
        let mut problems: Vec<_> = unbuilt.into_iter().chain(written.problems.into_values()).collect();
        // The commit that breaks one artifact may be a mistake as a whole, so nothing is deleted for it.
        if problems.is_empty() {
            match resources::prune(&self.hub, resource, |name| harvest.products.contains_key(name)).await {
                Ok(deleted) => {
                    inventory.retain(|name, _| harvest.products.contains_key(name));
                    deleted.iter().for_each(|it| tracing::info!(name = resource.name(), "{} deleted", it.id()));
                    status.observed_sources_digest = Some(sources.to_string());
                }
                Err(problem) => problems.push(problem),
            }
        }
        self.offer(resource, harvest.clone(), checked, written.is_incomplete);

        let changed = inventory.values().filter(|entry| !status.inventory.contains(entry));
        let changed: Vec<_> = changed.map(|it| format!("{}/{} ({})", it.namespace, it.name, it.digest)).collect();
        if !changed.is_empty() {
            events.push(Event::normal(READY, format!("external artifacts reconciled: {}", changed.join("\n"))));
        }
        status.inventory = inventory.into_values().collect();
        Ok(summary(spec, harvest.products.len(), problems).map_err(|message| Failure::new(message).because(reason)))
    }

    /// Builds the artifacts of another shard's generator, for the units here that read them.
    async fn follow(&mut self, resource: &Object, checked: Timestamp) -> Next {
        match self.build(resource).await {
            Err(TooEarly) => {}
            Ok(Err(failure)) => {
                self.hub.conclude(&resource.id(), Conclusion::of(checked, Err(failure.message.clone()), None));
                return if failure.may_pass() { Next::Retry } else { Next::Rest };
            }
            Ok(Ok(Built { harvest, .. })) => self.offer(resource, harvest, checked, false),
        }
        Next::Rest
    }

    /// A suspended generator writes nothing. After a restart it offers those artifacts that still come out the same.
    async fn stand_still(&mut self, resource: &Object, status: &ArtifactGeneratorStatus, checked: Timestamp) -> Next {
        if matches!(self.hub.offer(&resource.id()), Some(Offer::Artifacts(_))) {
            return Next::Rest;
        }
        match self.build(resource).await {
            Err(TooEarly) => {}
            Ok(Err(failure)) => self.hub.conclude(&resource.id(), Conclusion::of(checked, Err(failure.message), None)),
            Ok(Ok(Built { harvest, .. })) => {
                let mut products = harvest.products.clone();
                for (name, product) in &mut products {
                    let digest = product.outcome.as_ref().ok().map(|(_, tarball)| tarball.digest.to_string());
                    if !status.inventory.iter().any(|it| it.name == *name && Some(&it.digest) == digest.as_ref()) {
                        let cause = "it is suspended, and its sources no longer give the files that it had; resume it";
                        product.outcome = Err(cause.to_owned());
                    }
                }
                self.offer(resource, Arc::new(Harvest { key: Digest::of(harvest.key), products }), checked, false);
            }
        }
        Next::Rest
    }

    fn offer(&self, resource: &Object, harvest: Arc<Harvest>, checked: Timestamp, has_failed: bool) {
        let id = resource.id();
        let edition = Edition { origin: own_origin(&id), revision: harvest.key.to_string(), content: harvest.key };
        let offer = Offer::Artifacts(harvest);
        self.hub.conclude(&id, Conclusion { checked, edition: Some(edition), has_failed, offer, round: 0 });
    }
}

struct Built {
    spec: ArtifactGeneratorSpec,
    /// Of the sources' artifacts.
    sources: Digest,
    harvest: Arc<Harvest>,
}

fn validate(hub: &Hub, resource: &Object, sources: &[ObjectId]) -> Result<(ArtifactGeneratorSpec, Generator), Failure> {
    let spec: ArtifactGeneratorSpec = usable_spec(resource)?;
    let stalled = |reason, message| Failure::new(message).because(reason).with_outlook(Outlook::Stalled);
    for source in sources {
        hub.tenancy.check_source(&resource.id(), source).map_err(|refusal| stalled(refusal.reason, refusal.message))?;
    }
    let generator = Generator::new(spec.clone()).map_err(|error| stalled("ValidationFailed", error.to_string()))?;
    Ok((spec, generator))
}

fn summary(spec: &ArtifactGeneratorSpec, count: usize, mut problems: Vec<String>) -> Result<String, String> {
    if problems.is_empty() {
        let unmatched = spec.path_pattern.as_ref().filter(|_| count == 0);
        let remark = unmatched.map(|pattern| format!(": no folder matches {pattern}")).unwrap_or_default();
        return Ok(format!("reconciliation succeeded, generated {count} artifact(s){remark}"));
    }
    let more = problems.len().saturating_sub(PROBLEMS_SHOWN);
    problems.truncate(PROBLEMS_SHOWN);
    problems.extend((more > 0).then(|| format!("and {more} more")));
    Err(problems.join("\n"))
}
