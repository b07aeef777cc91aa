//! Looks at an object as its file has it, for messages only.

use std::collections::HashMap;
use std::sync::Arc;

use bowline_manifest::yaml::{self, Data, Node, Rules, Style};
use bowline_manifest::{Answer, Files, Object, Position, TreePath};

/// Parses each file at most once.
pub(super) struct Origins<'a> {
    files: &'a dyn Files,
    documents: HashMap<Arc<str>, Vec<Node>>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(files: &'a dyn Files) -> Self {
        Self { files, documents: HashMap::new() }
    }

    /// `None` for an object that is generated or comes from a remote base.
    fn written(&mut self, object: &Object) -> Option<&Node> {
        let origin = object.origin()?;
        let documents = self.documents.entry(origin.file.clone()).or_insert_with(|| {
            match TreePath::parse(&origin.file).map(|path| self.files.read(&path)) {
                Ok(Answer::Found(bytes)) => yaml::parse(&origin.file, &bytes, Rules::V3).unwrap_or_default(),
                _ => Vec::new(),
            }
        });
        let document = documents[..documents.partition_point(|document| document.line <= origin.line)].last()?;
        let listed = document.get("items").map(Node::items).unwrap_or_default();
        [document]
            .into_iter()
            .chain(listed)
            .find(|node| node.line == origin.line && node.text_of("kind") == object.kind())
    }

    /// The first line of the object whose text `is_wanted`. Text that a patch brought in gets the object's first line.
    pub(super) fn find(&mut self, object: &Object, is_wanted: &dyn Fn(&str) -> bool) -> Option<Position> {
        let origin = object.origin()?;
        let line = self.written(object).and_then(|node| find_line(node, is_wanted));
        Some(Position::new(origin.file.clone(), line.unwrap_or(origin.line)))
    }
}

fn find_line(node: &Node, is_wanted: &dyn Fn(&str) -> bool) -> Option<u32> {
    match &node.data {
        Data::Scalar(text) if node.style == Style::Literal => {
            (node.line..).zip(text.lines()).find(|(_, line)| is_wanted(line)).map(|(number, _)| number)
        }
        Data::Scalar(text) => is_wanted(text).then_some(node.line),
        Data::Sequence(items) => items.iter().find_map(|item| find_line(item, is_wanted)),
        Data::Mapping(fields) => fields.iter().find_map(|field| {
            is_wanted(&field.key).then_some(field.line).or_else(|| find_line(&field.value, is_wanted))
        }),
    }
}
