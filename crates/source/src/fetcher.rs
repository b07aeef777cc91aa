//! What fetches share.

use gix_hash::ObjectId;
use url::Url;

use crate::cache::Cache;
use crate::git::Capabilities;
use crate::http::Clients;
use crate::{Error, GitRemote, GitSource, Limits};

/// Connections, CA roots and what is known of servers. Make one for the process; making it does no I/O.
pub struct Fetcher {
    pub(crate) limits: Limits,
    pub(crate) clients: Clients,
    /// Repositories that spoke protocol v2 last time, so that the next poll can skip asking.
    pub(crate) v2_servers: Cache<Url, Capabilities>,
    /// When commits were made, in seconds, for breaking ties between versions.
    pub(crate) commit_times: Cache<(Url, ObjectId), i64>,
}

impl Fetcher {
    pub fn new(limits: Limits) -> Self {
        Self { limits, clients: Clients::new(), v2_servers: Cache::new(4096), commit_times: Cache::new(4096) }
    }

    /// Checks the URL and credentials, and starts the source's timeout. Sends nothing.
    pub fn git(&self, source: &GitSource) -> Result<GitRemote<'_>, Error> {
        GitRemote::open(self, source)
    }
}

impl Default for Fetcher {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}
