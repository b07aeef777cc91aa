//! `bowline plan --live`: the working tree against the cluster.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use bowline_api::{HELM_CHART, HELM_REPOSITORY, KustomizationSpec, Spec};
use bowline_cluster::Query;
use bowline_controller::preview::Supplier;
use bowline_dialects::flux;
use bowline_forecast::{Forecast, LocalSources, Location, Options, Revision, Root, Survey, Unit};
use bowline_manifest::{Object, TreePath};
use bowline_plan::{Lineage, Sample, UnitId};

use super::Args;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::kinds::KUSTOMIZATIONS;
use crate::live::Rehearsal;
use crate::output;
use crate::session::Session;
use crate::walk::{self, Walk};

/// A walk without the network says where to begin, which sources are this repository, and where objects are written.
pub(super) fn forecast(args: &Args, globals: &Globals) -> Result<Forecast> {
    if let Some(flag) = args.base.as_ref().map(|_| "--base").or(args.walk.in_place_of_cluster()) {
        bail!(Misuse(format!("{flag} does not go with --live, which asks the cluster")));
    }
    let walk = Walk::open(&args.path, Options { offline: true, ..args.walk.options(globals)? })?;
    let revision = walk.checkout.working_tree().map_err(walk::explain)?;
    let survey = walk.survey(&revision, None);
    let (mut forecast, passed_over) = (Forecast::default(), OnceLock::new());
    Session::run(globals, async |session| {
        let mut local = walk.walker.local_sources(&revision, &survey);
        let (roots, given) = begin(session, &walk.root, &survey, &mut local).await?;
        let finder = |supplier: Supplier<'_>| match supplier {
            Supplier::Resource(resource) if [HELM_REPOSITORY.kind, HELM_CHART.kind].contains(&resource.kind()) => {
                local.of_resource(resource).inspect(|_| drop(passed_over.set(resource.id()))).and(None)
            }
            Supplier::Resource(resource) => local.of_resource(resource),
            Supplier::Feed(feed) => local.of_feed(feed),
        };
        output::waiting(format_args!("running a dry run of {} and all below", Sample::of(&roots)));
        let rehearsal = Rehearsal {
            roots,
            given,
            files: BTreeMap::new(),
            finder: Some(&finder),
            follows: Some(|_| true),
            repairs_drift: false,
        };
        forecast = rehearsal.run(session).await?;
        Ok(())
    })?;
    if let Some(source) = passed_over.get() {
        bail!(Misuse(format!("--source is not implemented for {source} with --live, which fetches every chart")));
    }
    walk.warn_of_unused_mappings();
    add_locations(&mut forecast, &survey, &revision);
    Ok(forecast)
}

/// The first units, and the resources that stand in for the cluster's.
async fn begin(
    session: &Session,
    root: &Root,
    survey: &Survey,
    local: &mut LocalSources<'_>,
) -> Result<(Vec<UnitId>, Vec<Object>)> {
    let given: Vec<_> = survey.given().cloned().collect();
    let declared: Vec<_> = given.iter().map(Object::id).filter(|id| survey.units.contains_key(id)).collect();
    let stored = match (root, declared.first()) {
        (Root::Folder(_), Some(own)) => session.find_if_served(own).await?,
        (Root::Folder(folder), None) => Some(builder_of(session, local.path_of(folder), local).await?),
        (_, Some(_)) => None,
        (_, None) => bail!("the file declares no Kustomization, HelmRelease, KluctlDeployment or App"),
    };
    let Some(stored) = stored else { return Ok((declared, given)) };
    let source = source_of(session, &stored).await?;
    local.take_as_home(&source.with_context(|| format!("the source of {} does not exist", stored.id()))?);
    Ok((vec![stored.id()], Vec::new()))
}

fn lineage(kustomization: &Object) -> Option<Lineage> {
    Some(flux::lineage(kustomization.namespace(), &KustomizationSpec::decode(kustomization).ok()?))
}

async fn source_of(session: &Session, kustomization: &Object) -> Result<Option<Object>> {
    match lineage(kustomization) {
        Some(lineage) => session.find_if_served(&lineage.source).await,
        None => Ok(None),
    }
}

/// The cluster's Kustomization for a folder that does not declare its own.
async fn builder_of(session: &Session, path: &str, local: &LocalSources<'_>) -> Result<Object> {
    let all = session.list(&KUSTOMIZATIONS, |kind| Query::new(kind.api.group_kind())).await?;
    let mut builders = Vec::new();
    for unit in all.into_iter().map(|it| it.object).filter(|it| lineage(it).is_some_and(|it| it.path == path)) {
        let is_local = source_of(session, &unit).await?.is_some_and(|source| local.of_resource(&source).is_some());
        builders.push(((is_local, unit.namespace() == session.namespace), unit));
    }
    let best = builders.iter().map(|(rank, _)| *rank).max();
    builders.retain(|(rank, _)| Some(*rank) == best);
    let advice = "give a file with the Kustomization and its source as PATH";
    match &builders[..] {
        [(_, only)] => Ok(only.clone()),
        [] => bail!("no Kustomization in the cluster has the path ./{path}; {advice}"),
        several => bail!("{} all have the path ./{path}; {advice}", Sample::of(several.iter().map(|it| it.1.id()))),
    }
}

/// A preview names files as their source has them. The walk knows where the repository does.
fn add_locations(forecast: &mut Forecast, survey: &Survey, revision: &Revision) {
    for change in &mut forecast.changes {
        let written =
            |unit: &Unit| unit.locate_object(&unit.objects().iter().find(|it| it.id == change.object)?.object);
        let in_source = change.location.take().map(|location| Location {
            is_local: TreePath::parse(&location.file).is_ok_and(|file| revision.has(&file)),
            ..location
        });
        change.location = survey.units.get(&change.unit).and_then(written).or(in_source);
    }
    let declared_at = |id: &UnitId| survey.units.get(id)?.declared_at.clone();
    forecast.notices.iter_mut().for_each(|notice| notice.location = declared_at(&notice.subject));
    forecast.units.iter_mut().for_each(|unit| unit.location = declared_at(&unit.id));
}
