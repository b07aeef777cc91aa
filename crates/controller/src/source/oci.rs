//! From an OCIRepository's spec to the files of its newest artifact.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::SOURCE_VERIFIED;
use bowline_api::{
    ConditionStatus, LayerOperation, LocalRef, OciRepositorySpec, OciRepositoryStatus, OciTarget, OciVerification,
};
use bowline_manifest::{Digest, ObjectId};
use bowline_source::{
    Artifact, CosignPolicy, ErrorKind, OciAddress, OciReference, OciRemote, OciRevision, OciSource, RegistryLogin,
    Transport,
};

use super::{Failure, Fetch, Fetched, Source, hash_of, through};

/// A manifest may have megabytes of annotations, and a status that large could not be written.
const MAX_METADATA_BYTES: usize = 256 << 10;

impl Source for OciRepositorySpec {
    const FAILED: &'static str = "OCIArtifactPullFailed";

    fn interval(&self) -> Option<Duration> {
        Some(self.interval.to_std())
    }

    fn origin(&self, id: &ObjectId) -> Digest {
        let address = OciAddress::parse(&self.url).map(|address| address.to_string()).unwrap_or_default();
        through(self.proxy_secret_ref.as_ref(), id, origin(&address, self.target(), self.is_chart()))
    }

    fn secrets(&self) -> Vec<&LocalRef> {
        let trust = self.verify.iter().flat_map(|verify| [&verify.secret_ref, &verify.trusted_root_secret_ref]);
        [&self.secret_ref, &self.cert_secret_ref, &self.proxy_secret_ref].into_iter().chain(trust).flatten().collect()
    }

    fn file_name(&self, revision: &str) -> String {
        format!("sha256:{}.tar.gz", hash_of(revision))
    }

    async fn fetch(&self, fetch: &mut Fetch<'_>) -> Result<Fetched, Failure> {
        let address = OciAddress::parse(&self.url)?;
        let reference = match &fetch.pinned {
            Some(revision) => OciReference::digest(&format!("sha256:{}", hash_of(revision)))?,
            None => OciReference::of(self)?,
        };
        let source = OciSource {
            login: login(self, &address, fetch).await?,
            transport: transport(self, fetch).await?,
            address,
            insecure: self.insecure,
            timeout: self.timeout(),
        };
        let policy = match &self.verify {
            Some(verify) => Some(policy(verify, fetch).await.map_err(unverified)?),
            None => None,
        };
        let spec = self.clone();
        let fetching = fetch.run(move |job| {
            let mut remote = job.fetcher.oci(&source)?;
            let revision = remote.resolve(&reference)?;
            if let Some(unchanged) = job.unchanged(&revision.to_string()) {
                return Ok(unchanged);
            }
            // Nothing of the artifact is downloaded, let alone parsed, before it is verified.
            let signer =
                policy.map(|policy| remote.verify(revision.digest, &policy)).transpose().map_err(unverified)?;
            let mut fetched = pull(&spec, &mut remote, &revision)?;
            let message = signer.map(|signer| format!("verified signature of revision {revision}, made by {signer}"));
            fetched.conditions.extend(message.map(|message| (SOURCE_VERIFIED, message)));
            Ok(fetched)
        });
        fetching.await
    }
}

pub(super) fn origin(address: &str, target: OciTarget<'_>, is_chart: bool) -> Digest {
    let (form, name, filter) = match target {
        OciTarget::Digest(digest) => ("digest", digest, None),
        OciTarget::Semver { range, filter } if is_chart => ("chart version", range, filter),
        OciTarget::Semver { range, filter } => ("semver", range, filter),
        OciTarget::Tag(tag) => ("tag", tag, None),
    };
    Digest::of_parts(["oci", address, form, name, filter.unwrap_or_default()])
}

