//! A private Sigstore instance: the keys of a certificate authority and two logs, and what they would issue.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose, PublicKeyData as _, SanType, SigningKey as _,
    date_time_ymd,
};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{MANIFEST, Registry, SignatureFormat, digest_of};
use crate::{Output, Tool, scratch_folder};

const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const IN_TOTO: &str = "application/vnd.in-toto+json";
const ISSUER_EXTENSION: [u64; 9] = [1, 3, 6, 1, 4, 1, 57264, 1, 1];
const SCT_EXTENSION: [u64; 10] = [1, 3, 6, 1, 4, 1, 11129, 2, 4, 2];

/// Five past midnight on 1 January 2024. Certificates are valid for that day alone, so they have long expired.
const SIGNED_AT: u64 = 1_704_067_500;

/// One thing that is wrong with a keyless signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Everything is in order, but the signed message names another digest.
    OtherArtifact,
    /// The signature is not by the certificate's key, though it is logged.
    OtherKey,
    UnknownAuthority,
    NotForCodeSigning,
    NoSct,
    ForgedSct,
    NoLogEntry,
    ForgedLogEntry,
    /// The log entry is genuine, and of another signature of the same message.
    OtherLogEntry,
    LoggedAfterExpiry,
}

pub struct Sigstore {
    root: CertifiedIssuer<'static, KeyPair>,
    fulcio: CertifiedIssuer<'static, KeyPair>,
    certificate_log: KeyPair,
    rekor: KeyPair,
}

/// What Rekor returns for an entry.
struct Logged {
    body: String,
    time: u64,
    promise: String,
}

impl Sigstore {
    pub const ISSUER: &str = "https://issuer.example";
    pub const SUBJECT: &str = "https://ci.example/team/app/release.yaml@refs/tags/v1";

    pub fn generate() -> Self {
        let root = CertifiedIssuer::self_signed(authority("root"), key()).expect("make a root");
        let fulcio = CertifiedIssuer::signed_by(authority("fulcio"), key(), &root).expect("make an intermediate");
        Self { root, fulcio, certificate_log: key(), rekor: key() }
    }

