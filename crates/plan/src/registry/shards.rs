//! Units that another process serves. Their stored ledgers say what they want, and their shard's report says whether
//! that is up to date.

use std::collections::{BTreeMap, HashSet};

use bowline_manifest::{Digest, ObjectId};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::nested::Awaited;
use super::siblings::Cause;
use super::{Activity, Member, Obstacle, Registry};
use crate::ledger::{pack, unpack};
use crate::{FormatError, UnitId};

/// Shards see one commit at different times, by different clocks. Dating their breakages later can only hold more.
const SKEW: SignedDuration = SignedDuration::from_secs(10);

/// How far the units of one shard have got. A report that cannot be read holds deletions, as a missing one does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShardReport {
    written: Timestamp,
    /// For each origin: the newest revision, and when it arrived.
    heads: BTreeMap<Digest, (String, Timestamp)>,
    /// By the abridged identity of the unit. `None` while it is catching up.
    units: BTreeMap<String, Option<Settled>>,
    /// A nested unit or source, the parent that has yet to apply it, and since when that is stuck.
    awaited: Vec<(ObjectId, UnitId, Option<Timestamp>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Settled {
    /// Of the spec and the claims that this is about.
    print: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stuck: Option<(Cause, Timestamp)>,
}

impl ShardReport {
    pub fn encode(&self) -> Result<Vec<u8>, FormatError> {
        pack(self)
    }

    pub fn decode(packed: &[u8]) -> Option<Self> {
        serde_json::from_slice(&unpack(packed).ok()?).ok()
    }

    /// Whether the two need not be stored apart.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        (&self.heads, &self.units, &self.awaited) == (&other.heads, &other.units, &other.awaited)
    }
}

/// What a new report calls for.
#[derive(Debug, Default)]
pub struct ShardNews {
    /// The sources here that may have missed a revision.
    pub behind: Vec<ObjectId>,
    /// The units elsewhere that have got further, or fallen behind.
    pub units: Vec<UnitId>,
}

#[derive(Default)]
pub(super) struct Shards {
    elsewhere: HashSet<UnitId>,
    reports: BTreeMap<String, ShardReport>,
}

impl Registry {
    /// Whether another shard serves the unit.
    pub fn is_elsewhere(&self, unit: &UnitId) -> bool {
        self.shards.elsewhere.contains(unit)
    }

    /// When a unit changes shards, nothing that this process has learnt by working on it holds any more.
    pub fn set_elsewhere(&mut self, unit: &UnitId, is_elsewhere: bool) {
        if !is_elsewhere {
            self.shards.elsewhere.remove(unit);
            return;
        }
        self.shards.elsewhere.insert(unit.clone());
        self.announcements.retain(|(_, parent), _| parent != unit);
        if let Some(member) = self.members.get_mut(unit) {
            (member.attempt, member.activity) = (None, Activity::Idle);
        }
    }

    /// What the other shards must know of the units here.
    pub fn report(&self, now: Timestamp) -> ShardReport {
        let here = self.members.iter().filter(|(unit, member)| member.resource.is_some() && !self.is_elsewhere(unit));
        let settled = |unit, member: &Member| match self.obstacle(unit, member) {
            _ if self.blind_watches > 0 => None,
            Some(Obstacle { cause, stuck_since, .. }) => {
                Some(Settled { print: member.print(), stuck: Some((cause, stuck_since?)) })
            }
            None => Some(Settled { print: member.print(), stuck: None }),
        };
        ShardReport {
            written: now,
            heads: self.heads.iter().map(|(origin, head)| (*origin, (head.revision.clone(), head.arrived))).collect(),
            units: here.map(|(unit, member)| (key(unit), settled(unit, member))).collect(),
            awaited: self.awaited_here().map(|it| (it.subject.clone(), it.parent.clone(), it.stuck_since)).collect(),
        }
    }

