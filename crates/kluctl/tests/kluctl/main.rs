//! Kluctl projects, rendered in memory.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod charts;
mod items;
mod jinja2;
mod paths;
mod targets;
mod templates;
mod variables;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bowline_kluctl::{Args, Options, Project, Rendered};
use bowline_manifest::{
    Answer, Choice, Diagnostic, Files, GitRefs, Host, HttpRequest, Object, RemoteChart, RemoteGit, RemoteOci,
    Selection, Tree, TreePath,
};
use bytes::Bytes;
use serde_json::Value;

fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, content)| (TreePath::parse(path).unwrap(), Bytes::from(content.to_string()))).collect()
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

/// A host that knows only what a test has told it.
#[derive(Default)]
struct World {
    files: Tree,
    /// By `URL REF`.
    remotes: BTreeMap<String, Tree>,
    refs: GitRefs,
    cluster: Vec<Value>,
    environment: BTreeMap<String, String>,
    /// By `METHOD URL`.
    pages: BTreeMap<String, String>,
    requests: RefCell<Vec<HttpRequest>>,
    secrets: RefCell<Vec<String>>,
}

impl World {
    fn new(files: &[(&str, &str)]) -> Self {
        Self { files: tree(files), ..Self::default() }
    }

    fn with_remote(mut self, name: &str, files: &[(&str, &str)]) -> Self {
        self.remotes.insert(name.into(), tree(files));
        self
    }

    fn remote(&self, url: &str, reference: &str) -> Answer<Arc<Tree>> {
        self.remotes.get(&format!("{url} {reference}")).cloned().map(Arc::new).into()
    }
}

impl Host for World {
    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        self.remote(&remote.url, remote.reference.as_deref().unwrap_or("HEAD"))
    }

    fn fetch_oci(&self, remote: &RemoteOci) -> Answer<Arc<Tree>> {
        self.remote(&remote.url, remote.digest.as_deref().or(remote.tag.as_deref()).unwrap_or("latest"))
    }

    fn fetch_chart(&self, chart: &RemoteChart) -> Answer<Arc<Tree>> {
        self.remote(&format!("{}/{}", chart.repository, chart.name), &chart.version)
    }

    fn list_git_refs(&self, _url: &str) -> Answer<GitRefs> {
        Answer::Found(self.refs.clone())
    }

    fn last_commit(&self, file: &TreePath) -> Answer<String> {
        Answer::Found(format!("commit-of-{file}"))
    }

    fn request(&self, request: &HttpRequest) -> Answer<Bytes> {
        self.requests.borrow_mut().push(request.clone());
        self.pages.get(&format!("{} {}", request.method, request.url)).cloned().map(Bytes::from).into()
    }

    fn environment(&self, name: &str) -> Answer<String> {
        self.environment.get(name).cloned().into()
    }

    fn now(&self) -> Answer<SystemTime> {
        Answer::Found(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000))
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        let is_chosen = |object: &Object| match &selection.choice {
            Choice::Name(name) => object.name() == name,
            Choice::Labels(labels) => labels.iter().all(|(key, value)| object.label(key) == Some(value)),
        };
        let all = self.cluster.iter().map(|json| Object::new(json.clone()).unwrap());
        let near = all.filter(|object| object.kind() == selection.kind && object.namespace() == selection.namespace);
        Answer::Found(near.filter(is_chosen).collect())
    }

    fn mark_secret(&self, value: &str) {
        self.secrets.borrow_mut().push(value.into());
    }
}

fn render_with(host: &dyn Host, options: &Options) -> Result<Rendered, Diagnostic> {
    Project::load(host, &TreePath::root(), None, Args::new())?.render(host, options)
}

#[track_caller]
fn render(host: &dyn Host) -> Rendered {
    render_with(host, &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_fails(host: &dyn Host, start: &str) {
    let error = render_with(host, &Options::default()).expect_err(start).to_string();
    assert!(error.starts_with(start), "expected: {start}\n   found: {error}");
}

fn names(rendered: &Rendered) -> Vec<&str> {
    rendered.objects().map(Object::name).collect()
}

/// A project whose one object holds what `item/text` renders to.
fn text_project(vars: &str, text: &str, others: &[(&str, &str)]) -> World {
    let deployment = format!("deployments: [{{path: item}}]\nvars:\n{vars}");
    let kustomization = "configMapGenerator: [{name: text, files: [text]}]";
    let own = [("deployment.yaml", &*deployment), ("item/kustomization.yaml", kustomization), ("item/text", text)];
    World::new(&[&own, others].concat())
}

fn text_of(rendered: &Rendered) -> String {
    rendered.objects().next().unwrap().json()["data"]["text"].as_str().unwrap().into()
}
