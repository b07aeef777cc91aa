//! The `--filter` flags, which narrow a command to some objects.

use std::time::Duration;

use bowline_kustomize::ObjectSelector;
use bowline_manifest::Object;
use jiff::Timestamp;
use serde::Deserialize;

use super::options::duration;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    fields: Fields,
    age: Option<Age>,
    /// Replaces the others.
    expression: Option<Expression>,
}

/// An object must match one entry of each list that has any.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Fields {
    kinds: Vec<String>,
    namespaces: Vec<String>,
    names: Vec<String>,
    kind_names: Vec<String>,
    kind_namespaces: Vec<String>,
    kind_ns_names: Vec<String>,
    labels: Vec<Selector>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Expression {
    And(Vec<Self>),
    Or(Vec<Self>),
    Not(Box<Self>),
    Resource(Fields),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Age {
    Over(Duration),
    Under(Duration),
}

/// A label selector that is known to parse.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Selector(String);

impl Selector {
    fn compile(&self) -> Result<ObjectSelector, String> {
        ObjectSelector::new([""; 5], &self.0, "").map_err(|error| error.to_string())
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let selector = Self(text);
        selector.compile().map(|_| selector)
    }
}

impl Filter {
    /// Takes the value of one of the flags.
    pub(super) fn set(&mut self, flag: &str, value: &str) -> Result<(), String> {
        let items = value.split(',').map(str::to_owned);
        match flag {
            "filter-kind" => self.fields.kinds.extend(items),
            "filter-ns" => self.fields.namespaces.extend(items),
            "filter-name" => self.fields.names.extend(items),
            "filter-kind-name" => self.fields.kind_names.extend(items),
            "filter-kind-ns" => self.fields.kind_namespaces.extend(items),
            "filter-kind-ns-name" => self.fields.kind_ns_names.extend(items),
            "filter-labels" => self.fields.labels.extend(items.map(Selector::try_from).collect::<Result<Vec<_>, _>>()?),
            "filter-age" => {
                self.age = Some(match (value.strip_suffix('+'), value.strip_suffix('-')) {
                    (Some(age), _) => Age::Over(duration(age)?),
                    (_, Some(age)) => Age::Under(duration(age)?),
                    _ => return Err("it must end in + for older or - for younger, as in 24h+".into()),
                });
            }
            _ => self.expression = Some(serde_json::from_str(value).map_err(|error| error.to_string())?),
        }
        Ok(())
    }

    /// An object that does not exist yet counts as old.
    pub fn matches(&self, object: &Object, now: Timestamp) -> bool {
        if let Some(expression) = &self.expression {
            return expression.matches(object);
        }
        let age = super::created(object).map_or(Duration::MAX, |created| now.duration_since(created).unsigned_abs());
        self.fields.matches(object)
            && self.age.is_none_or(|limit| match limit {
                Age::Over(limit) => age >= limit,
                Age::Under(limit) => age <= limit,
            })
    }
}

impl Expression {
    fn matches(&self, object: &Object) -> bool {
        match self {
            Self::And(terms) => !terms.is_empty() && terms.iter().all(|term| term.matches(object)),
            Self::Or(terms) => terms.iter().any(|term| term.matches(object)),
            Self::Not(term) => !term.matches(object),
            Self::Resource(fields) => fields.matches(object),
        }
    }
}

impl Fields {
    fn matches(&self, object: &Object) -> bool {
        let (kind, namespace, name) = (object.kind(), object.namespace(), object.name());
        let fits = |patterns: &[String], text| patterns.is_empty() || patterns.iter().any(|it| glob(it, text));
        let lists = |keys: &[String], parts: &[&str]| keys.is_empty() || keys.contains(&parts.join("/"));
        let selects = |selector: &Selector| selector.compile().is_ok_and(|it| it.matches(object));
        fits(&self.kinds, kind)
            && fits(&self.namespaces, namespace)
            && fits(&self.names, name)
            && lists(&self.kind_names, &[kind, name])
            && lists(&self.kind_namespaces, &[kind, namespace])
            && lists(&self.kind_ns_names, &[kind, namespace, name])
            && (self.labels.is_empty() || self.labels.iter().any(selects))
    }
}

/// `*` or `%` at either end stands for anything.
fn glob(pattern: &str, text: &str) -> bool {
    const ANY: [char; 2] = ['*', '%'];
    let core = pattern.trim_matches(ANY);
    match (pattern.starts_with(ANY), pattern.ends_with(ANY)) {
        (true, true) => text.contains(core),
        (true, false) => text.ends_with(core),
        (false, true) => text.starts_with(core),
        (false, false) => text == core,
    }
}