    /// Records another shard's report, or that it has none.
    pub fn observe_report(&mut self, shard: &str, report: Option<ShardReport>, now: Timestamp) -> ShardNews {
        let states = |registry: &Self| -> BTreeMap<_, _> {
            let members = registry.shards.elsewhere.iter().filter_map(|unit| registry.members.get_key_value(unit));
            members.map(|(unit, member)| (unit.clone(), registry.obstacle(unit, member))).collect()
        };
        let before = states(self);
        let previous = self.shards.reports.remove(shard).unwrap_or_default();
        let mut news = ShardNews::default();
        for (origin, (revision, _)) in report.iter().flat_map(|report| &report.heads) {
            if previous.heads.get(origin).is_none_or(|(known, _)| known != revision) {
                news.behind.extend(self.doubt_head(*origin, revision, now));
            }
        }
        self.shards.reports.extend(report.map(|report| (shard.to_owned(), report)));
        let changed = states(self).into_iter().filter(|(unit, state)| before.get(unit) != Some(state));
        news.units = changed.map(|(unit, _)| unit).collect();
        news.units.iter().for_each(|unit| self.affect_rivals(unit));
        news
    }

    /// The newest revision at `origin`: as found here, or if no source here follows it, by any shard.
    pub fn newest_revision(&self, origin: Digest) -> Option<&str> {
        let reported = || self.shards.reports.values().filter_map(|it| it.heads.get(&origin)).max_by_key(|it| it.1);
        self.heads.get(&origin).map(|head| head.revision.as_str()).or_else(|| Some(&reported()?.0))
    }

    /// The stored claims of a unit elsewhere count once its shard vouches for them, at the newest revisions.
    pub(super) fn obstacle_elsewhere(&self, unit: &UnitId, member: &Member, source: &ObjectId) -> Option<Obstacle> {
        let is_current = |report: &&ShardReport| {
            let mut heads = self.origins_followed_by(unit, source).into_iter().map(|it| (it, report.heads.get(&it)));
            heads.all(|(origin, head)| head.is_none_or(|(revision, _)| self.newest_revision(origin) == Some(revision)))
        };
        let settled = self.report_on(unit).filter(is_current).and_then(|report| report.units.get(&key(unit))?.as_ref());
        let (cause, stuck_since) = match settled.filter(|settled| settled.print == member.print()) {
            Some(settled) => settled.stuck.clone().map(|(cause, since)| (cause, Some(later(since))))?,
            None => (Cause::OtherShard, None),
        };
        Some(Obstacle { subject: unit.clone(), cause, stuck_since })
    }

    pub(super) fn awaited_elsewhere(&self) -> impl Iterator<Item = Awaited<'_>> {
        self.shards.reports.values().flat_map(move |report| {
            let is_parents = move |parent| self.report_on(parent).is_some_and(|it| std::ptr::eq(it, report));
            let awaited = report.awaited.iter().filter(move |(_, parent, _)| is_parents(parent));
            awaited.map(|(subject, parent, since)| Awaited { subject, parent, stuck_since: since.map(later) })
        })
    }

    /// A shard that has been removed leaves its last report behind.
    fn report_on(&self, unit: &UnitId) -> Option<&ShardReport> {
        let key = self.is_elsewhere(unit).then(|| key(unit))?;
        self.shards.reports.values().filter(|report| report.units.contains_key(&key)).max_by_key(|it| it.written)
    }
}

impl Member {
    /// Equal in two processes if they see the same spec and the same claims.
    fn print(&self) -> String {
        let claims = self.claims_digest.get_or_init(|| {
            let parts = self.ledger.iter().flat_map(|ledger| {
                let claims = ledger.claims.objects.iter().map(|(id, claim)| format!("{id} {}", claim.digest));
                let denied = ledger.denied.iter().map(ToString::to_string);
                claims.chain(denied).chain(ledger.claims.inputs.map(Digest::to_hex))
            });
            Digest::of_parts(parts)
        });
        let spec = self.resource.as_ref().map(|it| format!("{} {}", it.incarnation.uid, it.incarnation.generation));
        abridged(Digest::of_parts([spec.unwrap_or_default(), claims.to_hex()]))
    }
}

fn key(unit: &UnitId) -> String {
    abridged(Digest::of_parts([&unit.group, &unit.kind, &unit.namespace, &unit.name]))
}

fn abridged(digest: Digest) -> String {
    format!("{:.16}", digest.to_hex())
}

fn later(time: Timestamp) -> Timestamp {
    time.checked_add(SKEW).unwrap_or(Timestamp::MAX)
}
