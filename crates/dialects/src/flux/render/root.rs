//! Finds or generates the kustomization at `spec.path`, and builds it with the spec's edits.

use bowline_api::KustomizationSpec;
use bowline_kustomize::{KUSTOMIZATION_FILES, LoadRestriction, Options, Order, RootKustomization};
use bowline_manifest::{Diagnostic, Entry, EntryKind, Files, Host, TreePath};
use serde_json::json;

use super::{Rendered, edits};
use crate::flux::conventions::folder;

/// As in Flux, `..` stops at the top of the source.
pub(super) fn locate(path: Option<&str>, files: &dyn Files) -> Result<Entry, Diagnostic> {
    let written = path.unwrap_or_default();
    let path = folder(path);
    stat(files, &path)?.ok_or_else(|| {
        Diagnostic::new(format!("kustomization path not found: the source has no {written}")).with_hint(
            "correct spec.path or the source's ignore rules; to remove every object, keep a kustomization.yaml with `resources: []`",
        )
    })
}

pub(super) fn build(root: &Entry, spec: &KustomizationSpec, host: &dyn Host) -> Result<Rendered, Diagnostic> {
    let (directory, files) = (&root.path, host.files());
    if root.kind == EntryKind::File {
        return Err(Diagnostic::new(format!("spec.path names the file {directory}")).with_hint("name its directory"));
    }
    let mut kustomization = match RootKustomization::read(files, directory)? {
        Some(mut written) => {
            // Flux sets this so that kustomize accepts an empty file, and it shows on any object that is built.
            if written.get("resources").as_array().is_none_or(Vec::is_empty) {
                written.set("buildMetadata", &json!(["originAnnotations"]));
            }
            written
        }
        None => {
            let mut generated = RootKustomization::empty(directory);
            generated.set("resources", &json!(scan(files, directory)?));
            generated
        }
    };
    let has_resources = !kustomization.get("resources").is_null();
    edits::apply(&mut kustomization, spec, directory, files)?;
    let options = Options {
        load_restriction: LoadRestriction::None,
        order: Order::Fifo,
        root_kustomization: Some(kustomization),
        keep_builtin_schemas: true,
        decrypt_sources: spec.decryption.is_some(),
        ..Options::default()
    };
    let mut built =
        bowline_kustomize::build(host, directory, &options).map_err(|error| blame_spec(error, directory))?;
    built.warnings = built.warnings.into_iter().map(|warning| blame_spec(warning, directory)).collect();
    // An unknown field only earns a warning, but a misspelt `resources` must not read as "nothing wanted".
    if let Some(doubt) = built.warnings.first().filter(|_| built.objects.is_empty() && !has_resources) {
        return Err(doubt
            .clone()
            .with_hint("nothing was built; correct this, or write `resources: []` if that is meant"));
    }
    Ok(Rendered { objects: built.objects, warnings: built.warnings })
}

/// What the spec added to the root kustomization has no line, and the file itself may not exist.
fn blame_spec(mut diagnostic: Diagnostic, directory: &TreePath) -> Diagnostic {
    let is_root = |file: &str| {
        KUSTOMIZATION_FILES.iter().any(|name| directory.join(name).is_ok_and(|root| root.as_str() == file))
    };
    if diagnostic.position.take_if(|position| position.line == 0 && is_root(&position.file)).is_some() {
        diagnostic.message = format!("in the Kustomization's spec or its path {directory}: {}", diagnostic.message);
    }
    diagnostic
}

/// The YAML files below `top`, as `resources` lists them. A directory with a kustomization is listed, not entered.
fn scan(files: &dyn Files, top: &TreePath) -> Result<Vec<String>, Diagnostic> {
    let list = |directory: &TreePath| {
        let vanished = || Diagnostic::new(format!("{directory} disappeared while it was being read"));
        let entries = files.list(directory).optional().map_err(Diagnostic::new)?.ok_or_else(vanished)?;
        Ok::<_, Diagnostic>(entries.into_iter().rev())
    };
    let mut pending: Vec<Entry> = list(top)?.collect();
    let mut resources = Vec::new();
    while let Some(Entry { path, kind }) = pending.pop() {
        let is_resource = match kind {
            EntryKind::File => path.as_str().ends_with(".yaml") || path.as_str().ends_with(".yml"),
            // A link on a local disk could lead in a circle, and a source's artifact would not hold it.
            EntryKind::Directory if stat(files, &path)?.is_some_and(|real| real.path != path) => false,
            EntryKind::Directory if has_kustomization(files, &path)? => true,
            EntryKind::Directory => {
                pending.extend(list(&path)?);
                false
            }
        };
        resources.extend(path.strip_prefix(top).filter(|_| is_resource).map(|relative| format!("./{relative}")));
    }
    Ok(resources)
}

fn has_kustomization(files: &dyn Files, directory: &TreePath) -> Result<bool, Diagnostic> {
    for name in KUSTOMIZATION_FILES {
        if stat(files, &child(directory, name)?)?.is_some_and(|entry| entry.kind == EntryKind::File) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn stat(files: &dyn Files, path: &TreePath) -> Result<Option<Entry>, Diagnostic> {
    files.stat(path).optional().map_err(Diagnostic::new)
}

pub(super) fn child(directory: &TreePath, path: &str) -> Result<TreePath, Diagnostic> {
    directory.join(path).map_err(|error| Diagnostic::new(error.to_string()))
}