    /// The content of `trusted_root.json`.
    pub fn trusted_root(&self) -> String {
        let valid = json!({"start": "2023-01-01T00:00:00Z"});
        let log = |key: &KeyPair, url: &str| {
            let details = "PKIX_ECDSA_P256_SHA_256";
            json!([{
                "baseUrl": url,
                "hashAlgorithm": "SHA2_256",
                "publicKey": {"rawBytes": base64(key.subject_public_key_info()), "keyDetails": details, "validFor": valid},
                "logId": {"keyId": base64(log_id(key))},
            }])
        };
        let chain = [&self.fulcio, &self.root].map(|authority| json!({"rawBytes": base64(authority.der())}));
        let root = json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "tlogs": log(&self.rekor, "https://rekor.invalid"),
            "ctlogs": log(&self.certificate_log, "https://ct.invalid"),
            "certificateAuthorities": [{
                "subject": {"organization": "testbed", "commonName": "root"},
                "uri": "https://fulcio.invalid",
                "certChain": {"certificates": chain},
                "validFor": valid,
            }],
        });
        root.to_string()
    }

    /// Attaches a keyless signature by [`Sigstore::SUBJECT`], in place of any other of its format.
    pub fn sign(
        &self,
        registry: &Registry,
        repository: &str,
        digest: &str,
        format: SignatureFormat,
        flaw: Option<Flaw>,
    ) {
        let named = if flaw == Some(Flaw::OtherArtifact) { digest_of(b"other") } else { digest.to_owned() };
        let tag = digest.replace(':', "-");
        match format {
            SignatureFormat::Legacy => {
                let layer = self.legacy_layer(registry, repository, &named, flaw);
                registry.put_manifest(repository, Some(&format!("{tag}.sig")), json!({"layers": [layer]}));
            }
            SignatureFormat::Bundle => {
                let layer = registry.put_blob(repository, BUNDLE, self.bundle(&named, flaw).to_string().as_bytes());
                let size = registry.read(&format!("{repository}/manifests/{digest}")).len();
                let subject = json!({"mediaType": MANIFEST, "digest": digest, "size": size});
                let manifest = json!({"artifactType": BUNDLE, "layers": [layer], "subject": subject});
                let mut referrer = registry.put_manifest(repository, None, manifest);
                referrer["artifactType"] = BUNDLE.into();
                let index = json!({"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": [referrer]});
                registry.put_manifest(repository, Some(&tag), index);
            }
        }
    }

    /// What real `cosign verify` makes of the signatures, offline and with this instance's root.
    pub fn cosign_verify(
        &self,
        registry: &Registry,
        repository: &str,
        digest: &str,
        format: SignatureFormat,
    ) -> Output {
        let folder = scratch_folder();
        let root = folder.path().join("trusted_root.json");
        fs::write(&root, self.trusted_root()).expect("write a trusted root");
        let mut cosign = registry.command(Tool::Cosign);
        cosign.args(["verify", "--offline", &format.flag(), "--trusted-root"]).arg(root);
        cosign.args(["--certificate-identity", Self::SUBJECT, "--certificate-oidc-issuer", Self::ISSUER]);
        Output::of(cosign.arg(registry.direct(&format!("{repository}@{digest}"))))
    }

    fn legacy_layer(&self, registry: &Registry, repository: &str, digest: &str, flaw: Option<Flaw>) -> Value {
        let payload = json!({
            "critical": {
                "identity": {"docker-reference": registry.direct(repository)},
                "image": {"docker-manifest-digest": digest},
                "type": "cosign container image signature",
            },
            "optional": null,
        });
        let payload = payload.to_string();
        let (certificate, signature, logged_signature) = self.certify_and_sign(payload.as_bytes(), flaw);
        let spec = json!({
            "data": {"hash": hash(payload.as_bytes())},
            "signature": {"content": logged_signature, "publicKey": {"content": base64(certificate.pem())}},
        });
        let Logged { body, time, promise } = self.log("hashedrekord", &spec, flaw);
        let entry =
            json!({"body": body, "integratedTime": time, "logIndex": 0, "logID": hex::encode(log_id(&self.rekor))});
        let media_type = "application/vnd.dev.cosign.simplesigning.v1+json";
        let mut layer = registry.put_blob(repository, media_type, payload.as_bytes());
        layer["annotations"] = json!({
            "dev.cosignproject.cosign/signature": signature,
            "dev.sigstore.cosign/certificate": certificate.pem(),
            "dev.sigstore.cosign/chain": self.fulcio.pem() + &self.root.pem(),
        });
        if flaw != Some(Flaw::NoLogEntry) {
            let bundle = json!({"SignedEntryTimestamp": promise, "Payload": entry});
            layer["annotations"]["dev.sigstore.cosign/bundle"] = bundle.to_string().into();
        }
        layer
    }

    fn bundle(&self, digest: &str, flaw: Option<Flaw>) -> Value {
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"digest": {"sha256": digest.trim_start_matches("sha256:")}, "annotations": {}}],
            "predicateType": "https://sigstore.dev/cosign/sign/v1",
            "predicate": {},
        });
        let statement = statement.to_string();
        let message = format!("DSSEv1 {} {IN_TOTO} {} {statement}", IN_TOTO.len(), statement.len());
        let (certificate, signature, logged_signature) = self.certify_and_sign(message.as_bytes(), flaw);
        let envelope =
            json!({"payload": base64(&statement), "payloadType": IN_TOTO, "signatures": [{"sig": signature}]});
        let spec = json!({
            "envelopeHash": hash(envelope.to_string().as_bytes()),
            "payloadHash": hash(statement.as_bytes()),
            "signatures": [{"signature": logged_signature, "verifier": base64(certificate.pem())}],
        });
        let Logged { body, time, promise } = self.log("dsse", &spec, flaw);
        // The log has this one entry, so its leaf is the root.
        let root = base64(Sha256::digest([vec![0], BASE64_STANDARD.decode(&body).expect("decode a body")].concat()));
        let note = format!("rekor.invalid - 1\n1\n{root}\n");
        let note_signature = base64([&log_id(&self.rekor)[..4], &sign(&self.rekor, note.as_bytes())].concat());
        let entry = json!({
            "logIndex": "0",
            "logId": {"keyId": base64(log_id(&self.rekor))},
            "kindVersion": {"kind": "dsse", "version": "0.0.1"},
            "integratedTime": time.to_string(),
            "inclusionPromise": {"signedEntryTimestamp": promise},
            "inclusionProof": {
                "logIndex": "0",
                "treeSize": "1",
                "rootHash": root,
                "checkpoint": {"envelope": format!("{note}\n\u{2014} rekor.invalid {note_signature}\n")},
            },
            "canonicalizedBody": body,
        });
        let entries = Vec::from_iter((flaw != Some(Flaw::NoLogEntry)).then_some(entry));
        let material = json!({"certificate": {"rawBytes": base64(certificate.der())}, "tlogEntries": entries});
        json!({"mediaType": BUNDLE, "dsseEnvelope": envelope, "verificationMaterial": material})
    }

    /// A new certificate, the signature to attach and the one to log.
    fn certify_and_sign(&self, message: &[u8], flaw: Option<Flaw>) -> (rcgen::Certificate, String, String) {
        let certified = key();
        let signer = if flaw == Some(Flaw::OtherKey) { &key() } else { &certified };
        let signature = base64(sign(signer, message));
        // ECDSA is randomised, so signing again gives another valid signature.
        let logged = if flaw == Some(Flaw::OtherLogEntry) { base64(sign(signer, message)) } else { signature.clone() };
        (self.certificate(&certified, flaw), signature, logged)
    }

    fn certificate(&self, subject_key: &KeyPair, flaw: Option<Flaw>) -> rcgen::Certificate {
        let fulcio = if flaw == Some(Flaw::UnknownAuthority) { &Self::generate().fulcio } else { &self.fulcio };
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.serial_number = Some(7.into());
        (params.not_before, params.not_after) = (date_time_ymd(2024, 1, 1), date_time_ymd(2024, 1, 2));
        params.subject_alt_names = vec![SanType::URI(Self::SUBJECT.try_into().expect("the subject is ASCII"))];
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![match flaw {
            Some(Flaw::NotForCodeSigning) => ExtendedKeyUsagePurpose::ServerAuth,
            _ => ExtendedKeyUsagePurpose::CodeSigning,
        }];
        params.use_authority_key_identifier_extension = true;
        params.custom_extensions = vec![CustomExtension::from_oid_content(&ISSUER_EXTENSION, Self::ISSUER.into())];
        let without_sct = params.signed_by(subject_key, fulcio).expect("issue a certificate");
        if flaw == Some(Flaw::NoSct) {
            return without_sct;
        }
        // Both the certificate and its signed part begin with a tag and a length of two bytes.
        let der = without_sct.der();
        let signed_part = &der[4..8 + usize::from(u16::from_be_bytes([der[6], der[7]]))];
        // RFC 6962, section 3.2.
        let time = (SIGNED_AT * 1000).to_be_bytes();
        let stamped =
            [&[0, 0], &time[..], &[0, 1], &log_id(fulcio.key()), &[0], &counted(signed_part), &[0, 0]].concat();
        let log = if flaw == Some(Flaw::ForgedSct) { &key() } else { &self.certificate_log };
        let sct =
            [&[0], &log_id(&self.certificate_log)[..], &time, &[0, 0, 4, 3], &counted(&sign(log, &stamped))].concat();
        let list = counted(&counted(&sct));
        let octet_string =
            [&[4, i8::try_from(list.len()).expect("one SCT is short").cast_unsigned()], &list[..]].concat();
        params.custom_extensions.push(CustomExtension::from_oid_content(&SCT_EXTENSION, octet_string));
        params.signed_by(subject_key, fulcio).expect("issue a certificate")
    }

    fn log(&self, kind: &str, spec: &Value, flaw: Option<Flaw>) -> Logged {
        let body = base64(json!({"apiVersion": "0.0.1", "kind": kind, "spec": spec}).to_string());
        let time = if flaw == Some(Flaw::LoggedAfterExpiry) { SIGNED_AT + 24 * 60 * 60 } else { SIGNED_AT };
        let promised =
            json!({"body": body, "integratedTime": time, "logID": hex::encode(log_id(&self.rekor)), "logIndex": 0});
        let rekor = if flaw == Some(Flaw::ForgedLogEntry) { &key() } else { &self.rekor };
        Logged { promise: base64(sign(rekor, promised.to_string().as_bytes())), body, time }
    }
}

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

fn key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("generate a key")
}

fn sign(key: &KeyPair, message: &[u8]) -> Vec<u8> {
    key.sign(message).expect("sign a message")
}

fn log_id(key: &KeyPair) -> [u8; 32] {
    Sha256::digest(key.subject_public_key_info()).into()
}

fn hash(bytes: &[u8]) -> Value {
    json!({"algorithm": "sha256", "value": hex::encode(Sha256::digest(bytes))})
}

/// The bytes after their count in two bytes, as TLS writes a vector.
fn counted(bytes: &[u8]) -> Vec<u8> {
    [&u16::try_from(bytes.len()).expect("the bytes are few").to_be_bytes(), bytes].concat()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}
