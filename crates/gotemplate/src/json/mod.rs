//! Go's `encoding/json`. Charts hash its output and print its errors, so both are kept to the byte.

mod decode;
mod encode;

pub use decode::from_json;
pub use encode::to_json;
pub(crate) use encode::{Style, encode};
