//! What is asked of the cluster about a target as a whole.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bowline_cluster::{Cluster, Scope};
use bowline_dialects::kluctl::{Deployment, FIELD_MANAGER, Identity, Validation};
use bowline_engine::Unit;
use bowline_kluctl::{Capabilities, Filter, KubeVersion, Rendered};
use bowline_manifest::{Diagnostic, ObjectId};
use bowline_plan::command_line::{self, KLUCTL_TARGET};
use bowline_plan::{Ledger, Redactor, State, UnitId};
use tokio::time::Instant;

/// How long a deploy from the command line that seems to be under way is given to end, before its ledger is taken.
const DEPLOY_WAIT: Duration = Duration::from_secs(10);
const DEPLOY_POLL: Duration = Duration::from_millis(250);

/// What charts may know of the cluster.
pub async fn capabilities(cluster: &Cluster) -> Result<Capabilities, String> {
    let (version, catalogue) =
        tokio::try_join!(cluster.server_version(), cluster.catalogue()).map_err(|error| error.to_string())?;
    let kube_version = KubeVersion::parse(&version).map_err(|error| error.to_string())?;
    Ok(Capabilities { kube_version, api_versions: catalogue.api_versions.into_iter().collect() })
}

/// Settles each object's namespace by what the cluster says of its kind.
pub async fn settle(cluster: &Cluster, rendered: Rendered, filter: Filter) -> Result<Deployment, Diagnostic> {
    let objects = rendered.objects().chain(&rendered.hidden.objects).collect::<Vec<_>>();
    let mut namespaced = bowline_engine::namespaced_kinds(cluster, objects).await?;
    if rendered.items.iter().any(|item| !item.delete_objects.is_empty() || !item.wait_objects.is_empty()) {
        let catalogue = cluster.catalogue().await;
        let catalogue =
            catalogue.map_err(|error| Diagnostic::new(format!("cannot read the cluster's kinds: {error}")))?;
        let stored = catalogue.resources.into_iter().filter(|resource| resource.is_stored());
        namespaced.extend(stored.map(|resource| (resource.kind, resource.scope == Scope::Namespaced)));
    }
    Deployment::new(rendered, filter, namespaced)
}

/// `own` is the resource of a project that manages itself, which is not ready before its validation has ended.
pub async fn validate(
    cluster: &Cluster,
    deployment: &Deployment,
    own: Option<&ObjectId>,
    secrets: &Redactor,
) -> Validation {
    let targets = deployment.validated();
    let reads = bowline_engine::read_all(cluster, &targets).await;
    let live = targets.into_iter().zip(reads);
    let live = live.filter_map(|(target, read)| Some((target.id, read.map_err(|it| it.to_string()).transpose()?)));
    deployment.validate(&live.collect::<HashMap<_, _>>(), own, secrets)
}

/// Makes what the command line has deployed of the same target the unit's own. Returns whose it was.
pub async fn take_over(unit: &mut Unit, identity: &Identity, deployment: &Deployment) -> Result<Vec<UnitId>, String> {
    // The resource of a project that manages itself appears while the command line is still deploying the rest.
    let (deadline, is_busy) = (Instant::now() + DEPLOY_WAIT, AtomicBool::new(false));
    let is_ripe = |ledger: &Ledger| {
        let has_intents = ledger.entries.values().any(|entry| matches!(entry.state, State::Intended { .. }));
        let must_wait = has_intents && Instant::now() < deadline;
        is_busy.fetch_or(must_wait, Ordering::Relaxed);
        !must_wait
    };
    let is_asked_for = command_line::is_unit(&unit.ledger().unit);
    // One discriminator may serve deployments with different arguments, which have at most a Namespace in common.
    let overlaps = |ledger: &Ledger| {
        let is_bare = ledger.claims.objects.keys().all(|id| id.is("", "Namespace"));
        deployment
            .objects()
            .any(|it| ledger.claims.objects.contains_key(&it.id) && (is_bare || !it.id.is("", "Namespace")))
    };
    let passes = |predecessor: &UnitId, id: &ObjectId| identity.inherits(predecessor, id, deployment);
    let mut predecessors = Vec::new();
    loop {
        let taken = unit.succeed_in_part(
            KLUCTL_TARGET,
            FIELD_MANAGER,
            |it| identity.continues(it, deployment) && (is_asked_for || overlaps(it)) && is_ripe(it),
            passes,
        );
        predecessors.extend(taken.await.map_err(|error| format!("cannot take over from the command line: {error}"))?);
        if !is_busy.swap(false, Ordering::Relaxed) {
            return Ok(predecessors);
        }
        tokio::time::sleep(DEPLOY_POLL).await;
    }
}
