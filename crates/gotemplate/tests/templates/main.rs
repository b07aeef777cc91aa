//! The engine through its public interface, with the real `helm` as the judge of what a template means.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod agreement;
#[cfg(feature = "crypto")]
mod certificates;
mod engine;
mod helm;
mod limits;
mod ours;
