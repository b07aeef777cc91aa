//! One run through a graph, as the engine's `Run` makes it: preflight, record the intent, apply, review, delete.

use std::collections::BTreeMap;
use std::rc::Rc;

use bowline_plan::guards::Review;
use bowline_plan::registry::Standing;
use bowline_plan::{
    Apply, Cause, Disposal, End, Fate, Graph, Guards, Hold, Installation, Nonce, Obstacle, OwnerMark, Registry, State,
    Step,
};

use super::cluster::Live;
use super::git::{Folder, Name};
use super::pass::Unit;
use super::process::{incarnation, pause};

const RACES: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum Stop {
    Failed,
    Interrupted,
}

enum Plan {
    Current,
    Leave(Option<Rc<Live>>),
    Unchanged(Rc<Live>),
    Write { live: Option<Rc<Live>>, mark: OwnerMark, is_holder: bool },
}

struct Verdicts {
    to_delete: BTreeMap<Name, Rc<Live>>,
    obstacles: Vec<Obstacle>,
}

pub(super) struct Run<'a> {
    unit: &'a mut Unit,
    graph: &'a Graph,
    folder: &'a Folder,
    nonce: Nonce,
    verdicts: Option<Rc<Verdicts>>,
    has_swapped: bool,
}

impl<'a> Run<'a> {
    pub(super) fn new(unit: &'a mut Unit, graph: &'a Graph, folder: &'a Folder) -> Self {
        let nonce = unit.state().cluster.serial().into();
        Self { unit, graph, folder, nonce, verdicts: None, has_swapped: false }
    }

    pub(super) async fn execute(mut self) -> Result<(), Stop> {
        let walked = match self.preflight().await {
            Ok(plans) => self.walk(plans).await,
            Err(stop) => Err(stop),
        };
        walked.and(self.unit.save(false).await)
    }

    async fn preflight(&mut self) -> Result<BTreeMap<Name, Plan>, Stop> {
        let mut plans = BTreeMap::new();
        for step in self.graph.applies() {
            let name = Name::of(&step.desired.id);
            plans.insert(name, if self.is_current(name) { Plan::Current } else { self.plan(name).await? });
        }
        for step in self.graph.applies() {
            self.intend(step, &plans[&Name::of(&step.desired.id)]);
        }
        if plans.values().any(|plan| matches!(plan, Plan::Write { .. })) {
            self.unit.save(false).await?;
        }
        Ok(plans)
    }

    async fn walk(&mut self, mut plans: BTreeMap<Name, Plan>) -> Result<(), Stop> {
        let (mut walk, mut ready, mut failed, mut apply_failed) = (self.graph.walk(), Vec::new(), false, false);
        loop {
            ready.extend(std::iter::from_fn(|| walk.next_step()));
            if ready.is_empty() {
                break;
            }
            let (id, step) = ready.swap_remove(self.unit.state().rng.usize(..ready.len()));
            let result = match step {
                Step::Apply(step) => {
                    let plan = plans.remove(&Name::of(&step.desired.id)).unwrap();
                    self.apply(step, plan).await.inspect_err(|_| apply_failed = true)
                }
                Step::Delete(_) if apply_failed || !plans.is_empty() => {
                    self.unit.state().violate(format!("{:?} prunes before all is applied", self.unit.name));
                    Ok(())
                }
                _ => self.delete(unwanted(step).unwrap()).await,
            };
            if matches!(result, Err(Stop::Interrupted)) {
                return result;
            }
            failed |= result.is_err();
            walk.finish(id, if result.is_ok() { End::Succeeded } else { End::Failed });
        }
        if walk.succeeded() == failed {
            self.unit
                .state()
                .violate(format!("the walk of {:?} misreports: a step failed is {failed}", self.unit.name));
        }
        if walk.succeeded() { Ok(()) } else { Err(Stop::Failed) }
    }

