//! Helm, in process: charts, values, and the manifests that Helm 4.2 renders from them.

mod capabilities;
mod chart;
mod decode;
mod dependencies;
pub mod glob;
mod listing;
mod manifests;
mod order;
mod render;
mod template;
mod values;
mod version;

pub use capabilities::{Capabilities, KubeVersion};
pub use chart::{Chart, Dependency, File, Lock, Maintainer, Metadata, read_archive, read_directory};
pub use listing::{Listing, inflate, show_only};
pub use manifests::{Arranged, Hook, HookEvent, Manifest, arrange, manifest_text, parse_manifest_text};
pub use order::KindOrder;
pub use render::{Action, Crd, Options, Rendered, crds, render};
pub use template::release_name_from;
pub use values::{Set, Values};

type Result<T, E = bowline_manifest::Diagnostic> = std::result::Result<T, E>;
