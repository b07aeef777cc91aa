//! `patches`, `patchesStrategicMerge` and `patchesJson6902`.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::Located;
use bowline_manifest::yaml::{self, Node, Rules, Style, Tag};
use bowline_patch::{JsonPatch, assign_field, strategic_merge};

use super::assign_scalar_field;
use crate::Result;
use crate::load::{Content, restyle};
use crate::model::{Patch, PatchOptions};
use crate::resource::Resource;
use crate::select::Selector;
use crate::steps::Turn;

/// Whether an entry that may be a path or a document is a document.
pub(crate) fn is_inline(text: &str) -> bool {
    text.trim_end().contains('\n')
        || !yaml::parse("", text.as_bytes(), Rules::V3).is_ok_and(|documents| documents.iter().any(Node::is_scalar))
}

/// Kustomize takes a text that starts with `[` for JSON, and any other for YAML.
fn json_patch(content: &Content) -> Result<JsonPatch> {
    let list = match content.bytes.first() {
        Some(b'[') => Node::from_json(&serde_json::from_slice(&content.bytes).map_err(|error| {
            let line = u32::try_from(error.line()).unwrap_or(0);
            content.error(line, format!("a patch that starts with [ must be JSON: {error}"))
        })?),
        _ => content.document()?,
    };
    JsonPatch::new(list).map_err(|error| content.error(error.line, error.to_string()))
}

/// Whether the text is a list, and so no strategic-merge patch. Parsing it again is cheap, as patches are small.
fn is_list(content: &Content) -> bool {
    content.document().map_or(content.bytes.starts_with(b"["), |document| !document.items().is_empty())
}

impl Turn<'_, '_> {
    fn patch_content(&mut self, entry: &Patch, inline: &str) -> Result<Content> {
        match (entry.path.text.is_empty(), inline.is_empty()) {
            (true, false) => Ok(Content::inline(&entry.patch, inline)),
            (false, true) => self.scope.read_patch(self.build, &entry.path),
            (true, true) => Err(Diagnostic::new("the patch has neither a path nor a text")),
            (false, false) => Err(Diagnostic::new("the patch has both a path and a text").with_hint("keep one")),
        }
    }

    /// An entry of `patches`.
    pub(crate) fn patch(&mut self, entry: &Patch) -> Result<()> {
        let content = self.patch_content(entry, entry.patch.text.trim())?;
        let selector = entry.target.as_ref().map(Selector::new).transpose()?;
        if is_list(&content) {
            let selector = selector.ok_or_else(|| Diagnostic::new("a JSON patch needs a target"))?;
            return self.apply_json(&content, &json_patch(&content)?, &selector, true);
        }
        let mut patches = content.objects(self.build)?;
        for patch in &mut patches {
            patch.node.detach();
            if entry.options.allow_name_change || entry.options.allow_kind_change {
                patch.stringify("annotations");
            }
        }
        match (selector, patches.as_mut_slice()) {
            (None, _) | (_, []) => {
                patches.iter().try_for_each(|patch| self.merge(self.target_of(patch)?, patch, &entry.options))
            }
            (Some(selector), [patch]) => self.merge_into_each(&selector.select(self.set), patch, &entry.options),
            (Some(_), _) => {
                Err(Diagnostic::new("a patch with a target must be one document").with_hint("give each its own entry"))
            }
        }
    }

    /// The entries of `patchesStrategicMerge`.
    pub(crate) fn merge_by_id(&mut self, entries: &[Located]) -> Result<()> {
        let mut patches = Vec::new();
        for entry in entries {
            let content = if is_inline(&entry.text) {
                Content::inline(entry, &entry.text)
            } else {
                self.scope.read(self.build, entry)?
            };
            patches.extend(content.objects(self.build)?);
        }
        if patches.is_empty() {
            return Err(Diagnostic::new("the strategic-merge patches are all empty"));
        }
        patches.iter_mut().try_for_each(|patch| {
            patch.node.detach();
            self.merge_into_each(&[self.target_of(patch)?], patch, &PatchOptions::default())
        })
    }

