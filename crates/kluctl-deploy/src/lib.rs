//! A Kluctl target's dealings with the network and the cluster, for the controller and the command line alike.

mod login;
mod pass;
mod remotes;
mod target;

pub use login::Login;
pub use pass::{Pass, lower, lower_removal};
pub use remotes::{Override, RemoteHost, Remotes};
pub use target::{capabilities, settle, take_over, validate};
