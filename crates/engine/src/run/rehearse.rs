//! The dry run of one object: would the server take it, and would that change anything?

use bowline_cluster::{Error, Query, Refusal, Write};
use bowline_manifest::{GroupKind, Object};
use bowline_plan::apply::{Managers, content, is_adoption, payload, scaled_workload, unknown_fields, without_fields};
use bowline_plan::registry::Dispute;
use bowline_plan::{Action, Apply, Contest, Flag, OwnerMark, Recreate, UnknownFields, changed_fields};
use jiff::Timestamp;

use super::examine::{Candidate, Claim, Reason};
use super::{Depth, Run};

/// An apply with this version can only create. The server does not document that, so a test pins it.
pub(super) const CREATE_ONLY: &str = "1";

pub(super) enum Rehearsed {
    Unchanged,
    Left(Reason),
    Create,
    Update(Box<Update>),
    /// The server takes this in place of the live object, and not as an apply.
    Replace(Box<Object>),
    /// The object is taken as it is.
    Mark,
    /// The server takes the object as new, and not as a change.
    Recreate,
    /// The live object's field owners must be restated at the new API version first.
    Migrate,
    /// The object changed between the read and the dry run.
    Raced,
}

pub(super) struct Update {
    /// `None` when only the ownership of fields changes.
    pub(super) action: Option<Action>,
    /// The field owners to store first, if they must change.
    pub(super) managers: Option<Managers>,
    /// Set when fields added by hand are removed: the owners to fall back on, should the server not let those go.
    pub(super) fallback: Option<Managers>,
}

