//! The network half of a Kluctl render's host.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bowline_dialects::kluctl::Service;
use bowline_kluctl::RepoKey;
use bowline_manifest::{
    Answer, Diagnostic, Encrypted, Files, GitRefs, Host, HttpRequest, Inflation, Object, ObjectId, Query, RemoteChart,
    RemoteGit, RemoteOci, Selection, Tree, TreePath,
};
use bowline_source::{
    ChartRepository, Credentials, Fetcher, FolderLinks, OciAddress, OciReference, PackedFolder, RemoteBases,
};
use bytes::Bytes;

use crate::Login;
use crate::login::is_http;

type Fetched<T> = Result<T, Box<dyn Error>>;

pub struct Remotes {
    pub fetcher: Arc<Fetcher>,
    /// For each fetch.
    pub timeout: Duration,
    /// The first that covers an address is used.
    pub logins: Vec<Login>,
    pub overrides: Vec<Override>,
}

/// A folder of this machine that stands in for a repository, or for those of a group that it has a folder for.
pub struct Override {
    pub key: RepoKey,
    pub is_group: bool,
    pub folder: PathBuf,
}

/// Lasts for one render, in which a branch or a tag is resolved once.
pub struct RemoteHost<'a> {
    remotes: &'a Remotes,
    host: &'a dyn Host,
    bases: RemoteBases,
    repositories: RefCell<BTreeMap<RemoteGit, Answer<Arc<Tree>>>>,
    has_fetched: Cell<bool>,
}

impl Remotes {
    /// All that is not on the network is asked of `host`.
    pub fn host<'a>(&'a self, host: &'a dyn Host) -> RemoteHost<'a> {
        let bases = RemoteBases::new(self.fetcher.clone(), self.timeout);
        RemoteHost { remotes: self, host, bases, repositories: RefCell::default(), has_fetched: Cell::new(false) }
    }

    fn login(&self, service: Service, url: &str) -> Option<&Login> {
        self.logins.iter().find(|login| login.realm.covers(service, url))
    }

    fn git_credentials(&self, url: &str) -> Fetched<Credentials> {
        let is_usable = |login: &&Login| {
            login.realm.covers(Service::Git, url) && (is_http(url) || login.secret.contains_key("identity"))
        };
        Ok(self.logins.iter().find(is_usable).map(|login| login.for_git(url)).transpose()?.unwrap_or_default())
    }

    fn stand_in(&self, url: &str) -> Option<PathBuf> {
        let key = RepoKey::of_url(url).ok()?;
        self.overrides.iter().find_map(|it| match it.is_group {
            true => Some(it.folder.join(key.below(&it.key)?)).filter(|folder| folder.is_dir()),
            false => (it.key == key).then(|| it.folder.clone()),
        })
    }

    fn artifact(&self, remote: &RemoteOci) -> Fetched<Tree> {
        let (address, login) = (OciAddress::parse(&remote.url)?, self.login(Service::Oci, &remote.url));
        let reference = match &remote.digest {
            Some(digest) => OciReference::digest(digest)?,
            None => OciReference::Tag(remote.tag.as_deref().unwrap_or("latest").to_owned()),
        };
        let login = login.cloned().unwrap_or_else(|| Login::at(Service::Oci, &remote.url, BTreeMap::new()));
        let mut registry = self.fetcher.oci(&login.for_registry(address, self.timeout)?)?;
        let digest = registry.resolve(&reference)?.digest;
        let manifest = registry.manifest(digest)?;
        let layer = registry.layer(&manifest, None)?;
        Ok(registry.unpack(&layer)?)
    }

