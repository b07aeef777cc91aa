//! From what the previews found to a forecast, in which no secret value is left.

use std::collections::HashSet;

use bowline_api::ServedKind;
use bowline_controller::preview::{self, Previewed, Run};
use bowline_forecast::{
    Action, Change, Disagreement, FieldChange, Forecast, Location, Notice, NoticeKind, UnitState, UnitSummary,
    cluster_of, fields,
};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::guards::crd_kind;
use bowline_plan::{Effect, Failure, OwnerMark, Prospect, Redactor, Role, UnitId};
use serde_json::Value;

use super::run_of;
use crate::deploy::without_bookkeeping;
use crate::kinds::Kind;
use crate::resource::Resource;

const MASK: &str = "*****";

/// `written` has the values of the Secrets that any unit changes, which another may read.
pub(super) fn forecast(found: &[Previewed], written: &Redactor) -> Forecast {
    let mut forecast = Forecast::default();
    let effects = || found.iter().filter_map(run_of).flat_map(|run| &run.preview.effects);
    let coming = Groundwork::of(effects());
    for previewed in found {
        let (unit, run) = (previewed.resource.id(), run_of(previewed));
        let mut secrets = previewed.secrets.clone();
        secrets.merge(written);
        let states =
            run.into_iter().flat_map(|run| &run.preview.effects).flat_map(|it| it.live.iter().chain(&it.result));
        states.for_each(|state| secrets.merge(&Redactor::for_object(state)));
        let sheet = Sheet { resource: &previewed.resource, unit, secrets };
        let state = match (&previewed.finding, run) {
            (Err(trouble), _) => sheet.note_trouble(trouble.message(), &mut forecast),
            (_, Some(run)) => sheet.note_run(run, &coming, &mut forecast),
            (_, None) => continue,
        };
        let objects = run.map_or(0, |run| run.preview.effects.iter().filter(|it| is_wanted(it)).count());
        let parent = OwnerMark::read(&previewed.resource).map(|mark| mark.unit).filter(|it| *it != sheet.unit);
        if !run.is_some_and(|run| run.action == preview::Action::Uninstall && objects == 0) {
            let resource = Kind::of(&sheet.unit).map(|kind| Resource { kind, object: previewed.resource.clone() });
            let (source, depends_on) = resource.map(|it| (it.source(), it.dependencies())).unwrap_or_default();
            forecast.units.push(UnitSummary {
                id: sheet.unit,
                parent,
                source,
                depends_on,
                location: None,
                state,
                objects,
            });
        }
    }
    // Both units tell of a move, and the one that receives the object knows its fields.
    forecast.changes.sort_by(|a, b| {
        (&a.unit, a.action, &a.object, a.fields.is_empty()).cmp(&(&b.unit, b.action, &b.object, b.fields.is_empty()))
    });
    forecast.changes.dedup_by(|a, b| (&a.unit, a.action, &a.object) == (&b.unit, b.action, &b.object));
    forecast.conflicts.sort_by(|a, b| (&a.object, &a.rival).cmp(&(&b.object, &b.rival)));
    forecast.conflicts.dedup_by(|a, b| (&a.object, &a.rival) == (&b.object, &b.rival));
    forecast
}

/// Of `FILE:LINE` or `FILE`, in the unit's source.
fn location(origin: &str) -> Location {
    let numbered = origin.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let (file, line) = numbered.unwrap_or((origin, 0));
    Location { file: file.to_owned(), line, is_local: false }
}

fn is_wanted(effect: &Effect) -> bool {
    use Prospect::{Adopt, Create, Leave, Recreate, Unchanged, Update};
    effect.role != Role::Hook && matches!(effect.prospect, Create | Update | Adopt | Recreate | Unchanged | Leave)
}

/// The namespaces and kinds that units would create. Another unit's objects cannot be dry-run before then.
struct Groundwork {
    namespaces: HashSet<String>,
    kinds: HashSet<bowline_manifest::GroupKind>,
}

impl Groundwork {
    fn of<'a>(effects: impl Iterator<Item = &'a Effect>) -> Self {
        let created: Vec<_> = effects.filter(|effect| effect.prospect == Prospect::Create).collect();
        let namespaces = created.iter().filter(|it| it.object.is("", "Namespace")).map(|it| it.object.name.clone());
        let kinds = created.iter().filter_map(|it| crd_kind(it.result.as_ref()?));
        Self { namespaces: namespaces.collect(), kinds: kinds.collect() }
    }

    fn excuses(&self, id: &ObjectId, cause: &str) -> bool {
        let lacks_namespace = cause.to_lowercase().contains("namespace") && cause.contains(&id.namespace);
        (self.namespaces.contains(&id.namespace) && lacks_namespace) || self.kinds.contains(&id.group_kind())
    }
}

/// One unit's part.
struct Sheet<'a> {
    resource: &'a Object,
    unit: UnitId,
    secrets: Redactor,
}

