//! What a HelmChart offers: a chart from a repository, from a folder that stands for one, or from a source's files.

use std::sync::Arc;

use bowline_api::{ChartSourceKind, HelmChartSpec, HelmRepositorySpec, ReconcileStrategy};
use bowline_expr::VersionRange;
use bowline_manifest::{Digest, ObjectId, Tree};
use bowline_source::{ChartDraft, Limits};
use serde_json::json;

use super::Visit;
use super::sources::{decode, fails};
use super::supply::{Supplied, Supply};
use crate::fetch::{ChartRequest, Login, Request};
use crate::{Problem, Unknown};

/// The HelmChart's own is not known, and shows only in the version of a chart with merged values.
const GENERATION: &str = "1";

enum DependencyError {
    Local(bowline_source::Error),
    Remote(Box<Problem>),
}

impl From<bowline_source::Error> for DependencyError {
    fn from(error: bowline_source::Error) -> Self {
        Self::Local(error)
    }
}

impl Visit<'_> {
    pub(super) fn chart(&self, id: &ObjectId, spec: &HelmChartSpec, depth: usize) -> Supplied {
        let source = spec.source_ref.id(&id.namespace);
        if spec.source_ref.kind != ChartSourceKind::HelmRepository {
            return self.chart_in_source(id, spec, &self.source(&source, depth + 1)?);
        }
        let repository = self.view.object(&source).map(|it| decode::<HelmRepositorySpec>(&it.object)).transpose()?;
        let mut wanted = ChartRequest::new("", &spec.chart, spec.version.as_deref().unwrap_or_default());
        let mut login = Login::new();
        if let Some(it) = &repository {
            (wanted.url, wanted.is_insecure, wanted.passes_credentials) = (&it.url, it.insecure, it.pass_credentials);
            login = self.login(&id.namespace, it.secret_ref.iter().chain(&it.cert_secret_ref).map(|it| &*it.name));
        }
        let found = self.chart_in_repository(&source, Some(&source), wanted, &login)?;
        self.derived(&found, &json!(["chart", spec.values_to_merge(), spec.ignore_missing_values_files]), || {
            finish(id, spec, draft_of(id, &found)?, None, None).map(|chart| chart.made_from([&found]))
        })
    }

    /// The chart's archive. `blamed` is the source that a problem is about.
    pub(super) fn chart_in_repository(
        &self,
        blamed: &ObjectId,
        repository: Option<&ObjectId>,
        wanted: ChartRequest<'_>,
        login: &Login,
    ) -> Supplied {
        match self.walk.walker.mapped(repository, Some(wanted.url)) {
            Some(place) => self.chart_in_folder(blamed, &self.place(place), wanted),
            None if wanted.url.is_empty() => Err(Unknown::Undeclared(blamed.clone()).into()),
            None => self.download(blamed, &Request::Chart(wanted), login),
        }
    }

    /// The folder is the chart, or holds it as `NAME` or as `NAME-VERSION.tgz`.
    fn chart_in_folder(&self, id: &ObjectId, folder: &Arc<Supply>, wanted: ChartRequest<'_>) -> Supplied {
        let ChartRequest { name, version, .. } = wanted;
        self.derived(folder, &json!(["find", name, version]), || {
            let is_archive = |path: &&str| path.starts_with(&format!("{name}-")) && path.ends_with(".tgz");
            let archives = folder.tree.iter().map(|(path, _)| path.as_str()).filter(is_archive);
            let drafts = archives.chain([name, ""]).filter_map(|path| ChartDraft::from_source(&folder.tree, path).ok());
            let mut drafts: Vec<_> = drafts.filter(|draft| draft.name() == name).collect();
            let range = VersionRange::parse(if version.is_empty() { "*" } else { version }).ok();
            let versions = || drafts.iter().map(ChartDraft::version);
            let best = range.and_then(|range| versions().position(|it| range.newest(versions()).first() == Some(&it)));
            if drafts.is_empty() {
                let cause = format!("the folder that stands for {id} has no chart {name} {version}");
                return Err(Unknown::Unfetched(id.clone(), cause.trim_end().to_owned()).into());
            }
            let mut draft = drafts.swap_remove(best.unwrap_or(0));
            let found = draft.version().to_owned();
            self.add_dependencies(id, &mut draft, &folder.tree)?;
            let chart = packaged(id, draft, found.clone())?.made_from([folder]);
            let doubt = || format!("the mapped chart {name} has the version {found}, and {version} is asked for");
            Ok(if best.is_some() { chart } else { Supply::clone(&chart.with_doubt(doubt())) })
        })
    }

    fn chart_in_source(&self, id: &ObjectId, spec: &HelmChartSpec, source: &Arc<Supply>) -> Supplied {
        let by_revision = spec.reconcile_strategy == Some(ReconcileStrategy::Revision);
        let hash = source.revision.as_deref().and_then(|it| it.rsplit(':').next()).filter(|_| by_revision);
        let chart = self.derived(source, &json!(["package", spec]), || {
            let mut draft = ChartDraft::from_source(&source.tree, &spec.chart).map_err(|error| fails(id, error))?;
            self.add_dependencies(id, &mut draft, &source.tree)?;
            let name = draft.name().to_owned();
            let chart = finish(id, spec, draft, Some(&source.tree), hash)?.made_from([source]);
            let recipe = Digest::of_json(&json!([spec, name, chart.revision]));
            Ok(Supply { recipe: Some(recipe).filter(|_| !by_revision), ..chart })
        })?;
        let held = self.walk.earlier.and_then(|earlier| earlier.supplies.get(id));
        Ok(match held.filter(|held| held.recipe.is_some() && held.recipe == chart.recipe && held.archive != chart.archive) {
            Some(held) => held.with_doubt(format!(
                "the files of {} change and its version does not, so the release keeps the old ones; raise the version, \
                 or set reconcileStrategy to Revision",
                spec.chart
            )),
            None => chart,
        })
    }

    fn add_dependencies(&self, id: &ObjectId, draft: &mut ChartDraft, source: &Tree) -> Result<(), Problem> {
        let added = draft.add_dependencies_by(source, &Limits::default(), |it| {
            let wanted = ChartRequest::new(&it.repository, &it.name, &it.version);
            let found = self.chart_in_repository(id, None, wanted, &Login::new());
            found.and_then(|found| draft_of(id, &found)).map_err(|problem| DependencyError::Remote(problem.into()))
        });
        added.map_err(|error| match error {
            DependencyError::Local(error) => fails(id, error),
            DependencyError::Remote(problem) => *problem,
        })
    }
}

