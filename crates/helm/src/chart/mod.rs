//! A chart in memory, with the charts below it.

mod archive;
mod directory;
mod ignore;
mod metadata;

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_manifest::{Diagnostic, EntryKind, Files, Position, TreePath};
use bytes::Bytes;

pub use archive::read_archive;
pub use directory::read_directory;
pub use metadata::{Dependency, Lock, Maintainer, Metadata};

use crate::{Result, Values};

const MAX_FILE_BYTES: u64 = 5 << 20;
/// For a chart and all the archives in it together.
const MAX_CHART_BYTES: u64 = 100 << 20;
const MAX_ENTRIES: u32 = 50_000;
const MAX_SUBCHART_DEPTH: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The path from the chart's directory.
    pub name: String,
    pub data: Bytes,
}

/// What may still be read.
struct Budget {
    bytes: u64,
    entries: u32,
}

impl Budget {
    fn new() -> Self {
        Self { bytes: MAX_CHART_BYTES, entries: MAX_ENTRIES }
    }

    fn take(&mut self, bytes: u64) -> Result<()> {
        let exceeded =
            || Diagnostic::new(format!("the chart is larger than the limit of {} MiB", MAX_CHART_BYTES >> 20));
        self.bytes = self.bytes.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }

    fn spend(&mut self, name: &str, bytes: u64) -> Result<()> {
        let refuse = |message: String| {
            Diagnostic::new(message)
                .at(Position::whole_file(name))
                .with_hint("list what the chart does not need in .helmignore")
        };
        if bytes > MAX_FILE_BYTES {
            return Err(refuse(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        self.take(bytes).map_err(|error| refuse(error.message))?;
        self.entries = (self.entries.checked_sub(1))
            .ok_or_else(|| refuse(format!("the chart has more files than the limit of {MAX_ENTRIES}")))?;
        Ok(())
    }
}

impl File {
    /// Helm drops a UTF-8 byte-order mark from every file, be it text or not.
    fn loaded(name: String, data: Bytes) -> Self {
        let mark = if data.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { name, data: data.slice(mark..) }
    }
}

/// Clones share one copy.
#[derive(Clone, Debug)]
pub struct Chart(Arc<Parts>);

#[derive(Debug, Default)]
struct Parts {
    metadata: Metadata,
    /// Helm treats an empty list of dependencies and none at all differently.
    lists_dependencies: bool,
    lock: Option<Lock>,
    templates: Vec<File>,
    files: Vec<File>,
    values: Values,
    schema: Option<Bytes>,
    /// Roughly the bytes of what was parsed, which YAML aliases can make far more than those of the files.
    weight: usize,
    subcharts: Vec<Chart>,
}

impl Chart {
    /// Reads a directory or a `.tgz`.
    pub fn load(files: &dyn Files, path: &TreePath) -> Result<Self> {
        let missing = || Diagnostic::new(format!("there is no chart at {path}"));
        match files.stat(path).optional().map_err(Diagnostic::new)?.ok_or_else(missing)?.kind {
            EntryKind::Directory => Self::from_files(read_directory(files, path)?),
            EntryKind::File => {
                Self::from_archive(&files.read(path).optional().map_err(Diagnostic::new)?.ok_or_else(missing)?)
            }
        }
    }

    pub fn from_archive(archive: &[u8]) -> Result<Self> {
        Self::from_files(read_archive(archive)?)
    }

    pub fn from_files(files: Vec<File>) -> Result<Self> {
        let size: u64 = files.iter().map(|file| file.data.len() as u64).sum();
        Self::assemble(files, 0, &mut Budget { bytes: MAX_CHART_BYTES.saturating_sub(size), ..Budget::new() })
    }

    fn assemble(files: Vec<File>, depth: usize, budget: &mut Budget) -> Result<Self> {
        let mut parts = Parts::default();
        let definition = files.iter().rfind(|file| file.name == "Chart.yaml").ok_or_else(|| {
            Diagnostic::new("Chart.yaml is missing")
                .with_hint("name the directory that holds it, and check .helmignore")
        })?;
        parts.lists_dependencies = parts.metadata.read(definition)?;
        let mut below = BTreeMap::<String, Vec<File>>::new();
        for file in files {
            match file.name.strip_prefix("charts/").filter(|name| !name.ends_with(".prov")) {
                Some(path) => {
                    let (subchart, name) = path.split_once('/').unwrap_or((path, ""));
                    below.entry(subchart.into()).or_default().push(File { name: name.into(), data: file.data });
                }
                None => parts.add(file)?,
            }
        }
        parts.metadata.check().map_err(|error| error.at(Position::whole_file("Chart.yaml")))?;
        let described = serde_json::to_vec(&(&parts.metadata, &parts.lock)).map_or(0, |json| json.len());
        parts.weight = described + parts.values.weight();
        budget.take(parts.weight as u64)?;
        for (name, files) in below.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])) {
            let subchart = Self::subchart(&name, files, depth + 1, budget);
            parts.subcharts.push(subchart.map_err(|error| within(&format!("charts/{name}"), error))?);
        }
        Ok(Self(Arc::new(parts)))
    }

