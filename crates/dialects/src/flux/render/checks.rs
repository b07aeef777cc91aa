//! What a render must not pass on in silence.

use std::collections::HashMap;

use bowline_api::KustomizationSpec;
use bowline_manifest::{Diagnostic, Object};

use super::text_fields::is_built_in;

/// Generators can read encrypted files, and nothing in their output would show it.
pub(super) fn refuse_decryption(spec: &KustomizationSpec) -> Result<(), Diagnostic> {
    match spec.decryption {
        Some(_) => Err(Diagnostic::new("spec.decryption is not supported: Bowline cannot decrypt SOPS files")),
        None => Ok(()),
    }
}

/// A custom resource may hold ciphertext for its own operator to decrypt.
pub(super) fn refuse_ciphertext(object: &Object) -> Result<(), Diagnostic> {
    const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";
    let is_opted_out = object.annotation(OPT_OUT).is_some_and(|value| value.eq_ignore_ascii_case("disabled"));
    if object.json().get("sops").is_none() || !is_built_in(object) || is_opted_out {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{} is encrypted with SOPS, which Bowline cannot decrypt", object.id()))
        .at(object.origin().cloned())
        .with_hint("take it out of this path and create it by other means"))
}

pub(super) fn require_identities(objects: &[Object]) -> Result<(), Diagnostic> {
    let mut seen = HashMap::new();
    for object in objects {
        let refuse = |message, hint| Err(Diagnostic::new(message).at(object.origin().cloned()).with_hint(hint));
        if object.name().is_empty() {
            return refuse(format!("a {} has no metadata.name", object.kind()), "give it one, as a string");
        }
        if object.api_version().is_empty() {
            return refuse(format!("{} has no apiVersion", object.id()), "add one");
        }
        if let Some(first) = seen.insert(object.id(), object) {
            let place = first.origin().map(|origin| format!(", here and at {origin}")).unwrap_or_default();
            return refuse(format!("{} is declared twice{place}", object.id()), "remove or rename one of the two");
        }
    }
    Ok(())
}
