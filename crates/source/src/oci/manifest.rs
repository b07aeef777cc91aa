//! Manifests and indexes, in OCI's and Docker's spelling.

use std::collections::BTreeMap;

use bowline_manifest::Digest;
use serde::{Deserialize, Deserializer};

use crate::{Error, ErrorKind};

pub(super) const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

pub(super) const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

/// A manifest or an index, whose bytes have matched its digest.
#[derive(Clone, Debug, Deserialize)]
pub struct OciManifest {
    #[serde(default, deserialize_with = "or_default")]
    pub annotations: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) layers: Vec<Descriptor>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) manifests: Vec<Descriptor>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    #[serde(default)]
    pub(crate) media_type: String,
    digest: String,
    pub(super) size: u64,
    pub(crate) artifact_type: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) annotations: BTreeMap<String, String>,
    platform: Option<Platform>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Platform {
    os: String,
    architecture: String,
}

/// Go writes an empty list or map as `null`.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

impl OciManifest {
    pub(super) fn parse(json: &[u8]) -> Result<Self, Error> {
        serde_json::from_slice(json).map_err(|error| Error::corrupt(format_args!("the manifest is malformed: {error}")))
    }

    /// The entry of an index that Flux takes: the first for linux/amd64 or for no platform. `None` if this is no index.
    pub(super) fn child(&self) -> Result<Option<&Descriptor>, Error> {
        let fits = |entry: &&Descriptor| {
            entry.platform.as_ref().is_none_or(|platform| platform.os == "linux" && platform.architecture == "amd64")
        };
        match self.manifests.iter().find(fits) {
            None if !self.manifests.is_empty() => Err(Error::new(
                ErrorKind::NotFound,
                "the index has no entry for linux/amd64 or for no platform; name one of its manifests by digest",
            )),
            found => Ok(found),
        }
    }

    /// The first layer of this media type, or the first of all.
    pub(super) fn layer(&self, media_type: Option<&str>) -> Result<&Descriptor, Error> {
        self.layers.iter().find(|layer| media_type.is_none_or(|wanted| layer.media_type == wanted)).ok_or_else(|| {
            let present: Vec<_> = self.layers.iter().map(|layer| layer.media_type.as_str()).collect();
            let message = match media_type.filter(|_| !present.is_empty()) {
                Some(wanted) => format!("no layer has the media type {wanted}; choose one of {}", present.join(", ")),
                None => "the artifact has no layers; push it again with its files".to_owned(),
            };
            Error::new(ErrorKind::NotFound, message)
        })
    }
}

impl Descriptor {
    pub(crate) fn digest(&self) -> Result<Digest, Error> {
        self.digest.parse().map_err(|cause| {
            Error::corrupt(format_args!("in the manifest, the digest {cause}, and no other algorithm is supported"))
        })
    }
}