fn pull(spec: &OciRepositorySpec, remote: &mut OciRemote<'_>, revision: &OciRevision) -> Result<Fetched, Failure> {
    let unusable = |error| Failure::from(error).because("OCIArtifactLayerOperationFailed");
    let manifest = remote.manifest(revision.digest)?;
    if manifest.annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_METADATA_BYTES {
        let message = format!("the annotations of {revision} take more than {MAX_METADATA_BYTES} bytes; push fewer");
        return Err(Failure::new(message));
    }
    let selector = spec.layer_selector.clone().unwrap_or_default();
    let layer = remote.layer(&manifest, selector.media_type.as_deref()).map_err(|error| match error.kind() {
        ErrorKind::NotFound => unusable(error),
        _ => error.into(),
    })?;
    let tree = remote.unpack(&layer).map_err(unusable)?;
    let (artifact, verbatim) = match selector.operation {
        Some(LayerOperation::Copy) => (Artifact { tree: Arc::new(tree) }, Some(layer)),
        Some(LayerOperation::Extract) | None => (Artifact::build(tree, spec.ignore.as_deref())?, None),
    };
    let status = OciRepositoryStatus {
        observed_ignore: spec.ignore.clone(),
        observed_layer_selector: spec.layer_selector.clone(),
        ..OciRepositoryStatus::default()
    };
    let fetched = Fetched::new(revision.to_string(), artifact).observing(&status);
    Ok(Fetched { verbatim, metadata: manifest.annotations, ..fetched })
}

/// The first pull Secret that has an entry for the repository: the resource's own, then its ServiceAccount's.
async fn login(
    spec: &OciRepositorySpec,
    address: &OciAddress,
    fetch: &mut Fetch<'_>,
) -> Result<RegistryLogin, Failure> {
    let mut secrets: Vec<_> = spec.secret_ref.iter().map(|secret| (secret.clone(), "spec.secretRef")).collect();
    if let Some(account) = &spec.service_account_name {
        let listed = pull_secrets(account, fetch).await?;
        secrets.extend(listed.into_iter().map(|secret| (secret, "the ServiceAccount's imagePullSecrets")));
    }
    for (secret, field) in secrets {
        let found = RegistryLogin::from_secret(&fetch.secret(&secret, field).await?, address);
        if let Some(login) = found.map_err(|error| in_secret(&secret, error))? {
            return Ok(login);
        }
    }
    Ok(RegistryLogin::Anonymous)
}

async fn pull_secrets(account: &str, fetch: &Fetch<'_>) -> Result<Vec<LocalRef>, Failure> {
    let id = ObjectId::new("", "ServiceAccount", fetch.resource.namespace(), account);
    let fail = |cause: &str| Failure::new(format!("cannot read {id}: {cause}")).because("AuthenticationFailed");
    let account = fetch.hub.engine.cluster().get(&id).await.map_err(|error| fail(&error.to_string()))?;
    let account = account.ok_or_else(|| fail("it does not exist; create it, or correct spec.serviceAccountName"))?;
    let listed = account.json()["imagePullSecrets"].as_array().into_iter().flatten();
    Ok(listed.filter_map(|secret| Some(LocalRef { name: secret["name"].as_str()?.to_owned() })).collect())
}

async fn transport(spec: &OciRepositorySpec, fetch: &mut Fetch<'_>) -> Result<Transport, Failure> {
    let mut transport = Transport::default();
    if let Some(secret) = &spec.cert_secret_ref {
        let data = fetch.secret(secret, "spec.certSecretRef").await?;
        transport = transport.with_certificates(&data).map_err(|error| in_secret(secret, error))?;
    } else if spec.insecure {
        transport = transport.trusting_anyone();
    }
    if let Some(secret) = &spec.proxy_secret_ref {
        let data = fetch.secret(secret, "spec.proxySecretRef").await?;
        transport = transport.with_proxy(&data).map_err(|error| in_secret(secret, error))?;
    }
    Ok(transport)
}

/// As in Flux, keys take precedence over identities.
async fn policy(verify: &OciVerification, fetch: &mut Fetch<'_>) -> Result<CosignPolicy, Failure> {
    if let Some(secret) = &verify.secret_ref {
        let keys = fetch.secret(secret, "spec.verify.secretRef").await?;
        return CosignPolicy::keys(&keys).map_err(|error| in_secret(secret, error));
    }
    let root = match &verify.trusted_root_secret_ref {
        Some(secret) => Some(fetch.secret(secret, "spec.verify.trustedRootSecretRef").await?),
        None => None,
    };
    let identities: Vec<_> = verify.match_oidc_identity.iter().map(|it| (&*it.issuer, &*it.subject)).collect();
    Ok(CosignPolicy::keyless(&identities, root.as_ref())?)
}

fn in_secret(secret: &LocalRef, error: bowline_source::Error) -> Failure {
    Failure { message: format!("cannot use the Secret {}: {error}", secret.name), ..error.into() }
}

fn unverified(failure: impl Into<Failure>) -> Failure {
    failure.into().because("VerificationError").shown_as(SOURCE_VERIFIED, ConditionStatus::False)
}
