//! Renders ytt templates.

mod convert;
mod error;
mod fragment;
mod json;
mod library;
mod node;
mod output;
mod overlay;
mod render;
mod request;
mod schema;
mod structure;
mod template;
mod workspace;
mod yaml;

pub use output::{Content, Document, Output, OutputFile};
pub use render::{Subject, inspect, render};
pub use request::{File, Options, Request, Values, ValuesSource};
