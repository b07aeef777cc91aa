//! A cluster that has exactly what Git says, kept in the controller's own ledgers and registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::{GIT_REPOSITORY, SERVED_KINDS, ServedKind};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::{Attempt, Edition, Incarnation, Phase, SourceResource, Standing, UnitResource};
use bowline_plan::{
    Access, Apply, Conflict, Conventions, Desired, Graph, Installation, KubeconfigRef, Ledger, OwnerMark, Registry,
    Role, UnitId, When,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Survey, Unit};

/// An object in one cluster.
pub(super) type Key = (Option<String>, ObjectId);

#[derive(Clone)]
pub(super) struct Live {
    pub(super) desired: Arc<Desired>,
    pub(super) holder: UnitId,
}

/// What an apply does to the cluster.
pub(super) enum Written {
    Object { step: Box<Apply>, before: Option<Live> },
    Hook(Arc<Desired>),
}

pub(super) struct Model {
    pub(super) registry: Registry,
    pub(super) ledgers: BTreeMap<UnitId, Ledger>,
    pub(super) live: BTreeMap<Key, Live>,
    /// What each unit is about to run.
    pub(super) graphs: BTreeMap<UnitId, Graph>,
    pub(super) installation: Installation,
    /// Units whose claims the dialect refuses, given what exists.
    pub(super) refused: BTreeMap<UnitId, String>,
    /// What units have left in a cluster that they no longer deploy to.
    pub(super) left: Vec<(UnitId, Key)>,
    /// Stands for the revision, and moves on with each.
    now: Timestamp,
}

impl Model {
    pub(super) fn new(namespace: &str) -> Self {
        let account = format!("system:serviceaccount:{namespace}:bowline");
        Self {
            registry: Registry::default(),
            ledgers: BTreeMap::new(),
            live: BTreeMap::new(),
            graphs: BTreeMap::new(),
            installation: Installation::new(namespace, &account, SERVED_KINDS.iter().map(|kind| kind.crd_id())),
            refused: BTreeMap::new(),
            left: Vec::new(),
            now: Timestamp::UNIX_EPOCH,
        }
    }

    /// Every unit says what it wants. One with a problem keeps the claims that it has.
    pub(super) fn claim(&mut self, survey: &Survey) {
        self.now = self.now.checked_add(jiff::SignedDuration::from_hours(1)).unwrap_or(self.now);
        (self.graphs, self.refused) = Default::default();
        for unit in survey.units.values() {
            self.observe(unit, survey);
        }
        for unit in survey.units.values() {
            let mut ledger =
                self.ledgers.remove(&unit.id).unwrap_or_else(|| Ledger::new(unit.id.clone(), String::new()));
            let (is_first, former) = (ledger.claims.revision.is_empty(), ledger.server.clone());
            let left = ledger.relocate(bowline_plan::Place { cluster: "", server: unit.cluster.as_deref() });
            self.left.extend(left.into_iter().map(|id| (unit.id.clone(), (former.clone(), id))));
            ledger.access = access_of(unit);
            let edition = Edition { origin: Digest::of(""), revision: self.now.to_string(), content: Digest::of("") };
            let acts = unit.outcome.is_ok() || (is_first && unit.deployed().is_some());
            let graph = acts.then(|| self.lower(unit, &mut ledger, &edition)).transpose();
            let succeeded = matches!(graph, Ok(Some(_)));
            match graph {
                Ok(graph) => self.graphs.extend(graph.map(|graph| (unit.id.clone(), graph))),
                Err(error) => drop(self.refused.insert(unit.id.clone(), error)),
            }
            self.keep(ledger);
            let attempt = Attempt { incarnation: incarnation(), edition, succeeded, sightings: Default::default() };
            self.registry.attempted(&unit.id, attempt);
        }
    }

