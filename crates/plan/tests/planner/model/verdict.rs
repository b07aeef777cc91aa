//! What must be true of the cluster and the stored ledgers once nothing is broken and nothing is left to do.

use std::collections::BTreeMap;
use std::iter::successors;

use bowline_plan::{Hold, OrphanReason, State};

use super::git::{Dialect, Manifest, Name, UNITS};
use super::{Violation, World};

/// What happened in a history that may leave an unwanted object standing.
#[derive(Default)]
pub(super) struct Excuses {
    /// Some unit was suspended, or had pruning off.
    pub(super) letting_go: bool,
    pub(super) lost_ledger: bool,
    pub(super) restore: bool,
}

impl Excuses {
    fn cover(&self, state: &State) -> bool {
        match state {
            State::Orphan { reason: OrphanReason::PruneOff | OrphanReason::UnitDeleted, .. } => self.letting_go,
            State::Orphan { reason: OrphanReason::Replaced, .. } | State::Held { hold: Hold::ClusterChanged, .. } => {
                self.restore
            }
            State::Held { hold: Hold::LedgerLost, .. } => self.lost_ledger,
            State::Held { hold: Hold::OwnResource, .. } => true,
            _ => false,
        }
    }
}

impl World {
    pub(super) fn check(&self, excuses: &Excuses) -> Result<(), Violation> {
        let state = self.shared.borrow();
        let (cluster, commit) = (&state.cluster, state.commits.last().unwrap());
        let mut wanted = BTreeMap::<Name, Vec<(Name, Manifest)>>::new();
        for (unit, live) in &cluster.objects {
            match live.record.manifest.spec() {
                _ if live.record.terminating => return Err(format!("{unit:?} is never released")),
                // A unit that was orphaned while suspended has nobody to resume it.
                Some(spec) if spec.suspend => return Ok(()),
                // Nor is there anybody to mend the values of one that was orphaned while they were broken.
                Some(spec) if spec.render(commit).broken => return Ok(()),
                Some(spec) => (spec.render(commit).manifests.iter())
                    .for_each(|(name, manifest)| wanted.entry(*name).or_default().push((*unit, *manifest))),
                None => {}
            }
        }
        if let Some(name) = wanted.keys().find(|name| !cluster.objects.contains_key(name)) {
            return Err(format!("{name:?} is wanted and does not exist"));
        }
        let ancestry = |unit| successors(Some(unit), |it| cluster.get(*it)?.record.holder()).take(UNITS.into());
        // Kluctl's prune also takes what was let go while it was off.
        let is_pruned_late = |holder, state: &State| {
            let spec = cluster.get(holder).and_then(|live| live.record.manifest.spec());
            spec.is_some_and(|spec| spec.dialect == Dialect::Kluctl && spec.prune)
                && matches!(state, State::Orphan { reason: OrphanReason::PruneOff, .. })
        };
        for (name, live) in &cluster.objects {
            let Some(holder) = live.record.holder() else { continue };
            let entry = cluster.ledgers.get(&holder).and_then(|ledger| ledger.entries.get(name.id()));
            let Some(recorded) = entry.map(|it| &it.state).filter(|it| it.uid() == Some(live.object.uid())) else {
                return Err(format!("{name:?} is forgotten: its holder {holder:?} has {entry:?}"));
            };
            match wanted.get(name) {
                // A unit may not point itself or an ancestor elsewhere, and does not keep them alive.
                Some(wants) if wants.iter().any(|(unit, _)| ancestry(*unit).any(|it| it == *name)) => {}
                Some(wants) if !wants.contains(&(holder, live.record.manifest)) => {
                    let manifest = live.record.manifest;
                    return Err(format!("{name:?} is {manifest:?}, held by {holder:?}, and wanted as {wants:?}"));
                }
                Some(_) if matches!(recorded, State::Owned { .. }) => {}
                None if is_pruned_late(holder, recorded) => {
                    return Err(format!("{name:?} stays an orphan of {holder:?}, which now prunes"));
                }
                None if excuses.cover(recorded) => {}
                wants => return Err(format!("{name:?}, wanted as {wants:?}, is left {recorded:?} by {holder:?}")),
            }
        }
        for (unit, ledger) in &cluster.ledgers {
            let is_held = |name| cluster.get(name).is_some_and(|live| live.record.holder() == Some(*unit));
            if let Some((id, entry)) = ledger.entries.iter().find(|(id, _)| !is_held(Name::of(id))) {
                return Err(format!("{unit:?} still lists {id} as {:?}, which it does not hold", entry.state));
            }
        }
        Ok(())
    }

    /// What each object has come to be.
    pub(crate) fn contents(&self) -> String {
        let state = self.shared.borrow();
        format!("{:?}", state.cluster.objects.iter().map(|(name, it)| (name, it.record.manifest)).collect::<Vec<_>>())
    }
}
