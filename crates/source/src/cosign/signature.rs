//! The two forms in which cosign stores a signature.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Digest;
use bytes::Bytes;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use serde::Deserialize;
use serde_json::{Value, json};
use sigstore_verify::types::{Bundle, DsseEnvelope, SignatureBytes};

const SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const CERTIFICATE: &str = "dev.sigstore.cosign/certificate";
const CHAIN: &str = "dev.sigstore.cosign/chain";
const LOG_ENTRY: &str = "dev.sigstore.cosign/bundle";

const KEYED: &str = "it was made with a key, not with a certificate";
const UNLOGGED: &str = "it carries no entry of a transparency log";

/// Nothing in it has been checked.
pub(super) struct Signature {
    pub(super) value: SignatureBytes,
    /// The bytes that were signed.
    pub(super) message: Bytes,
    /// The digests that the message vouches for.
    subjects: Vec<String>,
    evidence: Evidence,
}

/// Where the certificate and the log entry are. Checking by key needs neither, so they are read only on demand.
enum Evidence {
    Bundle(Value),
    Annotations(BTreeMap<String, String>),
}

impl Signature {
    /// A Sigstore bundle around an in-toto statement, as cosign 3 attaches it.
    pub(super) fn bundle(json: &[u8]) -> Result<Self, String> {
        let bundle: Value = serde_json::from_slice(json).map_err(malformed("its bundle"))?;
        let envelope = DsseEnvelope::deserialize(&bundle["dsseEnvelope"]).map_err(malformed("its envelope"))?;
        if envelope.payload_type != "application/vnd.in-toto+json" {
            return Err("its envelope holds no in-toto statement".to_owned());
        }
        let statement: Value =
            serde_json::from_slice(envelope.payload.as_bytes()).map_err(malformed("its statement"))?;
        let subjects = statement["subject"].as_array().into_iter().flatten();
        Ok(Self {
            subjects: subjects.filter_map(|it| Some(format!("sha256:{}", it["digest"]["sha256"].as_str()?))).collect(),
            message: envelope.pae().into(),
            value: envelope.signature.sig,
            evidence: Evidence::Bundle(bundle),
        })
    }

    /// One layer of the manifest under the `.sig` tag.
    pub(super) fn legacy(payload: Bytes, annotations: &BTreeMap<String, String>) -> Result<Self, String> {
        let value = annotations.get(SIGNATURE).ok_or("its layer has no signature annotation")?;
        let claim: Value = serde_json::from_slice(&payload).map_err(malformed("its payload"))?;
        let subject = claim["critical"]["image"]["docker-manifest-digest"].as_str();
        Ok(Self {
            value: SignatureBytes::new(STANDARD.decode(value.trim()).map_err(malformed("its signature"))?),
            subjects: subject.map(str::to_owned).into_iter().collect(),
            message: payload,
            evidence: Evidence::Annotations(annotations.clone()),
        })
    }

    pub(super) fn names(&self, digest: Digest) -> bool {
        self.subjects.contains(&digest.to_string())
    }

    /// The signature as a bundle with a certificate, and the digest of what that bundle signs.
    pub(super) fn certified(&self, artifact: Digest) -> Result<(Bundle, Digest), String> {
        let (bundle, signed) = match &self.evidence {
            Evidence::Bundle(bundle) if bundle["verificationMaterial"].get("publicKey").is_some() => {
                return Err(KEYED.to_owned());
            }
            Evidence::Bundle(bundle) if bundle["verificationMaterial"]["tlogEntries"][0].is_null() => {
                return Err(UNLOGGED.to_owned());
            }
            Evidence::Bundle(bundle) => (bundle.to_string(), artifact),
            Evidence::Annotations(annotations) => (self.as_bundle(annotations)?.to_string(), Digest::of(&self.message)),
        };
        Ok((Bundle::from_json(&bundle).map_err(malformed("its bundle"))?, signed))
    }

    /// The first version of the bundle format holds just what the annotations do: a promise of inclusion, and no proof.
    fn as_bundle(&self, annotations: &BTreeMap<String, String>) -> Result<Value, String> {
        let present = |name: &str| annotations.get(name).filter(|value| !value.is_empty());
        let pem = format!("{}\n{}", present(CERTIFICATE).ok_or(KEYED)?, present(CHAIN).map_or("", String::as_str));
        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes())
            .map(|der| der.map(|der| json!({"rawBytes": STANDARD.encode(der)})))
            .collect::<Result<Vec<_>, _>>()
            .map_err(malformed("its certificate"))?;
        let logged = present(LOG_ENTRY).ok_or(UNLOGGED)?;
        let logged: Value = serde_json::from_str(logged).map_err(malformed("its log entry"))?;
        let entry = &logged["Payload"];
        let log = hex::decode(entry["logID"].as_str().unwrap_or_default()).map_err(malformed("its log's id"))?;
        Ok(json!({
            "mediaType": "application/vnd.dev.sigstore.bundle+json;version=0.1",
            "messageSignature": {
                "messageDigest": {"algorithm": "SHA2_256", "digest": STANDARD.encode(Digest::of(&self.message))},
                "signature": self.value,
            },
            "verificationMaterial": {
                "x509CertificateChain": {"certificates": certificates},
                "tlogEntries": [{
                    "logIndex": entry["logIndex"].to_string(),
                    "logId": {"keyId": STANDARD.encode(log)},
                    "kindVersion": {"kind": "hashedrekord", "version": "0.0.1"},
                    "integratedTime": entry["integratedTime"].to_string(),
                    "inclusionPromise": {"signedEntryTimestamp": logged["SignedEntryTimestamp"]},
                    "canonicalizedBody": entry["body"],
                }],
            },
        }))
    }
}

fn malformed<E: std::fmt::Display>(what: &'static str) -> impl Fn(E) -> String {
    move |error| format!("{what} is malformed ({error})")
}