    fn lower(&self, unit: &Unit, ledger: &mut Ledger, edition: &Edition) -> Result<Graph, String> {
        let live = |id: &ObjectId| self.read(&(unit.cluster.clone(), id.clone()), &Conventions::default());
        let claims = unit.claims(ledger, &live).map_err(|error| error.to_string())?;
        ledger.claim(claims.applies(), edition.content, &self.registry.occasion(&unit.id, Some(edition), self.now));
        Ok(unit.graph(claims, ledger, &live))
    }

    fn observe(&mut self, unit: &Unit, survey: &Survey) {
        let lineage = unit.spec.as_ref().and_then(|spec| spec.lineage(&unit.resource.id()));
        let mut pending = Vec::from_iter(lineage.as_ref().map(|lineage| lineage.source.clone()));
        let mut seen = Vec::new();
        while let Some(id) = pending.pop() {
            let source = describe_source(&id, survey);
            pending.extend(source.inputs.iter().filter(|input| !seen.contains(*input)).cloned());
            seen.extend(source.inputs.iter().cloned());
            self.registry.observe_source(&id, Some(source));
        }
        let resource = UnitResource {
            incarnation: incarnation(),
            created: self.registry.resource(&unit.id).map_or(self.now, |known| known.created),
            lineage,
            parent: unit.parent.clone(),
            kubeconfig: access_of(unit).kubeconfig,
            ..UnitResource::of_command_line()
        };
        self.registry.observe_unit(&unit.id, Some(resource));
    }

    pub(super) fn keep(&mut self, ledger: Ledger) {
        self.registry.publish(&ledger.unit, Some(Arc::new(ledger.clone())));
        self.ledgers.insert(ledger.unit.clone(), ledger);
    }

    /// The unit's resource is deleted, so it wants nothing any more.
    pub(super) fn retire(&mut self, unit: &Unit) {
        let Some(mut ledger) = self.ledgers.remove(&unit.id) else { return };
        let going = self.registry.resource(&unit.id).map(|it| UnitResource { phase: Phase::Terminating, ..it.clone() });
        self.registry.observe_unit(&unit.id, going);
        ledger.retire(unit.disposal(), &self.registry.occasion(&unit.id, None, self.now));
        let live = |id: &ObjectId| self.read(&(unit.cluster.clone(), id.clone()), &Conventions::default());
        let graph = unit.removal(&ledger, &live);
        self.graphs.insert(unit.id.clone(), graph);
        self.keep(ledger);
    }

    /// Runs every apply. What is only made if it is absent comes last, since another unit may well declare it.
    pub(super) fn apply(&mut self, survey: &Survey, mut report: impl FnMut(&Unit, Written)) -> Vec<Conflict> {
        let (graphs, mut conflicts) = (std::mem::take(&mut self.graphs), Vec::new());
        for when in [When::Always, When::IfAbsent] {
            for (unit, graph) in graphs.iter().filter_map(|(id, graph)| Some((survey.units.get(id)?, graph))) {
                for step in graph.applies().filter(|step| step.when == when) {
                    match self.write(unit, step, &graph.conventions) {
                        Ok(written) => written.into_iter().for_each(|written| report(unit, written)),
                        Err(conflict) => conflicts.push(*conflict),
                    }
                }
            }
        }
        self.graphs = graphs;
        std::mem::take(&mut self.ledgers).into_values().for_each(|ledger| self.keep(ledger));
        conflicts
    }

