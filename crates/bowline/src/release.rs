//! Having held or orphaned objects deleted, by the controller or for a command-line unit here, and finding out the result.

use anyhow::{Context, bail, ensure};
use bowline_api::ConditionStatus;
use bowline_api::names::condition::READY;
use bowline_api::names::reason;
use bowline_cluster::{Error, Receipt};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Entry, Ledger, OrphanReason, OwnerMark, State, command_line};

use crate::deploy;
use crate::kinds::Kind;
use crate::ledgers::Leftover;
use crate::output;
use crate::resource::Resource;
use crate::session::Session;
use crate::table::{Table, one_line};
use crate::wait::{NO_CONTROLLER, Poll};

/// How often an approval is tried again when the controller writes the ledger first.
const RACES: usize = 20;
pub(crate) const FORGET: &str = "delete it with kubectl and run `bowline delete orphans --forget`";
/// The reasons for which a unit is not ready although its runs get as far as deleting.
const STILL_DELETING: [&str; 4] =
    [reason::DELETION_HELD, reason::HEALTH_CHECK_FAILED, reason::OWNERSHIP_CONFLICT, reason::PRUNE_FAILED];

/// Shows the objects, asks unless `is_confirmed`, approves exactly those, and fails unless all of them are deleted.
pub(crate) async fn run(session: &Session, shown: &[Leftover<'_>], is_confirmed: bool) -> anyhow::Result<()> {
    check_units(session, shown).await?;
    // Success must mean that the objects were deleted, so a closed pipe is a failure here.
    let table = Table::new(Some(Leftover::HEADER.into())).print(shown.iter().map(Leftover::row).collect());
    table.map_err(|error| anyhow::anyhow!("nothing has changed, since the list cannot be shown: {error:#}"))?;
    for leftover in shown {
        if let Some(loss) = what_goes_with(leftover.object) {
            output::warning(format_args!("{} takes {loss} with it", leftover.object));
        }
    }
    if !is_confirmed {
        output::confirm(format_args!("Delete {}?", output::count(shown.len(), "object")), "--yes")?;
    }
    delete(session, shown).await
}

/// Fails if a unit would not act on an approval.
pub(crate) async fn check_units(session: &Session, shown: &[Leftover<'_>]) -> anyhow::Result<()> {
    for first in by_ledger(shown).iter().filter_map(|batch| batch.first()) {
        check_unit(session, first).await?;
    }
    Ok(())
}

/// What [`run`] does once a person has confirmed the list.
pub(crate) async fn delete(session: &Session, shown: &[Leftover<'_>]) -> anyhow::Result<()> {
    let mut approved = Vec::new();
    for batch in by_ledger(shown) {
        let batch = amend(session, batch, "approved", approve).await?;
        if let Some(unit) = batch.first().map(|it| it.unit()).filter(|unit| command_line::is_unit(unit)) {
            deploy::delete_approved(&session.cluster, unit, session.time_left()).await?;
        }
        approved.push(batch);
    }
    let deleted = await_all(session, approved).await?;
    ensure!(
        deleted == shown.len(),
        "{} of {} not deleted",
        shown.len() - deleted,
        output::count(shown.len(), "object")
    );
    Ok(())
}

/// Shows the orphans, asks unless `is_confirmed`, and strikes them from their ledgers. The objects are not touched.
pub(crate) async fn forget(session: &Session, shown: &[Leftover<'_>], is_confirmed: bool) -> anyhow::Result<()> {
    Table::new(Some(Leftover::HEADER.into())).print(shown.iter().map(Leftover::row).collect())?;
    if !is_confirmed {
        output::confirm(format_args!("Forget {}, deleting nothing?", output::count(shown.len(), "orphan")), "--yes")?;
    }
    strike_out(session, shown).await
}

/// What [`forget`] does once a person has confirmed the list.
pub(crate) async fn strike_out(session: &Session, shown: &[Leftover<'_>]) -> anyhow::Result<()> {
    let strike = |ledger: &mut Ledger, shown: &Leftover<'_>| {
        let is_it = |id: &ObjectId, entry: &Entry| id == shown.object && entry.state == shown.entry.state;
        if !shown.is_left_behind() {
            return ledger.entries.extract_if(shown.object..=shown.object, |id, it| is_it(id, it)).next().is_some();
        }
        let is_there = ledger.left.iter().flat_map(|it| &it.entries).any(|(id, entry)| is_it(id, entry));
        ledger.forget_remains(is_it);
        is_there
    };
    let mut forgotten = 0;
    for batch in by_ledger(shown) {
        for leftover in amend(session, batch, "forgotten", strike).await? {
            output::success(format_args!("{} forgotten", leftover.object));
            forgotten += 1;
        }
    }
    ensure!(forgotten == shown.len(), "{} not forgotten", output::count(shown.len() - forgotten, "orphan"));
    Ok(())
}

fn by_ledger<'a>(shown: &'a [Leftover<'a>]) -> Vec<&'a [Leftover<'a>]> {
    shown.chunk_by(|a, b| (a.unit(), a.store.namespace()) == (b.unit(), b.store.namespace())).collect()
}

/// An approved deletion passes no guard, so the list alone does not show all that is lost.
pub(crate) fn what_goes_with(id: &ObjectId) -> Option<&'static str> {
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Namespace") => Some("everything in it"),
        ("", "PersistentVolumeClaim" | "PersistentVolume") => {
            Some("its data, unless the volume is set to be retained,")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => Some("every object of its kind"),
        _ if Kind::of(id).is_some_and(|kind| kind.source.is_some()) => Some("what it applied, if it prunes,"),
        _ => None,
    }
}

async fn unit_resource(session: &Session, leftover: &Leftover<'_>) -> Option<Resource> {
    session.find(Kind::of(leftover.unit())?, leftover.unit()).await.ok().flatten()
}

/// The controller acts on an approval in the unit's next run. With a suspended unit it would lie in wait, unseen.
async fn check_unit(session: &Session, leftover: &Leftover<'_>) -> anyhow::Result<()> {
    let Some(unit) = unit_resource(session, leftover).await.filter(|unit| !unit.object.is_terminating()) else {
        return Ok(());
    };
    unit.refuse_suspended().context("nothing has changed")?;
    let failure = unit.condition(READY).filter(|ready| ready.status == ConditionStatus::False);
    if let Some(failure) = failure.filter(|failure| !STILL_DELETING.contains(&failure.reason.as_str())) {
        let (id, cause) = (unit.id(), one_line(&failure.message));
        output::warning(format_args!("{id} may delete nothing until this is put right: {cause}"));
    }
    Ok(())
}

async fn reread(session: &Session, leftover: &Leftover<'_>) -> anyhow::Result<Option<(Ledger, Receipt)>> {
    let purpose = format!("read the ledger of {}", leftover.unit());
    let Some(stored) = session.request(&purpose, leftover.store.load(leftover.unit())).await? else { return Ok(None) };
    Ok(Some((stored.ledger.with_context(|| format!("cannot {purpose}"))?, stored.receipt)))
}

/// Approves the object if it still stands as it was shown, UID and reason alike.
fn approve(ledger: &mut Ledger, shown: &Leftover<'_>) -> bool {
    let entry = ledger.entries.get_mut(shown.object).filter(|entry| entry.state == shown.entry.state);
    entry.map(|entry| entry.approved = true).is_some()
}

/// Stores one ledger with `edit` made for each object, and returns those for which it could be made.
async fn amend<'a>(
    session: &Session,
    batch: &'a [Leftover<'a>],
    participle: &str,
    edit: impl Fn(&mut Ledger, &Leftover<'_>) -> bool,
) -> anyhow::Result<Vec<&'a Leftover<'a>>> {
    let Some(first) = batch.first() else { return Ok(Vec::new()) };
    for _ in 0..RACES {
        let mut stored = reread(session, first).await?;
        let (edited, changed): (Vec<_>, Vec<_>) =
            batch.iter().partition(|shown| stored.as_mut().is_some_and(|(ledger, _)| edit(ledger, shown)));
        if let Some((ledger, receipt)) = stored.filter(|_| !edited.is_empty()) {
            let save = async {
                match first.store.save(&ledger, Some(&receipt)).await {
                    Err(error) if error.is_conflict() => Ok(false),
                    saved => saved.map(|_| true),
                }
            };
            if !session
                .request(format_args!("record what is {participle} in the ledger of {}", first.unit()), save)
                .await?
            {
                continue;
            }
        }
        for shown in changed {
            output::failure(format_args!(
                "{} is not {participle}: its state has changed since it was shown",
                shown.object
            ));
        }
        return Ok(edited);
    }
    bail!("cannot record what is {participle}: the ledger of {} keeps changing; try again", first.unit())
}

#[derive(Debug, PartialEq, Eq)]
enum Progress {
    Unanswered,
    Terminating,
    Deleted,
    Recreated,
    /// Of an object in a remote cluster: the ledger has it no more.
    Released,
    Kept(String),
}

/// Reports on each object as its fate becomes known, and returns how many were deleted.
async fn await_all(session: &Session, mut batches: Vec<Vec<&Leftover<'_>>>) -> anyhow::Result<usize> {
    let (mut poll, mut deleted) = (Poll::new(session), 0);
    if batches.iter().flatten().any(|it| !command_line::is_unit(it.unit())) {
        output::waiting("approved; waiting for the controller");
    }
    loop {
        let mut pending = Vec::new();
        for batch in &mut batches {
            let Some(first) = batch.first() else { continue };
            let ledger = reread(session, first).await?.map(|(ledger, _)| ledger);
            for leftover in std::mem::take(batch) {
                let id = leftover.object;
                let progress = match &ledger {
                    Some(ledger) if !ledger.place().is(leftover.place) => {
                        Progress::Kept(OrphanReason::OtherCluster.to_string())
                    }
                    ledger => progress(session, leftover, ledger.as_ref().and_then(|it| it.entries.get(id))).await?,
                };
                let progress = match progress {
                    Progress::Unanswered | Progress::Terminating if command_line::is_unit(leftover.unit()) => {
                        Progress::Kept("the approval stands for the unit's next deploy".into())
                    }
                    progress => progress,
                };
                deleted +=
                    usize::from(matches!(progress, Progress::Deleted | Progress::Recreated | Progress::Released));
                match progress {
                    Progress::Deleted => output::success(format_args!("{id} deleted")),
                    Progress::Recreated => output::success(format_args!("{id} deleted; a new one has taken its name")),
                    Progress::Released => {
                        output::success(format_args!(
                            "{id} deleted in {}, unless another unit took it",
                            leftover.place
                        ));
                    }
                    Progress::Kept(reason) => output::failure(format_args!("{id} was not deleted: {reason}")),
                    Progress::Unanswered | Progress::Terminating => {
                        batch.push(leftover);
                        pending.push((leftover, progress));
                    }
                }
            }
        }
        if pending.is_empty() {
            return Ok(deleted);
        }
        if !poll.again().await {
            return Err(explain_timeout(session, &pending).await);
        }
    }
}

/// The ledger says when the controller has acted. Whether the object has gone is for the server to say.
async fn progress(session: &Session, shown: &Leftover<'_>, entry: Option<&Entry>) -> anyhow::Result<Progress> {
    let uid = shown.entry.state.uid();
    let entry = entry.filter(|entry| entry.state.uid() == uid);
    match entry.map(|entry| (&entry.state, entry.approved)) {
        Some((State::Held { .. } | State::Orphan { .. }, true)) => return Ok(Progress::Unanswered),
        Some((State::Deleting { .. }, _)) => return Ok(Progress::Terminating),
        _ => {}
    }
    // This session's cluster may have an object of the same name.
    if !shown.place.is_home() {
        return Ok(match entry.map(|entry| &entry.state) {
            None => Progress::Released,
            Some(State::Owned { .. }) => Progress::Kept(format!("{} wants it again", shown.unit())),
            Some(_) => dropped(shown),
        });
    }
    let Some(live) = find_live(session, shown.object).await? else { return Ok(Progress::Deleted) };
    let holder = OwnerMark::read(&live).map(|mark| mark.unit).filter(|holder| holder != shown.unit());
    Ok(match (entry.map(|entry| &entry.state), holder) {
        _ if Some(live.uid()) != uid => Progress::Recreated,
        _ if live.is_terminating() => Progress::Terminating,
        (Some(State::Owned { .. }), _) => Progress::Kept(format!("{} wants it again", shown.unit())),
        (_, Some(holder)) => Progress::Kept(format!("it belongs to {holder} now")),
        (Some(State::Orphan { reason: reason @ OrphanReason::System, .. }), _) => Progress::Kept(reason.to_string()),
        _ => dropped(shown),
    })
}

fn dropped(shown: &Leftover<'_>) -> Progress {
    let id = shown.object;
    Progress::Kept(match shown.ledger.access.is_controllers() {
        true => format!("the controller dropped the approval; `bowline trace {id}` shows who wants it"),
        false => format!(
            "the controller dropped the approval, as it does when the unit's credentials cannot delete the object; \
             restore them, or {FORGET}"
        ),
    })
}

/// An object whose CRD has gone has gone too.
async fn find_live(session: &Session, id: &ObjectId) -> anyhow::Result<Option<Object>> {
    let read = async {
        match session.cluster.get(id).await {
            Err(Error::UnknownKind { kind, .. }) if session.cluster.is_kind_removed(&kind).await? => Ok(None),
            answer => answer,
        }
    };
    session.request(format_args!("confirm that {id} has gone"), read).await
}

async fn explain_timeout(session: &Session, pending: &[(&Leftover<'_>, Progress)]) -> anyhow::Error {
    let mut unanswered = None;
    for (leftover, progress) in pending {
        let id = leftover.object;
        // A deletion is recorded before it is requested, and a replacement's not at all.
        let live = if leftover.place.is_home() { find_live(session, id).await.ok().flatten() } else { None };
        match live.filter(Object::is_terminating) {
            Some(live) => {
                let json = live.json();
                let lists = [&json["metadata"]["finalizers"], &json["spec"]["finalizers"]];
                let finalizers: Vec<_> = lists.into_iter().filter_map(|list| list.as_array()).flatten().collect();
                let finalizers = serde_json::json!(finalizers);
                output::failure(format_args!("{id} is being deleted, and the finalizers {finalizers} still keep it"));
            }
            None if *progress == Progress::Terminating => {
                output::failure(format_args!("the controller has not confirmed the deletion of {id}"));
            }
            None => {
                output::failure(format_args!("the controller has not acted on {id}"));
                unanswered.get_or_insert(*leftover);
            }
        }
    }
    let mut message =
        format!("timed out waiting for {}; the approval stands", output::count(pending.len(), "deletion"));
    if let Some(leftover) = unanswered {
        if let Some(unit) = unit_resource(session, leftover).await {
            message.push_str(&format!("; the status of {} says {:?}", unit.id(), unit.readiness().message));
        }
        message.push_str(&format!("; {NO_CONTROLLER}"));
    }
    anyhow::Error::msg(message)
}
