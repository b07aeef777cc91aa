//! The object that is sent, and the part of a live one that is compared.

use bowline_manifest::{Object, ObjectId, split_api_version};
use serde_json::Value;

use super::Managers;
use crate::{Apply, Conventions, Ledger, OwnerMark, Role};

/// What the server maintains. A manifest exported from a cluster may carry these, and must not send them back.
const SERVER_METADATA: [&str; 6] =
    ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];

/// The desired object with its holder's marks and labels. Ignored fields keep the values that they have in `live`.
///
/// `mark` is the unit's own, or for an object that it only shares, the holder's; the labels then stay as they are.
/// `adjusted` stands in for the step's object once that has been rebased, or has yielded fields.
pub fn payload(
    step: &Apply,
    adjusted: Option<&Object>,
    conventions: &Conventions,
    live: Option<&Object>,
    mark: &OwnerMark,
    is_holder: bool,
) -> Object {
    let wanted = adjusted.unwrap_or(&step.desired.object);
    let mut object = match live.filter(|_| !step.ignore.is_empty()) {
        Some(live) => without_ignored(wanted, &step.ignore, conventions, live),
        None => wanted.clone(),
    };
    SERVER_METADATA.into_iter().for_each(|field| object.set_metadata(field, None));
    for (key, own) in &conventions.owner_labels {
        if let Some(value) = if is_holder { Some(own.as_str()) } else { live.and_then(|live| live.label(key)) } {
            object.set_label(key, value);
        }
    }
    if step.role == Role::Managed {
        let value = |own: &'_ String, current: Option<&str>| {
            if is_holder { Some(own.clone()) } else { current.map(str::to_owned) }
        };
        for (key, own) in &conventions.managed_labels {
            value(own, live.and_then(|it| it.label(key))).iter().for_each(|value| object.set_label(key, value));
        }
        for (key, own) in &conventions.managed_annotations {
            value(own, live.and_then(|it| it.annotation(key))).iter().for_each(|it| object.set_annotation(key, it));
        }
    }
    mark.stamp(&mut object);
    object
}

fn without_ignored(object: &Object, ignored: &[String], conventions: &Conventions, live: &Object) -> Object {
    let managers = Managers::of(live);
    let mut json = object.json().clone();
    for pointer in ignored {
        let Some(wanted) = json.pointer_mut(pointer) else { continue };
        match live.json().pointer(pointer) {
            Some(current) if current == wanted => {}
            // Sharing the field with another applier would make that one's next change conflict.
            Some(current) if !managers.is_applied_by_other(conventions.field_manager, live, pointer) => {
                *wanted = current.clone();
            }
            _ => remove(&mut json, pointer),
        }
    }
    edited(object, json)
}

/// The object without the fields at these JSON pointers.
pub fn without_pointers(object: &Object, pointers: &[String]) -> Object {
    let mut json = object.json().clone();
    let mut pointers: Vec<_> = pointers.iter().collect();
    // A list's later items go first, so that no removal shifts another's target.
    pointers.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
    pointers.dedup();
    pointers.into_iter().for_each(|pointer| remove(&mut json, pointer));
    edited(object, json)
}

/// An edit that would change the object's identity is not made.
fn edited(object: &Object, json: Value) -> Object {
    Object::new(json).ok().filter(|edited| edited.id() == object.id()).unwrap_or_else(|| object.clone())
}

/// Whether to write `live` is to take an object that no unit holds.
pub fn is_adoption(ledger: &Ledger, live: &Object) -> bool {
    let is_recorded = |entry: &crate::Entry| {
        entry.state.is_in_force() && entry.state.uid() == Some(live.uid()) && entry.digest.is_some()
    };
    OwnerMark::read(live).is_none() && !ledger.entries.get(&live.id()).is_some_and(is_recorded)
}

fn remove(json: &mut Value, pointer: &str) {
    let Some((parent, last)) = pointer.rsplit_once('/') else { return };
    match (json.pointer_mut(parent), last.parse::<usize>()) {
        (Some(Value::Object(map)), _) => drop(map.remove(&last.replace("~1", "/").replace("~0", "~"))),
        (Some(Value::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
        _ => {}
    }
}

/// An object without its status and without what the server maintains.
pub fn content(object: &Object) -> Value {
    let except = |value: &Value, left_out: &[&str]| -> Value {
        let fields = value.as_object().into_iter().flatten().filter(|(key, _)| !left_out.contains(&key.as_str()));
        Value::Object(fields.map(|(key, value)| (key.clone(), value.clone())).collect())
    };
    let mut json = except(object.json(), &["metadata", "status"]);
    json["metadata"] = except(&object.json()["metadata"], &SERVER_METADATA);
    json
}

/// The workload that a HorizontalPodAutoscaler scales; `None` for any other object.
pub fn scaled_workload(autoscaler: &Object) -> Option<ObjectId> {
    let target =
        autoscaler.json().pointer("/spec/scaleTargetRef").filter(|_| autoscaler.kind() == "HorizontalPodAutoscaler")?;
    let group = split_api_version(target["apiVersion"].as_str().unwrap_or("apps/v1")).0;
    Some(ObjectId::new(group, target["kind"].as_str()?, autoscaler.namespace(), target["name"].as_str()?))
}
