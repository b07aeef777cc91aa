//! Kustomize, in process: the objects that `kustomize build` 5.8.1 prints, in the same order.

mod accumulate;
mod config;
mod finish;
mod generate;
mod helm;
mod index;
mod load;
mod model;
mod origin;
mod plugins;
mod references;
mod resource;
mod root;
mod select;
mod set;
mod state;
mod steps;
mod transform;
mod vars;

use bowline_manifest::{Diagnostic, Host, Object, TreePath};

pub use load::RemoteBase;
pub use root::{KUSTOMIZATION_FILES, RootKustomization};
pub use select::ObjectSelector;

use load::Scope;
use state::Build;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Which files a kustomization may name. Bases and components may always be outside its directory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadRestriction {
    /// Only files in or below its directory.
    #[default]
    RootOnly,
    /// Any file of the host.
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Namespaces first and webhooks last, then by type, namespace and name.
    #[default]
    Legacy,
    /// As the objects were read.
    Fifo,
}

/// The default is that of `kustomize build`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub load_restriction: LoadRestriction,
    /// Applies unless the root kustomization has `sortOptions`.
    pub order: Order,
    /// Used in place of the root directory's kustomization file, which need not exist.
    pub root_kustomization: Option<RootKustomization>,
    /// An `openapi` document adds to the built-in types, as under Flux, where kustomize alone would drop them.
    pub keep_builtin_schemas: bool,
    /// As if `buildMetadata` had `managedByLabel`.
    pub managed_by_label: bool,
    /// Has the host decrypt the files of `secretGenerator` and `patches`, as Flux does.
    pub decrypt_sources: bool,
    /// Has the host render `helmCharts`, which are otherwise an error.
    pub helm: Option<HelmOptions>,
    /// Files are named relative to this directory in origins and messages.
    pub display_root: TreePath,
}

/// For the charts that do not give their own.
#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// Each with the file and line where it was written, or those of its generator.
    pub objects: Vec<Object>,
    /// Things that are probably not what the author meant.
    pub warnings: Vec<Diagnostic>,
    /// Uses of fields that kustomize has deprecated.
    pub deprecations: Vec<Diagnostic>,
}

/// Renders the kustomization in `directory`. At its limits of nesting, it needs a few MiB of stack.
pub fn build(host: &dyn Host, directory: &TreePath, options: &Options) -> Result<Rendered> {
    let mut build = Build::new(host, options);
    let scope = Scope::root(&mut build, directory)?;
    finish::render(build, &scope)
}

/// Renders a directory of a Git repository, which the host fetches.
pub fn build_remote(host: &dyn Host, remote: &RemoteBase, options: &Options) -> Result<Rendered> {
    let mut build = Build::new(host, options);
    let scope = Scope::remote_root(&mut build, remote)?;
    finish::render(build, &scope)
}