    fn subchart(name: &str, files: Vec<File>, depth: usize, budget: &mut Budget) -> Result<Self> {
        if depth > MAX_SUBCHART_DEPTH {
            return Err(Diagnostic::new(format!("charts are nested deeper than the limit of {MAX_SUBCHART_DEPTH}")));
        }
        match files.iter().find(|file| file.name.is_empty()) {
            None => Self::assemble(files, depth, budget),
            Some(file) if name.ends_with(".tgz") => Self::assemble(archive::read(&file.data, budget)?, depth, budget),
            Some(_) => Err(Diagnostic::new("only charts belong in charts/")
                .with_hint("remove the file, or start its name with _ or a dot")),
        }
    }

    /// With the dependencies of `requirements.yaml`.
    pub fn metadata(&self) -> &Metadata {
        &self.0.metadata
    }

    pub fn lock(&self) -> Option<&Lock> {
        self.0.lock.as_ref()
    }

    pub fn templates(&self) -> &[File] {
        &self.0.templates
    }

    /// What `.Files` holds: all that is not a template, a subchart or one of Helm's own files.
    pub fn files(&self) -> &[File] {
        &self.0.files
    }

    pub fn values(&self) -> &Values {
        &self.0.values
    }

    pub fn schema(&self) -> Option<&Bytes> {
        self.0.schema.as_ref()
    }

    pub fn subcharts(&self) -> &[Self] {
        &self.0.subcharts
    }

    /// The dependencies for which `charts/` has no chart of that name.
    pub fn missing_dependencies(&self) -> Vec<&Dependency> {
        let is_present = |name: &str| self.subcharts().iter().any(|chart| chart.metadata().name == name);
        self.metadata().dependencies.iter().filter(|dependency| !is_present(&dependency.name)).collect()
    }

    pub(crate) fn weight(&self) -> usize {
        self.0.weight
    }

    pub(crate) fn lists_dependencies(&self) -> bool {
        self.0.lists_dependencies
    }
}

impl Parts {
    fn add(&mut self, file: File) -> Result<()> {
        match file.name.as_str() {
            "Chart.yaml" => {}
            "Chart.lock" => self.lock = Some(Lock::read(&file)?),
            "values.yaml" => self.values = Values::parse(&file.name, &file.data)?,
            "values.schema.json" => self.schema = Some(file.data),
            name @ ("requirements.yaml" | "requirements.lock") => {
                if name == "requirements.lock" {
                    self.lock = Some(Lock::read(&file)?);
                } else {
                    self.lists_dependencies |= self.metadata.read(&file)?;
                }
                if self.metadata.api_version == "v1" {
                    self.files.push(file);
                }
            }
            name if name.starts_with("templates/") => self.templates.push(file),
            _ => self.files.push(file),
        }
        Ok(())
    }
}

/// Names the file of a subchart's error from the parent's directory.
fn within(directory: &str, error: Diagnostic) -> Diagnostic {
    let position = match error.position {
        Some(Position { file, line }) => Position::new(format!("{directory}/{file}"), line),
        None => Position::whole_file(directory),
    };
    Diagnostic { position: Some(position), ..error }
}
