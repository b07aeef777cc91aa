//! From a GitRepository's spec to the files of its newest revision.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::names::reason::UNSUPPORTED;
use bowline_api::{DecodeError, GitRepositorySpec, GitTarget, Spec};
use bowline_dialects::flux::Refusal;
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::Edition;
use bowline_source::{Artifact, Credentials, ErrorKind, GitReference, GitSource};

use crate::hub::Hub;

/// One revision of one source, fetched and parsed once for all its units.
pub(crate) struct Snapshot {
    pub(crate) artifact: Artifact,
    /// Its content digest is the tarball's.
    pub(crate) edition: Edition,
    pub(super) size: u64,
    pub(super) ignore: Option<String>,
}

impl Snapshot {
    pub(crate) fn file_name(&self) -> String {
        format!("{}.tar.gz", split_revision(&self.edition.revision).1)
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.edition == other.edition
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outlook {
    MayPass,
    /// Nothing helps until the resource changes.
    Stalled,
    /// As `Stalled`, but the cause may be a key in the Secret, which can change while the resource does not.
    StalledOnSecret,
    /// Not an error: a suspended source that has no revision on record.
    Suspended,
}

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub(super) reason: &'static str,
    pub(super) message: String,
    pub(super) outlook: Outlook,
}

impl Failure {
    fn passing(reason: &'static str, message: impl ToString) -> Self {
        Self { reason, message: message.to_string(), outlook: Outlook::MayPass }
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self.outlook, Outlook::MayPass | Outlook::StalledOnSecret)
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        let Refusal { reason, message } = error.into();
        Self { reason, message, outlook: Outlook::Stalled }
    }
}

impl From<bowline_source::Error> for Failure {
    fn from(error: bowline_source::Error) -> Self {
        let (reason, outlook) = match error.kind() {
            ErrorKind::InvalidUrl => ("URLInvalid", Outlook::Stalled),
            ErrorKind::InvalidReference => ("GitOperationFailed", Outlook::Stalled),
            ErrorKind::Unsupported => (UNSUPPORTED, Outlook::StalledOnSecret),
            ErrorKind::Authentication => ("AuthenticationFailed", Outlook::MayPass),
            _ => ("GitOperationFailed", Outlook::MayPass),
        };
        Self { reason, message: error.to_string(), outlook }
    }
}

/// A spec that can be acted on.
pub(super) struct Prospect {
    pub(super) spec: GitRepositorySpec,
    credentials: Option<ObjectId>,
    /// The revision that the status names.
    reported: Option<String>,
}

impl Prospect {
    pub(super) fn of(resource: &Object) -> Result<Self, Failure> {
        let spec = GitRepositorySpec::decode(resource)?;
        let fields = spec.unsupported();
        if !fields.is_empty() {
            return Err(DecodeError::Unsupported { fields }.into());
        }
        let reported = resource.json()["status"]["artifact"]["revision"].as_str().map(str::to_owned);
        Ok(Self { credentials: credentials_of(resource, &spec), spec, reported })
    }

