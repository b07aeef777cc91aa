//! A real control plane and Git server on loopback, for tests and the demo.
//!
//! Everything here is synchronous and may be called from inside a Tokio runtime too. A step that fails panics with
//! the cause, which keeps tests short.

#![expect(clippy::expect_used, clippy::panic, reason = "a fixture that fails has to fail the test")]

mod git;
mod output;
mod port;
mod runtime;
mod scratch;
mod server;
mod tls;
mod tools;
mod wait;

pub use git::{GitAuth, GitRequest, GitServer, Repository};
pub use output::Output;
pub use port::Port;
pub use scratch::scratch_folder;
pub use tools::{Tool, cache_folder, tool};
pub use wait::{Observation, eventually, eventually_eq};
