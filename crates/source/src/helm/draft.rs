//! A chart on its way to becoming an artifact.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_helm::{Chart, File, Values, read_archive, read_directory};
use bowline_manifest::{Answer, EntryKind, Files, PathError, Tree, TreePath, yaml};
use bytes::Bytes;

use crate::artifact::assemble;
use crate::{Artifact, Error, ErrorKind, Limits};

const DEFINITION: &str = "Chart.yaml";
const VALUES: &str = "values.yaml";

pub struct ChartDraft {
    /// As it was loaded.
    pub(super) chart: Chart,
    pub(super) files: BTreeMap<String, Bytes>,
    /// The archive that the files came from, for as long as they are unchanged.
    archive: Option<Bytes>,
    /// Where the chart lies unpackaged in its source. Only such a chart may lack its dependencies.
    pub(super) folder: Option<TreePath>,
}

pub struct PackagedChart {
    /// The chart's files, with `Chart.yaml` at the root. `.helmignore` has been obeyed, and must not be again.
    pub artifact: Artifact,
    /// The same as a `.tgz` that Helm reads.
    pub archive: Bytes,
    /// Whether that is the very archive that the chart came as.
    pub is_original: bool,
}

impl ChartDraft {
    pub fn from_archive(archive: Bytes) -> Result<Self, Error> {
        Ok(Self { archive: Some(archive.clone()), ..Self::from_files(read_archive(&archive).map_err(corrupt)?)? })
    }

    /// `path` is that of a folder or a `.tgz`.
    pub fn from_source(source: &Tree, path: &str) -> Result<Self, Error> {
        let missing = || {
            let message = format!("the source has no chart at {path:?}; check the path, and the source's ignore rules");
            Error::new(ErrorKind::NotFound, message)
        };
        let place = TreePath::parse(path).map_err(|error| Error::new(ErrorKind::NotFound, error.to_string()))?;
        let loaded = match (source.stat(&place), source.read(&place)) {
            (_, Answer::Found(archive)) => Self::from_archive(archive),
            (Answer::Found(entry), _) if entry.kind == EntryKind::Directory => {
                let draft = read_directory(source, &place).map_err(corrupt).and_then(Self::from_files);
                draft.map(|draft| Self { folder: Some(place.clone()), ..draft })
            }
            _ => return Err(missing()),
        };
        loaded.map_err(|error| error.map_message(|cause| format!("cannot load the chart at {place}: {cause}")))
    }

    fn from_files(files: Vec<File>) -> Result<Self, Error> {
        let chart = Chart::from_files(files.clone()).map_err(corrupt)?;
        Ok(Self { chart, files: files.into_iter().map(|it| (it.name, it.data)).collect(), archive: None, folder: None })
    }

    pub fn name(&self) -> &str {
        &self.chart.metadata().name
    }

    /// The version that the chart came with.
    pub fn version(&self) -> &str {
        &self.chart.metadata().version
    }

    pub fn set_version(&mut self, version: &str) -> Result<(), Error> {
        let definition = self.files.get(DEFINITION).cloned().unwrap_or_default();
        let document = yaml::parse_json(DEFINITION, &definition).map_err(corrupt)?.into_iter().next();
        let mut fields = document.and_then(|(document, _)| document.as_object().cloned()).unwrap_or_default();
        fields.insert("version".into(), version.into());
        self.replace(DEFINITION.into(), yaml::to_string(&fields.into()).into());
        Ok(())
    }

    /// Replaces `values.yaml` with these files merged in order, and returns those that exist.
    ///
    /// The paths start at the root of `source` or, without one, at the chart's.
    pub fn merge_values(
        &mut self,
        paths: &[String],
        source: Option<&Tree>,
        ignore_missing: bool,
    ) -> Result<Vec<String>, Error> {
        let (mut merged, mut found) = (Values::default(), Vec::new());
        for path in paths {
            let content = TreePath::parse(path).ok().and_then(|path| match source {
                Some(source) => source.read(&path).optional().ok()?,
                // A packaged chart has its default values even without the file.
                None => self.files.get(path.as_str()).cloned().or((path.as_str() == VALUES).then(Bytes::new)),
            });
            match content {
                Some(content) => merged.merge(Values::parse(path, &content).map_err(corrupt)?),
                None if ignore_missing => continue,
                None => {
                    let root = if source.is_some() { "source" } else { "chart" };
                    let message = format!(
                        "there is no values file at {path:?}; give its path from the root of the {root}, \
                         or set spec.ignoreMissingValuesFiles"
                    );
                    return Err(Error::new(ErrorKind::NotFound, message));
                }
            }
            found.push(path.clone());
        }
        self.replace(VALUES.into(), yaml::to_string(&merged.to_json()).into());
        Ok(found)
    }

    pub(super) fn replace(&mut self, name: String, content: Bytes) {
        self.files.insert(name, content);
        self.archive = None;
    }

    /// The same files always give the same archive.
    pub fn package(self) -> Result<PackagedChart, Error> {
        let tree = |root: &TreePath| {
            let files = self.files.iter().map(|(name, content)| Ok((root.join(name)?, content.clone())));
            let files = files.collect::<Result<_, _>>().map_err(corrupt::<PathError>)?;
            assemble(files, &Limits::default(), |both| corrupt(format_args!("{both} is both a file and a directory")))
        };
        let artifact = Artifact { tree: Arc::new(tree(&TreePath::root())?) };
        if let Some(archive) = self.archive.clone() {
            return Ok(PackagedChart { artifact, archive, is_original: true });
        }
        let root = TreePath::parse(self.name()).ok().filter(|root| root.segments().count() == 1);
        let root = root.ok_or_else(|| corrupt(format_args!("{:?} cannot be a chart's name", self.name())))?;
        let mut archive = Vec::new();
        Artifact { tree: Arc::new(tree(&root)?) }.write_tarball(&mut archive)?;
        // What was added may have taken it past Helm's limits.
        Chart::from_archive(&archive).map_err(corrupt)?;
        Ok(PackagedChart { artifact, archive: Bytes::copy_from_slice(&archive), is_original: false })
    }
}

fn corrupt<T: ToString>(message: T) -> Error {
    Error::new(ErrorKind::Corrupt, message.to_string())
}
