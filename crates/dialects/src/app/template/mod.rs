//! An App's template steps. The first reads the fetched files, and each later one the output of the one before.

mod kbld;
mod sops;
mod stream;
mod values;

use bowline_api::app::{HelmTemplate, Template, Ytt};
use bowline_helm::{Chart, KubeVersion, Listing};
use bowline_manifest::{Answer, Diagnostic, Digest, Files, Host, Object, ObjectId, Position, Query, Tree, TreePath};
use bowline_ytt::{Document, File};
use serde_json::{Value, json};

pub use self::sops::{Cipher, Decrypt, Keys};
use self::stream::{STDIN, Stream};
use super::Settings;
use super::workspace::{Workspace, inline_files};
use crate::kapp;

/// What templates can be told besides files and values.
pub struct Surroundings {
    unit: ObjectId,
    /// Null unless a step asks for it, so that an edit of it renders nothing again.
    metadata: Value,
    cluster: ClusterFacts,
}

/// Of the cluster that the App deploys to.
#[derive(Clone, Default)]
pub struct ClusterFacts {
    /// Such as `1.34.3`.
    version: String,
    group_versions: Vec<String>,
}

impl ClusterFacts {
    /// From the server's own version, and all that it serves as `GROUP/VERSION` and `GROUP/VERSION/KIND`.
    pub fn new(version: &str, served: impl IntoIterator<Item = String>) -> Self {
        let version = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default().to_owned();
        let is_version = |name: &String| !name.rsplit('/').next().unwrap_or_default().starts_with(char::is_uppercase);
        Self { version, group_versions: served.into_iter().filter(is_version).collect() }
    }
}

impl Settings {
    /// Whether a step asks for any of the [`ClusterFacts`].
    pub fn needs_cluster_facts(&self) -> bool {
        let mut charts = self.spec.template.iter().filter_map(|step| step.helm_template.as_ref());
        charts.any(|it| it.kubernetes_version.is_some() || it.kubernetes_apis.is_some())
            || values::downward_items(&self.spec)
                .any(|it| it.kubernetes_version.is_some() || it.kubernetes_apis.is_some())
    }
}

impl Surroundings {
    pub fn new(resource: &Object, settings: &Settings, cluster: ClusterFacts) -> Self {
        let visible = ["name", "namespace", "uid", "labels", "annotations"];
        let metadata = values::downward_items(&settings.spec).any(|item| item.field_path.is_some()).then(|| {
            Value::from_iter(
                visible.map(|key| (key, resource.json()["metadata"].get(key).cloned().unwrap_or(json!({})))),
            )
        });
        Self { unit: resource.id(), metadata: metadata.into(), cluster }
    }

    /// Stands for all that a render depends on besides what it reads.
    pub fn digest(&self, settings: &Settings) -> Digest {
        let (spec, ClusterFacts { version, group_versions }) = (&settings.spec, &self.cluster);
        let asked =
            values::downward_items(spec).map(|item| values::field(&self.metadata, item.field_path.as_ref()?).ok());
        Digest::of_json(&json!([spec.fetch, spec.template, asked.collect::<Vec<_>>(), version, group_versions]))
    }
}

/// What one step has to hand.
struct Bench<'a> {
    host: &'a dyn Host,
    surroundings: &'a Surroundings,
    files: Workspace<'a>,
    /// The output of the step before.
    input: Option<Stream>,
}

/// The objects, and kapp's `Config` documents among them.
pub fn render(
    settings: &Settings,
    surroundings: &Surroundings,
    decrypt: &Decrypt<'_>,
    host: &dyn Host,
) -> Result<Vec<Object>, Diagnostic> {
    let files = Workspace::open(host, &surroundings.unit.namespace, &settings.mounts)?;
    let mut bench = Bench { host, surroundings, files, input: None };
    for (index, step) in settings.spec.template.iter().enumerate() {
        let (name, output) = match step {
            Template { ytt: Some(ytt), .. } => ("ytt", bench.ytt(ytt).map(Some)),
            Template { helm_template: Some(helm), .. } => ("helmTemplate", bench.helm(helm).map(Some)),
            Template { kbld: Some(kbld), .. } => ("kbld", bench.kbld(kbld).map(Some)),
            Template { sops: Some(sops), .. } => ("sops", bench.sops(sops, decrypt).map(|()| None)),
            _ => continue,
        };
        let in_step = |error: Diagnostic| Diagnostic {
            position: bench.trace(error.position),
            message: format!("{} (in spec.template[{index}].{name})", error.message.trim_end()),
            hint: error.hint,
        };
        bench.input = output.map_err(in_step)?;
    }
    let mut objects = Vec::new();
    for (json, position) in bench.input.unwrap_or_default().values()? {
        objects.extend(kapp::objects_of(json, position)?);
    }
    objects.iter().try_for_each(sops::refuse_ciphertext)?;
    Ok(objects)
}

