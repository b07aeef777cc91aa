//! What kapp-controller calls a sync: one fetch and deploy, at a new spec or revision, on request, or at the period.

use std::time::Duration;

use bowline_api::app::{AppSpec, AppStatus};
use bowline_api::names::REQUESTED_AT;
use bowline_manifest::Object;
use bowline_plan::registry::Incarnation;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::unit::Pacing;

/// `kctrl app kick` pauses and resumes an App, and only then starts to wait for a change of the status. A sync may have
/// ended by then, so its result is written again after these delays.
const ENCORES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

#[derive(Default)]
pub(super) struct Syncs {
    /// The spec and the request that were last seen, and the spec's content as if it were not paused.
    seen: Option<(Incarnation, Option<String>, Option<AppSpec>)>,
    /// When they were first seen, unless the status had their result already.
    asked: Option<Timestamp>,
    /// When the sync began, with its revision.
    current: Option<(Timestamp, String)>,
    /// The spec has changed in nothing but `paused`, and that has no result yet.
    is_kicked: bool,
    encores: Vec<Instant>,
    is_encore: bool,
}

impl Syncs {
    /// Begins a pass. Returns the time after which the files must have been fetched.
    pub(super) fn note(
        &mut self,
        resource: &Object,
        spec: Option<&AppSpec>,
        status: &AppStatus,
        pacing: &mut Pacing,
    ) -> Option<Timestamp> {
        let (incarnation, request) = (Incarnation::of(resource), resource.annotation(REQUESTED_AT));
        let unhandled = request.filter(|request| Some(*request) != status.handled_request());
        unhandled.into_iter().for_each(|request| pacing.note_request(request));
        if self.seen.as_ref().is_none_or(|(of, seen, _)| (of, seen.as_deref()) != (&incarnation, request)) {
            let is_new_spec = status.observed_generation != Some(incarnation.generation);
            let unpaused = spec.map(|spec| AppSpec { paused: false, ..spec.clone() });
            self.is_kicked = is_new_spec && self.seen.as_ref().is_some_and(|(.., before)| *before == unpaused);
            self.asked = (is_new_spec || unhandled.is_some()).then(Timestamp::now);
            (self.seen, self.current) = (Some((incarnation, request.map(str::to_owned), unpaused)), None);
        }
        self.current.take_if(|_| pacing.is_scheduled());
        let now = Instant::now();
        self.is_encore = self.encores.extract_if(.., |due| *due <= now).count() > 0;
        pacing.look_again(self.encores.first().copied());
        self.asked
    }

    /// When the sync of this revision began.
    pub(super) fn start_of(&mut self, revision: &str) -> Timestamp {
        self.current.take_if(|(_, current)| current != revision);
        self.current.get_or_insert_with(|| (Timestamp::now(), revision.to_owned())).0
    }

    /// Notes that the status has the result of the sync.
    pub(super) fn conclude(&mut self, pacing: &mut Pacing) {
        if std::mem::take(&mut self.is_kicked) {
            self.encores = ENCORES.map(|delay| Instant::now() + delay).into();
            pacing.look_again(self.encores.first().copied());
        }
    }

    pub(super) fn is_encore(&self) -> bool {
        self.is_encore
    }
}
