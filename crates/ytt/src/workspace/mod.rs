//! The files of a render, and how they are evaluated: schemas, then data values, then templates, then overlays.

mod evaluation;
mod folders;
mod input;
mod scope;
mod values;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bowline_manifest::Position;
use bowline_starlark::Result;

pub(crate) use evaluation::{Evaluated, Library};
pub(crate) use folders::FolderId;
pub(crate) use scope::Place;
pub(crate) use values::{Addressed, Given, Name};

use crate::error::{Locate, fail, from_diagnostic};
use crate::node::Node;
use crate::template::{Builder, Commented, Template, without_repeated_keys};
use crate::{Options, Request, yaml};
use folders::Folders;
use input::{Input, Language};

/// An index into the files, which are in the order of the request.
pub(crate) type FileId = usize;

pub(crate) struct Workspace {
    files: Vec<Input>,
    folders: Folders,
    pub(crate) builder: Rc<Builder>,
    parsed: RefCell<HashMap<(FileId, Options), Rc<Commented>>>,
    compiled: RefCell<HashMap<(FileId, Options), Rc<Compiled>>>,
    /// The files that are running, the innermost last.
    running: RefCell<Vec<FileId>>,
}

enum Compiled {
    Template(Template),
    /// The documents or the text of a file without code.
    Fixed(Node),
}

fn cached<T>(
    cache: &RefCell<HashMap<(FileId, Options), Rc<T>>>,
    key: (FileId, Options),
    make: impl FnOnce() -> Result<T>,
) -> Result<Rc<T>> {
    if let Some(found) = cache.borrow().get(&key) {
        return Ok(found.clone());
    }
    let made = Rc::new(make()?);
    cache.borrow_mut().insert(key, made.clone());
    Ok(made)
}

impl Workspace {
    pub(crate) fn new(request: &Request) -> Result<Rc<Self>> {
        let files = input::marked(&request.files, &request.marks)?;
        let folders = Folders::new(files.iter().map(|input| input.file.path.as_str()));
        let (builder, parsed, compiled, running) = Default::default();
        Ok(Rc::new(Self { files, folders, builder, parsed, compiled, running }))
    }

    pub(crate) fn path(&self, file: FileId) -> &str {
        &self.files[file].file.path
    }

    /// The path of a file from a folder that holds it.
    pub(crate) fn path_from(&self, folder: FolderId, file: FileId) -> &str {
        &self.path(file)[self.folders.prefix_length(folder)..]
    }

    /// The files outside private libraries, in the order of the request.
    pub(crate) fn public_files(&self) -> Vec<FileId> {
        let mut files = self.folders.files_below(FolderId::ROOT);
        files.sort_unstable();
        files
    }

    fn position(&self, file: FileId) -> Position {
        Position::whole_file(self.files[file].file.source.clone())
    }

    fn parse(&self, file: FileId, options: Options) -> Result<Rc<Commented>> {
        cached(&self.parsed, (file, options), || {
            let input = &self.files[file];
            let mut parsed = yaml::read(&input.file.source, &input.file.content, options.strict)?;
            if !input.may_have_code() {
                parsed.comments.clear();
            }
            Ok(Commented::new(input.file.source.clone(), parsed))
        })
    }

    fn compile(&self, file: FileId, options: Options) -> Result<Rc<Compiled>> {
        cached(&self.compiled, (file, options), || {
            let input = &self.files[file];
            let (source, content) = (&input.file.source, &*input.file.content);
            match input.language() {
                Language::Yaml => match self.parse(file, options)? {
                    parsed if parsed.is_template() => Template::yaml(&parsed, options).map(Compiled::Template),
                    parsed => {
                        let mut documents = Node::Documents(parsed.documents.clone().into());
                        without_repeated_keys(&mut documents);
                        Ok(Compiled::Fixed(documents))
                    }
                },
                Language::Text if input.may_have_code() => Template::text(source, content).map(Compiled::Template),
                Language::Text => Ok(Compiled::Fixed(Node::Str(content.into()))),
                Language::Starlark => {
                    let text = bowline_manifest::yaml::decode(source, content).map_err(from_diagnostic)?;
                    Template::starlark(source, &text).map(Compiled::Template)
                }
                Language::Data => fail("the file is not YAML, text or Starlark; mark its type, or use data.read()")
                    .located(Some(&self.position(file))),
            }
        })
    }
}
