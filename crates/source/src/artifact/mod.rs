//! What a source hands on: its files less the ignored ones, in memory and as a tarball.

mod download;
mod generate;
mod ignore;
mod tarball;
mod unpack;

use std::io::{self, Write};
use std::sync::Arc;

use bowline_manifest::{Digest, Tree};

pub use self::generate::{GenerateError, Generated, Generator};
pub(crate) use self::ignore::{IGNORE_FILE, Rules};
pub use self::tarball::Tarball;
pub(crate) use self::unpack::{assemble, both_kinds, is_gzip, read as unpack, read_any_tar, read_zip};
use crate::{Error, Limits};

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

    /// Reads a tar.gz that must have `digest`. Symbolic links are dropped, and no ignore rules apply.
    pub fn from_tarball(tarball: &[u8], digest: Digest, limits: &Limits) -> Result<Self, Error> {
        let actual = Digest::of(tarball);
        if actual != digest {
            return Err(Error::corrupt(format_args!("the archive has the digest {actual}, not {digest}")));
        }
        Ok(Self { tree: Arc::new(unpack(tarball, limits)?) })
    }
}
