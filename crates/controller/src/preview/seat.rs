//! One resource's place in a preview.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_engine::{Depth, RunOptions};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Access, Graph, Preview};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Request, Trouble};
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::source::Snapshot;
use crate::unit::{self, Signature, Task};

/// A source's mailbox is its task's, so nothing can wake whoever waits for its offer.
const OFFER_POLL: Duration = Duration::from_millis(50);

pub(crate) struct Seat {
    pub(crate) hub: Arc<Hub>,
    pub(crate) resource: Arc<Object>,
    mailbox: Arc<Mailbox>,
    /// Closed when every seat has claimed, or been left.
    claims: watch::Sender<()>,
    owed_claim: Option<watch::Receiver<()>>,
    deadline: Instant,
    has_no_ledger: bool,
    repairs_drift: bool,
}

impl Seat {
    pub(super) fn new(
        hub: &Arc<Hub>,
        resource: &Object,
        claims: &watch::Sender<()>,
        deadline: Instant,
        request: &Request<'_>,
    ) -> Self {
        Self {
            hub: hub.clone(),
            resource: Arc::new(resource.clone()),
            mailbox: hub.mailbox_of(&resource.id()).unwrap_or_default(),
            claims: claims.clone(),
            owed_claim: Some(claims.subscribe()),
            deadline,
            has_no_ledger: request.without_ledgers.contains(&resource.id().group),
            repairs_drift: request.repairs_drift,
        }
    }

    pub(crate) fn task(&self, signature: &'static Signature) -> Task {
        Task::new(signature, self.hub.clone(), self.resource.id(), self.mailbox.clone())
    }

    pub(crate) async fn open(
        &self,
        task: &mut Task,
        access: Option<Access>,
        owner_labels: BTreeMap<&'static str, String>,
    ) -> Result<(), Trouble> {
        let traces = task.traces(&self.resource, access.is_some(), owner_labels);
        if self.has_no_ledger {
            task.unit.disregard_ledger(traces.clone());
        }
        task.unit.open(access, traces.as_ref()).await.map_err(Trouble::failed)?;
        // It is previewed at the head, as if it had been resumed.
        task.unit.edit_history(|history| history.pin = None);
        Ok(())
    }

    pub(crate) async fn files(&self, source: &ObjectId) -> Result<Arc<Snapshot>, Trouble> {
        loop {
            match self.hub.files_for(&self.resource.id(), source) {
                Ok(snapshot) => return Ok(snapshot),
                Err(Some(cause)) => return Err(Trouble::Failed(cause)),
                Err(None) => self.await_news(source).await?,
            }
        }
    }

    /// Has the unit's `source` fetch, and waits until that may have got further.
    pub(crate) async fn await_news(&self, source: &ObjectId) -> Result<(), Trouble> {
        self.check_time(source)?;
        self.hub.summon(source);
        self.mailbox.receive(Some(self.deadline)).await;
        Ok(())
    }

    pub(super) async fn await_offer(&self, source: &ObjectId) -> Result<(), Trouble> {
        self.check_time(source)?;
        tokio::time::sleep(OFFER_POLL).await;
        Ok(())
    }

    fn check_time(&self, source: &ObjectId) -> Result<(), Trouble> {
        match Instant::now() < self.deadline {
            true => Ok(()),
            false => Err(Trouble::Failed(format!("{source} was not fetched in time"))),
        }
    }

    /// Says that the unit has published its claims, and waits until all others have.
    pub(crate) async fn await_claims(&mut self) {
        self.owed_claim = None;
        self.claims.closed().await;
    }

    /// What running the graph would do. Call it once the unit has claimed.
    pub(crate) async fn preview(&mut self, task: &Task, graph: &Graph) -> Preview {
        self.await_claims().await;
        let repairing = self.repairs_drift.then(|| graph.clone().repairing_drift());
        task.unit.preview(repairing.as_ref().unwrap_or(graph), None, &self.options()).await
    }

    pub(super) fn options(&self) -> RunOptions {
        unit::run_options(&self.resource, &CancellationToken::new(), Depth::Everything, Duration::ZERO)
    }
}
