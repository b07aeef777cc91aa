//! What a target renders to.

use std::collections::{BTreeMap, HashMap};

use bowline_manifest::{Diagnostic, GroupKind, Object, ObjectId, Position};
use regex::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{FixedImage, JsonPath, Target, marks};

#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// With the caller's overrides.
    pub target: Target,
    /// In order, with includes flattened; only those that the filter lets through.
    pub items: Vec<Item>,
    pub hidden: Hidden,
    /// Those of the root `deployment.yaml`.
    pub common_labels: BTreeMap<String, String>,
    /// Each use of `images.get_image`, with its result.
    pub images: Vec<FixedImage>,
    /// The clock or randomness was used, so another render may differ.
    pub is_volatile: bool,
    pub warnings: Vec<Diagnostic>,
}

/// What the filter kept out of a render. It is still wanted, so it must not be pruned.
#[derive(Clone, Debug, Default)]
pub struct Hidden {
    pub objects: Vec<Object>,
    /// Of the items that do not render, whose objects are therefore unknown.
    pub failures: Vec<Diagnostic>,
}

/// One entry of a `deployments` list.
#[derive(Clone, Debug)]
pub struct Item {
    pub position: Position,
    /// From the root of its repository.
    pub directory: Option<String>,
    pub tags: Vec<String>,
    /// Hooks are among them.
    pub objects: Vec<Object>,
    pub delete_objects: Vec<ObjectRef>,
    pub wait_objects: Vec<ObjectRef>,
    pub wait_readiness: bool,
    /// Later items wait for this one and all before it.
    pub barrier: Option<Barrier>,
    /// Those of the nearest project come first.
    pub ignore_for_diff: Vec<FieldRule>,
    pub conflict_resolution: Vec<ConflictRule>,
    /// `overrideNamespace`, and the other namespace in the item's kustomization that wins over it.
    pub ignored_namespace: Option<[String; 2]>,
}

impl Item {
    /// An item that does nothing.
    pub fn new(position: Position) -> Self {
        Self {
            position,
            directory: None,
            tags: Vec::new(),
            objects: Vec::new(),
            delete_objects: Vec::new(),
            wait_objects: Vec::new(),
            wait_readiness: false,
            barrier: None,
            ignore_for_diff: Vec::new(),
            conflict_resolution: Vec::new(),
            ignored_namespace: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Barrier {
    pub message: Option<String>,
}

/// It has a group, a kind or both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectRef {
    pub group: Option<String>,
    pub kind: Option<String>,
    pub namespace: String,
    pub name: String,
}

/// Some fields of some objects.
#[derive(Clone, Debug, Default)]
pub struct FieldRule {
    pub field_paths: Vec<JsonPath>,
    /// For the text of a [`FieldPath`](crate::FieldPath).
    pub field_path_regexes: Vec<Regex>,
    pub group: Option<String>,
    pub kind: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

impl FieldRule {
    pub fn applies_to(&self, id: &ObjectId) -> bool {
        [(&self.group, &id.group), (&self.kind, &id.kind), (&self.namespace, &id.namespace), (&self.name, &id.name)]
            .into_iter()
            .all(|(wanted, actual)| wanted.as_ref().is_none_or(|wanted| wanted == actual))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ConflictRule {
    pub fields: FieldRule,
    pub managers: Vec<Regex>,
    pub action: ConflictAction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConflictAction {
    #[default]
    Ignore,
    ForceApply,
}

impl Rendered {
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.items.iter().flat_map(|item| &item.objects)
    }

    /// Takes the namespace from cluster-scoped objects, and gives the others that lack one that of their Helm release,
    /// else `default`. The render's own CRDs are asked before `is_namespaced`. An unknown kind is left as it is.
    pub fn settle_namespaces(&mut self, is_namespaced: impl Fn(&GroupKind) -> Option<bool>) {
        let own: HashMap<_, _> = self.hidden.objects.iter().chain(self.objects()).filter_map(defined_scope).collect();
        for object in self.items.iter_mut().flat_map(|item| &mut item.objects).chain(&mut self.hidden.objects) {
            let default = take_annotation(object, marks::HELM_NAMESPACE).unwrap_or_else(|| "default".into());
            let kind = object.id().group_kind();
            match own.get(&kind).copied().or_else(|| is_namespaced(&kind)) {
                Some(true) if object.namespace().is_empty() => object.set_metadata("namespace", Some(default)),
                Some(false) => object.set_metadata("namespace", None),
                _ => {}
            }
        }
    }

    /// What a manual approval names: the SHA-256 of the SHA-256 of each object, as Go writes it in JSON.
    pub fn objects_hash(&self) -> String {
        let escapes =
            [('<', "\\u003c"), ('>', "\\u003e"), ('&', "\\u0026"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];
        let mut all = Sha256::new();
        for object in self.objects() {
            let text = escapes.iter().fold(object.json().to_string(), |text, (from, to)| text.replace(*from, to));
            all.update(Sha256::digest(text));
        }
        hex::encode(all.finalize())
    }
}

fn defined_scope(object: &Object) -> Option<(GroupKind, bool)> {
    let spec = &object.json()["spec"];
    let kind = GroupKind::new(spec["group"].as_str()?, spec["names"]["kind"].as_str()?);
    let is_definition = object.id().is("apiextensions.k8s.io", "CustomResourceDefinition");
    is_definition.then_some((kind, spec["scope"].as_str()? == "Namespaced"))
}

fn take_annotation(object: &mut Object, key: &str) -> Option<Value> {
    object.annotation(key)?;
    let mut annotations = object.json()["metadata"]["annotations"].as_object()?.clone();
    let value = annotations.remove(key);
    object.set_metadata("annotations", Some(annotations.into()));
    value
}
