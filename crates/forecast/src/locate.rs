//! From a place in what a unit renders to the file in the repository.

use std::fmt;

use bowline_manifest::yaml::{self, Node, Rules};
use bowline_manifest::{Answer, Files as _, Object, Position, TreePath};
use bytes::Bytes;

use crate::Unit;
use crate::survey::Spec;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: String,
    /// Counted from 1; 0 means the file as a whole.
    pub line: u32,
    /// Whether `file` is a path from the top of the repository, and not one in another source.
    pub is_local: bool,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Position::new(self.file.as_str(), self.line).fmt(f)
    }
}

impl Unit {
    /// Files reach a render through mappings, copies and packages, so they are recognised by name and content.
    pub fn locate(&self, position: &Position) -> Location {
        let is_local = self.supply.as_ref().is_some_and(|supply| supply.is_local);
        let local = self.source_file(&position.file).filter(|_| is_local).and_then(|(path, content)| {
            let namesakes = self.revision.files_named(path.file_name()).iter();
            let copies = namesakes.filter(|it| self.revision.files().read(it) == Answer::Found(content.clone()));
            closest(copies, path.as_str()).map(|(path, _)| path.as_str().to_owned())
        });
        Location {
            is_local: local.is_some(),
            file: local.unwrap_or_else(|| position.file.to_string()),
            line: position.line,
        }
    }

    /// Where an object is written. That of a chart has its template and no line.
    pub fn locate_object(&self, object: &Object) -> Option<Location> {
        let location = self.locate(object.origin()?);
        Some(if self.is_release() { Location { line: 0, ..location } } else { location })
    }

    /// The line of a field, as far as the object's file has it. In a list, a step is the name of an item.
    pub(crate) fn locate_field(&self, object: &Object, path: &[&str]) -> Option<Location> {
        let (mut location, written) = (self.locate_object(object)?, self.as_written(object));
        let mut node = written.as_ref();
        for step in path {
            let field = node.and_then(|node| node.fields().iter().find(|field| field.key == *step));
            let item = || node?.items().iter().find(|item| item.text_of("name") == *step).map(|item| (item, item.line));
            let Some((next, line)) = field.map(|field| (&field.value, field.line)).or_else(item) else { break };
            (node, location.line) = (Some(next), line);
        }
        Some(location)
    }

    /// A message about a file often names others beside it, by their paths in the source.
    pub(crate) fn relocated(&self, message: &str, about: Option<&Position>) -> String {
        let folder = |file: &str| file.rfind('/').map(|end| file[..=end].to_owned());
        let both = about.and_then(|position| folder(&position.file).zip(folder(&self.locate(position).file)));
        both.map_or_else(|| message.to_owned(), |(from, to)| message.replace(&from, &to))
    }

    pub(crate) fn written_name(&self, object: &Object) -> Option<String> {
        Some(self.as_written(object)?.get("metadata")?.get("name")?.text().to_owned())
    }

    /// `None` for a template.
    fn as_written(&self, object: &Object) -> Option<Node> {
        let origin = object.origin().filter(|_| !self.is_release())?;
        let documents = yaml::parse(&origin.file, &self.source_file(&origin.file)?.1, Rules::V3).ok()?;
        let listed = documents.iter().flat_map(|document| document.get("items").map(Node::items).unwrap_or_default());
        let mut nodes = documents.iter().chain(listed);
        nodes.find(|node| node.line == origin.line && node.text_of("kind") == object.kind()).cloned()
    }

    fn is_release(&self) -> bool {
        matches!(self.spec.as_deref(), Some(Spec::Release(_)))
    }

    fn source_file(&self, name: &str) -> Option<(TreePath, Bytes)> {
        let tree = self.files()?;
        let path = match self.spec.as_deref()? {
            Spec::Kustomization(..) | Spec::Project(_) => TreePath::parse(name).ok()?,
            // A template is named after its chart, and an App's file after the folder that it is fetched to.
            Spec::Release(_) => closest(tree.iter().map(|(path, _)| path), name).filter(|it| it.1 > 0)?.0.clone(),
            Spec::App(_) => closest(self.files_read.iter(), name).filter(|it| it.1 > 0)?.0.clone(),
        };
        tree.read(&path).optional().ok()?.map(|content| (path, content))
    }
}

/// The path that ends most like `name`, with the number of segments that they share.
fn closest<'a>(paths: impl Iterator<Item = &'a TreePath>, name: &str) -> Option<(&'a TreePath, usize)> {
    let shared = |path: &TreePath| path.as_str().rsplit('/').zip(name.rsplit('/')).take_while(|(a, b)| a == b).count();
    paths.map(|path| (path, shared(path))).min_by_key(|(path, shared)| (usize::MAX - shared, path.as_str().len()))
}
