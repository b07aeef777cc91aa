//! One operation on one repository of a registry.

use std::collections::BTreeMap;
use std::time::Duration;

use bowline_manifest::{Digest, Tree};
use bytes::Bytes;
use reqwest::Method;

use super::address::checked_tag;
use super::client::{Client, Request};
use super::manifest::{ACCEPTED, Descriptor};
use super::{OciAddress, OciManifest, OciReference, OciRevision, RegistryLogin, push, tags};
use crate::artifact::read_any_tar;
use crate::limits::Budget;
use crate::{Artifact, CosignPolicy, Error, ErrorKind, Fetcher, Transport, carvel, cosign};

/// The size that the distribution specification asks registries to accept.
const MANIFEST_BYTES: u64 = 4 << 20;
const INDEX_LEVELS: usize = 4;

#[derive(Clone)]
pub struct OciSource {
    pub address: OciAddress,
    pub login: RegistryLogin,
    pub transport: Transport,
    /// Lets a registry that does not speak TLS be reached over plain HTTP, as one on loopback always may.
    pub insecure: bool,
    /// Bounds everything that is done with one [`OciRemote`].
    pub timeout: Duration,
}

/// Whatever it returns by digest has been checked against that digest.
pub struct OciRemote<'a> {
    client: Client<'a>,
    fetcher: &'a Fetcher,
}

impl Fetcher {
    /// Starts the source's timeout. Sends nothing.
    pub fn oci(&self, source: &OciSource) -> Result<OciRemote<'_>, Error> {
        Ok(OciRemote { client: Client::open(&self.clients, source.clone())?, fetcher: self })
    }
}

