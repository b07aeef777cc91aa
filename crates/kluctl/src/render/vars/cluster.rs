//! Variables from the objects of the target cluster.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::{Pairs, records};
use bowline_manifest::{Choice, Diagnostic, Object, Selection};
use serde_json::Value;

use super::{Loaded, Loader, enclose, strings};
use crate::jinja::Scope;
use crate::source::optional;
use crate::{JsonPath, Result, document};

records! {
    struct ClusterKey {
        name: String = "name",
        labels: Pairs = "labels",
        namespace: String = "namespace",
        key: String = "key",
        target_path: String = "targetPath",
    }

    struct ClusterObject {
        kind: String = "kind",
        api_version: Option<String> = "apiVersion",
        namespace: String = "namespace",
        name: String = "name",
        labels: Pairs = "labels",
        list: bool = "list",
        path: String = "path",
        render: bool = "render",
        parse_yaml: bool = "parseYaml",
    }
}

fn choice(name: &str, labels: &Pairs) -> Result<Choice> {
    match (name.is_empty(), labels.is_empty()) {
        (false, true) => Ok(Choice::Name(name.into())),
        (true, false) => Ok(Choice::Labels(strings(labels))),
        _ => Err(Diagnostic::new("the source needs exactly one of name and labels")),
    }
}

fn describe(Selection { kind, namespace, choice, .. }: &Selection) -> String {
    let place = if namespace.is_empty() { String::new() } else { format!(" in {namespace}") };
    match choice {
        Choice::Name(name) => format!("{kind} {name}{place}"),
        Choice::Labels(labels) => {
            let labels: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
            format!("{kind} with the labels {}{place}", labels.join(","))
        }
    }
}

impl Loader<'_> {
    fn select(&self, selection: &Selection, many: bool) -> Result<Vec<Object>> {
        let wanted = describe(selection);
        let answer = self.renderer.host.select(selection);
        let mut objects = optional(answer, &format!("cannot load variables from the {wanted}"))?.unwrap_or_default();
        objects.sort_by_key(Object::id);
        match &objects[..] {
            [first, second, ..] if !many => {
                Err(Diagnostic::new(format!("there is more than one {wanted}: {} and {}", first.id(), second.id())))
            }
            _ => Ok(objects),
        }
    }

    pub(super) fn cluster_key(&self, kind: &str, source: &ClusterKey) -> Result<Loaded> {
        let ClusterKey { at, name, labels, namespace, key, target_path } = source;
        document::require(namespace, "namespace", at)?;
        document::require(key, "key", at)?;
        let selection = Selection {
            api_version: Some("v1".into()),
            kind: kind.into(),
            namespace: namespace.clone(),
            choice: choice(name, labels)?,
        };
        let Some(object) = self.select(&selection, false)?.pop() else {
            return Ok(Loaded::Missing(format!("there is no {}", describe(&selection))));
        };
        let Some(stored) = object.json()["data"][key].as_str() else {
            return Ok(Loaded::Missing(format!("{} has no key {key}", object.id())));
        };
        let name = format!("the key {key} of {}", object.id());
        let value = if kind == "Secret" {
            let text = STANDARD.decode(stored).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let text = text.ok_or_else(|| Diagnostic::new(format!("{name} is not UTF-8")))?;
            // The cause could quote a part of the secret, which nothing would recognise.
            let value = self.render(&text).and_then(|text| self.parse(&name, text.as_bytes()));
            value.map_err(|_| Diagnostic::new(format!("{name} is not YAML, or fails as a template")))?
        } else {
            self.parse(&name, self.render(stored)?.as_bytes())?
        };
        enclose(target_path, value).map(Loaded::Value)
    }

    pub(super) fn cluster_object(&self, source: &ClusterObject) -> Result<Loaded> {
        document::require(&source.kind, "kind", &source.at)?;
        document::require(&source.path, "path", &source.at)?;
        let path = JsonPath::parse(&source.path)?;
        let selection = Selection {
            api_version: source.api_version.clone().filter(|version| !version.is_empty()),
            kind: source.kind.clone(),
            namespace: source.namespace.clone(),
            choice: choice(&source.name, &source.labels)?,
        };
        let mut values = Vec::new();
        for object in self.select(&selection, source.list)? {
            let name = format!("{path} of {}", object.id());
            match path.values(object.json())[..] {
                [] => return Ok(Loaded::Missing(format!("{} has nothing at {path}", object.id()))),
                [value] => values.push(self.refine(value, source, &name)?),
                _ => return Err(Diagnostic::new(format!("{name} is more than one value"))),
            }
        }
        Ok(match values.len() {
            0 => Loaded::Missing(format!("there is no {}", describe(&selection))),
            _ if source.list => Loaded::Value(values.into()),
            _ => Loaded::Value(values.swap_remove(0)),
        })
    }

    fn refine(&self, value: &Value, source: &ClusterObject, name: &str) -> Result<Value> {
        let mut value = value.clone();
        if source.render && !value.is_array() {
            let mut node = Node::from_json(&value);
            self.renderer.jinja.render_strings(&mut node, self.at, &Scope::alone(self.scope.variables.clone()))?;
            value = document::decode(name, &node, name)?;
        }
        match value {
            Value::String(text) if source.parse_yaml => document::read(name, text.as_bytes()),
            _ if source.parse_yaml => Err(Diagnostic::new(format!("parseYaml needs a string, which {name} is not"))),
            value => Ok(value),
        }
    }
}
