//! A live resource of a served kind, read leniently: a spec that the controller refuses must still be shown.

use anyhow::ensure;
use bowline_api::app::{self, AppSpec, AppStatus, State};
use bowline_api::helm::HelmReleaseSpec;
use bowline_api::kluctl::{Command, DEPLOY_REQUESTED_AT, KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT, Request};
use bowline_api::names::reason::{INVALID_SPEC, UNSUPPORTED};
use bowline_api::names::{FORCE_AT, GENERATOR_RECONCILE, REQUESTED_AT, condition};
use bowline_api::{
    APP, ARTIFACT_GENERATOR, ArtifactGeneratorSpec, Condition, ConditionStatus, EXTERNAL_ARTIFACT,
    ExternalArtifactSpec, HELM_RELEASE, InventoryEntry, KUSTOMIZATION, KustomizationSpec, Spec, Time,
};
use bowline_dialects::{flux, helm, kluctl_deployment};
use bowline_manifest::{Object, ObjectId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::kinds::Kind;
use crate::ledgers::Ledgers;
use crate::session::Session;
use crate::wait;

pub(crate) struct Resource {
    pub(crate) kind: &'static Kind,
    pub(crate) object: Object,
}

/// The Ready condition as it stands for the spec that the resource has now.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Readiness {
    pub(crate) status: ConditionStatus,
    pub(crate) message: String,
}

impl Resource {
    pub(crate) fn id(&self) -> ObjectId {
        self.object.id()
    }

    fn status(&self) -> &Value {
        &self.object.json()["status"]
    }

    pub(crate) fn text_at(&self, pointer: &str) -> Option<&str> {
        self.object.json().pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.kind.api.is_suspended(&self.object)
    }

    /// The merge patch that suspends the resource, or resumes it.
    pub(crate) fn suspension(&self, is_suspended: bool) -> anyhow::Result<Value> {
        ensure!(
            *self.kind.api != EXTERNAL_ARTIFACT,
            "{} cannot be suspended or resumed; the resource that makes it can",
            self.id()
        );
        Ok(match *self.kind.api {
            APP if is_suspended => json!({"spec": {"paused": true}}),
            APP => json!({"spec": {"paused": null, "canceled": null}}),
            ARTIFACT_GENERATOR => {
                json!({"metadata": {"annotations": {GENERATOR_RECONCILE: is_suspended.then_some("disabled")}}})
            }
            _ => json!({"spec": {"suspend": is_suspended.then_some(true)}}),
        })
    }

    /// Whether it is an ExternalArtifact that some other controller keeps.
    pub(crate) fn is_foreign(&self) -> bool {
        *self.kind.api == EXTERNAL_ARTIFACT && self.inputs().is_empty()
    }

