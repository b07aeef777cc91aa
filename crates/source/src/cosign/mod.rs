//! Verifying cosign's signatures, with no request to anything but the registry.

mod policy;
mod signature;

use bowline_manifest::Digest;

pub use self::policy::CosignPolicy;
use self::signature::Signature;
use crate::oci::Descriptor;
use crate::{Error, ErrorKind, OciRemote};

const BUNDLE: &str = "application/vnd.dev.sigstore.bundle";

/// Enough for a bundle whose statement is a bill of materials.
const SIGNATURE_BYTES: u64 = 16 << 20;

/// Returns the signer of the first signature that passes, in either format.
pub(crate) fn verify(remote: &mut OciRemote<'_>, digest: Digest, policy: &CosignPolicy) -> Result<String, Error> {
    let mut search = Search { digest, policy, rejections: Vec::new(), fault: None };
    let mut referrers = search.fetched(remote.referrers(digest))?.unwrap_or_default();
    // Signers keep the list under a tag where the registry lacks the API, or lacked it at the time.
    referrers.extend(search.fetched(remote.attachment(digest, ""))?.flatten().into_iter().flat_map(|it| it.manifests));
    for referrer in referrers.iter().filter(|referrer| may_be_bundle(referrer)) {
        let bundle = search.fetched(bundle_of(remote, referrer))?.flatten();
        if let Some(signer) = bundle.and_then(|bundle| search.judge(Signature::bundle(&bundle))) {
            return Ok(signer);
        }
    }
    let attached = search.fetched(remote.attachment(digest, ".sig"))?.flatten();
    for layer in attached.iter().flat_map(|manifest| &manifest.layers) {
        let payload = search.fetched(remote.blob(layer, SIGNATURE_BYTES))?;
        if let Some(signer) = payload.and_then(|payload| search.judge(Signature::legacy(payload, &layer.annotations))) {
            return Ok(signer);
        }
    }
    Err(search.failure())
}

/// Clients that keep the fallback tag give the type of the empty configuration, or none.
fn may_be_bundle(referrer: &Descriptor) -> bool {
    let artifact_type = referrer.artifact_type.as_deref().unwrap_or_default();
    artifact_type.starts_with(BUNDLE) || matches!(artifact_type, "" | "application/vnd.oci.empty.v1+json")
}

fn bundle_of(remote: &mut OciRemote<'_>, referrer: &Descriptor) -> Result<Option<bytes::Bytes>, Error> {
    let manifest = remote.exact_manifest(referrer.digest()?)?;
    let layer = manifest.layers.iter().find(|layer| layer.media_type.starts_with(BUNDLE));
    layer.map(|layer| remote.blob(layer, SIGNATURE_BYTES)).transpose()
}

/// One bad or missing signature does not hide a good one beside it.
struct Search<'a> {
    digest: Digest,
    policy: &'a CosignPolicy,
    rejections: Vec<String>,
    /// The first download that failed.
    fault: Option<Error>,
}

impl Search<'_> {
    fn fetched<T>(&mut self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Connection) => Err(error),
            Err(error) => {
                self.fault.get_or_insert(error);
                Ok(None)
            }
        }
    }

    fn judge(&mut self, signature: Result<Signature, String>) -> Option<String> {
        const SHOWN: usize = 3;
        let verdict = signature.and_then(|signature| self.policy.check(&signature, self.digest));
        if let Err(cause) = &verdict
            && self.rejections.len() < SHOWN
            && !self.rejections.contains(cause)
        {
            self.rejections.push(cause.clone());
        }
        verdict.ok()
    }

    fn failure(self) -> Error {
        let digest = self.digest;
        let causes = self.rejections.join("; ");
        let message = match (causes.is_empty(), self.fault) {
            (true, None) => format!("{digest} has no signature; sign it with `cosign sign`"),
            (true, Some(fault)) => format!("no signature of {digest} was found; {fault}"),
            (false, None) => format!("no signature of {digest} passes: {causes}; sign it, or correct whom to trust"),
            (false, Some(fault)) => format!("no signature of {digest} passes: {causes}; besides, {fault}"),
        };
        Error::new(ErrorKind::Verification, message)
    }
}
