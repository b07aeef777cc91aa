//! From a target to its items.
use crate::{Args, Options, Rendered, Result, Target};
use bowline_manifest::{Diagnostic, Host, TreePath};
use std::sync::Arc;
pub(crate) fn render(_: &dyn Host, _: &TreePath, _: Target, _: Arc<Args>, _: &Options) -> Result<Rendered> {
    Err(Diagnostic::new("Kluctl projects are not rendered yet"))
}