impl Run<'_> {
    pub(super) fn payload(&self, step: &Apply, candidate: &Candidate) -> Object {
        let conventions = &self.graph.conventions;
        let Candidate { live, mark, adjusted, .. } = candidate;
        let mut object = payload(step, adjusted.as_ref(), conventions, live.as_ref(), mark, candidate.is_holder());
        // A holder of another kind has signed the object in its own way.
        if let Some((host, live)) = candidate.host().filter(|it| *it != conventions.field_manager).zip(live.as_ref()) {
            Managers::of(live).keep_tags(host, live, &mut object);
        }
        self.as_sent(object)
    }

    /// A sharer writes in the holder's name. A field that both had a share in would outlive its removal by the holder.
    pub(super) fn write_for(&self, candidate: &Candidate) -> Write<'static> {
        candidate.host().map_or_else(|| self.write(), Write::by)
    }

    /// With what an adoption has overruled, and without the fields that the server does not know.
    fn as_sent(&self, object: Object) -> Object {
        let object = match self.override_of(&object.id()) {
            Some(overruling) => overruling.impose_on(object),
            None => object,
        };
        match self.unknown.lock().get(&object.id()) {
            Some(paths) => without_fields(object, paths),
            None => object,
        }
    }

    /// Whether the refusal names unknown fields that have not been dropped yet, and will be from now on.
    pub(super) fn drops_more(&self, step: &Apply, error: &Error) -> bool {
        let refusal = error.refusal().filter(|_| self.graph.conventions.unknown_fields == UnknownFields::Drop);
        let Some(refusal) = refusal else { return false };
        let mut unknown = self.unknown.lock();
        let dropped = unknown.entry(step.desired.id.clone()).or_default();
        let more: Vec<_> =
            unknown_fields(&refusal.message).map(str::to_owned).filter(|it| !dropped.contains(it)).collect();
        dropped.extend_from_slice(&more);
        self.outcome.lock().dropped.extend(more.iter().map(|field| (step.desired.id.clone(), field.clone())));
        !more.is_empty()
    }

    pub(super) fn creation(&self, step: &Apply, mark: &OwnerMark) -> Object {
        let mut object = self.as_sent(payload(step, None, &self.graph.conventions, None, mark, true));
        object.set_metadata("resourceVersion", Some(CREATE_ONLY.into()));
        object
    }

    pub(super) async fn rehearse(&self, step: &Apply, candidate: &mut Candidate) -> Result<Rehearsed, Error> {
        if self.only_observes(step, candidate) {
            return self.observe(step, candidate).await;
        }
        if candidate.live.is_none() {
            if self.was_applied(step) && !self.may_repair(Contest::over_existence(&step.desired.id)) {
                return Ok(Rehearsed::Left(Reason::Contested));
            }
            return match self.cluster().apply(&self.creation(step, &candidate.mark), self.write().dry_run()).await {
                Err(error) if error.is_conflict() => Ok(Rehearsed::Raced),
                result => result.inspect(|it| self.foresee(step, None, Some(it))).map(|_| Rehearsed::Create),
            };
        }
        let result = self.dry_run(step, candidate).await;
        let Some(live) = &candidate.live else { return Ok(Rehearsed::Raced) };
        match result {
            // Who has which field was judged from another state of the object.
            Ok(result) if step.arbiter.is_some() && result.resource_version() != live.resource_version() => {
                Ok(Rehearsed::Raced)
            }
            Ok(result) => self.compare(step, candidate, live, &result).await,
            Err(error)
                if error.refusal().is_some_and(Refusal::is_stale_owner_version)
                    && Managers::of(live).name_other_version(step.desired.object.api_version()) =>
            {
                Ok(Rehearsed::Migrate)
            }
            Err(error)
                if error.refusal().is_some()
                    && let Some(replacing) = self.rehearse_replacing(step, candidate, live).await =>
            {
                Ok(replacing)
            }
            Err(error) if self.may_recreate(step, candidate, live) && refuses_change(&error) => {
                self.check_as_new(step, &candidate.mark).await.map(|()| Rehearsed::Recreate)
            }
            Err(error) => Err(error),
        }
    }

    /// What a change would leave of the live object, once the candidate has yielded the fields that it must.
    pub(super) async fn dry_run(&self, step: &Apply, candidate: &mut Candidate) -> Result<Object, Error> {
        let write = self.write_for(candidate).dry_run();
        let mut result = self.cluster().apply(&self.payload(step, candidate), write).await?;
        if self.yield_fields(step, candidate, &result) {
            result = self.cluster().apply(&self.payload(step, candidate), write).await?;
        }
        self.foresee(step, candidate.live.as_ref(), Some(&result));
        Ok(result)
    }

    /// `None` if the step may not replace the object, or the server refuses that too.
    async fn rehearse_replacing(&self, step: &Apply, candidate: &Candidate, live: &Object) -> Option<Rehearsed> {
        let mut whole = (step.replaces && candidate.is_holder()).then(|| self.payload(step, candidate))?;
        // Finalizers stand for work that others have yet to do.
        for field in ["resourceVersion", "finalizers"] {
            whole.set_metadata(field, live.json()["metadata"].get(field).cloned());
        }
        match self.cluster().replace(&whole, self.write().dry_run()).await {
            Ok(result) if content(&result) == content(live) => Some(Rehearsed::Unchanged),
            Ok(result) => {
                self.foresee(step, Some(live), Some(&result));
                Some(Rehearsed::Replace(Box::new(whole)))
            }
            Err(error) => error.is_conflict().then_some(Rehearsed::Raced),
        }
    }

    /// Whether the server would create the object if its namesake were gone. It validates before it looks for one.
    pub(super) async fn check_as_new(&self, step: &Apply, mark: &OwnerMark) -> Result<(), Error> {
        let object = payload(step, None, &self.graph.conventions, None, mark, true);
        match self.cluster().create(&object, self.write().dry_run()).await {
            Err(error) if !error.is_conflict() && !error.refusal().is_some_and(Refusal::is_allocation_clash) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn asks_to_be_recreated(&self, step: &Apply, live: &Object) -> bool {
        [live, &step.desired.object].into_iter().any(|it| Flag::any_on(self.graph.conventions.recreate, it))
    }

    /// A run that someone asked for repairs everything, even during a fight.
    fn may_repair(&self, contest: Contest) -> bool {
        self.options.depth == Depth::Everything || self.fights.lock().may_repair(contest, Timestamp::now())
    }

    fn may_recreate(&self, step: &Apply, candidate: &Candidate, live: &Object) -> bool {
        candidate.is_holder() && (step.recreate != Recreate::Never || self.asks_to_be_recreated(step, live))
    }

    async fn compare(
        &self,
        step: &Apply,
        candidate: &Candidate,
        live: &Object,
        result: &Object,
    ) -> Result<Rehearsed, Error> {
        let conventions = &self.graph.conventions;
        let (manager, before, after) = (conventions.field_manager, Managers::of(live), Managers::of(result));
        let mut fields = changed_fields(&content(live), &content(result));
        let is_changed = !fields.is_empty() || before.differ_for(manager, &after, live, &step.ignore);
        if is_changed && result.resource_version() != live.resource_version() {
            return Ok(Rehearsed::Raced);
        }
        if !candidate.is_holder() {
            return Ok(self.as_guest(step, candidate, fields));
        }

        if step.recreate == Recreate::OnChange && fields.iter().any(|field| !conventions.is_signature(field)) {
            return self.check_as_new(step, &candidate.mark).await.map(|()| Rehearsed::Recreate);
        }

        let mut managers = before.clone();
        if OwnerMark::read(live).as_ref() != Some(&candidate.mark) {
            managers.displace_predecessors(manager, &after);
        }
        if before.would_reset_replicas(manager, &after) && self.is_autoscaled(live).await? {
            managers.release_replicas();
        }
        let without_undoing = managers.clone();
        let predecessor = candidate.predecessor();
        let by_hand = managers.undo_hand_edits(live, &step.desired.object, conventions, &step.ignore, predecessor);
        if !is_changed && managers == before {
            return Ok(Rehearsed::Unchanged);
        }

        if let Some(edits) = by_hand.as_ref().filter(|_| self.foresight.is_some()) {
            self.foresee(step, Some(live), Some(&self.with_defaults(edits.undone_in(result, manager)).await));
        }
        let is_applied = |entry: &bowline_plan::Entry| {
            entry.digest == Some(step.desired.digest) && entry.state.uid() == Some(live.uid())
        };
        let is_drift = self.account.read(|ledger| ledger.entries.get(&step.desired.id).is_some_and(is_applied));
        fields.extend(by_hand.iter().flat_map(|edits| after.not_applied(manager, edits)));
        let action = match &candidate.claim {
            Claim::Successor(from) => Some(Action::TakenOver { from: from.clone() }),
            _ if conventions.reports_adoption && self.account.read(|it| is_adoption(it, live)) => Some(Action::Adopted),
            _ if fields.is_empty() => None,
            _ if is_drift => {
                let editor = before.last_editor(manager, &after);
                let contest = Contest { object: live.id(), fields: fields.clone(), manager: editor.clone() };
                if self.yields_to_autoscaler(&contest, live).await? {
                    self.outcome.lock().contested.push(contest);
                    return Ok(Rehearsed::Left(Reason::Contested));
                }
                if !self.may_repair(contest) {
                    return Ok(Rehearsed::Left(Reason::Contested));
                }
                Some(Action::Reverted { fields, manager: editor })
            }
            _ => Some(Action::Configured),
        };
        let fallback = by_hand.map(|taken| without_undoing.disowning(manager, &taken));
        Ok(Rehearsed::Update(Box::new(Update { action, managers: (managers != before).then_some(managers), fallback })))
    }

    /// Whoever created an object owns its defaults too, and the server puts those back when they are removed.
    async fn with_defaults(&self, object: Object) -> Object {
        self.cluster().replace(&object, self.write().dry_run()).await.unwrap_or(object)
    }

    fn as_guest(&self, step: &Apply, candidate: &Candidate, fields: Vec<String>) -> Rehearsed {
        if fields.is_empty() {
            return Rehearsed::Left(Reason::Shared);
        }
        let (id, holder) = (&step.desired.id, &candidate.mark.unit);
        if candidate.claim == Claim::Outsider {
            let mut conflict = self.engine.read(|registry| registry.conflict(id, Some(holder), &self.unit));
            conflict.dispute = Dispute::Fields(fields);
            return Rehearsed::Left(Reason::Conflict(Box::new(conflict)));
        }
        // If the holder has applied this manifest, the difference is drift, and that is the holder's to repair.
        let applied = self.engine.read(|registry| registry.ledger(holder)?.entries.get(id)?.digest);
        if applied == Some(step.desired.digest) {
            return Rehearsed::Left(Reason::Shared);
        }
        Rehearsed::Update(Box::new(Update { action: Some(Action::Configured), managers: None, fallback: None }))
    }

    /// Undoing each move of an autoscaler at once would pin a workload under load, so that waits for the interval.
    async fn yields_to_autoscaler(&self, contest: &Contest, live: &Object) -> Result<bool, Error> {
        let is_rescaled = contest.fields == [".spec.replicas"] && !contest.is_by_hand();
        Ok(is_rescaled && self.options.depth == Depth::Changes && self.is_autoscaled(live).await?)
    }

    async fn is_autoscaled(&self, workload: &Object) -> Result<bool, Error> {
        let scales_it = |autoscaler: &Object| scaled_workload(autoscaler) == Some(workload.id());
        if self.graph.applies().any(|step| scales_it(&step.desired.object)) {
            return Ok(true);
        }
        let autoscalers =
            Query::new(GroupKind::new("autoscaling", "HorizontalPodAutoscaler")).namespace(workload.namespace());
        match self.cluster().list(&autoscalers).await {
            Err(error) if error.has_code(403) => Ok(false),
            listed => Ok(listed?.iter().any(scales_it)),
        }
    }
}

/// Whether the refusal may be about the change rather than the object. A policy must say so in as many words.
pub(super) fn refuses_change(error: &Error) -> bool {
    error.refusal().is_some_and(|refusal| match refusal.is_policy_denial() {
        true => refusal.message.to_lowercase().contains("immutable"),
        false => refusal.code == 422 && !refusal.is_allocation_clash() && !refusal.message.contains("Duplicate value"),
    })
}
