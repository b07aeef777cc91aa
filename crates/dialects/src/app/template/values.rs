//! A step's `valuesFrom`, as files.

use bowline_api::app::{AppSpec, DownwardItem, ValuesSource};
use bowline_manifest::{Diagnostic, ObjectId, yaml};
use bowline_ytt::File;
use serde_json::{Value, json};

use super::{Bench, Surroundings};
use crate::app::workspace::entries;

/// The release of kapp-controller whose App has the same fields.
const KAPP_CONTROLLER_VERSION: &str = "0.59.0";

pub(super) fn downward_items(spec: &AppSpec) -> impl Iterator<Item = &DownwardItem> {
    let sources = spec.template.iter().flat_map(|step| {
        step.ytt.iter().flat_map(|it| &it.values_from).chain(step.helm_template.iter().flat_map(|it| &it.values_from))
    });
    sources.flat_map(|source| &source.downward_api).flat_map(|api| &api.items)
}

impl Bench<'_> {
    /// The weakest first. The keys of one object apply in the order of their names.
    pub(super) fn values(&self, sources: &[ValuesSource]) -> Result<Vec<File>, Diagnostic> {
        let from_object = |kind: &str, name: &str| {
            let id = ObjectId::new("", kind, &self.surroundings.unit.namespace, name);
            let files =
                entries(self.host, &id)?.into_iter().map(|(key, content)| plain(format!("{id}[{key}]"), content));
            Ok(files.collect())
        };
        let files = sources.iter().map(|source| match source {
            ValuesSource { secret_ref: Some(secret), .. } => from_object("Secret", &secret.name),
            ValuesSource { config_map_ref: Some(map), .. } => from_object("ConfigMap", &map.name),
            ValuesSource { path: Some(path), .. } => {
                let mut files = self.gather(std::slice::from_ref(path))?;
                // Of a folder, only the YAML files count.
                let is_folder = files.len() != 1;
                files.retain(|file| !is_folder || file.path.ends_with(".yml") || file.path.ends_with(".yaml"));
                Ok(files)
            }
            ValuesSource { downward_api: Some(api), .. } => {
                api.items.iter().map(|item| downward(item, self.surroundings)).collect()
            }
            _ => {
                Err(Diagnostic::new("an entry of valuesFrom has none of secretRef, configMapRef, path and downwardAPI"))
            }
        });
        Ok(files.collect::<Result<Vec<Vec<_>>, _>>()?.concat())
    }
}

fn plain(source: String, content: impl Into<bytes::Bytes>) -> File {
    File { source: source.into(), ..File::new("values.yml", content) }
}

fn downward(item: &DownwardItem, Surroundings { metadata, cluster, .. }: &Surroundings) -> Result<File, Diagnostic> {
    let refuse = |cause: String| Diagnostic::new(format!("the downwardAPI item {:?} {cause}", item.name));
    let value = match item {
        DownwardItem { field_path: Some(path), .. } => field(metadata, path).map_err(refuse)?.clone(),
        DownwardItem { kubernetes_version: Some(given), .. } => {
            json!(given.version.as_ref().unwrap_or(&cluster.version))
        }
        DownwardItem { kapp_controller_version: Some(given), .. } => {
            json!(given.version.as_deref().unwrap_or(KAPP_CONTROLLER_VERSION))
        }
        DownwardItem { kubernetes_apis: Some(given), .. } => {
            json!(given.group_versions.as_ref().unwrap_or(&cluster.group_versions))
        }
        _ => return Err(refuse("names no value; add fieldPath, kubernetesVersion or their like".into())),
    };
    let keys = split_at_dots(&item.name);
    if keys.iter().any(String::is_empty) || keys.len() > MAX_LEVELS {
        return Err(refuse(format!("is no key; write up to {MAX_LEVELS} words with single dots between them")));
    }
    let nested = keys.into_iter().rfold(value, |inner, key| json!({key: inner}));
    Ok(plain(format!("downwardAPI[{}]", item.name), yaml::to_string(&nested)))
}

const MAX_LEVELS: usize = 64;

/// Reads `metadata.name`, `metadata.labels`, `metadata.labels['a.b/c']` or `{.metadata.labels.a\.b/c}`.
pub(super) fn field<'a>(metadata: &'a Value, path: &str) -> Result<&'a Value, String> {
    let bare = path.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(path).trim_start_matches('.');
    let (dotted, quoted) = bare.split_once('[').map_or((bare, None), |(dotted, rest)| (dotted, Some(rest)));
    let quoted = quoted.map(|key| key.trim_end_matches(']').trim_matches(['\'', '"']).replace('\\', ""));
    let keys: Vec<_> = split_at_dots(dotted).into_iter().chain(quoted).collect();
    let found = match keys.split_first() {
        Some((first, rest)) if first == "metadata" => rest.iter().try_fold(metadata, |value, key| value.get(key)),
        _ => None,
    };
    found.ok_or_else(|| {
        format!("asks for {path}, which the App lacks; it has metadata.name, namespace, uid, labels and annotations")
    })
}

/// A backslash makes the next character an ordinary one.
fn split_at_dots(text: &str) -> Vec<String> {
    let (mut words, mut word, mut characters) = (Vec::new(), String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            '.' => words.push(std::mem::take(&mut word)),
            '\\' => word.push(characters.next().unwrap_or('\\')),
            other => word.push(other),
        }
    }
    words.push(word);
    words
}
