//! Finding and downloading a chart, by a repository's index or in a registry.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::Digest;
use bytes::Bytes;
use reqwest::header::{HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH};
use url::Url;

use super::index::{self, ChartIndex};
use crate::http::{Body, Session, address};
use crate::limits::Budget;
use crate::{
    CosignPolicy, Credentials, Error, ErrorKind, Fetcher, OciAddress, OciReference, OciRemote, OciSource,
    RegistryLogin, TagStyle, Transport,
};

const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// What Helm wrote before 3.7.
const OLD_CHART_LAYER: &str = "application/tar+gzip";

/// A repository with an index, or with an `oci://` URL a place in a registry.
#[derive(Clone)]
pub struct ChartRepository {
    pub url: String,
    /// The data of the Secret with the credentials; empty for none.
    pub secret: BTreeMap<String, Vec<u8>>,
    pub transport: Transport,
    /// Gives the credentials also to other origins that the index links to.
    pub pass_credentials: bool,
    /// Allows plain HTTP to a registry.
    pub insecure: bool,
    pub timeout: Duration,
    /// The index, if it has been fetched already.
    pub index: Option<Arc<ChartIndex>>,
}

impl ChartRepository {
    pub fn anonymous(url: &str, timeout: Duration) -> Self {
        let (secret, transport) = Default::default();
        Self { url: url.to_owned(), secret, transport, pass_credentials: false, insecure: false, timeout, index: None }
    }

    pub fn is_registry(&self) -> bool {
        self.url.starts_with("oci://")
    }

    fn credentials(&self) -> Result<Credentials, Error> {
        let credentials = Credentials::from_secret(&self.secret)?.with_transport(self.transport.clone());
        Ok(credentials.completed_by(&address::parse(&self.url)?))
    }

    fn session<'a>(&self, fetcher: &'a Fetcher) -> Result<Session<'a>, Error> {
        Session::open(&fetcher.clients, &self.url, &self.credentials()?, self.timeout)
    }
}

/// One version of a chart, ready to be downloaded.
pub struct FoundChart<'a> {
    pub version: String,
    /// Changes when the repository has other content under the same version.
    pub fingerprint: Digest,
    place: Place<'a>,
}

enum Place<'a> {
    Link { session: Box<Session<'a>>, url: Url, digest: Option<Digest>, limit: u64 },
    Registry { remote: Box<OciRemote<'a>>, manifest: Digest },
}

impl Fetcher {
    /// The repository's index, which is [`ChartRepository::index`] itself if the server says that it is unchanged.
    pub fn chart_index(&self, repository: &ChartRepository) -> Result<Arc<ChartIndex>, Error> {
        let session = repository.session(self)?;
        let read = || {
            let earlier = repository.index.as_ref();
            let conditions = earlier.map(|index| index.conditions.clone()).unwrap_or_default();
            let budget = Budget::new(self.limits.chart_index_bytes, "bytes in its index");
            let Some(body) = session.get_if_changed(linked(session.url(), "index.yaml")?, &conditions, budget)? else {
                return earlier.cloned().ok_or_else(|| Error::corrupt("the server says that nothing has changed"));
            };
            let conditions = conditions_for(&body);
            let mut index = ChartIndex::read(body)?;
            index.conditions = conditions;
            Ok(Arc::new(index))
        };
        read().map_err(|error| session.explain(error))
    }

    /// `wanted` is a version or a range; empty means the highest that is not a prerelease.
    pub fn find_chart(&self, repository: &ChartRepository, name: &str, wanted: &str) -> Result<FoundChart<'_>, Error> {
        if repository.is_registry() {
            let address = OciAddress::parse(&format!("{}/{name}", repository.url.trim_end_matches('/')))?;
            return self.find_in_registry(repository, address, &reference(wanted)?);
        }
        let index = repository.index.clone().map_or_else(|| self.chart_index(repository), Ok)?;
        let session = repository.session(self)?;
        let entry = index.find(name, wanted).map_err(|error| session.explain(error))?;
        let version = entry.version.unwrap_or_default();
        let link = entry.urls.and_then(|urls| urls.0.into_iter().next()).ok_or_else(|| {
            let message = format!("the index has no address for {name} {version}; run `helm repo index` again");
            session.explain(Error::new(ErrorKind::NotFound, message))
        })?;
        if link.starts_with("oci://") {
            let (address, reference) = OciAddress::parse_artifact(&link)?;
            let mut registry = ChartRepository::anonymous(&link, repository.timeout);
            (registry.secret, registry.transport) = match repository.pass_credentials {
                true => (repository.secret.clone(), repository.transport.clone()),
                false => (BTreeMap::new(), repository.transport.anonymous()),
            };
            let reference = reference.unwrap_or_else(|| OciReference::Tag(version.replace('+', "_")));
            return Ok(FoundChart { version, ..self.find_in_registry(&registry, address, &reference)? });
        }
        let url = linked(session.url(), &link).map_err(|error| session.explain(error))?;
        let session = match repository.pass_credentials {
            true => Session::open(&self.clients, url.as_str(), &repository.credentials()?, repository.timeout)?,
            false => session,
        };
        let stated = entry.digest.unwrap_or_default().to_lowercase();
        let digest = format!("sha256:{}", stated.trim_start_matches("sha256:")).parse().ok();
        let fingerprint = Digest::of_parts([address::shown(&url), stated]);
        let place = Place::Link { session: session.into(), url, digest, limit: self.limits.remote_file_bytes };
        Ok(FoundChart { version, fingerprint, place })
    }

    fn find_in_registry(
        &self,
        repository: &ChartRepository,
        address: OciAddress,
        reference: &OciReference,
    ) -> Result<FoundChart<'_>, Error> {
        let ChartRepository { secret, transport, insecure, timeout, .. } = repository.clone();
        let login = if secret.is_empty() { None } else { RegistryLogin::from_secret(&secret, &address)? };
        let mut remote =
            self.oci(&OciSource { address, login: login.unwrap_or_default(), transport, insecure, timeout })?;
        let revision = remote.resolve(reference)?;
        Ok(FoundChart {
            version: revision.tag.unwrap_or_default().replace('_', "+"),
            fingerprint: revision.digest,
            place: Place::Registry { remote: remote.into(), manifest: revision.digest },
        })
    }
}

