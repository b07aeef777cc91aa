//! Comparing with an object that kapp has applied, for which the ledger has no digest.

use bowline_manifest::Object;
use bowline_plan::apply::content;
use serde_json::Value;

use super::names::{APP_LABEL, IDENTITY, ORIGINAL, remove_original};
use crate::flux::normalize;

/// Goes by the copy of what it applied that kapp leaves on an object, and without one by the fields themselves.
pub(super) fn is_as_wanted(wanted: &Object, live: &Object) -> bool {
    match original(live) {
        Some(original) => {
            let (wanted, original) = (comparable(wanted), comparable(&original));
            covers(&wanted, &original) && covers(&original, &wanted)
        }
        None => has_fields_of(wanted, live),
    }
}

/// The two states to show for an object that is taken over from kapp, whose dry run gave `result`.
///
/// kapp owns the server's defaults too, so a dry run cannot tell which fields go. Its copy of what it applied can.
pub fn take_over_states(live: &Object, wanted: &Object, result: &Object) -> Option<[Object; 2]> {
    if let Some(applied) = original(live).filter(|_| !is_as_wanted(wanted, live)) {
        let mut json = applied.into_json();
        json.pointer_mut("/metadata/labels").and_then(Value::as_object_mut).map(|labels| labels.remove(APP_LABEL));
        let mut applied = Object::new(json).ok()?;
        applied.set_annotation(IDENTITY, wanted.annotation(IDENTITY)?);
        return Some([applied, wanted.clone()]);
    }
    let mut json = result.json().clone();
    let fields = json.as_object_mut()?;
    for (key, value) in live.json().as_object()? {
        // These have no defaults.
        if !matches!(key.as_str(), "metadata" | "data" | "binaryData") {
            fill_in(fields.entry(key).or_insert(Value::Null), value);
        }
    }
    let mut states = [live.json().clone(), json];
    states.iter_mut().for_each(remove_original);
    let [before, after] = states.map(Object::new);
    Some([before.ok()?, after.ok()?])
}

fn fill_in(value: &mut Value, from: &Value) {
    match (value, from) {
        (Value::Object(map), Value::Object(more)) => {
            more.iter().for_each(|(key, from)| fill_in(map.entry(key).or_insert(Value::Null), from));
        }
        (Value::Array(items), Value::Array(more)) if items.len() == more.len() => {
            items.iter_mut().zip(more).for_each(|(item, from)| fill_in(item, from));
        }
        (absent @ Value::Null, _) => *absent = from.clone(),
        _ => {}
    }
}

fn original(live: &Object) -> Option<Object> {
    normalize(Object::new(serde_json::from_str(live.annotation(ORIGINAL)?).ok()?).ok()?, None).ok()
}

/// The server adds defaults, so only in a ConfigMap's or Secret's data does an extra key count.
pub(super) fn has_fields_of(wanted: &Object, live: &Object) -> bool {
    let (wanted, live) = (comparable(wanted), comparable(live));
    covers(&live, &wanted) && ["data", "binaryData"].into_iter().all(|field| covers(&wanted[field], &live[field]))
}

fn comparable(object: &Object) -> Value {
    let mut json = content(object);
    for (map, key) in [("/metadata/labels", APP_LABEL), ("/metadata/annotations", IDENTITY), ("/metadata", "name")] {
        json.pointer_mut(map).and_then(Value::as_object_mut).map(|map| map.remove(key));
    }
    json
}

/// Whether `whole` has all that `part` has. A null or empty field is as good as none.
fn covers(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Null) => true,
        (Value::Object(_) | Value::Null, Value::Object(map)) => map.iter().all(|(key, it)| covers(&whole[key], it)),
        (Value::Array(all), Value::Array(items)) => {
            all.len() == items.len() && all.iter().zip(items).all(|(whole, part)| covers(whole, part))
        }
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        _ => whole == part,
    }
}
