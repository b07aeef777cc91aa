//! What Flux changes in a chart's output: its post-renderers, the common metadata, and the owner labels.

use std::collections::BTreeMap;

use bowline_api::helm::{KustomizeEdits, PostRenderStrategy};
use bowline_helm::{Arranged, Manifest};
use bowline_kustomize::{Options, Order, RootKustomization};
use bowline_manifest::{Diagnostic, Files, Host, Object, Tree, TreePath, yaml};
use serde_json::json;

use super::{Settings, owner_labels};

pub(super) fn apply(settings: &Settings, manifests: &[Manifest], hooks: &[Manifest]) -> Result<Arranged, Diagnostic> {
    let default =
        if settings.defaults.as_in_helm_3 { PostRenderStrategy::NoHooks } else { PostRenderStrategy::Combined };
    let (manifests, hooks) = (objects_of(manifests)?, objects_of(hooks)?);
    let objects = match settings.spec.post_render_strategy.unwrap_or(default) {
        PostRenderStrategy::Combined => edit(settings, [manifests, hooks].concat())?,
        PostRenderStrategy::Separate => [edit(settings, manifests)?, edit(settings, hooks)?].concat(),
        PostRenderStrategy::NoHooks => [edit(settings, manifests)?, hooks].concat(),
    };
    bowline_helm::arrange(by_template(&objects))
}

fn objects_of(manifests: &[Manifest]) -> Result<Vec<Object>, Diagnostic> {
    manifests.iter().map(Manifest::objects).collect::<Result<Vec<_>, _>>().map(|objects| objects.concat())
}

fn by_template(objects: &[Object]) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<_, String>::new();
    for object in objects {
        let template = object.origin().map_or("post-renderer".into(), |origin| origin.file.to_string());
        files.entry(template).or_default().extend(["---\n", &yaml::to_string(object.json())]);
    }
    files
}

fn edit(settings: &Settings, mut objects: Vec<Object>) -> Result<Vec<Object>, Diagnostic> {
    let renderers = settings.spec.post_renderers.iter().enumerate();
    for (index, edits) in renderers.filter_map(|(index, renderer)| Some((index, renderer.kustomize.as_ref()?))) {
        // Kustomize takes no object without a name, and no patch could name one.
        let (named, unnamed): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| !object.name().is_empty());
        let failed = |error| Diagnostic::new(format!("spec.postRenderers[{index}] failed: {error}"));
        objects = [kustomize(edits, &named).map_err(failed)?, unnamed].concat();
    }
    let common = settings.spec.common_metadata.clone().unwrap_or_default();
    for object in &mut objects {
        common.labels.iter().for_each(|(key, value)| object.set_label(key, value));
        common.annotations.iter().for_each(|(key, value)| object.set_annotation(key, value));
        owner_labels(&settings.unit).iter().for_each(|(key, value)| object.set_label(key, value));
    }
    Ok(objects)
}

/// A host with nothing but the chart's output.
struct Output(Tree);

impl Host for Output {
    fn files(&self) -> &dyn Files {
        &self.0
    }
}

fn kustomize(edits: &KustomizeEdits, objects: &[Object]) -> Result<Vec<Object>, Diagnostic> {
    if objects.is_empty() {
        return Ok(Vec::new());
    }
    let files = by_template(objects);
    let mut root = RootKustomization::empty(&TreePath::root());
    root.set("resources", &json!(files.keys().collect::<Vec<_>>()));
    root.set("images", &json!(edits.images));
    crate::flux::add_patches(&mut root, &edits.patches, &edits.patches_strategic_merge, &edits.patches_json6902);
    let files = files.into_iter().map(|(name, text)| Ok((TreePath::parse(&name)?, text.into())));
    let tree =
        files.collect::<Result<_, bowline_manifest::PathError>>().map_err(|it| Diagnostic::new(it.to_string()))?;
    let options = Options { order: Order::Fifo, root_kustomization: Some(root), ..Options::default() };
    Ok(bowline_kustomize::build(&Output(tree), &TreePath::root(), &options)?.objects)
}
