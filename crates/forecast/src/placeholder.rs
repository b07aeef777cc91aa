//! Words that stand for values which cannot be known, so that a render can go on without them.
//!
//! One is valid in any name, and follows from what it stands for: it differs between two revisions only if that does.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::{Diagnostic, Digest, Encrypted, Envelope, Object, Position, SopsFormat, yaml};
use serde_json::Value;

const PREFIX: &str = "xunknown";
const LENGTH: usize = PREFIX.len() + 16;

pub(crate) fn standing_for(what: impl AsRef<[u8]>) -> String {
    format!("{PREFIX}{:.16}", Digest::of(what).to_hex())
}

pub(crate) fn is_one(text: &str) -> bool {
    text.len() == LENGTH && text.starts_with(PREFIX)
}

pub(crate) fn is_in_text(text: &str) -> bool {
    text.contains(PREFIX)
}

pub(crate) fn is_in_value(value: &Value) -> bool {
    match value {
        Value::String(text) => is_in_text(text),
        Value::Array(items) => items.iter().any(is_in_value),
        Value::Object(fields) => fields.iter().any(|(key, value)| is_in_text(key) || is_in_value(value)),
        _ => false,
    }
}

pub(crate) fn is_in_base64(value: &Value) -> bool {
    let decoded = value.as_str().and_then(|text| STANDARD.decode(text.replace('\n', "")).ok());
    decoded.is_some_and(|bytes| is_in_text(&String::from_utf8_lossy(&bytes)))
}

pub(crate) fn is_in_object(object: &Object) -> bool {
    let data = object.json()["data"].as_object().filter(|_| object.kind() == "Secret");
    is_in_value(object.json()) || data.is_some_and(|data| data.values().any(is_in_base64))
}

/// Puts `name`'s word for each placeholder in its place.
pub(crate) fn replace(text: &str, name: impl Fn(&str) -> String) -> String {
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(PREFIX) {
        let (before, from) = rest.split_at(start);
        let digits = from.bytes().take(LENGTH).skip(PREFIX.len()).take_while(u8::is_ascii_hexdigit).count();
        let (word, after) = from.split_at(PREFIX.len() + digits);
        replaced.extend([before, &name(word)]);
        rest = after;
    }
    replaced + rest
}

/// What decrypting would give, with a placeholder for each value, and a name for the file.
pub(crate) fn in_place_of(encrypted: &Encrypted<'_>) -> Result<(String, String), Diagnostic> {
    let file = encrypted.file.to_owned();
    match (encrypted.input, encrypted.output) {
        (SopsFormat::Yaml | SopsFormat::Json, SopsFormat::Yaml | SopsFormat::Json) => documents(encrypted),
        (SopsFormat::Dotenv, SopsFormat::Dotenv) => Ok((lines(&yaml::decode(&file, encrypted.bytes)?), file)),
        _ => Ok((standing_for(encrypted.bytes), file)),
    }
}

fn lines(text: &str) -> String {
    let settings = text.lines().filter(|line| !line.starts_with("sops_") && !line.starts_with('#'));
    let sealed = settings.filter_map(|line| line.split_once('=')).map(|(key, value)| match Envelope::parse(value) {
        Some(_) => format!("{key}={}\n", standing_for(value)),
        None => format!("{key}={value}\n"),
    });
    sealed.collect()
}

fn documents(encrypted: &Encrypted<'_>) -> Result<(String, String), Diagnostic> {
    let (mut texts, mut name) = (Vec::new(), encrypted.file.to_owned());
    for (mut document, _) in yaml::parse_json(encrypted.file, encrypted.bytes)? {
        document.as_object_mut().map(|fields| fields.remove("sops"));
        seal(&mut document);
        if document.get("apiVersion").is_some()
            && [&document["apiVersion"], &document["kind"]].into_iter().any(is_in_value)
        {
            let place = Some(encrypted.file).filter(|file| !file.is_empty()).map(Position::whole_file);
            let hint = "give the key in SOPS_AGE_KEY, or encrypt only its data with encrypted_regex";
            return Err(Diagnostic::new("even its kind is encrypted, and there is no key").at(place).with_hint(hint));
        }
        if document["kind"] == "Secret" {
            let data = document.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten();
            for (_, value) in data.filter(|(_, value)| is_in_value(value)) {
                *value = STANDARD.encode(value.as_str().unwrap_or_default()).into();
            }
        }
        if let Some(object) = name.is_empty().then(|| Object::new(document.clone()).ok()).flatten() {
            name = object.id().to_string();
        }
        texts.push(if encrypted.output == SopsFormat::Json {
            document.to_string()
        } else {
            yaml::to_string(&document)
        });
    }
    Ok((texts.join("---\n"), name))
}

fn seal(value: &mut Value) {
    match value {
        Value::String(text) if Envelope::parse(text).is_some() => *text = standing_for(&*text),
        Value::Array(items) => {
            // SOPS keeps a comment in a list as an item.
            items.retain(|item| item.as_str().and_then(Envelope::parse).is_none_or(|it| it.kind != "comment"));
            items.iter_mut().for_each(seal);
        }
        Value::Object(fields) => fields.values_mut().for_each(seal),
        _ => {}
    }
}
