//! The `Await` step.

use std::collections::BTreeMap;
use std::time::Duration;

use bowline_cluster::Error;
use bowline_manifest::ObjectId;
use bowline_plan::health::Health;
use bowline_plan::{Action, Await, Coverage, Fate, Override, Phase, Progress, Sample, Target, Until};
use jiff::Timestamp;
use tokio::time::Instant;

use super::delete::describe;
use super::{Depth, Presence, Run, Stop, in_parallel, read_live, stop_at};
use crate::tracker::{Channel, Interest, Lens, Reading};

/// A wait reads again this often when no watch says that it should, in case there is no watch.
const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Enough {
    Health,
    Unblocking,
}

impl Run<'_> {
    pub(super) async fn wait(&self, step: &Await) -> Result<(), Stop> {
        match step.until {
            Until::Healthy(limit) => self.await_healthy(&step.targets, limit, Enough::Health).await,
            Until::Unblocked(limit) => self.await_healthy(&step.targets, limit, Enough::Unblocking).await,
            Until::Finished(limit) => self.await_finished(&step.targets, limit).await,
            Until::Present(limit) => self.await_present(&step.targets, limit).await,
            Until::Gone(limit) => self.await_gone(&step.targets, limit).await,
            Until::Followed(coverage) => {
                let unhealthy = self.unhealthy(&step.targets, coverage, self.options.depth).await?;
                self.outcome.lock().unhealthy.get_or_insert_default().extend(unhealthy);
                Ok(())
            }
        }
    }

    async fn await_healthy(&self, targets: &[Target], limit: Duration, enough: Enough) -> Result<(), Stop> {
        let mut clock = self.clock(Instant::now() + limit);
        loop {
            let mut unhealthy = self.unhealthy(targets, Coverage::Applied, Depth::Changes).await?;
            if enough == Enough::Unblocking {
                unhealthy = self.still_blocking(unhealthy).await;
            }
            clock.tell(
                self,
                unhealthy.iter().filter_map(|(id, health)| match health {
                    Health::InProgress(reason) | Health::Failed(reason) => Some((id, reason.as_str())),
                    Health::Current => None,
                }),
            );
            let failed = unhealthy.iter().find(|(_, health)| matches!(health, Health::Failed(_)));
            match failed.or(unhealthy.first()) {
                None | Some((_, Health::Current)) => return Ok(()),
                Some((id, Health::Failed(reason))) => {
                    return Err(stop_at(Phase::Await, id, format!("it failed: {reason}")));
                }
                Some((id, Health::InProgress(reason))) if !self.interruptible(clock.tick()).await? => {
                    return Err(stop_at(Phase::Await, id, format!("it is not ready after {limit:?}: {reason}")));
                }
                Some(_) => {}
            }
        }
    }

    async fn still_blocking(&self, unhealthy: Vec<(ObjectId, Health)>) -> Vec<(ObjectId, Health)> {
        let targets: Vec<_> = unhealthy.iter().map(|(id, _)| self.recorded(id)).collect();
        let reads = in_parallel(targets.iter().map(|target| read_live(self.cluster(), target)).collect()).await;
        let unblocks =
            reads.into_iter().map(|live| live.ok().flatten().is_some_and(|it| self.graph.health.unblocks(&it)));
        let blocking = unhealthy.into_iter().zip(unblocks);
        blocking
            .filter(|((_, health), unblocks)| !unblocks || matches!(health, Health::Failed(_)))
            .map(|it| it.0)
            .collect()
    }

    /// Cutting this short would let the next run delete a migration half-way through.
    async fn await_finished(&self, targets: &[Target], limit: Duration) -> Result<(), Stop> {
        let mut clock = self.clock(Instant::now() + limit);
        for target in targets.iter().filter(|target| target.id.is("batch", "Job") || target.id.is("", "Pod")) {
            let fail = |cause| stop_at(Phase::Await, &target.id, cause);
            loop {
                let health = self.progress(target).await.map_err(|error| fail(error.to_string()))?;
                if let Health::InProgress(reason) = &health {
                    clock.tell(self, [(&target.id, reason.as_str())]);
                }
                match health {
                    Health::Current => break clock.tell(self, []),
                    Health::Failed(reason) => return Err(fail(format!("it failed: {reason}"))),
                    Health::InProgress(reason) if !clock.tick().await => {
                        return Err(fail(format!("it has not finished after {limit:?}: {reason}")));
                    }
                    Health::InProgress(_) => {}
                }
            }
        }
        Ok(())
    }

    async fn await_present(&self, targets: &[Target], limit: Duration) -> Result<(), Stop> {
        let mut clock = self.clock(Instant::now() + limit);
        for target in targets {
            loop {
                match self.read(target, Channel::Named).await {
                    Ok(Some(_)) => break clock.tell(self, []),
                    Ok(None) | Err(Error::UnknownKind { .. }) => clock.tell(self, [(&target.id, "not found")]),
                    Err(error) => return Err(stop_at(Phase::Await, &target.id, error)),
                }
                if !self.interruptible(clock.tick()).await? {
                    return Err(stop_at(Phase::Await, &target.id, format!("it does not exist after {limit:?}")));
                }
            }
        }
        Ok(())
    }

    /// How far a Job or a Pod is from its end. To be healthy, a Pod need only be running.
    async fn progress(&self, target: &Target) -> Result<Health, Error> {
        if target.id.kind != "Pod" {
            return self.health(target, Coverage::Applied, Depth::Changes).await;
        }
        let pod = self.read(target, Channel::Managed).await?;
        Ok(match pod.as_ref().map(|pod| pod.json()["status"]["phase"].as_str().unwrap_or("Pending")) {
            Some("Succeeded") => Health::Current,
            Some("Failed") => Health::Failed("its phase is Failed".into()),
            Some(phase) => Health::InProgress(format!("its phase is {phase}")),
            None => Health::Failed("it was deleted after it was applied".into()),
        })
    }

    /// The time allowed runs from each object's deletion, so one that is stuck does not delay every later run.
    pub(super) async fn await_gone(&self, targets: &[Target], limit: Duration) -> Result<(), Stop> {
        for target in targets {
            let id = &target.id;
            let Some(live) = self.terminating.lock().get(id).cloned() else { continue };
            let state = describe(&live);
            let elapsed = Duration::try_from(Timestamp::now().duration_since(state.since)).unwrap_or_default();
            let mut clock = self.clock(Instant::now() + limit.saturating_sub(elapsed));
            let target = Target { id: id.clone(), version: Some(live.version().to_owned()) };
            loop {
                let now =
                    self.read(&target, Channel::Managed).await.map_err(|error| stop_at(Phase::Await, id, error))?;
                if now.is_none_or(|now| now.uid() != live.uid()) {
                    break;
                }
                clock.tell(self, [(id, "being deleted")]);
                if !self.interruptible(clock.tick()).await? {
                    let cause =
                        format!("it is still being deleted after {limit:?}, kept by {}", Sample::of(&state.finalizers));
                    return Err(stop_at(Phase::Await, id, cause));
                }
            }
            self.terminating.lock().remove(id);
            self.account.edit(|ledger| ledger.settle(id, &Fate::Gone, None));
            self.report(id, Action::Deleted);
        }
        // A nested unit has gone only when its objects have, and those may need what is deleted next.
        let drained = self.engine.wait_until(limit, |registry| {
            !registry.is_at_home(&self.unit) || targets.iter().all(|it| !registry.is_draining(&it.id))
        });
        self.interruptible(drained).await.map(|_| ())
    }

    async fn unhealthy(
        &self,
        targets: &[Target],
        coverage: Coverage,
        depth: Depth,
    ) -> Result<Vec<(ObjectId, Health)>, Stop> {
        let verdicts = in_parallel(targets.iter().map(|target| self.health(target, coverage, depth)).collect()).await;
        let mut unhealthy = Vec::new();
        for (target, verdict) in targets.iter().zip(verdicts) {
            match verdict.map_err(|error| stop_at(Phase::Await, &target.id, error))? {
                Health::Current => {}
                health => unhealthy.push((target.id.clone(), health)),
            }
        }
        Ok(unhealthy)
    }

    async fn health(&self, target: &Target, coverage: Coverage, depth: Depth) -> Result<Health, Error> {
        if self.override_of(&target.id) == Some(&Override::Absent) {
            return Ok(Health::Current);
        }
        let applied = self.applied.lock().get(&target.id).cloned();
        let (channel, target) = match &applied {
            Some((Presence::Managed, applied)) => (Channel::Managed, applied),
            Some((Presence::Exempt | Presence::Lost, _)) if coverage == Coverage::Applied => {
                return Ok(Health::Current);
            }
            _ => (Channel::Named, target),
        };
        let lens = self.link.site.tracker.lens(&self.unit, target, channel, Interest::Health, &self.graph.health);
        // Some verdicts change with time alone, so a deeper run takes only good news on trust.
        let is_trusted = |reading: &Reading| {
            depth == Depth::Changes || matches!(reading, Reading::Present { health: Health::Current, .. })
        };
        let reading = match lens.recall().filter(is_trusted) {
            Some(reading) => reading,
            None => {
                let start = lens.start_read();
                match read_live(self.cluster(), target).await {
                    Err(Error::UnknownKind { .. }) => lens.record(start, None),
                    live => lens.record(start, live?.as_ref()),
                }
            }
        };
        if self.expiring.contains(&target.id) {
            return Ok(self.health_of_expiring(&target.id, reading, &lens));
        }
        Ok(match reading {
            Reading::Present { health, .. } => health,
            // Waiting would not bring it back: the next run does.
            Reading::Absent { .. } if applied.is_some() && !self.followed.contains(&target.id) => {
                Health::Failed("it was deleted after it was applied".into())
            }
            Reading::Absent { .. } => Health::InProgress("not found".into()),
        })
    }

    /// A Job that Kubernetes removes may go before it is read, and its failure must outlast it.
    fn health_of_expiring(&self, id: &ObjectId, reading: Reading, lens: &Lens<'_>) -> Health {
        if let Some(why) = self.account.read(|ledger| ledger.entries.get(id)?.failure.clone()) {
            return Health::Failed(why);
        }
        let health = match reading {
            Reading::Present { health, .. } | Reading::Absent { last_health: Some(health @ Health::Failed(_)) } => {
                health
            }
            Reading::Absent { last_health: None } if lens.will_report_end() => {
                Health::InProgress("it has just finished".into())
            }
            Reading::Absent { .. } => Health::Current,
        };
        if let Health::Failed(why) = &health {
            self.account
                .edit(|ledger| ledger.entries.get_mut(id).into_iter().for_each(|it| it.failure = Some(why.clone())));
        }
        health
    }

    fn clock(&self, deadline: Instant) -> Clock {
        Clock { changes: self.link.site.tracker.changes(&self.unit), deadline, poll: FIRST_POLL, told: BTreeMap::new() }
    }
}

