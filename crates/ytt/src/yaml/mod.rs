//! YAML in and out, as ytt reads and writes it.

mod gaps;
mod read;
mod scalar;
mod write;

pub(crate) use gaps::Comment;
pub(crate) use read::{Parsed, read};
pub(crate) use write::{write, write_stream};
