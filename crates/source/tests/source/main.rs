//! Fetches from real `git http-backend`, with a scripted server in front of it where a test needs a fault.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a fixture that fails has to fail the test")]

mod bucket;
mod charts;
mod checkouts;
mod credentials;
mod faults;
mod fetching;
mod generate;
mod github;
mod ignore;
mod oci;
mod proxies;
mod references;
mod remote_bases;
mod sharing;
mod signatures;
mod ssh;
mod stub;
mod support;
mod tarball;
mod tls;
