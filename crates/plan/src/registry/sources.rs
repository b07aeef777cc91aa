//! How far each source has got with the newest revision, through any sources that it is made from.

use std::collections::BTreeSet;

use bowline_manifest::{Digest, ObjectId};
use jiff::{SignedDuration, Timestamp};

use super::{Incarnation, Registry};
use crate::UnitId;

/// The one kind of source that a generator may bring into being.
const GENERATED_KIND: &str = "ExternalArtifact";
pub(super) const CHART_KIND: &str = "HelmChart";
const INDEX_KIND: &str = "HelmRepository";

/// A source's resource, as last seen.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceResource {
    pub incarnation: Incarnation,
    /// `None` when it follows nothing: it is suspended, or its spec cannot be used.
    pub origin: Option<Digest>,
    /// The Secrets without which it cannot fetch.
    pub credentials: Vec<ObjectId>,
    /// The sources that it is made from.
    pub inputs: Vec<ObjectId>,
    pub role: SourceRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceRole {
    /// It has revisions of its own, from outside.
    Fetcher,
    /// It makes other sources from its inputs.
    Generator,
    /// Its one input is the generator that makes it.
    Generated,
}

impl SourceResource {
    /// A source that needs no Secret and no other source.
    pub fn new(incarnation: Incarnation, origin: Option<Digest>) -> Self {
        Self { incarnation, origin, credentials: Vec::new(), inputs: Vec::new(), role: SourceRole::Fetcher }
    }
}

/// The files that a source offers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edition {
    pub origin: Digest,
    pub revision: String,
    /// Of the files, which ignore rules can change within one revision.
    pub content: Digest,
}

pub(super) struct Source {
    pub(super) resource: SourceResource,
    pub(super) edition: Option<Edition>,
    failing_since: Option<Timestamp>,
    /// When the last change arrived, here or upstream, after which `edition` was found to be right.
    confirmed: Timestamp,
    /// The edition before, with that time.
    previous: Option<(Edition, Timestamp)>,
    /// What the check under way, the last success and the last failure rest on. `None` without inputs.
    reading: Option<Basis>,
    built_on: Option<Basis>,
    failed_on: Option<Basis>,
}

#[derive(Clone, PartialEq)]
struct Basis {
    incarnation: Incarnation,
    inputs: Vec<Option<Edition>>,
    confirmed: Timestamp,
}

/// The newest revision that any source has seen at an origin.
pub(super) struct Head {
    pub(super) revision: String,
    pub(super) arrived: Timestamp,
    checked: Timestamp,
    /// When another shard told of another revision. Only a check that begins later settles that.
    doubted: Option<Timestamp>,
}

/// A source that is behind.
pub(super) struct Lag<'a> {
    pub(super) source: &'a ObjectId,
    /// `None` while it is making progress.
    pub(super) stuck_since: Option<Timestamp>,
}

impl Registry {
    /// Records a source's resource, or that it has gone.
    pub fn observe_source(&mut self, id: &ObjectId, resource: Option<SourceResource>) {
        self.see(id, resource.as_ref().map(|it| &it.incarnation));
        let origin = resource.as_ref().and_then(|it| it.origin);
        let left = self.sources.get(id).and_then(|source| source.resource.origin).filter(|it| Some(*it) != origin);
        match (self.sources.get_mut(id), resource) {
            (Some(source), Some(resource)) => {
                source.failing_since.take_if(|_| source.resource != resource);
                source.resource = resource;
            }
            (None, Some(resource)) => drop(self.sources.insert(id.clone(), Source::new(resource).into())),
            (_, None) => drop(self.sources.remove(id)),
        }
        if left.is_some() {
            let followed: BTreeSet<_> = self.sources.values().filter_map(|source| source.resource.origin).collect();
            self.heads.retain(|origin, _| followed.contains(origin));
            self.breakages.retain(|origin, _| followed.contains(origin));
        }
    }

    /// Notes that this incarnation of a source reads its inputs now. Its next success or failure is for what they have.
    pub fn source_reading(&mut self, id: &ObjectId, incarnation: Incarnation) {
        let Some(source) = self.sources.get(id) else { return };
        let inputs = || source.resource.inputs.iter().map(|input| self.sources.get(input));
        let reading = (!source.resource.inputs.is_empty()).then(|| Basis {
            incarnation,
            inputs: inputs().map(|input| input?.edition.clone()).collect(),
            confirmed: inputs().flatten().map(|input| input.confirmed).max().unwrap_or_default(),
        });
        self.sources.entry(id.clone()).and_modify(|source| source.reading = reading);
    }

