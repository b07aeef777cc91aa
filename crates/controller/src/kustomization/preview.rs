//! What a pass over a Kustomization would do.

use bowline_dialects::flux::{self, Decision};
use tokio_util::sync::CancellationToken;

use super::{Context, SIGNATURE, Worker, access, lineage};
use crate::preview::{Action, Foreseen, Run, Seat, Trouble};

pub(crate) async fn foresee(mut seat: Seat) -> Foreseen {
    let mut worker = Worker::new(seat.task(&SIGNATURE));
    (worker.foresee(&mut seat).await, worker.task.secrets.clone())
}

impl Worker {
    async fn foresee(&mut self, seat: &mut Seat) -> Result<Run, Trouble> {
        let (hub, resource) = (seat.hub.clone(), seat.resource.clone());
        let context =
            Context { resource: &resource, reading: self.read(&resource), interrupt: CancellationToken::new() };
        let refusal = context.reading.settings.as_ref().err().cloned();
        let or_refused = |trouble| refusal.clone().map_or(trouble, Trouble::Refused);
        let spec = context.reading.spec.as_ref().ok_or_else(|| or_refused(Trouble::failed("it has no spec")))?;
        let lineage = lineage(&hub.tenancy, &resource, spec)?;
        let owner_labels = flux::owner_labels(&self.task.id);
        seat.open(&mut self.task, access(&hub.tenancy, spec), owner_labels).await.map_err(or_refused)?;
        self.task.unit.revive(resource.uid(), &lineage);

        let snapshot = seat.files(&lineage.source).await.map_err(or_refused)?;
        let decision = if spec.suspend { Decision::Rest } else { Decision::Deploy };
        let prepared = self.prepare(&context, spec, &lineage, &snapshot, decision).await.map_err(|error| {
            or_refused(self.task.unit.access_error().map_or(Trouble::failed(error), Trouble::failed))
        })?;
        Ok(Run::new(&snapshot.edition.revision, Action::Apply, seat.preview(&self.task, &prepared.graph).await))
    }
}
