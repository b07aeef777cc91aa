//! One visit to a feed's server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::app::SemverSelection;
use bowline_api::{GIT_REPOSITORY, OciTarget};
use bowline_dialects::feed::{Feed, GitPointer, Keys, Remote};
use bowline_dialects::kluctl::Service;
use bowline_kluctl_deploy::Login;
use bowline_manifest::{Digest, ObjectId, Tree};
use bowline_plan::registry::Edition;
use bowline_source::{
    ChartDraft, ChartIndex, ChartRepository, Credentials, Error, Fetcher, OciAddress, OciReference, OciRemote,
    OciSource, RegistryLogin, Transport, highest_version,
};

use super::{git, own_origin};
use crate::hub::{Hub, Urgency};
use crate::source::fetch::read_secret;
use crate::source::{Snapshot, hash_of, oci};

/// Neither dialect with feeds has a field for it.
pub(super) const TIMEOUT: Duration = Duration::from_secs(120);

const FULL_COMMIT_ID: usize = 40;

pub(super) type Found = Arc<Snapshot>;

pub(super) struct Visit {
    pub(super) fetcher: Arc<Fetcher>,
    keys: Keys,
    secret: BTreeMap<String, Vec<u8>>,
    /// The origin, unless it is Git's.
    origin: Digest,
    held: Option<Arc<Snapshot>>,
}

pub(super) async fn fetch(hub: &Hub, id: &ObjectId, feed: &Arc<Feed>, held: Option<Found>) -> Result<Found, String> {
    let secret = match &feed.login {
        Some(login) => {
            let id = ObjectId::new("", "Secret", &id.namespace, &login.secret);
            read_secret(hub, &id, "the reference to it").await.map_err(|failure| failure.message)?
        }
        None => BTreeMap::new(),
    };
    let keys = feed.login.as_ref().map_or(Keys::Flux, |login| login.keys);
    let visit = Visit { fetcher: hub.fetcher.clone(), keys, secret, origin: origin(id, feed), held };
    // Git is how everything else is mended, so it has slots that no other server can take.
    let claimant = if matches!(feed.remote, Remote::Git { .. }) { &GIT_REPOSITORY.id(&id.namespace, "") } else { id };
    let feed = feed.clone();
    let done = hub.fetch_slots.run(claimant, Urgency::Usual, move || visit.to(&feed.remote)).await;
    done.map_err(|crash| format!("the fetch crashed: {crash}"))?.map_err(|error| error.to_string())
}

/// The files that the feed had at `revision`; `None` if its server keeps no earlier ones.
pub(in crate::source) async fn earlier(
    hub: &Hub,
    id: &ObjectId,
    feed: &Feed,
    revision: &str,
) -> Option<Result<Found, String>> {
    let (hash, digest) = (hash_of(revision).to_owned(), format!("sha256:{}", hash_of(revision)));
    let remote = match feed.remote.clone() {
        Remote::Git { url, .. } if hash.len() < FULL_COMMIT_ID => {
            Remote::Git { url, reference: GitPointer::Name(hash) }
        }
        Remote::Git { url, .. } => Remote::Git { url, reference: GitPointer::Commit(hash) },
        Remote::Artifact { url, .. } => Remote::Artifact { url, tag: None, digest: Some(digest) },
        Remote::Image { name, is_bundle, .. } => {
            let address = locate(&format!("oci://{name}"), None, None).map_or(name, |(it, _)| it.to_string());
            Remote::Image { name: format!("{address}@{digest}"), selection: None, is_bundle }
        }
        Remote::Chart { repository, name, .. } => {
            Remote::Chart { repository, name, version: Some(revision.to_owned()) }
        }
        Remote::Http { .. } => return None,
    };
    let found = fetch(hub, id, &Arc::new(Feed { remote, login: feed.login.clone() }), None).await;
    Some(found.map(|found| {
        let edition = Edition { revision: revision.to_owned(), ..found.edition.clone() };
        Snapshot::unserved(edition, found.artifact.tree.clone(), None, Vec::new())
    }))
}

/// That of an OCIRepository where the two have the same revisions. A plain server may answer everyone differently.
pub(super) fn origin(id: &ObjectId, feed: &Feed) -> Digest {
    let located = match &feed.remote {
        Remote::Artifact { url, tag, digest } => locate(url, tag.as_deref(), digest.as_deref()).ok(),
        Remote::Image { name, selection: None, .. } => locate(&format!("oci://{name}"), None, None).ok(),
        _ => None,
    };
    match located {
        Some((address, OciReference::Tag(tag))) => oci::origin(&address.to_string(), OciTarget::Tag(&tag), false),
        Some((address, OciReference::Digest(digest))) => {
            oci::origin(&address.to_string(), OciTarget::Digest(&digest.to_string()), false)
        }
        _ => own_origin(id),
    }
}

fn locate(url: &str, tag: Option<&str>, digest: Option<&str>) -> Result<(OciAddress, OciReference), Error> {
    let (address, written) = OciAddress::parse_artifact(url)?;
    let given = digest.map(OciReference::digest).transpose()?.or(tag.map(|tag| OciReference::Tag(tag.to_owned())));
    Ok((address, given.or(written).unwrap_or_default()))
}

