//! Where a KluctlDeployment's project is, and which Secrets open what.

use bowline_api::kluctl::{DeploymentSpec, GitRef, HostCredential, LegacySpec, OciProject, ProjectKey};
use bowline_kluctl::RepoKey;
use bowline_manifest::{Object, ObjectId, TreePath};
use bowline_plan::Lineage;

use crate::feed::{self, Feed, GitPointer, Keys, Login, Remote};
use crate::flux::Refusal;
use crate::kluctl::{Realm, Service};

/// A Secret in the unit's namespace, and the addresses that it is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    pub realm: Realm,
    pub secret: String,
}

enum Supply {
    Feed(Feed),
    /// A source resource.
    Resource(ObjectId),
}

pub struct Source {
    supply: Supply,
    pub folder: TreePath,
    pub credentials: Vec<Credential>,
}

impl Source {
    pub(super) fn of_current(spec: &DeploymentSpec) -> Result<Self, Refusal> {
        let source = &spec.source;
        let (remote, path) = match (&source.git, &source.oci, &source.url) {
            (Some(it), None, None) => (git(&it.url, it.reference.as_ref(), "spec.source.git.ref")?, &it.path),
            (None, Some(it), None) => (artifact(it), &it.path),
            (None, None, Some(url)) => (git(url, source.reference.as_ref(), "spec.source.ref")?, &source.path),
            _ => return Err(Refusal::invalid("spec.source", "set one of git, oci and url")),
        };
        if source.url.is_none() && (source.reference.is_some() || source.path.is_some()) {
            return Err(Refusal::invalid("spec.source", "ref and path go with url; move them into git or oci"));
        }
        let listed = spec.credentials.clone().unwrap_or_default();
        let registries = listed.oci.into_iter().map(|it| {
            let entry = HostCredential { host: Some(it.registry), path: it.repository, secret_ref: it.secret_ref };
            (Service::Oci, entry)
        });
        let entries = (listed.git.into_iter().map(|it| (Service::Git, it)))
            .chain(listed.helm.into_iter().map(|it| (Service::Helm, it)))
            .chain(registries);
        let credentials = entries.map(|(service, HostCredential { host, path, secret_ref })| Credential {
            realm: Realm { service, host: host.unwrap_or_default(), path: path.unwrap_or_default() },
            secret: secret_ref.name,
        });
        Self::fetched(remote, path, credentials.collect(), source.secret_ref.as_ref().map(|it| it.name.as_str()))
    }

    pub(super) fn of_legacy(spec: &LegacySpec, namespace: &str) -> Result<Self, Refusal> {
        match (&spec.source, &spec.source_ref, &spec.path) {
            (Some(source), None, None) => {
                let remote = git(&source.url, source.reference.as_ref(), "spec.source.ref")?;
                Self::fetched(remote, &source.path, Vec::new(), source.secret_ref.as_ref().map(|it| it.name.as_str()))
            }
            (None, Some(source), path) => {
                Ok(Self { supply: Supply::Resource(source.id(namespace)), folder: folder(path)?, credentials: vec![] })
            }
            _ => Err(Refusal::invalid("spec", "set either source, or sourceRef and path")),
        }
    }

    /// `own` is the Secret for the source's host, unless one of `credentials` is.
    fn fetched(
        remote: Remote,
        path: &Option<String>,
        mut credentials: Vec<Credential>,
        own: Option<&str>,
    ) -> Result<Self, Refusal> {
        let (service, url) = address(&remote);
        RepoKey::of_url(url).map_err(|error| Refusal::invalid("spec.source", error))?;
        credentials.extend(own.and_then(|secret| Credential::for_host_of(service, url, secret)));
        let chosen = credentials.iter().find(|it| it.realm.covers(service, url));
        let login = chosen.map(|it| Login { secret: it.secret.clone(), keys: Keys::Kluctl });
        Ok(Self { supply: Supply::Feed(Feed { remote, login }), folder: folder(path)?, credentials })
    }

