//! JSON values to YAML text, byte for byte as `sigs.k8s.io/yaml` writes them.

use std::fmt::Write as _;

use serde_json::{Map, Number, Value};

use super::{Rules, Style, Tag, implicit_tag, scalar, sort, timestamp};

/// A line that has passed this column is folded at its next space.
const WIDTH: usize = 80;
/// Longer keys are written after `?`.
const MAX_SIMPLE_KEY: usize = 128;

/// One document, with no `---`.
pub fn to_string(value: &Value) -> String {
    let mut out = String::new();
    write_document(&mut out, value);
    out
}

/// Appends what [`to_string`] returns.
pub fn write_document(out: &mut String, value: &Value) {
    write(out, value, Rules::V2);
}

/// One document as `yaml.v3` writes it with an indent of two: lists are indented, long lines are not folded, and a
/// whole float stays a float.
pub fn to_string_v3(value: &Value) -> String {
    let mut out = String::new();
    write(&mut out, value, Rules::V3);
    out
}

/// Appends a string as `yaml.v2` writes it when lines may have any length. Further lines start at `indent`, and a
/// block scalar may end its last line.
pub fn write_unfolded(out: &mut String, text: &str, indent: usize) {
    Writer { out, column: 0, width: usize::MAX, rules: Rules::V2 }.string(text, indent, true);
}

fn write(out: &mut String, value: &Value, rules: Rules) {
    let mut writer = Writer { out, column: 0, width: WIDTH, rules };
    match value {
        Value::String(text) => writer.string(text, 2, true),
        _ => writer.value(value, 0),
    }
    writer.start_line(0);
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    Single,
    Double,
    Literal,
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

/// Printable ASCII on one line. No early exit, so that the loop is vectorised.
fn is_simple(text: &str) -> bool {
    text.bytes().fold(true, |simple, byte| simple & matches!(byte, b' '..=b'~'))
}

fn reads_as_string(text: &str) -> bool {
    let numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
    implicit_tag(text, Rules::V2) == Tag::Str
        && !(numeric && (scalar::is_sexagesimal(text) || timestamp::normalize(text).is_some()))
}

fn has_indicator(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts =
        matches!(bytes, [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            || bytes.first().is_some_and(|first| b" #,[]{}&*!|>'\"%@`".contains(first));
    starts
        || text.ends_with([' ', ':'])
        || memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
            b':' => bytes.get(at + 1) == Some(&b' '),
            _ => bytes[..at].ends_with(b" "),
        })
}

impl Style {
    /// How a string is written so that it reads back as itself.
    pub fn for_string(text: &str) -> Self {
        match choose_quoting(text, Rules::V2) {
            Quoting::Plain => Self::Plain,
            Quoting::Single => Self::SingleQuoted,
            Quoting::Double => Self::DoubleQuoted,
            Quoting::Literal => Self::Literal,
        }
    }
}

fn choose_quoting(text: &str, rules: Rules) -> Quoting {
    if !reads_as_string(text) {
        return Quoting::Double;
    }
    if is_simple(text) {
        return if has_indicator(text) { Quoting::Single } else { Quoting::Plain };
    }
    let (mut previous, mut has_break, mut space_after_break) = ('x', false, false);
    let allows_tabs = rules == Rules::V3 && text.contains('\n');
    for c in text.chars() {
        if !(is_printable(c) || (allows_tabs && c == '\t')) || (previous == ' ' && is_break(c)) {
            return Quoting::Double;
        }
        has_break |= is_break(c);
        space_after_break |= c == ' ' && is_break(previous);
        previous = c;
    }
    match text.contains('\n') {
        true if previous == ' ' => Quoting::Double,
        true => Quoting::Literal,
        false if space_after_break => Quoting::Double,
        false if has_break || has_indicator(text) => Quoting::Single,
        false => Quoting::Plain,
    }
}

struct Writer<'a> {
    out: &'a mut String,
    /// In characters.
    column: usize,
    width: usize,
    rules: Rules,
}

impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += if text.is_ascii() { text.len() } else { text.chars().count() };
    }

    fn put_char(&mut self, c: char) {
        self.out.push(c);
        self.column += 1;
    }

    fn start_line(&mut self, indent: usize) {
        const SPACES: &str = "                                                                ";
        if self.column > 0 {
            self.out.push('\n');
        }
        for _ in 0..indent / SPACES.len() {
            self.out.push_str(SPACES);
        }
        self.out.push_str(&SPACES[..indent % SPACES.len()]);
        self.column = indent;
    }

    /// Writes from the current column on. Further lines start at `indent`.
    fn value(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Null => self.put("null"),
            Value::Bool(boolean) => self.put(if *boolean { "true" } else { "false" }),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.string(text, indent, true),
            Value::Array(items) if items.is_empty() => self.put("[]"),
            Value::Object(map) if map.is_empty() => self.put("{}"),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.put("- ");
                    self.value(item, indent + 2);
                }
            }
            Value::Object(map) => self.mapping(map, indent),
        }
    }

    fn number(&mut self, number: &Number) {
        let text = match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) if self.rules == Rules::V3 => scalar::format_float(float),
            Some(float) => scalar::whole(float).map_or_else(|| scalar::format_float(float), |whole| whole.to_string()),
            None => number.to_string(),
        };
        self.put(&text);
    }

    fn mapping(&mut self, map: &Map<String, Value>, indent: usize) {
        let mut entries: Vec<_> = map.iter().map(|(key, value)| (key.as_str(), value)).collect();
        sort::sort_by_key(&mut entries, self.rules);
        for (index, (key, value)) in entries.into_iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            if key.len() > MAX_SIMPLE_KEY || (!is_simple(key) && key.contains(is_break)) {
                self.put("? ");
                self.string(key, indent + 2, true);
                self.start_line(indent);
                self.put(": ");
                self.value(value, indent + 2);
                continue;
            }
            self.string(key, indent + 2, false);
            self.put_char(':');
            let inner = if value.is_array() && self.rules == Rules::V2 { indent } else { indent + 2 };
            match value {
                Value::Array(items) if !items.is_empty() => self.start_line(inner),
                Value::Object(map) if !map.is_empty() => self.start_line(inner),
                _ => self.put_char(' '),
            }
            self.value(value, inner);
        }
    }

    fn string(&mut self, text: &str, indent: usize, may_fold: bool) {
        let may_fold = may_fold && self.rules == Rules::V2;
        match choose_quoting(text, self.rules) {
            Quoting::Plain if may_fold => self.folded(text, indent),
            Quoting::Plain => self.put(text),
            Quoting::Single => {
                self.put_char('\'');
                let text = text.replace('\'', "''");
                if may_fold {
                    self.broken(&text, indent, Self::folded)
                } else {
                    self.put(&text)
                }
                self.put_char('\'');
            }
            Quoting::Double => self.double_quoted(text, indent, may_fold),
            Quoting::Literal => self.literal(text, indent),
        }
    }

    /// Only a space with text on both sides can stand for a line break.
    fn folded(&mut self, text: &str, indent: usize) {
        let (bytes, mut written) = (text.as_bytes(), 0);
        if self.column + text.len() > self.width {
            for at in memchr::memchr_iter(b' ', bytes) {
                let lone = at > 0 && bytes[at - 1] != b' ' && bytes.get(at + 1).is_some_and(|&next| next != b' ');
                if lone && self.column + at - written > self.width {
                    self.put(&text[written..at]);
                    written = at;
                    if self.column > self.width {
                        self.start_line(indent);
                        written += 1;
                    }
                }
            }
        }
        self.put(&text[written..]);
    }

    /// Writes the line breaks in `text` as they are, and indents what follows each.
    fn broken(&mut self, text: &str, indent: usize, write_line: fn(&mut Self, &str, usize)) {
        for piece in text.split_inclusive(is_break) {
            let line = piece.strip_suffix(is_break).unwrap_or(piece);
            if !line.is_empty() {
                if self.column == 0 {
                    self.start_line(indent);
                }
                write_line(self, line, indent);
            }
            if line.len() < piece.len() {
                self.out.push_str(&piece[line.len()..]);
                self.column = 0;
            }
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with(|c| c == ' ' || is_break(c)) { "|2" } else { "|" });
        self.put(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.start_line(0);
        self.broken(text, indent, |writer, line, _| writer.put(line));
    }

    fn double_quoted(&mut self, text: &str, indent: usize, may_fold: bool) {
        // The Go emitter looks for a byte-order mark at the start of the value whichever character it is at.
        let escape_all = text.starts_with('\u{feff}');
        let bytes = text.as_bytes();
        self.put_char('"');
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.escape(c);
            } else if c == ' '
                && may_fold
                && self.column > self.width
                && at > 0
                && at + 1 < bytes.len()
                && bytes[at - 1] != b' '
            {
                self.start_line(indent);
                if bytes[at + 1] == b' ' {
                    self.put_char('\\');
                }
            } else {
                self.put_char(c);
            }
        }
        self.put_char('"');
    }

    fn escape(&mut self, c: char) {
        let start = self.out.len();
        self.out.push('\\');
        let named =
            "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\N_LP".chars());
        // Writing to a string cannot fail.
        let _ = match (named.into_iter().find(|&(raw, _)| raw == c), u32::from(c)) {
            (Some((_, name)), _) => self.out.write_char(name),
            (None, code @ ..=0xff) => write!(self.out, "x{code:02X}"),
            (None, code @ ..=0xffff) => write!(self.out, "u{code:04X}"),
            (None, code) => write!(self.out, "U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }
}
