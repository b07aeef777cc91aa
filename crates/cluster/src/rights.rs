//! Asking the server what an identity may do.

use std::fmt;

use bowline_manifest::ObjectId;
use http::Method;
use serde_json::json;

use crate::transport::Call;
use crate::{Cluster, Error, Scope};

/// Empty fields stand for all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permission {
    pub verb: &'static str,
    pub group: String,
    /// The plural, and after a slash the subresource.
    pub resource: String,
    pub namespace: String,
    pub name: String,
}

impl Permission {
    pub fn new(verb: &'static str, group: &str, resource: &str, namespace: &str) -> Self {
        Self { verb, group: group.into(), resource: resource.into(), namespace: namespace.into(), name: String::new() }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        if !self.group.is_empty() {
            write!(f, " ({})", self.group)?;
        }
        if !self.name.is_empty() {
            write!(f, " named {}", self.name)?;
        }
        if self.namespace.is_empty() { Ok(()) } else { write!(f, " in namespace {}", self.namespace) }
    }
}

impl Cluster {
    /// Whether this client may apply the object, or with an empty name, all of its kind in its namespace.
    pub async fn may_apply(&self, id: &ObjectId) -> Result<bool, Error> {
        let resource = self.resource(&id.group_kind(), None).await?;
        let namespace = match resource.scope {
            Scope::Namespaced => id.namespace.as_str(),
            // The server authorises a request about a Namespace as one made in it.
            Scope::Cluster if id.is("", "Namespace") => &id.name,
            Scope::Cluster => "",
        };
        let permission = Permission::new("patch", &id.group, &resource.plural, namespace);
        self.allows(None, &Permission { name: id.name.clone(), ..permission }).await
    }

    pub async fn may_apply_anything(&self) -> Result<bool, Error> {
        self.allows(None, &Permission::new("patch", "*", "*", "")).await
    }

    /// Whether a ServiceAccount has the permission, or with `None`, this client.
    pub async fn allows(&self, account: Option<&ObjectId>, permission: &Permission) -> Result<bool, Error> {
        let Permission { verb, group, resource, namespace, name } = permission;
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let mut spec = json!({"resourceAttributes": {
            "verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace, "name": name,
        }});
        let kind = if account.is_some() { "SubjectAccessReview" } else { "SelfSubjectAccessReview" };
        if let Some(ObjectId { namespace, name, .. }) = account {
            spec["user"] = format!("system:serviceaccount:{namespace}:{name}").into();
            spec["groups"] = json!([
                "system:authenticated",
                "system:serviceaccounts",
                format!("system:serviceaccounts:{namespace}")
            ]);
        }
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": kind, "spec": spec});
        let path = format!("/apis/authorization.k8s.io/v1/{}s", kind.to_lowercase());
        let call = Call::new(Method::POST, path).body("application/json", &review);
        Ok(self.transport.json(&call).await?["status"]["allowed"] == true)
    }
}
