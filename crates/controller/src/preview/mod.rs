//! What a controller would do with a cluster's resources, found by its own code in one pass that writes nothing.

mod removal;
mod resources;
mod rivalries;
mod seat;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::reason::{INVALID_SPEC, UNSUPPORTED};
use bowline_api::{ServedKind, notification};
use bowline_cluster::{Cluster, Error};
use bowline_dialects::feed::Feed;
use bowline_dialects::flux::Refusal;
use bowline_engine::{ConfigWatch, Engine};
use bowline_manifest::{Object, ObjectId, Tree};
use bowline_plan::{Disposal, Overrides, Preview, Redactor, UnitId};
use bowline_source::Fetcher;
use futures::future::join_all;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::Instant;

pub(crate) use self::seat::Seat;
use crate::adoption::Adoption;
use crate::hub::{Hub, UnitDriver};
use crate::source::Offer;
use crate::status::readiness;
use crate::{Options, notify, start};

#[derive(Default)]
pub struct Request<'a> {
    /// `None` for every resource that the controller would serve, sources and notifications included.
    pub units: Option<Vec<UnitId>>,
    /// Each stands in for the stored resource of its name, if there is one.
    pub resources: Vec<Object>,
    pub files: Vec<LocalFiles>,
    /// Asked about every other source.
    pub finder: Option<&'a Finder<'a>>,
    /// ConfigMaps and Secrets that renders read in place of the stored ones.
    pub inputs: Vec<Object>,
    /// Those of `units` that are taken to have been deleted, with what becomes of their objects.
    pub deleted: BTreeMap<UnitId, Disposal>,
    /// In place of those of the cluster's adoption.
    pub overrides: Option<Overrides>,
    /// The API groups whose units are taken to have no ledger.
    pub without_ledgers: Vec<String>,
    /// Shows all drift as if it were repaired, also for a unit that would report it or leave it.
    pub repairs_drift: bool,
    /// How long the sources may take.
    pub patience: Duration,
}

/// Gives the revision and the files that stand in for a source, if there are any.
pub type Finder<'a> = dyn Fn(Supplier<'_>) -> Option<(String, Tree)> + Sync + 'a;

#[derive(Clone, Copy)]
pub enum Supplier<'a> {
    Resource(&'a Object),
    Feed(&'a Feed),
}

/// Files that stand in for a source's artifact. The source's ignore rules still apply.
pub struct LocalFiles {
    pub source: ObjectId,
    pub revision: String,
    pub tree: Tree,
}

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error(transparent)]
    Cluster(#[from] Error),
    #[error("{0} does not exist, or is not for this controller to serve")]
    NotServed(Box<ObjectId>),
    #[error("the files for {0} cannot be used: {1}")]
    Files(Box<ObjectId>, String),
}

pub struct Previewed {
    /// With the status that the cluster has for it.
    pub resource: Object,
    pub finding: Result<Finding, Trouble>,
    /// Messages have been through it already. The objects in a [`Run`] have not.
    pub secrets: Redactor,
}

pub enum Finding {
    /// A source that has its artifact, or a Provider, Alert or Receiver that is in order.
    Usable,
    /// A suspended unit's is the run that would follow its resumption.
    Run(Box<Run>),
    /// The resource is being deleted.
    Deleting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// It asks for what is not implemented, is invalid, or is not allowed.
    Refused(Refusal),
    /// A fetch, a read or the render has failed.
    Failed(String),
}

pub struct Run {
    pub revision: String,
    pub action: Action,
    /// Dependencies are taken to be ready.
    pub preview: Preview,
    /// What Kluctl has left behind, which would be listed as orphans.
    pub leftovers: Vec<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The objects are applied, with the hooks among them.
    Apply,
    /// What is deployed stands and is looked after.
    Keep,
    /// Nothing is written before an approval, a schedule or the end of a dry run. The preview is of that deploy.
    Wait,
    Install,
    Upgrade,
    /// Helm's tests run, and the release stands.
    Test,
    /// The remedies for a failed or unfinished release, which have no preview.
    Rollback,
    /// Also for a unit of [`Request::deleted`], which has a preview.
    Uninstall,
    Unlock,
}

impl Run {
    pub(crate) fn new(revision: &str, action: Action, preview: Preview) -> Self {
        Self { revision: revision.to_owned(), action, preview, leftovers: Vec::new() }
    }
}

impl Trouble {
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }

    pub fn message(&self) -> &str {
        let (Self::Refused(Refusal { message, .. }) | Self::Failed(message)) = self;
        message
    }

    fn redacted(self, secrets: &Redactor) -> Self {
        let message = secrets.redact(self.message());
        match self {
            Self::Refused(refusal) => Self::Refused(Refusal { message, ..refusal }),
            Self::Failed(_) => Self::Failed(message),
        }
    }
}

