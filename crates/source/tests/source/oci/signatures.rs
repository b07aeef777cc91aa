use bowline_source::{CosignPolicy, Error, ErrorKind, Fetcher};
use bowline_testbed::{Canned, CosignKey, Flaw, Registry, RegistrySettings, SignatureFormat, Sigstore};
use serde_json::json;

use super::{secret, source};
use crate::support::assert_fails;

const APP: &str = "team/app";

/// Stores a new manifest, and returns its digest.
fn artifact(registry: &Registry, name: &str) -> String {
    let stored = registry.put_manifest(APP, None, json!({"layers": [], "annotations": {"name": name}}));
    stored["digest"].as_str().unwrap().to_owned()
}

fn verify(registry: &Registry, digest: &str, policy: &CosignPolicy) -> Result<String, Error> {
    Fetcher::default().oci(&source(registry))?.verify(digest.parse().unwrap(), policy)
}

fn trusting(keys: &[(&str, &CosignKey)]) -> CosignPolicy {
    CosignPolicy::keys(&keys.iter().flat_map(|(name, key)| secret(name, &key.public_pem())).collect()).unwrap()
}

fn keyless(sigstore: &Sigstore, identities: &[(&str, &str)]) -> CosignPolicy {
    CosignPolicy::keyless(identities, Some(&secret("trusted_root.json", &sigstore.trusted_root()))).unwrap()
}

#[test]
fn what_cosign_signs_with_a_key_passes_only_for_that_key_and_digest() {
    let (registry, ours, theirs) = (Registry::start(), CosignKey::generate(), CosignKey::generate());
    let (strict, wide) = (trusting(&[("ours.pub", &ours)]), trusting(&[("a.pub", &ours), ("b.pub", &theirs)]));
    for (format, suffix) in [(SignatureFormat::Legacy, ".sig"), (SignatureFormat::Bundle, "")] {
        let (signed, other) = (artifact(&registry, suffix), artifact(&registry, &format!("other{suffix}")));
        assert_fails(verify(&registry, &signed, &strict), ErrorKind::Verification, "has no signature");
        theirs.sign(&registry, APP, &signed, format);
        assert_fails(verify(&registry, &signed, &strict), ErrorKind::Verification, "it was not made with ours.pub");
        assert_eq!(verify(&registry, &signed, &wide).unwrap(), "the key b.pub");
        ours.sign(&registry, APP, &signed, format);
        assert_eq!(verify(&registry, &signed, &strict).unwrap(), "the key ours.pub");
        let anyone = CosignPolicy::keyless(&[], None).unwrap();
        assert_fails(verify(&registry, &signed, &anyone), ErrorKind::Verification, "it was made with a key");

        // Whoever may push can attach a genuine signature to an artifact of their own.
        let tag = |digest: &str| format!("{}{suffix}", digest.replace(':', "-"));
        let attached = registry.read(&format!("{APP}/manifests/{}", tag(&signed)));
        registry.put_manifest(APP, Some(&tag(&other)), serde_json::from_slice(&attached).unwrap());
        assert_fails(verify(&registry, &other, &strict), ErrorKind::Verification, "it is about another artifact");
    }
}

#[test]
fn keys_of_other_kinds_pass_in_both_formats() {
    let registry = Registry::start();
    for algorithm in [&rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_RSA_SHA256, &rcgen::PKCS_ED25519] {
        let key = CosignKey::import(&rcgen::KeyPair::generate_for(algorithm).unwrap().serialize_pem());
        for format in SignatureFormat::ALL {
            let case = format!("{algorithm:?} {format:?}");
            let digest = artifact(&registry, &case);
            key.sign(&registry, APP, &digest, format);
            assert_eq!(verify(&registry, &digest, &trusting(&[("k.pub", &key)])), Ok("the key k.pub".into()), "{case}");
        }
    }
}

#[test]
fn a_bundle_is_found_through_the_referrers_api_and_a_fault_is_not_taken_for_no_signature() {
    let (registry, key) = (Registry::start(), CosignKey::generate());
    let (digest, policy) = (artifact(&registry, "a"), trusting(&[("cosign.pub", &key)]));
    registry.set(RegistrySettings { lists_referrers: true, ..Default::default() });
    key.sign(&registry, APP, &digest, SignatureFormat::Bundle);
    assert_eq!(verify(&registry, &digest, &policy).unwrap(), "the key cosign.pub");

    for part in ["/blobs/", "/referrers/"] {
        let canned = vec![Canned::new(part, 503, "")];
        registry.set(RegistrySettings { lists_referrers: true, canned, ..Default::default() });
        assert_fails(verify(&registry, &digest, &policy), ErrorKind::Verification, "the registry answered 503");
    }
    // This shows that cosign wrote no fallback tag.
    registry.set(RegistrySettings::default());
    assert_fails(verify(&registry, &digest, &policy), ErrorKind::Verification, "has no signature");
}

