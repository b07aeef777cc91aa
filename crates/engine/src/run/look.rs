//! Listing what a deletion would take with it. A listing that fails holds the deletion.
//!
//! The unit lists as itself. Where its account may not, whoever impersonates it does, and all that the unit learns is
//! whether the deletion may go ahead.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bowline_cluster::{Catalogue, Cluster, Error, Query, Scope};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::access::bound_role;
use bowline_plan::guards::{
    Look, crd_instances, is_bound_claim, may_own_claims, namespace_contents, owners, volume_claims,
};
use bowline_plan::{Hold, Target};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::{Run, in_parallel, read_live};

/// For the UID of each object that owns bound volume claims at any remove, those claims.
type Dependents = HashMap<String, Vec<ObjectId>>;

type Listing = OnceCell<Result<Dependents, Error>>;

/// What serves all the deletions of one run.
#[derive(Default)]
pub(super) struct Cache {
    as_unit: Listings,
    as_impersonator: Listings,
    /// By namespace; the empty one stands for all, and has the ClusterRoleBindings too.
    bindings: Mutex<HashMap<String, Arc<OnceCell<Vec<Object>>>>>,
}

/// One identity's look at the cluster.
struct Looker<'a> {
    cluster: &'a Cluster,
    looks: &'a Listings,
    /// In a preview, the UIDs of what would have been deleted by now.
    gone: &'a HashSet<String>,
}

#[derive(Default)]
struct Listings {
    catalogue: OnceCell<Catalogue>,
    /// By namespace; the empty one stands for all.
    dependents: Mutex<HashMap<String, Arc<Listing>>>,
}

const RBAC: &str = "rbac.authorization.k8s.io";

fn claim_kind() -> GroupKind {
    GroupKind::new("", "PersistentVolumeClaim")
}

impl Run<'_> {
    pub(super) async fn look_before_deleting(&self, live: &Object) -> Option<Hold> {
        self.look(live).await.unwrap_or_else(|error| Some(Hold::Unverified { cause: error.to_string() }))
    }

    async fn look(&self, live: &Object) -> Result<Option<Hold>, Error> {
        let (bindings, ledger) = (self.bindings_of(live).await?, self.account.ledger());
        if let Some(hold) = self.engine.read(|registry| registry.credentials_hold(&ledger, live, &bindings)) {
            return Ok(Some(hold));
        }
        let has_account = ledger.access.account.is_some();
        drop(ledger);
        let gone = &self.foresight.as_ref().map(|it| it.gone.lock().clone()).unwrap_or_default();
        let denial = match (Looker { cluster: self.cluster(), looks: &self.looks.as_unit, gone }).look(live).await {
            Err(error) if error.is_denied() && self.is_confined() => error,
            found => return found,
        };
        if has_account {
            match (Looker { cluster: &self.link.site.cluster, looks: &self.looks.as_impersonator, gone })
                .look(live)
                .await
            {
                Ok(hold) => return Ok(hold.map(|_| Hold::Unseen)),
                Err(error) if error.is_denied() => {}
                Err(_) => return Err(denial),
            }
        }
        if Look::for_deleting(live) == Look::Dependents && !may_own_claims(live) { Ok(None) } else { Err(denial) }
    }

    /// The bindings that grant `live`, if it is a role that a unit could depend on.
    async fn bindings_of(&self, live: &Object) -> Result<Vec<Object>, Error> {
        let id = live.id();
        if !(id.is(RBAC, "Role") || id.is(RBAC, "ClusterRole")) || !self.engine.read(|it| it.has_accounts()) {
            return Ok(Vec::new());
        }
        let list = async || {
            let mut bindings = Vec::new();
            for kind in ["RoleBinding"].into_iter().chain(id.namespace.is_empty().then_some("ClusterRoleBinding")) {
                match self.cluster().list(&Query::new(GroupKind::new(RBAC, kind)).namespace(live.namespace())).await {
                    Err(error) if error.is_denied() => {}
                    listed => bindings.extend(listed?),
                }
            }
            Ok::<_, Error>(bindings)
        };
        let cell = self.looks.bindings.lock().entry(id.namespace.clone()).or_default().clone();
        let bindings = cell.get_or_try_init(list).await?;
        Ok(bindings.iter().filter(|binding| bound_role(binding).as_ref() == Some(&id)).cloned().collect())
    }
}

