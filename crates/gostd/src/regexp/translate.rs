//! Rewrites a Go regular expression for the `regex` crate, refusing what only the crate would accept.
//!
//! In Go `\d`, `\s`, `\w` and `\b` are ASCII, a `{` that starts no count is a literal, and classes do not nest.

use std::fmt::Write as _;

const MAX_REPEAT: u32 = 1000;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

type Fault = &'static str;

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<String>,
}

/// The pattern, with no named groups, and each group's name.
pub(super) fn translate(source: &str) -> Result<(String, Vec<String>), Fault> {
    let mut translator = Translator { rest: source, out: String::new(), names: vec![String::new()] };
    let mut repeated = false;
    while !translator.rest.is_empty() {
        let repeats = translator.repetition()?;
        if repeats && repeated {
            return Err("invalid nested repetition operator");
        } else if !repeats {
            translator.item()?;
        }
        repeated = repeats;
    }
    Ok((translator.out, translator.names))
}

impl<'a> Translator<'a> {
    fn accept(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (head, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(head)
    }

    fn literal(&mut self, code: u32) {
        let _ = match char::from_u32(code).filter(char::is_ascii_alphanumeric) {
            Some(plain) => self.out.write_char(plain),
            None => write!(self.out, "\\x{{{code:x}}}"),
        };
    }

    fn repetition(&mut self) -> Result<bool, Fault> {
        let mut length = usize::from(self.rest.starts_with(['*', '+', '?']));
        if let Some((bounds, _)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            let (least, most) = bounds.split_once(',').filter(|(_, most)| !most.is_empty()).unwrap_or_else(|| {
                let only = bounds.strip_suffix(',').unwrap_or(bounds);
                (only, only)
            });
            let is_count = |text: &str| text == "0" || (!text.starts_with(['0', '+']) && text.parse::<u128>().is_ok());
            if is_count(least) && is_count(most) {
                most.parse().ok().filter(|most: &u32| *most <= MAX_REPEAT).ok_or("invalid repeat count")?;
                least.parse().ok().filter(|least: &u32| *least <= MAX_REPEAT).ok_or("invalid repeat count")?;
                length = bounds.len() + 2;
            }
        }
        length += usize::from(length > 0 && self.rest[length..].starts_with('?'));
        self.out.push_str(&self.rest[..length]);
        self.rest = &self.rest[length..];
        Ok(length > 0)
    }

    fn item(&mut self) -> Result<(), Fault> {
        for (go, ours) in [(r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)"), (r"\A", r"\A"), (r"\z", r"\z")] {
            if self.accept(go) {
                self.out.push_str(ours);
                return Ok(());
            }
        }
        if self.accept(r"\Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|rune| self.literal(rune.into()));
        } else if self.accept("(") {
            self.group()?;
        } else if self.accept("[") {
            self.class()?;
        } else if self.rest.starts_with([')', '|', '^', '$', '.']) {
            let operator = self.next();
            self.out.extend(operator);
        } else if !self.class_escape()? {
            let code = self.character()?;
            self.literal(code);
        }
        Ok(())
    }

    fn group(&mut self) -> Result<(), Fault> {
        self.out.push('(');
        if self.accept("?P<") || self.accept("?<") {
            let is_name =
                |name: &&str| !name.is_empty() && name.chars().all(|it| it == '_' || it.is_ascii_alphanumeric());
            let name = self.until(">").filter(is_name).ok_or("invalid named capture")?;
            self.names.push(name.to_owned());
        } else if self.accept("?") {
            let length =
                self.rest.find(|flag| !"imsU-".contains(flag)).filter(|end| self.rest[*end..].starts_with([':', ')']));
            let (flags, rest) = self.rest.split_at(length.ok_or("invalid or unsupported Perl syntax")? + 1);
            self.out.push_str(if flags == ")" { "?:" } else { "?" });
            self.out.push_str(flags);
            self.rest = rest;
        } else {
            self.names.push(String::new());
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), Fault> {
        let opening = if self.accept("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                    return Err("invalid character class range");
                }
                let _ = write!(self.out, "[:{name}:]");
                self.rest = rest;
            } else if !self.class_escape()? {
                let low = self.character()?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.accept("-") {
                    let high = self.character()?;
                    self.out.push('-');
                    self.literal(high);
                }
            }
            if self.accept("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    /// Takes `\d`, `\pL` or the like, if one is next.
    fn class_escape(&mut self) -> Result<bool, Fault> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(false) };
        if !b"dswp".contains(&letter.to_ascii_lowercase()) {
            return Ok(false);
        }
        self.rest = &self.rest[2..];
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            b'd' => "0-9".into(),
            b's' => r"\t\n\f\r ".into(),
            b'w' => "0-9A-Za-z_".into(),
            _ if self.accept("{") => {
                negated ^= self.accept("^");
                let is_name = |name: &&str| name.chars().all(|it| it.is_ascii_alphanumeric() || " _-".contains(it));
                format!(r"\p{{{}}}", self.until("}").filter(is_name).ok_or("invalid character class range")?)
            }
            _ => {
                format!(r"\p{}", self.next().filter(char::is_ascii_alphabetic).ok_or("invalid character class range")?)
            }
        };
        let _ = write!(self.out, "[{}{members}]", if negated { "^" } else { "" });
        Ok(true)
    }

    /// One character, plain or escaped.
    fn character(&mut self) -> Result<u32, Fault> {
        let first = self.next().ok_or("missing closing ]")?;
        if first != '\\' {
            return Ok(first.into());
        }
        let octal = self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take(octal), 8)
        } else if self.accept("x") {
            (if self.accept("{") { self.until("}") } else { self.take(2) }, 16)
        } else {
            return match self.next().ok_or("trailing backslash at end of expression")? {
                mark if mark.is_ascii() && !mark.is_ascii_alphanumeric() => Ok(mark.into()),
                letter => "a_tnvfr".find(letter).map(|index| 7 + index as u32).ok_or("invalid escape sequence"),
            };
        };
        let digits = digits.filter(|digits| !digits.starts_with('+'));
        digits.and_then(|digits| u32::from_str_radix(digits, radix).ok()).ok_or("invalid escape sequence")
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (head, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(head)
    }
}
