//! `vars`: values of objects, put in place of `$(NAME)` once all names are final.

use std::collections::{BTreeMap, HashMap, HashSet};

use bowline_manifest::yaml::{Data, Node, Style, Tag, Text};
use bowline_manifest::{Diagnostic, split_api_version};

use crate::Result;
use crate::config::{Create, FieldSpec, Gvk};
use crate::model::Var;
use crate::resource::{Id, Resource};
use crate::select::{FieldPath, Matching};
use crate::set::ResourceSet;
use crate::state::{Budget, Build};

/// Ties a var to the object that it names, so that it follows the object through later renames.
pub(crate) fn bind(set: &mut ResourceSet, var: &Var) -> Result<()> {
    let object = &var.object;
    let (group, version) = match split_api_version(&object.api_version) {
        (_, "") => (object.group.as_str(), object.version.as_str()),
        ("", version) => (object.group.as_str(), version),
        both => both,
    };
    let gvk = Gvk::new(group, version, &object.kind);
    let named = |id: &Id| {
        id.gvk == gvk && id.name == object.name && (object.namespace.is_empty() || id.scope() == object.namespace)
    };
    match set.find(&object.name, &object.namespace, |resource| resource.ids().any(named)).as_slice() {
        [] => Ok(()),
        &[slot] => set.edit(slot, |resource| {
            resource.vars.push(var.name.clone());
            Ok(())
        }),
        slots => {
            let error = Diagnostic::new(format!("the var {} could mean any of {}", var.name, set.describe(slots)));
            Err(error.with_hint("give objref a namespace").at(var.at.clone()))
        }
    }
}

pub(crate) fn resolve(
    build: &mut Build<'_>,
    set: &mut ResourceSet,
    vars: &BTreeMap<Text, Var>,
    specs: &[FieldSpec],
) -> Result<()> {
    if vars.is_empty() {
        return Ok(());
    }
    let owners: HashMap<&Text, &Resource> =
        set.iter().flat_map(|(_, owner)| owner.vars.iter().map(move |name| (name, owner))).collect();
    let mut values = HashMap::new();
    for (name, var) in vars {
        let value = value_of(var, owners.get(name).copied()).map_err(|error| error.at(var.at.clone()))?;
        values.extend(value.map(|value| (name.as_str(), value)));
    }
    let mut expander = Expander { values, used: HashSet::new(), budget: &mut build.budget };
    set.edit_all(|resource| {
        let position = resource.position.clone();
        specs
            .iter()
            .try_for_each(|spec| spec.visit(resource, Create::Nothing, &mut |field| expander.expand_field(field)))
            .map_err(|error| error.at(position))
    })?;
    for var in vars.values().filter(|var| !expander.used.contains(&var.name)) {
        build.warnings.push(Diagnostic::new(format!("the var {} is never used", var.name)).at(var.at.clone()));
    }
    Ok(())
}

/// `None` for a mapping or a list, which is not substituted.
fn value_of(var: &Var, owner: Option<&Resource>) -> Result<Option<Node>> {
    let owner = owner.ok_or_else(|| {
        Diagnostic::new(format!(
            "the var {} names {}/{}, which is not among the objects",
            var.name, var.object.kind, var.object.name
        ))
        .with_hint("check the apiVersion, kind and name in objref")
    })?;
    let path = if var.field.path.is_empty() { "metadata.name" } else { &var.field.path };
    let indexed = |part: Text| match part.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((field, index)) if index.parse::<usize>().is_ok() => vec![field.into(), index.into()],
        _ => vec![part],
    };
    let parts: Vec<Text> = FieldPath::split(path).into_iter().flat_map(indexed).collect();
    let missing = || Diagnostic::new(format!("the var {} names the field {path}, which {} lacks", var.name, owner.id));
    let node = FieldPath::new(&parts, Matching::Exact)?.get(&owner.node)?.ok_or_else(missing)?;
    let text = node.text();
    let typed = match node.tag {
        _ if !node.is_scalar() => return Ok(None),
        Tag::Int => text.parse::<i64>().ok().map(|number| number.to_string()),
        Tag::Float => text.parse::<f64>().ok().map(|number| number.to_string()),
        Tag::Bool => text.to_lowercase().parse::<bool>().ok().map(|boolean| boolean.to_string()),
        _ => return Ok(Some(Node::string(text))),
    };
    let unreadable = || Diagnostic::new(format!("the var {} cannot read {text} as {}", var.name, node.describe()));
    Ok(Some(Node::scalar(typed.ok_or_else(unreadable)?, node.tag)))
}

struct Expander<'a> {
    values: HashMap<&'a str, Node>,
    used: HashSet<Text>,
    budget: &'a mut Budget,
}

fn is_string(node: &Node) -> bool {
    node.is_scalar() && matches!(node.tag, Tag::Str | Tag::Open)
}

impl Expander<'_> {
    fn expand_field(&mut self, field: &mut Node) -> Result<()> {
        match &mut field.data {
            Data::Scalar(_) => self.expand(field),
            Data::Mapping(fields) => fields.iter_mut().try_for_each(|field| self.expand(&mut field.value)),
            Data::Sequence(items) => items.iter_mut().try_for_each(|item| match is_string(item) {
                true => self.expand(item),
                false => Err(Diagnostic::new(format!("expected strings, found {}", item.describe()))
                    .with_hint("put it in quotes")),
            }),
        }
    }

    /// A string that is one reference and nothing else takes the value's type. `$$` stands for `$`.
    fn expand(&mut self, node: &mut Node) -> Result<()> {
        if !is_string(node) {
            return Ok(());
        }
        let (mut out, mut tag, mut rest) = (String::new(), Tag::Str, node.text());
        let unclosed = rest.rsplit(')').next().map_or(0, str::len);
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let Some((name, tail)) =
                after.strip_prefix('(').filter(|inner| inner.len() > unclosed).and_then(|inner| inner.split_once(')'))
            else {
                out.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            match self.values.get(name) {
                Some(value) => {
                    self.budget.add_copy(value.text().len())?;
                    self.used.insert(name.into());
                    out.push_str(value.text());
                    if node.text().len() == name.len() + "$()".len() {
                        tag = value.tag;
                    }
                }
                None => out.extend(["$(", name, ")"]),
            }
            rest = tail;
        }
        let value = Node::scalar(out + rest, tag);
        bowline_patch::assign(node, value);
        node.style = Style::Plain;
        Ok(())
    }
}
