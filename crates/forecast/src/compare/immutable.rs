//! The well-known fields that the API server does not let change.

use bowline_manifest::Object;
use bowline_plan::{Apply, Recreate};

use super::FieldChange;

const IMMUTABLE: [(&str, &[&str], &[&str]); 8] = [
    ("", &["PersistentVolumeClaim"], &[".spec.accessModes", ".spec.storageClassName", ".spec.volumeMode"]),
    ("", &["Secret"], &[".type"]),
    ("apps", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"], &[".spec.selector"]),
    ("apps", &["StatefulSet"], &[".spec.podManagementPolicy", ".spec.serviceName", ".spec.volumeClaimTemplates"]),
    ("batch", &["Job"], &[".spec.selector", ".spec.template.spec.containers", ".spec.template.spec.volumes"]),
    ("rbac.authorization.k8s.io", &["ClusterRoleBinding", "RoleBinding"], &[".roleRef"]),
    ("scheduling.k8s.io", &["PriorityClass"], &[".value"]),
    ("storage.k8s.io", &["StorageClass"], &[".parameters", ".provisioner", ".reclaimPolicy", ".volumeBindingMode"]),
];

/// What becomes of an update that changes one. A field that appears or goes may only state its default.
pub(super) fn warning(step: &Apply, before: &Object, fields: &[FieldChange]) -> Option<String> {
    let id = &step.desired.id;
    let rows = IMMUTABLE.iter().filter(|(group, kinds, _)| id.group == *group && kinds.contains(&&*id.kind));
    let is_sealed = id.group.is_empty() && before.json()["immutable"] == true;
    let mut paths =
        rows.flat_map(|(.., paths)| paths.iter()).chain([".data", ".binaryData"].iter().filter(|_| is_sealed));
    let changes = |path: &str, field: &FieldChange| match field.path.strip_prefix(path) {
        Some("") => field.before.is_some() && field.after.is_some(),
        rest => rest.is_some_and(|rest| rest.starts_with(['.', '['])),
    };
    let path = paths.find(|path| fields.iter().any(|field| field.is_certain && changes(path, field)))?;
    let is_forced = step.desired.object.annotation("kustomize.toolkit.fluxcd.io/force") == Some("enabled");
    Some(match step.recreate != Recreate::Never || is_forced {
        true => format!("{path} cannot change, so the object is deleted and made anew, unless that deletion is held"),
        false => format!("{path} cannot change, so the server will reject this, and with it all of the unit's change"),
    })
}
