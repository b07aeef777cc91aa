//! Git over HTTP and SSH, from the wire straight to a tree in memory.

mod delta;
mod gitmodules;
mod include;
mod location;
mod over_http;
mod over_ssh;
mod pack;
mod packet;
mod protocol;
mod remote;
mod resolve;
mod signature;
mod snapshot;
mod source;
mod submodules;
mod tree;
mod upload_pack;

pub use include::include;
pub(crate) use location::Location;
pub(crate) use protocol::Capabilities;
pub use remote::GitRemote;
pub use signature::{GitObject, SigningKeys, Unverified};
pub(crate) use snapshot::Snapshots;
pub use source::{Checkout, GitReference, GitSource, Revision};

const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;
