//! The model of one commit: which units there are, and what each declares.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Value, json};

use super::layout::{Files, Layout, Site, files_in, is_unit, path_of};
use crate::kinds::CONFIG_MAP;
use crate::{Fields, Kind};

/// The unit that is made by hand and declares all the others.
pub(super) const ROOT: &str = "root";
pub(super) const PROTECTED: &str = "protected-";
pub(super) const WIDGET: Kind = Kind("chaos.testbed.bowline.dev/v1", "Widget");
pub(super) const WIDGET_V2: Kind = Kind("chaos.testbed.bowline.dev/v2", "Widget");
const DEPENDS_ON: &str = "bowline.dev/depends-on";
pub(super) const DEFECT_FILE: &str = "defect.yaml";

/// Names are unique across kinds, so a name identifies an object.
#[derive(Clone, Default)]
pub(super) struct Tree {
    pub(super) site: Site,
    pub(super) units: BTreeMap<String, Unit>,
    pub(super) objects: BTreeMap<String, Object>,
    /// The files of sound units that were removed without them, by `spec.path`.
    pub(super) leftovers: BTreeMap<String, Files>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Unit {
    pub(super) kind: Kind<'static>,
    pub(super) folder: String,
    pub(super) layout: Layout,
    pub(super) depends_on: BTreeSet<String>,
    pub(super) defect: Option<Defect>,
    pub(super) objects: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Defect {
    /// A file is not YAML.
    Broken,
    /// The server refuses one object, so its valid companion must not be created either.
    Rejected,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Object {
    pub(super) kind: Kind<'static>,
    /// Names the one field, so that an edit also drops a field.
    pub(super) edition: u32,
}

impl Tree {
    /// The manifest of every object that some unit declares, child units included.
    pub(super) fn wanted(&self) -> BTreeMap<String, Value> {
        self.units.keys().flat_map(|unit| self.declared_by(unit)).collect()
    }

    pub(super) fn wants(&self, name: &str) -> bool {
        self.objects.contains_key(name) || self.units.contains_key(name)
    }

    pub(super) fn declared_by(&self, unit: &str) -> BTreeMap<String, Value> {
        let objects = self.units.get(unit).into_iter().flat_map(|unit| &unit.objects);
        let children = self.units.keys().filter(|child| unit == ROOT && *child != ROOT);
        let objects = objects.map(|name| (name.clone(), self.objects[name].manifest(name)));
        objects.chain(children.map(|name| (name.clone(), self.unit_manifest(name)))).collect()
    }

    pub(super) fn declarers<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let is_child = name != ROOT && self.units.contains_key(name);
        let declares = move |id: &str, unit: &Unit| unit.objects.contains(name) || (is_child && id == ROOT);
        self.units.iter().filter(move |(id, unit)| declares(id, unit)).map(|(id, _)| id.as_str())
    }

    /// Whether the unit cannot apply anything, because of a defect of its own or of a dependency's.
    pub(super) fn is_stalled(&self, unit: &str) -> bool {
        let unit = self.units.get(unit);
        unit.is_some_and(|unit| unit.defect.is_some() || unit.depends_on.iter().any(|it| self.is_stalled(it)))
    }

    /// Whether a stalled unit is sure to say so. Some ask their dependencies only when they have something to write,
    /// which at most commits they have not. A release may have written already when it learns of a dependency that one
    /// of the `round`'s trees lacks.
    pub(super) fn shows_stall(&self, name: &str, round: &[Tree]) -> bool {
        let unit = &self.units[name];
        let always_asks = !unit.layout.is_inline() && !Layout::FOR_KLUCTL.contains(&unit.layout);
        let is_known_in_time = |dependency: &&String| {
            let mut specs = round.iter().filter_map(|tree| tree.units.get(name));
            unit.layout != Layout::Templates || specs.all(|spec| spec.depends_on.contains(*dependency))
        };
        let mut asked = unit.depends_on.iter().filter(is_known_in_time);
        unit.defect.is_some() || (always_asks && asked.any(|it| self.shows_stall(it, round)))
    }

    /// Whether no object is declared in two ways.
    pub(super) fn is_peaceful(&self) -> bool {
        self.objects.keys().all(|name| {
            let layouts = || self.declarers(name).map(|unit| self.units[unit].layout);
            layouts().zip(layouts().skip(1)).all(|(one, next)| one.can_share_with(next))
        })
    }

    /// Whether a stalled unit declares the object, which may therefore have to stay with its former holder.
    pub(super) fn is_parked(&self, name: &str) -> bool {
        self.declarers(name).any(|unit| self.is_stalled(unit))
    }

    pub(super) fn depends(&self, unit: &str, on: &str) -> bool {
        unit == on || self.units[unit].depends_on.iter().any(|next| self.depends(next, on))
    }

    /// The values of `spec.path` that can be applied at this commit.
    pub(super) fn sound_paths(&self) -> BTreeSet<String> {
        let sound = self.units.values().filter(|unit| unit.defect.is_none());
        sound.map(Unit::path).chain(self.leftovers.keys().cloned()).collect()
    }

    pub(super) fn unit_manifest(&self, name: &str) -> Value {
        let unit = &self.units[name];
        let mut spec = unit.layout.spec(&self.site, &unit.path(), || self.manifests_of(name));
        if name == ROOT {
            unit.layout.ignore_health(&mut spec);
        }
        let mut metadata = json!({"name": name});
        let (alike, others): (Vec<_>, Vec<_>) =
            unit.depends_on.iter().partition(|it| unit.layout.is_flux() && self.units[*it].kind.1 == unit.kind.1);
        if !alike.is_empty() {
            spec["dependsOn"] = alike.iter().map(|name| json!({"name": name})).collect();
        }
        if !others.is_empty() {
            let others: Vec<_> = others.iter().map(|name| format!("{}/{name}", self.units[*name].kind.1)).collect();
            metadata["annotations"] = json!({DEPENDS_ON: others.join(",")});
        }
        json!({"apiVersion": unit.kind.0, "kind": unit.kind.1, "metadata": metadata, "spec": spec})
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (String, String)> {
        self.units.keys().map(|unit| self.files_of(unit)).chain(self.leftovers.values().cloned()).flatten()
    }

    /// The text of what a unit declares, by the name of its file.
    pub(super) fn manifests_of(&self, name: &str) -> Files {
        let Some(unit) = self.units.get(name) else { return BTreeMap::new() };
        let documents = self.declared_by(name).into_iter().map(|(name, it)| (name, format!("{it:#}\n---\n")));
        let mut files: BTreeMap<_, _> = match unit.layout {
            Layout::Bundled => [("objects.yaml".to_owned(), documents.map(|(_, text)| text).collect())].into(),
            _ => documents.map(|(name, text)| (format!("{name}.yaml"), text)).collect(),
        };
        // It sorts first, so a render that stops at it has read none of the objects.
        files.extend(unit.defect.map(|defect| (DEFECT_FILE.to_owned(), defect.text(&unit.folder))));
        files
    }

    /// The files of a unit's folder, by their paths in the repository.
    pub(super) fn files_of(&self, name: &str) -> Files {
        let unit = &self.units[name];
        let files = unit.layout.files(&self.site, self.manifests_of(name));
        files.into_iter().map(|(file, text)| (format!("units/{}/{file}", unit.folder), text)).collect()
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.units.iter().try_for_each(|(name, Unit { layout, depends_on, defect, objects, .. })| {
            writeln!(formatter, "{name}: {layout:?}, defect {defect:?}, depends on {depends_on:?}, {objects:?}")
        })
    }
}

impl Unit {
    pub(super) fn path(&self) -> String {
        format!("./units/{}", self.folder)
    }
}

impl Defect {
    fn text(self, folder: &str) -> String {
        let config_map = |name: &str, key: &str| {
            let metadata = json!({"name": format!("{name}-in-{folder}")});
            json!({"apiVersion": CONFIG_MAP.0, "kind": CONFIG_MAP.1, "metadata": metadata, "data": {key: "x"}})
        };
        match self {
            Self::Broken => "kind: [ConfigMap\n".to_owned(),
            Self::Rejected => format!("{}\n---\n{}\n", config_map("companion", "key"), config_map("invalid", "a key")),
        }
    }
}

impl Object {
    fn manifest(&self, name: &str) -> Value {
        let mut manifest = json!({"apiVersion": self.kind.0, "kind": self.kind.1, "metadata": {"name": name}});
        manifest[content_field(self.kind.1)] = json!({format!("key{}", self.edition): name});
        if is_protected(name) {
            manifest["metadata"]["annotations"] = json!({
                "kustomize.toolkit.fluxcd.io/prune": "disabled",
                "helm.sh/resource-policy": "keep",
                "kapp.k14s.io/delete-strategy": "orphan",
                "kluctl.io/skip-delete": "true",
            });
        }
        manifest
    }
}

/// Whether the object asks never to be pruned.
pub(super) fn is_protected(name: &str) -> bool {
    name.starts_with(PROTECTED)
}

fn content_field(kind: &str) -> &'static str {
    if kind == CONFIG_MAP.1 { "data" } else { "spec" }
}

/// What must be equal in a manifest and the live object.
pub(super) fn content(kind: &str, object: &Value) -> Value {
    let body = &object[content_field(kind)];
    if is_unit(kind) {
        json!([path_of(object), files_in(object), body["dependsOn"], object.annotation(DEPENDS_ON)])
    } else {
        body.clone()
    }
}

/// The CRD of a kind that is served in two versions.
pub(super) fn widget_definition() -> String {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.chaos.testbed.bowline.dev"},
        "spec": {
            "group": "chaos.testbed.bowline.dev",
            "scope": "Namespaced",
            "names": {"kind": WIDGET.1, "plural": "widgets"},
            "versions": [version("v1"), version("v2")],
        },
    });
    definition.to_string()
}
