//! What deleting a unit would do to the objects in its ledger. Hooks that would run on the way are not shown.

use bowline_api::kluctl::KLUCTL_DEPLOYMENT;
use bowline_api::{APP, Finalization, HELM_RELEASE};
use bowline_dialects::{flux, helm, kluctl};
use bowline_plan::Disposal;

use super::{Action, Run, Seat, Trouble};
use crate::unit::DEFAULT_TIMEOUT;

pub(super) async fn foresee(mut seat: Seat, disposal: Disposal) -> Result<Run, Trouble> {
    let id = seat.resource.id();
    let mut unit = seat.hub.engine.unit(&id);
    unit.open(None, None).await.map_err(Trouble::failed)?;
    unit.retire(disposal);
    let ledger = unit.ledger();
    let graph = if id.kind == HELM_RELEASE.kind {
        helm::lower_leftovers(&ledger, DEFAULT_TIMEOUT)
    } else if id.kind == KLUCTL_DEPLOYMENT.kind {
        kluctl::lower_removal(&ledger, |_| disposal, None)
    } else if id.kind == APP.kind {
        crate::kapp::removal(&mut unit, None, &Default::default(), disposal).await.graph
    } else {
        let finalization = if disposal == Disposal::Delete { Finalization::Delete } else { Finalization::Orphan };
        flux::lower_removal(&ledger, finalization, DEFAULT_TIMEOUT)
    };
    seat.await_claims().await;
    let preview = unit.preview(&graph, Some(disposal), &seat.options()).await;
    Ok(Run::new(&ledger.claims.revision, Action::Uninstall, preview))
}