    /// The resources that a generated artifact or a generator is made from.
    pub(crate) fn inputs(&self) -> Vec<ObjectId> {
        let (object, namespace) = (&self.object, self.object.namespace());
        match *self.kind.api {
            EXTERNAL_ARTIFACT => {
                ExternalArtifactSpec::decode(object).iter().filter_map(|spec| spec.generator(namespace)).collect()
            }
            ARTIFACT_GENERATOR => {
                let sources = ArtifactGeneratorSpec::decode(object).map(|spec| spec.sources).unwrap_or_default();
                sources.iter().map(|source| source.id(namespace)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn refuse_suspended(&self) -> anyhow::Result<()> {
        let (id, words) = (self.id(), self.kind.words());
        ensure!(
            !self.is_suspended(),
            "{id} is suspended; run `bowline resume {words} {} -n {}`",
            id.name,
            id.namespace
        );
        Ok(())
    }

    pub(crate) fn revision(&self) -> Option<&str> {
        if *self.kind.api == APP { app::revision_of(&self.object) } else { self.text_at(self.kind.revision) }
    }

    pub(crate) fn source(&self) -> Option<ObjectId> {
        self.kind.source?(&self.object)
    }

    /// The units and sources that must be ready before it runs.
    pub(crate) fn dependencies(&self) -> Vec<ObjectId> {
        let object = &self.object;
        match *self.kind.api {
            KUSTOMIZATION => {
                KustomizationSpec::decode(object).map(|spec| flux::dependencies(object, &spec)).unwrap_or_default()
            }
            HELM_RELEASE => {
                HelmReleaseSpec::decode(object).map(|spec| helm::dependencies(object, &spec)).unwrap_or_default()
            }
            KLUCTL_DEPLOYMENT | LEGACY_KLUCTL_DEPLOYMENT => kluctl_deployment::dependencies(object),
            APP => bowline_dialects::app::dependencies(object),
            _ => Vec::new(),
        }
    }

    /// The objects that the status lists, or for a kind whose status does not, those that the ledger has in force.
    pub(crate) async fn inventory(&self, session: &Session) -> anyhow::Result<Vec<ObjectId>> {
        if self.kind.is_of_flux() {
            let entries = self.status()["inventory"]["entries"].as_array().into_iter().flatten();
            return entries.map(|entry| Ok(InventoryEntry::deserialize(entry)?.object_id()?)).collect();
        }
        let ledgers = Ledgers::read(session).await?.of_units(|unit| *unit == self.id());
        ledgers.check()?;
        let entries = ledgers.iter().flat_map(|ledger| &ledger.entries);
        Ok(entries.filter(|(_, entry)| entry.state.is_in_force()).map(|(id, _)| id.clone()).collect())
    }

    /// Adds a request for a run to a merge patch. A forced one deploys even if nothing has changed.
    pub(crate) fn with_request(&self, patch: Value, is_forced: bool) -> Value {
        let mut patch = wait::with_request(patch);
        let annotations = &mut patch["metadata"]["annotations"];
        let token = annotations[REQUESTED_AT].clone();
        match *self.kind.api {
            KLUCTL_DEPLOYMENT => {
                let command = if is_forced { Command::Deploy } else { Command::Reconcile };
                *annotations = json!({command.annotation(): json!({"requestValue": token}).to_string()});
            }
            LEGACY_KLUCTL_DEPLOYMENT if is_forced => annotations[DEPLOY_REQUESTED_AT] = token,
            _ if is_forced => annotations[FORCE_AT] = token,
            _ => {}
        }
        patch
    }

    /// The request that the annotations make.
    pub(crate) fn request(&self) -> Option<String> {
        if *self.kind.api != KLUCTL_DEPLOYMENT {
            return self.object.annotation(REQUESTED_AT).map(str::to_owned);
        }
        let text = [Command::Reconcile, Command::Deploy].iter().find_map(|it| self.object.annotation(&it.annotation()));
        serde_json::from_str(text?).ok().map(|request: Request| request.request_value)
    }

    /// Whether the controller has answered `request`, or a later one that replaced it.
    pub(crate) fn has_handled(&self, request: &str) -> bool {
        if *self.kind.api == KLUCTL_DEPLOYMENT {
            // A request's annotation goes only after the status shows it as begun.
            let answers = ["reconcileRequestResult", "deployRequestResult"].map(|field| &self.status()[field]);
            let mut answers = answers.into_iter().filter(|answer| answer.is_object());
            return self.request().is_none() && answers.all(|answer| answer["endTime"].is_string());
        }
        let app = (*self.kind.api == APP).then(|| AppSpec::decode_status(&self.object).unwrap_or_default());
        // An App records the request with its fetch, and one that is refused may have none.
        if app.is_some()
            && self.condition(condition::READY).is_some_and(|it| [UNSUPPORTED, INVALID_SPEC].contains(&&*it.reason))
        {
            return true;
        }
        let handled = app.as_ref().map_or(self.status()["lastHandledReconcileAt"].as_str(), AppStatus::handled_request);
        handled.is_some() && (handled == Some(request) || handled == self.object.annotation(REQUESTED_AT))
    }

    fn condition_of_any_generation(&self, name: &str) -> Option<Condition> {
        if *self.kind.api == APP {
            return app_condition(&AppSpec::decode_status(&self.object).ok()?, name);
        }
        let conditions = self.status()["conditions"].as_array()?.iter();
        conditions.filter_map(|json| Condition::deserialize(json).ok()).find(|c| c.type_.eq_ignore_ascii_case(name))
    }

    /// A condition, unless it describes an older spec.
    pub(crate) fn condition(&self, name: &str) -> Option<Condition> {
        self.condition_of_any_generation(name).filter(|condition| self.changes_since(condition) == Some(0))
    }

    /// How often the spec has changed since a condition was written. One without a generation has the whole status's.
    fn changes_since(&self, condition: &Condition) -> Option<i64> {
        let own = condition.observed_generation.filter(|generation| *generation > 0);
        self.object.generation()?.checked_sub(own.or(self.status()["observedGeneration"].as_i64())?)
    }

    pub(crate) fn readiness(&self) -> Readiness {
        if let Some(Condition { status, message, .. }) = self.condition(condition::READY) {
            return Readiness { status, message };
        }
        let (status, message) = match self.condition_of_any_generation(condition::READY) {
            None if self.is_suspended() => (ConditionStatus::Unknown, "suspended before its first run"),
            // Suspending is itself a change of the spec, and no reason to doubt the run before it.
            Some(last) if self.is_suspended() && self.changes_since(&last) == Some(1) => {
                return Readiness { status: last.status, message: format!("suspended; last run: {}", last.message) };
            }
            None => (ConditionStatus::False, "waiting to be reconciled"),
            Some(_) if self.is_suspended() => {
                (ConditionStatus::Unknown, "suspended; the current spec is not reconciled")
            }
            Some(_) => (ConditionStatus::Unknown, "waiting for the changed spec to be reconciled"),
        };
        Readiness { status, message: message.to_owned() }
    }
}

/// An App's conditions under their own names, and its state as the Ready condition that it lacks.
fn app_condition(status: &AppStatus, name: &str) -> Option<Condition> {
    let (state, own) = status.state()?;
    let named = status.conditions.iter().find(|condition| condition.type_.eq_ignore_ascii_case(name));
    let (own, is_about_state) = (named.unwrap_or(own), named.is_none_or(|named| named == own));
    let verdict = match state {
        _ if named.is_some() => own.status,
        _ if !name.eq_ignore_ascii_case(condition::READY) => return None,
        State::ReconcileSucceeded => ConditionStatus::True,
        State::ReconcileFailed | State::DeleteFailed => ConditionStatus::False,
        State::Reconciling | State::Deleting => ConditionStatus::Unknown,
    };
    let error = status.useful_error_message.clone().filter(|_| is_about_state);
    let messages = [&error, &own.message, &status.friendly_description];
    Some(Condition {
        type_: name.to_owned(),
        status: verdict,
        reason: own.reason.clone().unwrap_or_default(),
        message: messages.into_iter().flatten().next().cloned().unwrap_or_default(),
        observed_generation: None,
        last_transition_time: Time::default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::KUSTOMIZATIONS;

    /// A resource at generation 2 whose Ready condition is true.
    fn ready_as_of(condition: Option<i64>, status: i64) -> ConditionStatus {
        let ready = json!({
            "type": "Ready", "status": "True", "reason": "Succeeded", "message": "fine",
            "lastTransitionTime": "2024-01-01T00:00:00Z", "observedGeneration": condition,
        });
        let json = json!({
            "kind": "Kustomization",
            "metadata": {"generation": 2},
            "status": {"observedGeneration": status, "conditions": [ready]},
        });
        Resource { kind: &KUSTOMIZATIONS, object: Object::new(json).unwrap() }.readiness().status
    }

    #[test]
    fn only_a_condition_of_the_current_generation_counts() {
        assert_eq!(ready_as_of(Some(2), 1), ConditionStatus::True);
        assert_eq!(ready_as_of(Some(1), 2), ConditionStatus::Unknown);
        assert_eq!(ready_as_of(None, 2), ConditionStatus::True);
        assert_eq!(ready_as_of(None, 1), ConditionStatus::Unknown);
    }
}
