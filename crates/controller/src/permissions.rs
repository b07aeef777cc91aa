//! What the controller must be allowed to do, and the remedy when it is not.

use bowline_api::ServedKind;
use bowline_cluster::{Cluster, Error, Permission};
use bowline_manifest::{ObjectId, yaml};
use bowline_plan::Sample;
use futures::future::try_join_all;
use serde_json::{Value, json};

/// Without these it cannot start or report. What it may deploy is a matter for each unit.
pub fn required<'a>(
    namespace: &str,
    watched_namespace: Option<&str>,
    kinds: impl Iterator<Item = &'a ServedKind>,
) -> Vec<Permission> {
    let watched = watched_namespace.unwrap_or_default();
    let on = |verbs: &[&'static str], group: &str, resource: &str, namespace: &str| -> Vec<_> {
        verbs.iter().map(|verb| Permission::new(verb, group, resource, namespace)).collect()
    };
    let mut permissions = on(&["get", "create", "update"], "coordination.k8s.io", "leases", namespace);
    permissions.extend(on(&["get", "list", "watch", "create", "update", "delete"], "", "secrets", namespace));
    permissions.push(Permission { name: "kube-system".into(), ..Permission::new("get", "", "namespaces", "") });
    permissions.push(Permission::new("create", "", "events", watched));
    for kind in kinds {
        permissions.extend(on(&["list", "watch", "patch"], kind.group, kind.plural, watched));
        permissions.push(Permission::new("patch", kind.group, &format!("{}/status", kind.plural), watched));
    }
    permissions
}

/// Those of `permissions` that the account lacks, or with `None`, that this client does.
pub async fn missing(
    cluster: &Cluster,
    account: Option<&ObjectId>,
    permissions: Vec<Permission>,
) -> Result<Option<Sample>, Error> {
    let answers = try_join_all(permissions.iter().map(|permission| cluster.allows(account, permission))).await?;
    Ok(Sample::of(permissions.iter().zip(answers).filter(|(_, is_allowed)| !is_allowed).map(|it| it.0)).non_empty())
}

/// The name says whose it is, so that two installations do not rewrite each other's.
pub fn binding(account: &ObjectId) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": format!("{}-{}", account.name, account.namespace)},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": account.name, "namespace": account.namespace}],
    })
}

/// Logs what this process may not do, and the binding that would let it.
pub(crate) async fn log_missing(cluster: &Cluster, options: &crate::Options, denial: &Error) {
    let required = required(&options.namespace, options.watched_namespace.as_deref(), options.served_kinds());
    let (Ok(user), Ok(Some(missing))) = (cluster.user().await, missing(cluster, None, required).await) else {
        return tracing::error!("a permission is missing: {denial}");
    };
    let remedy = user.service_account().map(|account| {
        format!(
            "; if its role binding names another namespace, correct that, or apply:\n{}",
            yaml::to_string(&binding(&account))
        )
    });
    tracing::error!("{} may not {missing}{}", user.name, remedy.unwrap_or_default().trim_end());
}
