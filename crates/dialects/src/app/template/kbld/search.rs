//! Finding the fields that name images.

use bowline_manifest::{Diagnostic, yaml};
use serde::Deserialize;
use serde_json::Value;

use super::config::Subject;

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Rule {
    key_matcher: Option<KeyMatcher>,
    value_matcher: Option<Subject>,
    update_strategy: Strategy,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct KeyMatcher {
    name: Option<String>,
    /// Keys, and `{index: N}` or `{allIndexes: true}`.
    path: Vec<Value>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Strategy {
    None {},
    EntireValue {},
    Json(Embedded),
    Yaml(Embedded),
}

impl Default for Strategy {
    fn default() -> Self {
        Self::EntireValue {}
    }
}

/// The rules for a document within a string.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Embedded {
    search_rules: Vec<Rule>,
}

enum Segment {
    Key(String),
    Index(usize),
}

type Resolve<'a> = dyn FnMut(&str) -> Result<String, Diagnostic> + 'a;

impl Rule {
    pub(super) fn for_key(name: &str) -> Self {
        Self { key_matcher: Some(KeyMatcher { name: Some(name.to_owned()), path: Vec::new() }), ..Self::default() }
    }

    fn matches(&self, path: &[Segment], text: &str) -> bool {
        let is_segment = |(wanted, found): (&Value, &Segment)| match found {
            Segment::Key(key) => wanted == key,
            Segment::Index(index) => wanted["index"] == *index || wanted["allIndexes"] == true,
        };
        let has_key = |matcher: &KeyMatcher| match &matcher.name {
            Some(name) => matches!(path.last(), Some(Segment::Key(key)) if key == name),
            None => matcher.path.len() == path.len() && matcher.path.iter().zip(path).all(is_segment),
        };
        (self.key_matcher.is_some() || self.value_matcher.is_some())
            && self.key_matcher.as_ref().is_none_or(has_key)
            && self.value_matcher.as_ref().is_none_or(|images| images.includes(text))
    }
}

/// The name less its tag and digest, spelt as it was.
pub(super) fn repository_of(name: &str) -> &str {
    let name = name.split('@').next().unwrap_or_default();
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(repository, _)| repository)
}

/// The first rule that matches a string decides what becomes of it.
pub(super) fn replace(document: &mut Value, rules: &[Rule], resolve: &mut Resolve<'_>) -> Result<(), Diagnostic> {
    visit(document, &mut Vec::new(), rules, resolve)
}

fn visit(
    value: &mut Value,
    path: &mut Vec<Segment>,
    rules: &[Rule],
    resolve: &mut Resolve<'_>,
) -> Result<(), Diagnostic> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter_mut().map(|(key, field)| (Segment::Key(key.clone()), field)).collect(),
        Value::Array(items) => {
            items.iter_mut().enumerate().map(|(index, item)| (Segment::Index(index), item)).collect()
        }
        Value::String(text) => {
            let rule = rules.iter().find(|rule| rule.matches(path, text));
            return rule.map_or(Ok(()), |rule| update(text, &rule.update_strategy, resolve));
        }
        _ => return Ok(()),
    };
    for (segment, child) in children {
        path.push(segment);
        visit(child, path, rules, resolve)?;
        path.pop();
    }
    Ok(())
}

/// A string that is not the document which the strategy expects stays as it is.
fn update(text: &mut String, strategy: &Strategy, resolve: &mut Resolve<'_>) -> Result<(), Diagnostic> {
    match (strategy, serde_json::from_str::<Value>(text)) {
        (Strategy::EntireValue {}, _) => *text = resolve(text)?,
        (Strategy::Json(embedded) | Strategy::Yaml(embedded), Ok(mut document)) => {
            replace(&mut document, &embedded.search_rules, resolve)?;
            *text = document.to_string();
        }
        (Strategy::Yaml(embedded), Err(_)) if let Ok(documents) = yaml::parse_json("", text.as_bytes()) => {
            text.clear();
            for (mut document, _) in documents.into_iter().filter(|(document, _)| !document.is_null()) {
                replace(&mut document, &embedded.search_rules, resolve)?;
                text.extend(["---\n", &yaml::to_string(&document)]);
            }
        }
        _ => {}
    }
    Ok(())
}
