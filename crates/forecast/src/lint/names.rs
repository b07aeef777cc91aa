//! One name with two meanings.

use std::collections::BTreeMap;

use bowline_api::ServedKind;
use bowline_plan::registry::Dispute;
use bowline_plan::{Conflict, Sample, UnitId};

use super::{Finding, Linter, Rule, finding};
use crate::survey::Spec;
use crate::{Location, Unit};

impl Linter<'_> {
    pub(super) fn conflicts(&self) -> Vec<Finding> {
        self.survey.conflicts().iter().map(|conflict| self.conflict(conflict)).collect()
    }

    fn conflict(&self, Conflict { object, holder: (holder, _), rival: (rival, _), dispute }: &Conflict) -> Finding {
        let place = |unit: &UnitId| -> Option<Location> {
            let unit = self.survey.units.get(unit)?;
            self.field_in(unit, &unit.objects().iter().find(|it| it.id == *object)?.object, &[])
        };
        let other = match holder.as_ref().filter(|holder| *holder != rival) {
            Some(holder) => format!("by {holder}{}", place(holder).map(|it| format!(" in {it}")).unwrap_or_default()),
            None => "as that unit itself, or as one above it".to_owned(),
        };
        let fields = match dispute {
            Dispute::Fields(fields) => Sample::of(fields).non_empty().map(|it| format!(" (fields {it})")),
            Dispute::Name | Dispute::Withheld { .. } => None,
        };
        let problem = format!("{object} is declared by {rival}, and differently {other}{}", fields.unwrap_or_default());
        let consequence = "only one of the two is applied, and the units report OwnershipConflict";
        match ServedKind::of(object) {
            Some(_) => finding(
                Rule::DuplicateName,
                object,
                place(rival),
                [&problem, consequence, "rename one, or move it to another namespace"],
            ),
            None => finding(
                Rule::OwnershipConflict,
                object,
                place(rival),
                [&problem, consequence, "declare it in one place, or identically in both"],
            ),
        }
    }

    /// Two HelmReleases can have names of their own, and still one release or one HelmChart.
    pub(super) fn shared_releases(&self) -> Vec<Finding> {
        let (mut first_with, mut findings) = (BTreeMap::<_, &Unit>::new(), Vec::new());
        for unit in self.survey.units.values() {
            let Some(Spec::Release(settings)) = unit.spec.as_deref() else { continue };
            let release = format!("the release {}/{}", settings.release.storage_namespace, settings.release.name);
            let chart =
                settings.spec.chart.is_some().then(|| (None, settings.source.to_string(), "rename one of them"));
            for (cluster, name, fix) in
                [(unit.cluster.as_ref(), release, "give one another spec.releaseName")].into_iter().chain(chart)
            {
                let first = *first_with.entry((cluster, name.clone())).or_insert(unit);
                if first.id != unit.id {
                    let place = first.declared_at.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
                    let problem = format!("{} makes {name}, and so does {}{place}", unit.id, first.id);
                    let texts = [&problem, "only one of the two is deployed", fix];
                    findings.push(finding(Rule::DuplicateName, &unit.id, self.field_of(unit, &[]), texts));
                }
            }
        }
        findings
    }
}
