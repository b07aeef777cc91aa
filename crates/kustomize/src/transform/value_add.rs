//! `ValueAddTransformer`: one value, by default the directory's name, set in fields or inserted into paths there.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::{Located, Strictness, records};
use bowline_manifest::yaml::{Node, Tag, Text};

use super::{Namespacing, assign_scalar};
use crate::origin::join_paths;
use crate::select::{FieldPath, Matching, Selector, split_escaped};
use crate::steps::Turn;
use crate::{Result, model};

records! {
    struct ValueAdd {
        value: Text = "value",
        targets: Vec<Target> = "targets",
        targets_file: Located = "targetFilePath",
    }

    struct Target {
        selector: model::Selector = "selector",
        field_path: Text = "fieldPath",
        position: i64 = "filePathPosition",
    }
}

impl Turn<'_, '_> {
    pub(crate) fn add_value(&mut self, mut config: ValueAdd) -> Result<()> {
        let text = Some(config.value.trim()).filter(|value| !value.is_empty()).unwrap_or(self.scope.directory_name());
        let value = Located { text: text.into(), ..Located::default() };
        if !config.targets_file.text.is_empty() {
            let content = self.scope.read(self.build, &config.targets_file)?;
            config.targets.extend(content.decode::<ValueAdd>(&content.document()?, Strictness::Lenient)?.targets);
        }
        if config.targets.is_empty() {
            return Err(Diagnostic::new("a ValueAddTransformer needs targets"));
        }
        for target in &config.targets {
            let position = usize::try_from(target.position).ok().filter(|_| !target.field_path.is_empty());
            let invalid = || Diagnostic::new("a target needs a fieldPath, and its filePathPosition cannot be negative");
            let position = position.ok_or_else(|| invalid().at(target.at.clone()))?;
            let path = FieldPath::new(&split_escaped(&target.field_path, '/'), Matching::Exact)?;
            for slot in Selector::new(&target.selector)?.select(self.set) {
                self.build.budget.add_copy(value.text.len())?;
                self.set.edit(slot, |resource| {
                    if target.field_path == "metadata/namespace" {
                        return Namespacing::new(&value, &[]).apply(resource);
                    }
                    let mut write = |field: &mut Node| {
                        assign_scalar(field, &insert(field.text(), position, &value.text), Tag::Open)
                    };
                    path.visit(&mut resource.node, 0, Some(&Node::scalar("", Tag::Open)), &mut write).map(drop)
                })?;
            }
        }
        Ok(())
    }
}

/// Makes `value` the segment of `path` at `position`, counted from 1; 0 replaces the whole path.
fn insert(path: &str, position: usize, value: &str) -> String {
    let Some(index) = position.checked_sub(1) else { return value.into() };
    let mut segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    segments.insert(index.min(segments.len()), value);
    join_paths(if path.starts_with('/') { "/" } else { "" }, &segments.join("/"))
}
