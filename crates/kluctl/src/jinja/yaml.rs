//! YAML as PyYAML reads and writes it, to the byte, since projects take digests of it.

use std::sync::LazyLock;

use bowline_manifest::yaml::{self, Data, Node, Rules, Style, Tag, implicit_tag};
use minijinja::value::ValueKind;
use minijinja::{Error, State, Value};
use regex::Regex;

use super::call::{as_float, bind, describe, failure, pairs, reserve, text_of};
use super::collections::{dict, items, list};
use super::json::account_for;
use super::variables::from_json;
use crate::document;

/// A line is folded at the first chance beyond this column.
const WIDTH: usize = 80;
/// A longer key follows a `?`.
const MAX_SIMPLE_KEY: usize = 122;

/// The bare scalars that are not strings in YAML 1.1.
static TYPED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let words = "[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF|[Nn]ull|NULL|~|<<|=|";
    let integer = "[-+]?(0b[01_]+|0[0-7_]*|0x[[:xdigit:]_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)";
    let float =
        r"([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*";
    let unbounded = r"[-+]?\.([Ii]nf|INF)|\.(nan|NaN|NAN)";
    let time = r"([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?";
    Regex::new(&format!(r"(?-u)^({words}|{integer}|{float}|{unbounded}|\d{{4}}-\d\d-\d\d|\d{{4}}-\d\d?-\d\d?{time})$"))
        .ok()
});

fn is_typed(text: &str) -> bool {
    TYPED.as_ref().is_some_and(|typed| typed.is_match(text))
}

pub(super) fn from_yaml(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text] = bind(state, "from_yaml", ["input"], arguments)?;
    let documents = yaml::parse("from_yaml", text.text()?.as_bytes(), Rules::V3);
    match &documents.map_err(|error| failure(error.to_string()))?[..] {
        [] => Ok(().into()),
        [node] => reserve(state, node.weight()).and_then(|()| convert(node)),
        _ => Err(failure("from_yaml is given more than one document")),
    }
}

fn convert(node: &Node) -> Result<Value, Error> {
    match &node.data {
        Data::Sequence(items) => list(items.iter().map(convert).collect::<Result<Vec<_>, _>>()?),
        Data::Mapping(fields) => {
            let entries = fields.iter().map(|field| {
                let key = if field.key_is_string { field.key.as_str().into() } else { bare(&field.key)? };
                Ok((key, convert(&field.value)?))
            });
            dict(entries.collect::<Result<Vec<_>, Error>>()?)
        }
        // The tree does not tell a bare `yes` from one tagged `!!str`, but it does tell a tagged number.
        Data::Scalar(text) if node.style == Style::Plain && node.tag == implicit_tag(text, Rules::V3) => bare(text),
        Data::Scalar(text) if node.tag == Tag::Str => Ok(text.as_str().into()),
        Data::Scalar(_) => from_json(&node.to_json().map_err(|error| failure(error.message))?),
    }
}

/// A date stays a string.
fn bare(text: &str) -> Result<Value, Error> {
    match (implicit_tag(text, Rules::V2), text.parse::<f64>()) {
        (tag, _) if tag == Tag::Str || !is_typed(text) => Ok(text.into()),
        (Tag::Float, Ok(number)) => Ok(number.into()),
        _ => from_json(&document::read("from_yaml", text.as_bytes()).map_err(|error| failure(error.message))?),
    }
}

pub(super) fn to_yaml(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "to_yaml", ["input"], arguments)?;
    let mut writer = Writer::default();
    writer.value(state, value.value()?, 0, Place::Root)?;
    writer.end_line();
    Ok((writer.out + if writer.is_open_ended { "...\n" } else { "" }).into())
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    /// After `-`, `?` or the `:` of a long key.
    Item,
    Key,
    /// After `key:`.
    Member,
}

#[derive(Default)]
struct Writer {
    out: String,
    column: usize,
    /// The document's end is marked, since more text would be taken for part of its last scalar.
    is_open_ended: bool,
}

impl Writer {
    fn put(&mut self, text: &str) {
        self.out += text;
        self.column += text.len();
    }

    fn new_line(&mut self, indent: usize) {
        self.out.extend(["\n", &" ".repeat(indent)]);
        self.column = indent;
    }

    fn end_line(&mut self) {
        if self.column > 0 {
            self.new_line(0);
        }
    }

    /// A collection's entries start at the column `indent`.
    fn value(&mut self, state: &mut State, value: &Value, indent: usize, place: Place) -> Result<(), Error> {
        account_for(state, value, indent / 2)?;
        self.is_open_ended = false;
        let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
        let entries: Vec<_> = match value.kind() {
            ValueKind::Map => pairs(value).into_iter().map(|(key, member)| (Some(key), member)).collect(),
            _ if is_list => items(state, value)?.into_iter().map(|item| (None, item)).collect(),
            _ => Vec::new(),
        };
        if matches!(place, Place::Item) || (place == Place::Member && entries.is_empty()) {
            self.put(" ");
        }
        if entries.is_empty() {
            return self.leaf(value, indent.max(2), place);
        }
        let indent = if is_list && place == Place::Member { indent - 2 } else { indent };
        for (number, (key, member)) in entries.iter().enumerate() {
            if number > 0 || place == Place::Member {
                self.end_line();
                self.put(&" ".repeat(indent));
            }
            let place = self.introduce(state, key.as_ref(), indent)?;
            self.value(state, member, indent + 2, place)?;
        }
        Ok(())
    }

