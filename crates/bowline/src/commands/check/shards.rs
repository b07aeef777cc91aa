//! The check that each resource is served by exactly one shard.

use bowline_api::SERVED_KINDS;
use bowline_cluster::{Error, Query};
use bowline_controller::{Lease, Shard};
use bowline_plan::Sample;

use super::Findings;
use crate::output;
use crate::session::Session;

/// `leases` are the live ones of one installation.
pub(super) async fn check(session: &Session, leases: &[&Lease], findings: &mut Findings) -> anyhow::Result<()> {
    let holders: Vec<_> = leases.iter().map(|lease| lease.holder()).collect();
    let Some(holder) = holders.iter().find(|holder| holder.shard.is_some()) else { return Ok(()) };
    let shards: Vec<Shard> =
        holders.iter().filter_map(|holder| holder.shard.as_deref().unwrap_or_default().parse().ok()).collect();
    let (mut unserved, mut contested) = (Vec::new(), Vec::new());
    for kind in SERVED_KINDS.iter().filter(|kind| holder.kinds.contains(&kind.group_kind().to_string())) {
        let query = Query::new(kind.group_kind()).namespace(holder.watched_namespace.as_deref()).metadata_only();
        let listing = async {
            match session.cluster.list(&query).await {
                Err(Error::UnknownKind { .. }) => Ok(Vec::new()),
                listed => listed,
            }
        };
        for resource in session.request(format_args!("list {}", kind.plural), listing).await? {
            match shards.iter().filter(|shard| shard.selects(&resource)).count() {
                0 => unserved.push(resource.id()),
                1 => {}
                _ => contested.push(resource.id()),
            }
        }
    }
    let failed_before = findings.failed;
    if !shards.iter().any(Shard::is_main) {
        findings.fail("no shard that runs selects resources without labels, so none tends what deleted units leave");
    }
    if let Some(unserved) = Sample::of(unserved).non_empty() {
        findings.fail(format_args!("no shard that runs serves {unserved}; start it, or correct their labels"));
    }
    if let Some(contested) = Sample::of(contested).non_empty() {
        findings.fail(format_args!("several shards select {contested}; make their selectors exclusive"));
    }
    if findings.failed == failed_before {
        findings.pass(format_args!("each resource is served by one of {}", output::count(shards.len(), "shard")));
    }
    Ok(())
}
