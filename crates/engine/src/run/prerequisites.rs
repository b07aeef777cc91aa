//! Telling a refusal that another object in the same change will end from one that stands.

use std::collections::{HashMap, HashSet};

use bowline_cluster::{Error, Refusal};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::apply::check_against_definition;
use bowline_plan::guards::crd_kind;
use bowline_plan::{Apply, Check, Nested, Phase};

use super::examine::Candidate;
use super::rehearse::refuses_change;
use super::{Ids, Run, Stop, failure};

/// The objects that this run is going to write.
pub(super) struct Changing<'a> {
    ids: Ids<'a>,
    names: HashSet<&'a str>,
    definitions: HashMap<GroupKind, &'a Object>,
    has_nested_unit: bool,
}

impl<'a> Changing<'a> {
    pub(super) fn of(steps: Vec<&'a Apply>) -> Self {
        let objects = steps.iter().map(|step| &step.desired.object);
        Self {
            ids: steps.iter().map(|step| &step.desired.id).collect(),
            names: objects.clone().map(Object::name).collect(),
            definitions: objects.filter_map(|object| Some((crd_kind(object)?, object))).collect(),
            has_nested_unit: steps.into_iter().any(is_unit),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    fn has_namespace_of(&self, id: &ObjectId) -> bool {
        self.ids.contains(&ObjectId::new("", "Namespace", "", &id.namespace))
    }

    /// Admission says in words what it missed: a ServiceAccount, a class, a Role, a webhook's Service.
    fn is_missed_in(&self, refusal: &Refusal, own: &ObjectId) -> bool {
        let words: Vec<_> = refusal.message.split('"').skip(1).step_by(2).collect();
        let own_mentions = words.iter().filter(|word| **word == own.name).count();
        let is_prerequisite = |word: &&str| self.names.contains(word) && (*word != own.name || own_mentions > 1);
        let is_absence = ["not found", "does not exist", "was found"].iter().any(|it| refusal.message.contains(it));
        is_absence
            && (words.iter().any(is_prerequisite)
                || refusal.message.split(' ').any(|it| it != own.name && self.names.contains(it)))
    }
}

fn is_unit(step: &Apply) -> bool {
    matches!(step.nested, Some(Nested::Unit(_) | Nested::Elsewhere))
}

impl Run<'_> {
    /// `Ok` when something else in this change may remove the cause of the refusal, and the object's schema is sound.
    pub(super) async fn excuse(
        &self,
        step: &Apply,
        candidate: &Candidate,
        error: &Error,
        changing: &Changing<'_>,
    ) -> Result<(), String> {
        let (id, object) = (&step.desired.id, &step.desired.object);
        if let Some(definition) = changing.definitions.get(&id.group_kind()) {
            return check_against_definition(object, definition, self.graph.conventions.unknown_fields);
        }
        let is_excused = match error {
            Error::UnknownKind { served, .. } => {
                let was_excused =
                    self.account.read(|ledger| ledger.entries.get(id).is_some_and(|it| it.state.uid().is_none()));
                let may_be_installed = changing.has_nested_unit || (was_excused && self.graph.applies().any(is_unit));
                step.check == Check::Schema || (served.is_empty() && may_be_installed)
            }
            // An earlier step may delete what has the port or address.
            Error::Refused(refusal) if refusal.is_allocation_clash() => step.check == Check::Schema,
            // An earlier step may delete the object that cannot be changed, or upgrade the CRD that lacks a field.
            _ if step.check == Check::Schema && candidate.live.is_some() && refuses_change(error) => {
                self.check_as_new(step, &candidate.mark).await.is_ok()
            }
            Error::Refused(refusal) if refusal.is_schema_mismatch() => step.check == Check::Schema && is_custom(id),
            Error::Refused(refusal) if is_about_the_manifest(refusal) => false,
            Error::Refused(refusal) if self.may_mend_webhook(refusal, changing) => true,
            Error::Refused(refusal) if changing.has_namespace_of(id) && refusal.code == 404 => {
                return self.check_elsewhere(step, candidate).await;
            }
            Error::Refused(refusal) => {
                let is_admission = refusal.code == 403 || refusal.is_policy_denial();
                step.check == Check::Schema
                    || (is_admission && changing.has_namespace_of(id))
                    || changing.is_missed_in(refusal, id)
            }
            _ => false,
        };
        if is_excused { Ok(()) } else { Err(advise(error, candidate)) }
    }

    /// Whether the webhook that is down is the unit's own, and this run changes a workload beside it.
    fn may_mend_webhook(&self, refusal: &Refusal, changing: &Changing<'_>) -> bool {
        let mut services = self.graph.applies().map(|step| &step.desired.id).filter(|id| id.is("", "Service"));
        let is_workload = |id: &ObjectId, beside: &ObjectId| id.group == "apps" && id.namespace == beside.namespace;
        refusal.is_webhook_failure()
            && services.any(|service| {
                refusal.message.contains(&format!("https://{}.{}.svc", service.name, service.namespace))
                    && changing.ids.iter().any(|id| is_workload(id, service))
            })
    }

    /// The server validates only in a namespace that exists. What admission says about that other one does not count.
    async fn check_elsewhere(&self, step: &Apply, candidate: &Candidate) -> Result<(), String> {
        let mut object = self.creation(step, &candidate.mark);
        object.set_metadata("namespace", Some("default".into()));
        match self.cluster().apply(&object, self.write().dry_run()).await {
            Err(Error::Refused(refusal)) if is_about_the_manifest(&refusal) => Err(refusal.to_string()),
            _ => Ok(()),
        }
    }

    pub(super) async fn check_record(&self, record: &Object, changing: &Changing<'_>) -> Result<(), Stop> {
        match self.cluster().apply(record, self.write().dry_run()).await {
            Err(error) if !(error.has_code(404) && changing.has_namespace_of(&record.id())) => {
                Err(Stop::Failed(failure(Phase::Preflight, record, error)))
            }
            _ => Ok(()),
        }
    }
}

fn is_custom(id: &ObjectId) -> bool {
    id.group.contains('.') && !id.group.ends_with(".k8s.io")
}

/// No other object can make such a refusal go away.
fn is_about_the_manifest(refusal: &Refusal) -> bool {
    refusal.is_schema_mismatch() || (matches!(refusal.code, 400 | 413 | 422) && !refusal.is_policy_denial())
}

/// The refusal, with the next step where it is not plain.
pub(super) fn advise(error: &Error, candidate: &Candidate) -> String {
    match error {
        Error::UnknownKind { served, .. } if served.is_empty() => {
            format!(
                "{error}; check apiVersion and kind, or install its CRD first, in this unit or one that it depends on"
            )
        }
        _ if candidate.live.is_some() && refuses_change(error) && error.to_string().contains("immutable") => {
            format!(
                "{error}; restore the old value, or have the object recreated (in a Kustomization, with spec.force; \
                 for kapp, with the annotation kapp.k14s.io/update-strategy: fallback-on-replace)"
            )
        }
        _ if error.to_string().contains("duplicate entries for key") => format!("{error}; remove all but one of them"),
        _ if error.to_string().contains("expected string, got") => format!("{error}; put the value in quotes"),
        _ => error.to_string(),
    }
}