    fn is_current(&self, name: Name) -> bool {
        let Some(live) = self.unit.state().cluster.get(name) else { return false };
        let is_recorded = self.unit.ledger.entries.get(name.id()).is_some_and(|entry| {
            matches!(&entry.state, State::Owned { uid } if uid == live.object.uid()) && entry.doubt.is_none()
        });
        is_recorded && self.unit.verified.get(&name) == Some(&(self.folder.manifests[&name], live.version))
    }

    async fn read(&self, name: Name) -> Option<Rc<Live>> {
        let live = self.unit.state().cluster.get(name);
        self.unit.state().memory.readings.insert((name, self.unit.name), live.as_ref().map(|live| live.version));
        pause().await;
        live
    }

    /// Returns false if the time allowed runs out, which now and then it does.
    async fn wait_until(&self, is_met: impl Fn(&Registry) -> bool) -> Result<bool, Stop> {
        loop {
            {
                let mut state = self.unit.state();
                if is_met(&state.memory.registry) {
                    return Ok(true);
                } else if state.memory.superseded.contains(&self.unit.name) {
                    return Err(Stop::Interrupted);
                } else if state.rng.u8(..40) == 0 {
                    return Ok(false);
                }
                state.memory.blocked.insert(self.unit.name);
            }
            pause().await;
        }
    }

    async fn plan(&self, name: Name) -> Result<Plan, Stop> {
        let (unit, manifest) = (self.unit.name.id(), self.folder.manifests[&name]);
        loop {
            let live = self.read(name).await;
            let now = self.unit.state().now;
            let object = live.as_ref().map(|live| &live.object);
            let standing = self.unit.state().memory.registry.standing(unit, name.id(), object, now);
            self.unit.tell(|| format!("stands to {name:?} as {}", describe(&standing)));
            let is_applied = live.as_ref().is_some_and(|live| live.record.manifest == manifest);
            let found = live.as_ref().and_then(|live| live.record.mark.clone());
            match standing {
                Standing::Conflict(_) => return Ok(Plan::Leave(live)),
                Standing::Undecided(other) => {
                    if !self.wait_until(|registry| !registry.is_catching_up(&other)).await? {
                        return Err(Stop::Failed);
                    }
                    continue;
                }
                Standing::Stranger(holder) => {
                    if self.unit.state().cluster.get(Name::of(&holder)).is_some_and(|it| !it.record.terminating) {
                        return Ok(Plan::Leave(live));
                    }
                }
                Standing::Sharer => {
                    let mark = found.unwrap();
                    let state = self.unit.state();
                    let entry = state.memory.registry.ledger(&mark.unit).and_then(|it| it.entries.get(name.id()));
                    let is_done =
                        is_applied || entry.and_then(|it| it.digest) == Some(manifest.step(name).desired.digest);
                    return Ok(if is_done { Plan::Leave(live) } else { Plan::Write { live, mark, is_holder: false } });
                }
                Standing::Holder | Standing::Successor(_) => {}
            }
            let own = found.filter(|mark| mark.unit == *unit);
            if is_applied && own.is_some() {
                return Ok(Plan::Unchanged(live.unwrap()));
            }
            let nonce = match self.unit.ledger.entries.get(name.id()).map(|entry| &entry.state) {
                Some(State::Intended { nonce }) => nonce.clone(),
                _ => self.nonce.clone(),
            };
            return Ok(Plan::Write {
                live,
                mark: own.unwrap_or(OwnerMark { unit: unit.clone(), nonce }),
                is_holder: true,
            });
        }
    }

    /// Returns whether there is a new intent to store.
    fn intend(&mut self, step: &Apply, plan: &Plan) -> bool {
        let Plan::Write { live, mark, is_holder: true } = plan else { return false };
        let is_proven = self.unit.ledger.entries.get(&step.desired.id).is_some_and(|entry| match &entry.state {
            State::Intended { nonce } => *nonce == mark.nonce,
            state => live.as_ref().is_some_and(|live| state.uid() == Some(live.object.uid())),
        });
        if !is_proven {
            self.unit.edit().intend(step, mark.nonce.clone());
        }
        !is_proven
    }

