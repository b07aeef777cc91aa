//! What Flux decrypts after the build: whole objects, and the files in a Secret's data.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::{Diagnostic, Encrypted, Host, Object, Position, SopsFormat};
use serde_json::Value;

pub(super) const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";

pub(super) fn is_opted_out(object: &Object) -> bool {
    object.annotation(OPT_OUT).is_some_and(|value| value.eq_ignore_ascii_case("disabled"))
}

/// Kustomize breaks long base64 into lines.
pub(super) fn decode_data(value: &Value) -> Option<Vec<u8>> {
    STANDARD.decode(value.as_str()?.replace(['\n', '\r'], "")).ok()
}

pub(super) fn apply(object: Object, host: &dyn Host) -> Result<Object, Diagnostic> {
    let has_mac = object.json()["sops"]["mac"].as_str().is_some_and(|mac| !mac.is_empty());
    if is_opted_out(&object) || !(has_mac || object.kind() == "Secret") {
        return Ok(object);
    }
    let (name, origin) = (describe(&object), object.origin().cloned());
    let json = if has_mac { whole(object.json(), host) } else { entries(object.into_json(), host) };
    let decrypted = json.and_then(|json| Object::new(json).map_err(|error| Diagnostic::new(error.to_string())));
    decrypted.map(|object| object.with_origin(origin.clone())).map_err(|error| Diagnostic {
        position: origin,
        message: format!("cannot decrypt {name}: {}", error.message),
        hint: error.hint,
    })
}

/// Unless `encrypted_regex` says otherwise, SOPS encrypts an object's kind and name too.
pub(super) fn describe(object: &Object) -> String {
    let id = object.id().to_string();
    if id.contains("ENC[") { "the object".into() } else { id }
}

fn whole(json: &Value, host: &dyn Host) -> Result<Value, Diagnostic> {
    let (text, format) = (json.to_string(), SopsFormat::Json);
    let plaintext = host.decrypt(&Encrypted { file: "", bytes: text.as_bytes(), input: format, output: format })?;
    serde_json::from_slice(&plaintext).map_err(|error| Diagnostic::new(error.to_string()))
}

/// The content of an entry tells how it is encrypted, and its key how the plaintext is written.
fn entries(mut json: Value, host: &dyn Host) -> Result<Value, Diagnostic> {
    for (key, value) in json.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten() {
        let Some(bytes) = decode_data(value) else { continue };
        let Some(input) = SopsFormat::detect(&bytes) else { continue };
        let file = format!("data.{key}");
        let encrypted = Encrypted { file: &file, bytes: &bytes, input, output: SopsFormat::for_name(key) };
        let plaintext = host.decrypt(&encrypted).map_err(|error| {
            let place = error.position.unwrap_or_else(|| Position::whole_file(file.as_str()));
            Diagnostic { position: None, message: format!("{place}: {}", error.message), hint: error.hint }
        })?;
        host.mark_secret(&String::from_utf8_lossy(&plaintext));
        *value = STANDARD.encode(plaintext).into();
    }
    Ok(json)
}
