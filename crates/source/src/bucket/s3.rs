//! Amazon S3, and the stores that speak its protocol.

use bowline_api::{BucketProvider, BucketSpec};
use object_store::aws::AwsCredential;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use url::Url;

use super::listing::{Listed, Page};
use super::server::{Server, Signer, below, parse_xml, unreadable, with_key, with_query};
use super::{BucketSource, Protocol, bad_address, bad_secret, checked_name, origin, sts, text, workload_identity};
use crate::{Error, ErrorKind, Fetcher};

const DEFAULT_REGION: &str = "us-east-1";
const LISTING: &str = "a whole listing of a bucket";

pub(super) struct Keys {
    pub(super) access_key: String,
    pub(super) secret_key: String,
    pub(super) session_token: Option<String>,
}

pub(super) fn connect<'a>(fetcher: &'a Fetcher, source: &BucketSource) -> Result<Server<'a>, Error> {
    let spec = &source.spec;
    let endpoint = origin(spec)?;
    checked_name(spec)?;
    let keys = keys(fetcher, source)?;
    let open = |region: &str| open(fetcher, source, &endpoint, keys.as_ref(), region);
    if let Some(region) = &spec.region {
        return open(region);
    }
    let guess = endpoint.host_str().and_then(amazon_region).flatten().unwrap_or(DEFAULT_REGION);
    let server = open(guess)?;
    // A server that is asked in the wrong region names the right one.
    let prefix = spec.prefix.as_deref().unwrap_or_default();
    let probe = with_query(&below(server.url(), ""), &[("list-type", "2"), ("max-keys", "1"), ("prefix", prefix)]);
    match server.get(probe, &HeaderMap::new()).map_err(|error| server.explain(error))? {
        Ok(_) => Ok(server),
        Err(refusal) => match refusal.region.filter(|region| region != guess && is_region(region)) {
            Some(region) => open(&region),
            None => Err(server.explain(refusal.error)),
        },
    }
}

/// `None` is anonymous access.
fn keys(fetcher: &Fetcher, source: &BucketSource) -> Result<Option<Keys>, Error> {
    let Some(secret) = &source.secret else {
        if source.spec.provider == Some(BucketProvider::Aws) {
            return Err(workload_identity("the provider aws without a Secret", "give `accesskey` and `secretkey`"));
        }
        return source.spec.sts.as_ref().map(|service| sts::log_in(fetcher, source, service)).transpose();
    };
    match (text(secret, "accesskey")?, text(secret, "secretkey")?) {
        (Some(access_key), Some(secret_key)) => {
            Ok(Some(Keys { access_key: access_key.into(), secret_key: secret_key.into(), session_token: None }))
        }
        (None, None) if secret.contains_key("accesskey") && secret.contains_key("secretkey") => Ok(None),
        _ => Err(bad_secret("the Secret must have the keys `accesskey` and `secretkey`")),
    }
}

fn open<'a>(
    fetcher: &'a Fetcher,
    source: &BucketSource,
    endpoint: &Url,
    keys: Option<&Keys>,
    region: &str,
) -> Result<Server<'a>, Error> {
    if !is_region(region) {
        return Err(Error::new(ErrorKind::InvalidReference, format!("spec.region {region:?} is not a region's name")));
    }
    let url = bucket_url(endpoint, &source.spec, region)?;
    let mut server = Server::open(fetcher, url.as_str(), &source.transport, source.spec.timeout())?;
    let Some(Keys { access_key, secret_key, session_token }) = keys else {
        server.advice = "no credentials were given: name a Secret with `accesskey` and `secretkey` in spec.secretRef";
        return Ok(server);
    };
    // The signer panics on what cannot go into a header.
    if access_key.chars().chain(session_token.iter().flat_map(|token| token.chars())).any(char::is_control) {
        return Err(bad_secret("the access key or session token holds a line break or control character; remove it"));
    }
    // A short access key is a word that messages need.
    let secrets = [Some(secret_key), session_token.as_ref(), Some(access_key).filter(|key| key.len() >= 16)];
    secrets.into_iter().flatten().for_each(|secret| server.conceal(secret));
    let credential =
        AwsCredential { key_id: access_key.clone(), secret_key: secret_key.clone(), token: session_token.clone() };
    server.signer = Signer::Aws { credential, region: region.to_owned() };
    Ok(server)
}

fn is_region(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_ascii_alphanumeric() || "-_:.".contains(character))
}

