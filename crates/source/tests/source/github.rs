use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use bowline_source::{ErrorKind, Fetcher};
use bowline_testbed::{GitAuth, GitServer, SshKey};
use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::PrivatePkcs1KeyDer;
use rustls::pki_types::pem::PemObject as _;
use serde_json::{Value, json};

use crate::stub::{Reply, serve};
use crate::support::*;

/// What GitHub asks of the JWT of App 7.
fn is_valid(jwt: &str, public_key: &[u8]) -> bool {
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let (signed, signature) = jwt.rsplit_once('.').unwrap();
    let parts: Vec<Value> = signed.split('.').map(|part| serde_json::from_slice(&decode(part)).unwrap()).collect();
    let from_now = |claim: &str| parts[1][claim].as_i64().unwrap() - Timestamp::now().as_second();
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key)
        .verify(signed.as_bytes(), &decode(signature))
        .is_ok()
        && parts[0]["alg"] == "RS256"
        && parts[1]["iss"] == "7"
        && from_now("iat") <= 0
        && (1..=600).contains(&from_now("exp"))
}

#[test]
fn a_token_is_fetched_with_a_signed_jwt_and_kept_until_it_is_old_or_refused() {
    let server = GitServer::start();
    let url = repository(&server).url().to_owned();
    // The format in which GitHub hands keys out.
    let [key, other_key] = [(); 2].map(|()| SshKey::generate(&["-trsa", "-b2048", "-mPEM"]).private);
    let der = PrivatePkcs1KeyDer::from_pem_slice(key.as_bytes()).unwrap();
    let public_key = RsaKeyPair::from_der(der.secret_pkcs1_der()).unwrap().public_key().as_ref().to_vec();
    let (issued, minutes) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicI64::new(60)));
    let (counter, lifetime) = (Arc::clone(&issued), Arc::clone(&minutes));
    let api = serve(move |request| {
        let jwt = request.headers["authorization"].strip_prefix("Bearer ").unwrap();
        match (&*request.method, &*request.path) {
            _ if !is_valid(jwt, &public_key) => Reply::text(401, jwt),
            ("GET", "/api/v3/users/me/installation") => Reply::text(200, r#"{"id": 42}"#),
            ("POST", "/api/v3/app/installations/42/access_tokens") => {
                let token = format!("ghs_{}", counter.fetch_add(1, Ordering::SeqCst) + 1);
                let expiry = Timestamp::now() + SignedDuration::from_mins(lifetime.load(Ordering::SeqCst));
                Reply::text(201, &json!({"token": token, "expires_at": expiry}).to_string())
            }
            _ => Reply::text(404, ""),
        }
    }) + "/api/v3";
    let fetcher = Fetcher::default();
    let fetch_as = |key: &str, installation| {
        let keys = [("githubAppID", "7\n"), ("githubAppPrivateKey", key), ("githubAppBaseURL", &api), installation];
        fetch_with(&fetcher, &main_with(&url, &keys))
    };
    let accept = |token| server.require(GitAuth::basic("x-access-token", token));
    let (by_id, by_owner) = (("githubAppInstallationID", "42"), ("githubAppInstallationOwner", "me"));

    accept("ghs_1");
    assert_eq!([fetch_as(&key, by_id), fetch_as(&key, by_id)], [Ok(one()), Ok(one())]);
    let message = assert_fails(fetch_as(&other_key, by_id), ErrorKind::Authentication, "token for the GitHub App");
    assert!(!message.contains("eyJ"), "{message}");
    assert_fails(fetch_as(&key, ("githubAppInstallationID", "43")), ErrorKind::Authentication, "this installation");

    accept("ghs_2");
    assert!(!assert_fails(fetch_as(&key, by_id), ErrorKind::Authentication, "401").contains("ghs_"));
    assert_eq!(fetch_as(&key, by_id), Ok(one()));

    minutes.store(5, Ordering::SeqCst);
    for token in ["ghs_3", "ghs_4"] {
        accept(token);
        assert_eq!(fetch_as(&key, by_owner), Ok(one()));
    }
    assert_eq!(issued.load(Ordering::SeqCst), 4);

    let app = [("githubAppID", "7"), ("githubAppPrivateKey", &*key), by_id];
    for (change, phrase) in
        [(by_owner, "just one of"), (("githubAppID", "Iv1"), "not a number"), (("githubAppPrivateKey", "x"), "RSA key")]
    {
        assert_fails(secret(&[&app[..], &[change]].concat()), ErrorKind::Authentication, phrase);
    }
}
