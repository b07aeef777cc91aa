//! Rolling a release back to an earlier chart and the values that it had. Helm's own remediation is in `actions`.

use std::sync::Arc;

use bowline_dialects::flux::Problem;
use bowline_dialects::helm::{self, Goal, Progress, Record, Rest, Verdict};
use bowline_manifest::{Digest, Host};
use bowline_plan::history::{Fitness, Trial, Version};
use serde_json::Value;

use super::history::History;
use super::reconcile::Aim;
use super::{Context, Worker, stopped};
use crate::source::Snapshot;
use crate::unit::{Head, Offered};

type Loaded = Result<(Arc<Snapshot>, Arc<Goal>), Verdict>;

impl Worker {
    /// The chart and goal of a rollback, if one is in force, or else `head`.
    pub(super) async fn steer(&mut self, context: Context<'_>, head: Loaded) -> Loaded {
        let lineage = helm::lineage(&self.task.id, &context.settings.spec);
        let offered = match (&head, lineage) {
            (Ok((snapshot, goal)), Some(lineage)) => {
                let mut head = Head::of(&lineage, snapshot);
                (head.version.key, head.version.values) = (goal.key(), Some(Digest::of_json(goal.config())));
                if self.task.open_request(context.resource).is_some() {
                    head.values_at_hand = self.values_at_hand(context, goal).await?;
                }
                Offered::Head(head.into())
            }
            (Err(Verdict::Progressing(_)), _) => Offered::Pending,
            _ => Offered::Nothing,
        };
        let Some(earlier) = self.task.steer(context.resource, offered).await else { return head };
        let snapshot = earlier.map_err(|cause| Verdict::Stopped(Problem::Source.reason(), cause))?;
        let wanted = self.task.unit.ledger().history.pinned().and_then(|(_, deploy)| deploy.version.values);
        let config = self.values_of(context, &head?.1, wanted).await?;

        let ((offered, request), settings) = (self.loading(context, &snapshot, wanted), context.settings.clone());
        let load = move |host: &dyn Host| Ok(Goal::restore(&settings, &offered, &config, host)?.stowed().into());
        let loaded = self.restored.compute(&self.task.unit, request, load).await;
        self.task.secrets.merge(&loaded.secrets);
        let goal = loaded.value.clone().map_err(|error| Verdict::Stopped("ValuesError", error.to_string()))?;
        Ok((snapshot, goal))
    }

    /// Whoever may write a Secret can forge a record, so its values count only if the ledger has their digest.
    async fn values_of(&mut self, context: Context<'_>, head: &Goal, wanted: Option<Digest>) -> Result<Value, Verdict> {
        let is_wanted = |config: &Value| Some(Digest::of_json(config)) == wanted;
        if is_wanted(head.config()) {
            return Ok(head.config().clone());
        }
        let history = self.history(&context.settings.release).await?;
        if let Some(config) = history.newest.as_ref().map(|newest| newest.config()).filter(is_wanted) {
            return Ok(config);
        }
        let found = self.recorded_values(&history).await.into_iter().find(is_wanted);
        found.ok_or_else(|| stopped("no record of the release has the values that it was rolled back to any more"))
    }

    async fn values_at_hand(&mut self, context: Context<'_>, head: &Goal) -> Result<Vec<Digest>, Verdict> {
        let history = self.history(&context.settings.release).await?;
        Ok(self.recorded_values(&history).await.iter().chain([head.config()]).map(Digest::of_json).collect())
    }

    /// A record that cannot be read has none to give.
    async fn recorded_values(&self, history: &History) -> Vec<Value> {
        let mut values = Vec::new();
        for revision in history.revisions.iter().rev() {
            values.extend(self.read_record(&history.release, revision.number).await.ok().map(|it| it.config()));
        }
        values
    }

    /// Enters a revision of the release in the unit's history, under Helm's number for it.
    pub(super) fn note_release(&mut self, aim: Aim<'_>, record: &Record, fitness: Fitness) {
        let (values, number) = (Some(Digest::of_json(&record.config())), Some(record.version));
        let objects = aim.goal.digest();
        self.task.note_trial(|version| Trial { version: Version { values, ..version }, objects, fitness, number });
    }

    /// The spec's own remediation comes first, unless it would never end.
    pub(super) async fn note_rest(&mut self, aim: Aim<'_>, history: &History, rest: Rest, progress: &Progress) {
        let Context { resource, settings, .. } = aim.context;
        match (rest, &history.newest) {
            (Rest::InSync, Some(newest)) => self.note_release(aim, newest, Fitness::Healthy),
            (Rest::RetryAt(_), _) if helm::has_retries_left(settings, &progress.status) => {}
            (Rest::RetryAt(_) | Rest::Exhausted, _) if self.task.is_due_for_rollback(resource) => {
                match self.values_at_hand(aim.context, aim.goal).await {
                    Ok(values) => {
                        let failure = progress.failure().unwrap_or("the release has failed");
                        self.task.roll_back_failure(resource, failure, values).await;
                    }
                    Err(_) => self.task.pacing.retry(),
                }
            }
            _ => {}
        }
    }
}
