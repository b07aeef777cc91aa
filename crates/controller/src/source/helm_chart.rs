//! From a HelmChart's spec to a packaged chart.
//!
//! What it offers is the chart's files, with `Chart.yaml` at the root. Its URL serves them as a `.tgz`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::{FETCH_FAILED, SOURCE_VERIFIED};
use bowline_api::{
    ChartSourceKind, ChartVerification, ConditionStatus, HELM_REPOSITORY, HelmChartSpec, HelmChartStatus,
    HelmRepositorySpec, LocalRef, ReconcileStrategy, Spec,
};
use bowline_cluster::Query;
use bowline_manifest::{Digest, EntryKind, Files as _, ObjectId, Tree, TreePath};
use bowline_source::{ChartDraft, ChartRepository, CosignPolicy, ErrorKind, normal_repository_url};

use super::helm_repository::{access, index_of};
use super::worker::usable_spec;
use super::{Failure, Fetch, Fetched, Offer, Snapshot, Source, hash_of};

const SMALL_FOLDER_BYTES: usize = 1 << 20;
const BUILD_FAILED: &str = "BuildFailed";
pub(super) const OBSERVED_REVISION: &str = "observedSourceArtifactRevision";

impl Source for HelmChartSpec {
    const FAILED: &'static str = "ChartPullError";
    const NO_INPUT: (&'static str, &'static str) = (FETCH_FAILED, "NoSourceArtifact");

    fn interval(&self) -> Option<Duration> {
        Some(self.interval.to_std())
    }

    /// Its own, since its revision is a version that depends on its spec. Its input carries the origin that it shares.
    fn origin(&self, id: &ObjectId) -> Digest {
        let (source, version) = (&self.source_ref, self.version.as_deref().unwrap_or_default());
        Digest::of_parts([id.to_string().as_str(), source.kind.as_str(), &source.name, &self.chart, version])
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        self.verify.iter().flat_map(|verify| &verify.secret_ref).collect()
    }

    fn inputs(&self, namespace: &str) -> Vec<ObjectId> {
        vec![self.source_ref.id(namespace)]
    }

    fn file_name(&self, revision: &str) -> String {
        let name = self.chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default().trim_end_matches(".tgz");
        let file = format!("{}-{revision}.tgz", if matches!(name, "" | ".") { "chart" } else { name });
        file.replace(|character: char| !character.is_ascii_alphanumeric() && !"+-._".contains(character), "_")
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        let source = fetch.inputs.first().cloned().ok_or_else(|| Failure::new("its source has no artifact"))?;
        let build = Build::new(self, fetch);
        let mut fetched = match self.source_ref.kind {
            ChartSourceKind::HelmRepository => pull(build, &source, fetch).await?,
            ChartSourceKind::GitRepository | ChartSourceKind::Bucket => package(build, &source, fetch).await?,
        };
        if !source.edition.revision.is_empty() {
            fetched.observed.insert(OBSERVED_REVISION.into(), source.edition.revision.as_str().into());
        }
        Ok(fetched)
    }
}

/// Tells whether a chart would come out as the last one did.
struct Identity {
    chart: Digest,
    /// Of the spec and the files in the source, where the same ones are sure to give the same `chart`.
    origin: Option<Digest>,
}

/// What both ways to a chart share.
struct Build {
    spec: HelmChartSpec,
    /// Empty if the chart keeps its own values.
    values_files: Vec<String>,
    generation: String,
    earlier: Option<Fetched>,
}

impl Build {
    fn new(spec: &HelmChartSpec, fetch: &Fetch<'_>) -> Self {
        let values_files = spec.values_to_merge();
        // Suspending raised the generation, so the one to restore is the one in the version.
        let pinned = fetch.pinned.as_ref().and_then(|version| version.rsplit(['+', '.']).next());
        let generation = pinned.map_or_else(|| fetch.resource.generation().unwrap_or(0).to_string(), str::to_owned);
        Self { spec: spec.clone(), values_files, generation, earlier: fetch.held().cloned() }
    }

    fn identity(&self, name: &str, version: &str, more: impl IntoIterator<Item = Digest>) -> Identity {
        let chart = Digest::of_parts(more.into_iter().chain([Digest::of_parts([&self.generation, name, version])]));
        Identity { chart, origin: None }
    }

    /// The last result, if its identity passes the test.
    fn unchanged(&self, is_same: impl Fn(&Identity) -> bool) -> Option<Fetched> {
        self.earlier.clone().filter(|earlier| earlier.memo().is_some_and(|it| is_same(&it)))
    }

