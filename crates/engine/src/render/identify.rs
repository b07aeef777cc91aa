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
    let mut seen = HashMap::new();
    let mut identified = Vec::with_capacity(objects.len());
    for mut object in objects {
        let problem = |message: String| Diagnostic::new(message).at(object.origin().cloned());
        match scopes.get(&object.id().group_kind()).copied().flatten() {
            Some(Scope::Cluster) => object.set_metadata("namespace", None),
            Some(Scope::Namespaced) if object.namespace().is_empty() => {
                let hint = "set metadata.namespace, or give the unit a target namespace";
                return Err(problem(format!("{}: namespace not specified", object.id())).with_hint(hint));
            }
            _ => {}
        }
        let desired = Desired::new(object);
        if let Some(first) = seen.insert(desired.id.clone(), desired.origin()) {
            let message = format!("{} is also declared in {}", desired.id, first.unwrap_or_else(|| "this unit".into()));
            let hint = "its kind has no namespaces, so the two are one object; remove one";
            return Err(Diagnostic::new(message).at(desired.object.origin().cloned()).with_hint(hint));
        }
        identified.push(desired);
    }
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
