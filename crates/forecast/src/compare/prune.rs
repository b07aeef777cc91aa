//! What becomes of the objects that their units no longer want.

use std::collections::BTreeSet;

use bowline_manifest::{Object, ObjectId};
use bowline_plan::access::bound_role;
use bowline_plan::guards::{Look, Review, Scrutiny, crd_instances, namespace_contents, volume_claims};
use bowline_plan::{Cause, Conventions, Fate, Guards, Hold, OrphanReason, Sample, Step, UnitId, marks};

use super::model::Key;
use super::{Action, Comparison};
use crate::{Problem, Unit, placeholder};

pub(super) struct Verdict<'a> {
    pub(super) unit: &'a Unit,
    pub(super) key: Key,
    pub(super) live: Object,
    pub(super) fate: Fate,
}

impl<'a> Comparison<'a> {
    /// Deleting a unit deletes its objects, which may be units, and ends its claims on those of others.
    pub(super) fn judge_unwanted(&mut self) -> Vec<Verdict<'a>> {
        let (base, head) = (self.base, self.head);
        let former_root = base.root.iter().filter(|root| root.kind == "Folder" && !head.units.contains_key(root));
        former_root.filter_map(|root| base.units.get(root)).for_each(|root| self.model.retire(root));
        loop {
            let units = self.model.graphs.keys().filter_map(|id| head.units.get(id).or(base.units.get(id)));
            let verdicts: Vec<_> = units.flat_map(|unit| self.judge(unit)).chain(self.left_behind()).collect();
            let deleted = verdicts.iter().filter(|it| it.key.0.is_none() && matches!(it.fate, Fate::Delete(_)));
            let going = deleted.filter_map(|it| base.units.get(&it.key.1)).filter(|it| !self.is_retired(&it.id));
            let going: Vec<_> = going.filter(|unit| !head.units.contains_key(&unit.id)).collect();
            if going.is_empty() {
                return verdicts;
            }
            going.into_iter().for_each(|unit| self.model.retire(unit));
        }
    }

    fn left_behind(&self) -> impl Iterator<Item = Verdict<'a>> {
        let base = self.base;
        self.model.left.iter().filter_map(move |(unit, key)| {
            let (unit, live) = (base.units.get(unit)?, self.model.read(key, &Conventions::default())?);
            let wants_it = |it: &bowline_plan::Ledger| it.server == key.0 && it.claims.objects.contains_key(&key.1);
            let verdict = Verdict { unit, key: key.clone(), live, fate: Fate::Orphan(OrphanReason::OtherCluster) };
            (!self.model.ledgers.values().any(wants_it)).then_some(verdict)
        })
    }

    pub(super) fn is_retired(&self, unit: &UnitId) -> bool {
        self.model.ledgers.get(unit).is_none_or(|ledger| ledger.retirement.is_some())
    }

    fn judge(&self, unit: &'a Unit) -> Vec<Verdict<'a>> {
        let model = &self.model;
        let (Some(graph), Some(ledger)) = (model.graphs.get(&unit.id), model.ledgers.get(&unit.id)) else {
            return Vec::new();
        };
        let conventions = &graph.conventions;
        let is_applied = |id: &ObjectId| graph.applies().any(|step| step.desired.id == *id);
        let deletions = graph.steps().filter_map(|(_, step)| match step {
            Step::Delete(delete) if delete.cause != Cause::Declared || !is_applied(&delete.id) => Some(delete),
            _ => None,
        });
        let found: Vec<_> = deletions
            .filter_map(|it| Some((it, model.read(&(unit.cluster.clone(), it.id.clone()), conventions)?)))
            .collect();
        let guards = if marks::is_guard_off(&unit.resource) { Guards::Off } else { Guards::On };
        let review = Review {
            ledger,
            registry: &model.registry,
            installation: &model.installation,
            conventions,
            obstacles: &[],
            guards,
        };
        let unwanted = found.iter().filter_map(|(delete, live)| match delete.cause {
            Cause::Unwanted(disposal) => Some((&delete.id, disposal, Some(live))),
            Cause::Declared => None,
        });
        let mut fates = review.judge_all(&unwanted.collect::<Vec<_>>()).into_iter();
        let verdict = |(delete, live): &(&bowline_plan::Delete, Object)| {
            let fate = match delete.cause {
                Cause::Unwanted(_) => self.in_view_of_others(unit, &delete.id, fates.next()?),
                Cause::Declared => review.judge_declared(Some(live)),
            };
            let fate = if matches!(fate, Fate::Hold(_)) && is_approved(unit, &delete.id) {
                Fate::Delete(Scrutiny::Waived)
            } else {
                fate
            };
            Some(Verdict { unit, key: (unit.cluster.clone(), delete.id.clone()), live: live.clone(), fate })
        };
        found.iter().filter_map(verdict).collect()
    }

    /// As in the controller, a broken unit holds all deletions if it has changed, and else those that its files name.
    fn in_view_of_others(&self, unit: &Unit, id: &ObjectId, fate: Fate) -> Fate {
        if !matches!(fate, Fate::Delete(_) | Fate::Hold(_)) {
            return fate;
        } else if self.has_other_target(unit) {
            return Fate::Orphan(OrphanReason::OtherTarget);
        }
        let names_it = |other: &Unit| {
            let both = other.evidence.as_ref().zip(self.model.ledgers.get(&other.id));
            both.is_some_and(|(evidence, ledger)| evidence.sightings.beyond(&ledger.claims).includes(id))
        };
        let broken = self.head.units.values().filter(|it| matches!(it.outcome, Err(Problem::Broken(_))));
        let blocking =
            broken.filter(|other| other.cluster == unit.cluster && (self.is_touched(other) || names_it(other)));
        let units = Sample::of(blocking.map(|other| format!("{} (cannot be rendered)", other.id))).non_empty();
        units.map_or(fate, |units| Fate::Hold(Hold::Waiting { units }))
    }

    /// Kluctl never prunes under another discriminator.
    fn has_other_target(&self, unit: &Unit) -> bool {
        let both = self.base.units.get(&unit.id).and_then(Unit::kluctl_target).zip(unit.kluctl_target());
        both.is_some_and(|(old, new)| match old.discriminator.is_empty() {
            true => old.name != new.name,
            false => old.discriminator != new.discriminator,
        })
    }

    /// The look at what a deletion would take with it, once all else has been applied and deleted.
    pub(super) fn scrutinize(&mut self, verdicts: &mut [Verdict<'a>]) {
        let (bindings, claims) = (self.bindings(), self.generated_claims());
        for is_container in [false, true] {
            let is_due = |it: &&mut Verdict<'_>| {
                matches!(it.fate, Fate::Delete(_)) && (Look::for_deleting(&it.live) != Look::Dependents) == is_container
            };
            for verdict in verdicts.iter_mut().filter(is_due) {
                let is_looked_at =
                    verdict.fate == Fate::Delete(Scrutiny::Needed) && !is_approved(verdict.unit, &verdict.key.1);
                match is_looked_at.then(|| self.look(verdict, &bindings, &claims)).flatten() {
                    Some(hold) => verdict.fate = Fate::Hold(hold),
                    None => drop(self.model.live.remove(&verdict.key)),
                }
            }
        }
    }

    fn look(&self, Verdict { unit, key, live, .. }: &Verdict<'_>, bindings: &[Object], claims: &[Key]) -> Option<Hold> {
        let granting: Vec<_> = bindings.iter().filter(|it| bound_role(it).as_ref() == Some(&key.1)).cloned().collect();
        let credentials = self.model.registry.credentials_hold(self.model.ledgers.get(&unit.id)?, live, &granting);
        let staying = |is_wanted: &dyn Fn(&ObjectId) -> bool| -> Vec<_> {
            let keys = self.model.live.keys().filter(|(cluster, id)| *cluster == key.0 && is_wanted(id));
            keys.filter_map(|key| self.model.read(key, &Conventions::default())).collect()
        };
        // Another unit's need of credentials passes by itself.
        credentials.filter(|hold| *hold == Hold::OwnCredentials).or_else(|| match Look::for_deleting(live) {
            Look::Namespace => {
                let inside = claims.iter().filter(|(cluster, id)| *cluster == key.0 && id.namespace == live.name());
                let contents = || namespace_contents(&staying(&|id| id.namespace == live.name()), &BTreeSet::new());
                volume_claims(inside.map(|(_, id)| id)).or_else(contents)
            }
            Look::Instances(kind) => crd_instances(&staying(&|id| id.group_kind() == kind)),
            Look::Dependents => {
                let takes_them = live.json()["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
                volume_claims(&claims_of(live)).filter(|_| takes_them)
            }
        })
    }

    fn bindings(&self) -> Vec<Object> {
        let live = self.model.live.values().filter(|live| live.desired.id.kind.ends_with("RoleBinding"));
        live.map(|live| live.desired.object.clone()).collect()
    }

    fn generated_claims(&self) -> Vec<Key> {
        let sets = self.model.live.iter().filter(|((_, id), _)| id.is("apps", "StatefulSet"));
        sets.flat_map(|((cluster, _), set)| claims_of(&set.desired.object).into_iter().map(|id| (cluster.clone(), id)))
            .collect()
    }

    /// `None` if nothing happens to the object.
    pub(super) fn conclude(&self, verdict: &Verdict<'_>) -> Option<(Action, Option<String>)> {
        let (action, reason) = match &verdict.fate {
            Fate::Delete(scrutiny) => (Action::Delete, caveat(&verdict.live).filter(|_| *scrutiny == Scrutiny::Needed)),
            Fate::Hold(hold) => (Action::Hold, Some(hold.to_string())),
            Fate::Orphan(reason) => (Action::Orphan, Some(reason.to_string())),
            Fate::Gone | Fate::Taken(_) | Fate::Handover(_) | Fate::Terminating => return None,
        };
        Some(match (self.doubt(verdict), action) {
            (Some(doubt), Action::Delete) => {
                (Action::Unknown, Some(format!("it leaves this unit and is deleted, unless {doubt}")))
            }
            _ => (action, reason),
        })
    }

    /// How the object may be wanted after all.
    fn doubt(&self, Verdict { unit, key: (cluster, id), live, .. }: &Verdict<'_>) -> Option<String> {
        let opaque = self.opaque.iter().filter(|(other, _)| other == cluster).map(|(_, id)| id);
        if let Some(units) = Sample::of(opaque).non_empty() {
            return Some(format!("it is now among the unknown objects of {units}"));
        }
        let is_scope_known = self.head.world.is_namespaced(&id.group_kind()).is_some();
        let is_hashed = id.kind == "Secret" && placeholder::is_in_object(live);
        let stem =
            |id: &ObjectId| id.name.rsplit_once('-').filter(|(_, hash)| hash.len() == 10).map(|it| it.0.to_owned());
        let is_vague = |id: &ObjectId| placeholder::is_in_text(&id.name) || placeholder::is_in_text(&id.namespace);
        let may_be_it = |other: &ObjectId| {
            (is_vague(id) || is_vague(other))
                || (!is_scope_known && other.name == id.name)
                || (is_hashed && stem(id).is_some() && stem(id) == stem(other))
        };
        let mut created =
            self.forecast.changes.iter().filter(|it| it.action == Action::Create && it.cluster == unit.cluster);
        let twin = created.find(|it| it.object.is(&id.group, &id.kind) && may_be_it(&it.object))?;
        Some(format!("it is one object with {}, which cannot be told without the cluster or a key", twin.object))
    }
}

fn is_approved(unit: &Unit, id: &ObjectId) -> bool {
    unit.resource.annotation(marks::APPROVE).is_some_and(|words| words.split(',').any(|it| it.trim() == id.to_string()))
}

/// The volume claims that a StatefulSet makes for its first Pod.
fn claims_of(set: &Object) -> Vec<ObjectId> {
    let templates =
        set.json()["spec"]["volumeClaimTemplates"].as_array().filter(|_| set.id().is("apps", "StatefulSet"));
    let names = templates.into_iter().flatten().filter_map(|template| template["metadata"]["name"].as_str());
    names
        .map(|name| ObjectId::new("", "PersistentVolumeClaim", set.namespace(), format!("{name}-{}-0", set.name())))
        .collect()
}

/// What only the cluster knows, and would hold the deletion.
fn caveat(live: &Object) -> Option<String> {
    match Look::for_deleting(live) {
        Look::Namespace => Some("held if it contains anything that is not known from Git".to_owned()),
        Look::Instances(_) => Some("held if it has instances that are not known from Git".to_owned()),
        Look::Dependents => None,
    }
}
