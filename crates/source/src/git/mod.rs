//! Git over HTTP, from the wire straight to a tree in memory.

mod delta;
mod pack;
mod packet;
mod protocol;
mod remote;
mod resolve;
mod source;
mod tree;
mod upload_pack;

pub(crate) use protocol::Capabilities;
pub use remote::GitRemote;
pub use source::{GitReference, GitSource, Revision};

const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;