impl Visit {
    fn to(&self, remote: &Remote) -> Result<Found, Error> {
        match remote {
            Remote::Git { url, reference } => git::fetch(self, url, reference),
            Remote::Http { url, sha256 } => self.download(url, sha256.as_deref()),
            Remote::Chart { repository, name, version } => {
                self.chart(repository, name, version.as_deref().unwrap_or_default())
            }
            Remote::Image { name, selection, is_bundle } => self.image(name, selection.as_ref(), *is_bundle),
            Remote::Artifact { url, tag, digest } => {
                let (address, reference) = locate(url, tag.as_deref(), digest.as_deref())?;
                let mut registry = self.registry(&address)?;
                let revision = registry.resolve(&reference)?;
                self.found(self.origin, revision.to_string(), || {
                    let manifest = registry.manifest(revision.digest)?;
                    let layer = registry.layer(&manifest, None)?;
                    registry.unpack(&layer)
                })
            }
        }
    }

    /// What is held if it is of this revision, or else what `pull` gets. A submodule that failed gets another chance.
    pub(super) fn found(
        &self,
        origin: Digest,
        revision: String,
        pull: impl FnOnce() -> Result<Tree, Error>,
    ) -> Result<Found, Error> {
        let is_same = |held: &Found| (held.edition.origin, &held.edition.revision) == (origin, &revision);
        if let Some(held) = self.held.clone().filter(|held| is_same(held) && !held.artifact.tree.lacks_a_submodule()) {
            return Ok(held);
        }
        let tree = pull()?;
        let content = Digest::of_parts([&revision, &tree.iter().count().to_string()]);
        Ok(Snapshot::unserved(Edition { origin, revision, content }, tree, None, Vec::new()))
    }

    pub(super) fn credentials(&self, url: &str) -> Result<Credentials, Error> {
        match self.keys {
            Keys::Flux => Credentials::from_secret(&self.secret),
            Keys::Vendir => Credentials::from_vendir_secret(&self.secret),
            Keys::Kluctl => Login::at(Service::Git, url, self.secret.clone()).for_git(url),
        }
    }

    fn download(&self, url: &str, sha256: Option<&str>) -> Result<Found, Error> {
        // A checksum names one content for good.
        if let Some(held) = self.held.clone().filter(|_| sha256.is_some()) {
            return Ok(held);
        }
        let download = self.fetcher.download(url, sha256, &self.credentials(url)?, TIMEOUT)?;
        self.found(self.origin, download.digest.to_string(), || download.unpack())
    }

    fn registry(&self, address: &OciAddress) -> Result<OciRemote<'_>, Error> {
        let login = match self.keys {
            Keys::Flux => RegistryLogin::from_secret(&self.secret, address)?,
            Keys::Vendir => RegistryLogin::from_vendir_secret(&self.secret, address)?,
            Keys::Kluctl => {
                let login = Login::at(Service::Oci, &format!("oci://{address}"), self.secret.clone());
                return self.fetcher.oci(&login.for_registry(address.clone(), TIMEOUT)?);
            }
        };
        self.fetcher.oci(&OciSource {
            address: address.clone(),
            login: login.unwrap_or_default(),
            transport: Transport::default().with_certificates(&self.secret)?,
            insecure: false,
            timeout: TIMEOUT,
        })
    }

    fn image(&self, name: &str, selection: Option<&SemverSelection>, is_bundle: bool) -> Result<Found, Error> {
        let url = format!("oci://{name}");
        let (address, mut reference) = locate(&url, None, None)?;
        let mut registry = self.registry(&address)?;
        if let Some(selection) = selection {
            // This refuses a tag in the name, which the selection would override.
            OciAddress::parse(&url)?;
            let tags = registry.tags(None, None)?;
            reference =
                OciReference::Tag(highest_version(&Vec::from_iter(tags.iter().map(String::as_str)), selection)?);
        }
        let revision = registry.resolve(&reference)?;
        self.found(self.origin, revision.to_string(), || {
            let manifest = registry.manifest(revision.digest)?;
            if is_bundle { registry.bundle(&manifest, &address) } else { registry.flatten(&manifest) }
        })
    }

    fn chart(&self, url: &str, name: &str, version: &str) -> Result<Found, Error> {
        let mut repository =
            ChartRepository { secret: self.secret.clone(), ..ChartRepository::anonymous(url, TIMEOUT) };
        repository.transport = Transport::default().with_certificates(&self.secret)?;
        if !repository.is_registry() {
            repository.index = self.held.as_ref().and_then(|held| held.fetched.memo::<ChartIndex>());
            repository.index = Some(self.fetcher.chart_index(&repository)?);
        }
        let chart = self.fetcher.find_chart(&repository, name, version)?;
        let edition = Edition { origin: self.origin, revision: chart.version.clone(), content: chart.fingerprint };
        let tree = match self.held.as_ref().filter(|held| held.edition == edition) {
            Some(held) => held.artifact.tree.clone(),
            None => ChartDraft::from_archive(chart.download()?)?.package()?.artifact.tree,
        };
        Ok(Snapshot::unserved(edition, tree, repository.index.map(|index| index as _), Vec::new()))
    }
}
