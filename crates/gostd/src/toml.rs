//! TOML, laid out as Go's `BurntSushi/toml` writes it.

use std::collections::BTreeMap;

pub enum Value {
    Nil,
    /// A number or a Boolean, as it is written. The library's versions differ on floats.
    Bare(String),
    String(String),
    Array(Vec<Value>),
    Table(BTreeMap<String, Value>),
}

type Result<T> = std::result::Result<T, &'static str>;

const NIL_ELEMENT: &str = "toml: cannot encode array with nil element";

/// `indent` is in spaces. Every heading repeats its path, so a small value can be more than `max_bytes` of text.
pub fn encode(value: &Value, indent: usize, max_bytes: usize) -> Result<String> {
    let mut writer = Writer { out: String::new(), path: Vec::new(), indent, max_bytes };
    match value {
        Value::Nil => Ok(String::new()),
        Value::Table(table) => writer.table(table).map(|()| writer.out),
        _ if has_heading(value)? => Err("toml: top-level values must be Go maps or structs"),
        _ => inline(value),
    }
}

/// Whether it is a table, or an array of nothing but tables.
fn has_heading(value: &Value) -> Result<bool> {
    match value {
        Value::Array(items) if items.iter().any(|item| matches!(item, Value::Nil)) => Err(NIL_ELEMENT),
        Value::Array(items) => Ok(!items.is_empty() && items.iter().all(|item| matches!(item, Value::Table(_)))),
        _ => Ok(matches!(value, Value::Table(_))),
    }
}

/// The entries that have no heading, then those that do.
fn ordered(table: &BTreeMap<String, Value>) -> Result<Vec<(String, &Value, bool)>> {
    let entries = table.iter().map(|(key, value)| Ok((key_text(key), value, has_heading(value)?)));
    let mut entries = entries.collect::<Result<Vec<_>>>()?;
    entries.sort_by_key(|&(_, _, has_heading)| has_heading);
    Ok(entries)
}

struct Writer {
    out: String,
    /// The keys of the open tables.
    path: Vec<String>,
    indent: usize,
    max_bytes: usize,
}

impl Writer {
    fn table(&mut self, table: &BTreeMap<String, Value>) -> Result<()> {
        let indent = " ".repeat(self.indent * self.path.len());
        for (key, value, has_heading) in ordered(table)? {
            self.path.push(key.clone());
            match value {
                Value::Nil => {}
                Value::Table(_) => self.section(&indent, ["[", "]"], self.path.len() == 1, value)?,
                Value::Array(items) if has_heading => {
                    items.iter().try_for_each(|item| self.section(&indent, ["[[", "]]"], true, item))?;
                }
                _ => self.write(&[&indent, &key, " = ", &inline(value)?, "\n"])?,
            }
            self.path.pop();
        }
        Ok(())
    }

    fn section(&mut self, indent: &str, [open, close]: [&str; 2], is_set_apart: bool, value: &Value) -> Result<()> {
        let gap = if is_set_apart && !self.out.is_empty() { "\n" } else { "" };
        self.write(&[gap, indent, open, &self.path.join("."), close, "\n"])?;
        if let Value::Table(table) = value { self.table(table) } else { Ok(()) }
    }

    fn write(&mut self, pieces: &[&str]) -> Result<()> {
        self.out.extend(pieces.iter().copied());
        if self.out.len() > self.max_bytes { Err("toml: the text is too large") } else { Ok(()) }
    }
}

fn inline(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Nil => return Err(NIL_ELEMENT),
        Value::Bare(text) => text.clone(),
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>>>()?.join(", ")),
        Value::Table(table) => {
            let (mut text, entries) = (String::from("{"), ordered(table)?);
            for (index, (key, value, _)) in
                entries.iter().enumerate().filter(|(_, entry)| !matches!(entry.1, Value::Nil))
            {
                text.extend([key.as_str(), " = ", &inline(value)?, if index + 1 < entries.len() { ", " } else { "" }]);
            }
            text + "}"
        }
    })
}

fn key_text(key: &str) -> String {
    let is_bare = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { key.into() } else { quoted(key) }
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match "\"\\\x08\t\n\x0c\r".chars().zip("\"\\btnfr".chars()).find(|&(raw, _)| raw == c) {
            Some((_, name)) => out.extend(['\\', name]),
            None if c.is_ascii_control() => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            None => out.push(c),
        }
    }
    out + "\""
}
