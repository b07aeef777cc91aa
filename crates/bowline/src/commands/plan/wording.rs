//! What the formats of a plan have in common.

use std::collections::BTreeMap;

use bowline_forecast::{Action, Change, FieldChange, Forecast, Notice, NoticeKind, UnitState};
use bowline_manifest::yaml;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::output::count;

/// Each with its name, and the words that follow its number.
pub(super) const ACTIONS: [(Action, &str, &str); 8] = [
    (Action::Create, "create", "to create"),
    (Action::Update, "update", "to update"),
    (Action::Move, "move", "to move"),
    (Action::Delete, "delete", "to delete"),
    (Action::Hold, "hold", "held"),
    (Action::Orphan, "orphan", "to orphan"),
    (Action::Hook, "hook", "to run as hooks"),
    (Action::Unknown, "unknown", "unknown"),
];
const LONGEST_INLINE: usize = 100;
const CONTEXT_LINES: usize = 2;

pub(super) fn name(action: Action) -> &'static str {
    ACTIONS.iter().find(|(known, ..)| *known == action).map_or("", |(_, name, _)| name)
}

pub(super) fn label(kind: NoticeKind) -> &'static str {
    match kind {
        NoticeKind::Breaks => "breaks",
        NoticeKind::Broken => "broken",
        NoticeKind::Unknown => "unknown",
        NoticeKind::Assumed => "partial",
    }
}

pub(super) fn tally(forecast: &Forecast, action: Action) -> usize {
    forecast.changes.iter().filter(|change| change.action == action).count()
}

/// It says "No changes." only if nothing at all is in doubt.
pub(super) fn summary(forecast: &Forecast) -> String {
    let counts = ACTIONS.iter().map(|(action, _, words)| (tally(forecast, *action), words));
    let mut parts: Vec<_> =
        counts.filter(|(number, _)| *number > 0).map(|(number, words)| format!("{number} {words}")).collect();
    let conflicts = forecast.conflicts.iter().filter(|conflict| conflict.is_new).count();
    parts.extend((conflicts > 0).then(|| count(conflicts, "new conflict")));
    let touched = |is_wanted: fn(NoticeKind) -> bool| {
        forecast.notices.iter().filter(|notice| notice.is_touched && is_wanted(notice.kind)).count()
    };
    let broken = touched(|kind| matches!(kind, NoticeKind::Breaks | NoticeKind::Broken));
    parts.extend((broken > 0).then(|| count(broken, "broken unit")));
    let unknown = touched(|kind| kind == NoticeKind::Unknown);
    parts.extend((unknown > 0).then(|| format!("{} with unknown effects", count(unknown, "resource"))));
    let partial = touched(|kind| kind == NoticeKind::Assumed);
    parts.extend((partial > 0).then(|| format!("{} rendered in part", count(partial, "unit"))));
    match (parts.is_empty(), forecast.notices.is_empty()) {
        (true, true) => "No changes.".to_owned(),
        (true, false) => "Nothing changes in what could be rendered.".to_owned(),
        (false, _) => format!("{}.", parts.join(", ")),
    }
}

/// Such as `Rendered 3 of 4 Kustomizations and 1 of 1 App.`
pub(super) fn coverage(forecast: &Forecast) -> String {
    let mut kinds = BTreeMap::<&str, (usize, usize)>::new();
    for unit in &forecast.units {
        let (rendered, all) =
            kinds.entry(if unit.id.kind == "Folder" { "root folder" } else { &unit.id.kind }).or_default();
        (*rendered, *all) = (*rendered + usize::from(unit.state == UnitState::Rendered), *all + 1);
    }
    let parts: Vec<_> =
        kinds.iter().map(|(kind, (rendered, all))| format!("{rendered} of {}", count(*all, kind))).collect();
    format!("Rendered {}.", parts.join(", "))
}

/// What follows an object's name.
pub(super) fn remarks(change: &Change) -> Vec<String> {
    let from = change.from.as_ref().map(|unit| format!("from {unit}"));
    from.into_iter().chain(change.reason.clone()).collect()
}

