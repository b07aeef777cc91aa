//! A real control plane and Git server on loopback, for tests and the demo.
//!
//! Everything here is synchronous and may be called from inside a Tokio runtime too. A step that fails panics with
//! the cause, which keeps tests short.

#![expect(clippy::expect_used, clippy::panic, reason = "a fixture that fails has to fail the test")]

mod browser;
mod bucket;
pub mod chaos;
mod chart_server;
mod cluster;
mod dashboard;
mod forward_proxy;
mod git;
mod gitea;
mod gpg;
mod image;
mod inbox;
pub mod kinds;
pub mod manifests;
mod node;
mod object;
mod output;
mod port;
mod process;
mod proxy;
mod registry;
mod runtime;
mod scratch;
mod server;
mod sops;
mod tls;
mod tools;
mod wait;
mod world;

pub use browser::{Browser, Chromium, is_root};
pub use bucket::{S3Bucket, S3TlsFront};
pub use chart_server::ChartServer;
pub use cluster::{ApiError, CLUSTER_VARIABLE, Client, Cluster, Wire};
pub use dashboard::Dashboard;
pub use forward_proxy::ForwardProxy;
pub use git::{GitAuth, GitRequest, GitServer, Repository, Signer, SshKey, SshServer, ssh_keygen};
pub use gitea::Gitea;
pub use gpg::Gpg;
pub use image::build_image;
pub use inbox::{Inbox, Letter, http_send};
pub use kinds::Kind;
pub use nix::sys::signal::Signal;
pub use node::LOG_ANNOTATION;
pub use object::{Fields, parse_yaml, unique_name};
pub use output::Output;
pub use port::Port;
pub use process::Process;
pub use proxy::{ApiRequest, Fault, Proxy};
pub use registry::{
    Canned, CosignKey, Flaw, Registry, RegistryAuth, RegistryRequest, RegistrySettings, SignatureFormat, Sigstore,
    tarball,
};
pub use scratch::scratch_folder;
pub use sops::{AgeKey, Sops};
pub use tools::{Tool, cache_folder, tool};
pub use wait::{Observation, eventually, eventually_eq};
pub use world::{Controller, Expect, World, WorldOptions, http_get};
