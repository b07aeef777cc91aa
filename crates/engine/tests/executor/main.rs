//! The executor on a real control plane, with hand-built graphs shaped like each dialect's.

#![cfg(test)]

mod hooks;
mod intent;
mod ledger_store;
mod order;
mod policies;
mod preflight;
mod preview;
mod rig;
mod server;
mod steps;
mod succession;
