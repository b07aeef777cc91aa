//! Adds to an unpackaged chart the dependencies that its `charts/` lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bowline_helm::Dependency;
use bowline_manifest::Tree;

use super::index::range;
use super::{ChartDraft, ChartRepository};
use crate::limits::Budget;
use crate::{Error, ErrorKind, Fetcher, Limits};

/// For a repository that no resource describes.
const TIMEOUT: Duration = Duration::from_secs(60);

/// The form in which two URLs of one repository are equal.
pub fn normal_repository_url(url: &str) -> &str {
    url.trim().trim_end_matches('/')
}

impl ChartDraft {
    /// Those of the lock file, if there is one.
    fn missing_dependencies(&self) -> Vec<Dependency> {
        let declared = &self.chart.metadata().dependencies;
        let wanted = self.chart.lock().map_or(declared, |lock| &lock.dependencies);
        let is_vendored = |dependency: &Dependency| {
            // Only where one chart is wanted twice does the version tell which is there.
            let any_version = wanted.iter().filter(|other| other.name == dependency.name).count() == 1;
            self.chart.subcharts().iter().map(|chart| chart.metadata()).any(|chart| {
                let fits = any_version || accepts(dependency, &chart.version).unwrap_or(false);
                chart.name == dependency.alias || (chart.name == dependency.name && fits)
            })
        };
        wanted.iter().filter(|dependency| self.folder.is_some() && !is_vendored(dependency)).cloned().collect()
    }

    /// The repositories that [`ChartDraft::add_dependencies`] will ask, in the form of [`normal_repository_url`].
    pub fn dependency_repositories(&self) -> BTreeSet<String> {
        let remote = self.missing_dependencies().into_iter().filter(|dependency| is_remote(&dependency.repository));
        remote.map(|dependency| normal_repository_url(&dependency.repository).to_owned()).collect()
    }

    /// `source` is where the chart came from. A repository that `known` lacks is asked without credentials.
    pub fn add_dependencies(
        &mut self,
        fetcher: &Fetcher,
        source: &Tree,
        mut known: BTreeMap<String, ChartRepository>,
    ) -> Result<(), Error> {
        self.add_dependencies_by(source, &fetcher.limits, |dependency| {
            download(fetcher, dependency, &mut known).map_err(|error| blame(dependency, error))
        })
    }

    /// As `add_dependencies`, where `download` gets those that are in a repository.
    pub fn add_dependencies_by<E: From<Error>>(
        &mut self,
        source: &Tree,
        limits: &Limits,
        mut download: impl FnMut(&Dependency) -> Result<Self, E>,
    ) -> Result<(), E> {
        let mut budget = Budget::new(limits.unpacked_bytes, "bytes in its dependencies");
        let mut entries = Budget::new(limits.entries, "files in its dependencies");
        for dependency in self.missing_dependencies() {
            let subchart = match is_remote(&dependency.repository) {
                true => download(&dependency)?,
                false => self.load_local(source, &dependency).map_err(|error| blame(&dependency, error))?,
            };
            // Two aliases of one version share a folder, and two versions do not.
            let folder = format!("charts/{}-{}", subchart.name(), subchart.version());
            for (name, content) in subchart.files {
                budget.spend(content.len() as u64).and_then(|()| entries.spend(1))?;
                self.replace(format!("{folder}/{name}"), content);
            }
        }
        Ok(())
    }

    fn load_local(&self, source: &Tree, dependency: &Dependency) -> Result<Self, Error> {
        let path = match dependency.repository.strip_prefix("file://") {
            Some(path) => path.to_owned(),
            None if dependency.repository.is_empty() => format!("charts/{}", dependency.name),
            None => {
                let message = "its repository is the name of one on a workstation; give the URL in Chart.yaml";
                return Err(Error::new(ErrorKind::InvalidReference, message));
            }
        };
        let subchart = Self::from_source(source, &format!("{}/{path}", self.folder.clone().unwrap_or_default()))?;
        if accepts(dependency, subchart.version())? {
            return Ok(subchart);
        }
        let (found, wanted) = (subchart.version(), &dependency.version);
        let message = format!(
            "the chart at {path} has the version {found}, which is not in the range {wanted:?}; \
             correct Chart.yaml and run `helm dependency update`"
        );
        Err(Error::new(ErrorKind::NotFound, message))
    }
}

fn blame(dependency: &Dependency, error: Error) -> Error {
    error.map_message(|cause| format!("cannot add the dependency {}: {cause}", dependency.name))
}

fn is_remote(repository: &str) -> bool {
    ["https://", "http://", "oci://"].iter().any(|scheme| repository.starts_with(scheme))
}

fn accepts(dependency: &Dependency, version: &str) -> Result<bool, Error> {
    Ok(dependency.version == version || !range(&dependency.version)?.newest([version]).is_empty())
}

fn download(
    fetcher: &Fetcher,
    dependency: &Dependency,
    known: &mut BTreeMap<String, ChartRepository>,
) -> Result<ChartDraft, Error> {
    let url = normal_repository_url(&dependency.repository);
    let repository = known.entry(url.to_owned()).or_insert_with(|| ChartRepository::anonymous(url, TIMEOUT));
    if repository.index.is_none() && !repository.is_registry() {
        repository.index = Some(fetcher.chart_index(repository)?);
    }
    ChartDraft::from_archive(fetcher.find_chart(repository, &dependency.name, &dependency.version)?.download()?)
}
