//! Prometheus metrics. Gauges are read off the resources and ledgers at each scrape, so none can go stale.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::ServedKind;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Action, Ledger, Outcome, State};
use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric as _, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use serde_json::Value;

use crate::hub::Hub;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// Flux's, in seconds: ten steps from 10 ms to half an hour.
fn buckets() -> impl Iterator<Item = f64> {
    prometheus_client::metrics::histogram::exponential_buckets_range(0.01, 1800.0, 10)
}

type Labels = Vec<(&'static str, String)>;

/// What passes have shown of each resource, for as long as it has a task.
#[derive(Default)]
pub(crate) struct Tallies(Mutex<HashMap<ObjectId, Tally>>);

#[derive(Clone)]
struct Tally {
    durations: Histogram,
    conflicts: usize,
    drifted: usize,
    repairs: u64,
}

impl Tallies {
    pub(crate) fn pass_took(&self, id: &ObjectId, duration: Duration) {
        self.edit(id, |tally| tally.durations.observe(duration.as_secs_f64()));
    }

    pub(crate) fn ran(&self, id: &ObjectId, outcome: &Outcome) {
        let repairs =
            outcome.changes.iter().filter(|it| matches!(it.action, Action::Restored | Action::Reverted { .. }));
        self.edit(id, |tally| {
            tally.repairs += repairs.count() as u64;
            if !outcome.interrupted {
                (tally.conflicts, tally.drifted) =
                    (outcome.conflicts.len(), outcome.drifted.len() + outcome.contested.len());
            }
        });
    }

    pub(crate) fn forget(&self, id: &ObjectId) {
        self.0.lock().remove(id);
    }

    fn edit(&self, id: &ObjectId, edit: impl FnOnce(&mut Tally)) {
        let fresh = || Tally { durations: Histogram::new(buckets()), conflicts: 0, drifted: 0, repairs: 0 };
        edit(self.0.lock().entry(id.clone()).or_insert_with(fresh));
    }
}

/// `hub` is `None` unless this process leads.
pub(crate) fn scrape(hub: Option<&Hub>, body: &mut impl fmt::Write) -> fmt::Result {
    let mut scrape = Scrape { is_leader: hub.is_some(), ..Scrape::default() };
    if let Some(hub) = hub {
        scrape.renders = Some(hub.engine.renders());
        scrape.tallies = hub.tallies.0.lock().iter().map(|(id, tally)| (id.clone(), tally.clone())).collect();
        for id in hub.served().iter().filter(|id| ServedKind::of(id).is_some()) {
            scrape.resources.extend(hub.resource(id).as_deref().map(Sample::of));
            scrape.ledgers.extend(hub.engine.read(|registry| registry.ledger(id).cloned()));
        }
    }
    let mut registry = Registry::default();
    registry.register_collector(Box::new(scrape));
    text::encode(body, &registry)
}

#[derive(Default)]
struct Scrape {
    is_leader: bool,
    renders: Option<u64>,
    resources: Vec<Sample>,
    ledgers: Vec<Arc<Ledger>>,
    tallies: Vec<(ObjectId, Tally)>,
}

/// What the gauges say of one resource. A whole fleet's, as trees, would be a third of the process's memory.
struct Sample {
    id: ObjectId,
    info: Labels,
    /// That of the Ready condition, or `Deleted`.
    status: String,
    is_suspended: bool,
}

impl Sample {
    fn of(resource: &Object) -> Self {
        let status = if resource.is_terminating() { "Deleted" } else { readiness(resource) }.to_owned();
        Self { id: resource.id(), info: info(resource), status, is_suspended: is_suspended(resource) }
    }

    fn conditions(&self) -> [(Labels, usize); 4] {
        ["True", "False", "Unknown", "Deleted"].map(|status| {
            let mut labels = labels(&self.id);
            labels.extend([("type", "Ready".to_owned()), ("status", status.to_owned())]);
            (labels, usize::from(status == self.status))
        })
    }
}

impl fmt::Debug for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}

impl Collector for Scrape {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let encoder = &mut encoder;
        let version = vec![("version", concat!("v", env!("CARGO_PKG_VERSION")).to_owned())];
        gauge(
            encoder,
            "bowline_leader",
            "Whether this process does the work",
            [(version, usize::from(self.is_leader))],
        )?;

