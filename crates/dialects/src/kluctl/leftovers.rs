//! Recognising what Kluctl itself has deployed for a target and left behind. Labels prove nothing, so it is only listed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bowline_manifest::Object;
use bowline_plan::{Flag, Ledger, OwnerMark, Sample, UnitId};

use super::annotations::{FORCE_MANAGED, is_on};
use super::conventions::{FIELD_MANAGER, KEEP, has_other_owner};
use super::{Command, Deployment, Reference, Remark, Stage};

const DISCRIMINATOR: &str = "kluctl.io/discriminator";

#[derive(Default)]
pub struct Leftovers {
    pub orphans: Vec<Object>,
    /// One for each other unit that has the same discriminator.
    pub collisions: Vec<Remark>,
}

impl Deployment {
    /// The label selectors to search by. An object from before the target had a discriminator has only the labels.
    pub fn selectors(&self) -> Vec<String> {
        let discriminator = &self.target().discriminator;
        let by_discriminator = (!discriminator.is_empty()).then(|| format!("{DISCRIMINATOR}={discriminator}"));
        let labels = self.common_labels.iter().map(|(key, value)| format!("{key}={value},"));
        let by_labels = Some(labels.collect::<String>()).filter(|labels| !labels.is_empty());
        by_discriminator.into_iter().chain(by_labels.map(|labels| format!("{labels}!{DISCRIMINATOR}"))).collect()
    }

    /// Where to search if the whole cluster may not be.
    pub fn namespaces(&self, ledger: &Ledger) -> BTreeSet<String> {
        let ids = self.objects().map(|desired| &desired.id).chain(ledger.entries.keys());
        ids.map(|id| &id.namespace).filter(|namespace| !namespace.is_empty()).cloned().collect()
    }

    /// Sorts what the selectors have found.
    pub fn leftovers(&self, found: Vec<Object>, command: Command, ledger: &Ledger) -> Leftovers {
        let wanted = self.objects().map(|desired| &desired.id).filter(|_| command != Command::Delete);
        let known: HashSet<_> = wanted.chain(self.hidden.keys()).chain(ledger.entries.keys()).collect();
        let (mut orphans, mut others) = (Vec::new(), BTreeMap::<UnitId, Vec<_>>::new());
        for live in found.into_iter().filter(|live| !known.contains(&live.id()) && !live.is_terminating()) {
            match OwnerMark::read(&live).map(|mark| mark.unit).filter(|unit| *unit != ledger.unit) {
                Some(unit) if live.label(DISCRIMINATOR).is_some() => others.entry(unit).or_default().push(live.id()),
                None if self.blind_spots.is_empty() && self.filter.selects(&live) && kluctl_would_prune(&live) => {
                    orphans.push(live);
                }
                _ => {}
            }
        }
        let collision = |(unit, objects): (UnitId, Vec<_>)| {
            let other = if ledger.may_name(&unit) { unit.to_string() } else { "another unit".to_owned() };
            let message = format!(
                "{other} has the same discriminator, {}, on {}. Neither deletes the other's objects here, but Kluctl \
                 itself would; give each deployment a discriminator of its own",
                self.target().discriminator,
                Sample::of(objects),
            );
            Remark::new(Stage::Prune, Reference::default(), message)
        };
        Leftovers { orphans, collisions: others.into_iter().map(collision).collect() }
    }
}

fn kluctl_would_prune(live: &Object) -> bool {
    let mut managers = live.json()["metadata"]["managedFields"].as_array().into_iter().flatten();
    let is_managed = managers.any(|entry| entry["manager"] == FIELD_MANAGER) || is_on(live, FORCE_MANAGED);
    is_managed && !has_other_owner(live) && !Flag::any_on(KEEP, live)
}
