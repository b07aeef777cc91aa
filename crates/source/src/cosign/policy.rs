//! Whose signatures count.

use std::collections::BTreeMap;

use bowline_manifest::Digest;
use regex::Regex;
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject as _;
use sigstore_verify::crypto::{KeyAlgorithm, SigningScheme, verify_signature};
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::{DerPublicKey, HashAlgorithm, Sha256Hash};
use sigstore_verify::{VerificationPolicy, Verifier};

use super::signature::Signature;
use crate::{Error, ErrorKind};

const TRUSTED_ROOT: &str = "trusted_root.json";

/// Whom to trust: some public keys, or the identities that a Sigstore instance certifies.
pub struct CosignPolicy(Trust);

enum Trust {
    Keys(Vec<Key>),
    Keyless { verifier: Box<Verifier>, identities: Vec<Identity> },
}

struct Key {
    name: String,
    der: DerPublicKey,
    schemes: Vec<SigningScheme>,
}

struct Identity {
    issuer: Regex,
    subject: Regex,
}

impl CosignPolicy {
    /// Trusts every `*.pub` in a Secret's decoded `data`. As in Flux, no transparency log is consulted.
    pub fn keys(data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        let files: Vec<_> = data.iter().filter(|(name, _)| name.ends_with(".pub")).collect();
        if files.is_empty() {
            return Err(invalid(
                "the Secret has no key whose name ends in .pub; add cosign's public key as cosign.pub",
            ));
        }
        let keys = files.into_iter().map(|(name, pem)| Key::parse(name, pem)).collect::<Result<_, _>>()?;
        Ok(Self(Trust::Keys(keys)))
    }

    /// Trusts certificates whose issuer and subject match one pair of regular expressions or, given none, all.
    /// As in Flux, the expressions are not anchored.
    ///
    /// `root` is the decoded `data` of a Secret with `trusted_root.json`. Without it, the root is that of Sigstore's
    /// public instance, as it was when this program was built.
    pub fn keyless(identities: &[(&str, &str)], root: Option<&BTreeMap<String, Vec<u8>>>) -> Result<Self, Error> {
        let advice = "make it with `cosign trusted-root create`";
        let json = match root.map(|data| data.get(TRUSTED_ROOT)) {
            None => SIGSTORE_PRODUCTION_TRUSTED_ROOT.into(),
            Some(Some(json)) => encoding_rs::UTF_8.decode(json).0,
            Some(None) => return Err(invalid(format!("the Secret has no key {TRUSTED_ROOT}; {advice}"))),
        };
        let unusable = |cause: String| invalid(format!("{TRUSTED_ROOT} cannot be used: {cause}; {advice}"));
        let root = TrustedRoot::from_json(&json).map_err(|error| unusable(causes(&error)))?;
        let verifier = Box::new(Verifier::new(&root).map_err(|error| unusable(causes(&error)))?);
        let identities = identities
            .iter()
            .map(|(issuer, subject)| Ok(Identity { issuer: pattern(issuer)?, subject: pattern(subject)? }))
            .collect::<Result<_, Error>>()?;
        Ok(Self(Trust::Keyless { verifier, identities }))
    }

    /// Returns the signer, or why the signature does not count.
    pub(super) fn check(&self, signature: &Signature, digest: Digest) -> Result<String, String> {
        if !signature.names(digest) {
            return Err("it is about another artifact".to_owned());
        }
        match &self.0 {
            Trust::Keys(keys) => match keys.iter().find(|key| key.made(signature)) {
                Some(key) => Ok(format!("the key {}", key.name)),
                None => {
                    let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();
                    Err(format!("it was not made with {}", names.join(" or ")))
                }
            },
            Trust::Keyless { verifier, identities } => {
                let (bundle, signed) = signature.certified(digest)?;
                let signed = Sha256Hash::try_from(signed.as_ref()).map_err(|error| causes(&error))?;
                let verified = verifier.verify(signed, &bundle, &VerificationPolicy::any_identity());
                let verified = verified.map_err(|error| causes(&error))?;
                let issuer = verified.issuer().unwrap_or_default();
                let subject = verified.identity().map_or("", |subject| subject.as_str());
                let signer = format!("the subject {subject:?} of the issuer {issuer:?}");
                let matches = |it: &Identity| it.issuer.is_match(issuer) && it.subject.is_match(subject);
                if identities.is_empty() || identities.iter().any(matches) {
                    Ok(signer)
                } else {
                    Err(format!("it is by {signer}, which matches no trusted identity"))
                }
            }
        }
    }
}

impl Key {
    fn parse(name: &str, pem: &[u8]) -> Result<Self, Error> {
        let der = SubjectPublicKeyInfoDer::from_pem_slice(encoding_rs::UTF_8.decode(pem).0.as_bytes()).ok();
        let der = der.map(|der| DerPublicKey::new(der.to_vec()));
        let (algorithm, der) =
            der.and_then(|der| Some((KeyAlgorithm::from_spki(&der).ok()?, der))).ok_or_else(|| {
                invalid(format!(
                    "the Secret's key {name:?} is not an ECDSA, RSA or Ed25519 public key in PEM format; \
                 put there what `cosign public-key` prints"
                ))
            })?;
        // cosign 2 hashes with SHA-256 whatever the key; cosign 3 chooses the hash by the key.
        let mut schemes = vec![algorithm.default_signing_scheme()];
        schemes.extend(algorithm.resolve_signing_scheme(HashAlgorithm::Sha2256));
        schemes.extend((algorithm == KeyAlgorithm::Ed25519).then_some(SigningScheme::Ed25519Ph));
        schemes.dedup();
        Ok(Self { name: name.to_owned(), der, schemes })
    }

    fn made(&self, signature: &Signature) -> bool {
        let verifies =
            |scheme: &SigningScheme| verify_signature(&self.der, &signature.message, &signature.value, *scheme);
        self.schemes.iter().any(|scheme| verifies(scheme).is_ok())
    }
}

fn pattern(text: &str) -> Result<Regex, Error> {
    Regex::new(text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default();
        invalid(format!("the identity {text:?} is not a regular expression ({cause}); correct it"))
    })
}

/// The library's errors keep their details in their sources.
fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let texts = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string);
    texts.reduce(|all, next| if all.contains(&next) { all } else { format!("{all}: {next}") }).unwrap_or_default()
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Verification, message)
}
