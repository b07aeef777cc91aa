//! An engine behind a recording proxy, driven as a controller drives it.

use std::path::Path;

use bowline_cluster::{Cluster, Connection, LedgerStore};
use bowline_engine::{Engine, LedgerError, Mode, Options, RunOptions, Unit};
use bowline_manifest::{Digest, Object, ObjectId, Position};
use bowline_plan::command_line::{self, KLUCTL_TARGET};
use bowline_plan::registry::{Activity, Attempt, Edition, Incarnation, Phase, SourceResource, UnitResource};
use bowline_plan::{Graph, Ledger, Lineage, Outcome, Preview, UnitId};
use bowline_testbed::{ApiRequest, Client, Fields, Kind, Proxy, parse_yaml};
use jiff::Timestamp;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

/// What [`Site::take_writes`] calls a write of a ledger.
pub(crate) const LEDGER: &str = "ledger";

/// A namespace of the shared cluster, and a client whose requests are recorded.
pub(crate) struct Site {
    pub(crate) admin: Client,
    pub(crate) namespace: String,
    pub(crate) proxy: Proxy,
    pub(crate) cluster: Cluster,
    runtime: Runtime,
}

impl Site {
    pub(crate) fn new() -> Self {
        let admin = Client::clone(bowline_testbed::Cluster::shared());
        let (namespace, proxy) = (admin.create_namespace("executor"), Proxy::start(&admin));
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let cluster = runtime.block_on(connect(proxy.kubeconfig()));
        Self { admin, namespace, proxy, cluster, runtime }
    }

    pub(crate) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// The manifest in this namespace, as if it began on line 7 of `NAME.yaml`.
    pub(crate) fn object(&self, yaml: &str) -> Object {
        let mut object = Object::new(parse_yaml(yaml).remove(0)).unwrap();
        object.set_metadata("namespace", Some(self.namespace.as_str().into()));
        let origin = Position::new(format!("{}.yaml", object.name()), 7);
        object.with_origin(origin)
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        self.admin.find(kind, &self.namespace, name)
    }

    #[track_caller]
    pub(crate) fn get(&self, kind: Kind, name: &str) -> Value {
        self.admin.get(kind, &self.namespace, name)
    }

    pub(crate) fn unit_id(&self, name: &str) -> UnitId {
        ObjectId::new("executor.example", "Release", &self.namespace, name)
    }

    pub(crate) fn store(&self) -> LedgerStore {
        LedgerStore::new(self.cluster.clone(), &self.namespace)
    }

    #[track_caller]
    pub(crate) fn stored_ledger(&self, name: &str) -> Ledger {
        self.wait(self.store().load(&self.unit_id(name))).unwrap().expect("a stored ledger").ledger.unwrap()
    }

    /// The writes in this namespace since the last call, refused ones too, as `apply NAME`, `delete NAME` or [`LEDGER`].
    pub(crate) fn take_writes(&self) -> Vec<String> {
        let describe = |request: ApiRequest| {
            let path = request.path.split('?').next().unwrap_or_default();
            let name = path.rsplit('/').next().unwrap_or_default();
            match request.method.as_str() {
                _ if request.body.contains("bowline.dev/ledger") => LEDGER.to_owned(),
                "PATCH" => format!("apply {name}"),
                method => format!("{} {name}", method.to_lowercase()),
            }
        };
        let requests = self.proxy.take_requests().into_iter();
        requests.filter(|it| it.is_write() && it.path.contains(&self.namespace)).map(describe).collect()
    }

    pub(crate) fn take_object_writes(&self) -> Vec<String> {
        self.take_writes().into_iter().filter(|write| write != LEDGER).collect()
    }

    /// Waits for a Pod, and lets every Pod here become ready.
    pub(crate) fn let_pods_run(&self) {
        let list = || Some(self.admin.list(bowline_testbed::kinds::POD, &self.namespace)).filter(|it| !it.is_empty());
        for pod in bowline_testbed::eventually("a Pod", list) {
            let patch = serde_json::json!({"metadata": {"annotations": {"testbed.bowline.dev/behaviour": "run"}}});
            self.admin.patch(bowline_testbed::kinds::POD, &self.namespace, pod.name(), patch);
        }
    }

    /// A new engine, which knows only what is stored.
    pub(crate) fn start_engine(&self) -> Engine {
        let options = Options { namespace: self.namespace.clone(), ..Options::default() };
        self.wait(Engine::start(self.cluster.clone(), options)).unwrap().engine
    }