    /// What the unit fetches for itself; `None` if it reads a source resource.
    pub fn feed(&self) -> Option<&Feed> {
        match &self.supply {
            Supply::Feed(feed) => Some(feed),
            Supply::Resource(_) => None,
        }
    }

    pub fn url(&self) -> Option<&str> {
        self.feed().map(|feed| address(&feed.remote).1)
    }

    pub fn lineage(&self, unit: &ObjectId) -> Lineage {
        let source = match &self.supply {
            Supply::Feed(feed) => feed::source_of(unit, std::slice::from_ref(feed)),
            Supply::Resource(id) => id.clone(),
        };
        Lineage { source, path: self.folder.as_str().to_owned() }
    }

    pub(super) fn key(&self) -> ProjectKey {
        ProjectKey {
            repo_key: self.url().and_then(|url| RepoKey::of_url(url).ok()).map(|key| key.to_string()),
            sub_dir: Some(self.folder.as_str().to_owned()).filter(|folder| !folder.is_empty()),
        }
    }

    /// A revision as the legacy group writes it: `refs/heads/main/HASH` for `main@sha1:HASH`.
    pub(super) fn legacy_revision(&self, revision: &str) -> String {
        let space = match self.feed().map(|feed| &feed.remote) {
            Some(Remote::Git { reference: GitPointer::Tag(_), .. }) => "tags",
            _ => "heads",
        };
        match revision.rsplit_once("@sha1:").filter(|_| self.feed().is_some()) {
            Some((name, hash)) => format!("refs/{space}/{name}/{hash}"),
            None => revision.to_owned(),
        }
    }
}

impl Credential {
    /// The Secret for every repository on the host of `url`.
    pub fn for_host_of(service: Service, url: &str, secret: &str) -> Option<Self> {
        Some(Self { realm: Realm { path: String::new(), ..Realm::of_url(service, url)? }, secret: secret.to_owned() })
    }
}

/// Whether the status of a KluctlDeployment is about this revision of its source.
pub fn has_read(resource: &Object, revision: &str) -> bool {
    let status = &resource.json()["status"];
    let reported = status["observedCommit"].as_str().or(status["lastAttemptedRevision"].as_str());
    reported.is_some_and(|reported| reported.ends_with(commit_of(revision)))
}

/// The commit of a Git revision, or the digest of an artifact's.
pub(super) fn commit_of(revision: &str) -> &str {
    let id = revision.rsplit('@').next().unwrap_or(revision);
    id.strip_prefix("sha1:").unwrap_or(id)
}

fn address(remote: &Remote) -> (Service, &str) {
    (if matches!(remote, Remote::Artifact { .. }) { Service::Oci } else { Service::Git }, remote.address())
}

fn git(url: &str, reference: Option<&GitRef>, field: &str) -> Result<Remote, Refusal> {
    let reference = match reference.cloned().map(|it| (it.branch, it.tag, it.commit)) {
        None | Some((None, None, None)) => GitPointer::Head,
        Some((Some(branch), None, None)) => GitPointer::Branch(branch),
        Some((None, Some(tag), None)) => GitPointer::Tag(tag),
        Some((None, None, Some(commit))) => GitPointer::Commit(commit),
        Some(_) => return Err(Refusal::invalid(field, "set only one of branch, tag and commit")),
    };
    Ok(Remote::Git { url: url.to_owned(), reference })
}

fn artifact(project: &OciProject) -> Remote {
    let (tag, digest) = project.reference.clone().map(|it| (it.tag, it.digest)).unwrap_or_default();
    Remote::Artifact { url: project.url.clone(), tag, digest }
}

fn folder(path: &Option<String>) -> Result<TreePath, Refusal> {
    let path = path.as_deref().unwrap_or_default().trim_start_matches('/');
    TreePath::parse(path).map_err(|error| Refusal::invalid("the source's path", error))
}