    async fn apply(&mut self, step: &Apply, mut plan: Plan) -> Result<(), Stop> {
        let name = Name::of(&step.desired.id);
        for _ in 0..RACES {
            if self.intend(step, &plan) {
                self.unit.save(false).await?;
            }
            match plan {
                Plan::Current => self.finish(step, None),
                Plan::Leave(live) => self.leave(step, live.as_deref()),
                Plan::Unchanged(live) => self.own(step, &live),
                Plan::Write { live, mark, is_holder } => match self.send(name, live, mark, is_holder).await? {
                    Some(written) if is_holder => self.own(step, &written),
                    Some(written) => self.leave(step, Some(&written)),
                    None => {
                        plan = self.plan(name).await?;
                        continue;
                    }
                },
            }
            return Ok(());
        }
        Err(Stop::Failed)
    }

    /// `None` when the object is no longer as the write requires.
    async fn send(
        &self,
        name: Name,
        read: Option<Rc<Live>>,
        mark: OwnerMark,
        is_holder: bool,
    ) -> Result<Option<Rc<Live>>, Stop> {
        let (unit, manifest) = (self.unit.name, self.folder.manifests[&name]);
        let write = self.unit.write(|state| {
            let holds = match (&read, state.cluster.get(name)) {
                (Some(read), Some(live)) if is_holder && read.record.mark.as_ref() == Some(&mark) => {
                    read.record.uid == live.record.uid
                }
                (read, live) => read.as_ref().map(|it| it.version) == live.map(|it| it.version),
            };
            let written = holds.then(|| state.cluster.apply(name, manifest, Some(mark), state.now))?;
            state.tell(|| format!("  {unit:?} WRITES {name:?} = {manifest:?}, uid {}", written.record.uid));
            state.memory.readings.insert((name, unit), Some(written.version));
            Some(written)
        });
        write.await
    }

    fn own(&mut self, step: &Apply, live: &Live) {
        self.unit.edit().own(step, &self.graph.conventions, live.object.uid());
        self.unit.verified.insert(Name::of(&step.desired.id), (live.record.manifest, live.version));
        self.finish(step, Some(live));
    }

    fn leave(&mut self, step: &Apply, live: Option<&Live>) {
        if self.unit.ledger.entries.contains_key(&step.desired.id) {
            self.unit.edit().leave(step, &self.graph.conventions, live.map(|live| &live.object));
        }
        self.unit.verified.remove(&Name::of(&step.desired.id));
        self.finish(step, live);
    }

    fn finish(&self, step: &Apply, live: Option<&Live>) {
        if step.nested.is_some() {
            let (unit, id) = (self.unit.name.id(), &step.desired.id);
            self.unit.state().update(|registry| registry.nested_applied_by(unit, id, live.map(incarnation)));
        }
    }

