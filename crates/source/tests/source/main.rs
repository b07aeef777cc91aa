//! Fetches from real `git http-backend`, with a scripted server in front of it where a test needs a fault.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a fixture that fails has to fail the test")]

mod credentials;
mod faults;
mod fetching;
mod ignore;
mod references;
mod remote_bases;
mod stub;
mod support;
mod tarball;
mod tls;
