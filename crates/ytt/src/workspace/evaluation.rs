//! The passes over one library. The files outside `_ytt_lib` are a library too.

use std::rc::Rc;

use bowline_starlark::{Globals, Result, Str, Thread, spend};

use super::input::Language;
use super::scope::Scope;
use super::values::{SCHEMA, VALUES};
use super::{Addressed, FileId, FolderId, Given, Workspace};
use crate::error::{Locate, fail};
use crate::node::{Item, Items, Node};
use crate::schema::{Schema, validate};
use crate::{Options, overlay};

#[derive(Clone)]
pub(crate) struct Library {
    pub(crate) workspace: Rc<Workspace>,
    pub(crate) root: FolderId,
    pub(crate) options: Options,
}

#[derive(Default)]
pub(crate) struct Evaluated {
    /// With the overlays applied. A file is here if it had documents before that.
    pub(crate) documents: Vec<(FileId, Vec<Item>)>,
    pub(crate) texts: Vec<(FileId, Str)>,
    pub(crate) modules: Vec<(FileId, Globals)>,
}

impl Library {
    fn scope(&self, values: Node, forwarded: Given) -> Rc<Scope> {
        Rc::new(Scope { library: self.clone(), values, forwarded })
    }

    fn has_annotation(&self, file: FileId, annotation: &str) -> Result<bool> {
        let input = &self.workspace.files[file];
        if input.language() != Language::Yaml || !input.is_template() {
            return Ok(false);
        }
        self.workspace.parse(file, self.options)?.has_document_annotation(annotation)
    }

    /// The library's documents with `annotation`, then those that it is given: its own, and those to forward.
    fn gather(
        &self,
        thread: &mut Thread,
        annotation: &str,
        given: &[Addressed],
    ) -> Result<(Vec<Addressed>, Vec<Addressed>)> {
        let scope = self.scope(Node::Map(Items::default()), Given::default());
        let (mut files, mut found) = (self.workspace.folders.files_below(self.root), Vec::new());
        spend(files.len())?;
        files.sort_unstable();
        for file in files {
            if !self.has_annotation(file, annotation)? {
                continue;
            }
            for document in scope.run(thread, file, self.root)?.1.detached()?.items() {
                if document.annotation(annotation).is_some() {
                    found.push(Addressed::annotated(document)?);
                } else if !document.value.is_blank() {
                    return fail(format!(
                        "a file with @{annotation} cannot have other documents; move this one to another file"
                    ))
                    .located(document.at());
                }
            }
        }
        Ok(found.into_iter().chain(given.iter().cloned()).partition(Addressed::has_arrived))
    }

    /// The schema, if there is one, and the schemas to forward.
    pub(crate) fn schema(&self, thread: &mut Thread, given: &Given) -> Result<(Option<Schema>, Vec<Addressed>)> {
        let (own, forwarded) = self.gather(thread, SCHEMA, &given.schemas)?;
        let mut merged = None;
        for Addressed { document, .. } in own {
            Schema::of_document(&document)?;
            merged = Some(merge(thread, merged, document)?);
        }
        Ok((merged.as_ref().map(Schema::of_document).transpose()?, forwarded))
    }

    /// The final data values, and what to forward.
    pub(crate) fn values(&self, thread: &mut Thread, given: &Given) -> Result<(Node, Given)> {
        let (schema, schemas) = self.schema(thread, given)?;
        let (own, values) = self.gather(thread, VALUES, &given.values)?;
        let mut merged = schema.as_ref().map(Schema::defaults);
        let schema = schema.unwrap_or_default();
        for Addressed { document, .. } in own {
            let mut next = merge(thread, merged, document)?;
            schema.conform(&mut next, "the data value")?;
            merged = Some(next);
        }
        let merged = merged.unwrap_or_else(|| Item::new(Node::Map(Items::default()), None));
        if !self.options.skip_validation {
            validate(thread, &self.workspace.builder, &merged, &schema)?;
        }
        Ok((merged.value, Given { schemas, values }))
    }

    pub(crate) fn evaluate(&self, thread: &mut Thread, given: &Given) -> Result<Evaluated> {
        let (values, forwarded) = self.values(thread, given)?;
        let (scope, mut evaluated) = (self.scope(values, forwarded), Evaluated::default());
        for file in self.workspace.folders.files_below(self.root) {
            let input = &self.workspace.files[file];
            if input.is_for_output() && !self.has_annotation(file, VALUES)? && !self.has_annotation(file, SCHEMA)? {
                match scope.run(thread, file, self.root)?.1 {
                    Node::Str(text) => evaluated.texts.push((file, text)),
                    Node::Documents(documents) => evaluated.documents.push((file, documents.into_vec())),
                    _ => {
                        return fail("only YAML and text can be marked for output")
                            .located(Some(&self.workspace.position(file)));
                    }
                }
            } else if input.is_module() && input.language() != Language::Data {
                evaluated.modules.push((file, scope.run(thread, file, self.root)?.0));
            }
        }
        scope.forwarded.check_used()?;
        evaluated.documents = apply_overlays(thread, evaluated.documents)?;
        Ok(evaluated)
    }
}

/// The first document is taken as it is, and each later one is an overlay.
fn merge(thread: &mut Thread, earlier: Option<Item>, document: Item) -> Result<Item> {
    match earlier {
        Some(earlier) => overlay::apply_to_document(thread, earlier, document),
        None => Ok(document),
    }
}

/// Each document with `@overlay/match` is applied to the others of all files, in the order of the files.
fn apply_overlays(thread: &mut Thread, mut files: Vec<(FileId, Vec<Item>)>) -> Result<Vec<(FileId, Vec<Item>)>> {
    files.sort_by_key(|(file, _)| *file);
    let (mut documents, mut overlays, mut had_documents) = (Vec::new(), Vec::new(), vec![false; files.len()]);
    for (number, (_, items)) in files.iter_mut().enumerate() {
        for item in items.drain(..).map(|item| Item { key: Node::Int(number as i128), ..item }) {
            if item.annotation(overlay::MATCH).is_some() {
                overlays.push(item);
            } else if !item.value.current().is_blank() {
                had_documents[number] = true;
                documents.push(item);
            }
        }
    }
    let mut documents = Node::Documents(documents.into());
    if !overlays.is_empty() {
        documents = overlay::apply(thread, documents, &[Node::Documents(overlays.into())], None)?;
    }
    for item in documents.detached()?.items() {
        if let Node::Int(number) = item.key {
            files[number as usize].1.push(Item { key: Node::Null, ..item.clone() });
        }
    }
    Ok(files
        .into_iter()
        .zip(had_documents)
        .filter(|((_, items), had)| *had || !items.is_empty())
        .map(|(file, _)| file)
        .collect())
}
