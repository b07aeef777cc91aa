//! From the text that templates give to manifests and hooks.

use std::collections::BTreeMap;

use bowline_manifest::{Diagnostic, Object, Position, yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::decode::{Field, first_document};
use crate::{KindOrder, Result};

pub(crate) const SOURCE_COMMENT: &str = "# Source: ";

/// One document of a template's output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The template, as in `chart/templates/service.yaml`.
    pub source: String,
    pub text: String,
    /// Like `kind` and `name`, empty if the document has none, as when it is only a comment.
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub manifest: Manifest,
    pub events: Vec<HookEvent>,
    pub weight: i64,
    /// As written, in lower case. Helm records the ones that it does not know too.
    pub delete_policies: Vec<String>,
    pub output_log_policies: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookEvent {
    PreInstall,
    PostInstall,
    PreDelete,
    PostDelete,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    #[serde(alias = "test-success")]
    Test,
}

/// Manifests and hooks, each in install order.
#[derive(Clone, Debug, Default)]
pub struct Arranged {
    pub manifests: Vec<Manifest>,
    pub hooks: Vec<Hook>,
    /// One for each hook that is left out because Helm does not know its event.
    pub warnings: Vec<Diagnostic>,
}

/// Splits the output of each template, given by its name, into documents, and tells hooks from the rest.
pub fn arrange(files: BTreeMap<String, String>) -> Result<Arranged> {
    let mut arranged = Arranged::default();
    for (source, output) in &files {
        for text in split(output) {
            let lines_before = || output[..text.as_ptr().addr() - output.as_ptr().addr()].matches('\n').count();
            let (manifest, annotations) =
                Manifest::read(source, text).map_err(|error| in_output(error, lines_before()))?;
            match annotations.get("helm.sh/hook") {
                None => arranged.manifests.push(manifest),
                Some(events) => match Hook::new(manifest, events, &annotations) {
                    Ok(hook) => arranged.hooks.push(hook),
                    Err(warning) => arranged.warnings.push(warning.at(Position::whole_file(source.as_str()))),
                },
            }
        }
    }
    arranged.manifests.sort_by(|a, b| KindOrder::Install.compare(&a.kind, &b.kind));
    arranged.hooks.sort_by(|a, b| KindOrder::Install.compare(&a.manifest.kind, &b.manifest.kind));
    Ok(arranged)
}

/// The lines of a template's output are not the template's, so the number moves into the message.
fn in_output(error: Diagnostic, lines_before: usize) -> Diagnostic {
    let Some(Position { file, line }) = error.position.clone().filter(|position| position.line > 0) else {
        return error;
    };
    let message = format!("line {} of the output: {}", lines_before + line as usize, error.message);
    Diagnostic { position: Some(Position::whole_file(file)), message, hint: error.hint }
}

/// Cuts at each `---` that starts a line, whatever follows it, and drops the white space around the cut.
pub(crate) fn split(text: &str) -> Vec<&str> {
    let is_space = |c: char| c.is_ascii_whitespace();
    let text = text.trim_start();
    let mut rest = text.strip_prefix("---").map_or(text, |rest| rest.trim_start_matches(is_space));
    let mut documents = Vec::new();
    while let Some(at) = memchr::memmem::find(rest.as_bytes(), b"\n---") {
        documents.push(rest[..at].trim_end_matches(is_space).trim_start());
        rest = rest[at + 4..].trim_start_matches(is_space);
    }
    documents.push(rest.trim_start());
    documents.retain(|document| !document.is_empty());
    documents
}

impl Manifest {
    /// The manifest and its annotations.
    fn read(source: &str, text: &str) -> Result<(Self, BTreeMap<String, String>)> {
        let mut this = Self { source: source.into(), text: text.into(), ..Self::default() };
        let mut annotations = BTreeMap::new();
        if let Some(node) = first_document(source, text.as_bytes())? {
            let document = Field::document(source, &node);
            document.update("apiVersion", &mut this.api_version, Field::text)?;
            document.update("kind", &mut this.kind, Field::text)?;
            if let Some(metadata) = document.get("metadata")? {
                metadata.update("name", &mut this.name, Field::text)?;
                metadata.update("annotations", &mut annotations, Field::text_map)?;
            }
        }
        Ok((this, annotations))
    }

    /// None for a document that is only a comment, and the items of a list.
    pub fn objects(&self) -> Result<Vec<Object>> {
        let origin = Position::whole_file(self.source.as_str());
        // A block scalar at the end keeps the line break that follows a manifest in the release.
        let documents = yaml::parse_json(&self.source, format!("{}\n", self.text).as_bytes());
        let mut pending: Vec<Value> =
            documents.map_err(|error| in_output(error, 0))?.into_iter().rev().map(|(json, _)| json).collect();
        let mut objects = Vec::new();
        while let Some(mut json) = pending.pop() {
            let is_list = json["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
            match json.get_mut("items") {
                Some(Value::Array(items)) if is_list => pending.extend(items.drain(..).rev()),
                Some(Value::Null) if is_list => {}
                _ => {
                    let object =
                        Object::new(json).map_err(|error| Diagnostic::new(error.to_string()).at(origin.clone()));
                    objects.push(object?.with_origin(origin.clone()));
                }
            }
        }
        Ok(objects)
    }
}

impl Hook {
    fn new(manifest: Manifest, events: &str, annotations: &BTreeMap<String, String>) -> Result<Self> {
        let words = |list: &str| list.split(',').map(|word| word.trim().to_lowercase()).collect::<Vec<_>>();
        let policies = |name: &str| annotations.get(name).map(|list| words(list)).unwrap_or_default();
        let event = |word: String| {
            serde_json::from_value(word.as_str().into()).map_err(|_| {
                let Manifest { kind, name, .. } = &manifest;
                Diagnostic::new(format!("{kind}/{name} is left out, because {word:?} is not a hook event"))
            })
        };
        Ok(Self {
            events: words(events).into_iter().map(event).collect::<Result<_>>()?,
            weight: annotations.get("helm.sh/hook-weight").and_then(|weight| weight.parse().ok()).unwrap_or(0),
            delete_policies: policies("helm.sh/hook-delete-policy"),
            output_log_policies: policies("helm.sh/hook-output-log-policy"),
            manifest,
        })
    }
}

pub(crate) fn framed<'a>(source: &'a str, text: &'a str) -> [&'a str; 6] {
    ["---\n", SOURCE_COMMENT, source, "\n", text, "\n"]
}

/// The `manifest` of a release record.
pub fn manifest_text(manifests: &[Manifest]) -> String {
    manifests.iter().flat_map(|manifest| framed(&manifest.source, &manifest.text)).collect()
}

/// The reverse of [`manifest_text`]. It also reads what other versions of Helm store.
pub fn parse_manifest_text(text: &str) -> Result<Vec<Manifest>> {
    let text = format!("\n{}", text.strip_suffix('\n').unwrap_or(text));
    let (mut manifests, mut source) = (Vec::new(), "manifest");
    for mut document in text.split("\n---").map(str::trim_start).filter(|document| !document.is_empty()) {
        if let Some(named) = document.strip_prefix(SOURCE_COMMENT) {
            (source, document) = named.split_once('\n').unwrap_or((named, ""));
        }
        manifests.push(Manifest::read(source, document).map_err(|error| in_output(error, 0))?.0);
    }
    Ok(manifests)
}
