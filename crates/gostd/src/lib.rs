//! Text, numbers and formats as Go's libraries treat them, for the languages that show it.
//!
//! A Go string is bytes that are usually UTF-8, so text is `[u8]` throughout.

pub mod float;
pub mod json;
pub mod quote;
pub mod regexp;
pub mod text;
pub mod toml;
pub mod url;
