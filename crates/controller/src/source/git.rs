//! From a GitRepository's spec to the files of its newest revision.

use std::time::Duration;

use bowline_api::{GitRepositorySpec, GitRepositoryStatus, GitTarget, LocalRef};
use bowline_manifest::Digest;
use bowline_source::{Artifact, Credentials, GitReference, GitSource};

use super::{Failure, Fetch, Fetched, Source, hash_of};

impl Source for GitRepositorySpec {
    const FAILED: &'static str = "GitOperationFailed";

    fn interval(&self) -> Option<Duration> {
        Some(self.interval.to_std())
    }

    fn origin(&self) -> Digest {
        let address = self.url.split_once("://").map_or(self.url.as_str(), |(_, rest)| rest);
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        let host = authority.rsplit('@').next().unwrap_or_default().to_lowercase();
        let (form, name) = match self.target() {
            GitTarget::Commit { commit, branch } => ("commit", format!("{commit} {}", branch.unwrap_or_default())),
            GitTarget::Name(name) => ("name", name.to_owned()),
            GitTarget::Tag(tag) => ("tag", tag.to_owned()),
            GitTarget::Semver(range) => ("semver", range.to_owned()),
            GitTarget::Branch(branch) => ("branch", branch.to_owned()),
        };
        Digest::of_parts([&host, path.trim_end_matches('/').trim_end_matches(".git"), form, &name])
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        self.secret_ref.iter().collect()
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        let reference = match &fetch.pinned {
            Some(revision) => GitReference::Commit { id: hash_of(revision).to_owned(), branch: None },
            None => reference(self),
        };
        let credentials = match &self.secret_ref {
            Some(secret) => Credentials::from_secret(&fetch.secret(secret, "spec.secretRef").await?)?,
            None => Credentials::default(),
        };
        let source = GitSource { url: self.url.clone(), reference, credentials, timeout: self.timeout() };
        let ignore = self.ignore.clone();
        let fetching = fetch.run(move |job| {
            let mut remote = job.fetcher.git(&source)?;
            let found = remote.resolve()?;
            if let Some(unchanged) = job.unchanged(&found.to_string()) {
                return Ok(unchanged);
            }
            let artifact = Artifact::build(remote.fetch(&found)?, ignore.as_deref())?;
            let status = GitRepositoryStatus { observed_ignore: ignore, ..GitRepositoryStatus::default() };
            Ok(Fetched::new(found.to_string(), artifact).observing(&status))
        });
        fetching.await
    }
}

fn reference(spec: &GitRepositorySpec) -> GitReference {
    match spec.target() {
        GitTarget::Commit { commit, branch } => {
            GitReference::Commit { id: commit.into(), branch: branch.map(Into::into) }
        }
        GitTarget::Name(name) => GitReference::Name(name.into()),
        GitTarget::Tag(tag) => GitReference::Tag(tag.into()),
        GitTarget::Semver(range) => GitReference::SemVer(range.into()),
        GitTarget::Branch(branch) => GitReference::Branch(branch.into()),
    }
}
