//! A path to a field in objects of some types, such as `spec/template/metadata/labels` in a Deployment.

use std::ops::Deref;
use std::sync::Arc;

use bowline_manifest::yaml::record::{Decode, Decoder, records};
use bowline_manifest::yaml::{Data, MAX_DEPTH, Node, Tag, Text};
use bowline_manifest::{Diagnostic, Position};

use super::Gvk;
use crate::Result;
use crate::resource::Resource;
use crate::select::split_escaped;

#[derive(Clone, Debug, Default)]
pub(crate) struct FieldSpec(Arc<Spec>);

#[derive(Debug, Default)]
pub(crate) struct Spec {
    pub(crate) gvk: Gvk,
    pub(crate) path: Text,
    create: bool,
    segments: Vec<Text>,
    at: Option<Position>,
}

impl Deref for FieldSpec {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.0
    }
}

/// What a transformer would have at the end of a path that is missing, if the spec allows it to be created.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Create {
    Nothing,
    Scalar,
    Mapping,
}

records! {
    struct Written {
        group: Text = "group",
        version: Text = "version",
        kind: Text = "kind",
        path: Text = "path",
        create: bool = "create",
    }
}

impl Decode for FieldSpec {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let Written { at, group, version, kind, path, create } = Written::decode(node, field, decoder)?;
        let segments = split_escaped(&path, '/');
        if segments.len() > MAX_DEPTH {
            return Err(Diagnostic::new(format!("the path is longer than the limit of {MAX_DEPTH} fields")).at(at));
        }
        Ok(Self(Arc::new(Spec { gvk: Gvk { group, version, kind }, path, create, segments, at })))
    }
}

type Visitor<'a> = dyn FnMut(&mut Node) -> Result<()> + 'a;

impl FieldSpec {
    pub(crate) fn new(gvk: Gvk, path: &str, create: bool) -> Self {
        Self(Arc::new(Spec { gvk, path: path.into(), create, segments: split_escaped(path, '/'), at: None }))
    }

    /// Calls `visitor` on each node at the path, if the object is of a selected type.
    pub(crate) fn visit(&self, resource: &mut Resource, create: Create, visitor: &mut Visitor<'_>) -> Result<()> {
        if self.gvk.selects(&resource.id.gvk) { self.visit_any(&mut resource.node, create, visitor) } else { Ok(()) }
    }

    /// Likewise for an object of any type. A list on the way stands for each of its items.
    pub(crate) fn visit_any(&self, root: &mut Node, create: Create, visitor: &mut Visitor<'_>) -> Result<()> {
        descend(root, &self.segments, if self.create { create } else { Create::Nothing }, visitor)
            .map_err(|error| Diagnostic { message: format!("{}: {}", self.path, error.message), ..error })
    }
}

fn descend(node: &mut Node, path: &[Text], create: Create, visitor: &mut Visitor<'_>) -> Result<()> {
    let Some((segment, rest)) = path.split_first() else { return visitor(node) };
    match &mut node.data {
        Data::Mapping(_) => {}
        Data::Sequence(items) => return items.iter_mut().try_for_each(|item| descend(item, path, create, visitor)),
        Data::Scalar(_) if node.tag == Tag::Null => return Ok(()),
        Data::Scalar(_) => {
            return Err(Diagnostic::new(format!(
                "expected a mapping or a list that holds {segment}, found {}",
                node.describe()
            )));
        }
    }
    let list = segment.strip_suffix("[]");
    let key = list.unwrap_or(segment).trim();
    if matches!(key, "" | "*" | "-") || key.starts_with('[') || key.bytes().all(|byte| byte.is_ascii_digit()) {
        let error = Diagnostic::new(format!("{key:?} is not the name of a field"));
        return Err(error.with_hint("a field spec has no indices or wildcards: it goes through every item of a list"));
    }
    let blank = match create {
        _ if list.is_some() => Some(Node::sequence(Vec::new())),
        Create::Nothing => None,
        Create::Scalar if rest.is_empty() => Some(Node::scalar("", Tag::Open)),
        Create::Scalar | Create::Mapping => Some(Node::mapping(Vec::new())),
    };
    let child =
        if blank.is_some() && list.is_none() { node.get_or_insert_with(key, Node::null) } else { node.get_mut(key) };
    let Some(child) = child else { return Ok(()) };
    if let Some(blank) = blank.filter(|_| child.is_null()) {
        *child = blank;
    }
    descend(child, rest, create, visitor)
}

/// Adds each incoming spec, unless the list has one with the same path for a type that the incoming one selects.
pub(crate) fn merge_specs(list: &mut Vec<FieldSpec>, incoming: &[FieldSpec]) -> Result<()> {
    for spec in incoming {
        match list.iter().find(|known| known.path == spec.path && spec.gvk.selects(&known.gvk)) {
            None => list.push(spec.clone()),
            Some(known) if known.create == spec.create => {}
            Some(known) => {
                let error = Diagnostic::new(format!("two field specs for {} disagree on create", spec.path));
                let hint = format!(
                    "set create: {}, or remove the spec",
                    if spec.at.is_some() { known.create } else { spec.create }
                );
                return Err(error.with_hint(hint).at(spec.at.clone().or_else(|| known.at.clone())));
            }
        }
    }
    Ok(())
}
