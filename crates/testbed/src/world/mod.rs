//! Everything that one end-to-end test needs.

mod controller;
mod expect;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use self::controller::isolated;
pub(crate) use self::controller::loopback_request;
pub use self::controller::{Controller, http_get};
pub use self::expect::Expect;
use crate::kinds::{EVENT, GIT_REPOSITORY, KLUCTL_DEPLOYMENT, KUSTOMIZATION, Kind, POD};
use crate::{Client, Cluster, Fields, GitServer, Output, Proxy, Repository, eventually, parse_yaml};
use crate::{scratch_folder, unique_name};

/// A namespace, a Git repository and a controller of its own. Methods act in that namespace, as the administrator.
///
/// The namespace is left behind, since deleting one is slow and the cluster is thrown away.
pub struct World {
    pub controller: Controller,
    pub cluster: Client,
    pub namespace: String,
    pub git: GitServer,
    pub repo: Repository,
    proxy: Option<Proxy>,
    binary: PathBuf,
    home: TempDir,
}

/// How a [`World`] departs from the usual one.
#[derive(Default)]
pub struct WorldOptions<'a> {
    /// In place of [`Cluster::shared`].
    pub cluster: Option<&'a Cluster>,
    /// Puts a [`Proxy`] between the controller and the API server: see [`World::proxy`].
    pub proxy: bool,
    /// Serves Git over HTTPS.
    pub git_tls: bool,
    /// Leaves the controller to be started with [`Controller::restart`].
    pub controller_stopped: bool,
    pub controller_flags: &'a [&'a str],
    /// In place of a unique name.
    pub namespace: Option<&'a str>,
}

impl World {
    /// The name of the GitRepository that [`World::push`] keeps and that Kustomizations use unless told otherwise.
    pub const SOURCE: &str = "repo";

    /// `binary` is the absolute path of `bowline`.
    #[track_caller]
    pub fn start(binary: impl AsRef<Path>) -> Self {
        Self::start_with(binary, WorldOptions::default())
    }

    #[track_caller]
    pub fn start_with(binary: impl AsRef<Path>, options: WorldOptions) -> Self {
        let binary = binary.as_ref().to_owned();
        let cluster = Client::clone(options.cluster.unwrap_or_else(|| Cluster::shared()));
        let namespace = options.namespace.map_or_else(|| unique_name("world"), str::to_owned);
        cluster.apply("", &crate::manifests::namespace(&namespace));
        let proxy = options.proxy.then(|| Proxy::start(&cluster));
        let kubeconfig = proxy.as_ref().map_or(cluster.kubeconfig(), Proxy::kubeconfig);
        let controller = Controller::new(&binary, kubeconfig, &namespace, options.controller_flags);
        let git = if options.git_tls { GitServer::start_tls() } else { GitServer::start() };
        let repo = git.repository(Self::SOURCE);
        let world = Self { controller, cluster, namespace, git, repo, proxy, binary, home: scratch_folder() };
        world.install_crds_once();
        if !options.controller_stopped {
            world.controller.restart();
        }
        world
    }

    fn install_crds_once(&self) {
        static INSTALLED: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
        // Each cluster has an authority of its own, whereas a port may be used again.
        let cluster = &self.cluster.access.ca_pem;
        let mut installed = INSTALLED.lock();
        if !installed.contains(cluster) {
            Output::of(self.command().args(["install", "--crds-only"])).success();
            installed.insert(cluster.clone());
        }
    }

    /// The proxy that the controller's requests pass, and no one else's.
    #[track_caller]
    pub fn proxy(&self) -> &Proxy {
        self.proxy.as_ref().expect("this world was started without `proxy: true`")
    }

    /// Runs `bowline ARGUMENTS -n NAMESPACE`.
    #[track_caller]
    pub fn bowline(&self, arguments: &[&str]) -> Output {
        Output::of(self.command().args(arguments).args(["-n", &self.namespace]))
    }

