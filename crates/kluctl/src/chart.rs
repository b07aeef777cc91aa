//! `helm-chart.yaml`: where a chart comes from, and where it is kept once pulled.

use std::sync::Arc;

use bowline_manifest::yaml::record::records;
use bowline_manifest::{Diagnostic, Host, Position, RemoteChart, RemoteGit, Tree, TreePath};

use crate::repository::{Address, GitProject, without_credentials};
use crate::source::{Remote, Source, found, join};
use crate::{Result, document};

pub(crate) const PULLED_CHARTS: &str = ".helm-charts";

records! {
    struct ChartFile {
        chart: Option<ChartConfig> = "helmChart",
    }

    struct ChartConfig {
        repo: String = "repo",
        git: Option<GitProject> = "git",
        path: String = "path",
        name: String = "chartName",
        version: String = "chartVersion",
        _update_constraints: String = "updateConstraints",
        release_name: String = "releaseName",
        namespace: Option<String> = "namespace",
        output: Option<String> = "output",
        skip_crds: bool = "skipCRDs",
        _skip_update: bool = "skipUpdate",
        skip_pre_pull: bool = "skipPrePull",
    }
}

/// A chart that is not part of the project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChartSource {
    Repository(RemoteChart),
    Git { repository: RemoteGit, directory: TreePath },
}

/// A chart that a project keeps a copy of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChartPull {
    pub source: ChartSource,
    /// Where the copy belongs. Its siblings are other versions of the chart.
    pub directory: TreePath,
    pub position: Position,
}

pub(crate) fn is_named(file: &TreePath, stem: &str) -> bool {
    let name = file.file_name().to_lowercase();
    matches!(name.strip_prefix(stem), Some(".yaml" | ".yml"))
}

/// The charts that the `helm-chart.yaml` files below `project` want pre-pulled. The files are not templated.
pub fn charts_to_pull(host: &dyn Host, project: &TreePath) -> Result<Vec<ChartPull>> {
    let (own, store) = (Source::default(), join(project, PULLED_CHARTS)?);
    let mut pulls: Vec<ChartPull> = Vec::new();
    let files = own.walk(host, project, |directory| Ok(directory.file_name() != PULLED_CHARTS))?;
    for file in files.iter().filter(|file| is_named(file, "helm-chart")) {
        let config = ChartConfig::read(file.as_str(), &own.read(host, file)?)?;
        let position = config.at.clone().unwrap_or_else(|| Position::whole_file(file.as_str()));
        let located = |error: Diagnostic| error.at(position.clone());
        if let Some(source) = config.source().map_err(located)?.filter(|_| !config.skip_pre_pull) {
            let directory = source.pulled_directory(&store).map_err(located)?;
            if directory.as_str().contains('{') {
                let error = Diagnostic::new("a pre-pulled chart's repository, name and version cannot be templates");
                return Err(located(error.with_hint("write them out, or set skipPrePull")));
            }
            if pulls.iter().all(|pull| pull.directory != directory) {
                pulls.push(ChartPull { source, directory, position });
            }
        }
    }
    Ok(pulls)
}

impl ChartConfig {
    pub(crate) fn read(file: &str, bytes: &[u8]) -> Result<Self> {
        let missing = || Diagnostic::new("helmChart is missing").at(Position::whole_file(file));
        let config = document::read::<ChartFile>(file, bytes)?.chart.ok_or_else(missing)?;
        document::require(&config.release_name, "releaseName", &config.at)?;
        Ok(config)
    }

    /// `None` for a chart in the project.
    pub(crate) fn source(&self) -> Result<Option<ChartSource>> {
        let refuse = |value: &str, field: &str, chart: &str| match value {
            "" => Ok(()),
            _ => Err(Diagnostic::new(format!("{field} cannot be given for {chart}")).with_hint("remove it")),
        };
        match (self.repo.as_str(), &self.git, self.path.as_str()) {
            ("", None, "") => Err(Diagnostic::new("helmChart needs one of repo, path and git")),
            (repository, None, "") => {
                document::require(&self.version, "chartVersion", &None)?;
                let (repository, name) = if repository.starts_with("oci://") {
                    refuse(&self.name, "chartName", "a chart in an OCI registry")?;
                    repository.trim_end_matches('/').rsplit_once('/').unwrap_or_default()
                } else {
                    document::require(&self.name, "chartName", &None)?;
                    (repository, self.name.as_str())
                };
                let chart =
                    RemoteChart { repository: repository.into(), name: name.into(), version: self.version.clone() };
                Ok(Some(ChartSource::Repository(chart)))
            }
            ("", git, path) if git.is_none() || path.is_empty() => {
                refuse(&self.name, "chartName", "a chart in a directory")?;
                refuse(&self.version, "chartVersion", "a chart in a directory")?;
                if path.starts_with('/') {
                    return Err(Diagnostic::new("the chart's path is absolute").with_hint("give it from this file"));
                }
                let Some(GitProject(git)) = git else { return Ok(None) };
                let (repository, directory) =
                    (git.reference.in_repository(&git.url)?, join(&TreePath::root(), &git.directory)?);
                Ok(Some(ChartSource::Git { repository, directory }))
            }
            _ => Err(Diagnostic::new("helmChart has more than one of repo, path and git").with_hint("keep one")),
        }
    }
}

impl ChartSource {
    /// The chart's files, with `Chart.yaml` at the root.
    pub fn fetch(&self, host: &dyn Host) -> Result<Tree> {
        match self {
            Self::Repository(chart) => {
                let RemoteChart { repository, name, version } = chart;
                let failure =
                    format!("cannot fetch the chart {name} {version} from {}", without_credentials(repository));
                found(host.fetch_chart(chart), &failure).map(Arc::unwrap_or_clone)
            }
            Self::Git { repository, directory } => {
                let source = Remote::Git(repository.clone()).fetch(host)?;
                let files = source.walk(host, &source.directory(host, directory.clone())?, |_| Ok(true))?;
                let entry = |file: &TreePath| {
                    Ok((
                        join(&TreePath::root(), file.strip_prefix(directory).unwrap_or_default())?,
                        source.read(host, file)?,
                    ))
                };
                files.iter().map(entry).collect()
            }
        }
    }

    pub(crate) fn pulled_directory(&self, store: &TreePath) -> Result<TreePath> {
        let server = |address: &Address| {
            let port = address.port.map(|port| format!("_{port}")).unwrap_or_default();
            format!("{}{port}_{}", address.scheme, address.host)
        };
        let path = match self {
            Self::Repository(RemoteChart { repository, name, version }) => {
                let address = Address::parse(repository)?;
                let name = if address.scheme == "oci" { name.to_lowercase() } else { name.clone() };
                format!("{}/{}/{name}/{version}", server(&address), address.path.to_lowercase())
            }
            Self::Git { repository, directory } => {
                let address = Address::parse(&repository.url)?;
                let version = match repository.reference.as_deref() {
                    Some(name) if name.starts_with("refs/") => name,
                    Some(_) => "HEAD",
                    None => "unknown",
                };
                format!(
                    "git_{}/{}/{}/{version}",
                    server(&address),
                    address.git_path(),
                    directory.as_str().to_lowercase()
                )
            }
        };
        if path.split('/').any(|segment| segment == "..") {
            return Err(Diagnostic::new(format!("the chart's name or version leads outside {PULLED_CHARTS}")));
        }
        join(store, &path)
    }
}
