//! Creates and deletes volumes. The controller manager binds and releases them.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Api, BEHAVIOUR};
use crate::{ApiError, Fields};

const PROVISIONER: &str = "testbed.bowline.dev";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";

/// Serves a claim of any class, known or not. One with an empty class or a named volume is left to the binder.
pub(super) async fn provision(api: &Api, claim: &Value) -> Result<(), ApiError> {
    let is_dynamic = claim.text("/spec/volumeName").is_empty() && !claim.text("/spec/storageClassName").is_empty();
    if !is_dynamic || claim.is_deleting() || claim.annotation(BEHAVIOUR) == "unready" {
        return Ok(());
    }
    let spec = &claim["spec"];
    let volume = json!({
        "metadata": {"name": format!("pvc-{}", claim.uid()), "annotations": {PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "accessModes": spec["accessModes"],
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "claimRef": {"namespace": claim.namespace(), "name": claim.name(), "uid": claim.uid()},
            "csi": {"driver": PROVISIONER, "volumeHandle": claim.uid()},
            "persistentVolumeReclaimPolicy": "Delete",
            "storageClassName": spec["storageClassName"],
            "volumeMode": spec["volumeMode"],
        },
    });
    api.write(Method::POST, "/api/v1/persistentvolumes", volume).await
}

pub(super) async fn reclaim(api: &Api, volume: &Value) -> Result<(), ApiError> {
    let is_due = volume["status"]["phase"] == "Released" && volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete";
    if !is_due || volume.is_deleting() || volume.annotation(PROVISIONED_BY) != PROVISIONER {
        return Ok(());
    }
    let options = json!({"preconditions": {"uid": volume.uid()}});
    api.write(Method::DELETE, &format!("/api/v1/persistentvolumes/{}", volume.name()), options).await
}
