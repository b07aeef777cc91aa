//! Whether an object that the ledger has no digest for is as wanted already.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Object;
use bowline_plan::apply::content;
use serde_json::Value;

use super::names::{APP_LABEL, IDENTITY, ORIGINAL};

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

/// What kapp applied to `live`, if that is known and is not what is wanted now. It is signed as `wanted` is.
pub fn last_applied(live: &Object, wanted: &Object) -> Option<Object> {
    let mut json = original(live).filter(|_| !is_as_wanted(wanted, live))?.into_json();
    json.pointer_mut("/metadata/labels").and_then(Value::as_object_mut).map(|labels| labels.remove(APP_LABEL));
    let mut applied = Object::new(json).ok()?;
    applied.set_annotation(IDENTITY, wanted.annotation(IDENTITY)?);
    Some(applied)
}

fn original(live: &Object) -> Option<Object> {
    Object::new(serde_json::from_str(live.annotation(ORIGINAL)?).ok()?).ok()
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
    if object.id().is("", "Secret")
        && (json["data"].is_null() || json["data"].is_object())
        && let Value::Object(plain) = json["stringData"].take()
    {
        for (key, value) in plain {
            json["data"][key] = STANDARD.encode(value.as_str().unwrap_or_default()).into();
        }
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
