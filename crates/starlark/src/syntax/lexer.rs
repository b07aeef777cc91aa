use std::fmt;

use bowline_gostd::text::is_letter;

use super::Fault;
use crate::value::parse_int;
use crate::{Error, Held, Result, Value, spend};

/// A token, and the part of the tree that it becomes.
const TOKEN_BYTES: usize = 128;
/// Looking up an attribute is one step, however long its name.
const MAX_NAME_BYTES: usize = 1024;

const KEYWORDS: [&str; 31] = [
    "and", "break", "continue", "def", "elif", "else", "end", "for", "if", "in", "lambda", "load", "not", "or",
    "return", "while", "as", "class", "del", "except", "finally", "from", "global", "import", "is", "nonlocal", "pass",
    "raise", "try", "with", "yield",
];

/// No symbol comes after one that it starts with.
const PUNCTUATION: [&str; 41] = [
    "(", ")", ",", "[", "]", "{", "}", ".", ":", ";", "~", "==", "=", "!=", "<<=", "<<", "<=", "<", ">>=", ">>", ">=",
    ">", "+=", "+", "-=", "-", "**", "*=", "*", "//=", "//", "/=", "/", "%=", "%", "&=", "&", "|=", "|", "^=", "^",
];

#[derive(Clone)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Literal(Value),
    /// A keyword or punctuation.
    Symbol(&'static str),
    Newline,
    EndOfFile,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "identifier {name}"),
            Self::Literal(value) => write!(f, "{} literal", value.type_name()),
            Self::Symbol(word) if KEYWORDS.contains(word) => write!(f, "reserved keyword '{word}'"),
            Self::Symbol(symbol) => write!(f, "'{symbol}'"),
            Self::Newline => f.write_str("newline"),
            Self::EndOfFile => f.write_str("end of file"),
        }
    }
}

struct Lexer<'a> {
    rest: &'a str,
    line: u32,
    open_brackets: usize,
}

/// Each token with its line. The last is the end of the file.
pub(super) fn tokens<'a>(text: &'a str, held: &mut Held) -> Result<Vec<(Token<'a>, u32)>, Fault> {
    let mut lexer = Lexer { rest: text, line: 1, open_brackets: 0 };
    let mut tokens = Vec::new();
    loop {
        lexer.skip_blanks();
        let line = lexer.line;
        held.add(TOKEN_BYTES);
        let token = spend(1).and_then(|()| lexer.token()).map_err(|error| Fault(error, line))?;
        let is_last = matches!(token, Token::EndOfFile);
        tokens.push((token, line));
        if is_last {
            return Ok(tokens);
        }
    }
}

impl<'a> Lexer<'a> {
    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|it| !wanted(it)).unwrap_or(self.rest.len()))
    }

    fn accept(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|it| it == ' ' || it == '\t');
            if self.rest.starts_with('#') {
                self.take_while(|it| it != '\n');
            }
            if !(self.accept("\\\n") || (self.open_brackets > 0 && self.accept("\n"))) {
                return;
            }
            self.line += 1;
        }
    }

    fn token(&mut self) -> Result<Token<'a>> {
        match self.rest.as_bytes() {
            [] => Ok(Token::EndOfFile),
            [b'\n', ..] => {
                self.advance(1);
                self.line += 1;
                Ok(Token::Newline)
            }
            [b'"' | b'\'', ..] | [b'r', b'"' | b'\'', ..] => self.string().map(Token::Literal),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number().map(Token::Literal),
            [b'\\', ..] => Err("stray backslash in program".into()),
            _ => match self.take_while(|it| it == '_' || it.is_ascii_digit() || is_letter(it)) {
                "" => self.punctuation(),
                word if word.len() > MAX_NAME_BYTES => {
                    Err(Error::limit(format!("a name has at most {MAX_NAME_BYTES} bytes")))
                }
                word => Ok(KEYWORDS.iter().find(|it| **it == word).map_or(Token::Name(word), |it| Token::Symbol(it))),
            },
        }
    }

    fn punctuation(&mut self) -> Result<Token<'a>> {
        let Some(symbol) = PUNCTUATION.into_iter().find(|symbol| self.accept(symbol)) else {
            return Err(format!("unexpected input character {:?}", self.rest.chars().next().unwrap_or_default()).into());
        };
        match symbol {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        Ok(Token::Symbol(symbol))
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        let radix = match start.as_bytes() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        self.advance(if radix == 10 { 0 } else { 2 });
        self.take_while(|it| it.is_digit(radix));
        let whole = start.len() - self.rest.len();
        if radix == 10 && self.accept(".") {
            self.take_while(|it| it.is_ascii_digit());
        }
        // An `e` may start `else`.
        if radix == 10 && !self.rest.starts_with("el") && (self.accept("e") || self.accept("E")) {
            let _ = self.accept("+") || self.accept("-");
            self.take_while(|it| it.is_ascii_digit());
        }
        let text = &start[..start.len() - self.rest.len()];
        if text.len() > whole {
            let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
            return number.map(Value::Float).ok_or_else(|| format!("invalid float literal {text}").into());
        }
        parse_int(text, 0)?.ok_or_else(|| match radix {
            10 => format!("obsolete form of octal literal; use 0o{}", &text[1..]).into(),
            _ => format!("invalid int literal {text}").into(),
        })
    }

    fn string(&mut self) -> Result<Value> {
        let is_raw = self.accept("r");
        let mark = ["\"\"\"", "'''", "\""].into_iter().find(|mark| self.rest.starts_with(mark)).unwrap_or("'");
        self.advance(mark.len());
        let bytes = self.rest.as_bytes();
        let mut length = 0;
        loop {
            match bytes.get(length..).unwrap_or_default() {
                [] => return Err("unexpected end of file in string".into()),
                [b'\n', ..] if mark.len() == 1 => return Err("unexpected newline in string".into()),
                [b'\\', ..] => length += 2,
                rest if rest.starts_with(mark.as_bytes()) => break,
                _ => length += 1,
            }
        }
        let body = self.advance(length).as_bytes();
        self.advance(mark.len());
        self.line += memchr::memchr_iter(b'\n', body).count() as u32;
        if is_raw { Ok(Value::bytes(body)) } else { unescape(body) }
    }
}

/// An escape that means nothing keeps its backslash.
fn unescape(mut rest: &[u8]) -> Result<Value> {
    let mut out = Vec::with_capacity(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..backslash]);
        let escape = &rest[backslash + 1..];
        let code = |digits: Option<&[u8]>, radix| {
            let digits = digits.filter(|it| !it.starts_with(b"+")).and_then(|it| str::from_utf8(it).ok());
            let byte = digits.and_then(|digits| u8::from_str_radix(digits, radix).ok());
            byte.ok_or_else(|| Error::new("invalid escape sequence: a byte is \\x00 to \\xff, or \\0 to \\377"))
        };
        let (byte, length) = match escape {
            [b'\n', ..] => (None, 1),
            [b'x', ..] => (Some(code(escape.get(1..3), 16)?), 3),
            [b'0'..=b'7', ..] => {
                let length = escape.iter().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
                (Some(code(escape.get(..length), 8)?), length)
            }
            _ => match b"abfnrtv\\'\"".iter().position(|letter| escape.first() == Some(letter)) {
                Some(index) => (Some(b"\x07\x08\x0c\n\r\t\x0b\\'\""[index]), 1),
                None => (Some(b'\\'), 0),
            },
        };
        out.extend(byte);
        rest = &escape[length..];
    }
    out.extend_from_slice(rest);
    Ok(Value::bytes(&out))
}