    /// `bowline` with the administrator's kubeconfig, an empty home and working folder, and no arguments.
    pub fn command(&self) -> Command {
        isolated(&self.binary, self.cluster.kubeconfig(), self.home.path())
    }

    /// Runs `kubectl -n NAMESPACE ARGUMENTS`.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> Output {
        self.cluster.kubectl(&[&["-n", &self.namespace], arguments].concat())
    }

    /// Creates or replaces a GitRepository for branch `main` of [`World::repo`], at an interval of ten minutes.
    ///
    /// The top-level keys of the YAML mapping `spec` replace those defaults, and `null` removes one.
    #[track_caller]
    pub fn source(&self, name: &str, spec: &str) -> Value {
        let defaults = json!({"interval": "10m", "url": self.repo.url(), "ref": {"branch": "main"}});
        self.apply(&resource(GIT_REPOSITORY, &self.namespace, name, defaults, spec)).remove(0)
    }

    /// Creates or replaces the Kustomization of [`World::kustomization_manifest`].
    #[track_caller]
    pub fn kustomization(&self, name: &str, spec: &str) -> Value {
        self.apply(&self.kustomization_manifest(name, spec)).remove(0)
    }

    /// A Kustomization with `prune: true`, `interval: 10m`, [`World::SOURCE`] as its source and this namespace as its
    /// own and its `targetNamespace`. `spec` changes these as in [`World::source`].
    #[track_caller]
    pub fn kustomization_manifest(&self, name: &str, spec: &str) -> String {
        let defaults = json!({
            "interval": "10m",
            "prune": true,
            "sourceRef": {"kind": "GitRepository", "name": Self::SOURCE},
            "targetNamespace": self.namespace,
        });
        resource(KUSTOMIZATION, &self.namespace, name, defaults, spec)
    }

    /// A KluctlDeployment of either group with `prune: true` and `interval: 10m`, for the folder of [`World::repo`]
    /// that has its name. `spec` changes these as in [`World::source`].
    #[track_caller]
    pub fn kluctl_manifest(&self, kind: Kind, name: &str, spec: &str) -> String {
        let git = json!({"url": self.repo.url(), "path": name});
        let source = if kind == KLUCTL_DEPLOYMENT { json!({"git": git}) } else { git };
        resource(kind, &self.namespace, name, json!({"interval": "10m", "prune": true, "source": source}), spec)
    }

    /// Commits the work tree and pokes [`World::SOURCE`], or creates it. Returns `BRANCH@sha1:HASH` without waiting.
    #[track_caller]
    pub fn push(&self, message: &str) -> String {
        let commit = self.repo.commit(message);
        if self.find(GIT_REPOSITORY, Self::SOURCE).is_some() {
            self.poke(GIT_REPOSITORY, Self::SOURCE);
        } else {
            self.source(Self::SOURCE, "");
        }
        format!("{}@sha1:{commit}", self.repo.git(&["branch", "--show-current"]))
    }

    /// Pushes, and waits for the Kustomization `name` to be ready at that revision.
    #[track_caller]
    pub fn roll_out(&self, name: &str) -> Value {
        let revision = self.push(&format!("Change {name}"));
        self.wait_for(KUSTOMIZATION, name, Expect::ready().revision(&revision))
    }

    /// Pushes, creates or replaces a Kustomization, and waits for it to be ready at that revision.
    #[track_caller]
    pub fn deploy(&self, name: &str, spec: &str) -> Value {
        let revision = self.push(&format!("Deploy {name}"));
        self.kustomization(name, spec);
        self.wait_for(KUSTOMIZATION, name, Expect::ready().revision(&revision))
    }

    /// Sets `reconcile.fluxcd.io/requestedAt` to a new token, which it returns.
    #[track_caller]
    pub fn poke(&self, kind: Kind, name: &str) -> String {
        let token = unique_name("poke");
        self.patch(kind, name, json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}));
        token
    }

    /// Pokes a resource and waits until the controller has handled that, with whatever outcome.
    #[track_caller]
    pub fn reconcile(&self, kind: Kind, name: &str) -> Value {
        let token = self.poke(kind, name);
        self.wait(kind, name, |it| {
            it["status"]["lastHandledReconcileAt"] == token && it.condition("Ready")["status"] != "Unknown"
        })
    }

    /// Waits for a condition and returns the resource.
    #[track_caller]
    pub fn wait_for(&self, kind: Kind, name: &str, expect: Expect) -> Value {
        eventually(&format!("{} {name} to meet {expect:?}", kind.1), || {
            self.controller.assert_alive();
            match self.find(kind, name) {
                Some(resource) if expect.is_met_by(&resource) => Ok(resource),
                Some(resource) => {
                    Err(format!("generation {}, {:#}", resource["metadata"]["generation"], resource["status"]))
                }
                None => Err("it does not exist".to_owned()),
            }
        })
    }

    /// Waits for an Event about a resource whose message contains `part`.
    #[track_caller]
    pub fn wait_for_event(&self, Kind(_, kind): Kind, name: &str, part: &str) -> Value {
        eventually(&format!("an event about {kind} {name} that says {part:?}"), || {
            let mut events = self.list(EVENT);
            events.retain(|event| event["involvedObject"]["kind"] == kind && event["involvedObject"]["name"] == name);
            let found = events.iter().find(|event| event.text("/message").contains(part)).cloned();
            found.ok_or_else(|| format!("{:#?}", events.iter().map(|it| it.text("/message")).collect::<Vec<_>>()))
        })
    }

    /// Waits for a Pod to exist, then tells the stand-in node how all Pods here behave: `run`, `unready` or `fail`.
    #[track_caller]
    pub fn set_pod_behaviour(&self, behaviour: &str) {
        for pod in eventually("a Pod", || Some(self.list(POD)).filter(|pods| !pods.is_empty())) {
            self.patch(POD, pod.name(), json!({"metadata": {"annotations": {crate::node::BEHAVIOUR: behaviour}}}));
        }
    }

    /// See [`Client::wait`].
    #[track_caller]
    pub fn wait(&self, kind: Kind, name: &str, accept: impl FnMut(&Value) -> bool) -> Value {
        self.cluster.wait(kind, &self.namespace, name, accept)
    }

    #[track_caller]
    pub fn wait_gone(&self, kind: Kind, name: &str) {
        self.cluster.wait_gone(kind, &self.namespace, name);
    }

    #[track_caller]
    pub fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        self.cluster.find(kind, &self.namespace, name)
    }

    #[track_caller]
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        self.cluster.get(kind, &self.namespace, name)
    }

    #[track_caller]
    pub fn list(&self, kind: Kind) -> Vec<Value> {
        self.cluster.list(kind, &self.namespace)
    }

    #[track_caller]
    pub fn apply(&self, yaml: &str) -> Vec<Value> {
        self.cluster.apply(&self.namespace, yaml)
    }

    /// See [`Client::patch`].
    #[track_caller]
    pub fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        self.cluster.patch(kind, &self.namespace, name, patch)
    }

    #[track_caller]
    pub fn delete(&self, kind: Kind, name: &str) {
        self.cluster.delete(kind, &self.namespace, name);
    }
}

#[track_caller]
fn resource(Kind(api_version, kind): Kind, namespace: &str, name: &str, defaults: Value, spec: &str) -> String {
    let mut merged = serde_json::Map::new();
    for layer in std::iter::once(defaults).chain(parse_yaml(spec)) {
        let Value::Object(layer) = layer else { panic!("a spec must be a mapping: {spec}") };
        merged.extend(layer);
    }
    merged.retain(|_, value| !value.is_null());
    let spec = Value::Object(merged);
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: {namespace}\nspec: {spec}\n---\n"
    )
}