impl Bench<'_> {
    fn ytt(&self, step: &Ytt) -> Result<Stream, Diagnostic> {
        let mut files = self.gather(&step.paths)?;
        if let Some(inline) = &step.inline {
            let root = TreePath::root();
            let tree = Tree::from_iter(inline_files(self.host, &self.surroundings.unit.namespace, inline, &root)?);
            files.extend(File::collect(&tree, &root)?);
        }
        let output = bowline_ytt::render(&bowline_ytt::Request {
            files,
            marks: step.file_marks.clone(),
            values: self.values(&step.values_from)?.into_iter().map(bowline_ytt::Values::file).collect(),
            options: bowline_ytt::Options {
                ignore_unknown_comments: step.ignore_unknown_comments,
                ..Default::default()
            },
        })?;
        let traced = |it: &Document| Document { yaml: it.yaml.clone(), position: self.trace(it.position.clone()) };
        Ok(output.documents().map(traced).collect())
    }

    fn helm(&self, step: &HelmTemplate) -> Result<Stream, Diagnostic> {
        let Surroundings { unit, cluster, .. } = self.surroundings;
        let mut options = bowline_helm::Options {
            release_name: step.name.clone().unwrap_or_else(|| unit.name.clone()),
            namespace: step.namespace.clone().unwrap_or_else(|| unit.namespace.clone()),
            ..Default::default()
        };
        if let Some(given) = &step.kubernetes_version {
            options.capabilities.kube_version = KubeVersion::parse(given.version.as_ref().unwrap_or(&cluster.version))?;
        }
        if let Some(given) = &step.kubernetes_apis {
            options
                .capabilities
                .api_versions
                .extend_from_slice(given.group_versions.as_ref().unwrap_or(&cluster.group_versions));
        }
        for file in self.values(&step.values_from)? {
            options.values.merge(bowline_helm::Values::parse(&file.source, &file.content)?);
        }
        let chart = Chart::load(&self.files, &path_in_files(step.path.as_deref().unwrap_or_default())?)?;
        let rendered = bowline_helm::render(&NoCluster(&self.files), &chart, &options)?;
        let documents = Listing { include_crds: true, ..Listing::default() }.documents(&rendered)?;
        let document = |(source, text): (&str, _)| Document {
            yaml: format!("{text}\n"),
            position: Some(Position::whole_file(source)),
        };
        Ok(documents.into_iter().map(document).collect())
    }

    /// The files that a step's `paths` stand for: by default the output of the step before, or else all.
    fn gather(&self, paths: &[String]) -> Result<Vec<File>, Diagnostic> {
        let by_default = [if self.input.is_some() { "-" } else { "." }.to_owned()];
        let mut files = Vec::new();
        for path in if paths.is_empty() { &by_default } else { paths } {
            match path.as_str() {
                "-" => files.push(File::new(STDIN, self.stdin()?.text())),
                path => files.extend(File::collect(&self.files, &path_in_files(path)?)?),
            }
        }
        Ok(files)
    }

    fn stdin(&self) -> Result<&Stream, Diagnostic> {
        let refusal = || Diagnostic::new("the path `-` stands for the output of the step before, and there is none");
        self.input.as_ref().ok_or_else(refusal)
    }

    /// A place in the step's input as the file that it came from.
    fn trace(&self, position: Option<Position>) -> Option<Position> {
        let position = position?;
        self.input.as_ref().and_then(|input| input.origin_of(&position)).or(Some(position))
    }
}

fn path_in_files(path: &str) -> Result<TreePath, Diagnostic> {
    TreePath::parse(path).map_err(|_| Diagnostic::new(format!("the path {path:?} leads outside the fetched files")))
}

/// The empty cluster that `helm template` pretends to.
struct NoCluster<'a>(&'a dyn Files);

impl Host for NoCluster<'_> {
    fn files(&self) -> &dyn Files {
        self.0
    }

    fn query(&self, _: &Query) -> Answer<Value> {
        Answer::Absent
    }
}

#[cfg(test)]
mod tests;
