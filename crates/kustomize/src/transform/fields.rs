//! The transformers that write one value wherever their field specs lead: labels, annotations, affixes and replicas.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::Pairs;
use bowline_manifest::yaml::{Node, Tag, Text};
use bowline_patch::{assign_field, share};

use super::{assign_scalar, expected};
use crate::Result;
use crate::config::{Create, FieldSpec, Gvk};
use crate::model::Replica;
use crate::set::ResourceSet;
use crate::steps::Turn;

impl Turn<'_, '_> {
    /// Adds labels or annotations.
    pub(crate) fn add_pairs(&mut self, pairs: &Pairs, specs: &[FieldSpec]) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let pairs: Vec<(&Text, Node)> = pairs.iter().map(|(key, value)| (key, Node::string(value.clone()))).collect();
        let weight: usize = pairs.iter().map(|(key, value)| key.len() + value.weight()).sum();
        self.set.edit_all(|resource| {
            let selected = specs.iter().filter(|spec| spec.gvk.selects(&resource.id.gvk));
            // A lone spec for the object's own metadata has one place to write to, so there is nothing to share.
            let shares = selected.enumerate().any(|(index, spec)| index > 0 || !spec.path.starts_with("metadata/"));
            // Kustomize finds what was added to null annotations when it tidies them, though not so with other nulls.
            if specs.iter().any(|spec| spec.path == "metadata/annotations" && spec.gvk.selects(&resource.id.gvk))
                && let Some(annotations) =
                    resource.node.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"))
                && annotations.is_null()
            {
                *annotations = Node::mapping(Vec::new());
            }
            let first_group = resource.shared_groups + 1;
            resource.shared_groups += if shares { pairs.len() } else { 0 };
            let mut add = |mapping: &mut Node| {
                if !mapping.is_mapping() && !mapping.is_null() {
                    return Err(expected("a mapping", mapping));
                }
                // The keys differ, so new fields are set aside and no later key is compared with them.
                let (known, mut added) = (mapping.fields().len(), Vec::new());
                for ((key, value), group) in pairs.iter().zip(first_group..) {
                    assign_field(mapping, key, share(value.clone(), if shares { group } else { 0 }));
                    added.extend(mapping.fields_mut().filter(|fields| fields.len() > known).and_then(Vec::pop));
                }
                if let Some(fields) = mapping.fields_mut() {
                    fields.append(&mut added);
                }
                self.build.budget.add_bytes(weight)
            };
            specs.iter().try_for_each(|spec| spec.visit(resource, Create::Mapping, &mut add))
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

/// The names of these types mean something to the API server.
fn keeps_its_name(gvk: &Gvk) -> bool {
    matches!(
        (gvk.group.as_str(), gvk.kind.as_str()),
        (_, "CustomResourceDefinition" | "Namespace") | ("apiregistration.k8s.io", "APIService")
    )
}

/// Names have at most 253 characters; the limit only keeps a long affix from being multiplied.
const MAX_AFFIX_BYTES: usize = 1024;

pub(crate) fn add_affix(set: &mut ResourceSet, affix: Affix, text: &Text, specs: &[FieldSpec]) -> Result<()> {
    if text.len() > MAX_AFFIX_BYTES {
        return Err(Diagnostic::new(format!(
            "the prefix or suffix is longer than the limit of {MAX_AFFIX_BYTES} bytes"
        )));
    }
    set.edit_all(|resource| {
        let original = resource.original_id().gvk.clone();
        for spec in specs.iter().filter(|spec| spec.gvk.selects(&original) && !keeps_its_name(&original)) {
            if spec.path == "metadata/name" && !text.is_empty() {
                resource.remember_id();
                match affix {
                    Affix::Prefix => resource.history.prefixes.push(text.clone()),
                    Affix::Suffix => resource.history.suffixes.push(text.clone()),
                }
            }
            spec.visit(resource, Create::Scalar, &mut |field| {
                let parts = match affix {
                    Affix::Prefix => [text, field.text()],
                    Affix::Suffix => [field.text(), text],
                };
                assign_scalar(field, &parts.concat(), Tag::Open)
            })?;
        }
        Ok(())
    })
}

pub(crate) fn set_replicas(set: &mut ResourceSet, replica: &Replica, specs: &[FieldSpec]) -> Result<()> {
    let count = replica.count.to_string();
    let mut found = false;
    for spec in specs {
        for slot in set.find(&replica.name, "", |resource| {
            resource.ids().any(|id| id.name == replica.name && spec.gvk.selects(&id.gvk))
        }) {
            found = true;
            set.edit(slot, |resource| {
                spec.visit(resource, Create::Scalar, &mut |field| assign_scalar(field, &count, Tag::Int))
            })?;
        }
    }
    if found {
        return Ok(());
    }
    let kinds: Vec<&str> = specs.iter().map(|spec| spec.gvk.kind.as_str()).collect();
    Err(Diagnostic::new(format!(
        "replicas: no object is named {:?} among the kinds [{}]",
        replica.name,
        kinds.join(", ")
    )))
}
