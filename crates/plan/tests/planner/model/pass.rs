//! One unit's pass, as the controller and the engine's `Unit` make it.

use std::cell::RefMut;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::Digest;
use bowline_plan::registry::{Activity, Attempt, Edition};
use bowline_plan::{Cause, Delete, Disposal, Edge, Graph, Ledger, Step};

use super::chart::{self, Chart};
use super::cluster::{Live, Record};
use super::git::{Dialect, Folder, Manifest, Name, Spec};
use super::process::{Shared, State, edition, incarnation, pause};
use super::run::{Run, Stop};

pub(super) struct Unit {
    pub(super) name: Name,
    pub(super) shared: Shared,
    pub(super) ledger: Arc<Ledger>,
    /// The objects that were found or made as wanted, and at which version.
    pub(super) verified: BTreeMap<Name, (Manifest, u64)>,
    is_open: bool,
    claimed: Option<(Attempt, Digest)>,
}

impl Unit {
    pub(super) fn new(name: Name, shared: Shared) -> Self {
        let ledger = Arc::new(Ledger::new(name.id().clone(), shared.borrow().cluster.id.clone()));
        Self { name, shared, ledger, verified: BTreeMap::new(), is_open: false, claimed: None }
    }

    pub(super) fn state(&self) -> RefMut<'_, State> {
        self.shared.borrow_mut()
    }

    pub(super) fn tell(&self, line: impl FnOnce() -> String) {
        self.state().tell(|| format!("  {:?} {}", self.name, line()));
    }

    pub(super) fn edit(&mut self) -> &mut Ledger {
        Arc::make_mut(&mut self.ledger)
    }

    pub(super) async fn pass(mut self) -> Self {
        self.state().memory.superseded.remove(&self.name);
        let resource = self.state().memory.units.get(&self.name).cloned();
        self.open(resource.as_deref());
        let passed = match &resource {
            Some(live) if !live.record.terminating => self.deploy(live).await,
            _ => self.withdraw(resource.as_deref()).await,
        };
        let closed = self.close().await;
        match (passed.and(closed), resource) {
            (Err(_), _) => drop(self.state().memory.woken.insert(self.name)),
            (Ok(()), Some(live)) if live.record.terminating => self.release(&live).await,
            _ => {}
        }
        self
    }

    fn open(&mut self, resource: Option<&Live>) {
        if std::mem::replace(&mut self.is_open, true) {
            return;
        }
        let shared = self.shared.clone();
        let state = shared.borrow();
        match state.memory.registry.ledger(self.name.id()) {
            Some(stored) => {
                self.ledger = stored.clone();
                self.edit().move_to(&state.cluster.id);
            }
            None if resource.is_some_and(|live| live.record.finalizer) => {
                let name = self.name;
                let marked = state.cluster.objects.values().filter(|live| live.record.holder() == Some(name));
                marked.for_each(|live| self.edit().recover(&live.object));
            }
            None => {}
        }
    }

    async fn deploy(&mut self, resource: &Live) -> Result<(), Stop> {
        let spec = resource.record.manifest.spec().unwrap();
        if !resource.record.finalizer && !self.add_finalizer(resource).await {
            return Ok(());
        }
        let (uid, lineage) = (resource.object.uid(), spec.lineage(self.name));
        let is_known = self.ledger.resource.as_deref() == Some(uid) && self.ledger.lineage.as_ref() == Some(&lineage);
        if self.ledger.retirement.is_some() || !is_known {
            self.edit().revive(uid, &lineage);
            self.claimed = None;
        }
        let Some((edition, folder)) = self.files(spec).await? else { return Ok(()) };
        pause().await;
        let attempt = Attempt {
            incarnation: incarnation(resource),
            edition,
            succeeded: !folder.broken,
            sightings: folder.sightings(),
        };
        let graph = self.lower(&folder, spec);
        let deploys = !folder.broken && !spec.suspend;
        self.claim(attempt, &folder, &graph, if deploys { Activity::Deploying } else { Activity::Idle });
        if deploys { Run::new(self, &graph, &folder).execute().await } else { Ok(()) }
    }

    /// `None` until the source offers something.
    async fn files(&self, spec: Spec) -> Result<Option<(Edition, Folder)>, Stop> {
        let Some(values) = spec.values.filter(|_| spec.dialect == Dialect::Helm) else {
            let state = self.state();
            let offer = match spec.combines {
                true => state.delivery(self.name, &spec.lineage(self.name).source),
                false => state.memory.fetched.get(&spec.source).map(|commit| (edition(*commit), *commit)),
            };
            return Ok(offer.map(|(edition, commit)| (edition, spec.render(&state.commits[commit]))));
        };
        if !self.state().charts.contains_key(&self.name) {
            self.write(|state| state.charts.insert(self.name, Chart::Written)).await?;
        }
        let is_built = self.state().charts[&self.name] == Chart::Built;
        Ok(is_built.then(|| (chart::edition_of(self.name), values.render())))
    }

    fn lower(&self, folder: &Folder, spec: Spec) -> Graph {
        let mut graph = empty_graph(Some(spec));
        let applies = folder.manifests.iter().map(|(name, manifest)| Step::Apply(manifest.step(*name)));
        let applied = graph.add_stage(applies, &[]);
        graph.add_stage(self.deletions(folder, spec.disposal()), &[Edge::Success(applied)]);
        graph
    }

    fn deletions(&self, folder: &Folder, disposal: Disposal) -> impl Iterator<Item = Step> {
        let unwanted = self.ledger.entries.keys().filter(|id| !folder.manifests.contains_key(&Name::of(id)));
        unwanted.map(move |id| Step::Delete(Delete { id: id.clone(), cause: Cause::Unwanted(disposal) }))
    }

    fn claim(&mut self, attempt: Attempt, folder: &Folder, graph: &Graph, activity: Activity) {
        let (id, inputs) = (self.name.id(), folder.inputs());
        let key = (attempt.clone(), inputs);
        let is_new = self.claimed.replace(key.clone()) != Some(key);
        if is_new {
            self.tell(|| format!("renders {}: {folder:?}", attempt.edition.revision));
            let now = self.state().now;
            let occasion = self.state().memory.registry.occasion(id, Some(&attempt.edition), now);
            match attempt.succeeded {
                true => self.edit().claim(graph.applies(), inputs, &occasion),
                false => self.edit().note_inputs(inputs, &occasion),
            }
        }
        self.state().update(|registry| {
            if is_new {
                registry.publish(id, Some(self.ledger.clone()));
                registry.attempted(id, attempt);
            }
            registry.set_activity(id, activity);
        });
    }

    async fn withdraw(&mut self, resource: Option<&Live>) -> Result<(), Stop> {
        let spec = resource.and_then(|live| live.record.manifest.spec());
        let disposal = spec.map(Spec::last_disposal).or(self.ledger.retirement).unwrap_or(Disposal::Orphan);
        if self.ledger.retirement != Some(disposal) {
            self.tell(|| format!("retires: {disposal:?}"));
            let now = self.state().now;
            let occasion = self.state().memory.registry.occasion(self.name.id(), None, now);
            self.edit().retire(disposal, &occasion);
            self.claimed = None;
        }
        self.publish();
        let (mut graph, nothing) = (empty_graph(spec), Folder::default());
        graph.add_stage(self.deletions(&nothing, disposal), &[]);
        Run::new(self, &graph, &nothing).execute().await
    }

    async fn close(&mut self) -> Result<(), Stop> {
        self.state().update(|registry| registry.set_activity(self.name.id(), Activity::Idle));
        let is_blank = self.ledger.claims.inputs.is_none() && self.ledger.entries.is_empty() && !self.ledger.is_spent();
        if is_blank { Ok(()) } else { self.save(false).await }
    }

    async fn add_finalizer(&self, resource: &Live) -> bool {
        let Some(live) = self.reread(resource).await.filter(|live| !live.record.terminating) else { return false };
        self.state().cluster.put(self.name, Record { finalizer: true, ..live.record.clone() });
        true
    }

    async fn release(&self, resource: &Live) {
        if self.reread(resource).await.is_some() {
            self.tell(|| "removes its finalizer".into());
            self.state().delete_chart(self.name);
            self.state().cluster.remove(self.name);
        }
    }

    async fn reread(&self, resource: &Live) -> Option<Rc<Live>> {
        pause().await;
        self.state().cluster.get(self.name).filter(|live| live.record.uid == resource.record.uid)
    }

    /// Stores the ledger, unless the stored one says the same and it is not being swapped before a deletion.
    pub(super) async fn save(&self, is_swap: bool) -> Result<(), Stop> {
        let ledger = Some(self.ledger.clone()).filter(|ledger| !ledger.is_spent());
        let is_current = match (self.state().cluster.ledgers.get(&self.name), &ledger) {
            (Some(stored), Some(ledger)) => !is_swap && (Arc::ptr_eq(stored, ledger) || stored.is_equivalent(ledger)),
            (stored, ledger) => stored.is_none() && ledger.is_none(),
        };
        if !is_current {
            self.write(|state| match ledger {
                Some(ledger) => state.cluster.ledgers.insert(self.name, ledger),
                None => state.cluster.ledgers.remove(&self.name),
            })
            .await?;
            self.tell(|| "has stored its ledger".into());
        }
        self.publish();
        Ok(())
    }

    fn publish(&self) {
        let (id, ledger) = (self.name.id(), Some(self.ledger.clone()).filter(|ledger| !ledger.is_spent()));
        let mut state = self.state();
        if state.memory.registry.ledger(id).map(Arc::as_ptr) != ledger.as_ref().map(Arc::as_ptr) {
            state.update(|registry| registry.publish(id, ledger));
        }
    }

    /// A request that changes something. In an outage it may fail, before or after it has taken effect.
    pub(super) async fn write<T>(&self, change: impl FnOnce(&mut State) -> T) -> Result<T, Stop> {
        pause().await;
        let answer = {
            let state = &mut *self.state();
            let fails = state.outage > 0 && state.rng.bool();
            state.outage -= u8::from(fails);
            (!fails || state.rng.bool()).then(|| change(state)).filter(|_| !fails)
        };
        pause().await;
        answer.ok_or(Stop::Failed).inspect_err(|_| self.tell(|| "gets an error".into()))
    }
}

fn empty_graph(spec: Option<Spec>) -> Graph {
    let mut graph = Graph::default();
    graph.conventions.prunes_orphans = spec.is_some_and(|spec| spec.dialect == Dialect::Kluctl);
    graph
}
