//! What a pass over an App would do.

use std::collections::BTreeMap;

use bowline_api::APP;
use bowline_dialects::app::Verdict;
use tokio_util::sync::CancellationToken;

use super::{Context, SIGNATURE, Worker};
use crate::preview::{Action, Foreseen, Run, Seat, Trouble};

pub(crate) async fn foresee(mut seat: Seat) -> Foreseen {
    let mut worker = Worker::new(seat.task(&SIGNATURE));
    (worker.foresee(&mut seat).await, worker.task.secrets.clone())
}

impl Worker {
    async fn foresee(&mut self, seat: &mut Seat) -> Result<Run, Trouble> {
        let resource = seat.resource.clone();
        let reading = self.read(&resource);
        let settings = reading.settings.clone()?;
        let lineage = reading.lineage.as_ref().ok_or_else(|| Trouble::failed("it has nothing to fetch"))?;
        seat.open(&mut self.task, reading.access.clone(), BTreeMap::new()).await?;
        self.task.unit.revive(resource.uid(), lineage);

        let delivery = loop {
            match seat.hub.delivery(&self.task.id, &lineage.source, None) {
                Some(delivery) => break delivery,
                None => seat.await_news(&lineage.source).await?,
            }
        };
        let failure = || Trouble::Failed(delivery.failure.clone().unwrap_or_default());
        let snapshot = delivery.snapshot.clone().ok_or_else(failure)?;
        let (interrupt, delivery) = (CancellationToken::new(), Some(delivery));
        let context = Context { resource: &resource, reading: reading.clone(), interrupt, delivery };
        let deployment = match self.prepare(&context, lineage, &snapshot, APP.is_suspended(&resource)).await {
            Ok(deployment) => deployment,
            Err(Verdict::Stopped(_, refusal)) => return Err(Trouble::Failed(refusal.message)),
            Err(_) => return Err(Trouble::failed("it cannot be rendered")),
        };
        let action = if settings.options.diff.run { Action::Wait } else { Action::Apply };
        Ok(Run::new(&snapshot.edition.revision, action, seat.preview(&self.task, &deployment.graph).await))
    }
}