    fn judge<T>(&self, obstacles: &[Obstacle], judge: impl FnOnce(&Review<'_>) -> T) -> T {
        judge(&Review {
            ledger: &self.unit.ledger,
            registry: &self.unit.state().memory.registry,
            installation: &Installation::default(),
            conventions: &self.graph.conventions,
            obstacles,
            guards: Guards::On,
        })
    }

    async fn review(&mut self) -> Result<Verdicts, Stop> {
        let unit = self.unit.name;
        let mut reads = Vec::new();
        for (name, disposal) in self.graph.steps().filter_map(|(_, step)| unwanted(step)) {
            reads.push((name, disposal, self.read(name).await));
        }
        let subjects: Vec<_> = reads
            .iter()
            .map(|(name, disposal, live)| (name.id(), *disposal, live.as_ref().map(|it| &it.object)))
            .collect();
        let mut has_time = true;
        let (fates, obstacles) = loop {
            let obstacles = self.unit.state().memory.registry.obstacles(unit.id());
            let fates = self.judge(&obstacles, |review| review.judge_all(&subjects));
            if !fates.iter().any(|fate| matches!(fate, Fate::Hold(Hold::Waiting { .. }))) {
                break (fates, obstacles);
            } else if !has_time || !obstacles.iter().any(Obstacle::is_passing) {
                self.unit.state().memory.waiting.insert(unit, obstacles.clone());
                break (fates, obstacles);
            }
            self.unit.tell(|| format!("waits for {:?}", obstacles.iter().map(Obstacle::to_string).collect::<Vec<_>>()));
            has_time = self.wait_until(|it| !it.obstacles(unit.id()).iter().any(Obstacle::is_passing)).await?;
        };
        let mut to_delete = BTreeMap::new();
        for ((name, _, live), fate) in reads.iter().zip(fates) {
            self.settle(*name, &fate, live.as_deref());
            if let (Fate::Delete(_), Some(live)) = (fate, live) {
                to_delete.insert(*name, live.clone());
            }
        }
        Ok(Verdicts { to_delete, obstacles })
    }

    fn settle(&mut self, name: Name, fate: &Fate, live: Option<&Live>) {
        self.unit.tell(|| match fate {
            Fate::Hold(hold) => format!("holds {name:?}: {hold}"),
            Fate::Taken(other) => format!("finds {name:?} taken by {other}"),
            Fate::Handover(other) => format!("keeps {name:?} for {other}"),
            fate => format!("judges {name:?}: {fate:?}"),
        });
        self.unit.edit().settle(name.id(), fate, live.map(|live| &live.object));
    }

    async fn delete(&mut self, (name, disposal): (Name, Disposal)) -> Result<(), Stop> {
        if self.verdicts.is_none() {
            self.verdicts = Some(Rc::new(self.review().await?));
        }
        let (unit, verdicts) = (self.unit.name, self.verdicts.clone().unwrap());
        let Some(mut live) = verdicts.to_delete.get(&name).cloned().map(Some) else { return Ok(()) };
        for _ in 0..RACES {
            let object = live.as_ref().map(|live| &live.object);
            let judge = |review: &Review<'_>| review.judge(name.id(), disposal, object);
            let fate = self.judge(&verdicts.obstacles, judge);
            let (Fate::Delete(_), Some(read)) = (&fate, &live) else {
                self.settle(name, &fate, live.as_deref());
                return Ok(());
            };
            if self.unit.state().memory.superseded.contains(&unit) {
                return Err(Stop::Interrupted);
            }
            if !self.has_swapped {
                self.unit.save(true).await?;
                self.has_swapped = true;
            }
            if self.judge(&verdicts.obstacles, judge) != fate {
                continue;
            }
            let deletion = self.unit.write(|state| {
                if state.cluster.version(name) == Some(read.version) {
                    state.tell(|| format!("  {unit:?} DELETES {name:?}"));
                    state.cluster.delete(name);
                    if state.promise.is_safe(name) {
                        state.violate(format!("{unit:?} deleted {name:?}, which was wanted all along"));
                    }
                }
            });
            deletion.await?;
            live = self.read(name).await;
        }
        Err(Stop::Failed)
    }
}

fn unwanted(step: &Step) -> Option<(Name, Disposal)> {
    let Step::Delete(delete) = step else { return None };
    let Cause::Unwanted(disposal) = delete.cause else { return None };
    Some((Name::of(&delete.id), disposal))
}

fn describe(standing: &Standing) -> String {
    match standing {
        Standing::Conflict(_) => "the loser of a conflict".into(),
        Standing::Successor(other) => format!("the successor of {other}"),
        Standing::Undecided(other) => format!("undecided until {other} renders"),
        Standing::Stranger(other) => format!("a stranger to {other}"),
        standing => format!("{standing:?}"),
    }
}
