//! Sources that are on other machines: each is fetched once for a run, and kept on disk for the next.

mod cache;
mod request;

use std::path::PathBuf;
use std::sync::Arc;

use bowline_manifest::Tree;
use bowline_source::{ChartIndex, Fetcher};
use bytes::Bytes;

pub(crate) use self::request::{ChartRequest, Login, Request};
use crate::once::OnceMap;

pub(crate) struct Downloads {
    fetcher: Arc<Fetcher>,
    is_offline: bool,
    cache: Option<PathBuf>,
    done: OnceMap<Result<Download, FetchError>>,
    indexes: OnceMap<Result<Arc<ChartIndex>, bowline_source::Error>>,
}

#[derive(Clone, Default)]
pub(crate) struct Download {
    pub(crate) revision: String,
    pub(crate) tree: Arc<Tree>,
    /// A packaged chart, or a single file.
    pub(crate) archive: Option<Bytes>,
    /// It is from the cache, and the server may have something newer.
    pub(crate) is_stale: bool,
}

#[derive(Clone)]
pub(crate) enum FetchError {
    Unavailable(String),
    /// The repository answered, and does not have it.
    Absent(String),
}

impl From<bowline_source::Error> for FetchError {
    fn from(error: bowline_source::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl Downloads {
    pub(crate) fn new(is_offline: bool, cache: Option<PathBuf>) -> Self {
        Self { fetcher: Arc::default(), is_offline, cache, done: OnceMap::default(), indexes: OnceMap::default() }
    }

    /// An error names what was asked for, so it differs between two revisions if that does.
    pub(crate) fn get(&self, request: &Request<'_>, login: &Login) -> Result<Download, FetchError> {
        let attempt = bowline_manifest::Digest::of_parts(
            [request.key().as_ref()].into_iter().chain(login.values().map(Vec::as_slice)),
        );
        self.done.get(attempt, || {
            let file = self.cache.as_ref().map(|folder| folder.join(request.key().to_hex()));
            let held = file.as_deref().and_then(cache::read);
            let fetched = match &held {
                Some(held) if request.is_pinned() => return Ok(held.clone()),
                _ if self.is_offline => Err(FetchError::Unavailable("--offline fetches nothing".to_owned())),
                held => self.fetch(request, login, held.as_ref()),
            };
            match (fetched, held) {
                (Ok(fetched), held) => {
                    let is_news = held.is_none_or(|held| !Arc::ptr_eq(&held.tree, &fetched.tree));
                    // A cache that cannot be written costs only the next fetch.
                    file.filter(|_| is_news).map(|file| cache::write(&file, &fetched));
                    Ok(fetched)
                }
                (Err(FetchError::Unavailable(_)), Some(held)) => Ok(Download { is_stale: true, ..held }),
                (Err(FetchError::Unavailable(cause)), None) => {
                    Err(FetchError::Unavailable(format!("{request} is not fetched: {cause}")))
                }
                (Err(absent), _) => Err(absent),
            }
        })
    }
}
