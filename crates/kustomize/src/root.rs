//! A root kustomization that the caller makes or edits in memory.

use bowline_manifest::yaml::{self, Node, Rules};
use bowline_manifest::{Diagnostic, EntryKind, Files, Position, TreePath};
use serde_json::Value;

/// The names that a kustomization file may have.
pub const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// It is read as Flux reads it: it may be empty, unknown fields are passed over with a warning, and a number or a
/// boolean is taken as a string where one is wanted. What was read from a file keeps its lines in messages.
#[derive(Clone, Debug)]
pub struct RootKustomization {
    pub(crate) file: TreePath,
    pub(crate) document: Node,
}

impl RootKustomization {
    /// A kustomization with no fields, for a directory that has none.
    pub fn empty(directory: &TreePath) -> Self {
        let file = directory.join(KUSTOMIZATION_FILES[0]).unwrap_or_default();
        Self { file, document: Node::mapping(Vec::new()) }
    }

    /// The kustomization in `directory`, or `None` if there is none.
    pub fn read(files: &dyn Files, directory: &TreePath) -> Result<Option<Self>, Diagnostic> {
        let mut found = Vec::new();
        for file in KUSTOMIZATION_FILES.iter().filter_map(|name| directory.join(name).ok()) {
            let entry = files.stat(&file).optional().map_err(Diagnostic::new)?;
            found.extend(entry.filter(|entry| entry.kind == EntryKind::File).map(|_| file));
        }
        let Some(file) = found.pop() else { return Ok(None) };
        let error = |message: String| Diagnostic::new(message).at(Position::whole_file(file.as_str()));
        if let Some(other) = found.pop() {
            return Err(error(format!("the directory also has {}", other.file_name())).with_hint("keep one of them"));
        }
        let bytes = files.read(&file).optional().map_err(error)?.ok_or_else(|| error("the file has gone".into()))?;
        let first = yaml::parse(file.as_str(), &bytes, Rules::V2)?.into_iter().next();
        let document = first.unwrap_or_else(|| Node::mapping(Vec::new()));
        if !document.is_mapping() {
            return Err(error(format!("a kustomization is a mapping, not {}", document.describe())));
        }
        Ok(Some(Self { file, document }))
    }

    /// A top-level field; null if it is absent.
    pub fn get(&self, field: &str) -> Value {
        self.document.get(&self.key(field)).and_then(|node| node.to_json().ok()).unwrap_or_default()
    }

    /// Adds or replaces a top-level field.
    pub fn set(&mut self, field: &str, value: &Value) {
        self.document.insert(&self.key(field), Node::from_json(value));
    }

    /// Appends to a top-level list. A field that holds something else is left for the build to report.
    pub fn push(&mut self, field: &str, item: &Value) {
        if let Some(list) = self.document.get_or_insert_with(&self.key(field), Node::null) {
            if list.is_null() {
                *list = Node::sequence(Vec::new());
            }
            if let Some(items) = list.items_mut() {
                items.push(Node::from_json(item));
            }
        }
    }

    /// The field as the file spells it, since case does not matter.
    fn key(&self, field: &str) -> String {
        let spelled = self.document.fields().iter().find(|found| found.key.eq_ignore_ascii_case(field));
        spelled.map_or(field, |found| &found.key).to_owned()
    }
}
