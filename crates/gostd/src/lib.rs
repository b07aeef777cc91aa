//! What Go's standard library does with text and numbers, for the languages that show it.
//!
//! A Go string is bytes that are usually UTF-8, so text is `[u8]` throughout.

pub mod float;
pub mod quote;
pub mod text;