impl OciRemote<'_> {
    /// The tags by name, less those of signatures: all, or those that are in a range and match a regular expression.
    pub fn tags(&mut self, range: Option<&str>, filter: Option<&str>) -> Result<Vec<String>, Error> {
        self.explained(|remote| {
            let range = range.map(tags::range).transpose()?;
            let in_range = |tag: &str| range.as_ref().is_none_or(|range| !range.newest([tag]).is_empty());
            let all = tags::matching(&mut remote.client, filter)?;
            Ok(all.into_iter().filter(|tag| !tags::is_attachment(tag) && in_range(tag)).collect())
        })
    }

    /// Downloads no manifest where the registry tells its digest, and asks nothing about a digest.
    pub fn resolve(&mut self, reference: &OciReference) -> Result<OciRevision, Error> {
        self.explained(|remote| {
            let tag = match reference {
                OciReference::Digest(digest) => return Ok(OciRevision { tag: None, digest: *digest }),
                OciReference::Tag(tag) => tag.clone(),
                OciReference::SemVer { range, filter, style } => {
                    tags::highest(&mut remote.client, range, filter.as_deref(), *style)?
                }
            };
            let head = Request::new(Method::HEAD, format!("manifests/{}", checked_tag(&tag)?)).accepting(ACCEPTED);
            let answer = remote.client.send(&head)?;
            let told = answer.header("docker-content-digest").filter(|_| answer.status().is_success());
            // An answer to HEAD has no body, so only GET can say what is wrong.
            let digest = match told.and_then(|digest| digest.parse().ok()) {
                Some(digest) => digest,
                None => Digest::of(remote.download_manifest(&tag, &format!("the tag {tag}"))?.1),
            };
            Ok(OciRevision { tag: Some(tag), digest })
        })
    }

    /// The manifest with this digest or, for an index, the one in it that Flux takes.
    pub fn manifest(&mut self, digest: Digest) -> Result<OciManifest, Error> {
        self.explained(|remote| {
            let mut digest = digest;
            for _ in 0..=INDEX_LEVELS {
                let manifest = remote.exact_manifest(digest)?;
                let Some(child) = manifest.child()? else { return Ok(manifest) };
                digest = child.digest()?;
            }
            Err(Error::corrupt(format_args!("indexes lie more than {INDEX_LEVELS} deep within one another")))
        })
    }

    /// The bytes of the first layer of this media type, or of the first of all.
    pub fn layer(&mut self, manifest: &OciManifest, media_type: Option<&str>) -> Result<Bytes, Error> {
        let limit = self.fetcher.limits.pack_bytes;
        self.explained(|remote| remote.blob(manifest.layer(media_type)?, limit))
    }

    /// The files in a layer that is a tar.gz.
    pub fn unpack(&mut self, layer: &[u8]) -> Result<Tree, Error> {
        self.explained(|remote| {
            if !layer.starts_with(&[0x1f, 0x8b]) {
                let message = "the layer is not a tar.gz; select another by its media type, or push a folder";
                return Err(Error::new(ErrorKind::Corrupt, message));
            }
            crate::artifact::unpack(layer, &remote.fetcher.limits)
        })
    }

    /// The files of all the layers, each laid over those before it.
    pub fn flatten(&mut self, manifest: &OciManifest) -> Result<Tree, Error> {
        let limits = self.fetcher.limits;
        self.explained(|remote| {
            let mut downloaded = limits.download();
            let layers = manifest.layers.iter().map(|layer| {
                downloaded.spend(layer.size)?;
                read_any_tar(&remote.blob(layer, limits.pack_bytes)?, &limits)
            });
            carvel::overlay(layers, &limits)
        })
    }

    /// The files of an imgpkg bundle. If it was copied here with all its images, its lock file names those copies.
    pub fn bundle(&mut self, manifest: &OciManifest, address: &OciAddress) -> Result<Tree, Error> {
        let files = self.flatten(manifest)?;
        self.explained(|remote| {
            carvel::relocate(files, address, |digest| match remote.checked_manifest(digest) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
                found => found.map(|_| true),
            })
        })
    }

    /// Succeeds if the repository holds a signature of `digest` that the policy accepts, and says whose it is.
    pub fn verify(&mut self, digest: Digest, policy: &CosignPolicy) -> Result<String, Error> {
        self.explained(|remote| cosign::verify(remote, digest, policy))
    }

    /// Uploads the files as Flux's command line does, and returns the manifest's digest.
    pub fn push(
        &mut self,
        tag: &str,
        artifact: &Artifact,
        annotations: &BTreeMap<String, String>,
    ) -> Result<Digest, Error> {
        self.explained(|remote| push::artifact(&mut remote.client, checked_tag(tag)?, artifact, annotations))
    }

    /// Gives the manifest with this digest one more tag.
    pub fn tag(&mut self, digest: Digest, tag: &str) -> Result<(), Error> {
        self.explained(|remote| {
            let (media_type, bytes) = remote.checked_manifest(digest)?;
            push::manifest(&mut remote.client, checked_tag(tag)?, &media_type, bytes)
        })
    }

    fn explained<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        operation(self).map_err(|error| self.client.explain(error))
    }

    pub(crate) fn exact_manifest(&mut self, digest: Digest) -> Result<OciManifest, Error> {
        OciManifest::parse(&self.checked_manifest(digest)?.1)
    }

    /// The manifest under the tag `sha256-<hex><suffix>`, which holds what is attached to `digest`.
    pub(crate) fn attachment(&mut self, digest: Digest, suffix: &str) -> Result<Option<OciManifest>, Error> {
        let tag = format!("sha256-{}{suffix}", digest.to_hex());
        match self.download_manifest(&tag, &format!("the tag {tag}")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            downloaded => OciManifest::parse(&downloaded?.1).map(Some),
        }
    }

    /// The manifests whose subject is `digest`, according to the referrers API. None if the registry lacks it.
    pub(crate) fn referrers(&mut self, digest: Digest) -> Result<Vec<Descriptor>, Error> {
        let pages = match self.client.pages(&format!("referrers/{digest}"), "the list of referrers") {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            pages => pages?,
        };
        let indexes = pages.iter().map(|page| OciManifest::parse(page)).collect::<Result<Vec<_>, _>>()?;
        Ok(indexes.into_iter().flat_map(|index| index.manifests).collect())
    }

    pub(crate) fn blob(&mut self, descriptor: &Descriptor, limit: u64) -> Result<Bytes, Error> {
        let digest = descriptor.digest()?;
        Budget::new(limit, "bytes in one layer").spend(descriptor.size)?;
        let what = format!("the layer {digest}");
        let answer = self.client.expect(&Request::new(Method::GET, format!("blobs/{digest}")), &what)?;
        let bytes = answer.into_bytes(Budget::new(descriptor.size, "bytes")).map_err(|error| match error.kind() {
            ErrorKind::LimitExceeded => Error::corrupt(format_args!("{what} is longer than its manifest says")),
            _ => error,
        })?;
        check(&bytes, digest, &what).map(|()| bytes.into())
    }

    fn checked_manifest(&mut self, digest: Digest) -> Result<(String, Vec<u8>), Error> {
        let what = format!("the manifest {digest}");
        let (media_type, bytes) = self.download_manifest(&digest.to_string(), &what)?;
        check(&bytes, digest, &what).map(|()| (media_type, bytes))
    }

    /// The media type and the bytes.
    fn download_manifest(&mut self, name: &str, what: &str) -> Result<(String, Vec<u8>), Error> {
        let request = Request::new(Method::GET, format!("manifests/{name}")).accepting(ACCEPTED);
        let answer = self.client.expect(&request, what)?;
        let media_type = answer.header("content-type").unwrap_or_default().to_owned();
        Ok((media_type, answer.into_bytes(Budget::new(MANIFEST_BYTES, "bytes in one manifest"))?))
    }
}

fn check(bytes: &[u8], digest: Digest, what: &str) -> Result<(), Error> {
    let actual = Digest::of(bytes);
    if actual == digest {
        return Ok(());
    }
    Err(Error::corrupt(format_args!("what the registry sent as {what} has another digest, {actual}")))
}
