//! The dashboard: its pages, and the loopback server that feeds them.
//!
//! This crate never talks to a cluster. The [`Server`] hands each [`Call`] of a page to its owner, together with a
//! [`Board`] to answer on, and streams that board's changes back. The types of [`view`] are all that a page can learn.

mod assets;
mod board;
mod call;
mod gate;
mod server;
mod standalone;
pub mod view;

pub use board::Board;
pub use call::{Action, Call, Choice, LedgerRef, Subject};
pub use server::{Calls, Server};
pub use standalone::plan_page;
