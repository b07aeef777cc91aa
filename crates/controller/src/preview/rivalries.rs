//! Conflicts over objects that no unit has marked yet. Each unit's own preview finds such an object free to take.

use std::collections::HashMap;

use bowline_manifest::{Digest, ObjectId};
use bowline_plan::{Conflict, UnitId, When};

use super::{Finding, Previewed};
use crate::hub::Hub;

/// Tells both units of each such conflict. The one whose ledger has the object is named as its holder.
pub(super) fn add(hub: &Hub, previewed: &mut [Previewed]) {
    for conflict in find(hub, previewed) {
        let is_party = |unit: &UnitId| conflict.holder.0.as_ref() == Some(unit) || conflict.rival.0 == *unit;
        for party in previewed.iter_mut().filter(|it| is_party(&it.resource.id())) {
            if let Ok(Finding::Run(run)) = &mut party.finding
                && run.preview.conflicts.iter().all(|known| known.object != conflict.object)
            {
                run.preview.conflicts.push(conflict.clone());
            }
        }
    }
}

fn find(hub: &Hub, previewed: &[Previewed]) -> Vec<Conflict> {
    hub.engine.read(|registry| {
        let mut claimants = HashMap::<(&str, Option<&str>, &ObjectId), Vec<(bool, &UnitId, Digest)>>::new();
        for ledger in previewed.iter().filter_map(|it| registry.ledger(&it.resource.id())) {
            let written = ledger.claims.objects.iter().filter(|(_, claim)| claim.when == When::Always);
            for (id, claim) in written.filter(|(id, _)| !ledger.denied.contains(id)) {
                let server = ledger.server.as_deref().filter(|_| ledger.cluster.is_empty());
                let claimant = (!ledger.entries.contains_key(id), &ledger.unit, claim.digest);
                claimants.entry((&ledger.cluster, server, id)).or_default().push(claimant);
            }
        }
        let mut conflicts = Vec::new();
        for ((.., id), mut units) in claimants {
            units.sort_by_key(|(is_newcomer, unit, _)| (*is_newcomer, *unit));
            let Some(((_, holder, kept), others)) = units.split_first() else { continue };
            let rivals = others.iter().filter(|(.., digest)| digest != kept);
            conflicts.extend(rivals.map(|(_, rival, _)| registry.conflict(id, Some(holder), rival)));
        }
        conflicts.sort_by(|a, b| a.object.cmp(&b.object));
        conflicts
    })
}
