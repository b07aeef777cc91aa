//! What a render must not pass on in silence.

use std::collections::HashMap;

use bowline_api::KustomizationSpec;
use bowline_manifest::{Diagnostic, Envelope, Host, Object};
use serde_json::Value;

use super::decryption::{OPT_OUT, decode_data, describe, is_opted_out};
use super::fields::find_field;
use super::text_fields::is_built_in;

pub(super) fn refuse_ciphertext(
    objects: &[Object],
    spec: &KustomizationSpec,
    host: &dyn Host,
) -> Result<(), Diagnostic> {
    let decrypted = host.decrypted_values();
    let mut candidates = objects.iter().filter(|object| !is_opted_out(object));
    let Some((object, finding)) = candidates.find_map(|object| Some((object, ciphertext(object, &decrypted)?))) else {
        return Ok(());
    };
    let remedy = match spec.decryption {
        None => "set spec.decryption",
        Some(_) => {
            "only whole objects with their sops metadata, a Secret's data, and the files of secretGenerator and patches are decrypted: move it to one of those"
        }
    };
    Err(Diagnostic::new(format!("{} {finding}", describe(object)))
        .at(object.origin().cloned())
        .with_hint(format!("{remedy}, or annotate the object with {OPT_OUT}: disabled to apply the ciphertext")))
}

/// A custom resource may hold a whole encrypted file for its operator to decrypt, or be one. What has come out of
/// decryption is meant as it is, even if it was encrypted twice.
fn ciphertext(object: &Object, decrypted: &[String]) -> Option<String> {
    let (json, is_built_in) = (object.json(), is_built_in(object));
    if json.get("sops").is_some() {
        let is_known = is_built_in || object.id().group.ends_with(".fluxcd.io") || object.kind().starts_with("ENC[");
        return is_known.then(|| "is encrypted with SOPS".into());
    }
    let is_meant = |text: &[u8]| decrypted.iter().any(|value| value.as_bytes() == text);
    let in_text = find_field(json, &|text| {
        let is_encrypted = match is_built_in {
            true => text.contains("ENC[") && Envelope::occurs_in(text.as_bytes()),
            false => Envelope::parse(text).is_some(),
        };
        is_encrypted && !is_meant(text.as_bytes())
    });
    let in_base64 = || {
        let field = match object.kind() {
            "Secret" if is_built_in => "data",
            "ConfigMap" if is_built_in => "binaryData",
            _ => return None,
        };
        let is_encrypted = |value: &Value| {
            decode_data(value).is_some_and(|bytes| Envelope::occurs_in(&bytes) && !is_meant(&bytes))
                && !is_meant(value.as_str().unwrap_or_default().as_bytes())
        };
        json[field].as_object()?.iter().find(|(_, value)| is_encrypted(value)).map(|(key, _)| format!(".{field}.{key}"))
    };
    in_text.or_else(in_base64).map(|field| format!("holds SOPS ciphertext in {field}"))
}

pub(crate) fn require_identities<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Result<(), Diagnostic> {
    let mut seen = HashMap::new();
    for object in objects {
        let refuse = |message, hint| Err(Diagnostic::new(message).at(object.origin().cloned()).with_hint(hint));
        if object.name().is_empty() {
            return refuse(format!("a {} has no metadata.name", object.kind()), "give it one, as a string");
        }
        if object.api_version().is_empty() {
            return refuse(format!("{} has no apiVersion", object.id()), "add one");
        }
        if let Some(first) = seen.insert(object.id(), object) {
            let place = first.origin().map(|origin| format!(", here and at {origin}")).unwrap_or_default();
            return refuse(format!("{} is declared twice{place}", object.id()), "remove or rename one of the two");
        }
    }
    Ok(())
}
