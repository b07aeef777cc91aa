//! OpenPGP signatures. The library does the mathematics; whether a key still counts is decided here.
//!
//! Keys are judged as they are now, not as they were when they signed: the signer chooses a signature's date.

use pgp::composed::{Deserializable as _, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{Signature, SignatureType, SubpacketData};
use pgp::types::{ExpirationDuration, KeyDetails, Tag, Timestamp};

use super::Unverified;

pub(super) fn read_keys(text: &str) -> Option<Vec<SignedPublicKey>> {
    let mut keys = Vec::new();
    for (start, _) in text.match_indices("-----BEGIN PGP PUBLIC KEY BLOCK-----") {
        let (block, _) = SignedPublicKey::from_string_many(text.get(start..)?).ok()?;
        keys.extend(block.collect::<Result<Vec<_>, _>>().ok()?);
    }
    (!keys.is_empty()).then_some(keys)
}

pub(super) fn verify(keys: &[SignedPublicKey], armor: &[u8], payload: &[u8]) -> Result<String, Unverified> {
    let (DetachedSignature { signature }, _) =
        DetachedSignature::from_armor_single(armor).map_err(|_| Unverified::Mismatch)?;
    if let Some(hash @ (HashAlgorithm::Md5 | HashAlgorithm::Ripemd160)) = signature.hash_alg() {
        return Err(Unverified::WeakHash(hash.to_string()));
    }
    let mut verdicts = Vec::new();
    for key in keys {
        if signature.verify(&key.primary_key, payload).is_ok() {
            verdicts.push(check_primary(key).map(|()| id_of(key)));
        }
        for subkey in key.public_subkeys.iter().filter(|subkey| signature.verify(&subkey.key, payload).is_ok()) {
            verdicts.push(check_subkey(key, subkey).map(|()| id_of(key)));
        }
    }
    // Of several copies of a key, one that is revoked overrules the rest, and one that was renewed counts.
    let decisive = verdicts.into_iter().min_by_key(|verdict| match verdict {
        Err(Unverified::RevokedKey(_)) => 0,
        Ok(_) => 1,
        Err(_) => 2,
    });
    let signer = decisive.unwrap_or_else(|| Err(why_none_matches(keys, &signature)))?;
    if has_lapsed(&signature) { Err(Unverified::ExpiredSignature) } else { Ok(signer) }
}

fn why_none_matches(keys: &[SignedPublicKey], signature: &Signature) -> Unverified {
    let (ids, fingerprints) = (signature.issuer_key_id(), signature.issuer_fingerprint());
    let named =
        |key: &dyn KeyDetails| ids.contains(&&key.legacy_key_id()) || fingerprints.contains(&&key.fingerprint());
    let issuer = fingerprints.first().map(ToString::to_string).or_else(|| ids.first().map(ToString::to_string));
    match issuer {
        Some(issuer) if !keys.iter().any(|key| named(key) || key.public_subkeys.iter().any(|sub| named(&sub.key))) => {
            Unverified::UnknownKey(issuer.to_uppercase())
        }
        _ => Unverified::Mismatch,
    }
}

fn check_primary(key: &SignedPublicKey) -> Result<(), Unverified> {
    let current = standing(key)?;
    // A key from before there were flags may do anything.
    let mut flags = current.config().into_iter().flat_map(|config| config.hashed_subpackets());
    let restricted = flags.any(|subpacket| matches!(subpacket.data, SubpacketData::KeyFlags(_)));
    if restricted && !current.key_flags().sign() { Err(Unverified::NotASigningKey(id_of(key))) } else { Ok(()) }
}

/// The self-signature that describes a primary key, provided that it is neither revoked nor expired.
fn standing(key: &SignedPublicKey) -> Result<&Signature, Unverified> {
    let (primary, details) = (&key.primary_key, &key.details);
    // A revocation by a designated third party cannot be checked without that party's key, so any one counts.
    if !details.revocation_signatures.is_empty() {
        return Err(Unverified::RevokedKey(id_of(key)));
    }
    let identities = details.users.iter().filter_map(|user| {
        newest(
            user.signatures.iter().filter(|found| found.verify_certification(primary, Tag::UserId, &user.id).is_ok()),
        )
    });
    let (revoked, identities): (Vec<_>, Vec<_>) =
        identities.partition(|found| found.typ() == Some(SignatureType::CertRevocation));
    let identity = identities.into_iter().max_by_key(|found| (found.is_primary(), created(found)));
    if identity.is_none() && !revoked.is_empty() {
        return Err(Unverified::RevokedKey(id_of(key)));
    }
    let direct = newest(details.direct_signatures.iter().filter(|found| found.verify_key(primary).is_ok()));
    if identity.into_iter().chain(direct).any(|found| has_expired(primary, found)) {
        return Err(Unverified::ExpiredKey(id_of(key)));
    }
    identity.or(direct).ok_or_else(|| Unverified::NotASigningKey(id_of(key)))
}

fn check_subkey(key: &SignedPublicKey, subkey: &SignedPublicSubKey) -> Result<(), Unverified> {
    standing(key)?;
    let (primary, id) = (&key.primary_key, id_of(&subkey.key));
    if subkey.signatures.iter().any(|found| found.typ() == Some(SignatureType::SubkeyRevocation)) {
        return Err(Unverified::RevokedKey(id));
    }
    // The subkey must sign back, or anyone could claim another's signatures by binding their key.
    let signs_back = |binding: &Signature| {
        binding.embedded_signature().is_some_and(|back| back.verify_primary_key_binding(&subkey.key, primary).is_ok())
    };
    match newest(subkey.signatures.iter().filter(|found| found.verify_subkey_binding(primary, &subkey.key).is_ok())) {
        Some(binding) if has_expired(&subkey.key, binding) => Err(Unverified::ExpiredKey(id)),
        Some(binding) if binding.key_flags().sign() && signs_back(binding) => Ok(()),
        _ => Err(Unverified::NotASigningKey(id)),
    }
}

fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|found| (created(found), found.typ() == Some(SignatureType::CertRevocation)))
}

fn created(signature: &Signature) -> u32 {
    signature.created().map_or(0, Timestamp::as_secs)
}

fn has_expired(key: &impl KeyDetails, binding: &Signature) -> bool {
    is_over(key.created_at().as_secs(), binding.key_expiration_time()) || has_lapsed(binding)
}

fn has_lapsed(signature: &Signature) -> bool {
    is_over(created(signature), signature.signature_expiration_time())
}

fn is_over(start: u32, lifetime: Option<ExpirationDuration>) -> bool {
    let seconds = lifetime.and_then(ExpirationDuration::as_secs);
    seconds.is_some_and(|seconds| start.saturating_add(seconds) <= Timestamp::now().as_secs())
}

fn id_of(key: &impl KeyDetails) -> String {
    key.legacy_key_id().to_string().to_uppercase()
}
