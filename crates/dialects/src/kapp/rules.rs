//! The change groups that an object is in, and the change rules that it has.

use bowline_manifest::{Diagnostic, Object};

use super::config::Config;
use super::names::{family, problem};

const CHANGE_GROUP: &str = "kapp.k14s.io/change-group";
const CHANGE_RULE: &str = "kapp.k14s.io/change-rule";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Op {
    Upsert,
    Delete,
}

/// Rules are applied in this order, so each gives way to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Force {
    Required,
    /// Dropped where it would close a cycle. The number counts bindings from the last.
    Optional(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rule {
    pub(super) force: Force,
    pub(super) op: Op,
    pub(super) is_before: bool,
    pub(super) group: (Op, String),
    pub(super) is_built_in: bool,
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let own = if self.op == Op::Upsert { "upsert" } else { "delete" };
        let order = if self.is_before { "before" } else { "after" };
        let other = if self.group.0 == Op::Upsert { "upserting" } else { "deleting" };
        write!(f, "{own} {order} {other} {}", self.group.1)
    }
}

pub(super) fn groups(object: &Object, config: &Config) -> Result<Vec<String>, Diagnostic> {
    let bound = config.change_group_bindings.iter().filter(|binding| binding.resource_matchers.matches(object));
    let names = family(object, CHANGE_GROUP).map(|(_, name)| name).chain(bound.map(|binding| binding.name.as_str()));
    let refuse = |name, cause| problem(object, format!("the change group {name:?}: {cause}"));
    names.map(|name| group_name(name, object).map_err(|cause| refuse(name, cause))).collect()
}

pub(super) fn rules(object: &Object, config: &Config) -> Result<Vec<Rule>, Diagnostic> {
    let mut texts: Vec<_> = family(object, CHANGE_RULE).map(|(_, text)| (text, Force::Required, false)).collect();
    for (rank, binding) in config.change_rule_bindings.iter().rev().enumerate() {
        if binding.resource_matchers.matches(object) {
            let force = if binding.ignore_if_cyclical { Force::Optional(rank) } else { Force::Required };
            texts.extend(binding.rules.iter().map(|text| (text.as_str(), force, binding.is_built_in)));
        }
    }
    let parse = |(text, force, is_built_in): (&str, _, _)| {
        let refuse = |cause: &str| problem(object, format!("the change rule {text:?}: {cause}"));
        let words: Vec<_> = text.split_whitespace().collect();
        let [own @ ("upsert" | "delete"), order @ ("before" | "after"), other @ ("upserting" | "deleting"), name] =
            words[..]
        else {
            return Err(refuse("it is not of the form (upsert|delete) (before|after) (upserting|deleting) GROUP"));
        };
        let op = |word: &str| if word.starts_with("upsert") { Op::Upsert } else { Op::Delete };
        let group = (op(other), group_name(name, object).map_err(|cause| refuse(&cause))?);
        Ok(Rule { force, op: op(own), is_before: order == "before", group, is_built_in })
    };
    texts.into_iter().map(parse).collect()
}

/// Fills in the placeholders.
fn group_name(pattern: &str, object: &Object) -> Result<String, String> {
    let (mut name, mut rest) = (String::new(), pattern);
    while let Some((before, tail)) = rest.split_once('{')
        && let Some((placeholder, after)) = tail.split_once('}')
    {
        let (id, spec) = (object.id(), &object.json()["spec"]);
        let is_crd = id.is("apiextensions.k8s.io", "CustomResourceDefinition");
        let value = match placeholder {
            "api-group" => Some(id.group.as_str()),
            "kind" => Some(object.kind()),
            "name" => Some(object.name()),
            "namespace" => Some(object.namespace()),
            "crd-group" => spec["group"].as_str().filter(|_| is_crd),
            "crd-kind" => spec["names"]["kind"].as_str().filter(|_| is_crd),
            _ => {
                return Err(format!(
                    "{{{placeholder}}} is none of api-group, kind, name, namespace, crd-group, crd-kind"
                ));
            }
        };
        let value = value.filter(|it| !it.is_empty()).ok_or_else(|| format!("the object has no {{{placeholder}}}"))?;
        name.extend([before, value]);
        rest = after;
    }
    name.push_str(rest);
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "{},".contains(c)) {
        return Err("a group's name must be one word, such as example.com/database".into());
    }
    Ok(name)
}