fn draft_of(id: &ObjectId, found: &Supply) -> Result<ChartDraft, Problem> {
    ChartDraft::from_archive(found.archive.clone().unwrap_or_default()).map_err(|error| fails(id, error))
}

pub(super) fn unpacked(id: &ObjectId, found: &Arc<Supply>) -> Result<Supply, Problem> {
    let draft = draft_of(id, found)?;
    let version = draft.version().to_owned();
    Ok(packaged(id, draft, version)?.made_from([found]))
}

/// Values files are in `source`, or else in the chart.
fn finish(
    id: &ObjectId,
    spec: &HelmChartSpec,
    mut draft: ChartDraft,
    source: Option<&Tree>,
    hash: Option<&str>,
) -> Result<Supply, Problem> {
    let (version, values_files) = (spec.built_version(draft.version(), hash, GENERATION), spec.values_to_merge());
    if version != draft.version() {
        draft.set_version(&version).map_err(|error| fails(id, error))?;
    }
    if !values_files.is_empty() {
        draft
            .merge_values(&values_files, source, spec.ignore_missing_values_files)
            .map_err(|error| fails(id, error))?;
    }
    packaged(id, draft, version)
}

fn packaged(id: &ObjectId, draft: ChartDraft, version: String) -> Result<Supply, Problem> {
    let chart = draft.package().map_err(|error| fails(id, error))?;
    let supply = Supply::new(Digest::of(&chart.archive), chart.artifact.tree, Some(version));
    Ok(Supply { archive: Some(chart.archive), ..supply })
}
