//! Go templates and the Sprig functions.
//!
//! An [`Engine`] holds a set of templates, parsed against a set of [`Functions`], and renders them with a [`Value`].
//! It reads no file, environment, clock or network, and every way to run away ends at one of the [`Limits`].

mod engine;
mod error;
mod format;
mod functions;
mod json;
mod syntax;
mod value;

pub use engine::{Drawn, Engine, Limits, MissingKey, Options};
pub use error::{Error, ErrorKind, Frame};
pub use format::format_float;
pub use functions::{Args, Functions, Param};
pub use json::{from_json, to_json};
pub use value::{
    ANY_LIST, ANY_MAP, Element, Field, List, Map, Method, Record, STRING_LIST, STRING_MAP, Str, Type, Value,
};
