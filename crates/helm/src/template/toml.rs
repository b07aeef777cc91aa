//! Template values to and from TOML, laid out as Go's `BurntSushi/toml` does it.

use bowline_gotemplate::{Element, Engine, List, Map, Str, Type, Value, format_float};

use super::formats::{Shape, Written};

static TABLES: Type = Type { element: Element::Other, ..Type::named("[]map[string]interface {}") };

pub(super) fn from_toml(text: &Str) -> Value {
    match text.to_str().parse::<toml::Table>() {
        Ok(table) => convert(toml::Value::Table(table)),
        Err(error) => Shape::Map.failure(format!("toml: {}", error.message())),
    }
}

fn convert(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => Value::Int64(integer),
        toml::Value::Float(float) => float.into(),
        toml::Value::Boolean(boolean) => boolean.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) if !items.is_empty() && items.iter().all(toml::Value::is_table) => {
            List::typed(&TABLES, items.into_iter().map(convert).collect()).into()
        }
        toml::Value::Array(items) => items.into_iter().map(convert).collect::<List>().into(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key.into(), convert(value))).collect::<Map>().into()
        }
    }
}

pub(super) fn to_toml(engine: &mut Engine<'_>, value: &Value) -> Written {
    if matches!(value, Value::Nil) {
        return Err(bowline_gotemplate::Error::new("the value is nil"));
    }
    engine.measure(value)?;
    let mut writer = Writer { out: String::new(), path: Vec::new() };
    let written = match value.marshaled() {
        Value::Nil => Ok(()),
        Value::Map(map) => writer.table(&map),
        Value::List(items) if is_tables(&items) == Ok(true) => Err("toml: top-level values must be Go maps or structs"),
        other => inline(&other).map(|text| writer.out = text),
    };
    Ok(written.map(|()| writer.out).map_err(String::from))
}

type Result<T> = std::result::Result<T, &'static str>;

fn is_tables(items: &List) -> Result<bool> {
    if items.iter().any(|item| matches!(item.marshaled(), Value::Nil)) {
        return Err("toml: cannot encode array with nil element");
    }
    Ok(!items.is_empty() && items.iter().all(|item| item.marshaled().as_map().is_some()))
}

/// The entries that are not tables, then those that are.
fn ordered(map: &Map) -> Result<Vec<(String, Value, bool)>> {
    let mut entries = Vec::new();
    for (key, value) in map.entries().iter() {
        let value = value.marshaled();
        let is_table = value.as_list().map_or(Ok(value.as_map().is_some()), is_tables)?;
        entries.push((key_text(&key.to_str()), value, is_table));
    }
    entries.sort_by_key(|&(_, _, is_table)| is_table);
    Ok(entries)
}

struct Writer {
    out: String,
    /// The keys of the open tables.
    path: Vec<String>,
}

impl Writer {
    fn table(&mut self, map: &Map) -> Result<()> {
        for (key, value, is_table) in ordered(map)? {
            let indent = "  ".repeat(self.path.len());
            self.path.push(key.clone());
            match &value {
                Value::Nil => {}
                Value::Map(inner) => self.section(&indent, ["[", "]"], self.path.len() == 1, inner)?,
                Value::List(items) if is_table => {
                    for inner in items.iter().filter_map(|item| item.marshaled().as_map().cloned()) {
                        self.section(&indent, ["[[", "]]"], true, &inner)?;
                    }
                }
                _ => self.out.extend([indent.as_str(), &key, " = ", &inline(&value)?, "\n"]),
            }
            self.path.pop();
        }
        Ok(())
    }

    fn section(&mut self, indent: &str, [open, close]: [&str; 2], is_set_apart: bool, map: &Map) -> Result<()> {
        if is_set_apart && !self.out.is_empty() {
            self.out.push('\n');
        }
        self.out.extend([indent, open, &self.path.join("."), close, "\n"]);
        self.table(map)
    }
}

fn inline(value: &Value) -> Result<String> {
    Ok(match value.marshaled() {
        Value::Bool(boolean) => boolean.to_string(),
        Value::Int(integer) | Value::Int64(integer) | Value::Integer(integer, _) => integer.to_string(),
        Value::Float(float) => float_text(float),
        Value::String(text) => quoted(&text.to_str()),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>>>()?.join(", ")),
        Value::Map(map) => {
            let (mut text, entries) = (String::from("{"), ordered(&map)?);
            for (index, (key, value, _)) in
                entries.iter().enumerate().filter(|(_, entry)| !matches!(entry.1, Value::Nil))
            {
                text.extend([key.as_str(), " = ", &inline(value)?, if index + 1 < entries.len() { ", " } else { "" }]);
            }
            text + "}"
        }
        _ => return Err("toml: cannot encode array with nil element"),
    })
}

fn float_text(float: f64) -> String {
    if !float.is_finite() {
        return float.to_string().to_lowercase();
    }
    let text = format_float(float);
    if text.contains(['.', 'e']) { text } else { text + ".0" }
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
