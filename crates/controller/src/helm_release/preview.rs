//! What a pass over a HelmRelease would do first.

use std::sync::Arc;

use bowline_dialects::helm::{self, Contents, Decision, Goal, Operation, Progress, Rest, Verdict};
use bowline_plan::{Graph, Preview};
use tokio_util::sync::CancellationToken;

use super::history::History;
use super::reconcile::Aim;
use super::{Context, SIGNATURE, Worker, access};
use crate::preview::{Action, Foreseen, Run, Seat, Trouble};
use crate::source::Snapshot;

pub(crate) async fn foresee(mut seat: Seat) -> Foreseen {
    let mut worker = Worker::new(seat.task(&SIGNATURE));
    let run = worker.foresee(&mut seat).await;
    if run.is_err() {
        worker.claim_nothing(&seat.resource, None, Verdict::Suspended).await;
    }
    (run, worker.task.secrets.clone())
}

fn trouble(verdict: Verdict) -> Trouble {
    match verdict {
        Verdict::Refused(refusal) => Trouble::Refused(refusal),
        Verdict::Stopped(_, message) | Verdict::Progressing(message) => Trouble::Failed(message),
        Verdict::Suspended | Verdict::Rested(..) => Trouble::failed("nothing is called for"),
    }
}

impl Worker {
    async fn foresee(&mut self, seat: &mut Seat) -> Result<Run, Trouble> {
        let (resource, interrupt) = (seat.resource.clone(), CancellationToken::new());
        let settings = self.read(&resource)?;
        let owner_labels = helm::owner_labels(&self.task.id);
        seat.open(&mut self.task, access(&seat.hub.tenancy, &settings.spec), owner_labels).await?;
        helm::lineage(&self.task.id, &settings.spec).iter().for_each(|it| self.task.unit.revive(resource.uid(), it));

        let context = Context { resource: &resource, settings: &settings, interrupt: &interrupt };
        let mut progress = Progress::new(Some(&resource), self.task.status(&resource));
        let (snapshot, goal) = self.await_goal(seat, context, &mut progress).await?;
        let aim = Aim { context, goal: &goal, edition: &snapshot.edition };
        progress.aim_at(&goal);
        let history = self.survey(context, &mut progress).await.map_err(trouble)?;
        self.check_namesakes(context, &history, &progress).map_err(trouble)?;
        let decision = self.decide(aim, &history, &progress);
        let standing = self.claim_for(aim, &history, decision, !settings.spec.suspend).await.map_err(trouble)?;

        let graph = self.first_graph(context, &history, (decision, standing), &mut progress).await.map_err(trouble)?;
        let preview = match &graph {
            Some(graph) => seat.preview(&self.task, graph).await,
            None => Preview::default(),
        };
        Ok(Run::new(goal.version(), action(decision)?, preview))
    }

    async fn await_goal(
        &mut self,
        seat: &Seat,
        context: Context<'_>,
        progress: &mut Progress,
    ) -> Result<(Arc<Snapshot>, Arc<Goal>), Trouble> {
        loop {
            match self.goal(context, progress).await {
                Err(Verdict::Progressing(_)) => seat.await_news(&context.settings.source).await?,
                found => return found.map_err(trouble),
            }
        }
    }

    async fn first_graph(
        &mut self,
        context: Context<'_>,
        history: &History,
        (decision, standing): (Decision, Option<Arc<Contents>>),
        progress: &mut Progress,
    ) -> Result<Option<Graph>, Verdict> {
        if let Decision::Release(operation) = decision {
            let (record, contents) = self.drafted(operation)?;
            let former = self.former_contents(context, operation, progress).await?;
            return self.lower_change(context, (operation, &record), &contents, former.as_deref()).await.map(Some);
        }
        Ok(standing.zip(history.newest.as_ref()).map(|(contents, newest)| {
            self.lower(context.settings, |lowering| lowering.keep(&contents, helm::made_by(newest)))
        }))
    }
}

fn action(decision: Decision) -> Result<Action, Trouble> {
    Ok(match decision {
        Decision::Release(Operation::Install | Operation::Reinstall) => Action::Install,
        Decision::Release(Operation::Upgrade) => Action::Upgrade,
        Decision::Release(Operation::Rollback) | Decision::RollBack => Action::Rollback,
        Decision::Unlock => Action::Unlock,
        Decision::Test => Action::Test,
        Decision::Uninstall => Action::Uninstall,
        Decision::Rest(Rest::InSync | Rest::ChangedByHand(_)) => Action::Keep,
        Decision::Rest(Rest::Busy(revision)) => {
            return Err(Trouble::Failed(format!("revision {revision} is being released now; let that finish")));
        }
        Decision::Rest(Rest::RetryAt(_) | Rest::Exhausted) => {
            return Err(Trouble::failed("its last release has failed, and no further attempt is due"));
        }
    })
}
