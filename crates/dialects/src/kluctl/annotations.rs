//! What the annotations on a rendered object ask for.

use bowline_kluctl::{ConflictAction, ConflictRule, FieldRule, JsonPath};
use bowline_manifest::{Diagnostic, Object};
use regex::Regex;

use super::hooks::Hook;

pub(super) const IS_READY: &str = "kluctl.io/is-ready";
pub(super) const VALIDATE_IGNORE: &str = "kluctl.io/validate-ignore";
pub(super) const SKIP_DELETE: &str = "kluctl.io/skip-delete";
pub(super) const FORCE_MANAGED: &str = "kluctl.io/force-managed";

#[derive(Debug)]
pub(super) struct Directives {
    pub(super) purpose: Purpose,
    pub(super) is_awaited: bool,
    /// The last that matches a field decides.
    pub(super) conflicts: Vec<ConflictRule>,
    pub(super) hides_diff: bool,
    pub(super) ignored_in_diff: FieldRule,
}

#[derive(Debug)]
pub(super) enum Purpose {
    Apply,
    Delete,
    Hook(Hook),
}

impl Directives {
    pub(super) fn read(object: &Object, warnings: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let is_set = |key: &str| switch(object, key).map(|value| value == Some(true));
        // These are read from the live object, when it is too late to say that one is misspelt.
        for key in [IS_READY, VALIDATE_IGNORE, SKIP_DELETE, FORCE_MANAGED] {
            is_set(key)?;
        }
        let mut conflicts = Vec::new();
        for (key, action) in [
            ("kluctl.io/force-apply", ConflictAction::ForceApply),
            ("kluctl.io/ignore-conflicts", ConflictAction::Ignore),
        ] {
            let mut managers = repeated(object, &format!("{key}-manager"), pattern)?;
            managers.extend(is_set(key)?.then(|| pattern("").ok()).flatten());
            let fields = fields(repeated(object, &format!("{key}-field"), path)?, Vec::new());
            if !managers.is_empty() || !fields.field_paths.is_empty() {
                conflicts.push(ConflictRule { fields, managers, action });
            }
        }
        Ok(Self {
            purpose: match is_set("kluctl.io/delete")? {
                true => Purpose::Delete,
                false => Hook::read(object, warnings)?.map_or(Purpose::Apply, Purpose::Hook),
            },
            is_awaited: is_set("kluctl.io/wait-readiness")?,
            conflicts,
            hides_diff: is_set("kluctl.io/ignore-diff")?,
            ignored_in_diff: fields(
                repeated(object, "kluctl.io/ignore-diff-field", path)?,
                repeated(object, "kluctl.io/ignore-diff-field-regex", pattern)?,
            ),
        })
    }
}

/// A boolean as Go spells it; `None` if the annotation is absent.
pub(super) fn switch(object: &Object, key: &str) -> Result<Option<bool>, Diagnostic> {
    match object.annotation(key) {
        None => Ok(None),
        Some("true" | "True" | "TRUE" | "t" | "T" | "1") => Ok(Some(true)),
        Some("false" | "False" | "FALSE" | "f" | "F" | "0") => Ok(Some(false)),
        Some(other) => {
            Err(problem(object, key, format!("{other:?} is not a boolean")).with_hint("write \"true\" or \"false\""))
        }
    }
}

pub(super) fn is_on(object: &Object, key: &str) -> bool {
    switch(object, key) == Ok(Some(true))
}

pub(super) fn problem(object: &Object, key: &str, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{}: the annotation {key}: {cause}", object.id())).at(object.origin().cloned())
}

pub(super) fn all(object: &Object) -> impl Iterator<Item = (&str, &str)> {
    let annotations = object.json()["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

/// The values of `key`, `key-1`, `key-2` and so on.
fn repeated<T>(object: &Object, key: &str, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, Diagnostic> {
    let is_number = |suffix: &str| suffix.strip_prefix('-').is_some_and(|it| it.bytes().all(|it| it.is_ascii_digit()));
    let is_it = |own: &str| own.strip_prefix(key).is_some_and(|suffix| suffix.is_empty() || is_number(suffix));
    let values = all(object).filter(|(own, _)| is_it(own));
    values.map(|(own, value)| parse(value).map_err(|cause| problem(object, own, cause))).collect()
}

fn path(text: &str) -> Result<JsonPath, String> {
    JsonPath::parse(text).map_err(|error| error.to_string())
}

fn pattern(text: &str) -> Result<Regex, String> {
    Regex::new(text).map_err(|error| error.to_string())
}

fn fields(field_paths: Vec<JsonPath>, field_path_regexes: Vec<Regex>) -> FieldRule {
    FieldRule { field_paths, field_path_regexes, group: None, kind: None, namespace: None, name: None }
}
