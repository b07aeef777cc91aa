//! Which of a unit's claims its identity could carry out.

use std::collections::{BTreeMap, BTreeSet};

use bowline_cluster::Cluster;
use bowline_manifest::ObjectId;
use bowline_plan::Graph;

use crate::run::in_parallel;

/// The graph's objects that `cluster`'s identity may not write.
///
/// Rights are asked for by kind and namespace. Only an object that `is_in_a_ledger` is worth a question of its own, and
/// where the server gives no answer, only one that the unit `holds` keeps its claim.
pub(crate) async fn denied(
    cluster: &Cluster,
    graph: &Graph,
    holds: impl Fn(&ObjectId) -> bool,
    is_in_a_ledger: impl Fn(&ObjectId) -> bool,
) -> BTreeSet<ObjectId> {
    if cluster.may_apply_anything().await == Ok(true) {
        return BTreeSet::new();
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for id in graph.applies().map(|step| &step.desired.id) {
        let name = if id.is("", "Namespace") { id.name.clone() } else { String::new() };
        groups.entry(ObjectId { name, ..id.clone() }).or_default().push(id);
    }
    let answers = in_parallel(groups.keys().map(|group| cluster.may_apply(group)).collect()).await;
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