    /// `stated` is the version that the chart was found under. Values files are in `source`, or else in the chart.
    fn finish(
        &self,
        mut draft: ChartDraft,
        [stated, version]: [&str; 2],
        source: Option<&Tree>,
        identity: Identity,
    ) -> Result<Fetched, Failure> {
        if version != stated {
            draft.set_version(version).map_err(unbuilt("MetadataPatchError"))?;
        }
        let mut merged = Vec::new();
        if !self.values_files.is_empty() {
            let merging = draft.merge_values(&self.values_files, source, self.spec.ignore_missing_values_files);
            merged = merging.map_err(unbuilt("ValuesFilesError"))?;
        }
        let name = draft.name().to_owned();
        let chart = draft.package().map_err(unbuilt("ChartPackageError"))?;
        let (reason, verb) =
            if chart.is_original { ("ChartPullSucceeded", "pulled") } else { ("ChartPackageSucceeded", "packaged") };
        let mut message = format!("{verb} '{name}' chart with version '{version}'");
        message.extend((!merged.is_empty()).then(|| format!(" and merged values files [{}]", merged.join(" "))));
        let status = HelmChartStatus {
            observed_chart_name: Some(name),
            observed_values_files: if self.spec.ignore_missing_values_files { merged } else { Vec::new() },
            ..HelmChartStatus::default()
        };
        Ok(Fetched {
            verbatim: Some(chart.archive),
            verdict: Some((reason, message)),
            memo: Some(Arc::new(identity)),
            ..Fetched::new(version.to_owned(), chart.artifact).observing(&status)
        })
    }
}

async fn pull(build: Build, source: &Snapshot, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
    let id = build.spec.source_ref.id(fetch.resource.namespace());
    let unavailable = |cause: &str| Failure::new(format!("the source {id} {cause}")).because("NoSourceArtifact");
    let resource = fetch.hub.resource(&id).ok_or_else(|| unavailable("was not found"))?;
    let spec =
        usable_spec::<HelmRepositorySpec>(&resource).map_err(|it| unavailable(&format!("fails: {}", it.message)))?;
    let mut repository = access(&spec, fetch).await?;
    if !spec.is_registry() {
        repository.index = Some(index_of(&id, &spec, source).ok_or_else(|| unavailable("has no index for its URL"))?);
    }
    let policy = match &build.spec.verify {
        Some(verify) => Some(policy(verify, fetch).await.map_err(unverified)?),
        None => None,
    };
    let wanted = match fetch.pinned.as_deref() {
        Some(version) if build.values_files.is_empty() => version,
        Some(version) => version.split('+').next().unwrap_or_default(),
        None => build.spec.version.as_deref().unwrap_or_default(),
    };
    let wanted = wanted.to_owned();
    let pulling = fetch.run(move |job| {
        let found = job.fetcher.find_chart(&repository, &build.spec.chart, &wanted);
        let mut found = found.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidReference => Failure::from(error).because("InvalidChartReference"),
            _ => error.into(),
        })?;
        let (stated, version) =
            (found.version.clone(), build.spec.built_version(&found.version, None, &build.generation));
        let fingerprints = policy.iter().map(|(_, keys)| *keys).chain([found.fingerprint]);
        let identity = build.identity(&build.spec.chart, &version, fingerprints);
        if let Some(unchanged) = build.unchanged(|it| it.chart == identity.chart) {
            return Ok(unchanged);
        }
        let signer = policy.map(|(policy, _)| found.verify(&policy)).transpose().map_err(unverified)?;
        let draft = ChartDraft::from_archive(found.download()?)?;
        let mut fetched = build.finish(draft, [&stated, &version], None, identity)?;
        let message = signer.map(|signer| format!("verified signature of version {stated}, made by {signer}"));
        fetched.conditions.extend(message.map(|message| (SOURCE_VERIFIED, message)));
        Ok(fetched)
    });
    pulling.await
}

