//! Results in the JSON that Kluctl's clients read.

use bowline_api::Time;
use bowline_api::kluctl::{Command, ProjectKey, TargetKey};
use bowline_manifest::ObjectId;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Renewal, Run};
use crate::kluctl::Validation;

/// The resource must stay under the store's limit on an object, with up to four results in it.
const LIST_BYTES: usize = 64 << 10;

/// What all results of one pass have in common.
pub(super) struct Heading {
    pub(super) unit: ObjectId,
    pub(super) home_cluster: String,
    pub(super) pass_id: String,
    pub(super) project: ProjectKey,
    pub(super) target: TargetKey,
    /// As the source names it, and as the group does.
    pub(super) revision: Option<(String, String)>,
}

impl Heading {
    pub(super) fn result_id(&self, command: Command) -> String {
        format!("{}-{}", self.pass_id, command.name())
    }

    fn with(&self, command: Command, objects_hash: &str, parts: impl IntoIterator<Item = Value>) -> Value {
        let mut result = json!({
            "id": self.result_id(command),
            "reconcileId": self.pass_id,
            "projectKey": self.project,
            "targetKey": self.target,
            "kluctlDeployment": {"name": self.unit.name, "namespace": self.unit.namespace, "clusterId": self.home_cluster},
            "renderedObjectsHash": objects_hash,
        });
        parts.into_iter().for_each(|part| json_patch::merge(&mut result, &part));
        result
    }

    pub(super) fn summary(&self, command: Command, run: &Run<'_>) -> Value {
        let spec = &run.settings.spec;
        let own = json!({
            "target": {"name": self.target.target_name.as_deref().unwrap_or_default(), "discriminator": self.target.discriminator},
            "gitInfo": {"commit": self.revision.as_ref().map(|(_, own)| own), "subDir": self.project.sub_dir},
            "clusterInfo": {"clusterId": self.target.cluster_id},
            "commandInfo": {
                "initiator": self.unit.kind,
                "command": command.name(),
                "startTime": Time::from(run.started),
                "endTime": Time::from(Timestamp::now()),
                "target": spec.target,
                "targetNameOverride": spec.target_name_override,
                "contextOverride": spec.context,
                "dryRun": run.outcome.is_none().then_some(true),
            },
        });
        self.with(command, run.objects_hash, [own, json!(run.result.counts()), remarks(run)])
    }

    pub(super) fn drift(&self, run: &Run<'_>) -> Value {
        let drifted = run.result.objects.iter().filter(|it| !it.hook);
        self.with(
            Command::Diff,
            run.objects_hash,
            [span(run.started), remarks(run), json!({"objects": fitting(drifted)})],
        )
    }

    pub(super) fn validation(&self, objects_hash: &str, validation: &Validation) -> Value {
        self.with(Command::Validate, objects_hash, [span(Timestamp::now()), findings(validation)])
    }
}

fn span(started: Timestamp) -> Value {
    json!({"startTime": Time::from(started), "endTime": Time::from(Timestamp::now())})
}

fn remarks(run: &Run<'_>) -> Value {
    json!({"errors": fitting(&run.result.errors), "warnings": fitting(&run.result.warnings)})
}

pub(super) fn findings(Validation { ready, errors, warnings, results }: &Validation) -> Value {
    json!({"ready": ready, "errors": fitting(errors), "warnings": fitting(warnings), "results": fitting(results)})
}

/// The items that a status has room for.
pub(super) fn fitting<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<Value> {
    let mut room = LIST_BYTES;
    let fits = |item: &Value| room.checked_sub(item.to_string().len()).inspect(|left| room = *left).is_some();
    items.into_iter().map(|item| json!(item)).filter(fits).collect()
}

/// When, by which pass and from which commit a result was made is no change to it.
pub(super) fn renew(place: &mut Option<Value>, new: Value, renewal: Renewal) {
    let substance = |result: &Value| {
        let mut result = result.clone();
        let times = json!({"startTime": null, "endTime": null});
        json_patch::merge(
            &mut result,
            &json!({"id": null, "reconcileId": null, "gitInfo": null, "commandInfo": times}),
        );
        json_patch::merge(&mut result, &times);
        result
    };
    if renewal == Renewal::Always || place.as_ref().is_none_or(|old| substance(old) != substance(&new)) {
        *place = Some(new);
    }
}
