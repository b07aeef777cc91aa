//! Who owns which field of a live object, and the changes to that which an apply needs.

use bowline_manifest::{Digest, Object};
use serde_json::{Value, json};

use super::fields::{self, Field, FieldSet, field};
use super::payload::content;
use crate::{Conventions, Flag, HandEditPolicy, marks};

/// Tools that deploy objects. When Bowline adopts an object, they stop co-owning the fields that Git sets.
const PREDECESSORS: [&str; 7] =
    ["flux", "helm", "helm-controller", "kapp", "kapp-controller", "kluctl", "kustomize-controller"];

#[derive(Clone, Debug, PartialEq)]
struct Manager {
    /// The entry as the server wrote it, less its fields.
    header: Value,
    fields: FieldSet,
}

impl Manager {
    fn name(&self) -> &str {
        self.header["manager"].as_str().unwrap_or_default()
    }

    fn is_on_main_resource(&self) -> bool {
        self.header["subresource"].as_str().is_none_or(str::is_empty)
    }

    fn applies(&self) -> bool {
        self.header["operation"] == "Apply" && self.is_on_main_resource()
    }

    fn is_applier(&self, name: &str) -> bool {
        self.name() == name && self.applies()
    }

    fn is_by_hand(&self) -> bool {
        self.is_on_main_resource() && (self.name().starts_with("kubectl") || self.name() == "before-first-apply")
    }
}

/// Fields that were set with kubectl.
#[derive(Clone, Debug)]
pub struct HandEdits(FieldSet);

/// A field that an apply takes from another manager.
#[derive(Clone, Debug)]
pub struct Taken {
    pub manager: String,
    pub name: String,
    /// Into the object that is applied.
    pub pointer: String,
}

impl HandEdits {
    /// What an apply leaves once these edits are undone, given its `result` while they stand.
    pub fn undone_in(&self, result: &Object, manager: &str) -> Object {
        let applied = Managers::of(result).applied_by(manager);
        let goes = |it: &&Field| !applied.contains(*it) && !fields::has_members_below(&applied, it);
        // A list item goes whole. A map may have members that others set.
        let is_whole = |it: &&Field| {
            !fields::has_members_below(&self.0, it) || it.last().is_some_and(|element| element.starts_with("k:"))
        };
        let located = self.0.iter().filter(goes).filter(is_whole).filter_map(|it| fields::locate(result.json(), it));
        let located = located.filter(|(pointer, value)| !value.is_object() || pointer.ends_with(char::is_numeric));
        super::without_pointers(result, &located.map(|(pointer, _)| pointer).collect::<Vec<_>>())
    }
}

/// An object's `metadata.managedFields`.
#[derive(Clone, Debug, PartialEq)]
pub struct Managers(Vec<Manager>);

impl Managers {
    pub fn of(object: &Object) -> Self {
        let entries = object.json()["metadata"]["managedFields"].as_array().into_iter().flatten();
        let manager = |entry: &Value| {
            let header = entry.as_object()?.iter().filter(|(key, _)| *key != "fieldsV1");
            let header = Value::Object(header.map(|(key, value)| (key.clone(), value.clone())).collect());
            Some(Manager { header, fields: fields::read(&entry["fieldsV1"]) })
        };
        Self(entries.filter_map(manager).collect())
    }

