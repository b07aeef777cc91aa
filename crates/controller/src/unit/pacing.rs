//! A unit's sense of time: how deep the next pass goes, when it is due, and how long health may take.

use std::time::Duration;

use bowline_engine::Depth;
use bowline_manifest::Digest;
use tokio::time::Instant;

use super::Intent;
use crate::schedule::{self, Backoff};

/// What is being rolled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rollout {
    pub(crate) of: Intent,
    pub(crate) revision: String,
    pub(crate) objects: Digest,
}

#[derive(Default)]
pub(crate) struct Pacing {
    due: Option<Instant>,
    backoff: Backoff,
    needs_retry: bool,
    interval_end: Option<Instant>,
    /// When the interval last came round, or the unit first ran.
    interval_start: Option<Instant>,
    /// The depth that is owed: it stays until a run has been made at it.
    depth: Depth,
    is_scheduled: bool,
    request: Option<String>,
    revision: String,
    /// The rollout whose dependencies were found ready. Repairs to it do not ask again.
    admitted: Option<Rollout>,
    finished: Option<Rollout>,
    /// Until when objects that are not yet healthy count as in progress.
    health_deadline: Option<Instant>,
}

impl Pacing {
    pub(crate) fn due(&self) -> Option<Instant> {
        self.due
    }

    pub(crate) fn begin(&mut self) {
        (self.due, self.needs_retry, self.is_scheduled) = (None, false, false);
        if self.interval_end.take_if(|end| *end <= Instant::now()).is_some() {
            (self.depth, self.is_scheduled, self.interval_start) = (self.depth.max(Depth::Interval), true, None);
        }
    }

    pub(crate) fn end(&mut self) {
        if self.needs_retry {
            let retry = self.backoff.next_retry();
            self.look_again(Some(retry));
        } else {
            self.backoff.reset();
        }
        self.look_again(self.interval_end);
    }

    /// Notes a request for a run that the status does not show as handled.
    pub(crate) fn note_request(&mut self, request: &str) {
        if self.request.as_deref() != Some(request) {
            (self.request, self.depth, self.is_scheduled) = (Some(request.to_owned()), Depth::Everything, true);
        }
    }

    /// A new revision does not inherit the long pauses that the failures of earlier ones have earned.
    pub(crate) fn note_revision(&mut self, revision: &str) {
        if self.revision != revision {
            revision.clone_into(&mut self.revision);
            self.backoff.reset();
        }
    }

    pub(crate) fn depth(&self) -> Depth {
        self.depth
    }

    pub(crate) fn is_scheduled(&self) -> bool {
        self.is_scheduled
    }

    /// Whether the last run that came to its end was of this revision.
    pub(crate) fn has_finished(&self, revision: Option<&str>) -> bool {
        self.finished.as_ref().is_some_and(|rollout| Some(rollout.revision.as_str()) == revision)
    }

    pub(crate) fn admitted(&self) -> Option<&Rollout> {
        self.admitted.as_ref()
    }

    pub(crate) fn admit(&mut self, rollout: Rollout) {
        self.is_scheduled |= self.finished.as_ref() != Some(&rollout);
        if self.admitted.replace(rollout.clone()) != Some(rollout) {
            self.backoff.reset();
        }
    }

    /// Notes a run that was not interrupted, and returns the rollout of the one before it.
    pub(crate) fn ran(&mut self, rollout: Rollout) -> Option<Rollout> {
        self.depth = Depth::Changes;
        self.finished.replace(rollout)
    }

    /// Sets the length of the interval that is running.
    pub(crate) fn set_interval(&mut self, interval: Duration) {
        self.interval_end = schedule::after(*self.interval_start.get_or_insert_with(Instant::now), interval);
    }

    pub(crate) fn stop_interval(&mut self) {
        (self.interval_start, self.interval_end, self.admitted, self.finished) = (None, None, None, None);
    }

    pub(crate) fn retry(&mut self) {
        self.needs_retry = true;
    }

    pub(crate) fn look_again(&mut self, at: Option<Instant>) {
        self.due = self.due.into_iter().chain(at).min();
    }

    pub(crate) fn start_health_wait(&mut self, timeout: Duration) {
        self.health_deadline = Instant::now().checked_add(timeout);
    }

    pub(crate) fn end_health_wait(&mut self) {
        self.health_deadline = None;
    }

    /// Whether the wait for health is still running. If so, a pass is due when it ends.
    pub(crate) fn is_waiting_for_health(&mut self) -> bool {
        let deadline = self.health_deadline.filter(|deadline| *deadline > Instant::now());
        self.look_again(deadline);
        deadline.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pauses_after_failures_start_again_at_a_new_revision() {
        let mut pacing = Pacing::default();
        let mut fail_at = |revision| {
            pacing.begin();
            pacing.note_revision(revision);
            pacing.retry();
            pacing.end();
            pacing.due().unwrap()
        };
        let start = Instant::now();
        assert!((0..10).map(|_| fail_at("a")).max().unwrap() >= start + Duration::from_secs(60));
        assert!(fail_at("b") <= Instant::now() + Duration::from_secs(1));
    }
}
