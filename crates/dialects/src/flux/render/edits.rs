//! What a Kustomization's spec changes in the kustomization at its path.

use bowline_api::{Image, KustomizationSpec};
use bowline_manifest::{Diagnostic, Files, Position, TreePath};
use serde_json::{Map, Value, json};

use super::root::{child, stat};

type Kustomization = Map<String, Value>;

const FIELDS: &str = "apiVersion bases buildMetadata commonAnnotations commonLabels components configMapGenerator \
    configurations crds generatorOptions generators helmChartInflationGenerator helmCharts helmGlobals images imageTags \
    kind labels metadata namePrefix nameSuffix namespace openapi patches patchesJson6902 patchesStrategicMerge \
    replacements replicas resources secretGenerator sortOptions transformers validators vars";

/// Flux decodes the file more leniently than kustomize does, and hands on what it understood.
pub(super) fn read_as_flux_does(
    written: Kustomization,
    file: &TreePath,
    warnings: &mut Vec<Diagnostic>,
) -> Kustomization {
    let known = |key: &str| FIELDS.split_whitespace().find(|field| field.eq_ignore_ascii_case(key));
    let mut kustomization: Kustomization =
        written.into_iter().map(|(key, value)| (known(&key).map_or(key, str::to_owned), value)).collect();
    if kustomization.get("resources").and_then(Value::as_array).is_some_and(|resources| !resources.is_empty()) {
        kustomization.retain(|key, _| {
            let ignored = || {
                Diagnostic::new(format!("the unknown field {key:?} is ignored")).at(Position::whole_file(file.as_str()))
            };
            warnings.extend(known(key).is_none().then(ignored));
            known(key).is_some()
        });
    } else {
        // Unknown fields stay for kustomize to refuse: a misspelt `resources` must not read as "nothing wanted".
        // Flux sets this so that kustomize accepts an empty file, and it shows on any generated object.
        kustomization.insert("buildMetadata".into(), json!(["originAnnotations"]));
    }
    for (key, value) in &mut kustomization {
        match (key.as_str(), value) {
            ("commonAnnotations" | "commonLabels", Value::Object(pairs)) => pairs.values_mut().for_each(make_text),
            ("images", Value::Array(images)) => {
                images.iter_mut().filter_map(|image| image.get_mut("newTag")).for_each(make_text)
            }
            _ => {}
        }
    }
    kustomization
}

/// Fractions are left for kustomize to refuse, because a tag written `1.10` has already become 1.1.
fn make_text(value: &mut Value) {
    if value.is_boolean() || value.is_i64() {
        *value = value.to_string().into();
    }
}

pub(super) fn apply(
    kustomization: &mut Kustomization,
    spec: &KustomizationSpec,
    directory: &TreePath,
    files: &dyn Files,
) -> Result<(), Diagnostic> {
    let overrides =
        [("namespace", &spec.target_namespace), ("namePrefix", &spec.name_prefix), ("nameSuffix", &spec.name_suffix)];
    kustomization
        .extend(overrides.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.as_deref()?.into()))));
    if !spec.build_metadata.is_empty() {
        kustomization.insert("buildMetadata".into(), json!(spec.build_metadata));
    }
    for patch in &spec.patches {
        append(kustomization, "patches", json!(patch));
    }
    for patch in &spec.patches_strategic_merge {
        append(kustomization, "patchesStrategicMerge", patch.to_string().into());
    }
    for patch in &spec.patches_json6902 {
        append(
            kustomization,
            "patchesJson6902",
            json!({"patch": json!(patch.patch).to_string(), "target": patch.target}),
        );
    }
    for component in &spec.components {
        require_local(component)?;
        if !spec.ignore_missing_components || stat(files, &child(directory, component)?)?.is_some() {
            append(kustomization, "components", component.as_str().into());
        }
    }
    spec.images.iter().for_each(|image| merge_image(kustomization, image));
    Ok(())
}

/// A field that is not a list is left for kustomize to refuse.
fn append(kustomization: &mut Kustomization, key: &str, item: Value) {
    match kustomization.entry(key).or_insert(Value::Null) {
        Value::Array(items) => items.push(item),
        absent @ Value::Null => *absent = json!([item]),
        _ => {}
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

fn merge_image(kustomization: &mut Kustomization, image: &Image) {
    let mut entries = kustomization.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten();
    let Some(entry) = entries.find(|entry| entry["name"] == *image.name).and_then(Value::as_object_mut) else {
        return append(kustomization, "images", json!(image));
    };
    // A tag and a digest both choose the version, so an old digest must not outlive a new tag.
    if image.new_tag.is_some() || image.digest.is_some() {
        entry.retain(|key, _| key != "newTag" && key != "digest");
    }
    if let Value::Object(fields) = json!(image) {
        entry.extend(fields);
    }
}
