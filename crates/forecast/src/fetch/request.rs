//! What can be fetched, and how.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bowline_api::{BucketSpec, GitRepositorySpec, GitTarget, LayerOperation, OciRepositorySpec, OciTarget};
use bowline_dialects::feed::{GitPointer, Remote};
use bowline_manifest::{Digest, RemoteGit, Tree};
use bowline_source::{
    BucketSource, ChartRepository, Checkout, Credentials, Error, ErrorKind, GitReference, GitSource, OciAddress,
    OciReference, OciRemote, OciSource, RegistryLogin, RemoteBases, Transport, highest_version,
};
use serde_json::json;

use super::{Download, Downloads, FetchError};
use crate::options::shown;

const TIMEOUT: Duration = Duration::from_secs(60);

/// The data of a source's Secrets, as far as Git has them in the clear.
pub(crate) type Login = BTreeMap<String, Vec<u8>>;

pub(crate) enum Request<'a> {
    /// Before includes and ignore rules.
    Git(&'a GitRepositorySpec),
    /// Before ignore rules.
    Oci(&'a OciRepositorySpec),
    Bucket(&'a BucketSpec),
    Chart(ChartRequest<'a>),
    Feed(&'a Remote),
    Base(&'a RemoteGit),
    File(&'a str),
}

#[derive(Clone, Copy)]
pub(crate) struct ChartRequest<'a> {
    pub(crate) url: &'a str,
    pub(crate) name: &'a str,
    /// A version or a range.
    pub(crate) version: &'a str,
    pub(crate) is_insecure: bool,
    pub(crate) passes_credentials: bool,
}

impl<'a> ChartRequest<'a> {
    pub(crate) fn new(url: &'a str, name: &'a str, version: &'a str) -> Self {
        Self { url, name, version, is_insecure: false, passes_credentials: false }
    }
}

impl Request<'_> {
    pub(crate) fn key(&self) -> Digest {
        Digest::of_json(&match self {
            Self::Git(it) => json!(["git", it.url, it.reference, it.recurse_submodules, it.sparse_checkout]),
            Self::Oci(it) => json!(["oci", it.url, it.reference, it.layer_selector]),
            Self::Bucket(it) => json!(["bucket", it.endpoint, it.bucket_name, it.prefix, it.ignore]),
            Self::Chart(it) => json!(["chart", it.url, it.name, it.version]),
            Self::Feed(remote) => json!(["feed", remote]),
            Self::Base(it) => json!(["base", it.url, it.reference, it.submodules]),
            Self::File(url) => json!(["file", url]),
        })
    }

    pub(crate) fn url(&self) -> &str {
        self.parts().0
    }

    /// Whether it names one content for good.
    pub(super) fn is_pinned(&self) -> bool {
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        match self {
            Self::Git(spec) => matches!(spec.target(), GitTarget::Commit { .. }),
            Self::Oci(spec) => matches!(spec.target(), OciTarget::Digest(_)),
            Self::Chart(ChartRequest { version, .. }) => {
                let core = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
                core.split('.').count() == 3 && core.split('.').all(is_number) && !version.contains([' ', '|', ','])
            }
            Self::Feed(
                Remote::Git { reference: GitPointer::Commit(_), .. }
                | Remote::Http { sha256: Some(_), .. }
                | Remote::Artifact { digest: Some(_), .. },
            ) => true,
            _ => false,
        }
    }

    /// The address, and what is wanted from there.
    fn parts(&self) -> (&str, String) {
        match self {
            Self::Git(spec) => (&*spec.url, words(&json!(spec.reference))),
            Self::Oci(spec) => (&*spec.url, words(&json!(spec.reference))),
            Self::Bucket(spec) => (&*spec.endpoint, words(&json!([spec.bucket_name, spec.prefix]))),
            Self::Chart(ChartRequest { url, name, version, .. }) => (*url, format!("{name} {version}")),
            Self::Feed(Remote::Git { url, reference }) => (&**url, words(&json!(reference))),
            Self::Feed(Remote::Artifact { url, tag, digest }) => (&**url, words(&json!([tag, digest]))),
            Self::Feed(Remote::Http { url, sha256 }) => (&**url, words(&json!(sha256))),
            Self::Feed(Remote::Image { name, selection, .. }) => (&**name, words(&json!(selection))),
            Self::Feed(Remote::Chart { repository, name, version }) => (&**repository, words(&json!([name, version]))),
            Self::Base(base) => (&*base.url, words(&json!(base.reference))),
            Self::File(url) => (*url, String::new()),
        }
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (url, version) = self.parts();
        f.write_str(format!("{} {version}", shown(url)).trim_end())
    }
}

/// The texts in a reference.
fn words(value: &serde_json::Value) -> String {
    let parts: Vec<_> = match value {
        serde_json::Value::Object(fields) => fields.values().map(words).collect(),
        serde_json::Value::Array(items) => items.iter().map(words).collect(),
        other => return other.as_str().unwrap_or_default().to_owned(),
    };
    parts.join(" ").trim().to_owned()
}

impl Downloads {
    pub(super) fn fetch(
        &self,
        request: &Request<'_>,
        login: &Login,
        held: Option<&Download>,
    ) -> Result<Download, FetchError> {
        let bases = || RemoteBases::new(self.fetcher.clone(), TIMEOUT);
        Ok(match request {
            Request::Chart(chart) => self.chart(chart, login)?,
            Request::Git(spec) => {
                let mut remote = self.fetcher.git(&git_source(&spec.url, spec.target().into(), login)?)?;
                let revision = remote.resolve()?;
                let checkout = Checkout { submodules: spec.recurse_submodules, sparse: spec.sparse_checkout.clone() };
                unless_held(held, revision.to_string(), || remote.check_out(&revision, &checkout))?
            }
            Request::Oci(spec) => self.artifact(spec, login, held)?,
            Request::Bucket(spec) => {
                let secret = Some(login.clone()).filter(|login| !login.is_empty());
                let files =
                    self.fetcher.bucket(&BucketSource { spec: (*spec).clone(), secret, ..Default::default() }, None)?;
                Download { revision: files.revision.to_string(), tree: files.artifact.tree, ..Download::default() }
            }
            Request::Feed(remote) => self.feed(remote, login, held)?,
            Request::Base(base) => {
                Download { tree: bases().git_tree(base, Credentials::default())?, ..Download::default() }
            }
            Request::File(url) => {
                let archive = bases().fetch_url(url).optional().map_err(FetchError::Unavailable)?;
                Download { archive, ..Download::default() }
            }
        })
    }

    fn chart(&self, chart: &ChartRequest<'_>, login: &Login) -> Result<Download, FetchError> {
        let mut repository = ChartRepository {
            secret: login.clone(),
            transport: Transport::default().with_certificates(login)?,
            insecure: chart.is_insecure,
            pass_credentials: chart.passes_credentials,
            ..ChartRepository::anonymous(chart.url, TIMEOUT)
        };
        if !repository.is_registry() {
            let key = Digest::of_parts([chart.url.as_bytes()].into_iter().chain(login.values().map(Vec::as_slice)));
            repository.index = Some(self.indexes.get(key, || self.fetcher.chart_index(&repository))?);
        }
        // A registry also says "not found" to someone who may not see it.
        let found =
            self.fetcher.find_chart(&repository, chart.name, chart.version).map_err(|error| match error.kind() {
                ErrorKind::NotFound if !repository.is_registry() => FetchError::Absent(error.to_string()),
                _ => error.into(),
            })?;
        Ok(Download { revision: found.version.clone(), archive: Some(found.download()?), ..Download::default() })
    }

    fn registry(&self, address: &OciAddress, login: &Login, insecure: bool) -> Result<OciRemote<'_>, Error> {
        let transport = Transport::default().with_certificates(login)?;
        let login = RegistryLogin::from_secret(login, address).ok().flatten().unwrap_or_default();
        self.fetcher.oci(&OciSource { address: address.clone(), login, transport, insecure, timeout: TIMEOUT })
    }

    fn artifact(&self, spec: &OciRepositorySpec, login: &Login, held: Option<&Download>) -> Result<Download, Error> {
        let mut registry = self.registry(&OciAddress::parse(&spec.url)?, login, spec.insecure)?;
        let revision = registry.resolve(&OciReference::of(spec)?)?;
        let (selector, mut archive) = (spec.layer_selector.clone().unwrap_or_default(), None);
        let download = unless_held(held, revision.to_string(), || {
            let manifest = registry.manifest(revision.digest)?;
            let layer = registry.layer(&manifest, selector.media_type.as_deref())?;
            archive = (selector.operation == Some(LayerOperation::Copy)).then(|| layer.clone());
            registry.unpack(&layer)
        })?;
        Ok(Download { archive: archive.or(download.archive.clone()), ..download })
    }

    fn feed(&self, remote: &Remote, login: &Login, held: Option<&Download>) -> Result<Download, FetchError> {
        let (url, wanted, selection) = match remote {
            Remote::Git { url, reference } => return Ok(self.git_feed(url, reference, login, held)?),
            Remote::Chart { repository, name, version } => {
                return self.chart(&ChartRequest::new(repository, name, version.as_deref().unwrap_or_default()), login);
            }
            Remote::Http { url, sha256 } => {
                let download =
                    self.fetcher.download(url, sha256.as_deref(), &Credentials::from_secret(login)?, TIMEOUT)?;
                return Ok(unless_held(held, download.digest.to_string(), || download.unpack())?);
            }
            Remote::Artifact { url, tag, digest } => {
                let digest = digest.as_deref().map(OciReference::digest).transpose()?;
                (url.clone(), digest.or(tag.clone().map(OciReference::Tag)), None)
            }
            Remote::Image { name, selection, .. } => (format!("oci://{name}"), None, selection.as_ref()),
        };
        let (address, written) = OciAddress::parse_artifact(&url)?;
        let mut registry = self.registry(&address, login, false)?;
        let reference = match selection {
            Some(selection) => {
                let tags = registry.tags(None, None)?;
                OciReference::Tag(highest_version(&Vec::from_iter(tags.iter().map(String::as_str)), selection)?)
            }
            None => wanted.or(written).unwrap_or_default(),
        };
        let revision = registry.resolve(&reference)?;
        Ok(unless_held(held, revision.to_string(), || {
            let manifest = registry.manifest(revision.digest)?;
            match remote {
                Remote::Image { is_bundle: true, .. } => registry.bundle(&manifest, &address),
                Remote::Image { .. } => registry.flatten(&manifest),
                _ => registry.layer(&manifest, None).and_then(|layer| registry.unpack(&layer)),
            }
        })?)
    }

    fn git_feed(
        &self,
        url: &str,
        pointer: &GitPointer,
        login: &Login,
        held: Option<&Download>,
    ) -> Result<Download, Error> {
        let mut remote = self.fetcher.git(&git_source(url, GitReference::Head, login)?)?;
        let checkout = Checkout { submodules: true, sparse: Vec::new() };
        let name = match pointer {
            GitPointer::Head => "HEAD".to_owned(),
            GitPointer::Branch(name) => format!("refs/heads/{name}"),
            GitPointer::Tag(name) => format!("refs/tags/{name}"),
            GitPointer::Commit(name) | GitPointer::Name(name) => name.clone(),
            GitPointer::Highest(wanted) => {
                let revision = remote.resolve_chosen_tag(|tags| highest_version(tags, wanted))?;
                return unless_held(held, revision.to_string(), || remote.fetch_with_links(&revision, &checkout));
            }
        };
        match remote.resolve_name(&name)? {
            Some(revision) => unless_held(held, revision.to_string(), || remote.fetch_with_links(&revision, &checkout)),
            None => unless_held(held, format!("sha1:{name}"), || remote.fetch_abbreviated(&name, &checkout)),
        }
    }
}

fn git_source(url: &str, reference: GitReference, login: &Login) -> Result<GitSource, Error> {
    let credentials = match login.contains_key("ssh-privatekey") {
        true => Credentials::from_vendir_secret(login)?,
        false if login.is_empty() => Credentials::default(),
        false => Credentials::from_secret(login)?,
    };
    Ok(GitSource { url: url.to_owned(), reference, credentials, timeout: TIMEOUT })
}

fn unless_held(
    held: Option<&Download>,
    revision: String,
    pull: impl FnOnce() -> Result<Tree, Error>,
) -> Result<Download, Error> {
    match held.filter(|held| held.revision == revision) {
        Some(held) => Ok(held.clone()),
        None => Ok(Download { revision, tree: pull()?.into(), ..Download::default() }),
    }
}
