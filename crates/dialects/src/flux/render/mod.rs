//! From a Kustomization's spec and its source to the objects that it wants.

mod checks;
mod decryption;
mod edits;
mod fields;
mod normalize;
mod origin;
mod post_build;
mod root;
mod text_fields;
mod variables;

use bowline_api::KustomizationSpec;
use bowline_manifest::{Diagnostic, Host, Object, Position};

pub(crate) use self::checks::require_identities;
pub(crate) use self::edits::add_patches;
pub(crate) use self::normalize::finish as normalize;
pub use self::normalize::without_string_data;

#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    /// In the order read, each with its origin. Each has an `apiVersion`, a name and an identity of its own.
    pub objects: Vec<Object>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    /// `spec.path` is not in the source. Flux reports this as `ArtifactFailed`.
    #[error(transparent)]
    Path(Diagnostic),
    /// Flux reports this as `BuildFailed`.
    #[error(transparent)]
    Build(#[from] Diagnostic),
    /// Variables have no value: each with the first place that uses it. Flux reports this as `BuildFailed` too.
    #[error("{0}")]
    Unset(Diagnostic, Vec<(String, Option<Position>)>),
}

/// Runs Flux's pipeline up to the owner labels, which the caller adds. `unit_namespace` holds the `substituteFrom` objects.
/// With `spec.decryption`, `host` must hold the keys.
pub fn render(unit_namespace: &str, spec: &KustomizationSpec, host: &dyn Host) -> Result<Rendered, RenderError> {
    let root = root::locate(spec.path.as_deref(), host.files()).map_err(RenderError::Path)?;
    let Rendered { mut objects, mut warnings } = root::build(&root, spec, host)?;
    // A kustomization that is listed as a resource is no object of the cluster's.
    objects.retain(|object| !(object.kind() == "Kustomization" && object.id().group == "kustomize.config.k8s.io"));
    if spec.decryption.is_some() {
        objects = objects.into_iter().map(|object| decryption::apply(object, host)).collect::<Result<_, _>>()?;
    }
    if let Some(post_build) = &spec.post_build {
        objects = post_build::apply(objects, post_build, unit_namespace, host, &mut warnings)?;
    }
    checks::refuse_ciphertext(&objects, spec, host)?;
    checks::require_identities(&objects)?;
    let finish = |object| normalize::finish(object, spec.common_metadata.as_ref());
    Ok(Rendered { objects: objects.into_iter().map(finish).collect::<Result<_, _>>()?, warnings })
}

#[cfg(test)]
mod tests;