    fn chart(&self, chart: &RemoteChart) -> Fetched<Tree> {
        let mut repository = ChartRepository::anonymous(&chart.repository, self.timeout);
        let login = match repository.is_registry() {
            true => self.login(Service::Oci, &format!("{}/{}", chart.repository.trim_end_matches('/'), chart.name)),
            false => self.login(Service::Helm, &chart.repository),
        };
        if let Some(login) = login {
            (repository.secret, repository.transport) = (login.data(), login.transport()?);
            (repository.pass_credentials, repository.insecure) =
                (login.is_on("passCredentialsAll"), login.is_on("plainHttp"));
        }
        let archive = self.fetcher.find_chart(&repository, &chart.name, &chart.version)?.download()?;
        let files = bowline_helm::read_archive(&archive)?.into_iter();
        files.map(|file| Ok((TreePath::parse(&file.name)?, file.data))).collect()
    }
}

fn read_folder(folder: &Path) -> Fetched<Arc<Tree>> {
    Ok(PackedFolder::read(folder, &[".git/".to_owned()], FolderLinks::Follow)?.tree.into())
}

impl RemoteHost<'_> {
    /// Whether the render rests on something that changes without anyone being told.
    pub fn has_fetched(&self) -> bool {
        self.has_fetched.get()
    }

    fn answer<T>(&self, fetched: Fetched<T>) -> Answer<T> {
        self.has_fetched.set(true);
        fetched.map_or_else(|error| Answer::Failed(error.to_string()), Answer::Found)
    }

    fn repository(&self, remote: &RemoteGit) -> Fetched<Arc<Tree>> {
        match self.remotes.stand_in(&remote.url) {
            Some(folder) => read_folder(&folder),
            None => Ok(self.bases.git_tree(remote, self.remotes.git_credentials(&remote.url)?)?),
        }
    }
}

// A method left to its default would hide the inner host's.
#[deny(clippy::missing_trait_methods)]
impl Host for RemoteHost<'_> {
    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        let mut repositories = self.repositories.borrow_mut();
        repositories.entry(remote.clone()).or_insert_with(|| self.answer(self.repository(remote))).clone()
    }

    fn list_git_refs(&self, url: &str) -> Answer<GitRefs> {
        self.answer(self.remotes.git_credentials(url).and_then(|it| Ok(self.bases.git_refs(url, it)?)))
    }

    fn fetch_oci(&self, remote: &RemoteOci) -> Answer<Arc<Tree>> {
        self.answer(match self.remotes.stand_in(&remote.url) {
            Some(folder) => read_folder(&folder),
            None => self.remotes.artifact(remote).map(Arc::new),
        })
    }

    fn fetch_chart(&self, chart: &RemoteChart) -> Answer<Arc<Tree>> {
        self.answer(self.remotes.chart(chart).map(Arc::new))
    }

    fn request(&self, request: &HttpRequest) -> Answer<Bytes> {
        self.has_fetched.set(true);
        self.bases.request(request)
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        self.has_fetched.set(true);
        self.bases.fetch_url(url)
    }

    fn files(&self) -> &dyn Files {
        self.host.files()
    }

    fn last_commit(&self, file: &TreePath) -> Answer<String> {
        self.host.last_commit(file)
    }

    fn environment(&self, name: &str) -> Answer<String> {
        self.host.environment(name)
    }

    fn now(&self) -> Answer<SystemTime> {
        self.host.now()
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        self.host.select(selection)
    }

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        self.host.lookup(id)
    }

    fn query(&self, query: &Query) -> Answer<serde_json::Value> {
        self.host.query(query)
    }

    fn inflate(&self, chart: &Inflation<'_>) -> Answer<String> {
        self.host.inflate(chart)
    }

    fn lookup_keys(&self, id: &ObjectId) -> Answer<Object> {
        self.host.lookup_keys(id)
    }

    fn decrypt(&self, encrypted: &Encrypted<'_>) -> Result<Bytes, Diagnostic> {
        self.host.decrypt(encrypted)
    }

    fn decrypted_values(&self) -> Vec<String> {
        self.host.decrypted_values()
    }

    fn mark_secret(&self, value: &str) {
        self.host.mark_secret(value);
    }
}