impl From<Refusal> for Trouble {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// What a dialect has found out about one unit.
pub(crate) type Foreseen = (Result<Run, Trouble>, Redactor);

/// Previews as a controller with these options would run, were it the only shard. Each unit reads and dry-runs as its own account, which
/// `cluster` must be allowed to impersonate. The result is sorted by identity.
pub async fn run(
    cluster: &Cluster,
    options: &Options,
    mut request: Request<'_>,
) -> Result<Vec<Previewed>, PreviewError> {
    let (cluster, fetcher) = (cluster.read_only(), Arc::new(Fetcher::default()));
    let overrides = match request.overrides.take() {
        Some(overrides) => overrides,
        None => Adoption::overrides_in(&cluster, &options.namespace).await?,
    };
    let mut engine_options = start::engine_options(options, &fetcher, ConfigWatch::Nothing, overrides);
    engine_options.stand_ins = std::mem::take(&mut request.inputs);
    let started = Engine::start(cluster.clone(), engine_options).await?;
    for unit in started.units.iter().filter(|unit| request.without_ledgers.contains(&unit.group)) {
        started.engine.update(|registry| registry.publish(unit, None));
    }
    let options = &Options { shard: None, ..options.clone() };
    let (hub, mut spawned) = Hub::new(started.engine, fetcher, String::new(), mpsc::unbounded_channel().0, options);
    let subjects = resources::load(&hub, options, &mut request).await?;

    let mut tasks = JoinSet::new();
    let mut findings = std::pin::pin!(examine_all(&hub, subjects, &request));
    let mut previewed = loop {
        tokio::select! {
            Some(worker) = spawned.recv() => drop(tasks.spawn(worker)),
            previewed = &mut findings => break previewed,
        }
    };
    tasks.shutdown().await;
    previewed.iter_mut().for_each(|it| name_refusal(&hub, it));
    rivalries::add(&hub, &mut previewed);
    previewed.sort_by_key(|it| it.resource.id());
    Ok(previewed)
}

async fn examine_all(hub: &Arc<Hub>, subjects: Vec<Object>, request: &Request<'_>) -> Vec<Previewed> {
    let (claims, deadline) = (watch::Sender::new(()), Instant::now() + request.patience);
    // Every seat is taken before the first is left, so no unit is judged before all have claimed.
    let seated: Vec<_> = (subjects.into_iter())
        .map(|resource| (Seat::new(hub, &resource, &claims, deadline, request), resource))
        .collect();
    join_all(seated.into_iter().map(|(seat, resource)| {
        let disposal = request.deleted.get(&resource.id()).copied();
        examine(seat, resource, disposal)
    }))
    .await
}

async fn examine(seat: Seat, resource: Object, disposal: Option<Disposal>) -> Previewed {
    let id = resource.id();
    let (finding, secrets) = match UnitDriver::for_resource(&id) {
        Some(_) if let Some(disposal) = disposal => {
            (removal::foresee(seat, disposal).await.map(|run| Finding::Run(run.into())), Redactor::default())
        }
        _ if resource.is_terminating() => (Ok(Finding::Deleting), Redactor::default()),
        Some(driver) => {
            let (run, secrets) = (driver.foresee)(seat).await;
            (run.map(|run| Finding::Run(Box::new(redacted(run, &secrets)))), secrets)
        }
        None if id.group == notification::GROUP => {
            (notify::foresee(&seat.hub, &resource).await.map(|()| Finding::Usable), Redactor::default())
        }
        None => (examine_source(seat, &id).await, Redactor::default()),
    };
    Previewed { resource, finding: finding.map_err(|trouble| trouble.redacted(&secrets)), secrets }
}

fn redacted(mut run: Run, secrets: &Redactor) -> Run {
    run.preview.failures.iter_mut().for_each(|failure| failure.cause = secrets.redact(&failure.cause));
    run
}

async fn examine_source(mut seat: Seat, id: &ObjectId) -> Result<Finding, Trouble> {
    // A HelmRelease may still replace its HelmChart.
    seat.hub.summon(id);
    seat.await_claims().await;
    loop {
        match seat.hub.offer(id) {
            Some(Offer::Nothing { cause }) => return Err(Trouble::Failed(cause)),
            Some(_) => return Ok(Finding::Usable),
            None => seat.await_offer(id).await?,
        }
    }
}

/// Only the status that a source's task has made tells a refusal from a failure.
fn name_refusal(hub: &Hub, previewed: &mut Previewed) {
    let id = previewed.resource.id();
    let source = hub.resource(&id).filter(|_| ServedKind::of(&id).is_some_and(ServedKind::is_source));
    let Some((source, Err(Trouble::Failed(message)))) = source.zip(Some(&previewed.finding)) else { return };
    let reported = readiness(&source.json()["status"]).map(|(_, condition)| &condition["reason"]);
    if let Some(reason) = [UNSUPPORTED, INVALID_SPEC].into_iter().find(|it| reported.is_some_and(|own| own == it)) {
        previewed.finding = Err(Refusal { reason, message: message.clone() }.into());
    }
}
