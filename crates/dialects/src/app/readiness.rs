//! When an App counts as ready for others. It has no Ready condition.

use bowline_api::Spec;
use bowline_api::app::{AppSpec, State};
use bowline_api::names::reason::{DELETION_HELD, OWNERSHIP_CONFLICT};
use bowline_manifest::Object;

use crate::flux::Problem;

/// The state and its reason, if they are about the App as it is now.
fn standing(app: &Object) -> Option<(State, String)> {
    let status = AppSpec::decode_status(app).ok().filter(|it| it.observed_generation == app.generation())?;
    status.state().map(|(state, condition)| (state, condition.reason.clone().unwrap_or_default()))
}

pub fn is_ready(app: &Object) -> bool {
    matches!(standing(app), Some((State::ReconcileSucceeded, _)))
}

/// Whether it has reported that it is in a cycle of dependencies.
pub fn is_stalled(app: &Object) -> bool {
    standing(app).is_some_and(|(_, reason)| reason == Problem::DependencyCycle.reason())
}

/// Whether dependents may go ahead. A held deletion or a contested object is the reason only if all else is well.
pub fn is_usable(app: &Object) -> bool {
    let is_fine = |(state, reason): (_, String)| {
        state == State::ReconcileSucceeded || reason == DELETION_HELD || reason == OWNERSHIP_CONFLICT
    };
    !app.is_terminating() && !crate::rollback::is_shown_on(app) && standing(app).is_some_and(is_fine)
}
