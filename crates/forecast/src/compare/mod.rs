//! Playing a change through the controller's own rules: the older revision is deployed to a model, then the newer.

mod fields;
mod finish;
mod forecast;
mod immutable;
mod model;
mod notices;
mod postponement;
mod prune;
mod reach;

use std::collections::BTreeSet;

use bowline_manifest::Object;
use bowline_plan::apply::without_pointers;
use bowline_plan::{Apply, Conflict, Desired, Redactor, Role, UnitId, When};

pub use self::fields::fields;
pub(crate) use self::fields::{changed_paths, masked, rewrite};
pub use self::forecast::{
    Action, Change, Disagreement, FieldChange, Forecast, Notice, NoticeKind, UnitState, UnitSummary,
};
use self::model::{Key, Live, Model, Written};
use self::reach::Reach;
use crate::{Gap, Survey, Unit, placeholder};

struct Comparison<'a> {
    base: &'a Survey,
    head: &'a Survey,
    model: Model,
    reach: Reach<'a>,
    /// The units and other controllers' resources of `head` that may have taken over any object.
    opaque: Vec<Key>,
    /// What any render of either revision has marked.
    secrets: Redactor,
    forecast: Forecast,
}

/// What the controller would do to a cluster that is at `base`. `head` must have been surveyed after it.
pub fn compare(base: &Survey, head: &Survey) -> Forecast {
    let (model, earlier_conflicts) = deployed(base);
    let mut secrets = base.secrets.clone();
    secrets.merge(&head.secrets);
    let (reach, opaque, forecast) = (Reach::new(base, head), Vec::new(), Forecast::default());
    let mut comparison = Comparison { base, head, model, reach, opaque, secrets, forecast };
    comparison.model.claim(head);
    let mut verdicts = comparison.judge_unwanted();
    let conflicts = comparison.apply();
    comparison.opaque = comparison.find_opaque();
    comparison.scrutinize(&mut verdicts);
    for verdict in &verdicts {
        let Some((action, reason)) = comparison.conclude(verdict) else { continue };
        let declarer = base.units.get(&verdict.unit.id).unwrap_or(verdict.unit);
        let location = declarer.locate_object(&verdict.live);
        comparison.forecast.changes.push(Change {
            location,
            reason,
            may_be_deleted: action == Action::Unknown,
            ..comparison.change(action, verdict.unit, &verdict.live)
        });
    }
    comparison.forecast.conflicts =
        conflicts.into_iter().map(|it| disagreement(it, head, &earlier_conflicts)).collect();
    comparison.forecast.notices = comparison.notices();
    comparison.finish()
}

pub(crate) fn conflicts(survey: &Survey) -> Vec<Conflict> {
    deployed(survey).1
}

fn deployed(survey: &Survey) -> (Model, Vec<Conflict>) {
    let mut model = Model::new(&survey.namespace);
    model.claim(survey);
    let conflicts = model.apply(survey, |_, _| ());
    let bindings = model.live.iter().filter(|((cluster, id), _)| cluster.is_none() && id.kind.ends_with("RoleBinding"));
    model.installation.add_roles(bindings.map(|(_, live)| &live.desired.object));
    (model, conflicts)
}

impl<'a> Comparison<'a> {
    fn apply(&mut self) -> Vec<Conflict> {
        let mut writes = Vec::new();
        let conflicts = self.model.apply(self.head, |unit, written| writes.push((unit.id.clone(), written)));
        let mut hooks = BTreeSet::new();
        for (unit, written) in writes.iter().filter_map(|(id, written)| Some((self.head.units.get(id)?, written))) {
            let change = match written {
                Written::Hook(hook) => hooks.insert((&unit.id, &hook.id)).then(|| self.hook(unit, hook)).flatten(),
                Written::Object { step, before: None } => Some(self.creation(unit, step)),
                Written::Object { step, before: Some(before) } => self.update(unit, step, before),
            };
            self.forecast.changes.extend(change);
        }
        conflicts
    }

    /// `None` unless the unit is deployed anew.
    fn hook(&self, unit: &Unit, hook: &Desired) -> Option<Change> {
        let (earlier, rendering) = (self.base.units.get(&unit.id).and_then(Unit::deployed), unit.deployed()?);
        let before = earlier.and_then(|earlier| earlier.hook(&hook.id)).filter(|_| !unit.gaps.contains(&Gap::Volatile));
        let fields = before.map(|before| fields(&before.object, &hook.object, &self.secrets_near([&unit.id; 3])));
        (earlier.map(|earlier| earlier.digest) != Some(rendering.digest))
            .then(|| Change { fields: fields.unwrap_or_default(), ..self.change(Action::Hook, unit, &hook.object) })
    }

