//! What a deletion would take with it, judged from listings that the executor makes just before.

use std::collections::BTreeSet;

use bowline_manifest::{GroupKind, Object, ObjectId, split_api_version};

use crate::marks::is_guard_off;
use crate::{Hold, Sample};

/// The look at the cluster that a deletion needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Look {
    /// Everything in the namespace.
    Namespace,
    /// Every object of the kind that a CRD defines.
    Instances(GroupKind),
    /// The volume claims that the object owns, at any remove.
    Dependents,
}

impl Look {
    pub fn for_deleting(live: &Object) -> Self {
        match crd_kind(live) {
            Some(kind) => Self::Instances(kind),
            None if live.id().is("", "Namespace") => Self::Namespace,
            None => Self::Dependents,
        }
    }
}

/// The kind that a CustomResourceDefinition defines; `None` for any other object.
pub fn crd_kind(object: &Object) -> Option<GroupKind> {
    let spec = &object.json()["spec"];
    let is_definition = object.kind() == "CustomResourceDefinition" && object.id().group == "apiextensions.k8s.io";
    is_definition.then_some(GroupKind::new(spec["group"].as_str()?, spec["names"]["kind"].as_str()?))
}

/// The identity and UID of each owner. A cluster-scoped owner has the object's namespace here, which is ignored.
pub fn owners(object: &Object) -> impl Iterator<Item = (ObjectId, &str)> {
    object.json()["metadata"]["ownerReferences"].as_array().into_iter().flatten().filter_map(|owner| {
        let group = split_api_version(owner["apiVersion"].as_str()?).0;
        let id = ObjectId::new(group, owner["kind"].as_str()?, object.namespace(), owner["name"].as_str()?);
        Some((id, owner["uid"].as_str()?))
    })
}

/// A claim with a volume that is meant to last. A Pod's own ephemeral volume is not one.
pub fn is_bound_claim(object: &Object) -> bool {
    object.id().is("", "PersistentVolumeClaim")
        && object.json()["spec"]["volumeName"].as_str().is_some_and(|volume| !volume.is_empty())
        && !object.is_terminating()
        && !is_guard_off(object)
        && !owners(object).any(|(owner, _)| owner.is("", "Pod"))
}

/// For when nobody may list volume claims: whether Kubernetes or an operator may have made the object an owner of one.
pub fn may_own_claims(live: &Object) -> bool {
    let id = live.id();
    let is_built_in = !id.group.contains('.') || id.group.ends_with(".k8s.io");
    let retention = &live.json()["spec"]["persistentVolumeClaimRetentionPolicy"];
    !is_built_in || (id.is("apps", "StatefulSet") && retention["whenDeleted"] == "Delete")
}

pub fn volume_claims<'a>(claims: impl IntoIterator<Item = &'a ObjectId>) -> Option<Hold> {
    Sample::of(claims).non_empty().map(|objects| Hold::VolumeClaims { objects })
}

/// Judges a Namespace by what is left in it once the unit's own deletions there have been made.
///
/// `outside_owners` has the UIDs of the cluster-scoped owners that are staying. An object with any other owner is
/// judged by that owner: either it is listed too, or it has gone and the garbage collector will follow.
pub fn namespace_contents(contents: &[Object], outside_owners: &BTreeSet<String>) -> Option<Hold> {
    let claims: Vec<_> = contents.iter().filter(|object| is_bound_claim(object)).map(Object::id).collect();
    let is_foreign = |object: &&Object| {
        let mut owners = owners(object).peekable();
        let is_independent = owners.peek().is_none() || owners.any(|(_, uid)| outside_owners.contains(uid));
        is_independent && !object.is_terminating() && !is_furniture(object)
    };
    let foreign = || Sample::of(contents.iter().filter(is_foreign).map(Object::id)).non_empty();
    volume_claims(&claims).or_else(|| foreign().map(|objects| Hold::Contents { objects }))
}

/// Judges a CRD by the instances that are left once the unit's own have been deleted.
pub fn crd_instances(instances: &[Object]) -> Option<Hold> {
    let staying = instances.iter().filter(|instance| !instance.is_terminating()).map(Object::id);
    Sample::of(staying).non_empty().map(|objects| Hold::Instances { objects })
}

/// What Kubernetes puts in a namespace by itself, or derives from another object without naming an owner.
fn is_furniture(object: &Object) -> bool {
    let id = object.id();
    match (id.group.as_str(), id.kind.as_str()) {
        ("" | "events.k8s.io", "Event") => true,
        ("", "ServiceAccount") => id.name == "default",
        ("", "ConfigMap") => id.name == "kube-root-ca.crt",
        ("", "Endpoints") => object.label("endpoints.kubernetes.io/managed-by").is_some(),
        ("", "Secret") => object.annotation("kubernetes.io/service-account.uid").is_some(),
        _ => false,
    }
}
