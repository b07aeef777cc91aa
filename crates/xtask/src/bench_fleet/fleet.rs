//! A repository of applications, a controller for them, and their first rollout.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use bowline_testbed::kinds::{APP, DEPLOYMENT, GIT_REPOSITORY};
use bowline_testbed::{Client, Cluster, Fields, Kind, Wire, World, WorldOptions};
use serde_json::{Value, json};

use super::apps::{ACCOUNT, Dialect, objects};
use super::gauges::{Process, Requests};

const CONNECTIONS: usize = 16;

pub(super) struct Fleet {
    pub(super) world: World,
    pub(super) dialect: Dialect,
    pub(super) names: Vec<String>,
    control_plane: Vec<(&'static str, u32)>,
}

pub(super) struct Rollout {
    pub(super) time: Duration,
    /// What each program has used, the controller first.
    pub(super) cpu: Vec<(&'static str, Duration)>,
    /// Of all clients, the one that creates the resources included.
    pub(super) requests: Requests,
    pub(super) peak_mib: f64,
}

impl Rollout {
    pub(super) fn describe(&self) -> String {
        let cpu: Vec<_> = self.cpu.iter().map(|(name, used)| format!("{name} {used:.1?}")).collect();
        format!("{:.1?}; CPU: {}", self.time, cpu.join(", "))
    }
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("app-{index:05}")).collect()
}

/// The time of a bare server-side apply of the objects, on a fresh control plane.
pub(super) fn floor(apps: usize) -> Result<Duration> {
    let cluster = Cluster::start();
    let namespace = cluster.create_namespace("floor");
    let applies = Applies::of(&cluster, &namespace, names(apps).iter().flat_map(|name| objects(name, 0)));
    let began = Instant::now();
    applies.send(&cluster)?;
    Ok(began.elapsed())
}

/// Paths and bodies, made before the clock starts.
pub(super) struct Applies(Vec<(String, String)>);

impl Applies {
    pub(super) fn of(cluster: &Client, namespace: &str, objects: impl Iterator<Item = Value>) -> Self {
        let request = |object: Value| {
            let path = cluster.path(Kind(object.text("/apiVersion"), object.text("/kind")), namespace, object.name());
            (format!("{path}?fieldManager=bench&force=true"), object.to_string())
        };
        Self(objects.map(request).collect())
    }

    pub(super) fn send(&self, cluster: &Client) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut wire = Wire::open(cluster)?;
            while let Some((path, body)) = self.0.get(next.fetch_add(1, Ordering::Relaxed)) {
                wire.send("PATCH", path, body)?;
            }
            Ok(())
        };
        thread::scope(|scope| {
            let senders: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(work)).collect();
            senders.into_iter().try_for_each(|sender| sender.join().map_err(|_| anyhow!("a sender has crashed"))?)
        })
    }
}

impl Fleet {
    /// Everything but the resources that deploy the applications.
    pub(super) fn commit(binary: &Path, cluster: &Cluster, dialect: Dialect, apps: usize) -> Result<Self> {
        let world = World::start_with(binary, WorldOptions { cluster: Some(cluster), ..WorldOptions::default() });
        let names = names(apps);
        names.iter().for_each(|name| dialect.write(&world.repo, name, 0));
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": ACCOUNT},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": ACCOUNT}],
        });
        world
            .apply(&format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {ACCOUNT}}}}}\n---\n{binding}"));
        world.repo.commit("Add the fleet");
        Ok(Self { world, dialect, names, control_plane: cluster.processes() })
    }

    pub(super) fn roll_out(&self) -> Result<Rollout> {
        let Self { world, dialect, names, .. } = self;
        let resources =
            Applies::of(&world.cluster, &world.namespace, names.iter().map(|it| dialect.resource(world, it)));
        let (process, before) = (self.process()?, Requests::so_far(&world.cluster)?);
        let (cpu_before, began) = (self.cpu()?, Instant::now());
        if *dialect != Dialect::App {
            world.source(World::SOURCE, "{interval: 1h, timeout: 10m}");
        }
        thread::scope(|scope| {
            let reported = scope.spawn(|| self.until_all(names.len(), dialect.sign_of_success()));
            resources.send(&world.cluster)?;
            reported.join().map_err(|_| anyhow!("the watch has crashed"))?
        })?;
        let time = began.elapsed();
        let cpu = self.cpu()?.into_iter().zip(cpu_before).map(|((name, now), (_, then))| (name, now - then)).collect();
        let requests = Requests::so_far(&world.cluster)?.since(&before);
        let deployed = world.list(DEPLOYMENT).len();
        ensure!(deployed == names.len(), "all report success, but there are {deployed} Deployments");
        Ok(Rollout { time, cpu, requests, peak_mib: process.peak_mib()? })
    }

    pub(super) fn process(&self) -> Result<Process> {
        self.world.controller.id().map(Process).context("the controller is not running")
    }

    fn cpu(&self) -> Result<Vec<(&'static str, Duration)>> {
        let programs = [("Bowline", self.process()?.0)].into_iter().chain(self.control_plane.iter().copied());
        programs.map(|(name, id)| Ok((name, Process(id).cpu()?))).collect()
    }

    /// Commits a new version of an application, and returns the commit.
    pub(super) fn change(&self, name: &str, version: usize) -> String {
        self.dialect.write(&self.world.repo, name, version);
        self.world.repo.commit("Change an application")
    }

    /// As a webhook would. Apps have no source, and share the fetch that one of them asks for.
    pub(super) fn ask_for_fetch(&self, name: &str) {
        match self.dialect {
            Dialect::App => self.world.poke(APP, name),
            _ => self.world.poke(GIT_REPOSITORY, World::SOURCE),
        };
    }

    /// Waits until the JSON of this many resources has contained `sign`.
    pub(super) fn until_all(&self, count: usize, sign: &str) -> Result<()> {
        let path = self.world.cluster.path(self.dialect.kind(), &self.world.namespace, "");
        let mut done = HashSet::new();
        let watched = loop {
            let before = done.len();
            let watched =
                Wire::open(&self.world.cluster)?.watch(&format!("{path}?watch=true&resourceVersion=0"), |event| {
                    let uid = event.contains(sign).then(|| event.split_once(r#""uid":""#)?.1.get(..36)).flatten();
                    done.extend(uid.map(str::to_owned));
                    done.len() < count
                });
            // The server drops a watcher that falls behind, as one may on a busy machine.
            if watched.is_ok() || done.len() == before {
                break watched;
            }
        };
        watched.with_context(|| format!("only {} of {count} have {sign}; see {}", done.len(), self.last_log_lines()))
    }

    /// Waits until every unit reports this commit. A release knows only its chart, so for those it returns at once.
    pub(super) fn until_applied(&self, commit: &str) -> Result<()> {
        match self.dialect {
            Dialect::Kustomization => {
                self.until_all(self.names.len(), &format!(r#""lastAppliedRevision":"main@sha1:{commit}""#))
            }
            Dialect::App => self.until_all(self.names.len(), commit),
            Dialect::Helm => Ok(()),
        }
    }

    fn last_log_lines(&self) -> String {
        let log = self.world.controller.log();
        log.lines().rev().filter(|line| !line.contains(" INFO ")).take(10).collect::<Vec<_>>().join("\n")
    }
}
