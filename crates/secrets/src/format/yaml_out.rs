//! Writing YAML as SOPS does: four columns a level, keys in order, no folding, and comments kept.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::Style;

use super::float;
use crate::tree::{Document, Entry, Value};

const STEP: usize = 4;
/// Longer keys are written after `?`.
const MAX_SIMPLE_KEY: usize = 128;
const BASE64_WIDTH: usize = 70;

pub(super) fn write(documents: &[Document]) -> String {
    let write_one = |document: &Document| {
        let mut writer = Writer::default();
        writer.collection(document, true, 0);
        if !has_values(document) {
            writer.start_line(0);
            writer.out.push_str("{}");
        }
        writer.end_line();
        writer.out
    };
    documents.iter().map(write_one).collect::<Vec<_>>().join("---\n")
}

fn has_values(entries: &[Entry]) -> bool {
    !entries.iter().all(Entry::is_comment)
}

#[derive(Default)]
struct Writer {
    out: String,
    /// The line holds only the `- ` or `: ` after which a collection starts.
    is_at_indicator: bool,
    /// The indent of a comment that has just closed a collection. A blank line parts it from a line at the same indent.
    foot: Option<usize>,
}

impl Writer {
    fn end_line(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with('\n') {
            self.out.push('\n');
        }
    }

    fn start_line(&mut self, indent: usize) {
        if std::mem::take(&mut self.is_at_indicator) {
            return;
        }
        self.end_line();
        if self.foot.take() == Some(indent) {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
    }

    fn comments<'a>(&mut self, comments: impl IntoIterator<Item = &'a str>, indent: usize) {
        for line in comments.into_iter().flat_map(|comment| comment.split('\n')) {
            self.start_line(indent);
            self.out.extend(["#", line]);
        }
    }

    fn collection(&mut self, entries: &[Entry], has_keys: bool, indent: usize) {
        let (mut above, mut inline) = (Vec::new(), Vec::new());
        for entry in entries {
            match &entry.value {
                Value::Comment { text, is_inline } => {
                    if *is_inline { &mut inline } else { &mut above }.push(text.as_str())
                }
                value => {
                    let mut inner = match value {
                        Value::Map(inner) | Value::List(inner) => inner.as_slice(),
                        _ => &[],
                    };
                    // The comments with which an item starts go above its dash.
                    while let [Entry { value: Value::Comment { text, is_inline: false }, .. }, rest @ ..] = inner
                        && !has_keys
                    {
                        above.push(text);
                        inner = rest;
                    }
                    self.comments(above.drain(..), indent);
                    self.start_line(indent);
                    let is_compact = if has_keys { self.key(&entry.key, indent) } else { self.dash() };
                    let inner_indent = if has_keys { (indent / STEP + 1) * STEP } else { indent + 2 };
                    self.value(value, inner, is_compact, inner_indent, &std::mem::take(&mut inline));
                }
            }
        }
        above.append(&mut inline);
        if !above.is_empty() {
            self.comments(above, indent);
            self.foot = has_values(entries).then_some(indent);
        }
    }

    fn dash(&mut self) -> bool {
        self.out.push('-');
        true
    }

    /// Returns whether a collection may start on the same line.
    fn key(&mut self, key: &str, indent: usize) -> bool {
        let is_long = key.len() > MAX_SIMPLE_KEY || key.contains('\n');
        if is_long {
            self.out.push_str("? ");
        }
        self.string(key, (indent / STEP + 1) * STEP, &[]);
        if is_long {
            self.start_line(indent);
        }
        self.out.push(':');
        is_long
    }

    /// `inner` is what is left to write of a collection's entries.
    fn value(&mut self, value: &Value, inner: &[Entry], is_compact: bool, indent: usize, comments: &[&str]) {
        let has_keys = matches!(value, Value::Map(_));
        if has_values(inner) {
            if is_compact {
                let column = self.out.len() - self.out.rfind('\n').map_or(0, |at| at + 1);
                self.out.extend(std::iter::repeat_n(' ', indent.saturating_sub(column)));
                self.is_at_indicator = true;
            }
            return self.collection(inner, has_keys, indent);
        }
        self.out.push(' ');
        let text = match value {
            Value::Text(bytes) => {
                return match std::str::from_utf8(bytes) {
                    Ok(text) => self.string(text, indent, comments),
                    Err(_) => self.binary(bytes, indent, comments),
                };
            }
            Value::Map(_) => "{}".into(),
            Value::List(_) => "[]".into(),
            Value::Int(int) => int.to_string(),
            Value::Float(value) if value.is_finite() => float(*value, -4..6),
            Value::Float(value) => value.to_string().replace("inf", ".inf").replace("NaN", ".nan"),
            Value::Bool(boolean) => boolean.to_string(),
            Value::Time(text) => text.clone(),
            Value::Null | Value::Comment { .. } => "null".into(),
        };
        self.put(&text, comments);
        self.collection(inner, has_keys, indent.saturating_sub(STEP));
    }

    fn put(&mut self, text: &str, comments: &[&str]) {
        self.out.push_str(text);
        comments.iter().flat_map(|comment| comment.split('\n')).for_each(|line| self.out.extend([" #", line]));
    }

    fn binary(&mut self, bytes: &[u8], indent: usize, comments: &[&str]) {
        self.out.push_str("!!binary ");
        let text = STANDARD.encode(bytes);
        if text.len() < BASE64_WIDTH {
            return self.put(&text, comments);
        }
        let lines: String =
            text.as_bytes().chunks(BASE64_WIDTH).map(|line| String::from_utf8_lossy(line) + "\n").collect();
        self.literal(&lines, indent, comments);
    }

    fn string(&mut self, text: &str, indent: usize, comments: &[&str]) {
        // A tab is allowed in a block, and nowhere else outside double quotes.
        if Style::for_string(&text.replace('\t', "x")) == Style::Literal {
            return self.literal(text, indent, comments);
        }
        match Style::for_string(text) {
            Style::Plain if text == "<<" => self.put("!!merge <<", comments),
            Style::Plain => self.put(text, comments),
            Style::SingleQuoted => self.put(&format!("'{}'", text.replace('\'', "''")), comments),
            _ => self.put(&format!("\"{}\"", text.chars().map(escape).collect::<String>()), comments),
        }
    }

    fn literal(&mut self, text: &str, indent: usize, comments: &[&str]) {
        let hint = if text.starts_with([' ', '\n']) { STEP.to_string() } else { String::new() };
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        self.put(&format!("|{hint}{chomping}"), comments);
        self.out.push('\n');
        for line in text.split_inclusive('\n') {
            self.out.extend(std::iter::repeat_n(' ', if line == "\n" { 0 } else { indent }));
            self.out.push_str(line);
        }
    }
}

fn escape(c: char) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    match (NAMED.chars().zip("0abtnvfre\"\\NLP".chars()).find(|(raw, _)| *raw == c), u32::from(c)) {
        (Some((_, name)), _) => format!("\\{name}"),
        (None, code @ (..0x20 | 0x7f..0xa0)) => format!("\\x{code:02X}"),
        (None, code @ (0xfeff | 0xfffe | 0xffff)) => format!("\\u{code:04X}"),
        (None, code @ 0x10000..) => format!("\\U{code:08X}"),
        (None, _) => c.into(),
    }
}
