//! Repositories and files that a kustomization names by URL.

use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::{Answer, Digest, GitRefs, HttpRequest, RemoteGit, Tree};
use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderName};

use crate::cache::Cache;
use crate::git::Location;
use crate::http::Session;
use crate::limits::Budget;
use crate::{Checkout, Credentials, Error, ErrorKind, Fetcher, GitReference, GitSource};

const CACHE_BYTES: u64 = 128 << 20;

/// The network half of a `Host`. It never answers `Absent`: a base that is missing is a failure.
pub struct RemoteBases {
    fetcher: Arc<Fetcher>,
    timeout: Duration,
    /// Keyed by commit and by URL with its credentials, so that a hit needs what the fetch needed.
    trees: Cache<(Digest, Credentials), Arc<Tree>>,
}

impl RemoteBases {
    /// `timeout` bounds each call.
    pub fn new(fetcher: Arc<Fetcher>, timeout: Duration) -> Self {
        Self { fetcher, timeout, trees: Cache::new(CACHE_BYTES) }
    }

    /// The whole repository, with its links and submodules and no ignore rules. A branch or tag is resolved again
    /// on every call.
    pub fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        if Location::parse(&remote.url).is_ok_and(|location| location.is_ssh()) {
            let message = "remote bases over SSH are not supported, because they have no Secret; use the https:// URL";
            return Answer::Failed(message.into());
        }
        answer(self.git_tree(remote, Credentials::default()))
    }

    pub fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        answer(self.file(url))
    }

    /// Unlike a base, what this asks for may be `Absent`.
    pub fn request(&self, request: &HttpRequest) -> Answer<Bytes> {
        match self.exchange(request) {
            Err(error) if error.kind() == ErrorKind::NotFound => Answer::Absent,
            body => answer(body),
        }
    }

    pub fn git_refs(&self, url: &str, credentials: Credentials) -> Result<GitRefs, Error> {
        let source =
            GitSource { url: url.to_owned(), reference: GitReference::Head, credentials, timeout: self.timeout };
        self.fetcher.git(&source)?.branches_and_tags()
    }

    /// As `fetch_git`, with credentials.
    pub fn git_tree(&self, base: &RemoteGit, credentials: Credentials) -> Result<Arc<Tree>, Error> {
        let name = base.reference.as_deref().filter(|name| !name.is_empty()).unwrap_or("HEAD");
        let mut remote = self.fetcher.git(&GitSource {
            url: base.url.clone(),
            reference: GitReference::Head,
            credentials: credentials.clone(),
            timeout: base.timeout.as_deref().and_then(parse_timeout).map_or(self.timeout, |own| own.min(self.timeout)),
        })?;
        let revision = remote.resolve_name(name)?;
        let commit = revision.as_ref().map_or_else(|| name.to_owned(), |revision| revision.commit.to_string());
        let key = (Digest::of_parts([&base.url, &commit, &base.submodules.to_string()]), credentials);
        if let Some(tree) = self.trees.get(&key) {
            return Ok(tree);
        }
        let checkout = Checkout { submodules: base.submodules, sparse: Vec::new() };
        let tree = Arc::new(match revision {
            Some(revision) => remote.fetch_with_links(&revision, &checkout)?,
            None => remote.fetch_abbreviated(name, &checkout)?,
        });
        // A submodule that failed gets another chance.
        if !(base.submodules && tree.lacks_a_submodule()) {
            self.trees.insert(key, Arc::clone(&tree), memory_of(&tree));
        }
        Ok(tree)
    }

    fn exchange(&self, request: &HttpRequest) -> Result<Bytes, Error> {
        let invalid = |what: String| Error::new(ErrorKind::InvalidUrl, format!("{what} is not valid in HTTP"));
        let method = request.method.parse().map_err(|_| invalid(format!("the method {:?}", request.method)))?;
        let header = |(name, value): (&String, &String)| {
            name.parse::<HeaderName>()
                .ok()
                .zip(value.parse().ok())
                .ok_or_else(|| invalid(format!("the header {name:?}")))
        };
        let headers = request.headers.iter().map(header).collect::<Result<_, _>>()?;
        let session = Session::open(&self.fetcher.clients, &request.url, &Credentials::default(), self.timeout)?;
        let budget = Budget::new(self.fetcher.limits.remote_file_bytes, "bytes to download");
        let body = session.call(method, headers, request.body.clone().map(Into::into), budget);
        body.and_then(|body| body.into_bytes()).map(Bytes::from).map_err(|error| session.explain(error))
    }

    fn file(&self, url: &str) -> Result<Bytes, Error> {
        let session = Session::open(&self.fetcher.clients, url, &Credentials::default(), self.timeout)?;
        let budget = Budget::new(self.fetcher.limits.remote_file_bytes, "bytes to download");
        let body = session.get(session.url().clone(), &HeaderMap::new(), budget);
        body.and_then(|body| body.into_bytes()).map(Bytes::from).map_err(|error| session.explain(error))
    }
}

/// As for kustomize, what is not a positive duration stands for the default.
fn parse_timeout(text: &str) -> Option<Duration> {
    let seconds = text.parse().map(Duration::from_secs);
    seconds.or_else(|_| text.parse().map(bowline_api::Duration::to_std)).ok().filter(|timeout| !timeout.is_zero())
}

/// An estimate, with a floor that also bounds the number of trees kept.
fn memory_of(tree: &Tree) -> u64 {
    const PER_FILE: usize = 200;
    let bytes: usize = tree.iter().map(|(path, content)| PER_FILE + path.as_str().len() + content.len()).sum();
    (bytes as u64).max(CACHE_BYTES / 256)
}

fn answer<T>(result: Result<T, Error>) -> Answer<T> {
    result.map_or_else(|error| Answer::Failed(error.to_string()), Answer::Found)
}
