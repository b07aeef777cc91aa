//! As whom, and in which cluster, a unit works.

use bowline_manifest::{Object, ObjectId};
use serde::{Deserialize, Serialize};

use crate::UnitId;

const RBAC: &str = "rbac.authorization.k8s.io";

/// Both names are in the unit's namespace. With neither, the unit has the controller's own rights and cluster.
///
/// It is part of the ledger, so that a unit whose resource has gone is still confined to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// The ServiceAccount to impersonate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubeconfig: Option<KubeconfigRef>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KubeconfigRef {
    pub secret: String,
    /// By default `value`, or else `value.yaml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Access {
    pub fn is_controllers(&self) -> bool {
        *self == Self::default()
    }

    pub fn account_id(&self, unit: &UnitId) -> Option<ObjectId> {
        self.account.as_ref().map(|name| ObjectId::new("", "ServiceAccount", &unit.namespace, name))
    }

    pub fn kubeconfig_id(&self, unit: &UnitId) -> Option<ObjectId> {
        self.kubeconfig.as_ref().map(|it| ObjectId::new("", "Secret", &unit.namespace, &it.secret))
    }
}

/// Whether `binding` is a RoleBinding or ClusterRoleBinding that names the ServiceAccount.
pub fn binds(binding: &Object, account: &ObjectId) -> bool {
    let mut subjects = binding.json()["subjects"].as_array().into_iter().flatten();
    binding.id().group == RBAC
        && subjects.any(|subject| match subject["kind"].as_str() {
            Some("ServiceAccount") => {
                let namespace = subject["namespace"].as_str().unwrap_or(binding.namespace());
                subject["name"] == account.name && namespace == account.namespace
            }
            Some("User") => subject["name"] == format!("system:serviceaccount:{}:{}", account.namespace, account.name),
            Some("Group") => subject["name"] == format!("system:serviceaccounts:{}", account.namespace),
            _ => false,
        })
}

/// The Role or ClusterRole that a binding grants.
pub fn bound_role(binding: &Object) -> Option<ObjectId> {
    let role = &binding.json()["roleRef"];
    let kind = role["kind"].as_str()?;
    Some(ObjectId::new(RBAC, kind, if kind == "Role" { binding.namespace() } else { "" }, role["name"].as_str()?))
}
