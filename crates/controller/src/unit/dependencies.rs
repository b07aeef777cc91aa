//! Whether what a unit depends on is ready at the commit that is being rolled out.

use std::sync::Arc;

use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_api::{APP, HELM_RELEASE, ServedKind, app};
use bowline_cluster::Scope;
use bowline_dialects::flux::{self, Gate, Problem, Requirement, Subject};
use bowline_dialects::kluctl_deployment::{self, Group};
use bowline_dialects::rollback;
use bowline_engine::Unit;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::Health;
use bowline_plan::registry::{Edition, Phase, UNIT_ELSEWHERE};
use bowline_plan::{Graph, Outcome, UnitId};

use super::Task;
use crate::hub::Hub;
use crate::source::Offer;

pub(crate) struct Blocked {
    pub(crate) problem: Problem,
    pub(crate) message: String,
    /// Nothing will wake the unit when the cause has gone.
    pub(crate) needs_polling: bool,
}

impl Blocked {
    fn on(subject: &dyn std::fmt::Display, why: &str) -> Self {
        Self { problem: Problem::Dependency, message: format!("dependency '{subject}' {why}"), needs_polling: false }
    }

    fn polling(self) -> Self {
        Self { needs_polling: true, ..self }
    }
}

/// Expressions may break a cycle on purpose, as when two units each wait for a label on the other.
pub(crate) fn check_for_cycle(task: &Task, requirements: &[Requirement]) -> Result<(), Blocked> {
    let is_plain = requirements.iter().any(|requirement| requirement.test.is_none());
    if is_plain { refuse_cycle(&task.hub, &task.id) } else { Ok(()) }
}

/// `edition` is what the unit of `resource` is about to roll out.
pub(crate) async fn check(
    task: &Task,
    resource: &Object,
    requirements: &[Requirement],
    edition: Option<&Edition>,
) -> Result<(), Blocked> {
    let Task { hub, unit, id, .. } = task;
    // A rollback returns to what was let through before, and its dependencies may have been rolled back too.
    if task.is_pinned() {
        return Ok(());
    }
    check_for_cycle(task, requirements)?;
    for requirement in requirements {
        let result = match &requirement.subject {
            Subject::Known(subject) => {
                check_served(hub, unit, resource, &in_its_group(hub, id, subject), requirement, edition).await
            }
            Subject::Other { kind, namespace, name } => {
                check_other(hub, unit, kind, namespace.as_deref().unwrap_or(&id.namespace), name).await
            }
        };
        result.or_else(|blocked| refuse_cycle(hub, id).and(Err(blocked)))?;
    }
    Ok(())
}

/// A KluctlDeployment is named without its group, and may exist only in the legacy one.
fn in_its_group(hub: &Hub, waiter: &UnitId, id: &ObjectId) -> ObjectId {
    let older = LEGACY_KLUCTL_DEPLOYMENT.id(&id.namespace, &id.name);
    let is_missing = id.is(KLUCTL_DEPLOYMENT.group, KLUCTL_DEPLOYMENT.kind) && hub.resource(id).is_none();
    if is_missing && hub.resource_for(waiter, &older).is_some() { older } else { id.clone() }
}

fn refuse_cycle(hub: &Arc<Hub>, unit: &UnitId) -> Result<(), Blocked> {
    let Some(cycle) = hub.engine.read(|registry| registry.dependency_cycle(unit)) else { return Ok(()) };
    let is_stalled = |member: &UnitId| hub.resource(member).is_some_and(|it| flux::is_stalled(&it));
    for member in cycle.iter().filter(|member| *member != unit) {
        hub.resource_for(unit, member);
        // The unit that finds the cycle tells the others, which may have had no reason to look.
        if !is_stalled(unit) {
            hub.wake(member);
        }
    }
    let ledger = hub.engine.read(|registry| registry.ledger(unit).cloned());
    let name = |member: &UnitId| match ledger.as_ref().is_none_or(|ledger| ledger.may_name(member)) {
        true => member.to_string(),
        false => UNIT_ELSEWHERE.to_owned(),
    };
    let path = cycle.iter().map(name).collect::<Vec<_>>().join(" -> ");
    let message = format!("the dependencies form a cycle: {path}; remove one of them");
    // The cycle may have been broken between the look at it and the request to be woken.
    let needs_polling = hub.engine.read(|registry| registry.dependency_cycle(unit)) != Some(cycle);
    Err(Blocked { problem: Problem::DependencyCycle, message, needs_polling })
}

