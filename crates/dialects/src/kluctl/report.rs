//! From a preview or an outcome to a command's result.

use std::collections::{HashMap, HashSet};

use bowline_manifest::{Object, ObjectId};
use bowline_plan::{
    Action, Conflict, Disposal, Effect, Failure, Ledger, Outcome, Phase, Preview, Prospect, Redactor, State, Yielded,
};

use super::deployment::Member;
use super::diff::Differ;
use super::{Command, CommandResult, Deployment, DiffOptions, Reference, Remark, Stage};
use crate::wording;

const DIFF_NAME: &str = "kluctl.io/diff-name";

pub struct Reporter<'a> {
    deployment: &'a Deployment,
    command: Command,
    ledger: &'a Ledger,
    secrets: &'a Redactor,
    members: HashMap<&'a ObjectId, &'a Member>,
}

impl<'a> Reporter<'a> {
    pub fn new(deployment: &'a Deployment, command: Command, ledger: &'a Ledger, secrets: &'a Redactor) -> Self {
        let members = deployment.members().map(|member| (member.id(), &**member)).collect();
        Self { deployment, command, ledger, secrets, members }
    }

    /// What stands in the way without being refused by the server is a warning here, and an error once it has happened.
    pub fn foresee(&self, preview: &Preview, options: DiffOptions) -> CommandResult {
        let mut result = self.begin(&preview.failures, &preview.yielded);
        result.warnings.extend(preview.conflicts.iter().map(|conflict| self.conflict(conflict)));
        for effect in &preview.effects {
            let (id, member) = (&effect.object, self.members.get(&effect.object));
            result.totals.remote_objects += usize::from(effect.live.is_some());
            match (&effect.prospect, member) {
                (Prospect::Delete, _) if result.is_refused => {}
                (Prospect::Delete, _) => result.object(self.reference(id)).deleted = true,
                (Prospect::Orphan(_), _) => result.add_orphan(self.reference(id)),
                (Prospect::Hold(hold), _) => {
                    result.warnings.push(self.remark(Some(id), format!("its deletion will be held: {hold}")));
                }
                (Prospect::Handover(_), _) | (_, None) => {}
                (_, Some(member)) => {
                    result.totals.applied_objects += 1;
                    self.foresee_write(
                        &mut result,
                        effect,
                        preview,
                        &Differ { member, options, secrets: self.secrets },
                    );
                }
            }
        }
        self.finish(result)
    }

    fn foresee_write(&self, result: &mut CommandResult, effect: &Effect, preview: &Preview, differ: &Differ<'_>) {
        let (id, wanted) = (&effect.object, &differ.member.desired.object);
        if !differ.member.is_ordinary() {
            result.object(wanted.into()).hook = true;
            return;
        }
        let before = effect.live.as_ref().or_else(|| namesake_in_diffs(wanted, preview));
        let changes = before.zip(effect.result.as_ref()).map(|(before, after)| differ.changes(before, after));
        match changes.filter(|changes| !changes.is_empty()) {
            Some(changes) => result.object(wanted.into()).changes = changes,
            // What a watch vouches for has not been read.
            None if effect.prospect == Prospect::Unchanged => {}
            None if effect.live.is_none() => result.object(wanted.into()).new = true,
            None => {}
        }
        if effect.prospect == Prospect::Recreate {
            result.warnings.push(self.remark(Some(id), "it will be deleted and created anew"));
        }
    }

    /// `foreseen` supplies the changed fields.
    pub fn conclude(&self, foreseen: CommandResult, outcome: &Outcome) -> CommandResult {
        let mut result = self.begin(&outcome.failures, &outcome.yielded);
        let mut diffs: HashMap<_, _> = foreseen.objects.into_iter().map(|it| (it.reference.id(), it.changes)).collect();
        for change in &outcome.changes {
            let (id, is_deploy) = (&change.object, matches!(self.command, Command::Deploy(_)));
            let is_hook = is_deploy && self.members.get(id).is_some_and(|member| !member.is_ordinary());
            let is_creation = matches!(change.action, Action::Created | Action::Restored);
            match &change.action {
                Action::Orphaned(_) => {}
                Action::Deleted if is_hook => {}
                Action::Deleted => result.object(self.reference(id)).deleted = true,
                _ if is_hook => result.object(self.reference(id)).hook = true,
                _ => match diffs.remove(id).filter(|changes| !changes.is_empty()) {
                    Some(changes) => result.object(self.reference(id)).changes = changes,
                    None if is_creation => result.object(self.reference(id)).new = true,
                    None => {}
                },
            }
            if change.action == Action::Recreated && !is_hook {
                result
                    .warnings
                    .push(self.remark(Some(id), "it could not be changed, so it was deleted and created anew"));
            }
        }
        for terminating in outcome
            .terminating
            .iter()
            .filter(|it| !self.members.contains_key(&it.object) || self.command == Command::Delete)
        {
            result.object(self.reference(&terminating.object)).deleted = true;
        }
        let failed: HashSet<_> = outcome.failures.iter().filter_map(|failure| failure.object.as_ref()).collect();
        let applied =
            outcome.inventory.iter().filter(|it| self.members.contains_key(&it.id) && !failed.contains(&it.id));
        let has_applied = matches!(self.command, Command::Deploy(_)) && !result.is_refused;
        result.totals.applied_objects = if has_applied { applied.count() } else { 0 };
        result.totals.remote_objects = foreseen.totals.remote_objects;
        self.add_setbacks(&mut result, outcome);
        self.finish(result)
    }

