//! Editing a JSON or YAML document that a string field holds, and printing it again as kustomize does.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::{self, Data, Node, Rules, Style, Tag, implicit_tag};
use serde_json::Value;

use super::go_json;
use crate::Result;

pub(super) fn edit(text: &str, change: impl FnOnce(&mut Node) -> Result<()>) -> Result<String> {
    let unreadable = |cause: &str| Diagnostic::new(format!("the path goes on inside a string, but {cause}"));
    let documents = yaml::parse("", text.as_bytes(), Rules::V3).map_err(|error| unreadable(&error.message))?;
    let mut document = documents.into_iter().next().ok_or_else(|| unreadable("that is empty"))?;
    let is_json = text.trim_start().starts_with(['{', '[']);
    if !is_json && !document.is_scalar() && has_markup(text, &document) {
        let error = Diagnostic::new(
            "replacing inside embedded YAML that has comments, anchors, tags or > scalars is not supported",
        );
        return Err(error.with_hint("remove those, or replace the whole string"));
    }
    change(&mut document)?;
    let json = document.to_json().map_err(|error| unreadable(&error.message))?;
    if is_json {
        return Ok(go_json(&if text.contains('\n') && text.contains("  ") {
            format!("{json:#}")
        } else {
            json.to_string()
        }));
    }
    let mut out = String::new();
    write_block(&mut out, &document, 0);
    Ok(out.trim().into())
}

/// Whether the text has anything that the tree does not hold, and that printing the tree would therefore lose.
fn has_markup(text: &str, document: &Node) -> bool {
    fn marks(text: &str) -> usize {
        text.matches(['#', '&', '!']).count()
    }
    fn held(node: &Node) -> Option<usize> {
        let items: Option<usize> = node.items().iter().map(held).sum();
        let fields: Option<usize> =
            node.fields().iter().map(|field| Some(marks(&field.key) + held(&field.value)?)).sum();
        (node.style != Style::Folded).then_some(marks(node.text()) + items? + fields?)
    }
    held(document) != Some(marks(text))
}

/// A null that is written as nothing at all.
fn is_blank(node: &Node) -> bool {
    node.is_scalar() && node.text().is_empty() && node.tag != Tag::Str && !node.style.is_quoted()
}

fn is_inline(node: &Node) -> bool {
    node.is_scalar() || node.is_empty() || node.style == Style::Flow
}

/// Writes from the current column on, in the order and the styles of the source.
fn write_block(out: &mut String, node: &Node, indent: usize) {
    let start_line = |out: &mut String, indent: usize| {
        out.extend((!out.ends_with('\n')).then_some('\n'));
        out.extend(std::iter::repeat_n(' ', indent));
    };
    if is_inline(node) {
        return write_inline(out, node, Some(indent));
    }
    for (index, item) in node.items().iter().enumerate() {
        if index > 0 {
            start_line(out, indent);
        }
        out.push_str(if is_blank(item) { "-" } else { "- " });
        write_block(out, item, indent + 2);
    }
    for (index, field) in node.fields().iter().enumerate() {
        if index > 0 {
            start_line(out, indent);
        }
        write_inline(out, &Node::string(field.key.clone()), None);
        out.push(':');
        let inner = if field.value.is_sequence() { indent } else { indent + 2 };
        if !is_inline(&field.value) {
            start_line(out, inner);
        } else if !is_blank(&field.value) {
            out.push(' ');
        }
        write_block(out, &field.value, inner);
    }
}

/// `indent` is `None` inside brackets and in keys.
fn write_inline(out: &mut String, node: &Node, indent: Option<usize>) {
    let Data::Scalar(text) = &node.data else {
        out.push(if node.is_mapping() { '{' } else { '[' });
        let entries =
            node.items().iter().map(|item| (None, item)).chain(node.fields().iter().map(|f| (Some(&f.key), &f.value)));
        for (index, (key, value)) in entries.enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            if let Some(key) = key {
                write_inline(out, &Node::string(key.clone()), None);
                out.push_str(": ");
            }
            write_inline(out, value, None);
        }
        return out.push(if node.is_mapping() { '}' } else { ']' });
    };
    let needed = Style::for_string(text);
    let ambiguous = node.tag == Tag::Str && implicit_tag(text, Rules::V3) != Tag::Str;
    match (node.style, indent) {
        (Style::Plain | Style::Literal, Some(indent)) if needed == Style::Literal => {
            let block = yaml::to_string(&Value::from(text.as_str()));
            out.push_str(&block.replace("\n  ", &format!("\n{}", " ".repeat(indent))));
        }
        (Style::Literal, Some(indent)) if !text.contains('\n') => out.extend(["|-\n", &" ".repeat(indent), text]),
        _ if node.style == Style::DoubleQuoted
            || text.contains(char::is_control)
            || (ambiguous && node.style == Style::Plain) =>
        {
            out.push_str(&Value::from(text.as_str()).to_string());
        }
        _ if node.style == Style::SingleQuoted
            || needed == Style::SingleQuoted
            || (indent.is_none() && (text.is_empty() || text.contains([',', '?', ':', '[', ']', '{', '}']))) =>
        {
            out.extend(["'", &text.replace('\'', "''"), "'"]);
        }
        _ => out.push_str(text),
    }
}