    /// Returns `held` itself if it is still the newest. A suspended source only gets back what a restart lost.
    pub(super) async fn fetch(&self, hub: &Hub, held: Option<Arc<Snapshot>>) -> Result<Arc<Snapshot>, Failure> {
        let reference = match (self.spec.suspend, &held, &self.reported) {
            (false, ..) => reference(&self.spec),
            (true, Some(held), _) => return Ok(held.clone()),
            (true, None, Some(revision)) => {
                GitReference::Commit { id: split_revision(revision).1.to_owned(), branch: None }
            }
            (true, None, None) => {
                let message = "it is suspended; resume it".into();
                return Err(Failure { reason: "Suspended", message, outlook: Outlook::Suspended });
            }
        };
        let credentials = self.read_credentials(hub).await?;
        let source = GitSource { url: self.spec.url.clone(), reference, credentials, timeout: self.spec.timeout() };
        let (fetcher, origin, ignore) = (hub.fetcher.clone(), origin(&self.spec), self.spec.ignore.clone());
        let pinned_name = self.reported.clone().filter(|_| self.spec.suspend);

        let _slot = hub.fetch_slots.acquire().await;
        let fetched = tokio::task::spawn_blocking(move || {
            let mut remote = fetcher.git(&source)?;
            let found = remote.resolve()?;
            let revision = pinned_name.unwrap_or_else(|| found.to_string());
            let is_newest = |it: &Arc<Snapshot>| {
                (it.edition.origin, &it.edition.revision, &it.ignore) == (origin, &revision, &ignore)
            };
            if let Some(held) = held.filter(is_newest) {
                return Ok(held);
            }
            let artifact = Artifact::build(remote.fetch(&found)?, ignore.as_deref())?;
            let tarball =
                artifact.write_tarball(std::io::sink()).map_err(|it| Failure::passing("StorageOperationFailed", it))?;
            let edition = Edition { origin, revision, content: tarball.digest };
            Ok(Arc::new(Snapshot { artifact, edition, size: tarball.size, ignore }))
        });
        fetched
            .await
            .unwrap_or_else(|crash| Err(Failure::passing("GitOperationFailed", format!("the fetch crashed: {crash}"))))
    }

    async fn read_credentials(&self, hub: &Hub) -> Result<Credentials, Failure> {
        let Some(id) = &self.credentials else { return Ok(Credentials::default()) };
        let fail = |cause: &dyn std::fmt::Display| {
            Failure::passing("AuthenticationFailed", format!("cannot read {id}: {cause}"))
        };
        let secret = hub.engine.cluster().get(id).await.map_err(|error| fail(&error))?;
        let secret = secret.ok_or_else(|| fail(&"it does not exist; create it, or correct spec.secretRef"))?;
        let data = secret.json()["data"].as_object().into_iter().flatten();
        let data: BTreeMap<_, _> =
            data.filter_map(|(key, value)| Some((key.clone(), STANDARD.decode(value.as_str()?).ok()?))).collect();
        Ok(Credentials::from_secret(&data)?)
    }
}

pub(super) fn credentials_of(resource: &Object, spec: &GitRepositorySpec) -> Option<ObjectId> {
    spec.secret_ref.as_ref().map(|secret| ObjectId::new("", "Secret", resource.namespace(), &secret.name))
}

/// Equal for sources that follow the same ref of the same repository, however each spells and logs in to it.
pub(super) fn origin(spec: &GitRepositorySpec) -> Digest {
    let address = spec.url.split_once("://").map_or(spec.url.as_str(), |(_, rest)| rest);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let host = authority.rsplit('@').next().unwrap_or_default().to_lowercase();
    let (form, name) = match spec.target() {
        GitTarget::Commit { commit, branch } => ("commit", format!("{commit} {}", branch.unwrap_or_default())),
        GitTarget::Name(name) => ("name", name.to_owned()),
        GitTarget::Tag(tag) => ("tag", tag.to_owned()),
        GitTarget::Semver(range) => ("semver", range.to_owned()),
        GitTarget::Branch(branch) => ("branch", branch.to_owned()),
    };
    Digest::of_parts([&host, path.trim_end_matches('/').trim_end_matches(".git"), form, &name])
}

fn reference(spec: &GitRepositorySpec) -> GitReference {
    match spec.target() {
        GitTarget::Commit { commit, branch } => {
            GitReference::Commit { id: commit.into(), branch: branch.map(Into::into) }
        }
        GitTarget::Name(name) => GitReference::Name(name.into()),
        GitTarget::Tag(tag) => GitReference::Tag(tag.into()),
        GitTarget::Semver(range) => GitReference::SemVer(range.into()),
        GitTarget::Branch(branch) => GitReference::Branch(branch.into()),
    }
}

/// What precedes the commit id in `main@sha1:<id>` or the older `main/<id>`, and the id.
fn split_revision(revision: &str) -> (&str, &str) {
    revision.rsplit_once([':', '/']).unwrap_or(("", revision))
}
