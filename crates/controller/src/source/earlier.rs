//! Fetching a revision that a source has left behind, for a unit that rolls back.

use std::sync::Arc;

use bowline_api::{
    BUCKET, GIT_REPOSITORY, GitRepositorySpec, HELM_CHART, HELM_REPOSITORY, HelmChartSpec, OCI_REPOSITORY,
    OciRepositorySpec, ServedKind,
};
use bowline_dialects::feed::Remote;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::history::Provenance;
use futures::future::BoxFuture;

use super::worker::usable_spec;
use super::{Failure, Offer, Snapshot, Source, feed, fetch, own_origin};
use crate::hub::{Errand, Hub};

type Found = Result<Arc<Snapshot>, Unavailable>;

pub(crate) struct Unavailable {
    pub(crate) cause: String,
    /// Another try would end the same way.
    pub(crate) is_final: bool,
}

impl Unavailable {
    pub(crate) fn for_good(cause: String) -> Self {
        Self { cause, is_final: true }
    }

    pub(crate) fn for_now(cause: String) -> Self {
        Self { cause, is_final: false }
    }
}

/// The files that `source` had. Its present address, credentials and signature checks apply.
pub(crate) fn earlier<'a>(hub: &'a Hub, source: &'a ObjectId, wanted: &'a Provenance) -> BoxFuture<'a, Found> {
    Box::pin(async move {
        // An index lists the earlier versions too.
        let is_index = source.is(HELM_REPOSITORY.group, HELM_REPOSITORY.kind);
        let offered = hub.offer(source).and_then(Offer::files);
        if let Some(offered) = offered.filter(|offered| is_index || offered.provenance() == *wanted) {
            return Ok(offered);
        }
        if let Some((errand, _)) = hub.errand(source) {
            return of_feed(hub, source, errand, wanted).await;
        }
        let resource = hub.resource(source).filter(|_| !is_index);
        let resource = resource.ok_or_else(|| Unavailable::for_now(format!("the source {source} has no artifact")))?;
        match ServedKind::of(source) {
            Some(&GIT_REPOSITORY) => of_resource::<GitRepositorySpec>(hub, &resource, wanted).await,
            Some(&OCI_REPOSITORY) => of_resource::<OciRepositorySpec>(hub, &resource, wanted).await,
            Some(&HELM_CHART) => check_chart(of_resource::<HelmChartSpec>(hub, &resource, wanted).await?, wanted),
            Some(&BUCKET) => Err(keeps_none(&format!("{source} is a Bucket, which"))),
            _ => Err(keeps_none(&format!("{source} is an {}, which", source.kind))),
        }
    })
}

async fn of_resource<S: Source>(hub: &Hub, resource: &Object, wanted: &Provenance) -> Found {
    let id = resource.id();
    let failed =
        |failure: Failure| Unavailable::for_now(format!("{id} cannot fetch {}: {}", wanted.revision, failure.message));
    let inputs = usable_spec::<S>(resource).map_err(failed)?.inputs(resource.namespace());
    fetch::earlier::<S>(hub, resource, of_inputs(hub, &inputs, wanted).await?, &wanted.revision).await.map_err(failed)
}

async fn of_feed(hub: &Hub, id: &ObjectId, errand: Errand, wanted: &Provenance) -> Found {
    let failed = |cause| Unavailable::for_now(format!("cannot fetch {}: {cause}", wanted.revision));
    match errand {
        Errand::Fetch(feed) => {
            of_inputs(hub, &[], wanted).await?;
            let found = feed::earlier(hub, id, &feed, &wanted.revision).await;
            let found = found.ok_or_else(|| keeps_none("an http download"))?.map_err(failed)?;
            if matches!(feed.remote, Remote::Chart { .. }) { check_chart(found, wanted) } else { Ok(found) }
        }
        Errand::Combine(inputs) => {
            let (origin, inputs) = (own_origin(id), of_inputs(hub, &inputs, wanted).await?);
            let combining = move || feed::combine(origin, inputs.into_iter().map(Offer::Files).collect());
            tokio::task::spawn_blocking(combining).await.unwrap_or_else(|crash| Err(crash.to_string())).map_err(failed)
        }
    }
}

async fn of_inputs(hub: &Hub, inputs: &[ObjectId], wanted: &Provenance) -> Result<Vec<Arc<Snapshot>>, Unavailable> {
    if inputs.len() != wanted.inputs.len() {
        let cause = format!("{} was made from other sources than the present ones", wanted.revision);
        return Err(Unavailable::for_good(cause));
    }
    let mut found = Vec::new();
    for (input, wanted) in inputs.iter().zip(&wanted.inputs) {
        found.push(earlier(hub, input, wanted).await?);
    }
    Ok(found)
}

/// A commit and a digest name one content. A chart's version can be published again.
fn check_chart(found: Arc<Snapshot>, wanted: &Provenance) -> Found {
    let cause = || format!("version {} of the chart is no longer the one that was deployed", wanted.revision);
    if found.edition.content == wanted.content { Ok(found) } else { Err(Unavailable::for_good(cause())) }
}

fn keeps_none(subject: &str) -> Unavailable {
    Unavailable::for_good(format!("{subject} keeps no earlier revision; put the earlier files back at the source"))
}
