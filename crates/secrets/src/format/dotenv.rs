//! Lines of `name=value`. Quotes mean nothing, `\n` is a line break, and names that start with `sops_` are metadata.

use super::untyped;
use crate::error::Error;
use crate::tree::{Document, Entry, Value};

pub(super) fn read(text: &str) -> Result<Document, Error> {
    // SOPS ends no line of its own with a carriage return, so there it is the work of a checkout on Windows.
    let is_converted = text.split('\n').any(|line| line.starts_with("sops_mac=") && line.ends_with('\r'));
    let (mut document, mut metadata) = (Vec::new(), Vec::new());
    for (line, number) in text.split(if is_converted { "\r\n" } else { "\n" }).zip(1..) {
        if let Some(comment) = line.strip_prefix('#') {
            document.push(Entry::comment(comment, number, false));
        } else if let Some((name, value)) = line.split_once('=') {
            let value = Value::text(value.replace("\\n", "\n"));
            match name.strip_prefix("sops_") {
                Some(name) => metadata.push(Entry::new(name, number, value)),
                None => document.push(Entry::new(name, number, value)),
            }
        } else if !line.trim().is_empty() {
            return Err(Error::at(number, "the line is neither name=value nor a comment"));
        }
    }
    document.insert(0, Entry::new("sops", 0, Value::Map(metadata)));
    Ok(document)
}

pub(super) fn write(document: &[Entry]) -> Result<Vec<u8>, String> {
    let mut out = Vec::new();
    for entry in document {
        out.extend(if entry.is_comment() { "#".into() } else { format!("{}=", entry.key) }.bytes());
        out.extend(untyped(entry)?.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\\n"[..]));
        out.push(b'\n');
    }
    Ok(out)
}