async fn check_served(
    hub: &Hub,
    unit: &Unit,
    own: &Object,
    id: &ObjectId,
    requirement: &Requirement,
    edition: Option<&Edition>,
) -> Result<(), Blocked> {
    // Flux's clients know a dependency of the unit's own kind as `namespace/name`.
    let name = if id.kind == own.kind() { format!("{}/{}", id.namespace, id.name) } else { id.to_string() };
    let blocked = |why: &str| Blocked { needs_polling: !hub.serves(id), ..Blocked::on(&name, why) };
    // Anyone may wait for a unit to be ready. An expression can ask about all of it, so that takes the right to read it.
    if requirement.test.is_some() && !unit.ledger().may_name(id) {
        let unreadable =
            |error: &dyn std::fmt::Display| blocked(&format!("cannot be read for its readyExpr: {error}")).polling();
        unit.home().map_err(|error| unreadable(error))?.get(id).await.map_err(|error| unreadable(&error))?;
    }
    let resource = match hub.serves(id) {
        true => hub.resource_for(&own.id(), id),
        false => hub
            .engine
            .cluster()
            .get(id)
            .await
            .map_err(|error| blocked(&format!("cannot be read: {error}")))?
            .map(Into::into),
    };
    let resource = resource.ok_or_else(|| blocked("not found"))?;
    let verdict =
        requirement.test.as_ref().map(|test| test.evaluate(&[("self", own.json()), ("dep", resource.json())]));
    let is_additive = hub.feature_gates.is_on(Gate::AdditiveCelDependencyCheck);
    match verdict {
        Some(Ok(true)) if !is_additive => {}
        Some(Ok(false)) => return Err(blocked("is not ready according to its readyExpr")),
        Some(Err(error)) => return Err(blocked(&format!("cannot be judged by its readyExpr: {error}"))),
        _ if rollback::is_shown_on(&resource) => return Err(blocked("is rolled back")),
        _ if !flux::is_usable(&resource) => return Err(blocked("is not ready")),
        _ if is_behind(hub, &own.id(), &resource, edition) => {
            // What is known of it also changes with the revisions that shards find, and those wake no dependent.
            let is_elsewhere = hub.engine.read(|registry| registry.is_elsewhere(id));
            let behind = blocked("revision is not up to date");
            return Err(if is_elsewhere { behind.polling() } else { behind });
        }
        // A release or an App may have no revision in common with its dependents, so the commit is known by what declares it.
        _ if [HELM_RELEASE.kind, APP.kind].contains(&id.kind.as_str()) && !is_rolled_out(hub, id, &own.id()) => {
            return Err(blocked("revision is not up to date").polling());
        }
        _ => {}
    }
    hub.stop_waiting(&own.id(), id);
    Ok(())
}

fn is_rolled_out(hub: &Hub, id: &ObjectId, waiter: &UnitId) -> bool {
    hub.engine.read(|registry| registry.is_rolled_out(id) && !registry.is_kept_back(id, waiter))
}

/// Whether a unit or source has yet to report on its source's newest revision, or on `edition` if they share its origin.
fn is_behind(hub: &Hub, waiter: &UnitId, resource: &Object, edition: Option<&Edition>) -> bool {
    let (id, status) = (resource.id(), &resource.json()["status"]);
    let unit = hub.engine.read(|registry| registry.resource(&id).cloned());
    let of_app = (id.kind == APP.kind).then(|| app::revision_of(resource).into());
    let (source, reported) = match &unit {
        Some(unit) => (
            unit.lineage.as_ref().map(|lineage| &lineage.source),
            of_app.as_ref().unwrap_or(&status["lastAppliedRevision"]),
        ),
        None => (Some(&id), &status["artifact"]["revision"]),
    };
    let Some(source) = source else { return false };
    let is_out_of_reach = hub.is_out_of_reach(source);
    if hub.engine.read(|registry| registry.is_elsewhere(&id) && registry.is_catching_up(&id))
        || (!is_out_of_reach && hub.is_pending(waiter, source))
    {
        return true;
    }
    let newest = match hub.offer(source) {
        Some(Offer::Files(own)) => Some((own.edition.origin, own.edition.revision.clone())),
        _ if is_out_of_reach => hub.engine.read(|registry| {
            let origin = registry.ledger(&id)?.claims.origin?;
            Some((origin, registry.newest_revision(origin)?.to_owned()))
        }),
        // Its source has not fetched since a restart, and its status may be that of the commit before.
        _ => {
            let origin = hub.engine.read(|registry| registry.ledger(&id)?.claims.origin);
            edition.filter(|it| Some(it.origin) == origin).map(|it| (it.origin, it.revision.clone()))
        }
    };
    let Some((origin, newest)) = newest else { return false };
    let is_suspended = unit.is_some_and(|unit| unit.phase == Phase::Suspended);
    if id.kind == HELM_RELEASE.kind {
        let digest = status["lastAttemptedRevisionDigest"].as_str().filter(|it| newest.ends_with(it));
        return digest.is_none() && status["lastAttemptedRevision"] != newest && !is_suspended;
    }
    let has_reached = |revision: &str| match Group::of(&id) {
        Some(_) => kluctl_deployment::has_read(resource, revision),
        None => *reported == revision,
    };
    match edition.filter(|edition| edition.origin == origin) {
        Some(edition) => !has_reached(&edition.revision),
        None => !has_reached(&newest) && !is_suspended,
    }
}

