//! The statuses of Apps and KluctlDeployments, put as a Kustomization would put them, so that one set of rules serves.

use serde_json::{Value, json};

use crate::Fields;
use crate::kinds::{APP, KLUCTL_DEPLOYMENT};

/// Gives the unit a Ready condition, and the revisions that it is about. Any other object stays as it is.
pub(super) fn translate(object: &mut Value) {
    let revision = if object["kind"] == APP.1 {
        object["status"]["conditions"] = json!([ready_of_app(object)]);
        let fetched = object.text("/status/fetch/stdout").lines().find_map(|line| line.strip_prefix("revision: "));
        fetched.and_then(|revisions| revisions.split(", ").next()).unwrap_or_default().to_owned()
    } else if object["kind"] != KLUCTL_DEPLOYMENT.1 {
        return;
    } else if let Some(commit) = object["status"]["observedCommit"].as_str() {
        commit.to_owned()
    } else {
        object.text("/status/lastAttemptedRevision").to_owned()
    };
    object["status"]["lastAppliedRevision"] = revision.as_str().into();
    object["status"]["lastAttemptedRevision"] = revision.into();
}

fn ready_of_app(app: &Value) -> Value {
    let only = &app["status"]["conditions"][0];
    let status = match (only.text("/type"), only.text("/reason")) {
        ("ReconcileSucceeded", _) => "True",
        ("ReconcileFailed" | "DeleteFailed", _) | ("Reconciling", "DependencyNotReady") => "False",
        _ => "Unknown",
    };
    json!({
        "type": "Ready",
        "status": status,
        "reason": only["reason"],
        "message": app["status"].get("usefulErrorMessage").unwrap_or(&only["message"]),
        "observedGeneration": app["status"]["observedGeneration"],
    })
}