#[test]
fn a_keyless_signature_passes_only_for_its_identity_and_root() {
    let (registry, sigstore) = (Registry::start(), Sigstore::generate());
    let (issuer, subject) = (r"^https://issuer\.example$", r"^https://ci\.example/team/app/.*$");
    for format in SignatureFormat::ALL {
        let digest = artifact(&registry, &format!("{format:?}"));
        sigstore.sign(&registry, APP, &digest, format, None);
        sigstore.cosign_verify(&registry, APP, &digest, format).success();

        let check = |identities: &[_]| verify(&registry, &digest, &keyless(&sigstore, identities));
        for identities in [&[(issuer, subject)][..], &[("other", ""), ("issuer", "team/app")], &[]] {
            assert!(check(identities).unwrap().contains(Sigstore::SUBJECT), "{identities:?}");
        }
        for identities in [&[(issuer, "^team/app")][..], &[("other", subject), (issuer, "other")]] {
            assert_fails(check(identities), ErrorKind::Verification, "matches no trusted identity");
        }
        for foreign in [keyless(&Sigstore::generate(), &[]), CosignPolicy::keyless(&[], None).unwrap()] {
            assert_fails(verify(&registry, &digest, &foreign), ErrorKind::Verification, "unknown");
        }
    }
}

#[test]
fn each_flaw_in_a_keyless_signature_fails_it_as_it_does_in_cosign() {
    let (registry, sigstore) = (Registry::start(), Sigstore::generate());
    let policy = keyless(&sigstore, &[]);
    // The cause, and cosign's for each format.
    for (flaw, cause, cosign_causes) in [
        (Flaw::OtherArtifact, "it is about another artifact", ["digest in claim", "any digest in statement"]),
        (Flaw::OtherKey, "signature: ECDSA_P256_SHA256 signature invalid", ["invalid signature", "verify envelope"]),
        (Flaw::UnknownAuthority, "certificate chain is invalid", ["leaf certificate"; 2]),
        (Flaw::NotForCodeSigning, "RequiredEkuNotFound", ["leaf certificate"; 2]),
        (Flaw::NoSct, "no signed certificate timestamp", ["embedded SCT", "0 SCT entries"]),
        (Flaw::ForgedSct, "SCT signature verification failed", ["0 SCT entries"; 2]),
        (Flaw::NoLogEntry, "no entry of a transparency log", ["offline verification", "not enough verified log"]),
        (Flaw::ForgedLogEntry, "SET verification failed", ["verify SET", "not enough verified log"]),
        (Flaw::OtherLogEntry, "log entry does not match", ["does not match"; 2]),
        (Flaw::LoggedAfterExpiry, "certificate had expired", ["expired before", "outside certificate validity"]),
    ] {
        for (format, cosign_cause) in SignatureFormat::ALL.into_iter().zip(cosign_causes) {
            let digest = artifact(&registry, &format!("{flaw:?} {format:?}"));
            sigstore.sign(&registry, APP, &digest, format, Some(flaw));
            assert_fails(verify(&registry, &digest, &policy), ErrorKind::Verification, cause);
            let cosign = sigstore.cosign_verify(&registry, APP, &digest, format);
            assert!(cosign.code != Some(0) && cosign.stderr.contains(cosign_cause), "{flaw:?}: {cosign}");
        }
    }
}

#[test]
fn a_policy_that_cannot_be_used_says_why() {
    let kind = ErrorKind::Verification;
    assert_fails(CosignPolicy::keys(&secret("cosign.key", "")), kind, "no key whose name ends in .pub");
    assert_fails(CosignPolicy::keys(&secret("a.pub", "ssh-ed25519 AAAA")), kind, "\"a.pub\" is not");
    assert_fails(CosignPolicy::keyless(&[], Some(&secret("root.json", "{}"))), kind, "no key trusted_root.json");
    assert_fails(CosignPolicy::keyless(&[], Some(&secret("trusted_root.json", "{"))), kind, "cannot be used");
    assert_fails(CosignPolicy::keyless(&[("(", "")], None), kind, "\"(\" is not a regular expression");
}
