//! Generated ConfigMaps and Secrets, and the hashes in their names.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::record::{Located, Pairs};
use bowline_manifest::yaml::{self, Field, Node, Style, Tag, Text};
use bowline_manifest::{Diagnostic, Digest, Position, SopsFormat};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::Result;
use crate::load::Content;
use crate::model::{Generator, GeneratorOptions};
use crate::origin::ORIGIN;
use crate::resource::{HISTORY_MARKER, History, Resource, string_map};
use crate::set::ResourceSet;
use crate::steps::Turn;
use crate::transform::{assign_scalar_field, go_json};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    ConfigMap,
    Secret,
}

impl Turn<'_, '_> {
    pub(crate) fn generate_data(
        &mut self,
        kind: Kind,
        generator: &Generator,
        shared: &GeneratorOptions,
        origin: Option<String>,
    ) -> Result<()> {
        let located = |error: Diagnostic| error.at(generator.at.clone());
        if generator.name.is_empty() {
            return Err(located(Diagnostic::new("the generator has no name")));
        }
        let values = self.values(kind, generator).map_err(located)?;
        if kind == Kind::Secret {
            for value in values.values() {
                self.build.host.mark_secret(&wrapped_base64(value));
                if let Ok(text) = std::str::from_utf8(value) {
                    self.build.host.mark_secret(text);
                }
            }
        }
        let position = generator.at.clone().unwrap_or_else(|| Position::whole_file(self.file.name.as_str()));
        let mut resource = Resource::new(object(kind, generator, shared, &values), position, &self.build.schemas);
        resource.history.needs_hash = !(shared.disable_hash || generator.options.disable_hash);
        resource.mark();
        self.absorb(resource, &generator.behavior, origin).map_err(located)
    }

    fn read_for(&mut self, kind: Kind, path: &Located, format: SopsFormat) -> Result<Content> {
        match kind {
            Kind::ConfigMap => self.scope.read(self.build, path),
            Kind::Secret => self.scope.read_secret(self.build, path, format),
        }
    }

    fn values(&mut self, kind: Kind, generator: &Generator) -> Result<BTreeMap<Text, Bytes>> {
        let mut values = BTreeMap::new();
        let mut add = |key: &str, value: Bytes, at: Option<Position>| match values.insert(Text::from(key), value) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(format!("the generator {} has the key {key} twice", generator.name)).at(at)),
        };
        let owned = |text: &str| Bytes::copy_from_slice(text.as_bytes());
        for path in &generator.envs {
            let named = Some(SopsFormat::for_name(&path.text)).filter(|&format| format != SopsFormat::Binary);
            let content = self.read_for(kind, path, named.unwrap_or(SopsFormat::Dotenv))?;
            self.build.budget.add_bytes(content.bytes.len())?;
            for (line, number) in yaml::decode(&content.file, &content.bytes)?.split('\n').zip(1..) {
                let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                if !key.is_empty() && !key.starts_with('#') {
                    add(key, owned(value), Some(content.position(number)))?;
                }
            }
        }
        for Located { text, at, .. } in &generator.literals {
            // The text may be a secret, so the message does not repeat it.
            let malformed = || Diagnostic::new("a literal is not of the form key=value").at(at.clone());
            let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(malformed)?;
            let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            add(key, owned(unquoted.unwrap_or(value)), at.clone())?;
        }
        for source in &generator.files {
            let named = source.text.split_once('=');
            if named.is_some_and(|(key, path)| key.is_empty() || path.is_empty() || path.contains('=')) {
                return Err(
                    Diagnostic::new(format!("{} is neither a path nor key=path", source.text)).at(source.at.clone())
                );
            }
            let (key, path) = named.unwrap_or((source.text.rsplit('/').next().unwrap_or_default(), &source.text));
            let content =
                self.read_for(kind, &Located { text: path.into(), ..source.clone() }, SopsFormat::for_name(key))?;
            self.build.budget.add_bytes(content.bytes.len())?;
            add(key, content.bytes, source.at.clone())?;
        }
        Ok(values)
    }

    /// Adds a generated object, or lets it replace or merge with the one that has or had its id.
    pub(crate) fn absorb(&mut self, mut resource: Resource, behavior: &str, origin: Option<String>) -> Result<()> {
        self.build.budget.add_object()?;
        self.build.budget.add_bytes(resource.node.weight())?;
        if let Some(origin) = origin.filter(|_| resource.annotation(ORIGIN).is_none()) {
            resource.annotate(ORIGIN, Node::string(origin));
        }
        let id = &resource.id;
        match (self.set.find_by_any_id(id).as_slice(), behavior) {
            ([], "merge" | "replace") => Err(Diagnostic::new(format!("there is no {id} to {behavior}"))
                .with_hint("use the name and namespace that the base gives it, or remove behavior")),
            ([], _) => self.set.push(resource),
            (&[slot], "merge" | "replace") => self.set.edit(slot, |old| {
                take_over(old, resource, behavior == "merge");
                Ok(())
            }),
            (slots @ [_], _) => Err(Diagnostic::new(format!("{} exists already", self.set.describe(slots)))
                .with_hint("set behavior to merge or replace")),
            (slots, _) => Err(Diagnostic::new(format!("{id} could be any of {}", self.set.describe(slots)))),
        }
    }
}

