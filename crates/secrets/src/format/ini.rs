//! INI files: a mapping of sections. A section's comment is its first entry, and a key's comment follows the key.

use super::untyped;
use crate::error::Error;
use crate::tree::{Document, Entry, Value};

/// Holds the keys that come before any header.
const DEFAULT: &str = "DEFAULT";
const LONG_QUOTE: &str = "\"\"\"";

pub(super) fn read(text: &str) -> Result<Document, Error> {
    let mut sections = Vec::new();
    let (mut name, mut start, mut entries) = (DEFAULT, 0, Vec::new());
    let mut comments: Vec<&str> = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() {
            continue;
        } else if line.starts_with(['#', ';']) {
            comments.push(line);
            continue;
        } else if let Some(header) = line.strip_prefix('[') {
            let (next, rest) =
                header.rsplit_once(']').ok_or_else(|| Error::at(number, "the section's name has no ]"))?;
            sections.push(Entry::new(name, start, Value::Map(std::mem::take(&mut entries))));
            (name, start) = (next, number);
            comments.extend(split_comment(rest).1);
        } else {
            let (key, rest) =
                split_key(line).ok_or_else(|| Error::at(number, "the line is no section, key = value or comment"))?;
            let (value, comment) = read_value(rest.trim_start(), &mut lines.by_ref().map(|(line, _)| line))
                .ok_or_else(|| Error::at(number, "the value's quote is never closed"))?;
            entries.push(Entry::new(key, number, Value::text(value)));
            comments.extend(comment);
        }
        let comment = std::mem::take(&mut comments).join("\n");
        if let Some(mark) = comment.chars().next() {
            entries.push(Entry::comment(comment.trim_end().trim_start_matches([mark, ' ']), number, false));
        }
    }
    sections.push(Entry::new(name, start, Value::Map(entries)));
    Ok(sections)
}

fn split_comment(text: &str) -> (&str, Option<&str>) {
    text.find(['#', ';']).map_or((text, None), |at| (&text[..at], Some(&text[at..])))
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = match [LONG_QUOTE, "\"", "`"].into_iter().find(|quote| line.starts_with(quote)) {
        Some(quote) => {
            let (key, rest) = line[quote.len()..].split_once(quote)?;
            (key, rest.split_once(['=', ':'])?.1)
        }
        None => line.split_once(['=', ':'])?,
    };
    Some((key.trim(), rest)).filter(|(key, _)| !key.is_empty())
}

/// The value that starts at `text`, and the comment after it.
fn read_value<'a>(text: &'a str, more: &mut impl Iterator<Item = &'a str>) -> Option<(String, Option<&'a str>)> {
    if let Some(quote) = [LONG_QUOTE, "`"].into_iter().find(|quote| text.starts_with(quote)) {
        let (mut value, mut line) = (String::new(), &text[quote.len()..]);
        loop {
            match line.rsplit_once(quote) {
                Some((last, _)) => return Some((value + last, None)),
                None => value.extend([line, "\n"]),
            }
            line = more.next()?;
        }
    }
    if let Some(first) = text.trim_end().strip_suffix('\\') {
        let mut value = first.to_owned();
        for line in more.map(str::trim) {
            value.push_str(line.strip_suffix('\\').unwrap_or(line));
            if !line.ends_with('\\') {
                break;
            }
        }
        return Some((value, None));
    }
    let (value, comment) = split_comment(text);
    let value = value.trim();
    let unquote = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
    Some((unquote('"').or_else(|| unquote('\'')).unwrap_or(value).into(), comment))
}

pub(super) fn write(documents: &[Document]) -> Result<String, String> {
    let mut written = Vec::new();
    for (index, section) in documents.iter().flatten().filter(|entry| !entry.is_comment()).enumerate() {
        let Value::Map(entries) = &section.value else { return Err(format!("{} is not a section", section.key)) };
        let mut out = String::new();
        write_comment(&mut out, entries.first());
        if index > 0 || !section.key.eq_ignore_ascii_case(DEFAULT) {
            out.extend(["[", &section.key, "]\n"]);
        }
        let keys = || entries.iter().enumerate().filter(|(_, entry)| !entry.is_comment());
        let width = keys().map(|(_, entry)| quote_key(&entry.key).len()).max().unwrap_or(0);
        if width.saturating_mul(entries.len()) > crate::MAX_FILE_BYTES {
            return Err("a section's keys are too long to align".into());
        }
        for (at, entry) in keys() {
            write_comment(&mut out, entries.iter().skip(at + 1).take_while(|next| next.is_comment()).last());
            let (key, value) = (quote_key(&entry.key), quote_value(&String::from_utf8_lossy(&untyped(entry)?)));
            out.extend([&key, &" ".repeat(width - key.len()), " = ", &value, "\n"]);
        }
        written.extend(Some(out).filter(|out| !out.is_empty()));
    }
    Ok(written.join("\n"))
}

fn write_comment(out: &mut String, entry: Option<&Entry>) {
    let Some(Entry { value: Value::Comment { text, .. }, .. }) = entry else { return };
    for line in text.lines() {
        let (mark, rest) = if line.starts_with(['#', ';']) { line.split_at(1) } else { (";", line) };
        out.extend([mark, " ", rest.trim(), "\n"]);
    }
}

fn quote_key(key: &str) -> String {
    let quote = match key {
        _ if key.contains(['"', '=', ':']) => "`",
        _ if key.contains('`') => LONG_QUOTE,
        _ => "",
    };
    [quote, key, quote].concat()
}

fn quote_value(value: &str) -> String {
    let quote = match value {
        _ if value.contains(['\n', '`']) => LONG_QUOTE,
        _ if value.contains(['#', ';']) => "`",
        _ if value.trim() != value => "\"",
        _ => "",
    };
    [quote, value, quote].concat()
}
