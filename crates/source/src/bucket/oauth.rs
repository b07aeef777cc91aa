//! Access tokens for Google's service accounts and Azure's service principals.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject as _;
use serde::Deserialize;
use serde_json::Value;

use super::BucketSource;
use super::server::{Server, Signer, unreadable};
use crate::{Error, Fetcher};

/// The fields of a token request that prove who we are.
const PROOFS: [&str; 4] = ["assertion", "client_assertion", "client_secret", "refresh_token"];

#[derive(Deserialize)]
struct Grant {
    access_token: String,
}

/// Posts `form` to `token_url`, and makes `bucket` show the token that comes back.
pub(super) fn log_in(
    bucket: &mut Server<'_>,
    fetcher: &Fetcher,
    source: &BucketSource,
    token_url: &str,
    form: &[(&str, &str)],
) -> Result<(), Error> {
    let mut issuer = Server::open(fetcher, token_url, &source.transport.anonymous(), source.spec.timeout())?;
    issuer.advice = "check that the credentials in the Secret are current";
    form.iter().filter(|(name, _)| PROOFS.contains(name)).for_each(|(_, proof)| issuer.conceal(proof));
    let grant =
        issuer.post_form(form).and_then(|body| serde_json::from_slice(&body).map_err(|_| unreadable("a token")));
    let Grant { access_token } = grant.map_err(|error| issuer.explain(error))?;
    bucket.conceal(&access_token);
    bucket.signer = Signer::Bearer(access_token);
    Ok(())
}

/// A JSON Web Token that is valid for ten minutes. `None` unless `pem` holds an RSA key that is not encrypted.
pub(super) fn assertion(pem: &[u8], mut header: Value, mut claims: Value) -> Option<String> {
    let key = match PrivateKeyDer::from_pem_slice(pem).ok()? {
        PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok()?,
        key => RsaKeyPair::from_pkcs8(key.secret_der()).ok()?,
    };
    // An issuer whose clock is a little behind must not take it for one from the future.
    let start = Timestamp::now().as_second() - 10;
    (header["alg"], header["typ"]) = ("RS256".into(), "JWT".into());
    (claims["iat"], claims["nbf"], claims["exp"]) = (start.into(), start.into(), (start + 600).into());
    let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
    Some(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}