        let resources = || self.resources.iter();
        gauge(encoder, "gotk_resource_info", "The state of a resource", resources().map(|it| (it.info.clone(), 1)))?;
        let conditions = resources().flat_map(Sample::conditions);
        gauge(encoder, "gotk_reconcile_condition", "Whether a resource's Ready condition has this status", conditions)?;
        let suspensions = resources().map(|it| (labels(&it.id), usize::from(it.is_suspended)));
        gauge(encoder, "gotk_suspend_status", "Whether a resource is suspended", suspensions)?;

        let in_ledgers = |count: fn(&Ledger) -> usize| self.ledgers.iter().map(move |it| (labels(&it.unit), count(it)));
        gauge(encoder, "bowline_held_deletions", "Deletions that are held", in_ledgers(|it| it.holds().count()))?;
        gauge(encoder, "bowline_orphans", "Objects that were let go and not deleted", in_ledgers(orphans))?;

        let of_units = || self.tallies.iter().filter(|(id, _)| ServedKind::of(id).is_some_and(|it| !it.is_source()));
        let in_runs = |count: fn(&Tally) -> usize| of_units().map(move |(id, tally)| (labels(id), count(tally)));
        gauge(
            encoder,
            "bowline_ownership_conflicts",
            "Objects that another unit declares differently",
            in_runs(|it| it.conflicts),
        )?;
        gauge(encoder, "bowline_drifted_objects", "Objects whose drift stands", in_runs(|it| it.drifted))?;
        let mut repairs =
            encoder.encode_descriptor("bowline_drift_repairs", "Repairs of drift", None, MetricType::Counter)?;
        for (id, tally) in of_units() {
            repairs.encode_family(&labels(id))?.encode_counter::<Labels, _, u64>(&tally.repairs, None)?;
        }

        if let Some(renders) = &self.renders {
            let counter = encoder.encode_descriptor("bowline_renders", "Renders of units", None, MetricType::Counter);
            counter?.encode_counter::<Labels, _, u64>(renders, None)?;
        }

        let help = "The duration of a pass over a resource";
        let mut durations =
            encoder.encode_descriptor("gotk_reconcile_duration_seconds", help, None, MetricType::Histogram)?;
        self.tallies.iter().try_for_each(|(id, tally)| tally.durations.encode(durations.encode_family(&labels(id))?))
    }
}

fn gauge(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    series: impl IntoIterator<Item = (Labels, usize)>,
) -> fmt::Result {
    let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
    let signed = |value| i64::try_from(value).unwrap_or(i64::MAX);
    series.into_iter().try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&signed(value)))
}

fn labels(id: &ObjectId) -> Labels {
    vec![("kind", id.kind.clone()), ("name", id.name.clone()), ("namespace", id.namespace.clone())]
}

fn orphans(ledger: &Ledger) -> usize {
    let here = ledger.unwanted().filter(|(_, entry)| matches!(entry.state, State::Orphan { .. })).count();
    here + ledger.left.iter().map(|remains| remains.entries.len()).sum::<usize>()
}

fn is_suspended(resource: &Object) -> bool {
    ServedKind::of(&resource.id()).is_some_and(|kind| kind.is_suspended(resource))
}

fn readiness(resource: &Object) -> &str {
    crate::status::readiness(&resource.json()["status"]).map_or("Unknown", |(status, _)| status)
}

/// With the labels that Flux's dashboards expect from kube-state-metrics. URLs are left out: they can hold credentials.
fn info(resource: &Object) -> Labels {
    let first = |pointers: &[&str]| {
        let text = pointers.iter().find_map(|it| resource.json().pointer(it).and_then(Value::as_str));
        // The encoder writes values as they are.
        text.unwrap_or_default().replace(['\\', '"', '\n'], "_")
    };
    let revisions = [
        "/status/history/0/chartVersion",
        "/status/lastAppliedRevision",
        "/status/artifact/revision",
        "/status/observedCommit",
    ];
    vec![
        ("customresource_group", resource.id().group),
        ("customresource_kind", resource.kind().to_owned()),
        ("customresource_version", resource.version().to_owned()),
        ("exported_namespace", resource.namespace().to_owned()),
        ("name", resource.name().to_owned()),
        ("ready", readiness(resource).replace(['\\', '"', '\n'], "_")),
        ("suspended", is_suspended(resource).to_string()),
        ("revision", first(&revisions)),
        ("source_name", first(&["/spec/sourceRef/name", "/spec/chartRef/name", "/spec/chart/spec/sourceRef/name"])),
    ]
}
