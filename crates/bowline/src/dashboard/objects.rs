//! A unit's objects with their health, and the ReplicaSets, Jobs and Pods below them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use bowline_cluster::Query;
use bowline_dialects::health_rules;
use bowline_forecast::cluster_of;
use bowline_manifest::{GroupKind, Object, ObjectId, split_api_version};
use bowline_plan::health::{Health, HealthRules};
use bowline_plan::marks::Qualified;
use bowline_web::Board;
use bowline_web::view::{Coverage, Member, Sight, State};
use futures::future::join_all;
use jiff::Timestamp;

use super::follow::{Follower, News};
use super::{records, resources};
use crate::kinds::Kind;
use crate::resource::Resource;
use crate::session::Session;

type KindName = (&'static str, &'static str);

const POD: KindName = ("", "Pod");
const JOB: KindName = ("batch", "Job");
const REPLICA_SET: KindName = ("apps", "ReplicaSet");
const OFFSPRING: [(KindName, &[KindName]); 6] = [
    (("apps", "Deployment"), &[REPLICA_SET, POD]),
    (("apps", "StatefulSet"), &[POD]),
    (("apps", "DaemonSet"), &[POD]),
    (("batch", "CronJob"), &[JOB, POD]),
    (REPLICA_SET, &[POD]),
    (JOB, &[POD]),
];
/// A kind that a unit has in more namespaces is watched across the cluster.
const MOST_NAMESPACES: usize = 10;

/// Each object with its file and line.
type Declared = BTreeMap<ObjectId, Option<String>>;

pub(super) async fn keep(
    session: &Session,
    unit: &ObjectId,
    ledger: Option<&str>,
    board: &Board,
) -> anyhow::Result<()> {
    let kind = Kind::of(unit).with_context(|| format!("{unit} is no unit"))?;
    let resource = session.find(kind, unit).await?.with_context(|| format!("{unit} has been deleted"))?;
    let declared = match ledger {
        Some(namespace) => {
            let ledgers = records::load(session, unit, namespace).await?;
            let entries = ledgers.iter().flat_map(|it| &it.entries).filter(|(_, it)| records::is_member(&it.state));
            entries.map(|(id, entry)| (id.clone(), entry.origin.clone())).collect()
        }
        None => resource.inventory(session).await?.into_iter().map(|id| (id, None)).collect(),
    };
    let tree = Tree { board, declared, rules: health_rules(&resource.object), offspring: RefCell::default() };
    // This cluster may have objects of the same names.
    if cluster_of(&resource.object).is_some() {
        tree.declared.keys().for_each(|id| tree.show(id, (State::Unknown, "it is in a remote cluster".into())));
        return Ok(());
    }
    join_all(scopes(&tree.declared).iter().map(|scope| tree.keep(session, scope))).await;
    Ok(())
}

/// What one watch covers. An empty namespace stands for all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    kind: GroupKind,
    namespace: String,
    /// Set if only one object is wanted, which is all that a role may allow.
    only: Option<ObjectId>,
}

impl Scope {
    fn covers(&self, id: &ObjectId) -> bool {
        id.is(&self.kind.group, &self.kind.kind) && (self.namespace.is_empty() || self.namespace == id.namespace)
    }

    fn query(&self, rules: &HealthRules) -> Query {
        let all = || Query::new(self.kind.clone()).namespace(self.namespace.as_str());
        let query = self.only.as_ref().map_or_else(all, Query::object);
        if is_data(&self.kind) && !rules.is_custom(&self.kind) { query.metadata_only() } else { query }
    }
}

fn is_data(kind: &GroupKind) -> bool {
    kind.group.is_empty() && ["Secret", "ConfigMap"].contains(&kind.kind.as_str())
}

fn scopes(declared: &Declared) -> Vec<Scope> {
    let mut kinds = BTreeMap::<GroupKind, BTreeMap<&str, Option<&ObjectId>>>::new();
    for id in declared.keys() {
        kinds.entry(id.group_kind()).or_default().entry(&id.namespace).and_modify(|it| *it = None).or_insert(Some(id));
        let offspring = OFFSPRING.iter().filter(|((group, kind), _)| id.is(group, kind)).flat_map(|(_, it)| *it);
        for (group, kind) in offspring {
            kinds.entry(GroupKind::new(*group, *kind)).or_default().insert(&id.namespace, None);
        }
    }
    let mut scopes = Vec::new();
    for (kind, mut places) in kinds {
        if places.len() > MOST_NAMESPACES {
            places = [("", None)].into();
        }
        let scope = |(namespace, only): (&str, Option<&ObjectId>)| Scope {
            kind: kind.clone(),
            namespace: namespace.to_owned(),
            only: only.cloned(),
        };
        scopes.extend(places.into_iter().map(scope));
    }
    scopes
}

type Verdict = (State, String);

