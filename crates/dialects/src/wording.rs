//! How an outcome is put to people. It reads the same in every dialect.

use bowline_manifest::ObjectId;
use bowline_plan::health::Health;
use bowline_plan::{Action, Change, Held, Outcome, Sample, Terminating, UnitId, marks};

use crate::Event;

/// Longer lists end in a count.
const LINES: usize = 50;

pub(crate) fn lines<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut lines: Vec<_> = items.by_ref().take(LINES).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => lines.push(format!("and {rest} more")),
    }
    lines.join("\n")
}

/// Cuts the middle out of long lines, where the server quotes a whole value between the field and its complaint.
/// Secret values must have been removed first, or half of one could be left.
pub(crate) fn abridged(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 500;
    let abridge = |line: &str| match line.len().checked_sub(KEPT_AT_EACH_END).filter(|tail| *tail > KEPT_AT_EACH_END) {
        Some(tail) => format!(
            "{} ... {}",
            &line[..line.floor_char_boundary(KEPT_AT_EACH_END)],
            &line[line.ceil_char_boundary(tail)..]
        ),
        None => line.to_owned(),
    };
    text.lines().map(abridge).collect::<Vec<_>>().join("\n")
}

/// `KIND/NAME -n NAMESPACE`, as the command line takes it.
pub(crate) fn operand(id: &ObjectId) -> String {
    match id.namespace.as_str() {
        "" => format!("{}/{}", id.kind, id.name),
        namespace => format!("{}/{} -n {namespace}", id.kind, id.name),
    }
}

/// `advice` is what the dialect knows of why the objects left, such as a line that is missing.
pub(crate) fn holds(unit: &UnitId, outcome: &Outcome, advice: &[String]) -> String {
    let line = |held: &Held| {
        let purpose = if held.is_replacement { " (to be recreated)" } else { "" };
        format!("{}{purpose}: {}", held.object, held.hold)
    };
    let mut text = format!("deletion is held for:\n{}\n", lines(outcome.holds.iter().map(line)));
    text.extend(advice.iter().map(|line| format!("{line}\n")));
    text += &format!("Revert the commit to keep them. To delete them, run `bowline approve {}`", operand(unit));
    if let Some(token) = &outcome.approval_token {
        text += &format!(" or set the annotation {}: \"{token}\"", marks::APPROVE);
    }
    text
}

pub(crate) fn unhealthy(objects: &[(ObjectId, Health)]) -> String {
    lines(objects.iter().filter_map(|(id, health)| match health {
        Health::Failed(reason) => Some(format!("{id} failed: {reason}")),
        Health::InProgress(reason) => Some(format!("{id} is not ready: {reason}")),
        Health::Current => None,
    }))
}

pub(crate) fn stuck<'a>(objects: impl IntoIterator<Item = &'a Terminating>) -> String {
    lines(objects.into_iter().map(|Terminating { object, since, finalizers }| {
        let kept_by = Sample::of(finalizers).non_empty().map(|it| format!(", kept by the finalizers {it}"));
        format!("{object} was deleted at {since} and has not gone{}", kept_by.unwrap_or_default())
    }))
}

/// One event for each sort of change that a run made.
pub(crate) fn change_events(changes: &[Change], applied_reason: &str) -> Vec<Event> {
    let group = |describe: &dyn Fn(&ObjectId, &Action) -> Option<String>| {
        let described: Vec<_> = changes.iter().filter_map(|change| describe(&change.object, &change.action)).collect();
        (!described.is_empty()).then(|| lines(described))
    };
    let applied = group(&|id, action| match action {
        Action::Created | Action::Restored => Some(format!("{id} created")),
        Action::Recreated => Some(format!("{id} deleted and created again")),
        Action::Configured | Action::Reverted { .. } => Some(format!("{id} configured")),
        Action::Adopted => Some(format!("{id} adopted")),
        _ => None,
    });
    let reverted = group(&|id, action| match action {
        Action::Restored => Some(format!("{id} had been deleted and was created again")),
        Action::Reverted { fields, manager } => Some(format!(
            "{id}: an edit of {}{} was reverted; to let a fix stand for a while, run `bowline pause {} --for 30m`",
            Sample::of(fields),
            manager.as_ref().map(|name| format!(" by {name}")).unwrap_or_default(),
            operand(id),
        )),
        _ => None,
    });
    let taken = group(&|id, action| match action {
        Action::TakenOver { from } => Some(format!("{id} taken over from {from}")),
        _ => None,
    });
    let deleted = group(&|id, action| (*action == Action::Deleted).then(|| format!("{id} deleted")));
    let orphaned = group(&|id, action| match action {
        Action::Orphaned(reason) => Some(format!("{id} is left in place: {reason}")),
        _ => None,
    });
    let events = [
        applied.map(|text| Event::normal(applied_reason, text)),
        reverted.map(|text| Event::warning("DriftReverted", text)),
        taken.map(|text| Event::normal("OwnershipTransferred", text)),
        deleted.map(|text| Event::normal("GarbageCollected", format!("Garbage collection completed:\n{text}"))),
        orphaned.map(|text| Event::warning("Orphaned", format!("{text}\n`bowline get orphans -A` lists such objects"))),
    ];
    events.into_iter().flatten().collect()
}
