//! Deleting what has been approved in a command-line unit's ledger, which no controller would do.

use std::time::Duration;

use bowline_cluster::Cluster;
use bowline_plan::health::HealthRules;
use bowline_plan::{Await, Cause, Conventions, Delete, Disposal, Edge, Graph, Step, Target, UnitId, Until};

use super::Local;
use crate::output;

/// An object that is to be recreated stays until the next deploy, which alone has its manifest.
pub(crate) async fn delete_approved(cluster: &Cluster, unit: &UnitId, limit: Duration) -> anyhow::Result<()> {
    let mut local = Local::open(cluster, unit.clone(), None, None).await?;
    let ledger = local.ledger();
    let approved = ledger.unwanted().filter(|(_, entry)| entry.approved);
    let targets = approved.map(|(id, entry)| Target { id: id.clone(), version: Some(entry.version.clone()) });
    let (containers, others): (Vec<_>, Vec<_>) =
        targets.partition(|target| matches!(target.id.kind.as_str(), "Namespace" | "CustomResourceDefinition"));

    let mut graph = Graph::new(Conventions { field_manager: "bowline", ..Default::default() }, HealthRules::default());
    let mut after = Vec::new();
    for targets in [others, containers] {
        let delete = |it: &Target| Step::Delete(Delete { id: it.id.clone(), cause: Cause::Unwanted(Disposal::Delete) });
        let deleted = graph.add_stage(targets.iter().map(delete), &after);
        let wait = Step::Await(Await { targets, until: Until::Gone(limit) });
        after = vec![Edge::After(graph.add(wait, [Edge::After(deleted)]))];
    }
    local.unit.execute(&graph, &local.options).await.failures.iter().for_each(output::failure);
    Ok(())
}