struct Tree<'a> {
    board: &'a Board,
    declared: Declared,
    rules: HealthRules,
    /// Everything seen that has an owner, since an object's owner may be seen after it.
    offspring: RefCell<BTreeMap<ObjectId, (ObjectId, Verdict)>>,
}

impl Tree<'_> {
    async fn keep(&self, session: &Session, scope: &Scope) {
        let (mut follower, mut present) =
            (Follower::new(&session.cluster, scope.query(&self.rules), None), BTreeSet::new());
        while let Some(news) = follower.next().await {
            match news {
                News::Changed(object) if self.declared.contains_key(&object.id()) => {
                    present.insert(object.id());
                    self.show(&object.id(), judge(object, &self.rules));
                }
                News::Changed(object) => self.note_offspring(object),
                News::Gone(id) if present.remove(&id) => self.show(&id, missing()),
                News::Gone(id) => self.drop_offspring(&id),
                News::Sight(sight) => self.note_sight(scope, sight, &present),
            }
        }
    }

    fn note_sight(&self, scope: &Scope, sight: Sight, present: &BTreeSet<ObjectId>) {
        let verdict = match &sight {
            Sight::Forbidden(_) => (State::Forbidden, "you may not watch it".into()),
            Sight::Loading | Sight::Down(_) => (State::Unknown, String::new()),
            Sight::Live | Sight::Narrowed(_) | Sight::Absent => missing(),
        };
        let unseen = self.declared.keys().filter(|id| scope.covers(id) && !present.contains(id));
        unseen.for_each(|id| self.show(id, verdict.clone()));
        let key = format!("{} in {}", scope.kind, scope.namespace);
        self.board.put(&key, Coverage { what: scope.kind.kind.clone(), sight });
    }

    fn show(&self, id: &ObjectId, (state, message): Verdict) {
        let origin = self.declared.get(id).cloned().flatten();
        self.board.put(&Qualified(id).to_string(), Member { id: id.clone(), owner: None, state, message, origin });
    }

    fn note_offspring(&self, object: Object) {
        let id = object.id();
        let is_retired = id.is(REPLICA_SET.0, REPLICA_SET.1)
            && object.json()["spec"]["replicas"] == 0
            && object.json()["status"]["replicas"] == 0;
        let Some(owner) = owner_of(&object).filter(|_| !is_retired) else { return self.drop_offspring(&id) };
        let earlier = self.offspring.borrow_mut().insert(id.clone(), (owner, judge(object, &HealthRules::default())));
        self.publish(&id);
        if earlier.is_none() {
            self.children_of(&id).iter().for_each(|child| self.publish(child));
        }
    }

    fn drop_offspring(&self, id: &ObjectId) {
        if self.offspring.borrow_mut().remove(id).is_some() {
            self.publish(id);
            self.children_of(id).iter().for_each(|child| self.publish(child));
        }
    }

    fn children_of(&self, id: &ObjectId) -> Vec<ObjectId> {
        if id.is(POD.0, POD.1) {
            return Vec::new();
        }
        self.offspring.borrow().iter().filter(|(_, (owner, _))| owner == id).map(|(child, _)| child.clone()).collect()
    }

    /// Shows an object if its owner, or its owner's, is the unit's.
    fn publish(&self, id: &ObjectId) {
        let (offspring, key) = (self.offspring.borrow(), Qualified(id).to_string());
        let is_ours = |owner: &ObjectId| {
            self.declared.contains_key(owner)
                || offspring.get(owner).is_some_and(|it| self.declared.contains_key(&it.0))
        };
        match offspring.get(id).filter(|(owner, _)| is_ours(owner)).cloned() {
            Some((owner, (state, message))) => {
                self.board.put(&key, Member { id: id.clone(), owner: Some(owner), state, message, origin: None });
            }
            None => self.board.remove(&key),
        }
    }
}

fn missing() -> Verdict {
    (State::Missing, "it is not in the cluster".into())
}

fn owner_of(object: &Object) -> Option<ObjectId> {
    let owner = object.json()["metadata"]["ownerReferences"].as_array()?.iter().find(|it| it["controller"] == true)?;
    let text = |field: &str| owner[field].as_str().unwrap_or_default();
    Some(ObjectId::new(split_api_version(text("apiVersion")).0, text("kind"), object.namespace(), text("name")))
}

fn judge(object: Object, rules: &HealthRules) -> Verdict {
    if let Some(kind) = Kind::of(&object.id()) {
        let described = resources::describe(&Resource { kind, object });
        return (described.state, if described.state == State::Ready { String::new() } else { described.message });
    }
    // The error of a rule may quote the data that it has read.
    let safe = |reason| if is_data(&object.id().group_kind()) { "by the unit's own rule".into() } else { reason };
    match rules.assess(&object, Timestamp::now()) {
        Health::Current => (State::Ready, String::new()),
        Health::InProgress(_) if object.is_terminating() => (State::Deleting, String::new()),
        Health::InProgress(reason) => (State::Progressing, safe(reason)),
        Health::Failed(reason) => (State::Failed, safe(reason)),
    }
}
