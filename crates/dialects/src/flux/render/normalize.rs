//! What Flux changes in an object before applying it.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::CommonMetadata;
use bowline_manifest::{Diagnostic, Object, ObjectId};
use serde_json::{Map, Value};

use super::text_fields::{TextField, TextFields, is_built_in};

pub(crate) fn finish(object: Object, common: Option<&CommonMetadata>) -> Result<Object, Diagnostic> {
    let (id, origin) = (object.id(), object.origin().cloned());
    // To an apply, a role's `rules: null` and no `rules` at all are different things.
    let is_typed = is_built_in(&object) && !matches!(id.kind.as_str(), "Role" | "ClusterRole");
    let text_fields = TextFields::of(&object);
    let mut json = object.into_json();
    text_fields.update(&mut json, Value::is_null, |value, field| {
        if field == TextField::Entry {
            *value = "".into();
        }
    });
    if is_typed {
        drop_null_fields(&mut json);
        default_protocols(&id.kind, &mut json);
    }
    if let Some(fields) = json.as_object_mut() {
        if id.is("", "Secret") {
            encode_string_data(fields);
        }
        if id.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            fields.get_mut("spec").into_iter().for_each(drop_placeholder_bundle);
        } else {
            fields.remove("status");
        }
        leave_to_controllers(&id, fields);
        // Left on ciphertext that opted out of decryption; the server knows no such field.
        if is_typed {
            fields.remove("sops");
        }
    }
    let object = Object::new(json).map_err(|error| Diagnostic::new(error.to_string()).at(origin.clone()))?;
    let mut object = object.with_origin(origin);
    object.set_metadata("creationTimestamp", None);
    if let Some(common) = common {
        common.labels.iter().for_each(|(key, value)| object.set_label(key, value));
        common.annotations.iter().for_each(|(key, value)| object.set_annotation(key, value));
    }
    Ok(object)
}

/// An empty value where a controller fills the field in means "not mine". Applying it would wipe that work each time.
fn leave_to_controllers(id: &ObjectId, fields: &mut Map<String, Value>) {
    let drop_empty_bundle = |config: Option<&mut Value>| {
        config
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|it| it.retain(|key, value| key != "caBundle" || value != ""));
    };
    match id.group.as_str() {
        "rbac.authorization.k8s.io" if fields.get("aggregationRule").is_some_and(Value::is_object) => {
            fields.retain(|key, value| key != "rules" || value.as_array().is_some_and(|rules| !rules.is_empty()));
        }
        "admissionregistration.k8s.io" => {
            items(fields.get_mut("webhooks")).for_each(|it| drop_empty_bundle(it.get_mut("clientConfig")))
        }
        "apiregistration.k8s.io" => drop_empty_bundle(fields.get_mut("spec")),
        _ => {}
    }
}

/// CRDs often ship with a dummy CA for an injector to replace, which the server refuses once they are established.
fn drop_placeholder_bundle(spec: &mut Value) {
    let is_certificate = |bundle: &Value| {
        let pem = bundle.as_str().and_then(|text| STANDARD.decode(text).ok()).unwrap_or_default();
        String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----")
    };
    if let Some(config) = spec.pointer_mut("/conversion/webhook/clientConfig").and_then(Value::as_object_mut) {
        config.retain(|key, value| key != "caBundle" || is_certificate(value));
    }
}

fn drop_null_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_null_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_fields),
        _ => {}
    }
}

/// The protocol is part of the key by which an apply merges ports.
fn default_protocols(kind: &str, json: &mut Value) {
    let containers = match kind {
        "Service" => return json.get_mut("spec").into_iter().for_each(default_protocols_of),
        "Pod" => "/spec/containers",
        "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "StatefulSet" => "/spec/template/spec/containers",
        "CronJob" => "/spec/jobTemplate/spec/template/spec/containers",
        _ => return,
    };
    items(json.pointer_mut(containers)).for_each(default_protocols_of);
}

fn default_protocols_of(owner: &mut Value) {
    for port in items(owner.get_mut("ports")).filter_map(Value::as_object_mut) {
        if port.get("protocol").is_none_or(|protocol| protocol == "") {
            port.insert("protocol".into(), "TCP".into());
        }
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

/// For a dialect that leaves all else in an object as it is written.
pub fn without_string_data(object: Object) -> Object {
    let mut fields = match object.json().as_object() {
        Some(fields) if object.id().is("", "Secret") => fields.clone(),
        _ => return object,
    };
    encode_string_data(&mut fields);
    Object::new(fields.into()).map(|encoded| encoded.with_origin(object.origin().cloned())).unwrap_or(object)
}

/// The server does not track who owns a key of `stringData`, so a key removed from it would stay in the Secret.
/// Anything of the wrong type is left for the server to reject.
fn encode_string_data(secret: &mut Map<String, Value>) {
    let encode = |(key, text): (&String, &Value)| Some((key.clone(), STANDARD.encode(text.as_str()?).into()));
    let plain = secret.get("stringData").and_then(Value::as_object);
    if let Some(encoded) = plain.and_then(|plain| plain.iter().map(encode).collect::<Option<Map<_, _>>>())
        && let Some(data) = secret.entry("data").or_insert_with(|| Map::new().into()).as_object_mut()
    {
        data.extend(encoded);
        secret.remove("stringData");
    }
}
