//! Finding the files of a Helm chart.

use std::sync::Arc;

use bowline_manifest::{Diagnostic, EntryKind, Files, RemoteChart, Tree, TreePath};

use super::{Content, Scope, fetched};
use crate::Result;
use crate::state::Build;

const VALUES: &str = "values.yaml";

pub(crate) struct ChartFiles {
    /// `None` for the host's own files.
    tree: Option<Arc<Tree>>,
    pub(crate) directory: TreePath,
    pub(crate) label: Arc<str>,
    is_fetched: bool,
}

impl ChartFiles {
    pub(crate) fn files<'s>(&'s self, build: &Build<'s>) -> &'s dyn Files {
        self.tree.as_ref().map_or(build.host.files(), |tree| &**tree)
    }
}

impl Scope<'_> {
    /// The chart at `path`, or else the one that `remote` names.
    pub(crate) fn chart(&self, build: &mut Build<'_>, path: &str, remote: Option<&RemoteChart>) -> Result<ChartFiles> {
        let directory = self.resolve(path)?;
        let label = self.label(build, &directory);
        if self.stat(build, &directory)?.is_some_and(|entry| entry.kind == EntryKind::Directory) {
            let tree = self.remote.as_ref().map(|(_, tree)| tree.clone());
            return Ok(ChartFiles { tree, directory, label, is_fetched: false });
        }
        let missing = || Diagnostic::new(format!("there is no chart at {label}")).with_hint("add it, or give a repo");
        let remote = remote.ok_or_else(missing)?;
        let tree = fetched(&remote.repository, build.host.fetch_chart(remote))?;
        Ok(ChartFiles { tree: Some(tree), directory: TreePath::root(), label, is_fetched: true })
    }

    /// Kustomize reads the chart's own values like any file that a kustomization names, with the same restriction.
    pub(crate) fn default_values(&self, build: &mut Build<'_>, chart: &ChartFiles) -> Result<Content> {
        let path = chart.directory.join(VALUES).map_err(|error| Diagnostic::new(error.to_string()))?;
        if !chart.is_fetched {
            return self.read_path(build, &path);
        }
        let bytes = chart.files(build).read(&path).optional().map_err(Diagnostic::new)?;
        Ok(Content::file(format!("{}/{VALUES}", chart.label).into(), bytes.unwrap_or_default()))
    }
}
