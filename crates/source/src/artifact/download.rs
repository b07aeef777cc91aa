//! Artifacts that another controller serves.

use std::time::Duration;

use bowline_manifest::Digest;
use bytes::Bytes;
use reqwest::header::HeaderMap;

use super::Artifact;
use crate::http::Session;
use crate::limits::Budget;
use crate::{Credentials, Error, ErrorKind, Fetcher};

impl Fetcher {
    /// Downloads a tar.gz that must have `digest`. Returns its files and the archive itself.
    pub fn download_artifact(&self, url: &str, digest: &str, timeout: Duration) -> Result<(Artifact, Bytes), Error> {
        let digest: Digest = digest.parse().map_err(|cause| {
            Error::new(
                ErrorKind::Unsupported,
                format!("the digest cannot be checked: {cause}; have its maker use SHA-256"),
            )
        })?;
        let session = Session::open(&self.clients, url, &Credentials::default(), timeout)?;
        let download = || {
            let budget = Budget::new(self.limits.pack_bytes, "bytes to download");
            let archive = session.get(session.url().clone(), &HeaderMap::new(), budget)?.into_bytes()?;
            Ok((Artifact::from_tarball(&archive, digest, &self.limits)?, archive.into()))
        };
        download().map_err(|error| session.explain(error))
    }
}
