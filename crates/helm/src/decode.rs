//! Reading YAML into fixed fields as `sigs.k8s.io/yaml` does: names match in any case, null counts as absent, and a
//! number or a boolean serves as a string.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bowline_manifest::yaml::{self, Node, Rules, Tag};
use bowline_manifest::{Diagnostic, Position};
use serde_json::Value;

use crate::Result;

/// The first document, or `None` if it is empty. Go reads no further, so what follows need not be YAML.
pub(crate) fn first_document(file: &str, bytes: &[u8]) -> Result<Option<Node>> {
    let text = yaml::decode(file, bytes)?;
    let (marker, length) = first_document_bounds(&text);
    let mut first = Cow::Borrowed(&text[..length]);
    // A marker after comments would keep the text from the reader's short cut. As a comment it keeps its line.
    if let Some(marker) = marker.filter(|&marker| marker > 0 && !text[..marker].contains('%')) {
        first.to_mut().replace_range(marker..=marker, "#");
    }
    Ok(yaml::parse(file, first.as_bytes(), Rules::V2)?.into_iter().next())
}

/// Where the document's `---` is, if it has a line to itself, and where the document ends: at the next marker or, for
/// an indented mapping or list, at the first line that is indented less.
fn first_document_bounds(text: &str) -> (Option<usize>, usize) {
    let is_marker =
        |line: &str| line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
    let (mut length, mut marker, mut root) = (0, None, None);
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        if is_marker(line) {
            match (root, marker) {
                (None, None) if has_content(&line[3..]) => root = Some(0),
                (None, None) => marker = Some(length),
                _ => break,
            }
        } else if root.is_none_or(|root| root > indent) && has_content(content) && !line.starts_with('%') {
            if root.is_some() {
                break;
            }
            let is_block = content.starts_with("- ") || content.contains(": ") || content.trim_end().ends_with(':');
            root = Some(if is_block && !content.starts_with(['{', '[']) { indent } else { 0 });
        }
        if root == Some(0) {
            let mut starts = memchr::memmem::find_iter(&text.as_bytes()[length..], "\n---").map(|at| length + at + 1);
            return (marker, starts.find(|&start| is_marker(&text[start..])).unwrap_or(text.len()));
        }
        length += line.len();
    }
    (marker, length)
}

fn has_content(text: &str) -> bool {
    !matches!(text.trim_ascii_start().as_bytes(), [] | [b'#', ..])
}

/// A node, and the names by which errors refer to it.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    file: &'a str,
    name: &'a str,
    node: &'a Node,
}

impl<'a> Field<'a> {
    pub(crate) fn document(file: &'a str, node: &'a Node) -> Self {
        Self { file, name: "the document", node }
    }

    fn mismatch(self, wanted: &str) -> Diagnostic {
        Diagnostic::new(format!("{} is {}, but must be {wanted}", self.name, self.node.describe()))
            .at(Position::new(self.file, self.node.line))
    }

    fn entries(self) -> Result<impl Iterator<Item = Self>> {
        if !self.node.is_mapping() {
            return Err(self.mismatch("a mapping"));
        }
        Ok(self.node.fields().iter().map(move |field| Self { name: &field.key, node: &field.value, ..self }))
    }

    pub(crate) fn get(self, name: &str) -> Result<Option<Self>> {
        let candidates = self.entries()?.filter(|field| field.name.eq_ignore_ascii_case(name) && !field.node.is_null());
        Ok(candidates.max_by_key(|field| field.name))
    }

    /// Replaces `target` if the field is present.
    pub(crate) fn update<T>(self, name: &str, target: &mut T, read: impl FnOnce(Self) -> Result<T>) -> Result<()> {
        if let Some(field) = self.get(name)? {
            *target = read(field)?;
        }
        Ok(())
    }

    pub(crate) fn json(self) -> Result<Value> {
        self.node.to_json().map_err(|error| Diagnostic::new(error.message).at(Position::new(self.file, error.line)))
    }

    pub(crate) fn text(self) -> Result<String> {
        if !self.node.is_scalar() {
            return Err(self.mismatch("a string"));
        }
        Ok(match self.json()? {
            Value::Null => String::new(),
            Value::String(text) => text,
            Value::Number(number) if self.node.tag == Tag::Float => {
                (number.as_f64().unwrap_or_default() as f32).to_string()
            }
            other => other.to_string(),
        })
    }

    pub(crate) fn boolean(self) -> Result<bool> {
        self.json()?.as_bool().ok_or_else(|| self.mismatch("true or false"))
    }

    pub(crate) fn list<T>(self, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.node.is_sequence() {
            return Err(self.mismatch("a list"));
        }
        let name = format!("an entry of {}", self.name);
        let renamed = |error: Diagnostic| match error.message.strip_prefix("an entry is") {
            Some(rest) => Diagnostic { message: format!("{name} is{rest}"), ..error },
            None => error,
        };
        self.node.items().iter().map(|node| read(Self { name: "an entry", node, ..self }).map_err(renamed)).collect()
    }

    pub(crate) fn text_map(self) -> Result<BTreeMap<String, String>> {
        self.entries()?.map(|field| Ok((field.name.to_owned(), field.text()?))).collect()
    }
}
