//! What the take-over would do to each resource and its objects.

use bowline_api::names::reason::UNSUPPORTED;
use bowline_api::{HELM_RELEASE, ServedKind, defined_kinds};
use bowline_controller::preview::{Action, Finding, Previewed, Run, Trouble};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::{Health, HealthRules};
use bowline_plan::registry::Dispute;
use bowline_plan::{Conflict, Effect, Override, Overrides, Prospect, Role, Sample, changed_fields};
use jiff::Timestamp;
use serde::Serialize;

use super::findings::Findings;
use super::findings::Severity::{Note, Risk};
use super::findings::Topic;
use super::{items, text};
use crate::deploy::without_bookkeeping;

/// kapp's checksum of its copy of the manifest, which goes with the copy.
const KAPP_CHECKSUM: &str = ".metadata.annotations.kapp.k14s.io/original-diff-md5";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outlook {
    pub(super) resource: ObjectId,
    pub(super) state: State,
    pub(super) suspended: bool,
    /// It names no account and no kubeconfig, and its controller has no default account.
    pub(super) uses_controller_rights: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) action: Option<&'static str>,
    /// How many objects get Bowline's marks at most.
    pub(super) unchanged: usize,
    pub(super) changes: Vec<Change>,
    pub(super) conflicts: Vec<String>,
    pub(super) errors: Vec<String>,
    /// The objects of a Helm release that stands, and that are not healthy now.
    #[serde(skip)]
    unhealthy: Vec<ObjectId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum State {
    Usable,
    Unsupported,
    /// Its spec is invalid, or the lockdown forbids it.
    Refused,
    Failing,
    Deleting,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub(super) object: ObjectId,
    pub(super) change: Sort,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) fields: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Sort {
    Create,
    Update,
    /// An update of a pod template.
    Restart,
    Recreate,
    Hook,
    Delete,
    Hold,
    Orphan,
    Move,
}

impl Outlook {
    pub(super) fn of(previewed: &Previewed, overrides: &Overrides, uses_controller_rights: bool) -> Self {
        let (resource, id) = (&previewed.resource, previewed.resource.id());
        let kind = defined_kinds().find(|kind| id.is(kind.group, kind.kind));
        let mut outlook = Self {
            suspended: kind.is_some_and(|kind: &ServedKind| kind.is_suspended(resource)),
            resource: id,
            state: State::Usable,
            uses_controller_rights,
            revision: None,
            action: None,
            unchanged: 0,
            changes: Vec::new(),
            conflicts: Vec::new(),
            unhealthy: Vec::new(),
            errors: previewed.finding.as_ref().err().map(|trouble| trouble.message().to_owned()).into_iter().collect(),
        };
        match &previewed.finding {
            Ok(Finding::Usable) => {}
            Ok(Finding::Deleting) => outlook.state = State::Deleting,
            Ok(Finding::Run(run)) => outlook.take_in(run, overrides),
            Err(Trouble::Refused(refusal)) if refusal.reason == UNSUPPORTED => outlook.state = State::Unsupported,
            Err(Trouble::Refused(_)) => outlook.state = State::Refused,
            Err(Trouble::Failed(_)) => outlook.state = State::Failing,
        }
        let fields = outlook.changes.iter_mut().flat_map(|change| &mut change.fields);
        fields.for_each(|field| *field = previewed.secrets.redact(field));
        outlook
    }

    fn take_in(&mut self, run: &Run, overrides: &Overrides) {
        (self.revision, self.action) = (Some(run.revision.clone()), Some(word(run.action)));
        for effect in &run.preview.effects {
            match Change::of(effect, overrides.get(&effect.object)) {
                Some(change) => self.changes.push(change),
                None => self.unchanged += 1,
            }
        }
        if run.action == Action::Keep && self.resource.kind == HELM_RELEASE.kind {
            let (rules, now) = (HealthRules::default(), Timestamp::now());
            let live = run.preview.effects.iter().filter_map(|it| it.live.as_ref()).filter(|it| it.kind() != "Job");
            self.unhealthy = live.filter(|it| rules.assess(it, now) != Health::Current).map(Object::id).collect();
        }
        let reason = Some(bowline_plan::OrphanReason::Predecessor.to_string());
        let orphan = |id: &ObjectId| Change { reason: reason.clone(), ..Change::new(id, Sort::Orphan) };
        self.changes.extend(run.leftovers.iter().map(orphan));
        self.conflicts.extend(run.preview.conflicts.iter().map(describe));
        self.errors.extend(run.preview.failures.iter().map(ToString::to_string));
        if !self.errors.is_empty() {
            self.state = State::Failing;
        }
    }

    /// Whether its changes would be made without anyone doing anything more.
    pub(super) fn would_run(&self) -> bool {
        !self.suspended && self.action != Some(word(Action::Wait))
    }

