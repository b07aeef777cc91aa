//! What the cluster still needs of the installation that a bootstrap replaces, such as Flux's.

use std::collections::BTreeSet;

use bowline_api::{ServedKind, defined_kinds};
use bowline_controller::rivals::words;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::access::{binds, bound_role};

use crate::commands::adopt::list_kind;
use crate::session::Session;

/// The resources in the controller's namespace, any of which may name an account of the installation.
pub(super) async fn account_users(session: &Session) -> anyhow::Result<Vec<Object>> {
    let mut users = Vec::new();
    for kind in defined_kinds() {
        users.extend(list_kind(session, kind.group, kind.kind, Some(&session.namespace)).await?);
    }
    Ok(users)
}

/// Of `former`: the accounts that `users` name, with their rights, and the roles that let tenants edit resources.
pub(super) fn still_needed<'a>(
    former: &[Object],
    installation: &[Object],
    users: impl Iterator<Item = &'a Object>,
) -> Vec<Object> {
    let replaced: BTreeSet<_> = installation.iter().map(Object::id).collect();
    let former: Vec<_> = former.iter().filter(|object| !replaced.contains(&object.id())).collect();
    let named: BTreeSet<_> = users.flat_map(accounts_named_by).collect();
    let accounts: Vec<_> = former.iter().map(|object| object.id()).filter(|id| named.contains(id)).collect();
    let is_binding = |object: &Object| accounts.iter().any(|account| binds(object, account));
    let roles: Vec<_> = former.iter().filter(|object| is_binding(object)).filter_map(|it| bound_role(it)).collect();
    let is_needed = |object: &&Object| {
        let is_aggregated = ["admin", "edit", "view"]
            .iter()
            .any(|role| object.label(&format!("rbac.authorization.k8s.io/aggregate-to-{role}")) == Some("true"));
        is_aggregated || is_binding(object) || accounts.contains(&object.id()) || roles.contains(&object.id())
    };
    former.iter().copied().filter(is_needed).cloned().collect()
}

/// A resource names its own, and the controller's Deployment the default.
fn accounts_named_by(object: &Object) -> Vec<ObjectId> {
    let spec = &object.json()["spec"];
    let own = spec["serviceAccountName"].as_str().filter(|_| ServedKind::of(&object.id()).is_some());
    let flags = words(&spec["template"]["spec"]["containers"][0]);
    let defaults = flags.iter().filter_map(|flag| flag.strip_prefix("--default-service-account="));
    own.into_iter().chain(defaults).map(|name| ObjectId::new("", "ServiceAccount", object.namespace(), name)).collect()
}
