//! Settling each rendered object's identity, which depends on whether its kind has namespaces.

use std::collections::HashMap;
use std::sync::Arc;

use bowline_cluster::{Cluster, Error, Scope};
use bowline_manifest::{Diagnostic, GroupKind, Object};
use bowline_plan::Desired;
use bowline_plan::guards::crd_kind;

pub(super) struct Identified {
    pub(super) objects: Vec<Arc<Desired>>,
    /// Some kind is unknown so far, so its objects are taken as written.
    pub(super) provisional: bool,
}

pub(super) async fn identify(cluster: &Cluster, objects: Vec<Object>) -> Result<Identified, Diagnostic> {
    let scopes = scopes(cluster, objects.iter().collect()).await?;
    let identified = Desired::settle(objects, |kind| Some(scopes.get(kind).copied()?? == Scope::Namespaced))?;
    Ok(Identified { objects: identified, provisional: scopes.values().any(Option::is_none) })
}

pub(super) async fn scopes(
    cluster: &Cluster,
    objects: Vec<&Object>,
) -> Result<HashMap<GroupKind, Option<Scope>>, Diagnostic> {
    let defined = objects.iter().filter_map(|object| {
        let scope = if object.json()["spec"]["scope"] == "Cluster" { Scope::Cluster } else { Scope::Namespaced };
        Some((crd_kind(object)?, scope))
    });
    let defined: HashMap<_, _> = defined.collect();
    let mut scopes = HashMap::new();
    for object in objects {
        let kind = object.id().group_kind();
        if scopes.contains_key(&kind) {
            continue;
        }
        // The server's word comes first: a CRD's scope cannot change, and the ledger has gone by it.
        let scope = match cluster.resource(&kind, None).await {
            Ok(resource) => Some(resource.scope),
            Err(Error::UnknownKind { .. }) => defined.get(&kind).copied(),
            Err(error) => {
                let message = format!("{}: cannot look up the kind {kind}: {error}", object.id());
                return Err(Diagnostic::new(message).at(object.origin().cloned()));
            }
        };
        scopes.insert(kind, scope);
    }
    Ok(scopes)
}
