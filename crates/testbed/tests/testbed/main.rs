//! The testbed's own promises.

#![cfg(test)]

mod git_server;
