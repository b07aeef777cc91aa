//! Temporary S3 keys for an LDAP user, as MinIO issues them.

use bowline_api::BucketSts;
use serde::Deserialize;

use super::s3::Keys;
use super::server::{Server, parse_xml};
use super::{BucketSource, bad_secret, text};
use crate::{Error, Fetcher};

#[derive(Deserialize)]
struct Response {
    #[serde(rename = "AssumeRoleWithLDAPIdentityResult")]
    result: Outcome,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Outcome {
    credentials: Issued,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issued {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
}

pub(super) fn log_in(fetcher: &Fetcher, source: &BucketSource, service: &BucketSts) -> Result<Keys, Error> {
    let missing = || bad_secret("spec.sts.secretRef must name a Secret with the keys `username` and `password`");
    let secret = source.sts_secret.as_ref().ok_or_else(missing)?;
    let (username, password) = text(secret, "username")?.zip(text(secret, "password")?).ok_or_else(missing)?;
    let mut server = Server::open(fetcher, &service.endpoint, &source.sts_transport, source.spec.timeout())?;
    server.conceal(password);
    server.advice = "check `username` and `password` in the Secret of spec.sts.secretRef";
    let form = [
        ("Action", "AssumeRoleWithLDAPIdentity"),
        ("Version", "2011-06-15"),
        ("LDAPUsername", username),
        ("LDAPPassword", password),
    ];
    let response = server.post_form(&form).and_then(|body| parse_xml::<Response>(&body, "a set of temporary keys"));
    let issued = response.map_err(|error| server.explain(error))?.result.credentials;
    Ok(Keys {
        access_key: issued.access_key_id,
        secret_key: issued.secret_access_key,
        session_token: Some(issued.session_token),
    })
}