/// For one of Amazon's ordinary hosts, the region that it names, if any.
fn amazon_region(host: &str) -> Option<Option<&str>> {
    let name = host.strip_suffix(".cn").unwrap_or(host).strip_suffix(".amazonaws.com")?;
    if matches!(name, "s3" | "s3-external-1") {
        return Some(None);
    }
    let region = ["s3.dualstack.", "s3.", "s3-"].into_iter().find_map(|start| name.strip_prefix(start))?;
    let plain =
        region.ends_with(|last: char| last.is_ascii_digit()) && !region.contains('.') && !region.contains("fips");
    plain.then_some(Some(region))
}

/// The bucket goes into the host name for Amazon, Google and Alibaba, and into the path for all others.
fn bucket_url(endpoint: &Url, spec: &BucketSpec, region: &str) -> Result<Url, Error> {
    let (name, mut host) = (&spec.bucket_name, endpoint.host_str().unwrap_or_default().to_owned());
    let amazon = endpoint.host_str().and_then(amazon_region);
    if amazon.is_some_and(|named| named.unwrap_or(DEFAULT_REGION) != region) {
        host = format!("s3.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" });
    }
    let has_hosts = amazon.is_some() || host == "storage.googleapis.com" || host.ends_with(".aliyuncs.com");
    // A wildcard certificate does not cover a name with a dot.
    let in_host = has_hosts && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let mut url = if in_host { endpoint.clone() } else { below(endpoint, name) };
    url.set_host(Some(&if in_host { format!("{name}.{host}") } else { host }))
        .map_err(|_| bad_address("spec.endpoint", "check it, spec.region and spec.bucketName"))?;
    Ok(url)
}

pub(super) struct S3;

/// Named by its root element, so that no other document passes for an empty bucket.
#[derive(Deserialize)]
enum Document {
    #[serde(alias = "ListObjectsV2Response", alias = "ListBucketV2Result")]
    ListBucketResult(Listing),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    #[serde(default)]
    contents: Vec<Object>,
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Object {
    key: String,
    size: u64,
    #[serde(default, rename = "ETag")]
    etag: String,
}

impl Protocol for S3 {
    fn page(&self, server: &Server<'_>, prefix: &str, marker: Option<&str>) -> Result<Page, Error> {
        let marker = marker.unwrap_or_default();
        let query = [("list-type", "2"), ("encoding-type", "url"), ("prefix", prefix), ("continuation-token", marker)];
        let document = server.document(with_query(&below(server.url(), ""), &query))?;
        let Document::ListBucketResult(listing) = parse_xml(&document, LISTING)?;
        let next = listing.next_continuation_token.filter(|token| listing.is_truncated && !token.is_empty());
        if listing.is_truncated && next.is_none() {
            return Err(Error::corrupt("the listing breaks off without saying where it goes on"));
        }
        let escaped = listing.encoding_type.as_deref() == Some("url");
        let objects = listing.contents.into_iter().map(|Object { key, size, etag }| {
            let key = match escaped {
                true => {
                    percent_decode_str(&key.replace('+', " ")).decode_utf8().map_err(|_| unreadable(LISTING))?.into()
                }
                false => key,
            };
            Ok((key, Listed { etag: etag.trim_matches('"').to_owned(), size: Some(size), generation: None }))
        });
        Ok(Page { objects: objects.collect::<Result<_, Error>>()?, next })
    }

    fn object_url(&self, bucket: &Url, key: &str, _: Option<&Listed>) -> Url {
        with_key(bucket, key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bucket_goes_into_the_host_only_where_that_is_known_to_work() {
        for (endpoint, name, region, expected) in [
            ("minio.example:9000", "shop", "eu-west-1", "https://minio.example:9000/shop"),
            ("s3.amazonaws.com", "shop", "us-east-1", "https://shop.s3.amazonaws.com/"),
            ("s3.amazonaws.com", "shop", "eu-west-1", "https://shop.s3.eu-west-1.amazonaws.com/"),
            ("s3.amazonaws.com", "my.shop", "eu-west-1", "https://s3.eu-west-1.amazonaws.com/my.shop"),
            ("s3.amazonaws.com", "shop", "cn-north-1", "https://shop.s3.cn-north-1.amazonaws.com.cn/"),
            ("s3-us-west-2.amazonaws.com", "shop", "us-west-2", "https://shop.s3-us-west-2.amazonaws.com/"),
            ("s3-fips.us-east-2.amazonaws.com", "shop", "us-east-2", "https://s3-fips.us-east-2.amazonaws.com/shop"),
            ("storage.googleapis.com", "shop", "auto", "https://shop.storage.googleapis.com/"),
            ("storage.googleapis.com", "my_shop", "auto", "https://storage.googleapis.com/my_shop"),
        ] {
            let spec = BucketSpec { endpoint: endpoint.into(), bucket_name: name.into(), ..BucketSpec::default() };
            assert_eq!(bucket_url(&origin(&spec).unwrap(), &spec, region).unwrap().as_str(), expected);
        }
    }
}
