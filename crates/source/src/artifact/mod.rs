//! What a source hands on: its files less the ignored ones, in memory and as a tarball.

mod glob;
mod ignore;
mod tarball;

use std::io::{self, Write};
use std::sync::Arc;

use bowline_manifest::Tree;

pub use self::tarball::Tarball;
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    pub tree: Arc<Tree>,
}

impl Artifact {
    /// Applies Flux's ignore rules: its defaults, the tree's `.sourceignore` files, then `spec_ignore`.
    pub fn build(tree: Tree, spec_ignore: Option<&str>) -> Result<Self, Error> {
        let rules = ignore::Rules::load(&tree, spec_ignore)?;
        let kept = tree.iter().filter(|(path, _)| !rules.ignores(path));
        Ok(Self { tree: Arc::new(kept.map(|(path, content)| (path.clone(), content.clone())).collect()) })
    }

    /// Writes a tar.gz. The same files always give the same bytes.
    pub fn write_tarball(&self, output: impl Write) -> io::Result<Tarball> {
        tarball::write(&self.tree, output)
    }
}
