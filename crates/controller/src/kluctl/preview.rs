//! What a pass over a KluctlDeployment would do.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_dialects::kluctl::Command;
use bowline_dialects::kluctl_deployment::{self as dialect, Decision, Deployed, Facts, Report, Verdict};
use bowline_kluctl_deploy::Pass;
use bowline_manifest::ObjectId;
use bowline_plan::registry::Activity;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::prepare::Aim;
use super::{Context, Worker, access, new_id, signature};
use crate::preview::{Action, Foreseen, Run, Seat, Trouble};
use crate::source::Snapshot;

pub(crate) async fn foresee(mut seat: Seat) -> Foreseen {
    let mut worker = Worker::new(seat.task(signature(&seat.resource.id())));
    (worker.foresee_pass(&mut seat).await, worker.task.secrets.clone())
}

fn trouble(verdict: Verdict) -> Trouble {
    match verdict {
        Verdict::Refused(refusal) => Trouble::Refused(refusal),
        Verdict::Stopped(_, message) => Trouble::Failed(message),
        _ => Trouble::failed("it cannot be rendered"),
    }
}

impl Worker {
    async fn foresee_pass(&mut self, seat: &mut Seat) -> Result<Run, Trouble> {
        let (resource, interrupt) = (seat.resource.clone(), CancellationToken::new());
        let settings = self.read(&resource)?;
        settings.check()?;
        if let Some(heir) = self.heir() {
            return Err(Trouble::Failed(format!("its namesake in {} takes its place", heir.group)));
        }
        seat.open(&mut self.task, Some(access(&seat.hub.tenancy, &settings)), BTreeMap::new()).await?;
        self.task.unit.revive(resource.uid(), &settings.source.lineage(&self.task.id));

        let context = Context { resource: &resource, settings: &settings, interrupt: &interrupt };
        let snapshot = self.await_files(seat, context).await?;
        let home = seat.hub.engine.cluster_id().to_owned();
        let mut report = Report::new(&resource, &self.task.status(&resource), home, new_id());
        let (deployment, inputs) = self.render(context, &snapshot, &mut report).await.map_err(trouble)?;
        let aim = Aim { context, snapshot: &snapshot, deployment: &deployment, inputs };

        let (goal, last) = (self.goal(aim), Deployed::reported(&resource, &self.task.unit.ledger().cluster));
        let facts =
            Facts { settings: &settings, goal: &goal, last: last.as_ref(), request: None, now: Timestamp::now() };
        let deploy = Command::Deploy(settings.pruning());
        let (action, command, activity) = match dialect::decide(&facts) {
            Decision::Deploy => (Action::Apply, deploy, Activity::Deploying),
            Decision::Watch => (Action::Keep, Command::Watch(settings.pruning()), Activity::Deploying),
            Decision::Rest => (Action::Apply, deploy, Activity::Idle),
            Decision::DryRun | Decision::Wait(_) => (Action::Wait, deploy, Activity::Idle),
        };
        let pass = match settings.spec.dry_run {
            true => self.stand_by(aim).await.and(self.lower(aim, command).await),
            false => self.claim(aim, command, activity).await,
        };
        let pass = pass.map_err(trouble)?;
        let run = Run::new(&snapshot.edition.revision, action, seat.preview(&self.task, &pass.graph).await);
        Ok(Run { leftovers: self.leftovers(&pass).await, ..run })
    }

    async fn await_files(&mut self, seat: &Seat, context: Context<'_>) -> Result<Arc<Snapshot>, Trouble> {
        loop {
            match self.fetch(context, None) {
                Ok((snapshot, _)) => return Ok(snapshot),
                Err(Verdict::Progressing(_) | Verdict::Unchanged) => {
                    seat.await_news(&context.settings.source.lineage(&self.task.id).source).await?;
                }
                Err(verdict) => return Err(trouble(verdict)),
            }
        }
    }

    async fn leftovers(&mut self, pass: &Pass<'_>) -> Vec<ObjectId> {
        let known = self.task.unit.ledger();
        pass.find_leftovers(&mut self.task.unit).await;
        self.task.unit.ledger().entries.keys().filter(|id| !known.entries.contains_key(id)).cloned().collect()
    }
}
