//! Planning an app's deploys, and sparing the cluster while nothing changes.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use bowline_dialects::kapp::{
    self, App, AppState, Deployment, Driver, LABEL_NOTE, Live, Options, Placed, Records, Setting,
};
use bowline_engine::Unit;
use bowline_manifest::{Diagnostic, Digest, Object, ObjectId};
use bowline_plan::{Action, Graph, Ledger, Outcome, PackedObject, Step};
use jiff::Timestamp;
use serde_json::json;

use super::{Census, read, read_records, take_over};
use crate::hub::Hub;

type IsWatched = Box<dyn Fn(&ObjectId) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Planner {
    last: Option<Box<Plan>>,
    is_watched: Option<IsWatched>,
    hub: Option<Arc<Hub>>,
}

/// What a deployment is asked for.
#[derive(Clone, Copy)]
struct Order<'a> {
    app: &'a App,
    options: &'a Options,
    objects: &'a Arc<[PackedObject]>,
    sync: Timestamp,
}

/// What the last deployment was made from, and so can be made from again.
struct Plan {
    app: App,
    options: Options,
    objects: Arc<[PackedObject]>,
    /// Of the ledger's. `None` while the findings are those that a first deploy has yet to bring about.
    entries: Option<Digest>,
    /// Set if an object changes with every sync.
    sync: Option<Timestamp>,
    renew_at: Option<Timestamp>,
    findings: Findings<PackedObject>,
    deployment: Weak<Deployment>,
}

impl Plan {
    fn holds_for(&self, order: Order<'_>, ledger: &Ledger) -> bool {
        (&self.app, &self.options) == (order.app, order.options)
            && (Arc::ptr_eq(&self.objects, order.objects) || self.objects == *order.objects)
            && self.sync.is_none_or(|sync| sync == order.sync)
            && self.renew_at.is_none_or(|due| Timestamp::now() < due)
            && self.entries == Some(digest_of_entries(ledger))
    }
}

/// What the cluster had at one time.
struct Findings<T> {
    at: Timestamp,
    /// What was at the names that the app's record may have.
    records: Vec<T>,
    live: Vec<(ObjectId, T)>,
}

impl Planner {
    /// `is_watched` says whether this process serves a resource.
    pub fn watching(is_watched: impl Fn(&ObjectId) -> bool + Send + Sync + 'static) -> Self {
        Self { is_watched: Some(Box::new(is_watched)), ..Self::default() }
    }

    pub(crate) fn in_controller(hub: Arc<Hub>) -> Self {
        Self { hub: Some(hub.clone()), ..Self::watching(move |id| hub.serves(id)) }
    }

    /// Call it after `Unit::open` and before `Unit::claim`. `sync` is when the deploy was asked for.
    pub async fn deploy(
        &mut self,
        unit: &mut Unit,
        app: &App,
        options: &Options,
        objects: &Arc<[PackedObject]>,
        sync: Timestamp,
    ) -> Result<Arc<Deployment>, Diagnostic> {
        let order = Order { app, options, objects, sync };
        self.last.take_if(|plan| !plan.holds_for(order, &unit.ledger()));
        if let Some(deployment) = self.last.as_ref().and_then(|plan| plan.deployment.upgrade()) {
            return Ok(deployment);
        }
        let remembered = self.last.take().and_then(|plan| plan.findings.map(PackedObject::unpack));

        let placed = place(unit, app, options, objects).await?;
        let presumed = self.presumed_absent(&unit.ledger(), app, options, &placed);
        let findings = match remembered {
            Some(findings) => findings,
            None => self.find(unit, (app, options), &placed, &presumed).await?,
        };
        let (ledger, records) = (unit.ledger(), Records::of(app, &findings.records)?);
        let live = Live::from_iter(findings.live.iter().cloned());
        let setting = Setting { app, options, ledger: &ledger, records: &records, live: &live, now: findings.at };
        let is_watched = |id: &ObjectId| self.is_watched.as_ref().is_some_and(|is_watched| is_watched(id));
        let mut deployment = kapp::lower(&placed, setting, sync, is_watched)?;
        let has_read_nothing = !presumed.is_empty() && placed.reads(&ledger).iter().all(|it| presumed.contains(&it.id));
        deployment.graph.presume_absent(presumed);
        let deployment = Arc::new(deployment);

        // A graph that writes the app's record is for one run.
        self.last = match record_of_success(&deployment.graph) {
            None => self.plan(order, &deployment, &findings, Some(digest_of_entries(&ledger))),
            Some(record) if has_read_nothing => {
                self.plan(order, &deployment, &Findings { records: vec![record.clone()], ..findings }, None)
            }
            Some(_) => None,
        };
        Ok(deployment)
    }

