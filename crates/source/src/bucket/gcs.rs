//! Google Cloud Storage, through its JSON API.

use bowline_api::BucketSpec;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::listing::{Listed, Page};
use super::server::{Server, below, escape, unreadable, with_query};
use super::{BucketSource, Protocol, bad_secret, checked_name, oauth, origin, text, workload_identity};
use crate::{Error, Fetcher};

const SCOPE: &str = "https://www.googleapis.com/auth/devstorage.read_only";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const REMEDY: &str = "put a service account's JSON key in the Secret as `serviceaccount`";
const LISTING: &str = "a whole listing of a bucket";

#[derive(Deserialize)]
struct KeyFile {
    token_uri: Option<String>,
    #[serde(flatten)]
    identity: Identity,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Identity {
    ServiceAccount {
        client_email: String,
        private_key: String,
        #[serde(default)]
        private_key_id: String,
    },
    AuthorizedUser {
        client_id: String,
        client_secret: String,
        refresh_token: String,
    },
    /// These name files, programs and metadata addresses to take a token from.
    #[serde(other)]
    Federated,
}

pub(super) fn connect<'a>(fetcher: &'a Fetcher, source: &BucketSource) -> Result<Server<'a>, Error> {
    let secret =
        source.secret.as_ref().ok_or_else(|| workload_identity("the provider gcp without a Secret", REMEDY))?;
    let key_file = text(secret, "serviceaccount")?.and_then(|json| serde_json::from_str(json).ok());
    let KeyFile { token_uri, identity } =
        key_file.ok_or_else(|| bad_secret(format!("the Secret has no key that Google issued; {REMEDY}")))?;
    let token_url = token_uri.as_deref().filter(|url| !url.is_empty()).unwrap_or(TOKEN_URL);
    let mut server = Server::open(fetcher, &objects_url(&source.spec)?, &source.transport, source.spec.timeout())?;
    let mut log_in = |form: &[_]| oauth::log_in(&mut server, fetcher, source, token_url, form);
    let signed;
    match &identity {
        Identity::ServiceAccount { client_email, private_key, private_key_id } => {
            let claims = json!({"iss": client_email, "scope": SCOPE, "aud": token_url});
            signed = oauth::assertion(private_key.as_bytes(), json!({"kid": private_key_id}), claims)
                .ok_or_else(|| bad_secret(format!("`private_key` is not an RSA key in PEM format; {REMEDY}")))?;
            log_in(&[("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &signed)])?;
        }
        Identity::AuthorizedUser { client_id, client_secret, refresh_token } => log_in(&[
            ("grant_type", "refresh_token"),
            ("client_id", client_id),
            ("client_secret", client_secret),
            ("refresh_token", refresh_token),
        ])?,
        Identity::Federated => return Err(workload_identity("the `type` in the Secret's `serviceaccount`", REMEDY)),
    }
    Ok(server)
}

/// Flux does not read the endpoint, so resources hold all kinds of things there. One with a port is an emulator's.
fn objects_url(spec: &BucketSpec) -> Result<String, Error> {
    let emulator = origin(spec).ok().filter(|url| url.port().is_some());
    let origin = emulator.as_ref().map_or("https://storage.googleapis.com/", Url::as_str);
    Ok(format!("{origin}storage/v1/b/{}/o", checked_name(spec)?))
}

pub(super) struct Gcs;

/// Named by its `kind`, so that no other document passes for an empty bucket.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
enum Document {
    #[serde(rename = "storage#objects")]
    Objects {
        #[serde(default)]
        items: Vec<Object>,
        next_page_token: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    name: String,
    #[serde(default)]
    etag: String,
    generation: String,
    size: String,
    content_encoding: Option<String>,
}

impl Protocol for Gcs {
    fn page(&self, server: &Server<'_>, prefix: &str, marker: Option<&str>) -> Result<Page, Error> {
        let fields = "kind,nextPageToken,items(name,etag,generation,size,contentEncoding)";
        let query = [("prefix", prefix), ("pageToken", marker.unwrap_or_default()), ("fields", fields)];
        let document = server.document(with_query(server.url(), &query))?;
        let Document::Objects { items, next_page_token } =
            serde_json::from_slice(&document).map_err(|_| unreadable(LISTING))?;
        let objects = items.into_iter().map(|Object { name, etag, generation, size, content_encoding }| {
            let size = size.parse().map_err(|_| unreadable(LISTING))?;
            let size = (content_encoding.as_deref() != Some("gzip")).then_some(size);
            Ok((name, Listed { etag, size, generation: Some(generation) }))
        });
        Ok(Page { objects: objects.collect::<Result<_, Error>>()?, next: next_page_token })
    }

    fn object_url(&self, bucket: &Url, key: &str, listed: Option<&Listed>) -> Url {
        let generation = listed.and_then(|listed| listed.generation.as_deref()).unwrap_or_default();
        with_query(&below(bucket, &escape(key)), &[("alt", "media"), ("generation", generation)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_endpoint_with_a_port_replaces_googles() {
        let url = |endpoint: &str| {
            objects_url(&BucketSpec { endpoint: endpoint.into(), bucket_name: "a".into(), ..BucketSpec::default() })
        };
        for endpoint in ["storage.googleapis.com", "https://storage.cloud.google.com", "gs", ""] {
            assert_eq!(url(endpoint).unwrap(), "https://storage.googleapis.com/storage/v1/b/a/o");
        }
        assert_eq!(url("gcs.example:4443").unwrap(), "https://gcs.example:4443/storage/v1/b/a/o");
    }
}