async fn package(build: Build, source: &Snapshot, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
    let (tree, path) = (source.artifact.tree.clone(), build.spec.chart.clone());
    let by_revision = build.spec.reconcile_strategy == Some(ReconcileStrategy::Revision);
    // A commit leaves most charts of a repository as they were, and those need no thread and no parsing.
    let origin = if by_revision { None } else { digest_of_small_folder(&tree, &path) };
    let origin = origin.map(|files| Digest::of_parts([files, Digest::of(&build.generation)]));
    if let Some(unchanged) = build.unchanged(|it| origin.is_some() && it.origin == origin) {
        return Ok(unchanged);
    }
    let loading = fetch.run(move |_| Ok(ChartDraft::from_source(&tree, &path)));
    let mut draft = loading.await?.map_err(|error| Failure::from(error).because("InvalidChartReference"))?;
    let hash = hash_of(&source.edition.revision);
    let stated = draft.version().to_owned();
    let version = build.spec.built_version(&stated, by_revision.then_some(hash), &build.generation);
    let identity = build.identity(draft.name(), &version, by_revision.then_some(source.edition.content));
    let identity = Identity { origin, ..identity };
    if let Some(unchanged) = build.unchanged(|it| it.chart == identity.chart) {
        return Ok(Fetched { memo: Some(Arc::new(identity)), ..unchanged });
    }
    let known = known_repositories(&draft, fetch).await?;
    let tree = source.artifact.tree.clone();
    let packaging = fetch.run(move |job| {
        draft.add_dependencies(&job.fetcher, &tree, known).map_err(unbuilt("DependencyBuildError"))?;
        build.finish(draft, [&stated, &version], Some(&tree), identity)
    });
    packaging.await
}

/// `None` if it is not a plain folder, or is too large to read without a thread.
fn digest_of_small_folder(tree: &Tree, path: &str) -> Option<Digest> {
    let (mut folders, mut files, mut room) = (vec![TreePath::parse(path).ok()?], Vec::new(), SMALL_FOLDER_BYTES);
    while let Some(folder) = folders.pop() {
        for entry in tree.list(&folder).optional().ok()?? {
            if entry.kind == EntryKind::Directory {
                folders.push(entry.path);
                continue;
            }
            let content = tree.read(&entry.path).optional().ok()??;
            room = room.checked_sub(content.len() + entry.path.as_str().len())?;
            files.push(Digest::of_parts([entry.path.as_str().as_bytes(), &content]));
        }
    }
    Some(Digest::of_parts(files))
}

/// A HelmRepository in the chart's namespace lends its credentials and its index to the dependencies with its URL.
async fn known_repositories(
    draft: &ChartDraft,
    fetch: &mut Fetch<'_>,
) -> Result<BTreeMap<String, ChartRepository>, Failure> {
    let (mut wanted, mut known) = (draft.dependency_repositories(), BTreeMap::new());
    if wanted.is_empty() {
        return Ok(known);
    }
    let query = Query::new(HELM_REPOSITORY.group_kind()).namespace(fetch.resource.namespace());
    let listed = fetch.hub.engine.cluster().list(&query).await;
    for resource in listed.map_err(|error| Failure::new(format!("cannot list the HelmRepositories: {error}")))? {
        let Ok(spec) = HelmRepositorySpec::decode(&resource) else { continue };
        if let Some(url) = wanted.take(normal_repository_url(&spec.url)) {
            let failed = |it: Failure| Failure { message: format!("{}: {}", resource.id(), it.message), ..it };
            let spec = usable_spec::<HelmRepositorySpec>(&resource).map_err(failed)?;
            let id = resource.id();
            let index = fetch.hub.offer(&id).and_then(Offer::files).and_then(|it| index_of(&id, &spec, &it));
            known.insert(url, ChartRepository { index, ..access(&spec, fetch).await.map_err(failed)? });
        }
    }
    Ok(known)
}

/// With a digest of the keys, which take precedence over identities as in Flux.
async fn policy(verify: &ChartVerification, fetch: &mut Fetch<'_>) -> Result<(CosignPolicy, Digest), Failure> {
    let identities: Vec<_> = verify.match_oidc_identity.iter().map(|it| (&*it.issuer, &*it.subject)).collect();
    let Some(secret) = &verify.secret_ref else {
        return Ok((CosignPolicy::keyless(&identities, None)?, Digest::of("")));
    };
    let keys = fetch.secret(secret, "spec.verify.secretRef").await?;
    Ok((CosignPolicy::keys(&keys)?, Digest::of_parts(keys.iter().flat_map(|(name, key)| [name.as_bytes(), key]))))
}

fn unverified(failure: impl Into<Failure>) -> Failure {
    failure.into().because("ChartVerificationError").shown_as(SOURCE_VERIFIED, ConditionStatus::False)
}

fn unbuilt(reason: &'static str) -> impl Fn(bowline_source::Error) -> Failure {
    move |error| Failure::new(error).because(reason).shown_as(BUILD_FAILED, ConditionStatus::True)
}
