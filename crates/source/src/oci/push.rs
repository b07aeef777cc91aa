//! Uploading artifacts with Flux's media types.

use std::collections::BTreeMap;
use std::io::Read as _;

use bowline_manifest::Digest;
use bytes::Bytes;
use flate2::read::GzDecoder;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, Request};
use super::manifest::OCI_MANIFEST;
use crate::{Artifact, Error};

const CONFIG: &str = "application/vnd.cncf.flux.config.v1+json";
const CONTENT: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";

pub(super) fn artifact(
    client: &mut Client<'_>,
    tag: &str,
    artifact: &Artifact,
    annotations: &BTreeMap<String, String>,
) -> Result<Digest, Error> {
    client.ask_to_push();
    let (mut layer, mut tar) = (Vec::new(), Vec::new());
    artifact.write_tarball(&mut layer)?;
    GzDecoder::new(&layer[..]).read_to_end(&mut tar)?;
    // Tools that take every artifact for an image expect an image's configuration.
    let config = json!({
        "architecture": "",
        "os": "",
        "config": {},
        "created": annotations.get("org.opencontainers.image.created"),
        "rootfs": {"type": "layers", "diff_ids": [Digest::of(tar)]},
    });
    let document = json!({
        "schemaVersion": 2,
        "mediaType": OCI_MANIFEST,
        "config": blob(client, CONFIG, config.to_string().into())?,
        "layers": [blob(client, CONTENT, layer.into())?],
        "annotations": annotations,
    });
    let document = document.to_string().into_bytes();
    let digest = Digest::of(&document);
    manifest(client, tag, OCI_MANIFEST, document).map(|()| digest)
}

pub(super) fn manifest(client: &mut Client<'_>, tag: &str, media_type: &str, bytes: Vec<u8>) -> Result<(), Error> {
    client.ask_to_push();
    let request = Request::new(Method::PUT, format!("manifests/{tag}")).carrying(media_type, bytes.into());
    client.expect(&request, "the repository").map(drop)
}

/// Uploads the bytes unless the repository has them, and returns their descriptor.
fn blob(client: &mut Client<'_>, media_type: &str, bytes: Bytes) -> Result<Value, Error> {
    const BINARY: &str = "application/octet-stream";
    let digest = Digest::of(&bytes);
    let descriptor = json!({"mediaType": media_type, "digest": digest, "size": bytes.len()});
    if client.send(&Request::new(Method::HEAD, format!("blobs/{digest}")))?.status().is_success() {
        return Ok(descriptor);
    }
    let start = Request::new(Method::POST, "blobs/uploads/").carrying(BINARY, Bytes::new());
    let location = client.expect(&start, "the repository")?.location()?;
    let mut location = location.ok_or_else(|| Error::corrupt("the registry did not say where to upload"))?;
    location.query_pairs_mut().append_pair("digest", &digest.to_string());
    client.expect(&Request::new(Method::PUT, location).carrying(BINARY, bytes), "the upload")?;
    Ok(descriptor)
}
