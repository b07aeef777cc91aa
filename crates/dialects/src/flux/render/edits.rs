//! What a Kustomization's spec changes in the kustomization at its path.

use bowline_api::{Image, Json6902Patch, KustomizationSpec, Patch};
use bowline_kustomize::RootKustomization;
use bowline_manifest::{Diagnostic, Files, TreePath};
use serde_json::{Value, json};

use super::root::{child, stat};

pub(super) fn apply(
    kustomization: &mut RootKustomization,
    spec: &KustomizationSpec,
    directory: &TreePath,
    files: &dyn Files,
) -> Result<(), Diagnostic> {
    let overrides =
        [("namespace", &spec.target_namespace), ("namePrefix", &spec.name_prefix), ("nameSuffix", &spec.name_suffix)];
    for (field, value) in overrides.into_iter().filter(|(_, value)| value.is_some()) {
        kustomization.set(field, &json!(value));
    }
    if !spec.build_metadata.is_empty() {
        kustomization.set("buildMetadata", &json!(spec.build_metadata));
    }
    add_patches(kustomization, &spec.patches, &spec.patches_strategic_merge, &spec.patches_json6902);
    for component in &spec.components {
        require_local(component)?;
        if !spec.ignore_missing_components || stat(files, &child(directory, component)?)?.is_some() {
            kustomization.push("components", &json!(component));
        }
    }
    spec.images.iter().for_each(|image| merge_image(kustomization, image));
    Ok(())
}

pub(crate) fn add_patches(
    kustomization: &mut RootKustomization,
    patches: &[Patch],
    merges: &[Value],
    operations: &[Json6902Patch],
) {
    for patch in patches {
        kustomization.push("patches", &json!(patch));
    }
    for patch in merges {
        kustomization.push("patchesStrategicMerge", &patch.to_string().into());
    }
    for patch in operations {
        kustomization
            .push("patchesJson6902", &json!({"patch": json!(patch.patch).to_string(), "target": patch.target}));
    }
}

fn require_local(component: &str) -> Result<(), Diagnostic> {
    const REMOTE_PREFIXES: [&str; 5] = ["git::", "git@", "gh:", "github.com:", "github.com/"];
    let lower = component.to_ascii_lowercase();
    if lower.starts_with('/') || lower.contains("://") || REMOTE_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
    {
        return Err(Diagnostic::new(format!(
            "the component {component:?} of spec.components is not a local, relative path"
        ))
        .with_hint("write it relative to spec.path"));
    }
    Ok(())
}

fn merge_image(kustomization: &mut RootKustomization, image: &Image) {
    let mut images = kustomization.get("images");
    let mut entries = images.as_array_mut().into_iter().flatten();
    let Some(entry) = entries.find(|entry| entry["name"] == *image.name).and_then(Value::as_object_mut) else {
        return kustomization.push("images", &json!(image));
    };
    // A tag and a digest both choose the version, so an old digest must not outlive a new tag.
    if image.new_tag.is_some() || image.digest.is_some() {
        entry.retain(|key, _| key != "newTag" && key != "digest");
    }
    if let Value::Object(fields) = json!(image) {
        entry.extend(fields);
    }
    kustomization.set("images", &images);
}
