//! A plan for programs. Fields are only ever added.

use bowline_forecast::{Change, FieldChange, Forecast, UnitState};
use serde_json::{Value, json};

use super::{Subject, wording};
use crate::walk::source_json;

pub(super) fn render(forecast: &Forecast, subject: &Subject) -> Value {
    let conflicts = forecast.conflicts.iter().map(|it| {
        json!({
            "object": it.object, "holder": it.holder, "rival": it.rival, "source": source_json(it.location.as_ref()),
            "message": it.message, "new": it.is_new,
        })
    });
    let notices = forecast.notices.iter().map(|it| {
        json!({
            "kind": wording::label(it.kind), "subject": it.subject, "source": source_json(it.location.as_ref()),
            "message": it.message, "touched": it.is_touched,
        })
    });
    let units = forecast.units.iter().map(|it| {
        let state = match it.state {
            UnitState::Rendered => "rendered",
            UnitState::Broken => "broken",
            UnitState::Unknown => "unknown",
        };
        json!({"unit": it.id, "parent": it.parent, "source": source_json(it.location.as_ref()), "state": state, "objects": it.objects})
    });
    json!({
        "path": subject.path,
        "base": subject.base.as_ref().map(|(reference, commit)| json!({"ref": reference, "commit": commit})),
        "live": subject.is_live,
        "changed": forecast.has_effect(),
        "summary": Value::from_iter(wording::ACTIONS.map(|(action, name, _)| (name, wording::tally(forecast, action)))),
        "changes": Value::from_iter(forecast.changes.iter().map(change)),
        "conflicts": Value::from_iter(conflicts),
        "notices": Value::from_iter(notices),
        "units": Value::from_iter(units),
    })
}

fn change(change: &Change) -> Value {
    let field = |FieldChange { path, before, after, is_certain }: &FieldChange| {
        let sides =
            [("before", before), ("after", after)].into_iter().filter_map(|(key, value)| Some((key, value.clone()?)));
        Value::from_iter(sides.chain([("path", json!(path)), ("certain", json!(is_certain))]))
    };
    json!({
        "action": wording::name(change.action),
        "object": change.object,
        "cluster": change.cluster,
        "unit": change.unit,
        "from": change.from,
        "source": source_json(change.location.as_ref()),
        "fields": Value::from_iter(change.fields.iter().map(field)),
        "reason": change.reason,
        "postponed": change.postponed,
    })
}