    /// Adds the ways in which the take-over would be noticed. `resource` has the old controller's status.
    pub(super) fn weigh(&self, resource: &Object, findings: &mut Findings) {
        if let Some(objects) = Sample::of(&self.unhealthy).non_empty().filter(|_| !self.suspended) {
            let message =
                format!("unless it has disableWait, it will not be Ready while these are unhealthy: {objects}");
            findings.add(Note, Topic::Resource, self.resource.clone(), message);
        }
        let mut risk = |message: String| findings.add(Risk, Topic::Resource, self.resource.clone(), message);
        match (self.state, self.errors.first()) {
            (State::Deleting, _) => {
                risk("it is being deleted, and Bowline would hold what is left; let that finish".into())
            }
            (_, Some(error)) if !self.suspended && !is_failing(resource) => {
                risk(format!("it would stop working: {error}"))
            }
            _ => {}
        }
        if !self.would_run() || self.state != State::Usable {
            return;
        }
        let is_quiet = |action: &&str| [Action::Apply, Action::Keep].map(word).contains(action);
        self.action
            .filter(|action| !is_quiet(action))
            .into_iter()
            .for_each(|it| risk(format!("Helm's {it} would run")));
        for (sort, consequence) in [
            (Sort::Restart, "the pod template would change in"),
            (Sort::Recreate, "it would recreate"),
            (Sort::Hook, "it would run the hook"),
            (Sort::Delete, "it would delete"),
        ] {
            let objects = self.changes.iter().filter(|it| it.change == sort).map(|it| &it.object);
            Sample::of(objects).non_empty().into_iter().for_each(|objects| risk(format!("{consequence} {objects}")));
        }
        self.conflicts.iter().for_each(|conflict| risk(conflict.clone()));
    }
}

impl Change {
    fn new(object: &ObjectId, change: Sort) -> Self {
        Self { object: object.clone(), change, fields: Vec::new(), reason: None }
    }

    /// `None` if the object stays as it is, or as the adoption itself leaves it.
    fn of(effect: &Effect, overruling: Option<&Override>) -> Option<Self> {
        let because = |sort, reason: String| Self { reason: Some(reason), ..Self::new(&effect.object, sort) };
        let is_groundwork = matches!(effect.object.kind.as_str(), "CustomResourceDefinition" | "Namespace");
        Some(match &effect.prospect {
            Prospect::Unchanged | Prospect::Leave => return None,
            Prospect::Delete => Self::new(&effect.object, Sort::Delete),
            Prospect::Hold(hold) => because(Sort::Hold, hold.to_string()),
            Prospect::Orphan(reason) => because(Sort::Orphan, reason.to_string()),
            Prospect::Handover(unit) => because(Sort::Move, format!("{unit} declares it now")),
            _ if effect.role == Role::Hook && !is_groundwork => Self::new(&effect.object, Sort::Hook),
            Prospect::Create => Self::new(&effect.object, Sort::Create),
            Prospect::Recreate => Self::new(&effect.object, Sort::Recreate),
            Prospect::Update | Prospect::Adopt => {
                let adopted =
                    |it: &Object| without_bookkeeping(&overruling.map_or(it.clone(), |by| by.impose_on(it.clone())));
                let live = effect.live.as_ref()?;
                let mut fields = changed_fields(&adopted(live), &adopted(effect.result.as_ref()?));
                fields.retain(|field| field != KAPP_CHECKSUM);
                let has_pods = live.json()["spec"]["template"]["spec"]["containers"].is_array();
                let restarts =
                    has_pods && overruling.is_none() && fields.iter().any(|it| it.starts_with(".spec.template"));
                let sort = if restarts { Sort::Restart } else { Sort::Update };
                return (!fields.is_empty()).then(|| Self { fields, ..Self::new(&effect.object, sort) });
            }
        })
    }
}

fn word(action: Action) -> &'static str {
    match action {
        Action::Apply => "apply",
        Action::Keep => "keep",
        Action::Wait => "wait",
        Action::Install => "install",
        Action::Upgrade => "upgrade",
        Action::Test => "test",
        Action::Rollback => "rollback",
        Action::Uninstall => "uninstall",
        Action::Unlock => "unlock",
    }
}

/// Until one of the two has marked the object, it is not known which will keep it.
fn describe(conflict: &Conflict) -> String {
    let (Some(holder), Dispute::Fields(fields)) = (&conflict.holder.0, &conflict.dispute) else {
        return conflict.to_string();
    };
    let fields = Sample::of(fields).non_empty().map(|fields| format!(" (fields {fields})")).unwrap_or_default();
    format!(
        "{} is declared differently by {holder} and {}{fields}, and only one will keep it; declare it in one place",
        conflict.object, conflict.rival.0
    )
}

fn is_failing(resource: &Object) -> bool {
    items(&resource.json()["status"]["conditions"]).any(|condition| {
        matches!(
            (text(&condition["type"]), text(&condition["status"])),
            ("Ready", "False") | ("ReconcileFailed", "True")
        )
    })
}
