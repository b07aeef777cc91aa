//! Whether all that a target wants exists and is ready.

use std::collections::{BTreeSet, HashMap};

use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::Health;
use bowline_plan::{Redactor, Target};
use serde::Serialize;

use super::annotations::{self, VALIDATE_IGNORE, is_on};
use super::deployment::{Deployment, Member};
use super::hooks::{Cleanup, Occasion};
use super::{Reference, Remark, Stage, readiness};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Validation {
    pub ready: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Remark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Remark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<Note>,
}

/// What an object says to the reader of a validation, in a `validate-result.kluctl.io/` annotation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    #[serde(rename = "ref")]
    pub reference: Reference,
    pub annotation: String,
    pub message: String,
}

impl Deployment {
    /// The objects that `validate` must be given.
    pub fn validated(&self) -> Vec<Target> {
        let present = self.lasting().map(|member| Target::from(&*member.desired));
        present.chain(self.banished().into_iter().map(|id| Target { id: id.clone(), version: None })).collect()
    }

    /// `live` has those that exist, and for those that could not be read, the cause.
    pub fn validate(
        &self,
        live: &HashMap<ObjectId, Result<Object, String>>,
        skipped: Option<&ObjectId>,
        secrets: &Redactor,
    ) -> Validation {
        let mut validation = Validation::default();
        for member in self.lasting().filter(|member| Some(member.id()) != skipped) {
            let reference = Reference::from(&member.desired.object);
            let problem = match live.get(member.id()) {
                _ if is_on(&member.desired.object, VALIDATE_IGNORE) => continue,
                None if member.may_be_absent() => continue,
                None => "it does not exist".to_owned(),
                Some(Err(cause)) => format!("it cannot be read: {cause}"),
                Some(Ok(live)) => {
                    let notes = annotations::all(live).filter(|(key, _)| key.starts_with("validate-result.kluctl.io/"));
                    validation.results.extend(notes.map(|(key, message)| Note {
                        reference: reference.clone(),
                        annotation: key.to_owned(),
                        message: secrets.redact(message),
                    }));
                    match readiness::assess(live) {
                        Health::Current if live.is_terminating() && member.is_ordinary() => {
                            "it is being deleted".into()
                        }
                        Health::Current => continue,
                        Health::InProgress(reason) => format!("it is not ready: {reason}"),
                        Health::Failed(reason) => format!("it failed: {reason}"),
                    }
                }
            };
            validation.errors.push(Remark::new(Stage::Deploy, reference, secrets.redact(&problem)));
        }
        for id in self.banished() {
            let (remarks, message) = match live.get(id) {
                None => continue,
                Some(Ok(_)) => (&mut validation.errors, "it is to be deleted, and still exists".to_owned()),
                Some(Err(cause)) => {
                    (&mut validation.warnings, format!("it is to be deleted, and cannot be read: {cause}"))
                }
            };
            remarks.push(Remark::new(Stage::Deploy, id.into(), secrets.redact(&message)));
        }
        Validation { ready: validation.errors.is_empty(), ..validation }
    }

    /// All but the hooks that never run or are deleted when they have.
    pub(super) fn lasting(&self) -> impl Iterator<Item = &Member> {
        self.members().map(|member| &**member).filter(|member| {
            member.hook().is_none_or(|hook| {
                let runs = hook.runs_on(Occasion::Initial) || hook.runs_on(Occasion::Upgrade);
                runs && !hook.cleanups.contains(&Cleanup::Succeeded)
            })
        })
    }

    fn banished(&self) -> BTreeSet<&ObjectId> {
        let mut banished: BTreeSet<_> = self.items.iter().flat_map(|item| &item.marked_for_deletion).collect();
        self.members().for_each(|member| _ = banished.remove(member.id()));
        banished
    }
}

impl Member {
    /// A hook whose occasion has not come, or one that Kubernetes removes when it has finished.
    pub(super) fn may_be_absent(&self) -> bool {
        let expires = self.desired.object.json()["spec"]["ttlSecondsAfterFinished"].is_number();
        self.hook().is_some_and(|hook| expires || !(hook.runs_on(Occasion::Initial) && hook.runs_on(Occasion::Upgrade)))
    }
}
