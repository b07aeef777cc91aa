//! The file formats. Output matches that of `sops` byte for byte, because a generated Secret's name is a hash of it.

mod dotenv;
mod ini;
mod json;
mod yaml_in;
mod yaml_out;

use std::ops::Range;

use bowline_manifest::{SopsFormat, yaml};

use crate::error::Error;
use crate::metadata::Metadata;
use crate::tree::{Document, Entry, Value};

pub(crate) fn read(format: SopsFormat, bytes: &[u8]) -> Result<(Vec<Document>, Metadata), Error> {
    let text = yaml::decode("", bytes)?;
    let mut documents = match format {
        SopsFormat::Yaml => yaml_in::read(&text)?,
        SopsFormat::Json | SopsFormat::Binary => vec![json::read(&text)?],
        SopsFormat::Dotenv => vec![dotenv::read(&text)?],
        SopsFormat::Ini => vec![ini::read(&text)?],
    };
    // Every document has a copy of the metadata.
    let sections: Vec<Entry> =
        documents.iter_mut().flat_map(|document| document.extract_if(.., |entry| entry.key == "sops")).collect();
    match sections.first() {
        Some(Entry { value: Value::Map(section), .. }) if !section.is_empty() => {
            Ok((documents, Metadata::read(section)?))
        }
        _ => Err(Error::new(format!("read as {format}, the file has no sops metadata"))
            .with_hint("encrypt it with sops, under a name that ends as this one does")),
    }
}

pub(crate) fn write(format: SopsFormat, documents: &[Document]) -> Result<Vec<u8>, Error> {
    let first = documents.first().map_or(&[][..], Vec::as_slice);
    let written = match format {
        SopsFormat::Yaml => Ok(yaml_out::write(documents).into_bytes()),
        SopsFormat::Json => json::write(first).map(String::into_bytes),
        SopsFormat::Dotenv => dotenv::write(first),
        SopsFormat::Ini => ini::write(documents).map(String::into_bytes),
        SopsFormat::Binary => match (documents.len(), first.iter().find(|entry| entry.key == "data")) {
            (1, Some(Entry { value: Value::Text(bytes), .. })) => Ok(bytes.clone()),
            _ => Err("it is not one document with a string named data".into()),
        },
    };
    written.map_err(|cause| {
        Error::new(format!("the decrypted file cannot be written as {format}: {cause}"))
            .with_hint("the end of its name chooses the format: .yaml, .json, .env, .ini, or any other for binary")
    })
}

/// Go's shortest form of a float, with an exponent of two digits or more unless the power of ten is in `plain`.
fn float(value: f64, plain: Range<i32>) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    parts
        .filter(|(_, power)| !plain.contains(power))
        .map_or_else(|| value.to_string(), |(digits, power)| format!("{digits}e{power:+03}"))
}

/// A value as the formats without types write it.
fn untyped(entry: &Entry) -> Result<Vec<u8>, String> {
    let text = match &entry.value {
        Value::Text(bytes) => return Ok(bytes.clone()),
        Value::Null => "<nil>".into(),
        Value::Int(int) => int.to_string(),
        Value::Bool(boolean) => boolean.to_string(),
        Value::Float(value) => match float(*value, -4..6).replace('e', "E") {
            whole if value.is_finite() && !whole.contains(['.', 'E']) => whole + ".0",
            text => text,
        },
        Value::Time(text) | Value::Comment { text, .. } => text.clone(),
        Value::List(_) | Value::Map(_) => return Err(format!("{} holds a list or a mapping", entry.key)),
    };
    Ok(text.into_bytes())
}
