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

/// The object without status, what the server maintains and Bowline's marks.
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
