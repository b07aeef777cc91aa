//! The objects of an S3, Azure or Google bucket as a tree.
//!
//! Of `object_store`, only the request signers are used. Its stores look for credentials in the environment and at
//! metadata addresses, and their listings take any XML for an empty bucket and cannot tell `dir/` from a file.
//! Here every request leaves through [`server::Server`], for an address that the source names.

mod azure;
mod download;
mod gcs;
mod listing;
mod oauth;
mod s3;
mod server;
mod sts;

use std::collections::BTreeMap;

use bowline_api::BucketSpec;
use bowline_manifest::Digest;
use bytes::Bytes;
use url::Url;

use self::listing::{Index, Listed, Page};
use self::server::Server;
use crate::{Artifact, Error, ErrorKind, Fetcher, Transport};

/// How often to start again when objects change between the listing and their download.
const ATTEMPTS: usize = 3;

type SecretData = BTreeMap<String, Vec<u8>>;

/// A Bucket's spec, with what the Secrets that it names hold.
#[derive(Clone, Default)]
pub struct BucketSource {
    pub spec: BucketSpec,
    /// The data of `spec.secretRef`.
    pub secret: Option<SecretData>,
    pub transport: Transport,
    /// The data of `spec.sts.secretRef`.
    pub sts_secret: Option<SecretData>,
    pub sts_transport: Transport,
}

/// Every object that a listing showed and no rule ignores, each in the version listed.
pub struct BucketFiles {
    /// The digest of the lines `KEY ETAG`, sorted by key.
    pub revision: Digest,
    pub artifact: Artifact,
    objects: Objects,
}

type Objects = BTreeMap<String, (Listed, Bytes)>;

/// What differs between providers once a server is connected.
trait Protocol: Sync {
    fn page(&self, server: &Server<'_>, prefix: &str, marker: Option<&str>) -> Result<Page, Error>;

    /// Where to download an object, in the version listed if there is one.
    fn object_url(&self, bucket: &Url, key: &str, listed: Option<&Listed>) -> Url;
}

impl Fetcher {
    /// Downloads the objects that `earlier`, a result for the same source, lacks or has in another version.
    pub fn bucket(&self, source: &BucketSource, earlier: Option<&BucketFiles>) -> Result<BucketFiles, Error> {
        use bowline_api::BucketProvider::{Aws, Azure, Gcp, Generic};
        let (mut server, protocol): (_, &dyn Protocol) = match source.spec.provider.unwrap_or_default() {
            Generic | Aws => (s3::connect(self, source)?, &s3::S3),
            Azure => (azure::connect(self, source)?, &azure::Azure),
            Gcp => (gcs::connect(self, source)?, &gcs::Gcs),
        };
        self.synchronise(&mut server, protocol, &source.spec, earlier).map_err(|error| server.explain(error))
    }

    fn synchronise(
        &self,
        server: &mut Server<'_>,
        protocol: &dyn Protocol,
        spec: &BucketSpec,
        earlier: Option<&BucketFiles>,
    ) -> Result<BucketFiles, Error> {
        let mut objects = earlier.map(|earlier| earlier.objects.clone()).unwrap_or_default();
        let mut moving = String::new();
        for attempt in 0..ATTEMPTS {
            let index = Index::read(server, protocol, spec, &self.limits)?;
            if attempt == 0 {
                server.restart_clock(spec.timeout());
            }
            let revision = index.revision();
            if let Some(key) = download::complete(&mut objects, &index, server, protocol, &self.limits)? {
                moving = key;
                continue;
            }
            let artifact = match earlier.filter(|earlier| earlier.objects.keys().eq(objects.keys())) {
                Some(earlier) if earlier.objects.values().zip(objects.values()).all(|(old, new)| old.0 == new.0) => {
                    earlier.artifact.clone()
                }
                _ => listing::artifact(&objects, &self.limits)?,
            };
            return Ok(BucketFiles { revision, artifact, objects });
        }
        let message = format!(
            "the object {moving:?} was not as listed when it was downloaded, and {ATTEMPTS} listings in a row were \
             outdated; if it changes all the time, name it in spec.ignore"
        );
        Err(Error::new(ErrorKind::Server, message))
    }
}

/// A Secret's value without the line break that `echo` leaves. An empty one counts as absent.
fn text<'a>(secret: &'a SecretData, key: &str) -> Result<Option<&'a str>, Error> {
    let value = secret.get(key).map(|value| str::from_utf8(value)).transpose();
    let value = value.map_err(|_| bad_secret(format!("the Secret's key {key:?} must hold text")))?;
    Ok(value.map(|value| value.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty()))
}

fn bad_secret(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Authentication, message)
}

/// `field` is the spec's; the address is not quoted, since it may hold a token.
fn bad_address(field: &str, advice: &str) -> Error {
    Error::new(ErrorKind::InvalidUrl, format!("{field} is invalid; {advice}"))
}

fn workload_identity(cause: &str, remedy: &str) -> Error {
    let message = format!("{cause} asks for workload identity or instance metadata, which is not supported; {remedy}");
    Error::new(ErrorKind::Unsupported, message)
}

/// The name becomes part of a host name or a path.
fn checked_name(spec: &BucketSpec) -> Result<&str, Error> {
    let name = spec.bucket_name.as_str();
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.:$".contains(character);
    if name.contains(|character: char| character.is_ascii_alphanumeric()) && name.chars().all(allowed) {
        return Ok(name);
    }
    Err(bad_address("spec.bucketName", "give the bucket's name alone, and put any folder in spec.prefix"))
}

/// The origin that `HOST[:PORT]` stands for.
fn origin(spec: &BucketSpec) -> Result<Url, Error> {
    let scheme = if spec.insecure { "http" } else { "https" };
    let bare = |url: &Url| url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
    Url::parse(&format!("{scheme}://{}", spec.endpoint.trim())).ok().filter(bare).ok_or_else(|| {
        bad_address("spec.endpoint", "write it as HOST or HOST:PORT, and set spec.insecure for plain HTTP")
    })
}
