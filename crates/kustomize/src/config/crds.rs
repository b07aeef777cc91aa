//! Field specs from the `crds` field, whose files map Go type names to OpenAPI schemas with `x-kubernetes-` marks.

use serde_json::Value;

use super::{Config, FieldSpec, Gvk, NameReference, merge_specs};
use crate::Result;
use crate::load::Content;

/// Types can refer to each other in a cycle, or so often that the paths through them are too many to list.
const MAX_PROPERTIES: usize = 100_000;
const MAX_NESTING: usize = 50;

/// A field of a Go struct, in which case does not matter.
fn member<'a>(value: &'a Value, name: &str) -> &'a Value {
    let mut fields = value.as_object().into_iter().flatten();
    fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value)
}

pub(super) fn config(content: &Content) -> Result<Config> {
    let types = content.json()?;
    let is_record = |value: &Value| value.is_object() || value.is_null();
    if !is_record(&types) || !types.as_object().into_iter().flatten().all(|(_, value)| is_record(value)) {
        let error = content.error(0, "a file under crds maps type names to OpenAPI definitions, and this does not");
        return Err(error.with_hint("list a CustomResourceDefinition under resources"));
    }
    let mut walk = Walk { content, types: &types, config: Config::default(), properties: 0 };
    for (name, definition) in types.as_object().into_iter().flatten() {
        let properties = &member(definition, "schema")["properties"];
        if ["apiVersion", "kind", "metadata"].iter().all(|key| properties.get(key).is_some()) {
            walk.visit(&Gvk::new("", "", name.rsplit('.').next().unwrap_or(name)), name, &[])?;
        }
    }
    Ok(walk.config.sorted())
}

struct Walk<'a> {
    content: &'a Content,
    types: &'a Value,
    config: Config,
    properties: usize,
}

impl Walk<'_> {
    fn visit(&mut self, owner: &Gvk, type_name: &str, path: &[&str]) -> Result<()> {
        for (name, property) in member(&self.types[type_name], "schema")["properties"].as_object().into_iter().flatten()
        {
            self.properties += 1;
            if path.len() > MAX_NESTING || self.properties > MAX_PROPERTIES {
                return Err(self
                    .content
                    .error(0, format!("the type {type_name} refers to itself, or the types nest too deeply")));
            }
            let path = [path, &[name]].concat();
            let spec = |path: &[&str]| FieldSpec::new(owner.clone(), &path.join("/"), false);
            let mark = |name: &str| property[format!("x-kubernetes-{name}")].as_str();
            let Config { common_annotations, common_labels, name_prefix, .. } = &mut self.config;
            for (name, list) in
                [("annotation", common_annotations), ("label-selector", common_labels), ("identity", name_prefix)]
            {
                if mark(name).is_some() {
                    merge_specs(list, &[spec(&path)])?;
                }
            }
            if let (Some(version), Some(kind)) = (mark("object-ref-api-version"), mark("object-ref-kind")) {
                let referrers = vec![spec(&[&path[..], &[mark("object-ref-name-key").unwrap_or("name")]].concat())];
                let reference =
                    NameReference { version: version.into(), kind: kind.into(), referrers, ..NameReference::default() };
                self.config.add_reference(reference)?;
            }
            if let Some(referred) = property["$ref"].as_str() {
                self.visit(owner, referred, &path)?;
            }
        }
        Ok(())
    }
}
