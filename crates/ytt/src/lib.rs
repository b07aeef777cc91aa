//! Renders ytt templates.

mod output;
mod request;

use bowline_manifest::Diagnostic;

pub use output::{Content, Document, Output, OutputFile};
pub use request::{File, Options, Request, Values, ValuesSource};

pub fn render(_request: &Request) -> Result<Output, Diagnostic> {
    Err(Diagnostic::new("ytt templates are not supported yet"))
}