    fn plan(
        &self,
        order: Order<'_>,
        deployment: &Arc<Deployment>,
        findings: &Findings<Object>,
        entries: Option<Digest>,
    ) -> Option<Box<Plan>> {
        let hub = self.hub.as_ref().filter(|_| entries.is_some());
        Some(Box::new(Plan {
            app: order.app.clone(),
            options: order.options.clone(),
            objects: order.objects.clone(),
            sync: deployment.has_nonce.then_some(order.sync),
            renew_at: deployment.renew_at,
            findings: findings.map(|it| Some(PackedObject::of(it)))?,
            deployment: hub.map_or_else(Weak::new, |hub| hub.decoded.keep(deployment)),
            entries,
        }))
    }

    /// Notes how the last deployment has run. A first one that created all its objects leaves nothing to be read.
    pub(crate) fn ran(&mut self, ledger: &Ledger, outcome: &Outcome) {
        let created = outcome.changes.iter().filter(|change| change.action == Action::Created).count();
        if let Some(plan) = self.last.as_mut().filter(|plan| plan.entries.is_none() && outcome.completed)
            && created == ledger.claims.objects.len()
        {
            plan.entries = Some(digest_of_entries(ledger));
        }
    }

    /// The hub, if it can vouch for what the App's cluster lacks.
    fn witness(&self, app: &App) -> Option<&Arc<Hub>> {
        self.hub.as_ref().filter(|hub| app.driver == Driver::Controller && !hub.is_preview())
    }

    /// For the first plan of an App that kapp has no record of: what is not read, since the run finds out if it exists.
    fn presumed_absent(&self, ledger: &Ledger, app: &App, options: &Options, placed: &Placed) -> BTreeSet<ObjectId> {
        let is_first = ledger.entries.is_empty() && !ledger.notes.contains_key(LABEL_NOTE);
        let Some(hub) = self.witness(app).filter(|_| is_first && !options.diff.run) else { return BTreeSet::new() };
        let mut absent: BTreeSet<_> = Records::places(app).into_iter().map(|place| place.id).collect();
        if !absent.iter().all(|place| Census::rules_out(hub, place)) {
            return BTreeSet::new();
        }
        // The claims go out before the run, and those on another unit's objects must be right at once.
        hub.engine.read(|it| absent.extend(placed.ordinary().filter(|id| !it.is_shared(&ledger.unit, id))));
        absent
    }

    /// Reads what lowering needs, and enters in the ledger what kapp has deployed.
    async fn find(
        &self,
        unit: &mut Unit,
        (app, options): (&App, &Options),
        placed: &Placed,
        presumed: &BTreeSet<ObjectId>,
    ) -> Result<Findings<Object>, Diagnostic> {
        let mut places = Records::places(app);
        // An ordinary ConfigMap matters only if it has the app's own name.
        let is_vacant =
            |id: &ObjectId| id.name != app.name && self.witness(app).is_some_and(|it| Census::rules_out(it, id));
        places.retain(|place| !presumed.contains(&place.id) && !is_vacant(&place.id));
        let found = read_records(unit, &places).await?;
        let records = Records::of(app, &found)?;
        let label = kapp::label(&records, &unit.ledger());
        if let Some(state) = &records.state {
            take_over(unit, app, options, state).await?;
        }
        unit.note(LABEL_NOTE, &label);
        let mut reads = placed.reads(&unit.ledger());
        reads.retain(|target| !presumed.contains(&target.id));
        let live = read(unit, &reads).await?.into_iter().collect();
        Ok(Findings { at: Timestamp::now(), records: found, live })
    }
}

impl<T> Findings<T> {
    fn map<U>(&self, convert: impl Fn(&T) -> Option<U>) -> Option<Findings<U>> {
        Some(Findings {
            at: self.at,
            records: self.records.iter().map(&convert).collect::<Option<_>>()?,
            live: self.live.iter().map(|(id, it)| Some((id.clone(), convert(it)?))).collect::<Option<_>>()?,
        })
    }
}

fn record_of_success(graph: &Graph) -> Option<&Object> {
    graph.steps().find_map(|(_, step)| match step {
        Step::WriteRecord(record) if AppState::read(record).is_ok_and(|state| state.is_known()) => Some(&**record),
        _ => None,
    })
}

fn digest_of_entries(ledger: &Ledger) -> Digest {
    Digest::of_parts(
        ledger.entries.iter().map(|(id, entry)| json!([ledger.cluster, id.group, id.to_string(), entry]).to_string()),
    )
}

async fn place(unit: &Unit, app: &App, options: &Options, objects: &[PackedObject]) -> Result<Placed, Diagnostic> {
    let unpacked = objects.iter().map(PackedObject::unpack).collect::<Option<Vec<_>>>();
    let unpacked = unpacked.ok_or_else(|| Diagnostic::new("cannot read back a rendered object"))?;
    let scopes = unit.namespaced_kinds(unpacked.iter()).await?;
    kapp::place(&unpacked, app, options, |kind| scopes.get(kind).copied())
}