impl FoundChart<'_> {
    /// Succeeds if the chart has a signature that the policy accepts, and says whose it is.
    pub fn verify(&mut self, policy: &CosignPolicy) -> Result<String, Error> {
        let Place::Registry { remote, manifest } = &mut self.place else {
            let message = "only a chart in a registry can be verified; use a HelmRepository of type oci";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        remote.verify(*manifest, policy)
    }

    /// The `.tgz`, checked against the digest that the index or the registry states.
    pub fn download(self) -> Result<Bytes, Error> {
        match self.place {
            Place::Link { session, url, digest, limit } => download(&session, &url, digest, limit).map_err(|error| {
                let unauthorised = error.kind() == ErrorKind::Authentication && url.origin() != session.url().origin();
                session.explain(error.map_message(|cause| match unauthorised {
                    true => format!(
                        "{} wants credentials, which another origin gets only with spec.passCredentials",
                        address::shown(&url)
                    ),
                    false => format!("cannot get {}: {cause}", address::shown(&url)),
                }))
            }),
            Place::Registry { mut remote, manifest } => {
                let manifest = remote.manifest(manifest)?;
                let is_old = manifest.layers.iter().any(|layer| layer.media_type == OLD_CHART_LAYER);
                remote.layer(&manifest, Some(if is_old { OLD_CHART_LAYER } else { CHART_LAYER }))
            }
        }
    }
}

fn download(session: &Session<'_>, url: &Url, digest: Option<Digest>, limit: u64) -> Result<Bytes, Error> {
    let archive = session.get(url.clone(), &HeaderMap::new(), Budget::new(limit, "bytes in a chart"))?.into_bytes()?;
    match digest.map(|stated| (stated, Digest::of(&archive))) {
        Some((stated, actual)) if stated != actual => {
            let message = format!("it has the digest {actual}, but the index states {stated}; publish both again");
            Err(Error::new(ErrorKind::Corrupt, message))
        }
        _ => Ok(archive.into_boxed_slice().into()),
    }
}

/// One exact version is asked for by its tag, since some registries do not list theirs.
fn reference(wanted: &str) -> Result<OciReference, Error> {
    if index::range(">=0.0.0-0")?.newest([wanted]) == [wanted] {
        return Ok(OciReference::Tag(wanted.replace('+', "_")));
    }
    let range = if wanted.is_empty() { "*" } else { wanted };
    Ok(OciReference::SemVer { range: range.to_owned(), filter: None, style: TagStyle::Helm })
}

/// A relative link starts in the repository's folder, and carries its query, which may be a token.
fn linked(repository: &Url, link: &str) -> Result<Url, Error> {
    let mut folder = repository.clone();
    folder.set_path(&format!("{}/", repository.path().trim_end_matches('/')));
    let url = folder.join(link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| Error::corrupt("the index links to an address that is not HTTP or HTTPS"))?;
    if Url::parse(link).is_err() && url.origin() == repository.origin() && url.query().is_none() {
        url.set_query(repository.query());
    }
    Ok(url)
}

fn conditions_for(body: &Body) -> HeaderMap {
    // A date cannot tell apart two changes within its second.
    let settled = body.header("last-modified").filter(|date| body.header("date").is_some_and(|now| now != *date));
    let condition = body.header("etag").map(|tag| (IF_NONE_MATCH, tag)).or(settled.map(|it| (IF_MODIFIED_SINCE, it)));
    condition.into_iter().filter_map(|(name, value)| Some((name, value.parse().ok()?))).collect()
}