impl Looker<'_> {
    async fn look(&self, live: &Object) -> Result<Option<Hold>, Error> {
        match Look::for_deleting(live) {
            Look::Namespace => self.look_into_namespace(live.name()).await,
            Look::Instances(kind) => self.look_for_instances(kind).await,
            Look::Dependents => self.look_for_dependents(live).await,
        }
    }

    async fn look_into_namespace(&self, namespace: &str) -> Result<Option<Hold>, Error> {
        let catalogue = self.looks.catalogue.get_or_try_init(|| self.cluster.catalogue()).await?;
        if let Some((group, error)) = catalogue.failures.first() {
            return Ok(Some(Hold::Unverified { cause: format!("the API group {group} does not answer: {error}") }));
        }
        let stored = catalogue.resources.iter().filter(|it| it.scope == Scope::Namespaced && it.is_stored());
        let queries: Vec<_> = (stored.filter(|resource| resource.kind.kind != "Event"))
            .map(|resource| {
                let query = Query::new(resource.kind.clone()).namespace(namespace);
                if resource.kind == claim_kind() { query } else { query.metadata_only() }
            })
            .collect();
        let mut contents = Vec::new();
        for listed in in_parallel(queries.iter().map(|query| self.cluster.list(query)).collect()).await {
            match listed {
                Err(Error::UnknownKind { kind, .. }) if self.cluster.is_kind_removed(&kind).await? => {}
                listed => contents.extend(listed?),
            }
        }
        contents.retain(|object| !self.gone.contains(object.uid()));

        let mut outside_owners = BTreeSet::new();
        let is_outside = |id: &ObjectId| {
            catalogue.resources.iter().any(|it| it.scope == Scope::Cluster && it.kind == id.group_kind())
        };
        let references: BTreeSet<_> = contents.iter().flat_map(owners).filter(|(id, _)| is_outside(id)).collect();
        for (id, uid) in references {
            let is_this_namespace = id.is("", "Namespace") && id.name == namespace;
            let owner = self.cluster.get(&id).await?;
            if !is_this_namespace && owner.is_some_and(|owner| owner.uid() == uid && !owner.is_terminating()) {
                outside_owners.insert(uid.to_owned());
            }
        }
        Ok(namespace_contents(&contents, &outside_owners))
    }

    async fn look_for_instances(&self, kind: GroupKind) -> Result<Option<Hold>, Error> {
        let mut instances = self.cluster.list(&Query::new(kind).metadata_only()).await?;
        instances.retain(|instance| !self.gone.contains(instance.uid()));
        Ok(crd_instances(&instances))
    }

    async fn look_for_dependents(&self, live: &Object) -> Result<Option<Hold>, Error> {
        let cell = self.looks.dependents.lock().entry(live.namespace().to_owned()).or_default().clone();
        let dependents =
            cell.get_or_init(|| self.list_dependents(live.namespace())).await.as_ref().map_err(Error::clone)?;
        Ok(volume_claims(dependents.get(live.uid()).into_iter().flatten()))
    }

    async fn list_dependents(&self, namespace: &str) -> Result<Dependents, Error> {
        let mut dependents = Dependents::new();
        let mut parents = HashMap::<String, Vec<(ObjectId, String)>>::new();
        let owned_by = |object: &Object| owners(object).map(|(id, uid)| (id, uid.to_owned())).collect::<Vec<_>>();
        let claims = self.cluster.list(&Query::new(claim_kind()).namespace(namespace)).await?;
        for claim in claims.iter().filter(|claim| is_bound_claim(claim)) {
            let (mut ancestors, mut seen) = (owned_by(claim), BTreeSet::new());
            while let Some((id, uid)) = ancestors.pop() {
                if !seen.insert(uid.clone()) {
                    continue;
                }
                dependents.entry(uid.clone()).or_default().push(claim.id());
                if !parents.contains_key(&uid) {
                    let owner = read_live(self.cluster, &Target { id, version: None }).await?;
                    parents.insert(
                        uid.clone(),
                        owner.filter(|it| it.uid() == uid).as_ref().map(owned_by).unwrap_or_default(),
                    );
                }
                ancestors.extend(parents.get(&uid).into_iter().flatten().cloned());
            }
        }
        Ok(dependents)
    }
}
