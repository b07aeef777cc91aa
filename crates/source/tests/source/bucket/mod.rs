//! Buckets: real MinIO, behind a scripted server where a test needs a fault, and stand-ins for Azure and Google.

mod azure;
mod faults;
mod gcs;
mod s3;

use std::collections::{BTreeMap, HashMap};

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bowline_api::{BucketSpec, Duration};
use bowline_manifest::Tree;
use bowline_source::{BucketSource, Error, Fetcher};
use bowline_testbed::S3Bucket;
use rcgen::KeyPair;
use reqwest::blocking::Client;
use serde_json::Value;

use crate::stub::{Reply, Request, serve};
use crate::support::PATIENCE;

fn data(keys: &[(&str, &str)]) -> BTreeMap<String, Vec<u8>> {
    keys.iter().map(|(key, value)| (key.to_string(), value.as_bytes().to_vec())).collect()
}

/// An anonymous source over plain HTTP.
fn anonymous(endpoint: &str, name: &str) -> BucketSource {
    let spec = BucketSpec {
        endpoint: endpoint.replace("http://", ""),
        bucket_name: name.into(),
        insecure: true,
        timeout: Some(Duration::from_secs(PATIENCE.as_secs())),
        ..BucketSpec::default()
    };
    BucketSource { spec, ..BucketSource::default() }
}

fn source_of(bucket: &S3Bucket) -> BucketSource {
    let mut source = anonymous(&bucket.endpoint, &bucket.name);
    source.spec.region = Some(S3Bucket::REGION.into());
    source.secret = Some(data(&[("accesskey", S3Bucket::ACCESS_KEY), ("secretkey", S3Bucket::SECRET_KEY)]));
    source
}

fn files(source: &BucketSource) -> Result<Tree, Error> {
    Fetcher::default().bucket(source, None).map(|files| Tree::clone(&files.artifact.tree))
}

/// Passes a request on to MinIO. The `Host` header stays, and with it the signature.
type Relay<'a> = &'a dyn Fn(&Request) -> Reply;

/// A source whose requests go to `answer`.
fn behind(bucket: &S3Bucket, answer: impl Fn(Request, Relay<'_>) -> Reply + Send + Sync + 'static) -> BucketSource {
    let (minio, client) = (bucket.endpoint.clone(), Client::builder().no_proxy().tls_certs_only([]).build().unwrap());
    let relay = move |request: &Request| {
        // A proxy is given the whole URL.
        let path = request.path.strip_prefix("http://").map_or(&*request.path, |url| &url[url.find('/').unwrap()..]);
        let start = client.get(format!("http://{minio}{path}"));
        let with_headers = request.headers.iter().fold(start, |builder, (name, value)| builder.header(name, value));
        let response = with_headers.send().unwrap();
        let etag = response.headers().get("etag").map_or("none", |value| value.to_str().unwrap()).to_owned();
        Reply { status: response.status().as_u16(), header: ("etag", etag), body: response.bytes().unwrap().into() }
    };
    let mut source = source_of(bucket);
    source.spec.endpoint = serve(move |request| answer(request, &relay)).replace("http://", "");
    source
}

fn fields(encoded: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(encoded.as_bytes()).into_owned().collect()
}

fn query(request: &Request) -> HashMap<String, String> {
    fields(request.path.split_once('?').map_or("", |(_, query)| query))
}

fn rsa_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap()
}

/// The header and claims of a token, if the owner of `public_key` signed it.
fn verified(token: &str, public_key: &[u8]) -> Option<[Value; 2]> {
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let (signed, signature) = token.rsplit_once('.')?;
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key)
        .verify(signed.as_bytes(), &decode(signature))
        .ok()?;
    Some(<[&str; 2]>::from(signed.split_once('.')?).map(|part| serde_json::from_slice(&decode(part)).unwrap()))
}
