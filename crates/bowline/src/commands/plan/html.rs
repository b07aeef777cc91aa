//! A plan as one page, with the dashboard's graph.

use bowline_dialects::feed::is_feed;
use bowline_forecast::{Change, Forecast, Location, UnitState, UnitSummary};
use bowline_manifest::ObjectId;
use bowline_web::view::{self, Doubt, PlannedUnit, Report, State};

use super::{Subject, wording};
use crate::output::printable;

pub(super) fn render(forecast: &Forecast, subject: &Subject) -> String {
    let title = format!("Plan for {}{}", printable(&subject.path), subject.against(printable));
    bowline_web::plan_page(&title, &report(forecast))
}

pub(crate) fn report(forecast: &Forecast) -> Report {
    let notices = forecast.notices.iter().map(|it| Doubt {
        label: wording::label(it.kind),
        subject: it.subject.clone(),
        origin: it.location.as_ref().map(Location::to_string),
        message: it.message.clone(),
        is_touched: it.is_touched,
    });
    let conflicts = forecast.conflicts.iter().map(|it| Doubt {
        label: "conflict",
        subject: it.rival.clone(),
        origin: it.location.as_ref().map(Location::to_string),
        message: it.message.clone(),
        is_touched: it.is_new,
    });
    Report {
        summary: wording::summary(forecast),
        coverage: wording::coverage(forecast),
        units: forecast.units.iter().map(unit).collect(),
        changes: forecast.changes.iter().map(change).collect(),
        doubts: notices.chain(conflicts).collect(),
    }
}

fn unit(unit: &UnitSummary) -> PlannedUnit {
    // Neither a feed nor the source that a root folder is given is a resource.
    let is_resource = |source: &&ObjectId| !is_feed(source) && unit.id.kind != "Folder";
    PlannedUnit {
        id: unit.id.clone(),
        parent: unit.parent.clone(),
        sources: unit.source.iter().filter(is_resource).cloned().collect(),
        dependencies: unit.depends_on.clone(),
        state: match unit.state {
            UnitState::Rendered => State::Ready,
            UnitState::Broken => State::Failed,
            UnitState::Unknown => State::Unknown,
        },
    }
}

fn change(change: &Change) -> view::Change {
    view::Change {
        action: wording::name(change.action),
        id: change.object.clone(),
        unit: change.unit.clone(),
        origin: change.location.as_ref().map(Location::to_string),
        remarks: wording::remarks(change).into_iter().chain(wording::unit_remarks(change)).collect(),
        lines: change
            .fields
            .iter()
            .flat_map(wording::lines_apart)
            .map(|(sign, line)| (sign, printable(&line)))
            .collect(),
    }
}