    /// Records what a source found in a check that began at `checked`. Returns the sources that are now behind.
    pub fn source_fetched(&mut self, id: &ObjectId, edition: Edition, checked: Timestamp) -> Vec<ObjectId> {
        let Some(source) = self.sources.get_mut(id) else { return Vec::new() };
        source.succeed(edition.clone(), checked);
        // A suspended source offers an old revision, which says nothing about the repository.
        if source.resource.origin != Some(edition.origin) {
            return Vec::new();
        }
        let fresh = || Head { revision: edition.revision.clone(), arrived: checked, checked, doubted: None };
        let head = self.heads.entry(edition.origin).or_insert_with(fresh);
        let moved = checked >= head.checked && head.revision != edition.revision;
        if moved {
            *head = fresh();
        }
        head.checked = head.checked.max(checked);
        head.doubted.take_if(|doubted| *doubted <= checked);
        // A chart that is packed from another source's files is as old as they are.
        let is_packed = id.kind == CHART_KIND && source.resource.inputs.iter().any(|input| input.kind != INDEX_KIND);
        if source.resource.role == SourceRole::Fetcher && !is_packed && head.revision == edition.revision {
            source.confirmed = source.confirmed.max(head.arrived);
        }
        let (origin, newest) = (edition.origin, head.revision.clone());
        let is_behind = |source: &Source| {
            source.resource.origin == Some(origin) && source.edition.as_ref().is_some_and(|it| it.revision != newest)
        };
        let concerned: Vec<_> = if moved { self.sources.keys().collect() } else { vec![id] };
        concerned.into_iter().filter(|id| self.sources.get(id).is_some_and(|it| is_behind(it))).cloned().collect()
    }

    /// Forgets what a source has found, since only another shard fetches it from now on.
    pub fn source_abandoned(&mut self, id: &ObjectId) {
        let Some(source) = self.sources.remove(id) else { return };
        let origin = source.resource.origin;
        self.sources.insert(id.clone(), Source::new(source.resource).into());
        if !self.sources.values().any(|other| other.resource.origin == origin && other.edition.is_some()) {
            self.heads.retain(|other, _| Some(*other) != origin);
        }
    }

    /// Another shard has found `revision` at `origin`. Returns the sources that should look again.
    pub(super) fn doubt_head(&mut self, origin: Digest, revision: &str, now: Timestamp) -> Vec<ObjectId> {
        let Some(head) = self.heads.get_mut(&origin).filter(|head| head.revision != revision) else {
            return Vec::new();
        };
        head.doubted = Some(now);
        let sources = self.sources.iter().filter(|(_, source)| source.resource.origin == Some(origin));
        sources.map(|(id, _)| id.clone()).collect()
    }

    pub fn source_failed(&mut self, id: &ObjectId, now: Timestamp) {
        if let Some(source) = self.sources.get_mut(id) {
            // New inputs that fail too may be where an object has moved, however long the failure has lasted.
            source.failing_since.take_if(|_| source.failed_on != source.reading);
            source.failing_since.get_or_insert(now);
            source.failed_on.clone_from(&source.reading);
        }
    }

    /// If `id` is made from other sources: the one, be it `id` itself, that is about to catch up with a change.
    pub fn pending_source<'a>(&'a self, id: &'a ObjectId) -> Option<&'a ObjectId> {
        self.sources.get(id).filter(|source| !source.resource.inputs.is_empty())?;
        self.lag(id).filter(|lag| lag.stuck_since.is_none()).map(|lag| lag.source)
    }

    /// What keeps the files of `id` from being those of the newest revision of all that it is made from.
    pub(super) fn lag<'a>(&'a self, id: &'a ObjectId) -> Option<Lag<'a>> {
        let lags = self.followed(id).into_iter().filter_map(|(id, source)| {
            // A source that is made from others has no origin to ask: it is behind only if they are.
            let is_sure = |head: &&Head| head.doubted.is_none() || source.resource.role != SourceRole::Fetcher;
            let head = self.heads.get(&source.resource.origin?).filter(is_sure);
            let is_newest = source.edition.as_ref().is_some_and(|edition| {
                Some(edition.origin) == source.resource.origin && head.is_some_and(|it| it.revision == edition.revision)
            });
            let stuck_since = source.failing_since.filter(|_| self.still_holds(source, source.failed_on.as_ref()));
            (!is_newest || !self.still_holds(source, source.built_on.as_ref()))
                .then_some(Lag { source: id, stuck_since })
        });
        // Whatever is making progress may yet free the others.
        lags.max_by_key(|lag| lag.stuck_since.unwrap_or(Timestamp::MAX))
    }

