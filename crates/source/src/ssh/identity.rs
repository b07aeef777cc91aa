//! A client's private key.

use russh::keys::key::safe_rng;
use ssh_key::private::RsaKeypair;
use ssh_key::{Algorithm, EcdsaCurve, Kdf, LineEnding, PrivateKey};

use crate::{Error, ErrorKind};

/// `ssh-keygen` uses 24. No timeout can interrupt the rounds.
const MAX_BCRYPT_ROUNDS: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SshKeyKind {
    Rsa { bits: usize },
    EcdsaP256,
    EcdsaP384,
    EcdsaP521,
    Ed25519,
}

/// A key as a Secret holds it. Not `Debug`, because of the private half.
pub struct SshKeyPair {
    /// In PEM format.
    pub private: String,
    /// A line for `authorized_keys`.
    pub public: String,
}

impl SshKeyPair {
    pub fn generate(kind: SshKeyKind) -> Result<Self, Error> {
        let ecdsa = |curve| PrivateKey::random(&mut safe_rng(), Algorithm::Ecdsa { curve });
        let key = match kind {
            SshKeyKind::Rsa { bits } => RsaKeypair::random(&mut safe_rng(), bits).map(PrivateKey::from),
            SshKeyKind::EcdsaP256 => ecdsa(EcdsaCurve::NistP256),
            SshKeyKind::EcdsaP384 => ecdsa(EcdsaCurve::NistP384),
            SshKeyKind::EcdsaP521 => ecdsa(EcdsaCurve::NistP521),
            SshKeyKind::Ed25519 => PrivateKey::random(&mut safe_rng(), Algorithm::Ed25519),
        };
        key.and_then(|key| Self::of(&key, key.to_openssh(LineEnding::LF)?.to_string()))
            .map_err(|error| invalid(&format!("cannot be made: {error}")))
    }

    /// Checks that the key can be used. The private half stays as it is, encrypted or not.
    pub fn load(pem: String, passphrase: &str) -> Result<Self, Error> {
        let key = decode(pem.as_bytes(), passphrase.as_bytes())?;
        Self::of(&key, pem).map_err(|error| invalid(&format!("has no public half: {error}")))
    }

    fn of(key: &PrivateKey, private: String) -> ssh_key::Result<Self> {
        Ok(Self { private, public: key.public_key().to_openssh()? + "\n" })
    }
}

/// A passphrase that the key does not need is ignored. The errors quote neither.
pub(crate) fn decode(pem: &[u8], passphrase: &[u8]) -> Result<PrivateKey, Error> {
    let (pem, ..) = encoding_rs::UTF_8.decode(pem);
    // The cost of decrypting these is whatever the key says, in memory too.
    if pem.contains("BEGIN ENCRYPTED PRIVATE KEY") || pem.contains("PuTTY-User-Key-File") {
        let message =
            "SSH keys in PuTTY's format or encrypted PKCS #8 are not supported; convert it to OpenSSH's format";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let pem = pem.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let openssh = PrivateKey::from_openssh(&pem).ok();
    let encrypted = openssh.as_ref().map_or_else(|| pem.contains("Proc-Type: 4,ENCRYPTED"), PrivateKey::is_encrypted);
    if !encrypted {
        return russh::keys::decode_secret_key(&pem, None)
            .map_err(|_| invalid("is not an RSA, ECDSA or Ed25519 private key in PEM format; give the private half"));
    }
    if passphrase.is_empty() {
        return Err(invalid("is encrypted; give its passphrase as `password`"));
    }
    let key = match openssh {
        Some(key) if matches!(key.kdf(), Kdf::Bcrypt { rounds, .. } if *rounds > MAX_BCRYPT_ROUNDS) => {
            return Err(invalid(&format!("is encrypted with more than {MAX_BCRYPT_ROUNDS} rounds; use fewer")));
        }
        Some(key) => key.decrypt(passphrase).ok(),
        None => russh::keys::decode_secret_key(&pem, Some(&String::from_utf8_lossy(passphrase))).ok(),
    };
    key.ok_or_else(|| {
        invalid("cannot be decrypted with this `password`; check it, and that it ends with no line break")
    })
}

fn invalid(problem: &str) -> Error {
    Error::new(ErrorKind::Authentication, format!("the SSH key (`identity`) {problem}"))
}
