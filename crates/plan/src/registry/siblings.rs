//! Whom a unit must hear from before it deletes: any unit that the same revision may have moved the object to.

use std::collections::BTreeSet;
use std::fmt;

use bowline_manifest::{Digest, ObjectId};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::nested::Awaited;
use super::sources::{CHART_KIND, Lag};
use super::{Edition, Member, Phase, Registry, Sightings, UNIT_ELSEWHERE};
use crate::{Departure, Entry, Ledger, State, UnitId};

/// A unit whose claims for the newest revision are not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub(super) subject: ObjectId,
    pub(super) cause: Cause,
    /// When the change that it is stuck on arrived; `None` while it is making progress.
    pub(super) stuck_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Cause {
    Rendering,
    OtherShard,
    CannotRender(Sightings),
    /// It was rolled back before it had rendered the head.
    RolledBack,
    Fetching(ObjectId),
    CannotFetch(ObjectId),
    NotApplied(UnitId),
    /// Units may have been created or changed unseen.
    Blind,
}

impl Member {
    /// Its source, unless it is being deleted.
    fn source(&self) -> Option<&ObjectId> {
        let resource = self.resource.as_ref().filter(|resource| resource.phase != Phase::Terminating)?;
        Some(&resource.lineage.as_ref()?.source)
    }
}

impl Obstacle {
    fn behind(unit: &UnitId, lag: &Lag<'_>) -> Self {
        let cause = if lag.stuck_since.is_some() { Cause::CannotFetch } else { Cause::Fetching };
        Self { subject: unit.clone(), cause: cause(lag.source.clone()), stuck_since: lag.stuck_since }
    }

    /// Whether it will clear by itself in a moment, and so is worth waiting for.
    pub fn is_passing(&self) -> bool {
        self.stuck_since.is_none()
    }

    /// How the status of the unit with this ledger may put it.
    pub fn describe_to(&self, reader: &Ledger) -> String {
        let is_named = reader.may_name(&self.subject) && reader.may_name(self.blamed());
        if is_named { self.to_string() } else { UNIT_ELSEWHERE.to_owned() }
    }

    /// The unit that would have to act.
    fn blamed(&self) -> &UnitId {
        match &self.cause {
            Cause::NotApplied(parent) => parent,
            _ => &self.subject,
        }
    }

    /// A unit that was stuck already while the object was still wanted is no new home for it, unless its files name it.
    pub fn blocks(&self, id: &ObjectId, departure: Option<Departure>) -> bool {
        self.stuck_since.zip(departure).is_none_or(|(since, departure)| since > departure.last_wanted)
            || matches!(&self.cause, Cause::CannotRender(sightings) if sightings.includes(id))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = &self.subject;
        match &self.cause {
            Cause::Rendering => write!(f, "{subject} (has not rendered this revision yet)"),
            Cause::OtherShard => write!(f, "{subject} (its shard has not reported on this revision yet)"),
            Cause::CannotRender(_) => write!(f, "{subject} (has changed and cannot be rendered)"),
            Cause::RolledBack => write!(f, "{subject} (is rolled back, and has never rendered this revision)"),
            Cause::Fetching(source) => write!(f, "{subject} ({source} has not fetched this revision yet)"),
            Cause::CannotFetch(source) => write!(f, "{subject} ({source} cannot fetch this revision)"),
            Cause::Blind => f.write_str("a unit not yet seen (the controller's watch on units or sources is down)"),
            Cause::NotApplied(parent) => write!(f, "{subject} ({parent} has not applied it yet)"),
        }
    }
}

