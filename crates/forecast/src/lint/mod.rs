//! Faults that show in one revision. A rule that cannot be sure says what it has left unchecked, and finds nothing.

mod absence;
mod apis;
mod dependencies;
mod installation;
mod names;
mod namespaces;
mod problems;
mod rule;

use std::cell::OnceCell;

use bowline_manifest::{Object, ObjectId};

pub use self::rule::{Finding, Report, Rule, Severity, Unchecked};
use crate::{Location, Survey, Unit};

struct Linter<'a> {
    survey: &'a Survey,
    /// Every manifest in the repository, reachable or not. It is read only if something is missing.
    written: OnceCell<Vec<(ObjectId, Location)>>,
}

pub fn lint(survey: &Survey) -> Report {
    let (linter, mut report) = (Linter { survey, written: OnceCell::new() }, Report::default());
    for unit in survey.units.values() {
        linter.check_outcome(unit, &mut report);
        linter.check_dependencies(unit, &mut report);
        report.findings.extend(linter.old_apis(unit));
        report.findings.extend(linter.namespace_surprises(unit));
    }
    report.findings.extend(linter.cycles());
    report.findings.extend(linter.conflicts());
    report.findings.extend(linter.shared_releases());
    report.findings.extend(linter.omitted_installation());
    let hide_name =
        |id: &mut ObjectId| id.name = survey.name_placeholders(survey.secret_names().get(&id.name).unwrap_or(&id.name));
    for finding in &mut report.findings {
        hide_name(&mut finding.subject);
        for text in [&mut finding.problem, &mut finding.consequence, &mut finding.fix] {
            *text = survey.redact(text);
        }
    }
    for unchecked in &mut report.unchecked {
        hide_name(&mut unchecked.subject);
        unchecked.reason = survey.redact(&unchecked.reason);
    }
    report.findings.sort();
    // Units that build the same file have the same fault.
    report.findings.dedup_by(|a, b| (&a.location, a.rule, &a.problem) == (&b.location, b.rule, &b.problem));
    report
}

impl Linter<'_> {
    /// A field of the unit's own resource.
    fn field_of(&self, unit: &Unit, path: &[&str]) -> Option<Location> {
        let declarer = unit.parent.as_ref().or(self.survey.root.as_ref()).and_then(|id| self.survey.units.get(id));
        let place = declarer.and_then(|declarer| declarer.locate_field(&unit.resource, path));
        self.mendable(declarer, place.or(unit.declared_at.clone()))
    }

    /// A field of an object that the unit renders.
    fn field_in(&self, unit: &Unit, object: &Object, path: &[&str]) -> Option<Location> {
        self.mendable(Some(unit), unit.locate_field(object, path))
    }

    /// For a place in another source, that of the nearest resource in the repository which leads to it.
    fn mendable(&self, unit: Option<&Unit>, place: Option<Location>) -> Option<Location> {
        let line = std::iter::successors(unit, |unit| self.survey.units.get(unit.parent.as_ref()?));
        let declarations = line.take(self.survey.units.len()).filter_map(|unit| unit.declared_at.clone());
        place.clone().into_iter().chain(declarations).find(|it| it.is_local).or(place)
    }
}

fn finding(
    rule: Rule,
    subject: &ObjectId,
    location: Option<Location>,
    [problem, consequence, fix]: [&str; 3],
) -> Finding {
    Finding {
        location,
        rule,
        subject: subject.clone(),
        problem: problem.into(),
        consequence: consequence.into(),
        fix: fix.into(),
    }
}