    /// If no generator at work makes `id`: one that is fed by `origins` and may be about to.
    pub(super) fn awaited_generator(&self, id: &ObjectId, origins: &BTreeSet<Digest>) -> Option<Lag<'_>> {
        let is_provided = |source: &Source| source.resource.role == SourceRole::Fetcher || self.followed(id).len() > 1;
        if id.kind != GENERATED_KIND || self.sources.get(id).is_some_and(|it| is_provided(it)) {
            return None;
        }
        let generators = self.sources.iter().filter(|(other, source)| {
            source.resource.role == SourceRole::Generator
                && other.namespace == id.namespace
                && !self.origins_of(other).is_disjoint(origins)
        });
        let lags = generators.filter_map(|(id, source)| {
            self.lag(id).or(source.failing_since.map(|since| Lag { source: id, stuck_since: Some(since) }))
        });
        lags.max_by_key(|lag| (lag.stuck_since.unwrap_or(Timestamp::MAX), lag.source))
    }

    /// The origins whose new revisions reach the files of `id`.
    pub(super) fn origins_of(&self, id: &ObjectId) -> BTreeSet<Digest> {
        // An index only lists versions: no revision of it moves an object from one chart to another.
        let sources = self.followed(id).into_iter().filter(|(id, _)| id.kind != INDEX_KIND);
        sources.filter_map(|(_, source)| source.resource.origin).collect()
    }

    /// The source `id`, those that it is made from, and the Secrets of them all.
    pub(super) fn provisions(&self, id: &ObjectId) -> Vec<ObjectId> {
        let needs = self.upstream(id, |_| true).into_iter().map(|(_, source)| &source.resource);
        std::iter::once(id).chain(needs.flat_map(|it| it.inputs.iter().chain(&it.credentials))).cloned().collect()
    }

    /// When the change arrived that `edition` stands for, if it is the newest that `unit` could render.
    pub(super) fn arrival(&self, unit: &UnitId, edition: &Edition) -> Option<Timestamp> {
        match self.composed_source(unit) {
            Some((id, source)) => {
                (source.edition.as_ref() == Some(edition) && self.lag(id).is_none()).then_some(source.confirmed)
            }
            None => self.heads.get(&edition.origin).filter(|it| it.revision == edition.revision).map(|it| it.arrived),
        }
    }

    /// The revision of a source with inputs does not date its files: it may stay while they change, and it stays while
    /// commits pass them by. So this says until when the files that `unit` rendered before `edition` were the newest.
    pub(super) fn last_current(&self, unit: &UnitId, edition: &Edition) -> Option<Timestamp> {
        let ((_, source), member) = (self.composed_source(unit)?, self.members.get(unit)?);
        let attempt = member.attempt.as_ref().filter(|attempt| attempt.succeeded);
        match (attempt, &source.previous) {
            (Some(attempt), _) if attempt.edition == *edition => None,
            (Some(attempt), Some((previous, confirmed)))
                if attempt.edition == *previous && attempt.incarnation == member.resource.as_ref()?.incarnation =>
            {
                Some(*confirmed)
            }
            _ => {
                let claims = Some(&member.ledger.as_ref()?.claims).filter(|it| it.revision == edition.revision)?;
                claims.arrived.checked_sub(SignedDuration::from_millis(1)).ok()
            }
        }
    }

    /// The source of `unit`, if that has inputs.
    pub(super) fn composed_source(&self, unit: &UnitId) -> Option<(&ObjectId, &Source)> {
        let id = &self.resource(unit)?.lineage.as_ref()?.source;
        Some((id, self.sources.get(id).filter(|source| !source.resource.inputs.is_empty())?))
    }

    fn still_holds(&self, source: &Source, basis: Option<&Basis>) -> bool {
        let editions = source.resource.inputs.iter().map(|input| self.sources.get(input)?.edition.as_ref());
        basis.map_or(source.resource.inputs.is_empty(), |basis| {
            basis.incarnation == source.resource.incarnation && basis.inputs.iter().map(Option::as_ref).eq(editions)
        })
    }

    /// A suspended source passes nothing on.
    fn followed(&self, id: &ObjectId) -> Vec<(&ObjectId, &Source)> {
        self.upstream(id, |source| source.resource.origin.is_some())
    }

    /// The source `id` and all that it is made from, each once, as far as they are accepted.
    fn upstream(&self, id: &ObjectId, accept: impl Fn(&Source) -> bool) -> Vec<(&ObjectId, &Source)> {
        let find = |id| self.sources.get_key_value(id).filter(|(_, source)| accept(source));
        let (mut found, mut pending): (Vec<(&ObjectId, &Source)>, _) = (Vec::new(), Vec::from_iter(find(id)));
        while let Some((id, source)) = pending.pop() {
            if found.iter().all(|(other, _)| *other != id) {
                found.push((id, source));
                pending.extend(source.resource.inputs.iter().filter_map(find));
            }
        }
        found
    }
}

impl Source {
    fn new(resource: SourceResource) -> Self {
        let (edition, failing_since, confirmed, previous, reading, built_on, failed_on) = Default::default();
        Self { resource, edition, failing_since, confirmed, previous, reading, built_on, failed_on }
    }

    fn succeed(&mut self, edition: Edition, checked: Timestamp) {
        if let Some(previous) = self.edition.replace(edition.clone()).filter(|previous| *previous != edition) {
            self.previous = Some((previous, self.confirmed));
        }
        if let Some(reading) = &self.reading {
            let is_new_spec = self.built_on.as_ref().is_some_and(|built| built.incarnation != reading.incarnation);
            self.confirmed = self.confirmed.max(if is_new_spec { checked } else { reading.confirmed });
        }
        (self.built_on, self.failing_since) = (self.reading.clone(), None);
    }
}
