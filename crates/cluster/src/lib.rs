//! The Kubernetes API: discovery, server-side apply, watches and ledger storage.

mod connect;
mod discovery;
mod error;
mod fence;
mod kubeconfig;
mod ledgers;
mod logs;
mod lookup;
mod objects;
mod query;
mod rights;
mod transport;
mod watch;

pub use connect::{Cluster, ConnectError, Connection, ContextInUse, User};
pub use discovery::{Catalogue, Resource, Scope};
pub use error::{Error, Refusal};
pub use fence::{Fence, Moment};
pub use kubeconfig::{InsecureTls, KubeconfigError};
pub use ledgers::{LedgerStore, Receipt, StoredLedger};
pub use logs::{LogLines, LogRequest};
pub use objects::{Deletion, Patch, Write};
pub use query::Query;
pub use rights::Permission;
pub use watch::WatchEvent;
