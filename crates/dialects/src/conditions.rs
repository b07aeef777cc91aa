//! Building a status's conditions afresh on every pass, so that none outlives its cause.

use bowline_api::{Condition, ConditionStatus};
use jiff::Timestamp;

pub struct Conditions<'a> {
    previous: &'a [Condition],
    generation: i64,
    now: Timestamp,
    built: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn new(previous: &'a [Condition], generation: i64, now: Timestamp) -> Self {
        Self { previous, generation, now, built: Vec::new() }
    }

    /// The time of the last transition is kept while the status stays the same.
    pub fn set(&mut self, type_: &str, status: ConditionStatus, reason: &str, message: &str) {
        let unchanged = Self::find(self.previous, type_).filter(|previous| previous.status == status);
        self.built.push(Condition {
            type_: type_.to_owned(),
            status,
            reason: reason.to_owned(),
            message: message[..message.floor_char_boundary(Condition::MAX_MESSAGE_LENGTH)].to_owned(),
            observed_generation: Some(self.generation),
            last_transition_time: unchanged.map_or_else(|| self.now.into(), |previous| previous.last_transition_time),
        });
    }

    pub fn finish(self) -> Vec<Condition> {
        self.built
    }

    pub fn find<'c>(conditions: &'c [Condition], type_: &str) -> Option<&'c Condition> {
        conditions.iter().find(|condition| condition.type_ == type_)
    }
}
