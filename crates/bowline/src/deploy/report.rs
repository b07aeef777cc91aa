//! Telling the user of a deploy's progress, and of all that keeps it from being a success.

use anyhow::{bail, ensure};
use bowline_plan::{Action, Outcome, Preview, Progress, Prospect, Redactor, UnitId};

use crate::ledgers::approve_command;
use crate::output;

pub(super) fn progress(news: &Progress, secrets: &Redactor) {
    match news {
        Progress::Waiting(id, reason) => output::waiting(format_args!("{id}: {}", secrets.redact(reason))),
        Progress::Reached(id) => output::success(format_args!("{id} is ready")),
        Progress::Changed(change) => {
            let id = &change.object;
            match &change.action {
                Action::Created | Action::Restored => output::success(format_args!("{id} created")),
                Action::Configured | Action::Reverted { .. } => output::success(format_args!("{id} updated")),
                Action::Recreated => output::success(format_args!("{id} recreated")),
                Action::Adopted => output::success(format_args!("{id} adopted")),
                Action::TakenOver { from } => output::success(format_args!("{id} taken over from {from}")),
                Action::Deleted => output::success(format_args!("{id} deleted")),
                Action::Orphaned(reason) => output::warning(format_args!("{id} is left as an orphan: {reason}")),
            }
        }
    }
}

/// Why an object that is no longer wanted stays; `None` for any other prospect.
pub(crate) fn describe(prospect: &Prospect) -> Option<String> {
    match prospect {
        Prospect::Orphan(reason) => Some(format!("it is left as an orphan: {reason}")),
        Prospect::Hold(hold) => Some(format!("its deletion is held: {hold}")),
        Prospect::Handover(unit) => Some(format!("it stays for {unit}")),
        _ => None,
    }
}

/// Prints what a preview has found in the way, and fails if the server would refuse the change.
pub(crate) fn check_preview(preview: &Preview, secrets: &Redactor) -> anyhow::Result<()> {
    preview.yielded.iter().for_each(output::warning);
    preview.conflicts.iter().for_each(output::warning);
    preview.failures.iter().for_each(|failure| output::failure(secrets.redact(&failure.to_string())));
    let errors = preview.failures.len();
    ensure!(errors == 0, "the dry run has {}, so nothing has changed", output::count(errors, "error"));
    Ok(())
}

/// Prints every failure, conflict and hold, and succeeds only if the run did all that it was meant to.
pub(crate) fn check_outcome(unit: &UnitId, outcome: &Outcome, secrets: &Redactor) -> anyhow::Result<()> {
    if outcome.interrupted {
        bail!("another process changed the ledger of {unit} meanwhile, so this run stopped; run it again");
    }
    outcome.failures.iter().for_each(|failure| output::failure(secrets.redact(&failure.to_string())));
    let lost: Vec<_> = outcome.conflicts.iter().filter(|conflict| conflict.rival.0 == *unit).collect();
    lost.iter().for_each(output::failure);
    for held in &outcome.holds {
        output::failure(format_args!("the deletion of {} is held: {}", held.object, held.hold));
    }
    for (id, field) in &outcome.dropped {
        output::warning(format_args!("{id}: the server knows no field {field}, so it was left out"));
    }
    for (id, until) in &outcome.paused {
        output::warning(format_args!("{id} is paused until {until}, and was not written"));
    }
    let mut problems = Vec::new();
    problems.extend((!outcome.completed).then(|| output::count(outcome.failures.len(), "error")));
    problems.extend((!lost.is_empty()).then(|| output::count(lost.len(), "ownership conflict")));
    problems.extend((!outcome.holds.is_empty()).then(|| {
        format!("{}, which {} releases", output::count(outcome.holds.len(), "held deletion"), approve_command(unit))
    }));
    ensure!(problems.is_empty(), "finished with {}", problems.join(" and "));
    Ok(())
}