    fn change(&self, action: Action, unit: &Unit, object: &Object) -> Change {
        Change {
            action,
            object: object.id(),
            cluster: unit.cluster.clone(),
            unit: unit.id.clone(),
            from: None,
            location: unit.locate_object(object),
            fields: Vec::new(),
            reason: None,
            may_be_deleted: false,
            postponed: self.postponement(unit),
        }
    }

    /// A unit whose older render is not known may have had the object, and so may one below it.
    fn creation(&self, unit: &Unit, step: &Apply) -> Change {
        let mut line = std::iter::successors(Some(unit), |unit| self.head.units.get(unit.parent.as_ref()?))
            .take(self.head.units.len());
        let known = line
            .find_map(|unit| self.base.units.get(&unit.id))
            .or_else(|| self.base.units.get(self.base.root.as_ref()?));
        let (action, reason) = match known.filter(|earlier| earlier.deployed().is_none()) {
            Some(_) => (Action::Unknown, Some("it is applied, and what was there before is not known")),
            None if step.when == When::IfAbsent || step.role == Role::Hook => {
                (Action::Create, Some("unless it exists"))
            }
            None => (Action::Create, None),
        };
        Change { reason: reason.map(str::to_owned), ..self.change(action, unit, &step.desired.object) }
    }

    fn update(&self, unit: &Unit, step: &Apply, before: &Live) -> Option<Change> {
        let (id, from) = (&step.desired.id, Some(before.holder.clone()).filter(|holder| *holder != unit.id));
        let [old, new] = [&before.desired.object, &step.desired.object].map(|it| without_pointers(it, &step.ignore));
        let mut fields = fields(&old, &new, &self.secrets_near([&unit.id, &before.holder, id]));
        let volatile = unit.outcome.as_ref().map(|rendering| &rendering.volatile).ok()?;
        for field in fields.iter_mut().filter(|field| volatile.contains(&(id.clone(), field.path.clone()))) {
            let drawn = |value: &Option<_>| value.as_ref().map(|_| "(random)".into());
            (field.before, field.after, field.is_certain) = (drawn(&field.before), drawn(&field.after), false);
        }
        let (action, reason) = match &from {
            Some(_) => (Action::Move, None),
            None if fields.is_empty() => return None,
            None if fields.iter().any(|field| field.is_certain) => (Action::Update, None),
            None => (Action::Unknown, Some("it differs only in values that are not known".to_owned())),
        };
        let reason = reason.or_else(|| immutable::warning(step, &old, &fields));
        Some(Change { from, fields, reason, ..self.change(action, unit, &step.desired.object) })
    }

    /// With the values of these units' own Secrets, which their specs and other objects often repeat.
    fn secrets_near(&self, units: [&UnitId; 3]) -> Redactor {
        let mut secrets = self.secrets.clone();
        let units =
            [self.base, self.head].into_iter().flat_map(|survey| units.iter().filter_map(|id| survey.units.get(id)));
        let own =
            units.flat_map(Unit::objects).filter(|it| it.id.is("", "Secret") && !placeholder::is_in_object(&it.object));
        own.for_each(|secret| secrets.merge(&Redactor::for_object(&secret.object)));
        secrets
    }
}

fn disagreement(mut conflict: Conflict, head: &Survey, earlier: &[Conflict]) -> Disagreement {
    let place = |unit: &UnitId| {
        let unit = head.units.get(unit)?;
        unit.locate_object(&unit.objects().iter().find(|it| it.id == conflict.object)?.object)
    };
    let location = place(&conflict.rival.0);
    conflict.holder.1 =
        conflict.holder.0.as_ref().and_then(place).map(|it| it.to_string()).or(conflict.holder.1.clone());
    conflict.rival.1 = location.as_ref().map(ToString::to_string);
    let is_same = |old: &Conflict| (&old.object, &old.rival.0) == (&conflict.object, &conflict.rival.0);
    Disagreement {
        is_new: !earlier.iter().any(is_same),
        message: conflict.to_string(),
        object: conflict.object,
        holder: conflict.holder.0,
        rival: conflict.rival.0,
        location,
    }
}
