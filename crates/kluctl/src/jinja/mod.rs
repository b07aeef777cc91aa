//! Templates.
use crate::{Args, Result};
use bowline_manifest::{Host, Position, yaml::Node};
use std::sync::Arc;
pub(crate) struct Jinja<'h>(&'h dyn Host);
pub(crate) struct Scope;
impl Scope {
    pub(crate) fn alone(_: Arc<Args>) -> Self {
        Self
    }
}
impl<'h> Jinja<'h> {
    pub(crate) fn new(host: &'h dyn Host) -> Self {
        Self(host)
    }
    pub(crate) fn is_volatile(&self) -> bool {
        false
    }
    pub(crate) fn render_strings(&self, _: &mut Node, _: &Position, _: &Scope) -> Result<bool> {
        Ok(false)
    }
}
