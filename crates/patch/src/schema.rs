//! Which lists merge, and which types have no namespace: the built-in answers and those of an OpenAPI document.

use std::collections::HashMap;

use bowline_manifest::yaml::Node;
use serde_json::Value;

use crate::builtin::{self, Shape};

const TYPE_EXTENSION: &str = "x-kubernetes-group-version-kind";
/// A chain of `$ref`s longer than this is taken for a loop.
const MAX_REFERENCES: usize = 32;

/// What is known about types. The default knows the built-in ones.
#[derive(Debug, Default)]
pub struct Schemas {
    document: Value,
    /// From `apiVersion` and `kind` to the name of a definition.
    definitions: HashMap<(String, String), String>,
    namespaced: HashMap<(String, String), bool>,
    without_builtin: bool,
}

impl Schemas {
    /// The types of an OpenAPI v2 document, and no merge keys for built-in types that it leaves out.
    pub fn from_openapi(document: Value) -> Self {
        let entries = |key: &str| document[key].as_object().into_iter().flatten();
        let mut schemas = Self { without_builtin: true, ..Self::default() };
        for (name, definition) in entries("definitions") {
            let types = definition[TYPE_EXTENSION].as_array().into_iter().flatten().filter_map(type_of);
            schemas.definitions.extend(types.map(|key| (key, name.clone())));
        }
        for (path, item) in entries("paths") {
            if let Some(key) = type_of(&item["get"][TYPE_EXTENSION]) {
                *schemas.namespaced.entry(key).or_default() |= path.contains("namespaces/{namespace}");
            }
        }
        Self { document, ..schemas }
    }

    /// Falls back to the built-in types for those that the document leaves out.
    #[must_use]
    pub fn with_builtin(self) -> Self {
        Self { without_builtin: false, ..self }
    }

    pub fn is_builtin(api_version: &str, kind: &str) -> bool {
        builtin::find(api_version, kind).is_some()
    }

    /// False for a type that is not known.
    pub fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        match builtin::find(api_version, kind) {
            Some(known) => known.cluster_scoped,
            None => {
                !self.namespaced.is_empty() && self.namespaced.get(&(api_version.into(), kind.into())) == Some(&false)
            }
        }
    }

    /// The schema of a mapping that names its own type.
    pub(crate) fn of(&self, node: &Node) -> Option<Schema<'_>> {
        let kind = node.get("kind")?.text();
        let api_version = node.get("apiVersion")?.text();
        match self.definitions.get(&(api_version.into(), kind.into())) {
            Some(name) => Some(Schema::Custom(&self.document["definitions"][name], self)),
            None if self.without_builtin => None,
            None => builtin::find(api_version, kind).map(|known| Schema::Builtin(known.shape)),
        }
    }

    fn resolve<'a>(&'a self, mut schema: &'a Value) -> Option<Schema<'a>> {
        for _ in 0..MAX_REFERENCES {
            let Some(reference) = schema["$ref"].as_str() else {
                return schema.is_object().then_some(Schema::Custom(schema, self));
            };
            schema = match self.document.pointer(reference.strip_prefix('#')?) {
                Some(target) => target,
                None if self.without_builtin => return None,
                None => return builtin::definition(reference.strip_prefix("#/definitions/")?).map(Schema::Builtin),
            };
        }
        None
    }
}

fn type_of(extension: &Value) -> Option<(String, String)> {
    let version = extension["version"].as_str()?;
    let api_version = match extension["group"].as_str() {
        None | Some("") => version.to_owned(),
        Some(group) => format!("{group}/{version}"),
    };
    Some((api_version, extension["kind"].as_str()?.to_owned()))
}

#[derive(Clone, Copy)]
pub(crate) enum Schema<'a> {
    Builtin(&'static Shape),
    Custom(&'a Value, &'a Schemas),
}

impl<'a> Schema<'a> {
    pub(crate) fn field(self, key: &str) -> Option<Self> {
        match self {
            Self::Builtin(Shape::Like(shape)) => Self::Builtin(shape).field(key),
            Self::Builtin(Shape::Fields(fields)) => {
                fields.iter().find(|(name, _)| *name == key).map(|(_, shape)| Self::Builtin(shape))
            }
            Self::Builtin(Shape::List(..)) => None,
            Self::Custom(schema, all) => {
                all.resolve(schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]))
            }
        }
    }

    pub(crate) fn element(self) -> Option<Self> {
        match self {
            Self::Builtin(Shape::List(_, element)) => Some(Self::Builtin(element)),
            Self::Custom(schema, all) if schema["type"] == "array" => all.resolve(&schema["items"]),
            _ => None,
        }
    }

    /// `None` for a list that a patch replaces whole; no keys for one that merges by value.
    pub(crate) fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Self::Builtin(Shape::List(keys, _)) => Some(keys.to_vec()),
            Self::Builtin(_) => None,
            Self::Custom(schema, _) => {
                schema["x-kubernetes-patch-strategy"].as_str()?.split(',').find(|&strategy| strategy == "merge")?;
                Some(match schema["x-kubernetes-list-map-keys"].as_array() {
                    Some(keys) => keys.iter().filter_map(Value::as_str).collect(),
                    None => schema["x-kubernetes-patch-merge-key"].as_str().into_iter().collect(),
                })
            }
        }
    }
}
