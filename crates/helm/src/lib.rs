//! Helm, in process: charts, values, and the manifests that Helm 4.2 renders from them.

mod chart;
mod decode;
mod glob;
mod manifests;
mod order;
mod values;

pub use chart::{Chart, Dependency, File, Lock, Maintainer, Metadata, read_archive, read_directory};
pub use manifests::{Arranged, Hook, HookEvent, Manifest, arrange, manifest_text, parse_manifest_text};
pub use order::KindOrder;
pub use values::{Set, Values};

type Result<T, E = bowline_manifest::Diagnostic> = std::result::Result<T, E>;
