//! Kluctl projects, in process: from `.kluctl.yaml` and `deployment.yaml` to an ordered list of items to deploy.

mod args;
mod chart;
mod document;
mod filter;
mod images;
mod jinja;
mod json_path;
mod marks;
mod project;
mod render;
mod rendered;
mod repository;
mod source;

pub use args::{Args, merge_args, set_arg};
pub use bowline_helm::{Capabilities, KubeVersion};
pub use chart::{ChartPull, ChartSource, charts_to_pull};
pub use filter::Filter;
pub use images::FixedImage;
pub use json_path::{FieldPath, JsonPath, Key};
pub use project::{Options, Project, Target};
pub use rendered::{Barrier, ConflictAction, ConflictRule, FieldRule, Hidden, Item, ObjectRef, Rendered};
pub use repository::{RepoKey, RepoKind};

type Result<T, E = bowline_manifest::Diagnostic> = std::result::Result<T, E>;
