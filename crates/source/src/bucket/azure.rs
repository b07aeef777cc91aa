//! Azure Blob Storage.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use bowline_manifest::Digest;
use object_store::azure::{AzureAccessKey, AzureCredential};
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use serde::Deserialize;
use serde_json::json;
use url::{Host, Url, form_urlencoded};

use super::listing::{Listed, Page};
use super::server::{Server, Signer, below, escape, parse_xml, unreadable, with_key, with_query};
use super::{
    BucketSource, Protocol, SecretData, bad_address, bad_secret, checked_name, oauth, text, workload_identity,
};
use crate::{Error, ErrorKind, Fetcher};

const API_VERSION: HeaderValue = HeaderValue::from_static("2023-11-03");
const AUTHORITY: &str = "https://login.microsoftonline.com";
const REMEDY: &str = "give `accountKey`, or `sasKey`, or `tenantId` and `clientId` with `clientSecret` or \
    `clientCertificate`";
const LISTING: &str = "a whole listing of a container";

/// A service principal wins over an account key, and that over a shared access signature.
pub(super) fn connect<'a>(fetcher: &'a Fetcher, source: &BucketSource) -> Result<Server<'a>, Error> {
    let empty = SecretData::new();
    let secret = source.secret.as_ref().unwrap_or(&empty);
    let (client, key) = (text(secret, "clientId")?, text(secret, "accountKey")?);
    let signature = text(secret, "sasKey")?.filter(|_| client.is_none() && key.is_none());
    let account = account_url(&source.spec.endpoint, signature.unwrap_or_default())?;
    let container = below(&account, checked_name(&source.spec)?);
    let mut server = Server::open(fetcher, container.as_str(), &source.transport, source.spec.timeout())?;
    server.headers.insert("x-ms-version", API_VERSION);
    account.query_pairs().filter(|(name, _)| name == "sig").for_each(|(_, value)| server.conceal(&value));
    if let Some(client) = client {
        log_in_principal(&mut server, fetcher, source, secret, client)?;
    } else if let Some(key) = key {
        server.conceal(key);
        let key = AzureAccessKey::try_new(key)
            .map_err(|_| bad_secret("the Secret's `accountKey` must be the key as Azure shows it, in Base64"))?;
        server.signer = Signer::Azure { credential: AzureCredential::AccessKey(key), account: account_name(&account)? };
    } else if source.secret.is_some() && signature.is_none() && !secret.contains_key("authorityHost") {
        return Err(bad_secret(format!("the Secret holds no credentials for Azure; {REMEDY}")));
    } else if account.query().is_none() {
        server.advice = "no credentials were given, and workload identity and managed identities are not supported: \
            name a Secret in spec.secretRef";
    }
    Ok(server)
}

/// The parameters of `signature` replace those of the endpoint.
fn account_url(endpoint: &str, signature: &str) -> Result<Url, Error> {
    let plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty();
    let mut url = Url::parse(endpoint.trim()).ok().filter(plain).ok_or_else(bad_endpoint)?;
    let given = form_urlencoded::parse(signature.trim_start_matches('?').as_bytes());
    let parameters: BTreeMap<_, _> = url.query_pairs().into_owned().chain(given.into_owned()).collect();
    url.set_query(None);
    Ok(with_query(&url, &parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect::<Vec<_>>()))
}

/// The first label of the host or, for an emulator, the first segment of the path.
fn account_name(url: &Url) -> Result<String, Error> {
    let in_host = match url.host() {
        Some(Host::Domain(host)) if host.matches('.').count() >= 2 => host.split('.').next(),
        _ => None,
    };
    let in_path = url.path_segments().and_then(|mut segments| segments.next()).filter(|name| !name.is_empty());
    in_path.or(in_host).map(str::to_owned).ok_or_else(bad_endpoint)
}

fn bad_endpoint() -> Error {
    bad_address("spec.endpoint", "write it as https://ACCOUNT.blob.core.windows.net")
}

