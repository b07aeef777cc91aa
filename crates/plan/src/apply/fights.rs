//! Telling an edit, which is repaired at once, from a fight with a program that answers every repair.

use std::collections::BTreeMap;
use std::fmt;

use bowline_manifest::ObjectId;
use jiff::{SignedDuration, Timestamp};

use crate::Sample;

const ROUNDS_BEFORE_BACKOFF: u32 = 5;
const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(10);

/// Fields that something else keeps rewriting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contest {
    pub object: ObjectId,
    /// Empty when the whole object keeps being deleted.
    pub fields: Vec<String>,
    pub manager: Option<String>,
}

impl Contest {
    /// Whether kubectl made the edit, or nothing shows who did.
    pub fn is_by_hand(&self) -> bool {
        self.manager.as_ref().is_none_or(|name| name.starts_with("kubectl"))
    }

    /// An edit this soon after a repair is taken for an answer to it. Controllers may answer only when they next poll.
    fn answer_time(&self) -> SignedDuration {
        SignedDuration::from_secs(if self.is_by_hand() { 10 } else { 60 })
    }

    pub fn over_existence(object: &ObjectId) -> Self {
        Self { object: object.clone(), fields: Vec::new(), manager: None }
    }
}

impl fmt::Display for Contest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.fields.is_empty() {
            return write!(f, "{}: something else keeps deleting it", self.object);
        }
        let manager = self.manager.as_ref().map_or("something else".into(), |name| format!("the field manager {name}"));
        write!(f, "{}: {manager} keeps rewriting {}", self.object, Sample::of(&self.fields))
    }
}

#[derive(Clone, Debug)]
struct Fight {
    contest: Contest,
    rounds: u32,
    repaired: Timestamp,
    /// Set from the moment that the last repair was answered: when the next one is due.
    next_repair: Option<Timestamp>,
}

impl Fight {
    fn is_over(&self, now: Timestamp) -> bool {
        self.next_repair.is_none() && now.duration_since(self.repaired) > self.contest.answer_time()
    }
}

/// One unit's recent repairs.
#[derive(Clone, Debug, Default)]
pub struct Fights(BTreeMap<ObjectId, Fight>);

impl Fights {
    /// Notes drift, and says whether to repair it now.
    pub fn may_repair(&mut self, contest: Contest, now: Timestamp) -> bool {
        let Some(fight) = self.0.get_mut(&contest.object).filter(|fight| !fight.is_over(now)) else { return true };
        fight.contest = contest;
        let Some(lost) = fight.rounds.checked_sub(ROUNDS_BEFORE_BACKOFF) else { return true };
        let pause = FIRST_PAUSE.saturating_mul(2i32.saturating_pow(lost)).min(LONGEST_PAUSE);
        now >= *fight.next_repair.get_or_insert(fight.repaired.checked_add(pause).unwrap_or(now))
    }

    pub fn repaired(&mut self, contest: Contest, now: Timestamp) {
        let rounds = self.0.get(&contest.object).filter(|fight| !fight.is_over(now)).map_or(0, |fight| fight.rounds);
        self.0.insert(contest.object.clone(), Fight { contest, rounds: rounds + 1, repaired: now, next_repair: None });
    }

    /// The object was found as wanted with no repair, so nothing is waiting to be repaired.
    pub fn in_order(&mut self, object: &ObjectId) {
        self.0.get_mut(object).into_iter().for_each(|fight| fight.next_repair = None);
    }

    /// The fights that are on, each with the time at which it needs another look.
    pub fn review(&mut self, is_wanted: impl Fn(&ObjectId) -> bool, now: Timestamp) -> Vec<(Contest, Timestamp)> {
        self.0.retain(|id, fight| is_wanted(id) && !fight.is_over(now));
        let backing_off = |fight: &&Fight| fight.next_repair.is_some() || fight.rounds > ROUNDS_BEFORE_BACKOFF;
        let end = |fight: &Fight| {
            fight.repaired.checked_add(fight.contest.answer_time() + SignedDuration::from_secs(1)).unwrap_or(now)
        };
        let fights = self.0.values().filter(backing_off);
        fights.map(|fight| (fight.contest.clone(), fight.next_repair.unwrap_or_else(|| end(fight)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repairs(edits_at: impl Iterator<Item = i64>) -> (Vec<i64>, Fights) {
        let contest = Contest::over_existence(&ObjectId::new("", "ConfigMap", "a", "b"));
        let (mut fights, mut repaired) = (Fights::default(), Vec::new());
        for second in edits_at {
            let now = Timestamp::from_second(second).unwrap();
            if fights.may_repair(contest.clone(), now) {
                fights.repaired(contest.clone(), now);
                repaired.push(second);
            }
        }
        (repaired, fights)
    }

    #[test]
    fn a_program_that_answers_every_repair_is_answered_ever_more_slowly() {
        let (repaired, mut fights) = repairs(0..60);
        assert_eq!(repaired, [0, 1, 2, 3, 4, 9, 19, 39]);
        assert_eq!(fights.review(|_| true, Timestamp::from_second(60).unwrap()).len(), 1);
    }

    #[test]
    fn occasional_edits_are_all_repaired_at_once() {
        let (repaired, mut fights) = repairs((0..20).map(|round| round * 11));
        assert_eq!(repaired.len(), 20);
        assert!(fights.review(|_| true, Timestamp::from_second(210).unwrap()).is_empty());
    }
}