    /// A unit named `app` in an engine of its own.
    pub(crate) fn app(&self) -> Driver<'_> {
        self.driver(&self.start_engine(), "app")
    }

    pub(crate) fn command_line_id(&self, name: &str) -> UnitId {
        command_line::unit(KLUCTL_TARGET, &self.namespace, name)
    }

    pub(crate) fn command_line(&self, name: &str) -> Driver<'_> {
        let options = Options { mode: Mode::CommandLine, namespace: self.namespace.clone(), ..Options::default() };
        let engine = self.wait(Engine::start(self.cluster.clone(), options)).unwrap().engine;
        self.drive(&engine, self.command_line_id(name))
    }

    /// A unit with a source of its own.
    pub(crate) fn driver(&self, engine: &Engine, name: &str) -> Driver<'_> {
        self.drive(engine, self.unit_id(name))
    }

    fn drive(&self, engine: &Engine, id: UnitId) -> Driver<'_> {
        let name = &id.name;
        let lineage = Lineage { source: ObjectId { kind: "Source".into(), ..id.clone() }, path: ".".into() };
        let incarnation = Incarnation { uid: name.to_owned(), generation: 1 };
        let origin = Digest::of(name);
        let source = SourceResource::new(incarnation.clone(), Some(origin));
        let resource = UnitResource {
            incarnation: incarnation.clone(),
            created: Timestamp::now(),
            lineage: Some(lineage.clone()),
            parent: None,
            depends_on: Vec::new(),
            phase: Phase::Active,
            kubeconfig: None,
        };
        engine.update(|registry| {
            registry.observe_source(&lineage.source, Some(source));
            registry.observe_unit(&id, Some(resource));
        });
        Driver { site: self, engine: engine.clone(), unit: engine.unit(&id), lineage, incarnation, origin }
    }
}

async fn connect(kubeconfig: &Path) -> Cluster {
    Cluster::connect(&Connection { kubeconfig: Some(kubeconfig.to_owned()), context: None }).await.unwrap()
}

pub(crate) struct Driver<'a> {
    site: &'a Site,
    engine: Engine,
    unit: Unit,
    lineage: Lineage,
    incarnation: Incarnation,
    origin: Digest,
}

impl Driver<'_> {
    /// One whole pass over a graph that must complete.
    #[track_caller]
    pub(crate) fn deploy(&mut self, graph: &Graph) -> Outcome {
        let outcome = self.run(graph);
        assert!(outcome.completed && outcome.failures.is_empty(), "{outcome:#?}");
        outcome
    }

    /// One whole pass.
    #[track_caller]
    pub(crate) fn run(&mut self, graph: &Graph) -> Outcome {
        self.open().unwrap();
        let outcome = self.execute(graph, &RunOptions::default());
        self.close().unwrap();
        outcome
    }

    pub(crate) fn preview(&mut self, graph: &Graph) -> Preview {
        self.open().unwrap();
        self.site.wait(self.unit.preview(graph, None, &RunOptions::default()))
    }

    /// Takes over the site's command-line units, and returns how many had something to hand over.
    pub(crate) fn succeed(&mut self) -> usize {
        self.open().unwrap();
        let is_here = |ledger: &Ledger| ledger.unit.namespace == self.site.namespace;
        self.site.wait(self.unit.succeed(KLUCTL_TARGET, "executor-test", is_here)).unwrap().len()
    }

    pub(crate) fn open(&mut self) -> Result<(), LedgerError> {
        self.site.wait(self.unit.open(None, None))
    }

    /// Claims the graph's objects, at a revision that is named after them, and runs it.
    pub(crate) fn execute(&mut self, graph: &Graph, options: &RunOptions) -> Outcome {
        let content = Digest::of_parts(graph.applies().map(|step| step.desired.digest));
        let edition = Edition { origin: self.origin, revision: content.to_hex(), content };
        self.engine.update(|registry| registry.source_fetched(&self.lineage.source, edition.clone(), Timestamp::now()));
        self.unit.revive("resource", &self.lineage);
        let attempt =
            Attempt { incarnation: self.incarnation.clone(), edition, succeeded: true, sightings: Default::default() };
        self.site.wait(self.unit.claim(attempt, content, Some((graph, content)), Activity::Deploying));
        self.site.wait(self.unit.execute(graph, options))
    }

    pub(crate) fn close(&mut self) -> Result<(), LedgerError> {
        self.site.wait(self.unit.close())
    }
}
