//! Changes that do not follow the merge at once.

use std::collections::BTreeSet;

use bowline_api::ServedKind;

use super::Comparison;
use crate::{Problem, Unit};

impl Comparison<'_> {
    /// Why the unit does not act on the merge. One that comes or goes waits for its parent.
    pub(super) fn postponement(&self, unit: &Unit) -> Option<String> {
        let mut current = unit;
        for _ in 0..self.head.units.len() + self.base.units.len() {
            let is_staying = self.head.units.contains_key(&current.id);
            if let Some(reason) = is_staying.then(|| self.standstill(current)).flatten() {
                return Some(reason);
            }
            let parent =
                current.parent.as_ref().filter(|_| !is_staying || !self.base.units.contains_key(&current.id))?;
            current = self.head.units.get(parent).or(self.base.units.get(parent))?;
        }
        None
    }

    fn standstill(&self, unit: &Unit) -> Option<String> {
        let (id, spec) = (&unit.id, &unit.resource.json()["spec"]);
        let is_dry = spec["dryRun"] == true
            || matches!(unit.spec.as_deref(), Some(crate::survey::Spec::App(it)) if it.options.diff.run);
        if ServedKind::of(id).is_some_and(|kind| kind.is_suspended(&unit.resource)) {
            return Some(format!("{id} is suspended"));
        } else if is_dry {
            return Some(format!("{id} only makes dry runs"));
        } else if spec["manual"] == true {
            return Some(format!("{id} waits for approval"));
        }
        let (mut pending, mut seen) = (unit.depends_on.clone(), BTreeSet::new());
        while let Some(next) = pending.pop() {
            let Some(dependency) = self.head.units.get(&next).filter(|_| seen.insert(next.clone())) else { continue };
            if matches!(dependency.outcome, Err(Problem::Broken(_))) {
                return Some(format!("{id} waits for {next}, which is broken"));
            }
            pending.extend(dependency.depends_on.iter().cloned());
        }
        None
    }
}
