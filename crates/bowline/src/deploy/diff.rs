//! Two states of an object, as lines that a person can compare.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};
use bowline_manifest::{Object, yaml};
use bowline_plan::apply::content;
use bowline_plan::marks;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

/// A copy of the whole object, its secrets included.
const COPIES: [&str; 2] = ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"];

/// The two states without status, what the server maintains and Bowline's marks. A Secret's values are masked, in a way
/// that still shows which of them differ.
pub(crate) fn for_display(before: Option<&Object>, after: Option<&Object>) -> [Option<Value>; 2] {
    let is_secret = before.or(after).is_some_and(|object| object.id().is("", "Secret"));
    let mut states = [before, after].map(|object| object.map(without_bookkeeping));
    for section in ["data", "stringData"].into_iter().filter(|_| is_secret) {
        let originals = states.clone().map(|state| state.unwrap_or_default()[section].take());
        for (index, state) in states.iter_mut().enumerate() {
            let Some(values) = state.as_mut().and_then(|state| state.get_mut(section)) else { continue };
            let Some(values) = values.as_object_mut() else {
                *values = "*****".into();
                continue;
            };
            for (key, value) in values {
                let has_changed = originals[1 - index].get(key).is_some_and(|other| other != value);
                *value = if has_changed { ["***** (before)", "***** (after)"][index] } else { "*****" }.into();
            }
        }
    }
    states
}

pub(crate) fn without_bookkeeping(object: &Object) -> Value {
    let mut json = content(object);
    if let Some(metadata) = json["metadata"].as_object_mut() {
        let is_hidden = |key: &str| key == marks::MANAGED || key == marks::OWNER || COPIES.contains(&key);
        for section in ["labels", "annotations"] {
            let entries = metadata.get_mut(section).and_then(Value::as_object_mut);
            let is_empty = entries.is_some_and(|entries| {
                entries.retain(|key, _| !is_hidden(key));
                entries.is_empty()
            });
            if is_empty {
                metadata.remove(section);
            }
        }
    }
    json
}

/// A unified diff of the YAML, with `context` lines around each change; empty if there is none. Print it through
/// `output::print_styled`.
pub(crate) fn diff(before: Option<&Value>, after: Option<&Value>, context: usize) -> String {
    let [before, after] = [before, after].map(|state| state.map(yaml::to_string).unwrap_or_default());
    let lines = TextDiff::from_lines(&before, &after);
    let mut text = String::new();
    for (index, group) in lines.grouped_ops(context.min(usize::MAX / 4)).iter().enumerate() {
        text.push_str(if index > 0 { "  ...\n" } else { "" });
        for change in group.iter().flat_map(|operation| lines.iter_changes(operation)) {
            let (sign, colour) = match change.tag() {
                ChangeTag::Delete => ('-', Some(AnsiColor::Red.into())),
                ChangeTag::Insert => ('+', Some(AnsiColor::Green.into())),
                ChangeTag::Equal => (' ', None),
            };
            let style = Style::new().fg_color(colour);
            let _ = writeln!(text, "{style}{sign} {}{style:#}", change.value().trim_end_matches('\n'));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_shows_which_keys_change_and_no_value() {
        let secret = |data: Value| {
            let metadata = json!({"name": "s", "annotations": {COPIES[0]: data.to_string()}});
            Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})).unwrap()
        };
        let old = secret(json!({"same": "one", "edited": "two", "gone": "three"}));
        let [before, after] = for_display(Some(&old), Some(&secret(json!({"same": "one", "edited": "four"}))));
        let text = anstream::adapter::strip_str(&diff(before.as_ref(), after.as_ref(), 1)).to_string();
        let expected = "  data:\n-   edited: '***** (before)'\n-   gone: '*****'\n+   edited: '***** (after)'\n    same: '*****'\n";
        assert_eq!(text, expected);
    }
}
