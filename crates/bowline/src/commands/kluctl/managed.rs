//! A target that a KluctlDeployment deploys, which the command line may compare with and must not write.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use bowline_dialects::kluctl::{CommandResult, Reference, Remark, Stage};
use bowline_manifest::ObjectId;
use bowline_plan::{OwnerMark, Target, UnitId};

use super::project::Ready;
use crate::deploy::Local;

const KIND: &str = "KluctlDeployment";

pub(super) struct Manager {
    unit: UnitId,
    holds: BTreeSet<ObjectId>,
}

/// The target's objects that are in the cluster, by the unit whose mark they have.
pub(super) async fn holders(target: &Ready, local: &Local) -> BTreeMap<UnitId, BTreeSet<ObjectId>> {
    let targets: Vec<_> = target.deployment.objects().map(|desired| Target::from(&**desired)).collect();
    let mut holders = BTreeMap::<_, BTreeSet<_>>::new();
    for live in local.unit.read(&targets).await.into_iter().flatten().flatten() {
        if let Some(mark) = OwnerMark::read(&live) {
            holders.entry(mark.unit).or_default().insert(live.id());
        }
    }
    holders
}

impl Manager {
    /// The KluctlDeployment that has most of the target's objects, if it is known to exist.
    pub(super) async fn find(target: &Ready, local: &Local) -> Option<Self> {
        let half = target.deployment.objects().count() / 2;
        let mut holders = holders(target, local).await.into_iter();
        let (unit, holds) = holders.find(|(unit, holds)| unit.kind == KIND && holds.len() > half)?;
        target.link.cluster.get(&unit).await.ok()?.map(|_| Self { unit, holds })
    }

    /// That it has its own objects and hooks is no fault of the project, so one warning stands for all of that.
    pub(super) fn explain(&self, foreseen: &mut CommandResult) {
        let is_held = |Reference { group, kind, namespace, name, .. }: &Reference| {
            self.holds.contains(&ObjectId::new(group, kind, namespace, name))
        };
        if !foreseen.is_refused {
            foreseen.errors.retain(|error| !is_held(&error.reference));
        }
        foreseen.warnings.retain(|warning| warning.stage != Stage::Conflict || !self.is_named_in(warning));
        let message = format!(
            "{} deploys this target, so changes take effect through its source; what it would prune is not shown",
            self.unit
        );
        foreseen.warnings.push(Remark::new(Stage::Deploy, Reference::default(), message));
    }

    /// A deploy could only create what is new, and leave the rest behind.
    pub(super) fn refuse_deploy(&self, foreseen: &CommandResult) -> Result<()> {
        let (counts, UnitId { namespace, name, .. }) = (foreseen.counts(), &self.unit);
        ensure!(
            counts.new_objects + counts.changed_objects + counts.applied_hook_objects == 0,
            "{} deploys this target, so nothing has changed; push the change to its source, or run \
             `bowline reconcile kd {name} -n {namespace} --force`",
            self.unit
        );
        Ok(())
    }

    fn is_named_in(&self, remark: &Remark) -> bool {
        let name = self.unit.to_string();
        remark.message.split([' ', ',', ';']).any(|word| word == name)
    }
}
