//! Kubernetes objects with source positions, YAML, file trees and the renderers' view of the world.

mod chart;
mod diagnostic;
mod digest;
mod disk;
mod encrypted;
mod glob;
mod host;
mod identity;
mod ignore;
mod object;
mod path;
mod remote;
mod tree;
pub mod yaml;

pub use chart::{Inflation, Query, RemoteChart};
pub use diagnostic::{Diagnostic, Position};
pub use digest::Digest;
pub use disk::DiskFiles;
pub use encrypted::{Encrypted, Envelope, SopsFormat};
pub use glob::Glob;
pub use host::{Answer, Entry, EntryKind, Files, Host, RemoteGit};
pub use identity::{GroupKind, ObjectId, split_api_version};
pub use ignore::IgnorePattern;
pub use object::{Object, ObjectError};
pub use path::{PathError, TreePath};
pub use remote::{Choice, GitRefs, HttpRequest, RemoteOci, Selection};
pub use tree::{Link, Tree};
