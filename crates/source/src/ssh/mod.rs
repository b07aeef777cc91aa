//! SSH in process: one command on a server whose host key is known.

mod command;
mod connect;
mod identity;
mod known_hosts;

pub(crate) use command::{Command, Login};
pub use connect::scan_host_key;
pub(crate) use identity::decode as decode_identity;
pub use identity::{SshKeyKind, SshKeyPair};
pub(crate) use known_hosts::KnownHosts;
