//! What a render is given.

use std::sync::Arc;

use bowline_manifest::{Diagnostic, Entry, EntryKind, Files, Position, TreePath};
use bytes::Bytes;

const MAX_FILES: usize = 100_000;
const MAX_BYTES: usize = 512 << 20;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// In the order of their output and of their overlays.
    pub files: Vec<File>,
    /// Each as `--file-mark` takes it: `path:key=value`.
    pub marks: Vec<String>,
    /// The weakest first. All are stronger than the data values among `files`.
    pub values: Vec<Values>,
    pub options: Options,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub ignore_unknown_comments: bool,
    pub implicit_map_key_overrides: bool,
    pub strict: bool,
    pub skip_validation: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    /// What templates and marks call the file. Its ending decides what the file is.
    pub path: String,
    /// What errors and positions call it.
    pub source: Arc<str>,
    pub content: Bytes,
}

/// Data values from outside the templates.
#[derive(Clone, Debug)]
pub struct Values {
    /// The private library that they are for, as in `@outer~alias@inner`.
    pub library: Option<String>,
    pub source: ValuesSource,
}

#[derive(Clone, Debug)]
pub enum ValuesSource {
    /// Plain YAML. Maps are merged, and all else is replaced.
    File(File),
    /// One string.
    Text { key: Vec<String>, value: Bytes },
    /// One value of any type, which replaces what is there.
    Yaml { key: Vec<String>, value: String },
}

impl Values {
    pub fn file(file: File) -> Self {
        Self { library: None, source: ValuesSource::File(file) }
    }

    /// What `--data-values-file` makes of a folder's files: those in its subfolders count only if they are YAML.
    pub fn files(files: Vec<File>) -> impl Iterator<Item = Self> {
        let counts =
            |file: &File| !file.path.contains('/') || [".yml", ".yaml"].iter().any(|it| file.path.ends_with(it));
        files.into_iter().filter(counts).map(Self::file)
    }
}

impl File {
    pub fn new(path: impl Into<String>, content: impl Into<Bytes>) -> Self {
        let path = path.into();
        Self { source: path.as_str().into(), path, content: content.into() }
    }

    /// What one `-f` stands for: a file under its own name, or the files below a folder, named from there and sorted.
    /// `.git` folders are left out.
    pub fn collect(files: &dyn Files, path: &TreePath) -> Result<Vec<Self>, Diagnostic> {
        let mut walk = Walk { files, found: Vec::new(), folders: Vec::new(), entries: 0, bytes: 0 };
        let entry = walk.stat(path)?;
        match entry.kind {
            EntryKind::File => walk.file(path, path.file_name().to_owned())?,
            EntryKind::Directory => walk.folder(path, entry.path, "")?,
        }
        walk.found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(walk.found)
    }
}

struct Walk<'a> {
    files: &'a dyn Files,
    found: Vec<File>,
    /// The real paths of the open folders.
    folders: Vec<TreePath>,
    entries: usize,
    bytes: usize,
}

fn problem(path: &TreePath, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).at(Position::whole_file(path.to_string()))
}

fn found<T>(path: &TreePath, answer: bowline_manifest::Answer<T>) -> Result<T, Diagnostic> {
    answer.optional().map_err(Diagnostic::new)?.ok_or_else(|| problem(path, "there is no such file or folder"))
}

impl Walk<'_> {
    fn stat(&self, path: &TreePath) -> Result<Entry, Diagnostic> {
        found(path, self.files.stat(path))
    }

    fn file(&mut self, path: &TreePath, name: String) -> Result<(), Diagnostic> {
        let content = found(path, self.files.read(path))?;
        self.bytes += content.len();
        if self.bytes > MAX_BYTES {
            return Err(problem(path, format!("the files are larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        self.found.push(File { path: name, source: path.as_str().into(), content });
        Ok(())
    }

    fn folder(&mut self, path: &TreePath, real: TreePath, prefix: &str) -> Result<(), Diagnostic> {
        if self.folders.contains(&real) {
            return Err(problem(path, "the symbolic link leads to a folder that contains it"));
        }
        if self.folders.len() > bowline_manifest::yaml::MAX_DEPTH {
            return Err(problem(path, "the folders are nested too deeply"));
        }
        self.folders.push(real);
        for child in found(path, self.files.list(path))? {
            self.entries += 1;
            if self.entries > MAX_FILES {
                return Err(problem(path, format!("there are more files than the limit of {MAX_FILES}")));
            }
            let name = child.path.file_name();
            let child = path.join(name).map_err(|error| problem(path, error.to_string()))?;
            match self.stat(&child)? {
                Entry { kind: EntryKind::File, .. } => self.file(&child, format!("{prefix}{name}"))?,
                _ if name == ".git" => {}
                Entry { path: real, .. } => self.folder(&child, real, &format!("{prefix}{name}/"))?,
            }
        }
        self.folders.pop();
        Ok(())
    }
}
