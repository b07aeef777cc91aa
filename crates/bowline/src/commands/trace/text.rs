//! A report for people: a section for the object, one for its unit and one for the source.

use super::report::{OtherUnit, Relation, Report, Standing, Summary};
use crate::ledgers::approve_command;
use crate::table::one_line;

#[derive(Default)]
struct Lines(String);

impl Lines {
    /// Adds one line for each value.
    fn add(&mut self, label: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values {
            self.0.push_str(&format!("{:13}{}\n", format!("{label}:"), one_line(&value.to_string())));
        }
    }

    fn add_section(&mut self, label: &str, Summary { id, details }: &Summary) {
        self.0.push_str("---\n");
        self.add(label, [if details.exists == Some(false) { format!("{id} (deleted)") } else { id.to_string() }]);
        self.add("Path", &details.path);
        self.add("URL", &details.url);
        self.add("Revision", &details.revision);
        self.add("Suspended", (details.suspended == Some(true)).then_some("True"));
        self.add("Ready", details.ready);
        self.add("Message", &details.message);
    }
}

pub(super) fn of(report: &Report) -> String {
    let mut lines = Lines::default();
    lines.add("Object", [&report.object]);
    lines.add("Owned by", &report.owners);
    lines.add("State", [format!("{:?}", report.state)]);
    lines.add("Reason", &report.reason);
    lines.add("Release", (report.state == Standing::Held).then(|| approve_command(&report.unit.id)));
    lines.add("Paused", report.paused_until.map(|until| format!("until {until}")));
    lines.add("File", &report.origin);
    lines.add("Changed in", &report.changed_in);
    for OtherUnit { unit, relation, origin } in &report.other_units {
        let label = match relation {
            Relation::Shares => "Shared with",
            Relation::Contests => "Rival",
            Relation::Wants => "Wanted by",
            Relation::Declares => "Also in",
        };
        lines.add(label, [origin.as_ref().map_or_else(|| unit.to_string(), |origin| format!("{unit} ({origin})"))]);
    }
    lines.add_section("Unit", &report.unit);
    if let Some(source) = &report.source {
        lines.add_section("Source", source);
    }
    lines.0
}
