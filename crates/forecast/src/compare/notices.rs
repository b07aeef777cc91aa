//! What the list of changes cannot tell.

use std::collections::BTreeSet;

use bowline_api::ServedKind;
use bowline_manifest::ObjectId;
use bowline_plan::{Desired, Sample};

use super::model::Key;
use super::{Action, Comparison, Notice, NoticeKind};
use crate::{Broken, Gap, Problem, Unit, Unknown, kinds};

impl Comparison<'_> {
    /// For a unit with a problem: whether anything differs that it may be rendered from.
    pub(super) fn is_touched(&self, unit: &Unit) -> bool {
        let inputs = |unit: &Unit| Some(unit.evidence.as_ref()?.inputs);
        self.base.units.get(&unit.id).is_none_or(|earlier| inputs(earlier) != inputs(unit))
    }

    /// It needs the changes that are applied.
    pub(super) fn find_opaque(&self) -> Vec<Key> {
        let mut found = Vec::new();
        for unit in self.head.units.values() {
            let makers = expanded_elsewhere(unit).filter(|it| self.is_expansion_touched(unit, it)).map(|it| &it.id);
            let ids = self.is_opaque(unit).then_some(&unit.id).into_iter().chain(makers);
            found.extend(ids.map(|id| (unit.cluster.clone(), id.clone())));
        }
        found
    }

    fn is_expansion_touched(&self, unit: &Unit, desired: &Desired) -> bool {
        self.forecast.changes.iter().any(|it| it.object == desired.id && it.cluster == unit.cluster)
            || self.reach.has_edits_below_resource(&desired.object)
    }

    /// Whether the change may give the unit objects that its render does not show.
    fn is_opaque(&self, unit: &Unit) -> bool {
        // A Kustomization's files say which objects there are, whatever its variables and secrets are.
        let may_add_objects = |gap: &Gap| match gap {
            Gap::Source(_) => true,
            Gap::Lookup | Gap::Volatile => false,
            _ => unit.id.kind != "Kustomization" && unit.id.kind != "Folder",
        };
        match &unit.outcome {
            Err(Problem::Unknown(_)) => self.is_touched(unit) || self.reach.has_edits_below(unit),
            Err(Problem::Broken(_)) => false,
            Ok(_) => self.moved_source(unit).is_some() || self.new_gaps(unit).any(may_add_objects),
        }
    }

    fn new_gaps<'b>(&'b self, unit: &'b Unit) -> impl Iterator<Item = &'b Gap> {
        let earlier = self.base.units.get(&unit.id).map(|it| it.gaps.as_slice()).unwrap_or_default();
        unit.gaps.iter().filter(|gap| !earlier.iter().any(|known| known.to_string() == gap.to_string()))
    }

    /// A folder stands in for a source that now asks for something else.
    fn moved_source(&self, unit: &Unit) -> Option<String> {
        let earlier = self
            .base
            .units
            .get(&unit.id)
            .filter(|earlier| earlier.source == unit.source || unit.id.kind != "Kustomization")?;
        let (old, new) = (earlier.supply.as_ref()?, unit.supply.as_ref()?);
        let (from, to) = old.stands_for.iter().zip(&new.stands_for).find(|(old, new)| old != new)?;
        Some(format!("its source moves from {from} to {to}, and one folder stands in for both"))
    }

    pub(super) fn notices(&self) -> Vec<Notice> {
        let changed: BTreeSet<_> = self.forecast.changes.iter().map(|change| &change.unit).collect();
        let mut notices = Vec::new();
        for unit in self.head.units.values() {
            notices.extend(self.of_problem(unit));
            notices.extend(self.of_gaps(unit, changed.contains(&unit.id)));
            notices.extend(self.of_expanded(unit));
        }
        let dropped = self.base.units.values().filter(|unit| !self.head.units.contains_key(&unit.id));
        notices.extend(dropped.filter_map(|unit| self.of_dropped(unit)));
        notices.sort_by(|a, b| (a.kind, &a.subject).cmp(&(b.kind, &b.subject)));
        notices.dedup_by(|a, b| (&a.subject, &a.message, a.is_touched) == (&b.subject, &b.message, b.is_touched));
        notices
    }

    fn of_problem(&self, unit: &Unit) -> Option<Notice> {
        let earlier = self.base.units.get(&unit.id).map(|earlier| &earlier.outcome);
        if let Some(cause) = self.model.refused.get(&unit.id) {
            return Some(notice(NoticeKind::Breaks, unit, cause.clone(), true));
        }
        let problem = match (&unit.outcome, earlier) {
            (Err(problem), _) => problem,
            (Ok(_), Some(Err(problem))) if self.base.units.get(&unit.id).and_then(Unit::deployed).is_none() => {
                let message =
                    format!("what it had before is not known, nor what of that it deletes: {}", problem.cause());
                return Some(notice(NoticeKind::Unknown, unit, message, true));
            }
            (Ok(_), _) => return None,
        };
        let (kind, message) = match (problem, earlier) {
            (Problem::Unknown(Unknown::Undeclared(id)), _) if self.is_deleted(id) => {
                (NoticeKind::Breaks, format!("it needs {id}, which this change deletes"))
            }
            (Problem::Unknown(_), _) => (NoticeKind::Unknown, problem.cause()),
            (Problem::Broken(_), Some(Err(Problem::Broken(_)))) => (NoticeKind::Broken, problem.cause()),
            (Problem::Broken(_), _) => (NoticeKind::Breaks, problem.cause()),
        };
        let is_in_files = !matches!(problem, Problem::Broken(Broken::MissingPath(_)));
        let position = problem.position().filter(|_| is_in_files).map(|position| unit.locate(position));
        let message = unit.relocated(&message, problem.position().filter(|_| is_in_files));
        let is_touched = kind == NoticeKind::Breaks || self.is_touched(unit) || self.reach.has_edits_below(unit);
        let found = notice(kind, unit, message, is_touched);
        Some(Notice { location: position.or(found.location.clone()), ..found })
    }

    fn is_deleted(&self, id: &ObjectId) -> bool {
        self.forecast.changes.iter().any(|it| it.action == Action::Delete && it.object == *id && it.cluster.is_none())
    }

    fn of_gaps(&self, unit: &Unit, has_changes: bool) -> Option<Notice> {
        let moved = self.moved_source(unit).filter(|_| unit.outcome.is_ok());
        let is_touched = has_changes || moved.is_some() || self.new_gaps(unit).next().is_some();
        let variables = unit.gaps.iter().filter_map(|gap| match gap {
            Gap::Variable { name, .. } => Some(name),
            _ => None,
        });
        let variables = Sample::of(variables)
            .non_empty()
            .map(|names| format!("the values of {names} are not known (--var gives them)"));
        let others = unit.gaps.iter().filter(|gap| !matches!(gap, Gap::Variable { .. })).map(Gap::to_string);
        let parts: Vec<_> = moved.into_iter().chain(others).chain(variables).collect();
        (!parts.is_empty()).then(|| notice(NoticeKind::Assumed, unit, parts.join("; "), is_touched))
    }

    fn of_expanded<'b>(&'b self, unit: &'b Unit) -> impl Iterator<Item = Notice> {
        expanded_elsewhere(unit).map(|desired| Notice {
            kind: NoticeKind::Unknown,
            subject: desired.id.clone(),
            location: unit.locate_object(&desired.object),
            message: "another controller makes objects of it".to_owned(),
            is_touched: self.opaque.contains(&(unit.cluster.clone(), desired.id.clone())),
        })
    }

    fn of_dropped(&self, unit: &Unit) -> Option<Notice> {
        let message = match &unit.outcome {
            _ if !self.is_retired(&unit.id) => {
                "it has left Git and stays in the cluster, where it goes on following its source".to_owned()
            }
            _ if unit.deployed().is_some() => return None,
            Err(problem) if self.base.root.as_ref() == Some(&unit.id) => {
                format!("what the root had before is not known, nor what of that is deleted: {}", problem.cause())
            }
            Err(problem) if unit.disposal() == bowline_plan::Disposal::Delete => {
                format!("it is deleted together with its objects, which are not known: {}", problem.cause())
            }
            Err(problem) => format!("it is deleted and leaves its objects, which are not known: {}", problem.cause()),
            Ok(_) => return None,
        };
        Some(notice(NoticeKind::Unknown, unit, message, true))
    }
}

/// The resources of which another controller makes objects. In another cluster, that goes for units too.
fn expanded_elsewhere(unit: &Unit) -> impl Iterator<Item = &Desired> {
    let is_abroad = |id: &ObjectId| unit.cluster.is_some() && ServedKind::of(id).is_some_and(|kind| !kind.is_source());
    unit.objects().iter().map(|it| &**it).filter(move |it| kinds::is_expanded_elsewhere(&it.id) || is_abroad(&it.id))
}

fn notice(kind: NoticeKind, unit: &Unit, message: String, is_touched: bool) -> Notice {
    Notice { kind, subject: unit.id.clone(), location: unit.declared_at.clone(), message, is_touched }
}
