//! Strategic merge.
//!
//! The whole target is visited, not only what the patch names: anywhere in it, a key with nothing after its colon is
//! dropped and a list that merges loses its repeated entries.

mod list;

use std::collections::HashMap;
use std::mem::{discriminant, replace};

use bowline_manifest::yaml::{Data, Field, Node};

use crate::PatchError;
use crate::assign::{assign, quote_if_ambiguous};
use crate::schema::{Schema, Schemas};

const DIRECTIVE: &str = "$patch";

/// Merges `patch` into `target`. `None` means that the patch deletes it.
pub fn strategic_merge(target: Node, patch: &Node, schemas: &Schemas) -> Result<Option<Node>, PatchError> {
    Merger { schemas }.merge(Some(target), Some(patch), None, Place::Target)
}

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    fn of(mapping: &Node) -> Result<Option<Self>, PatchError> {
        let parse = |value: &Node| match value.text() {
            "merge" => Ok(Self::Merge),
            "replace" => Ok(Self::Replace),
            "delete" => Ok(Self::Delete),
            other => Err(PatchError::new(format!("unknown directive $patch: {other}; use merge, replace or delete"))),
        };
        mapping.get(DIRECTIVE).map(parse).transpose()
    }
}

/// Whether the parent of the nodes being merged comes from the target or was taken whole from the patch.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Target,
    Patch,
}

struct Merger<'a> {
    schemas: &'a Schemas,
}

impl<'a> Merger<'a> {
    fn merge(
        &self,
        target: Option<Node>,
        patch: Option<&Node>,
        schema: Option<Schema<'a>>,
        place: Place,
    ) -> Result<Option<Node>, PatchError> {
        if patch.is_some_and(Node::is_null) {
            return Ok(None);
        }
        let target = match target {
            Some(null) if null.is_null() && patch.is_none() => return Ok((!null.text().is_empty()).then_some(null)),
            target => target.filter(|target| !target.is_null()),
        };
        if let (Some(target), Some(patch)) = (&target, patch)
            && discriminant(&target.data) != discriminant(&patch.data)
        {
            return Err(PatchError::new(format!(
                "the patch has {} where the object has {}",
                patch.describe(),
                target.describe()
            )));
        }
        let Some(model) = target.as_ref().or(patch) else { return Ok(None) };
        if model.is_mapping() {
            let schema = schema.or_else(|| target.iter().chain(patch).find_map(|node| self.schemas.of(node)));
            return self.merge_mapping(target, patch, schema, place);
        }
        match schema.filter(|_| model.is_sequence()).and_then(Schema::merge_keys) {
            Some(keys) => self.merge_list(target, patch, &keys, schema.and_then(Schema::element), place),
            None => Ok(patch.cloned().or(target)),
        }
    }

    fn merge_mapping(
        &self,
        target: Option<Node>,
        patch: Option<&Node>,
        schema: Option<Schema<'a>>,
        place: Place,
    ) -> Result<Option<Node>, PatchError> {
        let directive = match patch.map_or(Ok(None), Directive::of) {
            // Kustomize lets an unknown directive through at the top of a part that the target lacks.
            Err(_) if target.is_none() && place == Place::Target => None,
            directive => directive?,
        };
        let (mut result, place) = match (target, directive) {
            (_, Some(Directive::Delete)) => return Ok(None),
            (Some(target), None | Some(Directive::Merge)) => (target, Place::Target),
            _ => (Node::mapping(Vec::new()), Place::Patch),
        };
        if let Some(patch) = patch.filter(|_| result.is_empty()) {
            result.style = patch.style;
        }
        let additions =
            patch.map_or(&[][..], Node::fields).iter().filter(|field| directive.is_none() || field.key != DIRECTIVE);
        let mut pending: HashMap<&str, &Node> =
            additions.clone().rev().map(|field| (field.key.as_str(), &field.value)).collect();
        let Data::Mapping(fields) = &mut result.data else { return Ok(Some(result)) };
        let child = |key: &str, target, patch| {
            self.merge(target, patch, schema.and_then(|schema| schema.field(key)), place)
                .map_err(|error| error.within(key))
        };

        let mut failure = Ok(());
        fields.retain_mut(|field| {
            let patch = if pending.is_empty() { None } else { pending.remove(field.key.as_str()) };
            let merged = merge_in_place(&mut field.value, patch, |target| child(&field.key, Some(target), patch));
            merged.unwrap_or_else(|error| {
                failure = Err(error);
                true
            })
        });
        failure?;
        for field in additions {
            if (pending.remove(field.key.as_str()).is_some() || place == Place::Patch)
                && let Some(mut value) = child(&field.key, None, Some(&field.value))?
            {
                quote_if_ambiguous(&mut value);
                fields.push(Field { key: field.key.clone(), value, ..*field });
            }
        }
        Ok(Some(result))
    }
}

/// Returns whether the field stays.
fn merge_in_place(
    slot: &mut Node,
    patch: Option<&Node>,
    merge: impl FnOnce(Node) -> Result<Option<Node>, PatchError>,
) -> Result<bool, PatchError> {
    if patch.is_none() && slot.is_scalar() && !slot.is_null() {
        quote_if_ambiguous(slot);
        return Ok(true);
    }
    let data = replace(&mut slot.data, Data::Sequence(Vec::new()));
    let was_empty = matches!(&data, Data::Mapping(fields) if fields.is_empty())
        || matches!(&data, Data::Sequence(items) if items.is_empty());
    let Some(merged) = merge(Node { data, ..*slot })? else { return Ok(false) };
    if let Some(patch) = patch.filter(|_| was_empty) {
        slot.style = patch.style;
    }
    assign(slot, merged);
    Ok(true)
}