    /// A JSON patch that stores these managers on `live`, if it has not changed meanwhile.
    pub fn patch(&self, live: &Object) -> Value {
        let entry = |manager: &Manager| {
            let mut entry = manager.header.clone();
            entry["fieldsV1"] = fields::write(&manager.fields);
            entry
        };
        let mut entries: Vec<_> = self.0.iter().filter(|manager| !manager.fields.is_empty()).map(entry).collect();
        if entries.is_empty() {
            // The server ignores an empty list; this is its way of saying "no managers".
            entries.push(json!({}));
        }
        json!([
            {"op": "add", "path": "/metadata/managedFields", "value": entries},
            {"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version()},
        ])
    }

    /// Whether `manager` owns other fields here than in `other`, outside the `ignored` pointers of `live`.
    pub fn differ_for(&self, manager: &str, other: &Self, live: &Object, ignored: &[String]) -> bool {
        let (mine, theirs) = (self.applied_by(manager), other.applied_by(manager));
        mine.symmetric_difference(&theirs).any(|field| !fields::is_within(live.json(), field, ignored))
    }

    /// The name of the manager that most likely changed the fields which an apply would take back.
    pub fn last_editor(&self, manager: &str, after_apply: &Self) -> Option<String> {
        let (owned, wanted) = (self.applied_by(manager), after_apply.applied_by(manager));
        let took_fields = |other: &Manager| other.fields.iter().any(|it| wanted.contains(it) && !owned.contains(it));
        let others = self.0.iter().filter(|it| !it.is_applier(manager) && it.header["subresource"] != "status");
        let suspects = others.filter(|other| took_fields(other) || other.is_by_hand());
        let editor = suspects.max_by_key(|other| (took_fields(other), other.header["time"].as_str()))?;
        Some(editor.name().to_owned())
    }

    /// The fields of `wanted` that managers have here and have lost `after_apply`.
    pub fn taken(&self, after_apply: &Self, wanted: &Object) -> Vec<Taken> {
        let mut taken = Vec::new();
        for manager in &self.0 {
            let is_same = |other: &&Manager| {
                ["manager", "operation", "subresource", "apiVersion"]
                    .iter()
                    .all(|it| other.header[it] == manager.header[it])
            };
            let kept = after_apply.0.iter().find(is_same).map(|it| &it.fields);
            let lost = manager.fields.iter().filter(|field| kept.is_none_or(|kept| !kept.contains(*field)));
            taken.extend(lost.filter(|field| !fields::has_members_below(&manager.fields, field)).filter_map(|field| {
                let (pointer, _) = fields::locate(wanted.json(), field)?;
                Some(Taken { manager: manager.name().to_owned(), name: fields::name(field), pointer })
            }));
        }
        taken
    }

    /// Moves what was added by hand to the unit's manager, so that its next apply removes what Git does not set.
    /// So it does with the fields of former managers, and of a `predecessor`. Returns the fields that were moved, if any.
    pub fn undo_hand_edits(
        &mut self,
        live: &Object,
        desired: &Object,
        conventions: &Conventions,
        ignored: &[String],
        predecessor: Option<&str>,
    ) -> Option<HandEdits> {
        let merges = [live, desired].iter().any(|object| Flag::any_on(conventions.merge, object));
        let (undoes, predecessor) =
            (conventions.hand_edits == HandEditPolicy::Undo && !merges, predecessor.filter(|_| !merges));
        let name = conventions.field_manager;
        let is_former = |it: &Manager| {
            conventions.former_managers.iter().chain(&predecessor).any(|former| it.name() == *former)
                || (undoes && it.name() == name)
        };
        let gives_up = |it: &&mut Manager| {
            (undoes && it.is_by_hand()) || (it.is_on_main_resource() && !it.is_applier(name) && is_former(it))
        };
        let mut taken = FieldSet::new();
        for manager in self.0.iter_mut().filter(gives_up) {
            let stays = |it: &&Field| is_precious(live, it, conventions) || fields::is_within(live.json(), it, ignored);
            let staying: FieldSet = manager.fields.iter().filter(stays).cloned().collect();
            let goes = |it: &Field| !staying.contains(it) && !fields::has_members_below(&staying, it);
            taken.extend(manager.fields.extract_if(.., goes));
        }
        if taken.is_empty() {
            return None;
        }
        match self.0.iter_mut().find(|manager| manager.is_applier(name)) {
            Some(manager) => manager.fields.extend(taken.clone()),
            None => {
                let header = json!({"manager": name, "operation": "Apply", "apiVersion": live.api_version(), "fieldsType": "FieldsV1"});
                self.0.push(Manager { header, fields: taken.clone() });
            }
        }
        Some(HandEdits(taken))
    }

    /// The hand-made fields that `manager` does not own here, by name.
    pub fn not_applied(&self, manager: &str, edits: &HandEdits) -> Vec<String> {
        let applied = self.applied_by(manager);
        let is_extra = |it: &&Field| !applied.contains(*it) && !fields::has_members_below(&edits.0, it);
        edits.0.iter().filter(is_extra).map(fields::name).collect()
    }

    /// These managers, with the hand-made fields belonging to nobody but `manager`, where it has them already.
    #[must_use]
    pub fn disowning(mut self, manager: &str, edits: &HandEdits) -> Self {
        for other in self.0.iter_mut().filter(|it| it.is_by_hand() || (it.name() == manager && !it.applies())) {
            other.fields.retain(|field| !edits.0.contains(field));
        }
        self
    }

    /// Ends other tools' share in the fields that Git sets, which would keep those alive after they leave Git.
    pub fn displace_predecessors(&mut self, manager: &str, after_apply: &Self) {
        let wanted = after_apply.applied_by(manager);
        for other in self.0.iter_mut().filter(|it| PREDECESSORS.contains(&it.name()) && !it.is_applier(manager)) {
            other.fields.retain(|field| !wanted.contains(field));
        }
    }

    /// Whether an apply, with hand edits undone, would leave `spec.replicas` to nobody and so reset it to one.
    pub fn would_reset_replicas(&self, manager: &str, after_apply: &Self) -> bool {
        let replicas = field(&["spec", "replicas"]);
        let has_it = |it: &&Manager| it.fields.contains(&replicas);
        self.0.iter().filter(has_it).any(|it| it.is_applier(manager) || it.is_by_hand())
            && after_apply.0.iter().filter(has_it).all(Manager::is_by_hand)
    }

    /// Lets go of `spec.replicas` and leaves its value standing.
    pub fn release_replicas(&mut self) {
        for manager in &mut self.0 {
            manager.fields.remove(&field(&["spec", "replicas"]));
        }
    }

    /// Gives `object` the labels and annotations that `manager` has applied to `live`, where it has no value of its own.
    pub fn keep_tags(&self, manager: &str, live: &Object, object: &mut Object) {
        let applied = self.applied_by(manager);
        let tags = |map| {
            let pairs = live.json()["metadata"][map].as_object().into_iter().flatten();
            let pairs = pairs.filter(|(key, _)| applied.contains(&field(&["metadata", map, key])));
            pairs.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect::<Vec<_>>()
        };
        for (key, value) in tags("labels") {
            if object.label(key).is_none() {
                object.set_label(key, value);
            }
        }
        for (key, value) in tags("annotations") {
            if object.annotation(key).is_none() {
                object.set_annotation(key, value);
            }
        }
    }

    pub fn name_other_version(&self, api_version: &str) -> bool {
        self.0.iter().any(|manager| manager.header["apiVersion"] != api_version)
    }

    /// Restates every entry at `api_version`, for when an older version's schema can no longer express the object.
    pub fn move_to(&mut self, api_version: &str) {
        self.0.iter_mut().for_each(|manager| manager.header["apiVersion"] = api_version.into());
    }

    /// Whether another applier owns anything at this pointer.
    pub(super) fn is_applied_by_other(&self, manager: &str, live: &Object, pointer: &String) -> bool {
        let mut theirs = self.0.iter().filter(|it| it.applies() && it.name() != manager).flat_map(|it| &it.fields);
        theirs.any(|field| fields::is_within(live.json(), field, std::slice::from_ref(pointer)))
    }

    fn applied_by(&self, manager: &str) -> FieldSet {
        self.0.iter().filter(|it| it.is_applier(manager)).flat_map(|it| it.fields.iter().cloned()).collect()
    }
}

/// Set by hand and not in Git, yet not drift: bindings, finalizers, a restart, a suspension, and instructions to a controller.
fn is_precious(live: &Object, field: &Field, conventions: &Conventions) -> bool {
    let names: Vec<_> = field.iter().map(|element| element.strip_prefix("f:").unwrap_or_default()).collect();
    let is_control =
        |key: &str| conventions.control_prefixes.iter().chain(&[marks::PREFIX]).any(|it| key.starts_with(it));
    match (live.kind(), names.as_slice()) {
        (_, ["metadata", "finalizers" | "ownerReferences", ..] | ["status", ..])
        | (_, ["spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"])
        | ("PersistentVolumeClaim", ["spec", "volumeName" | "storageClassName"])
        | ("PersistentVolume", ["spec", "claimRef", ..])
        | ("App", ["spec", "paused" | "canceled"])
        | ("KluctlDeployment", ["spec", "suspend" | "manualObjectsHash"]) => true,
        ("KluctlDeployment", ["metadata", "annotations", key]) if key.contains("kluctl.io/request") => true,
        (_, ["spec", "suspend"]) => live.id().group.ends_with(".toolkit.fluxcd.io"),
        (_, ["metadata", "labels" | "annotations", key]) => is_control(key),
        _ => false,
    }
}

/// Changes whenever an apply might now give another result, and not when a controller edits fields of its own.
pub fn fingerprint(live: &Object) -> Digest {
    let managers = Managers::of(live);
    if !managers.0.iter().any(Manager::applies) {
        return Digest::of_json(&content(live));
    }
    let mut parts = Vec::new();
    for manager in managers.0.iter().filter(|manager| manager.applies() || manager.is_by_hand()) {
        parts.push(manager.name().to_owned());
        for field in &manager.fields {
            let is_leaf = !fields::has_members_below(&manager.fields, field);
            let value = fields::locate(live.json(), field).filter(|_| is_leaf);
            parts.extend([field.concat(), value.map(|(_, value)| value.to_string()).unwrap_or_default()]);
        }
    }
    // Any manager may set a flag that stops or resumes reconciliation. Only Kubernetes' own keys are surely not one.
    for map in ["labels", "annotations"] {
        let pairs = live.json()["metadata"][map].as_object().into_iter().flatten();
        let flags = pairs.filter(|(key, _)| key.contains('/') && !key.contains("kubernetes.io/"));
        parts.extend(flags.map(|(key, value)| format!("{key}={value}")));
    }
    Digest::of_parts(parts)
}
