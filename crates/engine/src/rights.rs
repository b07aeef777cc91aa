//! Which of a unit's claims its identity could carry out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use bowline_cluster::Cluster;
use bowline_manifest::ObjectId;
use bowline_plan::Graph;
use parking_lot::Mutex;

use crate::run::in_parallel;

const SHARED_FOR: Duration = Duration::from_secs(2);

/// What was found of accounts a moment ago. Units that arrive together need not all ask the same.
#[derive(Default)]
pub(crate) struct Grants {
    accounts: Recent<ObjectId>,
    /// An account, and a kind in a namespace as an identity without a name.
    rights: Recent<(ObjectId, ObjectId)>,
}

impl Grants {
    /// Whether the account is known not to exist.
    pub(crate) async fn is_missing(&self, cluster: &Cluster, account: &ObjectId) -> bool {
        if self.accounts.has(account) {
            return false;
        }
        let answer = cluster.get(account).await;
        answer.iter().flatten().for_each(|_| self.accounts.note(account.clone()));
        answer == Ok(None)
    }

    pub(crate) fn cover(&self, account: &ObjectId, graph: &Graph) -> bool {
        graph.applies().all(|step| self.rights.has(&(account.clone(), group_of(&step.desired.id))))
    }
}

struct Recent<T>(Mutex<BTreeMap<T, Instant>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Ord> Recent<T> {
    fn has(&self, fact: &T) -> bool {
        self.0.lock().get(fact).is_some_and(|found| found.elapsed() < SHARED_FOR)
    }

    fn note(&self, fact: T) {
        let mut facts = self.0.lock();
        facts.retain(|_, found| found.elapsed() < SHARED_FOR);
        facts.insert(fact, Instant::now());
    }
}

fn group_of(id: &ObjectId) -> ObjectId {
    ObjectId { name: if id.is("", "Namespace") { id.name.clone() } else { String::new() }, ..id.clone() }
}

/// The graph's objects that `cluster`'s identity may not write.
///
/// Rights are asked for by kind and namespace. Only an object that `is_in_a_ledger` is worth a question of its own, and
/// where the server gives no answer, only one that the unit `holds` keeps its claim.
pub(crate) async fn denied(
    cluster: &Cluster,
    graph: &Graph,
    shared: Option<(&Grants, &ObjectId)>,
    holds: impl Fn(&ObjectId) -> bool,
    is_in_a_ledger: impl Fn(&ObjectId) -> bool,
) -> BTreeSet<ObjectId> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for id in graph.applies().map(|step| &step.desired.id) {
        groups.entry(group_of(id)).or_default().push(id);
    }
    let answers = match cluster.may_apply_anything().await {
        Ok(true) => vec![Ok(true); groups.len()],
        _ => in_parallel(groups.keys().map(|group| cluster.may_apply(group)).collect()).await,
    };
    for (group, _) in groups.keys().zip(&answers).filter(|(_, answer)| **answer == Ok(true)) {
        shared.into_iter().for_each(|(grants, account)| grants.rights.note((account.clone(), group.clone())));
    }
    let (mut denied, mut doubtful) = (BTreeSet::new(), Vec::new());
    for (members, answer) in groups.values().zip(answers).filter(|(_, answer)| *answer != Ok(true)) {
        for id in members.iter().copied().filter(|id| answer.is_ok() || !holds(id)) {
            if answer.is_ok() && is_in_a_ledger(id) {
                doubtful.push(id);
            } else {
                denied.insert(id.clone());
            }
        }
    }
    let answers = in_parallel(doubtful.iter().map(|id| cluster.may_apply(id)).collect()).await;
    let refused =
        doubtful.into_iter().zip(answers).filter(|(id, answer)| !answer.clone().unwrap_or_else(|_| holds(id)));
    denied.extend(refused.map(|(id, _)| id.clone()));
    denied
}