    fn write(
        &mut self,
        unit: &Unit,
        step: &Apply,
        conventions: &Conventions,
    ) -> Result<Option<Written>, Box<Conflict>> {
        let id = &step.desired.id;
        let is_groundwork =
            unit.id.kind == "HelmRelease" && matches!(&*id.kind, "Namespace" | "CustomResourceDefinition");
        if step.role == Role::Hook && !is_groundwork {
            return Ok(Some(Written::Hook(step.desired.clone())));
        }
        let key = (unit.cluster.clone(), id.clone());
        let before = self.live.get(&key).cloned();
        if step.when == When::IfAbsent && before.is_some() {
            return Ok(None);
        }
        let stub = before.as_ref().and_then(|live| Some(marked(Desired::bare(id, "v1")?.object.clone(), &live.holder)));
        match self.registry.standing(&unit.id, id, stub.as_ref(), self.now) {
            Standing::Conflict(conflict) => return Err(conflict),
            Standing::Sharer | Standing::Undecided(_) => return Ok(None),
            Standing::Successor(from) => drop(self.ledgers.get_mut(&from).map(|ledger| ledger.entries.remove(id))),
            Standing::Holder | Standing::Stranger(_) => {}
        }
        self.ledgers.get_mut(&unit.id).into_iter().for_each(|ledger| ledger.own(step, conventions, UID));
        self.live.insert(key, Live { desired: step.desired.clone(), holder: unit.id.clone() });
        let is_news = before.as_ref().is_none_or(|it| it.holder != unit.id || it.desired.digest != step.desired.digest);
        Ok(is_news.then(|| Written::Object { step: step.clone().into(), before }))
    }

    /// The object as the cluster is taken to have it: a volume claim is bound, and a Job has finished.
    pub(super) fn read(&self, key: &Key, conventions: &Conventions) -> Option<Object> {
        let Live { desired, holder } = self.live.get(key)?;
        let mut json = desired.object.json().clone();
        if desired.id.is("", "PersistentVolumeClaim") && json["spec"].is_object() {
            json["spec"]["volumeName"] = "bound".into();
        } else if desired.id.is("batch", "Job") {
            json["status"] = json!({"conditions": [{"type": "Complete", "status": "True"}]});
        }
        let mut object = marked(Object::new(json).ok()?.with_origin(desired.object.origin().cloned()), holder);
        conventions.owner_labels.iter().for_each(|(key, value)| object.set_label(key, value));
        Some(object)
    }
}

/// No object is ever replaced here, so one UID serves for all.
const UID: &str = "forecast";

fn incarnation() -> Incarnation {
    Incarnation { uid: UID.to_owned(), generation: 1 }
}

fn marked(mut object: Object, holder: &UnitId) -> Object {
    object.set_metadata("uid", Some(UID.into()));
    OwnerMark { unit: holder.clone(), nonce: 0.into() }.stamp(&mut object);
    object
}

fn access_of(unit: &Unit) -> Access {
    let secret = unit.cluster.as_ref().and_then(|cluster| cluster.split_once('/'));
    Access {
        account: unit.resource.json()["spec"]["serviceAccountName"].as_str().map(str::to_owned),
        kubeconfig: secret.map(|(_, name)| KubeconfigRef { secret: name.to_owned(), key: None }),
    }
}

/// What the source needs in order to fetch. It follows no origin, so nobody waits for it.
fn describe_source(id: &ObjectId, survey: &Survey) -> SourceResource {
    let spec = survey.declared(id).map_or(&Value::Null, |resource| &resource.json()["spec"]);
    let secrets =
        ["secretRef", "certSecretRef", "proxySecretRef"].into_iter().filter_map(|it| spec[it]["name"].as_str());
    let included = spec["include"].as_array().into_iter().flatten().filter_map(|it| it["repository"]["name"].as_str());
    let named = |reference: &Value| {
        let namespace = reference["namespace"].as_str().unwrap_or(&id.namespace);
        Some(ObjectId::new(GIT_REPOSITORY.group, reference["kind"].as_str()?, namespace, reference["name"].as_str()?))
    };
    let references = spec["sources"].as_array().into_iter().flatten().chain([&spec["sourceRef"]]).filter_map(named);
    let mut inputs: Vec<_> = included.map(|name| GIT_REPOSITORY.id(&id.namespace, name)).chain(references).collect();
    inputs.extend(survey.world.generator_of(id).cloned());
    inputs.retain(|input| ServedKind::of(input).is_some());
    SourceResource {
        credentials: secrets.map(|name| ObjectId::new("", "Secret", &id.namespace, name)).collect(),
        inputs,
        ..SourceResource::new(incarnation(), None)
    }
}
