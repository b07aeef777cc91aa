//! From a Bucket's spec to its objects as files.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::{BucketSpec, BucketStatus, LocalRef};
use bowline_manifest::{Digest, ObjectId};
use bowline_source::{BucketFiles, BucketSource, Transport};

use super::{Failure, Fetch, Fetched, Source, through};

impl Source for BucketSpec {
    const FAILED: &'static str = "BucketOperationFailed";

    fn interval(&self) -> Option<Duration> {
        Some(self.interval.to_std())
    }

    /// The revision covers only the objects taken, so sources that take different ones never agree on it.
    fn origin(&self, id: &ObjectId) -> Digest {
        let endpoint = self.endpoint.split('?').next().unwrap_or_default().trim_end_matches('/').to_lowercase();
        let selection = [&self.prefix, &self.ignore].map(|part| part.as_deref().unwrap_or_default());
        let origin = Digest::of_parts(["Bucket", &endpoint, &self.bucket_name].into_iter().chain(selection));
        through(self.proxy_secret_ref.as_ref(), id, origin)
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        let sts = self.sts.iter().flat_map(|sts| [&sts.secret_ref, &sts.cert_secret_ref]);
        [&self.secret_ref, &self.cert_secret_ref, &self.proxy_secret_ref].into_iter().chain(sts).flatten().collect()
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        let mut source = BucketSource { spec: self.clone(), ..BucketSource::default() };
        let mut route = Transport::default();
        if let Some(name) = &self.proxy_secret_ref {
            route = route.with_proxy(&fetch.secret(name, "spec.proxySecretRef").await?)?;
        }
        (source.transport, source.sts_transport) = (route.clone(), route);
        if let Some(name) = &self.secret_ref {
            source.secret = Some(fetch.secret(name, "spec.secretRef").await?);
        }
        if let Some(name) = &self.cert_secret_ref {
            source.transport = source.transport.with_certificates(&fetch.secret(name, "spec.certSecretRef").await?)?;
        }
        if let Some(name) = self.sts.as_ref().and_then(|sts| sts.secret_ref.as_ref()) {
            source.sts_secret = Some(fetch.secret(name, "spec.sts.secretRef").await?);
        }
        if let Some(name) = self.sts.as_ref().and_then(|sts| sts.cert_secret_ref.as_ref()) {
            let certificates = fetch.secret(name, "spec.sts.certSecretRef").await?;
            source.sts_transport = source.sts_transport.with_certificates(&certificates)?;
        }
        let fetching = fetch.run(move |job| {
            let files = job.fetcher.bucket(&source, job.memo::<BucketFiles>().as_deref())?;
            let status = BucketStatus { observed_ignore: source.spec.ignore, ..BucketStatus::default() };
            let fetched = Fetched::new(files.revision.to_string(), files.artifact.clone()).observing(&status);
            Ok(Fetched { memo: Some(Arc::new(files)), ..fetched })
        });
        fetching.await
    }
}
