//! Units that work as a ServiceAccount, and the flags that confine them.

mod deletion;
mod flags;
mod identity;

use bowline_testbed::{Client, Kind, World, eventually};

pub(crate) const ROLE: Kind = Kind("rbac.authorization.k8s.io/v1", "Role");
pub(crate) const ROLE_BINDING: Kind = Kind("rbac.authorization.k8s.io/v1", "RoleBinding");

/// A Role and RoleBinding `NAME` that let the account `NAMESPACE/NAME` do anything with `resources`, where applied.
pub(crate) fn grant(namespace: &str, name: &str, resources: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {name}
rules: [{{apiGroups: ['*'], resources: [{resources}], verbs: ['*']}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {name}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: {name}}}
subjects: [{{kind: ServiceAccount, name: {name}, namespace: {namespace}}}]
---
"
    )
}

/// The ServiceAccount too.
pub(crate) fn account(namespace: &str, name: &str, resources: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n---\n{}",
        grant(namespace, name, resources)
    )
}

/// The server learns of a binding a moment after it is written.
#[track_caller]
pub(crate) fn await_right(cluster: &Client, namespace: &str, name: &str, resource: &str, answer: &str) {
    let user = format!("--as=system:serviceaccount:{namespace}:{name}");
    eventually(&format!("{name} to get the answer {answer} about {resource}"), || {
        cluster.kubectl(&["auth", "can-i", "get", resource, "-n", namespace, &user]).stdout.trim() == answer
    });
}

/// Waits until `bowline get orphans` has a row with all of `parts`.
#[track_caller]
pub(crate) fn await_orphan(world: &World, parts: &[&str]) {
    eventually(&format!("an orphan with {parts:?}"), || {
        let listed = world.bowline(&["get", "orphans"]).stdout;
        if listed.lines().any(|row| parts.iter().all(|part| row.contains(part))) { Ok(()) } else { Err(listed) }
    });
}