impl Registry {
    /// Everything that keeps the claims of `unit`'s origins from being complete, the unit itself included.
    pub fn obstacles(&self, unit: &UnitId) -> Vec<Obstacle> {
        let origins = self.origins_claimed_by(unit);
        let parent = self.resource(unit).and_then(|resource| resource.parent.as_ref());
        let is_retired = self.ledger(unit).is_some_and(|ledger| ledger.retirement.is_some());
        let inherited = self.origins_inherited_by(unit);
        let is_related = |declarer: &UnitId| {
            Some(declarer) == parent
                || self.origins_claimed_by(declarer).iter().any(|it| origins.contains(it) || inherited.contains(it))
        };

        let mut obstacles = Vec::new();
        for (id, member) in &self.members {
            let declarer = member.resource.as_ref().and_then(|resource| resource.parent.as_ref());
            let source = member.source();
            let followed = source.map(|source| self.origins_followed_by(id, source)).unwrap_or_default();
            if let Some(lag) = source.and_then(|source| self.awaited_generator(source, &origins)) {
                obstacles.push(Obstacle::behind(id, &lag));
            } else if !followed.is_disjoint(&origins) {
                obstacles.extend(self.obstacle(id, member));
            } else {
                // A unit can be both, and then the reason that holds the most counts.
                let is_cousin = !followed.is_disjoint(&inherited);
                let reasons = [
                    declarer.is_some_and(is_related).then(|| self.redeclared(id, member)).flatten(),
                    is_cousin.then(|| self.cousin(unit, id, member)).flatten(),
                ];
                obstacles
                    .extend(reasons.into_iter().flatten().max_by_key(|it| it.stuck_since.unwrap_or(Timestamp::MAX)));
            }
        }
        for Awaited { subject, parent: announcer, stuck_since } in self.awaited() {
            // The commit that empties a unit's folder may also point it at another, so it waits for its own new spec.
            if is_related(announcer) && (subject != unit || !is_retired) {
                obstacles.push(Obstacle {
                    subject: subject.clone(),
                    cause: Cause::NotApplied(announcer.clone()),
                    stuck_since,
                });
            }
        }
        obstacles.retain(|obstacle| obstacle.cause != Cause::RolledBack || obstacle.subject != *unit);
        // A unit that is removed together with its folder cannot render, and is no object's new home.
        obstacles.retain(|obstacle| obstacle.is_passing() || !self.is_dropped(obstacle.blamed()));
        obstacles.retain(|obstacle| !self.is_abroad(unit, obstacle.blamed()));
        if self.blind_watches > 0 {
            obstacles.push(Obstacle { subject: unit.clone(), cause: Cause::Blind, stuck_since: None });
        }
        obstacles.sort_by(|a, b| a.subject.cmp(&b.subject));
        obstacles
    }

    /// Whether `working` should be stored though it says nothing new, because it has outlived a sibling's breakage.
    /// After a restart nothing else would show that its objects were still wanted then, and so did not move there.
    pub fn has_outlived_breakage(&self, stored_arrival: Timestamp, working: &Ledger) -> bool {
        let broken = working.claims.origin.and_then(|origin| self.breakages.get(&origin));
        broken.is_some_and(|broken| stored_arrival < *broken && *broken <= working.claims.arrived)
    }

    /// Notes that `unit` cannot render from `origin`, and wakes its siblings if that is news.
    pub(super) fn note_breakage(&mut self, unit: &UnitId, origin: Digest) {
        let own = self.ledger(unit).map(|ledger| (origin, ledger.claims.inputs_since));
        let parent = self.resource(unit).and_then(|resource| self.ledger(resource.parent.as_ref()?)?.claims.origin);
        let declared = parent.filter(|parent| *parent != origin).zip(self.declaration_changed(unit));
        own.into_iter().chain(declared).for_each(|(origin, since)| self.note_breakage_since(unit, origin, since));
    }

    fn note_breakage_since(&mut self, unit: &UnitId, origin: Digest, since: Timestamp) {
        if self.breakages.get(&origin).is_none_or(|known| *known < since) {
            self.breakages.insert(origin, since);
            let siblings =
                self.members.iter().filter(|(id, member)| *id != unit && self.followed_by(member) == Some(origin));
            let siblings: Vec<_> = siblings.map(|(id, _)| id.clone()).collect();
            self.affected.extend(siblings);
        }
    }

    /// Whether the unit is about to publish new claims.
    pub fn is_catching_up(&self, unit: &UnitId) -> bool {
        self.members.get(unit).and_then(|member| self.obstacle(unit, member)).is_some_and(|it| it.is_passing())
    }

