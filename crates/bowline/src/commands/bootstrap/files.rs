//! The installation's folder in the repository. It has Flux's layout, so that one can take the other's place.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bowline_api::Duration;
use bowline_manifest::{DiskFiles, Object, TreePath, yaml};
use serde_json::{Value, json};

use super::work_tree::WorkTree;
use crate::kinds::{GIT, KUSTOMIZATIONS};
use crate::output;

const COMPONENTS: &str = "gotk-components.yaml";
const SYNC: &str = "gotk-sync.yaml";
const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const HEADER: &str =
    "# Written by `bowline bootstrap`, which replaces it. Change it with patches in kustomization.yaml.\n";

pub(super) struct SyncResources<'a> {
    pub(super) url: String,
    pub(super) branch: &'a str,
    pub(super) interval: Duration,
    pub(super) secret: Option<&'a str>,
    pub(super) recurse_submodules: bool,
}

pub(super) struct Folder<'a> {
    work_tree: &'a WorkTree,
    cluster: &'a TreePath,
    namespace: &'a str,
    path: TreePath,
}

impl<'a> Folder<'a> {
    pub(super) fn new(work_tree: &'a WorkTree, cluster: &'a TreePath, namespace: &'a str) -> Result<Self> {
        let path = cluster.join(namespace)?;
        ensure!(path.segments().all(|name| !name.eq_ignore_ascii_case(".git")), "{path} is inside Git's own folder");
        Ok(Self { work_tree, cluster, namespace, path })
    }

    pub(super) fn path(&self) -> &TreePath {
        &self.path
    }

    pub(super) fn has_sync_file(&self) -> bool {
        self.on_disk(&self.path).join(SYNC).is_file()
    }

    /// The installation as the repository has it.
    pub(super) fn components(&self) -> Result<Vec<Object>> {
        Ok(self.read(&self.path, COMPONENTS)?.into_iter().filter_map(|it| Object::new(it).ok()).collect())
    }

    /// Returns what the folder then renders to, with the user's patches.
    pub(super) fn write(&self, installation: &[Object], sync: &SyncResources<'_>) -> Result<Vec<Object>> {
        let crds = bowline_api::crds();
        self.put(COMPONENTS, &(HEADER.to_owned() + &documents(crds.iter().chain(installation).map(Object::json))))?;
        let before = self.read(&self.path, SYNC)?;
        let after = self.with_sync(before.clone(), sync);
        if after != before {
            self.put(SYNC, &documents(&after))?;
        }
        if self.kustomization(&self.path)?.is_none() {
            let api_version = "kustomize.config.k8s.io/v1beta1";
            let file = json!({"apiVersion": api_version, "kind": "Kustomization", "resources": [COMPONENTS, SYNC]});
            self.put(KUSTOMIZATION_FILES[0], &yaml::to_string(&file))?;
        }

        let files = DiskFiles::new(self.work_tree.root())?;
        let load_restriction = bowline_kustomize::LoadRestriction::None;
        let options = bowline_kustomize::Options { load_restriction, ..Default::default() };
        let objects = bowline_kustomize::build(&files, &self.path, &options)?.objects;
        for kind in ["Deployment", GIT.api.kind, KUSTOMIZATIONS.api.kind] {
            let is_there = objects.iter().any(|object| object.kind() == kind && object.namespace() == self.namespace);
            ensure!(
                is_there,
                "{} renders no {kind} in {}; it must list {COMPONENTS} and {SYNC}",
                self.path,
                self.namespace
            );
        }
        Ok(objects)
    }

    /// Sets only the fields that the flags stand for: an account or a decryption that someone has added must stay.
    fn with_sync(&self, mut documents: Vec<Value>, sync: &SyncResources<'_>) -> Vec<Value> {
        let name = self.namespace;
        let source = json!({
            "url": sync.url,
            "ref": {"branch": sync.branch},
            "interval": sync.interval,
            "secretRef": sync.secret.map(|name| json!({"name": name})),
            "recurseSubmodules": sync.recurse_submodules.then_some(true),
        });
        let path = format!("./{}", if self.cluster.is_root() { "" } else { self.cluster.as_str() });
        let root = json!({"path": path, "sourceRef": {"kind": GIT.api.kind, "name": name}});
        let at_first = [json!({}), json!({"interval": "10m0s", "prune": true})];
        for ((api, fields), spec) in [(GIT.api, source), (KUSTOMIZATIONS.api, root)].into_iter().zip(at_first) {
            let is_it = |it: &Value| it["kind"] == api.kind && it["metadata"]["name"] == name && it["spec"].is_object();
            if !documents.iter().any(is_it) {
                documents.push(json!({"kind": api.kind, "metadata": {"name": name, "namespace": name}, "spec": spec}));
            }
            for document in documents.iter_mut().filter(|it| is_it(it)) {
                document["apiVersion"] = api.api_version().into();
                for (field, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
                    document["spec"][field] = value.clone();
                }
            }
        }
        documents
    }

    pub(super) fn warn_if_left_out(&self) -> Result<()> {
        let Some(root) = self.kustomization(self.cluster)? else { return Ok(()) };
        let mut listed = ["resources", "bases"].into_iter().filter_map(|field| root[field].as_array()).flatten();
        let is_inside = |path: TreePath| path == self.path || path.strip_prefix(&self.path).is_some();
        if !listed.any(|entry| entry.as_str().and_then(|it| self.cluster.join(it).ok()).is_some_and(is_inside)) {
            output::warning(format_args!(
                "the kustomization in {} does not list {}, so Git will not manage the installation until it does",
                self.cluster, self.namespace
            ));
        }
        Ok(())
    }

    fn kustomization(&self, folder: &TreePath) -> Result<Option<Value>> {
        let name = KUSTOMIZATION_FILES.into_iter().find(|name| self.on_disk(folder).join(name).exists());
        name.map(|name| Ok(self.read(folder, name)?.into_iter().next().unwrap_or_default())).transpose()
    }

    fn read(&self, folder: &TreePath, name: &str) -> Result<Vec<Value>> {
        let path = folder.join(name)?;
        self.refuse_links(&path)?;
        match fs::read(self.on_disk(&path)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => {
                let bytes = bytes.with_context(|| format!("cannot read {path}"))?;
                Ok(yaml::parse_json(path.as_str(), &bytes)?.into_iter().map(|(document, _)| document).collect())
            }
        }
    }

    fn put(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path.join(name)?;
        self.refuse_links(&path)?;
        let written = fs::create_dir_all(self.on_disk(&self.path)).and_then(|()| fs::write(self.on_disk(&path), text));
        written.with_context(|| format!("cannot write {path}"))
    }

    /// A link in the repository could lead anywhere on this machine.
    fn refuse_links(&self, path: &TreePath) -> Result<()> {
        for part in std::iter::successors(Some(path.clone()), TreePath::parent).filter(|part| !part.is_root()) {
            ensure!(!self.on_disk(&part).is_symlink(), "{part} is a symbolic link, which bootstrap does not follow");
        }
        Ok(())
    }

    fn on_disk(&self, path: &TreePath) -> PathBuf {
        self.work_tree.root().join(path.as_str())
    }
}

fn documents<'a>(documents: impl IntoIterator<Item = &'a Value>) -> String {
    documents.into_iter().map(|document| format!("---\n{}", yaml::to_string(document))).collect()
}
