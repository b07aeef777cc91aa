//! The list of applied objects in a status, in the format that Flux's tools read.

use bowline_manifest::ObjectId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The objects that a resource has applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    /// One entry an object.
    pub entries: Vec<InventoryEntry>,
}

/// One applied object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InventoryEntry {
    /// Namespace, name, group and kind, joined by underscores.
    pub id: String,
    /// The API version, without the group.
    #[serde(rename = "v")]
    pub version: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the inventory id {0:?} does not have the form NAMESPACE_NAME_GROUP_KIND")]
pub struct InventoryIdError(String);

impl InventoryEntry {
    pub fn new(object: &ObjectId, version: &str) -> Self {
        let ObjectId { group, kind, namespace, name } = object;
        let name = if escapes_colons(group, kind) { name.replace(':', "__") } else { name.clone() };
        Self { id: format!("{namespace}_{name}_{group}_{kind}"), version: version.to_owned() }
    }

    /// Only the name can contain underscores, so the other parts are cut from both ends.
    pub fn object_id(&self) -> Result<ObjectId, InventoryIdError> {
        let parse = || {
            let (namespace, rest) = self.id.split_once('_')?;
            let (rest, kind) = rest.rsplit_once('_')?;
            let (name, group) = rest.rsplit_once('_')?;
            let name = if escapes_colons(group, kind) { name.replace("__", ":") } else { name.to_owned() };
            (!name.is_empty() && !kind.is_empty()).then(|| ObjectId::new(group, kind, namespace, name))
        };
        parse().ok_or_else(|| InventoryIdError(self.id.clone()))
    }
}

fn escapes_colons(group: &str, kind: &str) -> bool {
    group == "rbac.authorization.k8s.io"
        && matches!(kind, "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_round_trip() {
        let rbac = "rbac.authorization.k8s.io";
        for (object, id) in [
            (ObjectId::new("", "Service", "default", "web"), "default_web__Service"),
            (ObjectId::new("", "Namespace", "", "apps"), "_apps__Namespace"),
            (ObjectId::new("apps", "Deployment", "a", "b.c"), "a_b.c_apps_Deployment"),
            (ObjectId::new(rbac, "ClusterRole", "", "system:x"), "_system__x_rbac.authorization.k8s.io_ClusterRole"),
            (ObjectId::new(rbac, "Role", "a", "read_only"), "a_read_only_rbac.authorization.k8s.io_Role"),
        ] {
            let entry = InventoryEntry::new(&object, "v1");
            assert_eq!(entry.id, id);
            assert_eq!(entry.object_id(), Ok(object));
        }
    }

    #[test]
    fn incomplete_ids_are_errors() {
        for id in ["", "a_b_Kind", "a__apps_Kind", "a_b_apps_"] {
            let entry = InventoryEntry { id: id.into(), version: "v1".into() };
            assert_eq!(entry.object_id(), Err(InventoryIdError(id.into())));
        }
    }
}
