//! From a GitRepository's spec to the files of its newest revision.

mod verification;

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::SOURCE_VERIFIED;
use bowline_api::{
    GIT_REPOSITORY, GitInclude, GitProvider, GitRepositorySpec, GitRepositoryStatus, GitTarget, LocalRef,
};
use bowline_manifest::{Digest, ObjectId, Tree};
use bowline_source::{Artifact, Checkout, Credentials, GitReference, GitSource, Limits};
use serde::Deserialize as _;

use self::verification::Verification;
use super::failure::Outlook;
use super::fetch::Purpose;
use super::snapshot::Snapshot;
use super::{Failure, Fetch, Fetched, Source, hash_of, through};

impl Source for GitRepositorySpec {
    const FAILED: &'static str = "GitOperationFailed";

    fn interval(&self) -> Option<Duration> {
        Some(self.interval.to_std())
    }

    fn origin(&self, id: &ObjectId) -> Digest {
        through(self.proxy_secret_ref.as_ref(), id, origin(&self.url, &self.target()))
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        let keys = self.verify.as_ref().and_then(|verify| verify.secret_ref.as_ref());
        self.secret_ref.iter().chain(&self.proxy_secret_ref).chain(keys).collect()
    }

    fn inputs(&self, namespace: &str) -> Vec<ObjectId> {
        let id = |include: &GitInclude| GIT_REPOSITORY.id(namespace, &include.repository.name);
        self.include.iter().map(id).collect()
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        if let Some(local) = fetch.hub.local_files(&fetch.resource.id()) {
            let tree = with_includes(local.tree.clone(), &self.include, &fetch.inputs)?;
            return Ok(Fetched::new(local.revision.clone(), Artifact::build(tree, self.ignore.as_deref())?));
        }
        let credentials = credentials(self, fetch).await?;
        let verification = Verification::read(self, fetch).await?;
        let reference = match &fetch.pinned {
            Some(revision) => restoring(revision, self, verification.as_ref(), fetch)?,
            None => self.target().into(),
        };
        let source = GitSource { url: self.url.clone(), reference, credentials, timeout: self.timeout() };
        let (spec, inputs) = (self.clone(), fetch.inputs.clone());
        let fetching = fetch.run(move |job| {
            let mut remote = job.fetcher.git(&source)?;
            let found = remote.resolve()?;
            if let Some(unchanged) = job.unchanged(&found.to_string()) {
                return Ok(unchanged);
            }
            // This comes first, so that no submodule is fetched on the word of an unverified commit.
            let verified = verification.as_ref().map(|it| it.check(&mut remote, &found)).transpose()?;
            let checkout = Checkout { submodules: spec.recurse_submodules, sparse: spec.sparse_checkout.clone() };
            let tree = with_includes(remote.check_out(&found, &checkout)?, &spec.include, &inputs)?;
            let artifact = Artifact::build(tree, spec.ignore.as_deref())?;
            let mut fetched = Fetched::new(found.to_string(), artifact).observing(&GitRepositoryStatus {
                included_artifacts: inputs.iter().map(|input| input.record.clone()).collect(),
                observed_ignore: spec.ignore,
                observed_include: spec.include,
                observed_recurse_submodules: spec.recurse_submodules,
                observed_sparse_checkout: spec.sparse_checkout,
                source_verification_mode: verification.map(|it| it.mode().to_owned()),
                ..GitRepositoryStatus::default()
            });
            fetched.conditions.extend(verified.map(|message| (SOURCE_VERIFIED, message)));
            Ok(fetched)
        });
        fetching.await
    }
}

/// Equal for all spellings of a repository's address, Git's short form for SSH included.
pub(super) fn origin(url: &str, target: &GitTarget<'_>) -> Digest {
    let address = url.split_once("://").map_or_else(|| url.replacen(':', "/", 1), |(_, rest)| rest.to_owned());
    let (authority, path) = address.split_once('/').unwrap_or((&address, ""));
    let host = authority.rsplit('@').next().unwrap_or_default().to_lowercase();
    let (form, name) = match *target {
        GitTarget::Commit { commit, branch } => ("commit", format!("{commit} {}", branch.unwrap_or_default())),
        GitTarget::Name(name) => ("name", name.to_owned()),
        GitTarget::Tag(tag) => ("tag", tag.to_owned()),
        GitTarget::Semver(range) => ("semver", range.to_owned()),
        GitTarget::Branch(branch) => ("branch", branch.to_owned()),
    };
    Digest::of_parts([&host, path.trim_end_matches('/').trim_end_matches(".git"), form, &name])
}

async fn credentials(spec: &GitRepositorySpec, fetch: &mut Fetch<'_>) -> Result<Credentials, Failure> {
    let mut credentials = match &spec.secret_ref {
        Some(secret) => Credentials::from_secret(&fetch.secret(secret, "spec.secretRef").await?)?,
        None => Credentials::default(),
    };
    if let Some(secret) = &spec.proxy_secret_ref {
        let proxy = fetch.secret(secret, "spec.proxySecretRef").await?;
        let transport = credentials.transport().clone().with_proxy(&proxy)?;
        credentials = credentials.with_transport(transport);
    }
    let problem = match (spec.provider == Some(GitProvider::Github), credentials.is_github_app()) {
        (true, false) => "the provider github needs spec.secretRef to name a Secret with `githubAppID` and its key",
        (false, true) => "the Secret describes a GitHub App; set spec.provider to github",
        (true, true) if spec.url.starts_with("ssh://") => "a GitHub App cannot use SSH; use the https:// URL",
        _ => return Ok(credentials),
    };
    let outlook = if spec.secret_ref.is_some() { Outlook::MayPass } else { Outlook::Stalled };
    Err(Failure::new(problem).because("InvalidProviderConfiguration").with_outlook(outlook))
}

fn with_includes(tree: Tree, includes: &[GitInclude], inputs: &[Arc<Snapshot>]) -> Result<Tree, Failure> {
    includes.iter().zip(inputs).try_fold(tree, |tree, (include, input)| {
        let name = &include.repository.name;
        let (from, to) = (include.from_path.as_deref().unwrap_or_default(), include.to_path.as_ref().unwrap_or(name));
        bowline_source::include(&tree, &input.artifact.tree, from, to, &Limits::default()).map_err(|error| {
            Failure::new(format!("cannot include GitRepository {name}: {error}")).because("CopyFailure")
        })
    })
}

/// What to fetch to get back an earlier artifact.
fn restoring(
    revision: &str,
    spec: &GitRepositorySpec,
    verification: Option<&Verification>,
    fetch: &Fetch<'_>,
) -> Result<GitReference, Failure> {
    let status = GitRepositoryStatus::deserialize(&fetch.resource.json()["status"]).unwrap_or_default();
    let included = status.included_artifacts.iter().map(|artifact| &artifact.revision);
    if fetch.purpose == Purpose::Offer && !included.eq(fetch.inputs.iter().map(|input| &input.record.revision)) {
        return Err(Failure::new(format!(
            "it is suspended at {revision}, and what it includes has changed; resume it"
        )));
    }
    let tag = revision.rsplit_once('@').filter(|_| verification.is_some_and(Verification::needs_tag));
    Ok(match (tag, spec.target()) {
        (Some((name, _)), GitTarget::Name(_)) => GitReference::Name(name.to_owned()),
        (Some((name, _)), _) => GitReference::Tag(name.to_owned()),
        (None, _) => GitReference::Commit { id: hash_of(revision).to_owned(), branch: None },
    })
}