    /// Whether the unit is being deleted, or its parent has dropped it and is about to delete it.
    pub fn is_leaving(&self, unit: &UnitId) -> bool {
        let Some(resource) = self.resource(unit) else { return true };
        let dropped = |parent: &UnitId| {
            let ledger = self.ledger(parent).filter(|ledger| ledger.place().is_home())?;
            let entry = ledger.entries.get(unit)?;
            let is_deletable = entry.departure.is_some() && entry.doubt.is_none() && !entry.keep;
            let is_pending = matches!(entry.state, State::Owned { .. } | State::Deleting { .. });
            Some(is_deletable && is_pending && self.wanted_by(parent, unit).is_none())
        };
        resource.phase == Phase::Terminating
            || resource.parent.as_ref().filter(|parent| *parent != unit).and_then(dropped).unwrap_or(false)
    }

    /// Whether the unit or an ancestor has left the source of a parent that prunes, even if its deletion is held so far.
    /// A unit that another parent wants is staying, whatever becomes of the one that its marks still name.
    fn is_dropped(&self, unit: &UnitId) -> bool {
        let line = self.ancestry(unit);
        let links = line.iter().zip(line.iter().skip(1));
        links.take_while(|(child, parent)| self.wanted_by(parent, child).is_none()).any(|(child, parent)| {
            self.ledger(parent).is_some_and(|ledger| {
                let is_let_go = |entry: &Entry| entry.keep || matches!(entry.state, State::Orphan { .. });
                ledger.place().is_home()
                    && !ledger.claims.objects.contains_key(child)
                    && ledger.entries.get(child).is_some_and(|entry| !is_let_go(entry))
            })
        })
    }

    /// Whether a deleted unit has objects that are on their way out and not yet gone.
    pub fn is_draining(&self, unit: &UnitId) -> bool {
        let retired = self.ledger(unit).filter(|ledger| ledger.retirement.is_some());
        retired.is_some_and(|ledger| ledger.entries.values().any(|entry| matches!(entry.state, State::Deleting { .. })))
    }

    /// The existing units that name `unit` as a dependency.
    pub fn dependents(&self, unit: &UnitId) -> Vec<UnitId> {
        let depends = |member: &Member| member.resource.as_ref().is_some_and(|it| it.depends_on.contains(unit));
        self.members.iter().filter(|(_, member)| depends(member)).map(|(id, _)| id.clone()).collect()
    }

    /// A chain of dependencies that leads from `unit` back to it, with `unit` at both ends.
    pub fn dependency_cycle(&self, unit: &UnitId) -> Option<Vec<UnitId>> {
        let mut reached_from = std::collections::HashMap::new();
        let mut frontier = std::collections::VecDeque::from([unit]);
        while let Some(current) = frontier.pop_front() {
            for next in self.resource(current).into_iter().flat_map(|resource| &resource.depends_on) {
                if next == unit {
                    let back = std::iter::successors(Some(current), |step| reached_from.get(*step).copied());
                    let mut path: Vec<_> = std::iter::once(unit).chain(back).cloned().collect();
                    path.reverse();
                    return Some(path);
                }
                if !reached_from.contains_key(next) {
                    reached_from.insert(next, current);
                    frontier.push_back(next);
                }
            }
        }
        None
    }

    /// The origins whose revisions the unit's claims answer to. The ledger knows them even when the sources have gone.
    fn origins_claimed_by(&self, unit: &UnitId) -> BTreeSet<Digest> {
        let Some(claims) = self.ledger(unit).map(|ledger| &ledger.claims) else { return BTreeSet::new() };
        let mut origins = self.composed_source(unit).map(|(id, _)| self.origins_of(id)).unwrap_or_default();
        origins.extend(claims.origin.iter().chain(&claims.upstream));
        origins
    }

    /// Only a fetch tells for sure what a source follows, so for a unit elsewhere its ledger has a say.
    pub(super) fn origins_followed_by(&self, unit: &UnitId, source: &ObjectId) -> BTreeSet<Digest> {
        let mut origins = self.origins_of(source);
        if self.is_elsewhere(unit) {
            origins.extend(self.origins_claimed_by(unit));
        }
        origins
    }