    /// Writes what comes before an entry's value.
    fn introduce(&mut self, state: &mut State, key: Option<&Value>, indent: usize) -> Result<Place, Error> {
        let Some(key) = key else {
            self.put("-");
            return Ok(Place::Item);
        };
        let text = key.to_string();
        let is_simple = !text.is_empty() && text.chars().count() <= MAX_SIMPLE_KEY && !text.contains(is_break);
        if is_simple {
            self.leaf(key, indent, Place::Key)?;
        } else {
            self.put("?");
            self.value(state, key, indent + 2, Place::Item)?;
            self.end_line();
            self.put(&" ".repeat(indent));
        }
        self.put(":");
        Ok(if is_simple { Place::Member } else { Place::Item })
    }

    fn leaf(&mut self, value: &Value, indent: usize, place: Place) -> Result<(), Error> {
        let bare = match value.kind() {
            ValueKind::String => {
                self.string(&value.to_string(), indent, place);
                return Ok(());
            }
            ValueKind::Map => "{}".into(),
            ValueKind::Seq | ValueKind::Iterable if place != Place::Key => "[]".into(),
            ValueKind::None => "null".into(),
            ValueKind::Bool => value.is_true().to_string(),
            ValueKind::Number => match text_of(value) {
                text if as_float(value).is_none() || text.contains('.') => text,
                text => text.replace('e', ".0e").replace("inf", ".inf").replace("nan", ".nan"),
            },
            _ => return Err(failure(format!("{} cannot be written as YAML", describe(value)))),
        };
        self.put(&bare);
        self.is_open_ended = place == Place::Root && value.as_object().is_none();
        Ok(())
    }

    fn string(&mut self, text: &str, indent: usize, place: Place) {
        let fold = (place != Place::Key).then_some(indent);
        let needs_escapes = text.contains(" \n") || text.chars().any(|c| c != '\n' && !(' '..='~').contains(&c));
        let has_lines = text.strip_suffix('\n').unwrap_or(text).contains('\n');
        if needs_escapes || (has_lines && text.ends_with(' ')) {
            self.double_quoted(text, fold);
        } else if has_lines {
            self.literal(text, indent);
        } else if can_be_bare(text) {
            self.words(text, fold);
            self.is_open_ended = place == Place::Root;
        } else {
            self.put("'");
            self.words(&text.trim_end_matches('\n').replace('\'', "''"), fold);
            if text.ends_with('\n') {
                self.new_line(0);
                self.new_line(indent);
            }
            self.put("'");
        }
    }

    /// A line may be folded at a space that stands alone between two words.
    fn words(&mut self, text: &str, fold: Option<usize>) {
        let words: Vec<_> = text.split(' ').collect();
        self.put(words[0]);
        for pair in words.windows(2) {
            match fold {
                Some(indent) if self.column > WIDTH && !pair.contains(&"") => self.new_line(indent),
                _ => self.put(" "),
            }
            self.put(pair[1]);
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.is_open_ended = text.ends_with("\n\n");
        let body = text.strip_suffix('\n');
        let chomping = if self.is_open_ended { "+" } else { body.map_or("-", |_| "") };
        self.put(&["|", if text.starts_with([' ', '\n']) { "2" } else { "" }, chomping].concat());
        for line in body.unwrap_or(text).split('\n') {
            self.new_line(if line.is_empty() { 0 } else { indent });
            self.put(line);
        }
        self.new_line(0);
    }

    /// A line may be folded before a space or after an escape, except at the first and the last character.
    fn double_quoted(&mut self, text: &str, fold: Option<usize>) {
        self.put("\"");
        let characters: Vec<char> = text.chars().collect();
        let mut after_escape = false;
        for (at, &character) in characters.iter().enumerate() {
            let escape = escape(character);
            escape.iter().for_each(|escape| self.put(escape));
            let next = at + usize::from(escape.is_some());
            let is_chance =
                (character == ' ' || escape.is_some() || after_escape) && at > 0 && at + 1 < characters.len();
            if let Some(indent) = fold.filter(|_| is_chance && self.column > WIDTH + (next - at)) {
                self.put("\\");
                self.new_line(indent);
                self.put(if characters.get(next) == Some(&' ') { "\\" } else { "" });
            }
            after_escape = escape.is_some();
            if !after_escape {
                self.put(character.encode_utf8(&mut [0; 4]));
            }
        }
        self.put("\"");
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// For a string of printable ASCII. Kluctl quotes one of digits, even where YAML would not take it for a number.
fn can_be_bare(text: &str) -> bool {
    let padded = format!("{text} ");
    !(is_typed(text)
        || text.bytes().all(|byte| byte.is_ascii_digit())
        || text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || text.ends_with([' ', '\n'])
        || ["---", "...", "- ", "? "].iter().any(|start| padded.starts_with(start))
        || padded.contains(": ")
        || text.contains(" #"))
}

fn escape(character: char) -> Option<String> {
    let named = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\N_LP".chars());
    let name = named.into_iter().find(|(named, _)| *named == character).map(|(_, name)| format!("\\{name}"));
    name.or_else(|| match character as u32 {
        0x20..0x7f => None,
        code @ ..0x100 => Some(format!("\\x{code:02X}")),
        code @ ..0x10000 => Some(format!("\\u{code:04X}")),
        code => Some(format!("\\U{code:08X}")),
    })
}
