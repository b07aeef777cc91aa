//! From a HelmRepository's spec to its index, which all its charts share.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::reason::SUCCEEDED;
use bowline_api::{HelmRepositorySpec, LocalRef};
use bowline_manifest::{Digest, ObjectId};
use bowline_source::{Artifact, ChartIndex, ChartRepository, ErrorKind, Transport, normal_repository_url};

use super::failure::Outlook;
use super::{Failure, Fetch, Fetched, Snapshot, Source, hash_of};

impl Source for HelmRepositorySpec {
    const FAILED: &'static str = "Failed";

    fn interval(&self) -> Option<Duration> {
        (!self.is_registry()).then(|| self.interval().to_std())
    }

    /// Its own, since a server may make up an index for each request.
    fn origin(&self, id: &ObjectId) -> Digest {
        let url = normal_repository_url(self.url.split('?').next().unwrap_or_default());
        Digest::of_parts([id.to_string().as_str(), url])
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        self.secret_ref.iter().chain(&self.cert_secret_ref).collect()
    }

    fn file_name(&self, revision: &str) -> String {
        format!("index-{}.yaml", hash_of(revision))
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        let no_files = || Artifact { tree: Arc::default() };
        if self.is_registry() {
            check_scheme(self)?;
            let verdict = (SUCCEEDED, "a registry has no index; it is asked for each chart".to_owned());
            return Ok(Fetched { verdict: Some(verdict), ..Fetched::new(String::new(), no_files()) });
        }
        let repository = access(self, fetch).await?;
        let fetching = fetch.run(move |job| {
            let index = job.fetcher.chart_index(&ChartRepository { index: job.memo(), ..repository });
            let index = index.map_err(|error| match error.kind() {
                ErrorKind::Corrupt | ErrorKind::LimitExceeded => Failure::from(error).because("IndexationFailed"),
                _ => error.into(),
            })?;
            let revision = index.digest.to_string();
            let fetched = job.unchanged(&revision).unwrap_or_else(|| Fetched::new(revision, no_files()));
            Ok(Fetched { verbatim: Some(index.document()), memo: Some(index), ..fetched })
        });
        fetching.await
    }
}

fn check_scheme(spec: &HelmRepositorySpec) -> Result<(), Failure> {
    let advice = match (spec.is_registry(), spec.url.starts_with("oci://")) {
        (true, false) => "a HelmRepository of type oci needs a URL that starts with oci://",
        (false, true) => "an oci:// URL has no index; set spec.type to oci",
        _ => return Ok(()),
    };
    Err(Failure::new(advice).because("URLInvalid").with_outlook(Outlook::Stalled))
}

/// The repository with its credentials, and without its index.
pub(super) async fn access(spec: &HelmRepositorySpec, fetch: &mut Fetch<'_>) -> Result<ChartRepository, Failure> {
    check_scheme(spec)?;
    let mut repository = ChartRepository::anonymous(&spec.url, spec.timeout());
    (repository.pass_credentials, repository.insecure) = (spec.pass_credentials, spec.insecure);
    if let Some(name) = &spec.secret_ref {
        repository.secret = fetch.secret(name, "the HelmRepository's spec.secretRef").await?;
    }
    // Before there was certSecretRef, certificates went beside the password.
    repository.transport = Transport::default().with_certificates(&match &spec.cert_secret_ref {
        Some(name) => fetch.secret(name, "the HelmRepository's spec.certSecretRef").await?,
        None => repository.secret.clone(),
    })?;
    Ok(repository)
}

/// The index on offer, unless it is left over from another URL: that one's links must not get these credentials.
pub(super) fn index_of(id: &ObjectId, spec: &HelmRepositorySpec, offer: &Snapshot) -> Option<Arc<ChartIndex>> {
    offer.fetched.memo().filter(|_| offer.edition.origin == spec.origin(id))
}
