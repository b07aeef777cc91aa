//! From one item's templated directory to its objects.

use bowline_kustomize::{KUSTOMIZATION_FILES, LoadRestriction, Order, RootKustomization};
use bowline_manifest::{Diagnostic, EntryKind, Files, TreePath};
use indexmap::IndexSet;

use super::Renderer;
use super::overlay::{Layer, Overlay};
use super::tree::Planned;
use crate::chart::is_named;
use crate::images::Resolver;
use crate::source::join;
use crate::{Item, Result, marks};

impl Renderer<'_> {
    /// The item's own layer is the first.
    pub(super) fn build(&self, planned: &Planned, layers: Vec<&Layer>) -> Result<Item> {
        let mut item = planned.item.clone();
        let Some(directory) = planned.directory.as_ref().filter(|_| !planned.only_renders) else { return Ok(item) };
        let overlay = Overlay { host: self.host, source: &planned.scope.source, layers };
        let root = self.kustomization(planned, directory, &overlay)?;
        let own = root.get("namespace").as_str().map(str::to_owned);
        item.ignored_namespace = planned.namespace.clone().zip(own).filter(|(set, own)| set != own).map(Into::into);
        let annotations = &root.get("metadata")["annotations"];
        let is_set = |key: &str| annotations[key] == true || marks::is_true(annotations[key].as_str());
        item.wait_readiness |= is_set(marks::WAIT_READINESS);
        if is_set(marks::BARRIER) {
            item.barrier.get_or_insert_default();
        }
        let options = bowline_kustomize::Options {
            load_restriction: LoadRestriction::None,
            order: Order::Fifo,
            root_kustomization: Some(root),
            ..Default::default()
        };
        let built = bowline_kustomize::build(&overlay, directory, &options).map_err(|error| overlay.locate(error))?;
        let mut images = Resolver {
            fixed: &self.fixed_images,
            variables: &planned.scope.variables,
            item: &planned.item,
            used: Vec::new(),
        };
        for mut object in built.objects.into_iter().filter(|object| !marks::is_true(object.annotation(marks::IGNORE))) {
            planned.labels.iter().for_each(|(key, value)| object.set_label(key, value));
            planned.annotations.iter().for_each(|(key, value)| object.set_annotation(key, value));
            let origin = object.origin().cloned().map(|position| overlay.origin(position));
            item.objects.push(images.resolve(object.with_origin(origin))?);
        }
        if !planned.is_hidden {
            self.result.borrow_mut().images.append(&mut images.used);
            self.warn(built.warnings.into_iter().map(|warning| overlay.locate(warning)));
        }
        Ok(item)
    }

    fn kustomization(
        &self,
        planned: &Planned,
        directory: &TreePath,
        overlay: &Overlay<'_>,
    ) -> Result<RootKustomization> {
        let mut root = match RootKustomization::read(overlay, directory).map_err(|error| overlay.locate(error))? {
            Some(_) if planned.is_recursive => return Err(not_recursive(&overlay.source.label(directory))),
            Some(root) => root,
            None => {
                let mut root = RootKustomization::empty(directory);
                let manifests = self.manifests(planned, directory, overlay)?;
                if manifests.is_empty() && !planned.is_hidden {
                    let warning =
                        Diagnostic::new(format!("{} has no YAML file to deploy", overlay.source.label(directory)));
                    self.warn([warning
                        .at(planned.item.position.clone())
                        .with_hint("subdirectories count only with recursive")]);
                }
                root.set("resources", &manifests.into_iter().collect());
                root
            }
        };
        if let Some(namespace) = planned.namespace.as_deref().filter(|_| root.get("namespace").is_null()) {
            root.set("namespace", &namespace.into());
        }
        Ok(root)
    }

    /// The YAML files that a generated kustomization lists, from the item's directory.
    fn manifests(&self, planned: &Planned, directory: &TreePath, overlay: &Overlay<'_>) -> Result<IndexSet<String>> {
        let files = if planned.is_recursive {
            overlay.source.walk(self.host, directory, |_| Ok(true))?
        } else {
            let entries = overlay.list(directory).optional().map_err(Diagnostic::new)?.unwrap_or_default();
            let files = entries.iter().filter(|entry| entry.kind == EntryKind::File);
            files.map(|entry| join(directory, entry.path.file_name())).collect::<Result<_>>()?
        };
        let made = overlay.outputs_below(directory).filter(|path| planned.is_recursive || !path.contains('/'));
        let mut paths: Vec<TreePath> = made.map(|path| join(directory, path)).collect::<Result<_>>()?;
        paths.extend(files);
        paths.sort_by(|a, b| a.segments().cmp(b.segments()));
        let mut manifests = IndexSet::new();
        for path in paths {
            let name = path.file_name().to_lowercase();
            if planned.is_recursive {
                // It may stand for a directory of manifests, as a submodule that was not fetched does.
                overlay.stat(&path).optional().map_err(Diagnostic::new)?;
            }
            if KUSTOMIZATION_FILES[..2].contains(&path.file_name()) {
                return Err(not_recursive(&overlay.source.label(&path.parent().unwrap_or_default())));
            }
            let is_configuration = ["helm-chart", "helm-values", ".kluctl"].iter().any(|stem| is_named(&path, stem));
            if (name.ends_with(".yaml") || name.ends_with(".yml")) && !is_configuration {
                manifests.extend(path.strip_prefix(directory).map(String::from));
            }
        }
        Ok(manifests)
    }
}

fn not_recursive(directory: &str) -> Diagnostic {
    Diagnostic::new(format!("the item is recursive, but {directory} has a kustomization"))
        .with_hint("remove one of the two")
}
