//! `bowline plan` and `bowline lint` on repositories of the tests' own. Only `prediction` needs a cluster.

mod checkouts;
mod deletions;
mod dialects;
mod formats;
mod lint;
mod page;
mod prediction;
mod releases;
mod sources;
mod unknowns;

use std::process::Command;

use bowline_testbed::{Fields, GitServer, Output, Repository, scratch_folder};
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = "clusters/prod";
const HOME: &str = "{kind: GitRepository, name: flux-system}";

/// A repository as `flux bootstrap` leaves it.
struct Fleet {
    server: GitServer,
    repo: Repository,
    /// The user's home folder, with the cache.
    home: TempDir,
}

impl Fleet {
    fn new() -> Self {
        let server = GitServer::start();
        let fleet = Self { repo: server.repository("fleet"), server, home: scratch_folder() };
        let source =
            source("GitRepository", "flux-system", json!({"url": fleet.repo.url(), "ref": {"branch": "main"}}));
        let root = kustomization("flux-system", &format!("path: ./{ROOT}"));
        fleet.declare("flux-system/gotk-sync", &format!("{source}{root}"));
        fleet
    }

    /// Writes a file of the root folder.
    fn declare(&self, name: &str, manifests: &str) -> &Self {
        self.repo.write(&format!("{ROOT}/{name}.yaml"), manifests);
        self
    }

    /// A Kustomization for `apps/NAME`, into the namespace `shop`, with one file.
    fn unit(&self, name: &str, spec: &str, manifests: &str) -> &Self {
        self.repo.write(&format!("apps/{name}/all.yaml"), manifests);
        self.declare(name, &kustomization(name, &format!("path: ./apps/{name}\ntargetNamespace: shop\n{spec}")))
    }

    fn commit(&self) -> &Self {
        self.repo.commit("next");
        self
    }

    fn command(&self) -> Command {
        self.bowline("plan")
    }

    fn bowline(&self, verb: &str) -> Command {
        let mut command = Command::new(crate::binary());
        command.current_dir(self.repo.path()).env_clear().env("HOME", self.home.path());
        command.env("PATH", std::env::var_os("PATH").unwrap()).arg(verb);
        command
    }

    fn run(&self, flags: &[&str]) -> Output {
        Output::of(self.command().arg(ROOT).args(flags))
    }

    #[track_caller]
    fn plan(&self, flags: &[&str]) -> Plan {
        Plan::of(&self.run(&[flags, &["-o", "json"]].concat()))
    }
}

struct Plan {
    json: Value,
    code: Option<i32>,
}

impl Plan {
    #[track_caller]
    fn of(output: &Output) -> Self {
        Self { json: serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output}")), code: output.code }
    }

    /// Each as `ACTION KIND/NAME`, sorted.
    fn changes(&self) -> Vec<String> {
        let line =
            |it: &Value| format!("{} {}/{}", it.text("/action"), it.text("/object/kind"), it.text("/object/name"));
        let mut lines: Vec<_> = self.json.items("/changes").iter().map(line).collect();
        lines.sort();
        lines
    }

    #[track_caller]
    fn change(&self, kind: &str, name: &str) -> &Value {
        let is_it = |it: &&Value| it["object"]["kind"] == kind && it["object"]["name"] == name;
        self.json.items("/changes").iter().find(is_it).unwrap_or_else(|| panic!("no {kind}/{name} in {:#}", self.json))
    }

    /// Asserts that there is such a notice, and returns whether the change touches its subject.
    #[track_caller]
    fn notice(&self, kind: &str, name: &str, part: &str) -> bool {
        let is_it =
            |it: &&Value| it["kind"] == kind && it["subject"]["name"] == name && it.text("/message").contains(part);
        let found = self.json.items("/notices").iter().find(is_it);
        found.unwrap_or_else(|| panic!("no {kind} notice with {part:?} in {:#}", self.json))["touched"] == true
    }
}

const NOTHING: [&str; 0] = [];

fn field(path: &str, before: impl Into<Value>, after: impl Into<Value>) -> Value {
    json!({"path": path, "before": before.into(), "after": after.into(), "certain": true})
}

fn resource(api_version: &str, kind: &str, name: &str, spec: &Value) -> String {
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {spec}\n---\n"
    )
}

/// `spec` is YAML, and wins over `defaults`.
fn merged(mut defaults: Value, spec: &str) -> Value {
    let given = bowline_testbed::parse_yaml(spec).pop().unwrap_or_default();
    given.as_object().into_iter().flatten().for_each(|(key, value)| defaults[key] = value.clone());
    defaults
}

fn kustomization(name: &str, spec: &str) -> String {
    let defaults = merged(json!({"interval": "10m", "prune": true}), &format!("sourceRef: {HOME}"));
    resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &merged(defaults, spec))
}

fn release(name: &str, spec: &str) -> String {
    resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &merged(json!({"interval": "10m"}), spec))
}

fn source(kind: &str, name: &str, mut spec: Value) -> String {
    spec["interval"] = "1m".into();
    resource("source.toolkit.fluxcd.io/v1", kind, name, &spec)
}

fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name:?}}}\n{rest}\n---\n")
}

/// ConfigMaps with these names.
fn maps(names: &str) -> String {
    names.split(' ').map(|name| bowline_testbed::manifests::config_map(name, "x")).collect()
}
