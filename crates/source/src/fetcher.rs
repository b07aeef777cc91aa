//! What fetches share.

use std::sync::Arc;

use bowline_manifest::Digest;
use gix_hash::ObjectId;
use ssh_key::PrivateKey;
use url::Url;

use crate::cache::Cache;
use crate::git::{Capabilities, Snapshots};
use crate::github::Token;
use crate::http::Clients;
use crate::turns::Turns;
use crate::{Credentials, Error, GitRemote, GitSource, Limits};

/// Connections, CA roots and what is known of servers. Make one for the process; making it does no I/O.
pub struct Fetcher {
    pub(crate) limits: Limits,
    pub(crate) clients: Clients,
    /// Repositories that spoke protocol v2 last time, so that the next poll can skip asking.
    pub(crate) v2_servers: Cache<Url, Capabilities>,
    /// When commits were made, in seconds, for breaking ties between versions.
    pub(crate) commit_times: Cache<(Url, ObjectId), i64>,
    pub(crate) snapshots: Snapshots,
    /// SSH keys by their text and passphrase, because decrypting one is slow by design.
    pub(crate) ssh_keys: Cache<Digest, Arc<PrivateKey>>,
    /// The tokens of GitHub Apps, by everything that was needed to get them.
    pub(crate) tokens: Cache<Credentials, Token>,
    pub(crate) token_requests: Turns<Credentials>,
}

impl Fetcher {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            clients: Clients::new(),
            v2_servers: Cache::new(4096),
            commit_times: Cache::new(4096),
            snapshots: Snapshots::new(),
            ssh_keys: Cache::new(1024),
            tokens: Cache::new(1024),
            token_requests: Turns::new(),
        }
    }

    /// Checks the URL and credentials, and starts the source's timeout. Sends nothing, unless a GitHub App needs a
    /// new token.
    pub fn git(&self, source: &GitSource) -> Result<GitRemote<'_>, Error> {
        GitRemote::open(self, source)
    }
}

impl Default for Fetcher {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}