fn log_in_principal(
    server: &mut Server<'_>,
    fetcher: &Fetcher,
    source: &BucketSource,
    secret: &SecretData,
    client: &str,
) -> Result<(), Error> {
    let managed = || workload_identity("a Secret with `clientId` and no proof of it", REMEDY);
    let tenant = text(secret, "tenantId")?.ok_or_else(managed)?;
    let authority = text(secret, "authorityHost")?.unwrap_or(AUTHORITY).trim_end_matches('/');
    if !authority.starts_with("https://") {
        return Err(bad_secret("the Secret's `authorityHost` must start with https://"));
    }
    let token_url = format!("{authority}/{}/oauth2/v2.0/token", escape(tenant));
    let mut form = vec![
        ("grant_type", "client_credentials"),
        ("client_id", client),
        ("scope", "https://storage.azure.com/.default"),
    ];
    let signed;
    if let Some(client_secret) = text(secret, "clientSecret")? {
        form.push(("client_secret", client_secret));
    } else {
        let pem = secret.get("clientCertificate").filter(|pem| !pem.is_empty()).ok_or_else(managed)?;
        let send_chain = text(secret, "clientCertificateSendChain")?
            .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
        signed = certificate_assertion(pem, send_chain, client, &token_url).ok_or_else(|| {
            let message = "the Secret's `clientCertificate` must hold a certificate and its RSA key as PEM; PKCS #12 and \
                encrypted keys are not supported: convert it with `openssl pkcs12 -nodes`";
            Error::new(ErrorKind::Unsupported, message)
        })?;
        form.push(("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"));
        form.push(("client_assertion", &signed));
    }
    oauth::log_in(server, fetcher, source, &token_url, &form)
}

fn certificate_assertion(pem: &[u8], send_chain: bool, client: &str, token_url: &str) -> Option<String> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().ok()?;
    let mut header = json!({"x5t": URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, chain.first()?))});
    if send_chain {
        header["x5c"] = chain.iter().map(|certificate| STANDARD.encode(certificate)).collect();
    }
    let mut nonce = [0; 32];
    aws_lc_rs::rand::fill(&mut nonce).ok()?;
    let claims = json!({"aud": token_url, "iss": client, "sub": client, "jti": Digest::from(nonce).to_hex()});
    oauth::assertion(pem, header, claims)
}

pub(super) struct Azure;

/// Named by its root element, so that no other document passes for an empty container.
#[derive(Deserialize)]
enum Document {
    #[serde(rename_all = "PascalCase")]
    EnumerationResults { blobs: Blobs, next_marker: Option<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blobs {
    #[serde(default)]
    blob: Vec<Blob>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blob {
    name: Name,
    properties: Properties,
}

#[derive(Deserialize)]
struct Name {
    #[serde(default, rename = "@Encoded")]
    encoded: bool,
    #[serde(rename = "$text")]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Properties {
    #[serde(default)]
    etag: String,
    #[serde(rename = "Content-Length")]
    size: u64,
    /// An account with a hierarchical namespace lists its folders too.
    resource_type: Option<String>,
}

impl Protocol for Azure {
    fn page(&self, server: &Server<'_>, prefix: &str, marker: Option<&str>) -> Result<Page, Error> {
        let query = [("restype", "container"), ("comp", "list"), ("prefix", prefix), ("marker", marker.unwrap_or(""))];
        let document = server.document(with_query(server.url(), &query))?;
        let Document::EnumerationResults { blobs, next_marker } = parse_xml(&document, LISTING)?;
        let files = blobs.blob.into_iter().filter(|blob| blob.properties.resource_type.as_deref() != Some("directory"));
        let objects = files.map(|Blob { name, properties }| {
            let key = match name.encoded {
                true => percent_decode_str(&name.text).decode_utf8().map_err(|_| unreadable(LISTING))?.into(),
                false => name.text,
            };
            // Flux's revision has the ETag as a download gives it, in quotes.
            let etag = format!("\"{}\"", properties.etag.trim_matches('"'));
            Ok((key, Listed { etag, size: Some(properties.size), generation: None }))
        });
        Ok(Page { objects: objects.collect::<Result<_, Error>>()?, next: next_marker })
    }

    fn object_url(&self, container: &Url, key: &str, _: Option<&Listed>) -> Url {
        with_key(container, key)
    }
}