    /// An entry of `patchesJson6902`.
    pub(crate) fn patch_json(&mut self, entry: &Patch) -> Result<()> {
        let target = entry.target.as_ref().filter(|target| !target.name.is_empty());
        let selector = Selector::new(target.ok_or_else(|| Diagnostic::new("the patch needs a target with a name"))?)?;
        let content = self.patch_content(entry, &entry.patch.text)?;
        let patch = json_patch(&content)?;
        if patch.is_empty() {
            return Err(content.error(0, "the patch has no operations"));
        }
        self.apply_json(&content, &patch, &selector, false)
    }

    fn target_of(&self, patch: &Resource) -> Result<usize> {
        let id = &patch.id;
        let error = match self.set.find_by_any_id(id).as_slice() {
            &[slot] => return Ok(slot),
            [] => {
                let error = Diagnostic::new(format!(
                    "the patch is for {id} ({}), and there is no such object",
                    patch.node.text_of("apiVersion")
                ));
                let similar = self.set.find(&id.name, "", |resource| resource.id.gvk.kind == id.gvk.kind);
                error.with_hint(match similar.is_empty() {
                    true => "check its kind and name".into(),
                    false => {
                        format!("the apiVersion or namespace differs from that of {}", self.set.describe(&similar))
                    }
                })
            }
            slots => Diagnostic::new(format!("the patch for {id} could mean any of {}", self.set.describe(slots)))
                .with_hint("give it a target"),
        };
        Err(error.at(patch.position.clone()))
    }

    /// On this path kustomize turns the patch's own labels and annotations into strings, so null does not delete one.
    fn merge_into_each(&mut self, slots: &[usize], patch: &mut Resource, options: &PatchOptions) -> Result<()> {
        patch.stringify("labels");
        patch.stringify("annotations");
        for &slot in slots {
            let api_version = self.set.get(slot).map_or("", |target| target.node.text_of("apiVersion"));
            assign_field(&mut patch.node, "apiVersion", Node::scalar(api_version, Tag::Open));
            self.merge(slot, patch, options)?;
        }
        self.set.check_unique()
    }

    fn merge(&mut self, slot: usize, patch: &Resource, options: &PatchOptions) -> Result<()> {
        self.build.builtin_schemas_used = true;
        self.set.edit(slot, |resource| {
            if options.allow_name_change || options.allow_kind_change {
                resource.remember_id();
            }
            let weight = resource.node.weight();
            let target = std::mem::replace(&mut resource.node, Node::null());
            let merged = strategic_merge(target, &patch.node, &self.build.schemas);
            let merged = merged.map_err(|error| Diagnostic::new(error.to_string()).at(patch.position.clone()))?;
            let Some(mut node) = merged.filter(|node| !node.is_empty()) else { return Ok(()) };
            if !options.allow_kind_change {
                assign_scalar_field(&mut node, "kind", &resource.id.gvk.kind);
            }
            if let Some(metadata) = node.get_or_insert_with("metadata", || Node::mapping(Vec::new())) {
                if !options.allow_name_change {
                    assign_scalar_field(metadata, "name", &resource.id.name);
                }
                assign_scalar_field(metadata, "namespace", &resource.id.namespace);
            }
            resource.node = node;
            self.build.budget.add_bytes(resource.node.weight().saturating_sub(weight))
        })
    }

    /// References follow an object that the patch renames only if `remembers` is set.
    fn apply_json(&mut self, content: &Content, patch: &JsonPatch, selector: &Selector, remembers: bool) -> Result<()> {
        for slot in selector.select(self.set) {
            self.set.edit(slot, |resource| {
                if remembers {
                    resource.remember_id();
                }
                let weight = resource.node.weight();
                resource.node.normalize().map_err(|error| resource.json_error(error))?;
                let copied =
                    patch.apply(&mut resource.node).map_err(|error| content.error(error.line, error.to_string()))?;
                self.build.budget.add_copy(copied)?;
                // Kustomize reads the result back from text, where an empty collection is in brackets.
                restyle(&mut resource.node, &|node| {
                    if node.is_empty() && !node.is_scalar() { Style::Flow } else { node.style }
                });
                resource.stringify("annotations");
                if resource.history.marked {
                    resource.mark();
                }
                self.build.budget.add_bytes(resource.node.weight().saturating_sub(weight))
            })?;
        }
        Ok(())
    }
}
