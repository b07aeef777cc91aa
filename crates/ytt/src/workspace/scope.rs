//! Runs one file, and answers its `load` statements.

use std::rc::Rc;

use bowline_starlark::{Globals, Result, Thread, Value, check_stack, spend};
use bytes::Bytes;

use super::{Compiled, FileId, FolderId, Given, Library};
use crate::error::fail;
use crate::library;
use crate::node::Node;

/// What all files of one pass over a library see, and the files that they load.
pub(crate) struct Scope {
    pub(crate) library: Library,
    pub(crate) values: Node,
    /// For the libraries that the files evaluate.
    pub(crate) forwarded: Given,
}

/// Where a file is.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) scope: Rc<Scope>,
    folder: FolderId,
    /// Where a path with a leading slash starts.
    root: FolderId,
}

impl Scope {
    /// Gives the file's globals, and its documents or its text.
    pub(super) fn run(self: &Rc<Self>, thread: &mut Thread, file: FileId, root: FolderId) -> Result<(Globals, Node)> {
        let workspace = &self.library.workspace;
        check_stack()?;
        spend(100)?;
        let compiled = workspace.compile(file, self.library.options)?;
        let template = match &*compiled {
            Compiled::Template(template) => template,
            Compiled::Fixed(content) => return Ok((Globals::new(), content.clone())),
        };
        if workspace.running.borrow().contains(&file) {
            return fail(format!("{} loads itself, directly or through other files", workspace.path(file)));
        }
        let place = Place { scope: self.clone(), folder: workspace.folders.of_file(file), root };
        workspace.running.borrow_mut().push(file);
        let result = template.run(thread, &workspace.builder, &mut |thread, name| place.load(thread, name));
        workspace.running.borrow_mut().pop();
        result
    }
}

impl Place {
    fn load(&self, thread: &mut Thread, name: &str) -> Result<Globals> {
        let (place, path) = match name.strip_prefix('@').map(|name| name.split_once(':')) {
            None => (self.clone(), name),
            Some(Some(("ytt", module))) => {
                return Ok(Globals::from_iter([(module.to_owned(), library::load(module, self)?)]));
            }
            Some(Some((library, path))) => {
                let root = self.library(library)?;
                (Self { scope: self.scope.clone(), folder: root, root }, path)
            }
            Some(None) => return fail(format!("cannot load {name}; write @library:file or @ytt:module")),
        };
        let file = place.file(path).map_err(|error| error.context(format_args!("cannot load {name}")))?;
        if !self.scope.library.workspace.files[file].is_module() {
            return fail(format!(
                "cannot load {name}, as it does not end in .star, .lib.yml or .lib.txt; rename it, or use data.read()"
            ));
        }
        Ok(self.scope.run(thread, file, place.root)?.0)
    }

    fn start_of<'p>(&self, path: &'p str) -> (FolderId, &'p str) {
        path.strip_prefix('/').map_or((self.folder, path), |path| (self.root, path))
    }

    fn file(&self, path: &str) -> Result<FileId> {
        let (start, path) = self.start_of(path);
        self.scope.library.workspace.folders.file(start, path)
    }

    pub(crate) fn library(&self, path: &str) -> Result<FolderId> {
        self.scope.library.workspace.folders.library(self.folder, path)
    }

    pub(crate) fn read(&self, path: &str) -> Result<Bytes> {
        Ok(self.scope.library.workspace.files[self.file(path)?].file.content.clone())
    }

    /// The files below a folder, named from there. They have a leading slash if `path` has.
    pub(crate) fn list(&self, path: &str) -> Result<Vec<Value>> {
        let workspace = &self.scope.library.workspace;
        let (start, below) = self.start_of(path);
        let folder = if below.is_empty() { start } else { workspace.folders.folder(start, below)? };
        let (files, slash) = (workspace.folders.files_below(folder), &path[..path.len() - below.len()]);
        spend(files.len())?;
        Ok(files.into_iter().map(|file| format!("{slash}{}", workspace.path_from(folder, file)).into()).collect())
    }
}