async fn check_other(hub: &Hub, unit: &Unit, kind: &str, namespace: &str, name: &str) -> Result<(), Blocked> {
    let unreadable = |error| Blocked::on(&format!("{kind}/{name}"), &format!("cannot be read: {error}")).polling();
    let catalogue = hub.engine.cluster().catalogue().await.map_err(unreadable)?;
    let Some(resource) = catalogue.resources.iter().find(|resource| resource.answers_to(kind)) else {
        return Err(Blocked::on(&format!("{kind}/{name}"), "is of a kind that the cluster does not have").polling());
    };
    // Carvel's packages have no Ready condition, so the general rules would call a failed one healthy.
    if resource.kind.group == "packaging.carvel.dev" {
        return Err(Blocked::on(&format!("{kind}/{name}"), "is of a Carvel kind, which this release cannot judge"));
    }
    let namespace = if resource.scope == Scope::Namespaced { namespace } else { "" };
    let id = ObjectId::new(&resource.kind.group, &resource.kind.kind, namespace, name);
    // Read after the roll-out is known to be complete, or the health could be that of the revision before.
    if !is_rolled_out(hub, &id, &unit.ledger().unit) {
        return Err(Blocked::on(&id, "revision is not up to date").polling());
    }
    match unit.probe(&id).await.map_err(unreadable)? {
        Some(Health::Current) => Ok(()),
        Some(Health::InProgress(why) | Health::Failed(why)) => Err(Blocked::on(&id, &format!("is not ready: {why}"))),
        None => Err(Blocked::on(&id, "not found")),
    }
}

/// Judges the nested units and sources that a unit waits for as it would a dependency. One that is Ready at the revision
/// before is not healthy yet, though its own status cannot show that, and one that only holds a deletion is.
pub(crate) fn judge_children(task: &Task, graph: &Graph, outcome: &mut Outcome) {
    let Task { hub, id: unit, .. } = task;
    let is_at_home = hub.engine.read(|registry| registry.is_at_home(unit));
    let Some(unhealthy) = outcome.unhealthy.as_mut().filter(|_| is_at_home) else { return };
    for id in graph.followed().filter(|id| ServedKind::of(id).is_some() && !graph.health.is_custom(&id.group_kind())) {
        let Some(child) = hub.resource_for(unit, id) else { continue };
        let is_judged = unhealthy.iter().any(|(other, _)| other == id);
        match (is_behind(hub, unit, &child, None), is_judged) {
            // A parent that is rolled back itself does not wait for the head.
            _ if task.is_pinned() && rollback::has_succeeded(&child) => unhealthy.retain(|(other, _)| other != id),
            (true, false) => {
                unhealthy.push((id.clone(), Health::InProgress("it has not applied the newest revision yet".into())));
            }
            (false, true) if flux::is_usable(&child) && !flux::is_ready(&child) => {
                unhealthy.retain(|(other, _)| other != id)
            }
            (false, false) => hub.stop_waiting(unit, id),
            _ => {}
        }
    }
}

/// Whether this is a nested unit or source that has started a rollout of its own, and so has not failed.
pub(crate) fn is_busy_child((id, health): &(ObjectId, Health)) -> bool {
    (id.group.ends_with(".fluxcd.io") || ServedKind::of(id).is_some()) && matches!(health, Health::InProgress(_))
}
