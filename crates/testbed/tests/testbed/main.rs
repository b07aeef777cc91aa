//! The testbed's own promises.

#![cfg(test)]

mod cluster;
mod git_server;
mod node;
mod proxy;
