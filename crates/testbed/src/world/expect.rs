//! What a test expects of a resource's status.

use serde_json::Value;

use crate::Fields;

/// A condition that was written for the resource's current generation.
#[derive(Clone, Debug)]
pub struct Expect {
    condition: String,
    status: String,
    reason: Option<String>,
    message_parts: Vec<String>,
    revision: Option<String>,
}

impl Expect {
    pub fn ready() -> Self {
        Self::condition("Ready", "True")
    }

    pub fn not_ready(reason: &str) -> Self {
        Self::condition("Ready", "False").reason(reason)
    }

    /// `status` is `True`, `False` or `Unknown`.
    pub fn condition(condition: &str, status: &str) -> Self {
        let (condition, status) = (condition.to_owned(), status.to_owned());
        Self { condition, status, reason: None, message_parts: Vec::new(), revision: None }
    }

    pub fn reason(self, reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..self }
    }

    /// The message contains `part`, and the parts given before.
    pub fn message(mut self, part: &str) -> Self {
        self.message_parts.push(part.to_owned());
        self
    }

    /// The revision ends with `revision`, which may be a bare commit hash. For a source that is the artifact's; for a
    /// unit, the one last applied if [`Expect::ready`] is expected, else the one last attempted.
    pub fn revision(self, revision: &str) -> Self {
        Self { revision: Some(revision.to_owned()), ..self }
    }

    pub fn is_met_by(&self, resource: &Value) -> bool {
        let condition = resource.condition(&self.condition);
        condition["status"] == self.status
            && condition["observedGeneration"] == resource["metadata"]["generation"]
            && self.reason.as_ref().is_none_or(|reason| condition["reason"] == *reason)
            && self.message_parts.iter().all(|part| condition.text("/message").contains(part))
            && self.revision.as_ref().is_none_or(|revision| self.revision_of(resource).ends_with(revision))
    }

    fn revision_of<'a>(&self, resource: &'a Value) -> &'a str {
        resource.text(if resource["status"]["artifact"].is_object() {
            "/status/artifact/revision"
        } else if resource["status"]["observedCommit"].is_string() {
            "/status/observedCommit"
        } else if self.condition == "Ready" && self.status == "True" && resource["kind"] != "KluctlDeployment" {
            "/status/lastAppliedRevision"
        } else {
            "/status/lastAttemptedRevision"
        })
    }
}
