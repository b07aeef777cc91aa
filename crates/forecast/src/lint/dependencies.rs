//! Units that would wait for ever.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bowline_manifest::ObjectId;

use super::absence::Absence;
use super::{Finding, Linter, Report, Rule, Unchecked, finding};
use crate::{Location, Unit};

/// A unit is applied before it is ready.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Goal<'a> {
    Applied(&'a ObjectId),
    Ready(&'a ObjectId),
}

impl<'a> Linter<'a> {
    pub(super) fn check_dependencies(&self, unit: &Unit, report: &mut Report) {
        let survey = self.survey;
        for id in unit.depends_on.iter().filter(|id| !survey.units.contains_key(id) && survey.declared(id).is_none()) {
            let (location, problem) =
                (self.dependency_of(unit, id), format!("{} depends on {id}, which nothing declares", unit.id));
            match self.absence(id) {
                Absence::Certain(guess) => {
                    let fix = guess.unwrap_or_else(|| "correct the name, or remove the dependency".to_owned());
                    let texts = [&problem, "the unit waits for it for ever, and applies nothing", &fix];
                    report.findings.push(finding(Rule::MissingDependency, &unit.id, location, texts));
                }
                Absence::Doubtful(doubt) => {
                    let reason = format!("no rendered unit declares its dependency {id}, but {doubt}");
                    report.unchecked.push(Unchecked { subject: unit.id.clone(), location, reason });
                }
            }
        }
    }

    fn dependency_of(&self, unit: &Unit, id: &ObjectId) -> Option<Location> {
        let listed = unit.resource.json()["spec"]["dependsOn"].as_array().into_iter().flatten();
        match listed.clone().any(|entry| entry["name"] == id.name) && id.kind == unit.id.kind {
            true => self.field_of(unit, &["spec", "dependsOn", &id.name]),
            false => self.field_of(unit, &["metadata", "annotations", bowline_plan::marks::DEPENDS_ON]),
        }
    }

    /// One for each set of units. Every cycle has a dependency in it, since units are declared in a tree.
    pub(super) fn cycles(&self) -> Vec<Finding> {
        let (mut findings, mut known) = (Vec::new(), BTreeSet::new());
        for unit in self.survey.units.values() {
            for dependency in &unit.depends_on {
                let Some(path) = self.path(Goal::Ready(dependency), Goal::Applied(&unit.id)) else { continue };
                let members: BTreeSet<_> = path.iter().map(|(Goal::Applied(id) | Goal::Ready(id))| *id).collect();
                if !known.insert(members) {
                    continue;
                }
                let steps = path.iter().zip(path.iter().skip(1)).filter_map(|step| match step {
                    (Goal::Applied(_), Goal::Ready(next)) => Some(format!(", which depends on {next}")),
                    (Goal::Applied(_), Goal::Applied(next)) => Some(format!(", which is declared by {next}")),
                    (Goal::Ready(_), Goal::Ready(next)) => Some(format!(", which waits for the health of {next}")),
                    (Goal::Ready(_), Goal::Applied(_)) => None,
                });
                let problem = format!("{} depends on {dependency}{}", unit.id, steps.collect::<String>());
                let texts = [
                    &problem,
                    "on a new cluster none of them becomes ready",
                    "remove one of the dependencies or waits",
                ];
                findings.push(finding(Rule::DependencyCycle, &unit.id, self.dependency_of(unit, dependency), texts));
            }
        }
        findings
    }

    /// The shortest chain of needs, with both ends.
    fn path(&self, from: Goal<'a>, to: Goal<'a>) -> Option<Vec<Goal<'a>>> {
        let (mut needed_by, mut pending) = (BTreeMap::from([(from, None)]), VecDeque::from([from]));
        while let Some(goal) = pending.pop_front() {
            if goal == to {
                let mut path: Vec<_> = std::iter::successors(Some(goal), |goal| *needed_by.get(goal)?).collect();
                path.reverse();
                return Some(path);
            }
            for need in self.needs(goal) {
                needed_by.entry(need).or_insert_with(|| {
                    pending.push_back(need);
                    Some(goal)
                });
            }
        }
        None
    }

    /// Whoever applied the root's own resource has applied the rest of that file.
    fn comes_with_root(&self, unit: &Unit) -> bool {
        let root = self.survey.root.as_ref().and_then(|id| self.survey.units.get(id)?.declared_at.as_ref());
        root.zip(unit.declared_at.as_ref()).is_some_and(|(root, own)| root.file == own.file)
    }

    fn needs(&self, goal: Goal<'a>) -> Vec<Goal<'a>> {
        let (Goal::Applied(id) | Goal::Ready(id)) = goal;
        let Some(unit) = self.survey.units.get(id) else { return Vec::new() };
        if goal == Goal::Applied(id) {
            let parent = unit.parent.as_ref().filter(|_| !self.comes_with_root(unit));
            return unit.depends_on.iter().map(Goal::Ready).chain(parent.map(Goal::Applied)).collect();
        }
        let spec = &unit.resource.json()["spec"];
        let is_checked = |other: &ObjectId| {
            let mut checks = spec["healthChecks"].as_array().into_iter().flatten();
            checks.any(|it| it["kind"] == other.kind && it["name"] == other.name && it["namespace"] == other.namespace)
        };
        let is_awaited = |other: &&Unit| match spec["wait"] == true {
            true => other.parent.as_ref() == Some(id),
            false => unit.cluster.is_none() && other.id != *id && is_checked(&other.id),
        };
        let waits = spec["wait"] == true || spec["healthChecks"].is_array();
        let awaited = self.survey.units.values().take_while(|_| waits).filter(is_awaited);
        [Goal::Applied(id)].into_iter().chain(awaited.map(|other| Goal::Ready(&other.id))).collect()
    }
}