struct Clock {
    changes: tokio::sync::watch::Receiver<()>,
    deadline: Instant,
    poll: Duration,
    /// What the run's listener last heard of each object that is waited for.
    told: BTreeMap<ObjectId, String>,
}

impl Clock {
    /// Tells the listener what is new about the objects that the wait is for now.
    fn tell<'a>(&mut self, run: &Run<'_>, awaited: impl IntoIterator<Item = (&'a ObjectId, &'a str)>) {
        if run.options.progress.is_none() {
            return;
        }
        let awaited = awaited.into_iter().map(|(id, reason)| (id.clone(), reason.to_owned())).collect();
        let earlier = std::mem::replace(&mut self.told, awaited);
        for id in earlier.keys().filter(|id| !self.told.contains_key(id)) {
            run.tell(|| Progress::Reached(id.clone()));
        }
        for (id, reason) in self.told.iter().filter(|(id, reason)| earlier.get(id) != Some(reason)) {
            run.tell(|| Progress::Waiting(id.clone(), reason.clone()));
        }
    }

    /// Waits until it is worth looking again. False when the time is up.
    async fn tick(&mut self) -> bool {
        let now = Instant::now();
        if now >= self.deadline {
            return false;
        }
        let _ = tokio::time::timeout_at(self.deadline.min(now + self.poll), self.changes.changed()).await;
        self.poll = (self.poll * 2).min(LONGEST_POLL);
        true
    }
}