impl Sheet<'_> {
    fn note_run(&self, run: &Run, coming: &Groundwork, forecast: &mut Forecast) -> UnitState {
        let mut changes: Vec<_> = run.preview.effects.iter().filter_map(|effect| self.change_of(effect)).collect();
        let mut failures = Vec::new();
        for failure in &run.preview.failures {
            match failure {
                Failure { object: Some(id), cause, .. } if coming.excuses(id, cause) => {
                    let reason = "it is not dry-run, since its namespace or kind comes with the same change";
                    changes.push(Change { reason: Some(reason.into()), ..self.change(Action::Create, id) });
                }
                failure => failures.push(failure.to_string()),
            }
        }
        let postponed = self.postponement(run, &failures);
        forecast.changes.extend(changes.into_iter().map(|change| Change { postponed: postponed.clone(), ..change }));
        forecast.conflicts.extend(run.preview.conflicts.iter().map(|conflict| Disagreement {
            object: conflict.object.clone(),
            holder: conflict.holder.0.clone(),
            rival: conflict.rival.0.clone(),
            location: None,
            message: self.secrets.redact(&conflict.to_string()),
            is_new: true,
        }));
        let is_remedy = matches!(run.action, preview::Action::Rollback | preview::Action::Unlock)
            || (run.action == preview::Action::Uninstall && run.preview.effects.is_empty() && self.is_failing());
        if is_remedy {
            let message = "its last release has failed or is unfinished, and the remedy for that comes first";
            forecast.notices.push(self.notice(NoticeKind::Unknown, message));
            UnitState::Unknown
        } else if failures.is_empty() {
            UnitState::Rendered
        } else {
            self.note_trouble(&format!("the dry run fails:\n{}", failures.join("\n")), forecast)
        }
    }

    /// The change is to blame unless the unit fails already.
    fn note_trouble(&self, message: &str, forecast: &mut Forecast) -> UnitState {
        let kind = if self.is_failing() { NoticeKind::Broken } else { NoticeKind::Breaks };
        forecast.notices.push(self.notice(kind, message));
        UnitState::Broken
    }

    fn is_failing(&self) -> bool {
        let mut conditions = self.resource.json()["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|it| {
            let has_failed = (it["type"] == "Ready" && it["status"] == "False") || it["type"] == "ReconcileFailed";
            let is_sound =
                ["DeletionHeld", "OwnershipConflict", "RolledBack", "HealthCheckFailed", "DependencyNotReady"];
            has_failed && !is_sound.iter().any(|reason| it["reason"] == *reason)
        })
    }

    fn notice(&self, kind: NoticeKind, message: &str) -> Notice {
        let message = self.secrets.redact(message);
        Notice { kind, subject: self.unit.clone(), location: None, message, is_touched: true }
    }

    fn postponement(&self, run: &Run, failures: &[String]) -> Option<String> {
        let why = match run.action {
            _ if !failures.is_empty() => "changes nothing while its dry run fails",
            _ if ServedKind::of(&self.unit).is_some_and(|kind| kind.is_suspended(self.resource)) => "is suspended",
            preview::Action::Wait => "waits for an approval or a schedule, or only makes dry runs",
            _ => return None,
        };
        Some(format!("{} {why}", self.unit))
    }

    fn change(&self, action: Action, object: &ObjectId) -> Change {
        let (object, cluster, unit) = (object.clone(), cluster_of(self.resource), self.unit.clone());
        let (from, location, fields, reason, postponed) = Default::default();
        Change { action, object, cluster, unit, from, location, fields, reason, may_be_deleted: false, postponed }
    }

    fn change_of(&self, effect: &Effect) -> Option<Change> {
        let location = effect.origin.as_deref().map(location);
        let plain = |action| Change { location: location.clone(), ..self.change(action, &effect.object) };
        let because = |action, reason: &dyn ToString| Change {
            reason: Some(self.secrets.redact(&reason.to_string())),
            ..plain(action)
        };
        let holder = effect.live.as_ref().and_then(OwnerMark::read).map(|mark| mark.unit).filter(|it| *it != self.unit);
        Some(match &effect.prospect {
            Prospect::Unchanged | Prospect::Leave => return None,
            Prospect::Delete if effect.role == Role::Hook => plain(Action::Delete),
            prospect if effect.role == Role::Hook && prospect.writes() => plain(Action::Hook),
            Prospect::Create => plain(Action::Create),
            Prospect::Adopt if holder.is_some() => {
                Change { from: holder, fields: self.fields(effect), ..plain(Action::Move) }
            }
            Prospect::Recreate => {
                Change { fields: self.fields(effect), ..because(Action::Update, &"it is deleted and created again") }
            }
            Prospect::Update | Prospect::Adopt => {
                Change { fields: Some(self.fields(effect)).filter(|it| !it.is_empty())?, ..plain(Action::Update) }
            }
            Prospect::Delete => plain(Action::Delete),
            Prospect::Hold(hold) => because(Action::Hold, hold),
            Prospect::Orphan(reason) => because(Action::Orphan, reason),
            Prospect::Handover(heir) => {
                Change { unit: heir.clone(), from: Some(self.unit.clone()), ..plain(Action::Move) }
            }
        })
    }

    /// What a secret value replaces was most likely one too, and no render knows that any more.
    fn fields(&self, effect: &Effect) -> Vec<FieldChange> {
        let state = |object: &Option<Object>| Object::new(without_bookkeeping(object.as_ref()?)).ok();
        let Some((before, after)) = state(&effect.live).zip(state(&effect.result)) else { return Vec::new() };
        let mut changed = fields(&before, &after, &self.secrets);
        let is_masked = |value: &Option<Value>| value.as_ref().is_some_and(|it| it.to_string().contains(MASK));
        for field in changed.iter_mut().filter(|field| is_masked(&field.after) && !is_masked(&field.before)) {
            field.before = field.before.take().map(|_| MASK.into());
        }
        changed
    }
}
