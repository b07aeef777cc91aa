//! The changes that a deploy makes to one object, less those that the project does not want to hear of.

use std::collections::BTreeSet;

use bowline_kluctl::{FieldPath, FieldRule, Key};
use bowline_manifest::{Object, yaml};
use bowline_plan::apply::content;
use bowline_plan::{Redactor, marks};
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use super::deployment::Member;

const MASK: &str = "*****";
/// Bookkeeping, which says nothing of what the project changes.
const NOISE: [&str; 5] = [
    marks::MANAGED,
    marks::OWNER,
    "kubectl.kubernetes.io/last-applied-configuration",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiffOptions {
    pub ignore_tags: bool,
    pub ignore_labels: bool,
    pub ignore_annotations: bool,
    pub ignore_kluctl_metadata: bool,
    pub reveals_secrets: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldChange {
    #[serde(rename = "type")]
    pub kind: ChangeKind,
    pub json_path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_value: Option<Value>,
    pub unified_diff: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Insert,
    Delete,
    Update,
}

pub(super) struct Differ<'a> {
    pub(super) member: &'a Member,
    pub(super) options: DiffOptions,
    pub(super) secrets: &'a Redactor,
}

impl Differ<'_> {
    pub(super) fn changes(&self, before: &Object, after: &Object) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        if !self.member.directives.hides_diff {
            let [before, after] = [before, after].map(|object| self.comparable(object));
            self.compare(Some(&before), Some(&after), &mut FieldPath(Vec::new()), &mut changes);
        }
        changes
    }

    fn comparable(&self, object: &Object) -> Value {
        let (mut json, options) = (content(object), self.options);
        let is_tag = |key: &str| key.starts_with("kluctl.io/tag-");
        let is_kluctls =
            |key: &str| is_tag(key) || ["kluctl.io/discriminator", "kluctl.io/deployment-item-dir"].contains(&key);
        for (field, is_ignored) in [("labels", options.ignore_labels), ("annotations", options.ignore_annotations)] {
            let mut entries = json["metadata"][field].as_object().filter(|_| !is_ignored).cloned().unwrap_or_default();
            entries.retain(|key, _| {
                !(NOISE.contains(&key.as_str())
                    || (options.ignore_tags && is_tag(key))
                    || (options.ignore_kluctl_metadata && is_kluctls(key)))
            });
            json["metadata"][field] = entries.into();
        }
        for pointer in ["/spec/template/metadata/labels", "/spec/selector/matchLabels"] {
            let labels = json.pointer_mut(pointer).and_then(Value::as_object_mut);
            labels.into_iter().for_each(|labels| labels.retain(|key, _| !NOISE.contains(&key.as_str())));
        }
        let containers = json.pointer_mut("/spec/template/spec/containers").and_then(Value::as_array_mut);
        containers.into_iter().flatten().filter_map(|it| it.get_mut("env")).for_each(key_by_name);

        let rules = self.member.rules.ignored_in_diff.iter().chain([&self.member.directives.ignored_in_diff]);
        let rules: Vec<_> = rules.filter(|rule| rule.applies_to(self.member.id())).collect();
        let located = rules.iter().flat_map(|rule| &rule.field_paths).flat_map(|path| path.locate(&json));
        let located = located.map(|field| field.pointer()).collect();
        remove_ignored(&mut json, &mut FieldPath(Vec::new()), &located, &rules);
        json
    }

    fn compare(&self, old: Option<&Value>, new: Option<&Value>, path: &mut FieldPath, changes: &mut Vec<FieldChange>) {
        let mut descend = |key: Key, old: Option<&Value>, new: Option<&Value>| {
            path.0.push(key);
            self.compare(old, new, path, changes);
            path.0.pop();
        };
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                    descend(Key::Field(key.clone()), old.get(key), new.get(key));
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
                old.iter()
                    .zip(new)
                    .enumerate()
                    .for_each(|(at, (old, new))| descend(Key::Index(at), Some(old), Some(new)));
            }
            _ => changes.push(self.change(path, old, new)),
        }
    }

    fn change(&self, path: &FieldPath, old: Option<&Value>, new: Option<&Value>) -> FieldChange {
        let is_data = matches!(path.0.first(), Some(Key::Field(field)) if field == "data" || field == "stringData");
        let is_secret = is_data && self.member.id().is("", "Secret");
        let [old_value, new_value] = [old, new].map(|value| value.map(|value| self.masked(value, is_secret)));
        let kind = match (old, new) {
            (None, _) => ChangeKind::Insert,
            (_, None) => ChangeKind::Delete,
            _ => ChangeKind::Update,
        };
        let unified_diff = match old_value == new_value {
            true => format!("-{MASK} (before)\n+{MASK} (after)"),
            false => unified(old_value.as_ref(), new_value.as_ref()),
        };
        FieldChange { kind, json_path: path.to_string(), old_value, new_value, unified_diff }
    }

    fn masked(&self, value: &Value, is_secret: bool) -> Value {
        match value {
            _ if self.options.reveals_secrets => value.clone(),
            Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), self.masked(it, is_secret))).collect(),
            Value::Array(items) => items.iter().map(|it| self.masked(it, is_secret)).collect(),
            _ if is_secret => MASK.into(),
            Value::String(text) => self.secrets.redact(text).into(),
            Value::Number(number) if self.secrets.redact(&number.to_string()).contains(MASK) => MASK.into(),
            other => other.clone(),
        }
    }
}

/// So that a variable that is added is one change, and `ignoreForDiff` can name one as `env.NAME`.
fn key_by_name(list: &mut Value) {
    let entries = list.as_array().into_iter().flatten().map(|it| Some((it["name"].as_str()?.to_owned(), it.clone())));
    if let Some(entries) = entries.collect::<Option<serde_json::Map<_, _>>>().filter(|it| !it.is_empty()) {
        *list = entries.into();
    }
}

fn remove_ignored(value: &mut Value, path: &mut FieldPath, located: &BTreeSet<String>, rules: &[&FieldRule]) {
    let patterns = || rules.iter().flat_map(|rule| &rule.field_path_regexes);
    if located.is_empty() && patterns().next().is_none() {
        return;
    }
    let mut stays = |key: Key, child: &mut Value| {
        path.0.push(key);
        let spelling = path.to_string();
        let is_ignored = located.contains(&path.pointer()) || patterns().any(|pattern| pattern.is_match(&spelling));
        remove_ignored(child, path, located, rules);
        path.0.pop();
        !is_ignored
    };
    match value {
        Value::Object(fields) => fields.retain(|key, child| stays(Key::Field(key.clone()), child)),
        Value::Array(items) => {
            let mut indices = 0..;
            items.retain_mut(|child| stays(Key::Index(indices.next().unwrap_or_default()), child));
        }
        _ => {}
    }
}

fn unified(old: Option<&Value>, new: Option<&Value>) -> String {
    // Between values of two types, the quotes may be all that differs.
    let is_text = old.into_iter().chain(new).all(Value::is_string);
    let [old, new] = [old, new].map(|value| match value {
        None => String::new(),
        Some(Value::String(text)) if is_text => format!("{text}\n"),
        Some(value) => yaml::to_string(value),
    });
    let diff = TextDiff::from_lines(&old, &new);
    let hunks = diff.grouped_ops(3).into_iter().map(|hunk| {
        let lines = hunk.iter().flat_map(|op| diff.iter_changes(op));
        lines.map(|line| format!("{}{}", line.tag(), line.value())).collect::<String>()
    });
    hunks.collect::<Vec<_>>().join("...\n").trim_end_matches('\n').to_owned()
}
