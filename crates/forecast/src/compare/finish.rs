//! From a comparison to a forecast that is fit to show.

use bowline_manifest::ObjectId;

use super::{Comparison, Forecast, UnitState, UnitSummary, fields};
use crate::{Problem, Unit, placeholder};

impl Comparison<'_> {
    /// The one exit for text: secret values go, and placeholders get their names.
    pub(super) fn finish(self) -> Forecast {
        let Self { base, head, secrets, mut forecast, .. } = self;
        let name = |text: &str| {
            let variable = |word: &str| head.variable_behind(word).or_else(|| base.variable_behind(word));
            placeholder::replace(text, |word| variable(word).unwrap_or_else(|| "(unknown)".to_owned()))
        };
        let clean = |text: &mut String| {
            *text = name(&secrets.redact(&base.without_secret_names(&head.without_secret_names(text))));
        };
        let rename = |id: &mut ObjectId| {
            let written = head.secret_names().get(&id.name).or(base.secret_names().get(&id.name));
            (id.namespace, id.name) = (name(&id.namespace), name(written.unwrap_or(&id.name)));
        };
        forecast.changes.sort_by(|a, b| (&a.unit, a.action, &a.object).cmp(&(&b.unit, b.action, &b.object)));
        forecast.units = head.units.values().map(summary).collect();
        for change in &mut forecast.changes {
            [&mut change.object, &mut change.unit].into_iter().chain(&mut change.from).for_each(rename);
            change.reason.iter_mut().chain(&mut change.postponed).for_each(clean);
            for field in &mut change.fields {
                field.path = name(&field.path);
                field.before.iter_mut().chain(&mut field.after).for_each(|value| fields::rewrite(value, &name));
            }
        }
        for conflict in &mut forecast.conflicts {
            [&mut conflict.object, &mut conflict.rival].into_iter().chain(&mut conflict.holder).for_each(rename);
            clean(&mut conflict.message);
        }
        for notice in &mut forecast.notices {
            rename(&mut notice.subject);
            clean(&mut notice.message);
        }
        forecast.units.iter_mut().flat_map(|unit| unit.parent.iter_mut().chain([&mut unit.id])).for_each(rename);
        forecast
    }
}

fn summary(unit: &Unit) -> UnitSummary {
    let state = match &unit.outcome {
        Ok(_) => UnitState::Rendered,
        Err(Problem::Broken(_)) => UnitState::Broken,
        Err(Problem::Unknown(_)) => UnitState::Unknown,
    };
    UnitSummary {
        id: unit.id.clone(),
        parent: unit.parent.clone(),
        source: unit.source.clone(),
        depends_on: unit.depends_on.clone(),
        location: unit.declared_at.clone(),
        state,
        objects: unit.objects().len(),
    }
}
