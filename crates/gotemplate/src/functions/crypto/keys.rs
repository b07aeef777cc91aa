//! Private keys, written as Sprig writes them: PKCS #1 for RSA, SEC 1 for ECDSA and PKCS #8 for Ed25519.

use aws_lc_rs::agreement::{ECDH_P256, PrivateKey};
use aws_lc_rs::encoding::{AsDer, Pkcs8V1Der};
use bowline_keygen::RsaSize;
use num_bigint::BigUint;
use rcgen::{KeyPair, PublicKeyData, SigningKey};
use yasna::Tag;
use yasna::tags::{TAG_NULL, TAG_SEQUENCE};

use super::der::{self, Der};
use crate::error::bail;
use crate::functions::Param::String as Text;
use crate::functions::Table;
use crate::{Engine, Error};

/// DSA's domain parameters are public and may be shared; searching for new ones takes seconds.
const DSA_PARAMETERS: &str = include_str!("dsa_parameters.pem");
const ED25519: [u64; 4] = [1, 3, 101, 112];
/// What making a 2048-bit RSA key costs; any other operation on a key is counted as a tenth of it.
const RSA_STEPS: usize = 500_000;

pub(crate) const TABLE: Table = &[("genPrivateKey", &[Text], |engine, args| {
    engine.budget.spend(RSA_STEPS / 10)?;
    Ok(match &**args.string(0) {
        b"" | b"rsa" => Key::rsa(engine, RsaSize::Bits4096)?.to_pem()?.into(),
        b"ecdsa" => Key::ecdsa(engine)?.to_pem()?.into(),
        b"ed25519" => ed25519_pem(der::octets(&engine.world.bytes::<32>())).into(),
        b"dsa" => dsa_pem(engine).ok_or_else(failed)?.into(),
        other => [b"Unknown type ", other].concat().into(),
    })
})];

/// A key that can sign certificates.
pub(super) struct Key {
    pair: KeyPair,
    der: Der,
}

fn failed() -> Error {
    Error::new("the cryptographic library failed to make or use a key")
}

impl Key {
    pub(super) fn rsa(engine: &mut Engine, size: RsaSize) -> Result<Self, Error> {
        engine.budget.spend(RSA_STEPS * (size as usize / 2048).pow(3))?;
        engine.world.drawn.entropy = true;
        bowline_keygen::rsa(size).and_then(|der| Self::from_der(&der)).ok_or_else(failed)
    }

    /// About one scalar in four billion is out of range.
    fn ecdsa(engine: &mut Engine) -> Result<Self, Error> {
        let key = (0..4).find_map(|_| PrivateKey::from_private_key(&ECDH_P256, &engine.world.bytes::<32>()).ok());
        let der: Pkcs8V1Der = key.and_then(|key| key.as_der().ok()).ok_or_else(failed)?;
        Self::from_der(der.as_ref()).ok_or_else(failed)
    }

    fn from_der(der: &[u8]) -> Option<Self> {
        Some(Self { pair: KeyPair::try_from(der).ok()?, der: der.to_vec() })
    }

    pub(super) fn from_pem(engine: &mut Engine, text: &[u8]) -> Result<Self, Error> {
        engine.budget.spend(RSA_STEPS / 10)?;
        let Ok(block) = pem::parse(text) else { bail!("error parsing private key: no PEM data in input") };
        let known = matches!(block.tag(), "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY");
        Self::from_der(block.contents()).filter(|_| known).ok_or_else(|| {
            Error::new(
                "error parsing private key: it is not an RSA key of 2048 to 8192 bits, an ECDSA or an Ed25519 key",
            )
        })
    }

    fn is_rsa(&self) -> bool {
        *self.pair.algorithm() == rcgen::PKCS_RSA_SHA256
    }

    fn is_ed25519(&self) -> bool {
        *self.pair.algorithm() == rcgen::PKCS_ED25519
    }

    pub(super) fn public_key(&self) -> &[u8] {
        self.pair.der_bytes()
    }

    pub(super) fn public_key_info(&self) -> Der {
        self.pair.subject_public_key_info()
    }

    pub(super) fn signature_algorithm(&self) -> Der {
        let ecdsa_with_sha = |variant| der::sequence(&[der::oid(&[1, 2, 840, 10045, 4, 3, variant])]);
        match self.pair.algorithm() {
            _ if self.is_rsa() => {
                der::sequence(&[der::oid(&[1, 2, 840, 113_549, 1, 1, 11]), der::primitive(TAG_NULL, &[])])
            }
            _ if self.is_ed25519() => der::sequence(&[der::oid(&ED25519)]),
            curve if *curve == rcgen::PKCS_ECDSA_P256_SHA256 => ecdsa_with_sha(2),
            curve if *curve == rcgen::PKCS_ECDSA_P384_SHA384 => ecdsa_with_sha(3),
            _ => ecdsa_with_sha(4),
        }
    }

    pub(super) fn sign(&self, engine: &mut Engine, message: &[u8]) -> Result<Vec<u8>, Error> {
        engine.world.drawn.entropy |= !self.is_rsa() && !self.is_ed25519();
        self.pair.sign(message).map_err(|_| failed())
    }

    pub(super) fn to_pem(&self) -> Result<String, Error> {
        let encoded = || {
            let bare = match der::members(&self.der)?.as_slice() {
                [_, algorithm, wrapped, ..] if algorithm.tag() == TAG_SEQUENCE => wrapped.value().to_vec(),
                _ => self.der.clone(),
            };
            if self.is_rsa() {
                return Some(der::to_pem("RSA PRIVATE KEY", bare));
            } else if self.is_ed25519() {
                return Some(ed25519_pem(bare));
            }
            let algorithm = der::members(&der::encode(der::members(&self.public_key_info())?.first()?))?;
            let parts = [
                der::integer(&[1]),
                der::encode(der::members(&bare)?.get(1)?),
                der::constructed(Tag::context(0), &[der::encode(algorithm.get(1)?)]),
                der::constructed(Tag::context(1), &[der::bits(self.public_key())]),
            ];
            Some(der::to_pem("EC PRIVATE KEY", der::sequence(&parts)))
        };
        encoded().ok_or_else(failed)
    }
}

fn ed25519_pem(seed: Der) -> String {
    let parts = [der::integer(&[0]), der::sequence(&[der::oid(&ED25519)]), der::octets(&seed)];
    der::to_pem("PRIVATE KEY", der::sequence(&parts))
}

fn dsa_pem(engine: &mut Engine) -> Option<String> {
    let parameters = der::members(pem::parse(DSA_PARAMETERS).ok()?.contents())?;
    let numbers: Vec<BigUint> = parameters.iter().map(|number| BigUint::from_bytes_be(number.value())).collect();
    let [modulus, order, generator] = numbers.as_slice() else { return None };
    let secret = BigUint::from_bytes_be(&engine.world.bytes::<48>()) % (order - 1u8) + 1u8;
    let fields = [&BigUint::ZERO, modulus, order, generator, &generator.modpow(&secret, modulus), &secret];
    Some(der::to_pem("DSA PRIVATE KEY", der::sequence(&fields.map(|number| der::integer(&number.to_bytes_be())))))
}