    fn add_setbacks(&self, result: &mut CommandResult, outcome: &Outcome) {
        let is_pending = self.ledger.unwanted().any(|(_, entry)| entry.state.is_in_force());
        if self.command == Command::Deploy(Disposal::Delete) && result.has_failed(Stage::Deploy) && is_pending {
            let message = "nothing was pruned, because the deploy had errors".to_owned();
            result.warnings.push(Remark::new(Stage::Prune, Reference::default(), message));
        }
        if outcome.interrupted {
            result.errors.push(self.remark(None, "the run was cut short by a newer one"));
        }
        for conflict in &outcome.conflicts {
            let is_lost = conflict.rival.0 == self.ledger.unit;
            if is_lost { &mut result.errors } else { &mut result.warnings }.push(self.conflict(conflict));
        }
        let approval = format!("to delete it, run `bowline approve {}`", wording::operand(&self.ledger.unit));
        let holds =
            outcome.holds.iter().map(|it| (&it.object, format!("its deletion is held: {}; {approval}", it.hold)));
        result.errors.extend(holds.map(|(id, message)| self.remark(Some(id), message)));
        let pauses =
            outcome.paused.iter().map(|(id, until)| (id, format!("it is paused until {until}, and was not written")));
        result.warnings.extend(pauses.map(|(id, message)| self.remark(Some(id), message)));
    }

    fn begin(&self, failures: &[Failure], yielded: &[Yielded]) -> CommandResult {
        let mut result = CommandResult::default();
        result.totals.rendered_objects = self.members.len();
        result.is_refused = failures.iter().any(|failure| failure.phase == Phase::Preflight);
        for failure in failures {
            let message = Failure { object: None, ..failure.clone() };
            result.errors.push(self.remark(failure.object.as_ref(), message));
        }
        if result.is_refused {
            result.warnings.push(self.remark(None, "the dry run failed, so nothing is changed"));
        }
        result.warnings.extend(self.deployment.warnings().iter().map(|warning| self.remark(None, warning)));
        for Yielded { object, field, manager } in yielded {
            let message = format!(
                "{field} is not updated, because the field manager {manager} has taken it; kluctl.io/force-apply-field \
                 takes it back, and kluctl.io/ignore-conflicts-field leaves it in silence"
            );
            result.warnings.push(self.remark(Some(object), message));
        }
        let deletes = !matches!(self.command, Command::Deploy(Disposal::Orphan) | Command::Watch(Disposal::Orphan));
        for cause in self.deployment.blind_spots.iter().filter(|_| deletes) {
            let message = format!("nothing is pruned, since an item that the filter hides does not render: {cause}");
            result.warnings.push(Remark { stage: Stage::Prune, ..self.remark(None, message) });
        }
        result
    }

    fn finish(&self, mut result: CommandResult) -> CommandResult {
        for (id, _) in self.ledger.unwanted().filter(|(_, entry)| matches!(entry.state, State::Orphan { .. })) {
            let object = result.object(self.reference(id));
            object.orphan = !object.deleted;
        }
        result
    }

    fn conflict(&self, conflict: &Conflict) -> Remark {
        Remark::new(Stage::Conflict, Reference::default(), self.secrets.redact(&conflict.to_string()))
    }

    fn remark(&self, id: Option<&ObjectId>, message: impl ToString) -> Remark {
        let is_declared = |id: &ObjectId| {
            let mut items = self.deployment.items.iter();
            self.members.contains_key(id) || items.any(|item| item.deletions.contains(id) || item.awaited.contains(id))
        };
        let deploys = matches!(self.command, Command::Deploy(_) | Command::Watch(_));
        let stage = if deploys && id.is_none_or(is_declared) { Stage::Deploy } else { Stage::Prune };
        let mut reference = id.map(|id| self.reference(id)).unwrap_or_default();
        // A name is public, unless it is a secret value that no server would take for one.
        if id.map(ToString::to_string).is_some_and(|id| self.secrets.redact(&id) != id) {
            reference.name = self.secrets.redact(&reference.name);
            reference.namespace = self.secrets.redact(&reference.namespace);
        }
        Remark::new(stage, reference, wording::abridged(&self.secrets.redact(&message.to_string())))
    }

    fn reference(&self, id: &ObjectId) -> Reference {
        let rendered = self.members.get(id).map(|member| member.desired.object.version());
        let version = rendered.or_else(|| Some(&self.ledger.entries.get(id)?.version));
        Reference { version: version.unwrap_or_default().to_owned(), ..id.into() }
    }
}

/// The newest live object that `wanted` takes the place of under another name.
fn namesake_in_diffs<'a>(wanted: &Object, preview: &'a Preview) -> Option<&'a Object> {
    let name = wanted.annotation(DIFF_NAME)?;
    let id = ObjectId { name: name.to_owned(), ..wanted.id() };
    let in_diffs =
        |live: &Object| ObjectId { name: live.annotation(DIFF_NAME).unwrap_or(live.name()).into(), ..live.id() };
    let namesakes =
        preview.effects.iter().filter_map(|effect| effect.live.as_ref()).filter(|live| in_diffs(live) == id);
    namesakes.max_by_key(|live| (live.json()["metadata"]["creationTimestamp"].as_str(), live.name()))
}