    /// A commit to what declares the unit can change what it wants, whatever it follows itself. Its own ledger answers
    /// for a parent that has gone or has lost its ledger, and for a resource that has gone.
    pub(super) fn origins_inherited_by(&self, unit: &UnitId) -> BTreeSet<Digest> {
        let of_parent = match self.resource(unit).map(|resource| resource.parent.as_ref()) {
            Some(None) => return BTreeSet::new(),
            parent => parent.flatten().map(|parent| self.origins_claimed_by(parent)),
        };
        let remembered = || Some(self.ledger(unit)?.claims.inherited.clone());
        of_parent.filter(|origins| !origins.is_empty()).or_else(remembered).unwrap_or_default()
    }

    fn followed_by(&self, member: &Member) -> Option<Digest> {
        self.sources.get(&member.resource.as_ref()?.lineage.as_ref()?.source)?.resource.origin
    }

    /// A unit that a revision creates or changes is waited for whatever origin it follows, until it has rendered that.
    fn redeclared(&self, unit: &UnitId, member: &Member) -> Option<Obstacle> {
        let incarnation = &member.resource.as_ref()?.incarnation;
        if member.attempt.as_ref().is_some_and(|it| it.succeeded && it.incarnation == *incarnation) {
            return None;
        }
        let obstacle = self.obstacle(unit, member)?;
        let changed = self.declaration_changed(unit).unwrap_or_default();
        Some(Obstacle { stuck_since: obstacle.stuck_since.map(|_| changed), ..obstacle })
    }

    /// A sibling of the unit's parent. It can be stuck on a move from the unit only since the revision that changed both.
    fn cousin(&self, unit: &UnitId, cousin: &UnitId, member: &Member) -> Option<Obstacle> {
        let (obstacle, changed) = (self.obstacle(cousin, member)?, self.declaration_changed(unit));
        // Two shards date one revision differently.
        let parent = self.resource(unit).and_then(|resource| resource.parent.as_ref());
        if self.is_elsewhere(cousin) || parent.is_some_and(|parent| self.is_elsewhere(parent)) {
            return Some(obstacle);
        }
        let stuck_since = obstacle.stuck_since.map(|since| changed.filter(|it| *it == since).unwrap_or_default());
        Some(Obstacle { stuck_since, ..obstacle })
    }

    /// A unit that follows another origin than its parent sees none of the commits that pass it by. So what a new spec
    /// drops from an unchanged revision was wanted until that spec arrived.
    pub(super) fn last_as_declared(&self, unit: &UnitId, edition: &Edition) -> Option<Timestamp> {
        let (claims, parent) = (&self.ledger(unit)?.claims, self.ledger(self.resource(unit)?.parent.as_ref()?)?);
        let changed = self.declaration_changed(unit).filter(|changed| *changed > claims.arrived)?;
        let is_apart = parent.claims.origin != Some(edition.origin) && claims.revision == edition.revision;
        changed.checked_sub(SignedDuration::from_millis(1)).ok().filter(|_| is_apart)
    }

    fn declaration_changed(&self, unit: &UnitId) -> Option<Timestamp> {
        self.ledger(self.resource(unit)?.parent.as_ref()?)?.claims.objects.get(unit)?.changed
    }

    pub(super) fn obstacle(&self, unit: &UnitId, member: &Member) -> Option<Obstacle> {
        let (resource, source) = (member.resource.as_ref()?, member.source()?);
        if self.is_elsewhere(unit) {
            return self.obstacle_elsewhere(unit, member, source);
        }
        if let Some(lag) = self.lag(source) {
            return Some(Obstacle::behind(unit, &lag));
        }
        // A release makes its own chart, so one that is missing is on its way unless the release has given up.
        let edition = match self.sources.get(source) {
            Some(source) => source.resource.origin.map(|_| source.edition.as_ref())?,
            None if source.kind == CHART_KIND => None,
            None => return None,
        };
        let (cause, stuck_since) = match &member.attempt {
            Some(it) if edition.is_none_or(|own| it.edition == *own) && it.incarnation == resource.incarnation => {
                let ledger = member.ledger.as_ref()?;
                match it.succeeded {
                    true => (Cause::RolledBack, Some(ledger.history.pin.as_ref()?.unrendered?)),
                    false => (Cause::CannotRender(it.sightings.clone()), Some(ledger.claims.inputs_since)),
                }
            }
            _ => (Cause::Rendering, None),
        };
        Some(Obstacle { subject: unit.clone(), cause, stuck_since })
    }
}