fn object(kind: Kind, generator: &Generator, shared: &GeneratorOptions, values: &BTreeMap<Text, Bytes>) -> Node {
    let mut metadata = string_map(Pairs::from([("name".into(), generator.name.clone())]));
    if !generator.namespace.is_empty() {
        metadata.insert("namespace", Node::string(generator.namespace.clone()));
    }
    let own = &generator.options;
    for (key, shared, own) in
        [("labels", &shared.labels, &own.labels), ("annotations", &shared.annotations, &own.annotations)]
    {
        let pairs: BTreeMap<_, _> = shared.iter().chain(own).collect();
        let quoted = |(key, text): (&Text, &Text)| {
            Field::bare(key.clone(), Node { style: Style::SingleQuoted, ..Node::string(text.clone()) })
        };
        if !pairs.is_empty() {
            metadata.insert(key, Node::mapping(pairs.into_iter().map(quoted).collect()));
        }
    }
    let mut node = Node::mapping(vec![
        Field::new("apiVersion", Node::string("v1")),
        Field::new("kind", Node::string(if kind == Kind::Secret { "Secret" } else { "ConfigMap" })),
        Field::new("metadata", metadata),
    ]);
    let (mut text, mut encoded) = (Pairs::new(), Pairs::new());
    for (key, value) in values {
        match std::str::from_utf8(value) {
            Ok(value) if kind == Kind::ConfigMap => text.insert(key.clone(), value.into()),
            _ => encoded.insert(key.clone(), wrapped_base64(value).into()),
        };
    }
    if kind == Kind::Secret {
        let given = generator.secret_type.as_deref().filter(|given| !given.is_empty());
        node.insert("type", Node::string(given.unwrap_or("Opaque")));
        node.insert("data", string_map(encoded));
    } else {
        set_data(&mut node, "data", text);
        set_data(&mut node, "binaryData", encoded);
    }
    if shared.immutable || own.immutable {
        node.insert("immutable", Node::scalar("true", Tag::Bool));
    }
    node
}

fn set_data(node: &mut Node, key: &str, pairs: Pairs) {
    node.remove(key);
    if !pairs.is_empty() {
        node.insert(key, string_map(pairs));
    }
}

/// A text of 70 characters or more is broken into lines of 70, each ended.
fn wrapped_base64(bytes: &[u8]) -> String {
    const WIDTH: usize = 70;
    let text = STANDARD.encode(bytes);
    if text.len() < WIDTH {
        return text;
    }
    let lines = (0..text.len()).step_by(WIDTH).map(|start| &text[start..text.len().min(start + WIDTH)]);
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The new object takes the old one's name, history, labels and annotations, and if it merges, its data.
fn take_over(old: &mut Resource, mut new: Resource, merges: bool) {
    for key in ["labels", "annotations"] {
        let mut pairs = old.pairs(key);
        pairs.extend(new.pairs(key).into_iter().filter(|(key, _)| key != HISTORY_MARKER));
        new.set_pairs(key, pairs);
    }
    if let Some(metadata) = new.node.get_mut("metadata") {
        assign_scalar_field(metadata, "name", &old.id.name);
        assign_scalar_field(metadata, "namespace", &old.id.namespace);
    }
    if merges {
        for key in ["data", "binaryData"] {
            let fields = [&old.node, &new.node].into_iter().filter_map(|node| node.get(key)).flat_map(Node::fields);
            let text = |value: &Node| if value.is_null() { Text::default() } else { value.text().into() };
            let pairs = fields.map(|field| (field.key.clone(), text(&field.value))).collect();
            set_data(&mut new.node, key, pairs);
        }
        if let Some(origin) = old.annotation(ORIGIN) {
            new.annotate(ORIGIN, Node::string(origin));
        }
    }
    old.history =
        History { needs_hash: old.history.needs_hash && new.history.needs_hash, ..std::mem::take(&mut old.history) };
    (old.node, old.position) = (new.node, new.position);
}

pub(crate) fn add_hashes(set: &mut ResourceSet) -> Result<()> {
    for slot in set.find("", "", |resource| resource.history.needs_hash) {
        set.edit(slot, |resource| {
            let name = format!("{}-{}", resource.id.name, hash(resource)?);
            resource.remember_id();
            if let Some(metadata) = resource.node.get_mut("metadata") {
                assign_scalar_field(metadata, "name", &name);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn hash(resource: &Resource) -> Result<String> {
    let field = |key: &str| match resource.node.get(key) {
        Some(node) if node.is_mapping() => node.to_json().map_err(|error| resource.json_error(error)),
        Some(node) if node.is_sequence() => Ok(Value::Null),
        scalar => Ok(scalar.map_or("", Node::text).into()),
    };
    // Kustomize means to hash the name too, but always finds it empty.
    let kind = resource.id.gvk.kind.as_str();
    let mut content = json!({"kind": kind, "name": ""});
    content["data"] = field("data")?;
    let optional = match kind {
        "ConfigMap" => "binaryData",
        "Secret" => {
            content["type"] = field("type")?;
            "stringData"
        }
        _ => {
            let error = Diagnostic::new("a name suffix hash is supported only on a ConfigMap or a Secret");
            return Err(error.with_hint("set disableNameSuffixHash on the generator").at(resource.position.clone()));
        }
    };
    if let extra @ Value::Object(_) = field(optional)? {
        content[optional] = extra;
    }
    // Some digits and vowels are swapped so that the suffix spells no word.
    let swap = |digit| "013ae".find(digit).and_then(|at| "ghkmt".chars().nth(at)).unwrap_or(digit);
    Ok(Digest::of(go_json(&content.to_string())).to_hex().chars().take(10).map(swap).collect())
}