/// What follows a unit's name.
pub(super) fn unit_remarks(first: &Change) -> Vec<String> {
    let cluster = first.cluster.as_ref().map(|secret| format!("in the cluster of the kubeconfig {secret}"));
    cluster.into_iter().chain(first.postponed.as_ref().map(|reason| format!("not yet: {reason}"))).collect()
}

/// Whether the object leaves the cluster or Git, or may.
pub(super) fn is_loss(change: &Change) -> bool {
    change.may_be_deleted || matches!(change.action, Action::Delete | Action::Hold | Action::Orphan)
}

pub(super) fn by_unit(forecast: &Forecast) -> impl Iterator<Item = &[Change]> {
    forecast.changes.chunk_by(|a, b| a.unit == b.unit)
}

/// A unit that had a problem before lists all its objects with one reason, which need be said only once.
pub(super) fn shared_reason(changes: &[Change]) -> Option<&str> {
    let reason = changes.first()?.reason.as_deref()?;
    (changes.len() > 2 && changes.iter().all(|change| change.reason.as_deref() == Some(reason))).then_some(reason)
}

pub(super) fn notices(forecast: &Forecast, is_touched: bool) -> Vec<&Notice> {
    forecast.notices.iter().filter(|notice| notice.is_touched == is_touched).collect()
}

/// A field as lines, each with `+`, `-` or a space for its sign. The first has the path.
pub(super) fn lines(field: &FieldChange) -> Vec<(char, String)> {
    let FieldChange { path, before, after, is_certain } = field;
    let doubt = if *is_certain { "" } else { " (may be the same)" };
    match (before.as_ref().map(inline), after.as_ref().map(inline)) {
        (Some(Some(before)), Some(Some(after))) => return vec![(' ', format!("{path}: {before} -> {after}{doubt}"))],
        (None, Some(Some(after))) => return vec![('+', format!("{path}: {after}"))],
        (Some(Some(before)), None) => return vec![('-', format!("{path}: {before}"))],
        _ => {}
    }
    let block = |value: &Value| match value {
        Value::String(text) => format!("{}\n", text.strip_suffix('\n').unwrap_or(text)),
        other => yaml::to_string(other),
    };
    let [before, after] = [before, after].map(|value| value.as_ref().map(block).unwrap_or_default());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&before, &after);
    let groups = diff.grouped_ops(CONTEXT_LINES);
    let unseen = if groups.is_empty() { " differs in a masked value or a final line break" } else { "" };
    let mut lines = vec![(' ', format!("{path}:{unseen}{doubt}"))];
    for (index, group) in groups.iter().enumerate() {
        lines.extend((index > 0).then(|| (' ', "  ...".to_owned())));
        lines.extend(group.iter().flat_map(|operation| diff.iter_changes(operation)).map(|line| {
            let sign = match line.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            (sign, format!("  {}", line.value().trim_end_matches('\n')))
        }));
    }
    lines
}

/// As [`lines`], with the old and the new value of a short field each on a line of its own.
pub(super) fn lines_apart(field: &FieldChange) -> Vec<(char, String)> {
    let side = |sign, value: &Option<Value>| Some((sign, format!("{}: {}", field.path, inline(value.as_ref()?)?)));
    match (side('-', &field.before), side('+', &field.after)) {
        (Some(before), Some(after)) if field.is_certain => vec![before, after],
        _ => lines(field),
    }
}

/// A short scalar, as YAML writes it.
fn inline(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) if text == "*****" || text.starts_with('(') && !text.contains('\n') => text.clone(),
        Value::Object(fields) if !fields.is_empty() => return None,
        Value::Array(items) if !items.is_empty() => return None,
        scalar => yaml::to_string(scalar).trim_end().to_owned(),
    };
    (text.len() <= LONGEST_INLINE && !text.contains('\n')).then_some(text)
}
