use std::collections::BTreeMap;

use crate::quote::quote;
use crate::text::{first_rune, push_rune};

/// A value whose parts are made already.
pub enum Decoded<V> {
    Null,
    Bool(bool),
    Number(f64),
    String(Vec<u8>),
    Array(Vec<V>),
    Object(BTreeMap<Vec<u8>, V>),
}

/// As `json.Unmarshal` into an `interface {}`. `make` builds each value, and may refuse to.
pub fn decode<V, E: From<String>>(
    text: &[u8],
    max_depth: usize,
    mut make: impl FnMut(Decoded<V>) -> Result<V, E>,
) -> Result<V, E> {
    let mut decoder = Decoder { rest: text };
    let value = decoder.value(max_depth, &mut make)?;
    if decoder.peek().is_some() { Err(decoder.invalid("after top-level value").into()) } else { Ok(value) }
}

type Make<'a, V, E> = &'a mut dyn FnMut(Decoded<V>) -> Result<V, E>;

struct Decoder<'a> {
    rest: &'a [u8],
}

impl Decoder<'_> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        while self.accept(b" \t\r\n") {}
        self.rest.first().copied()
    }

    fn accept(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest.first().is_some_and(|byte| any_of.contains(byte));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn punctuation(&mut self, byte: u8) -> bool {
        self.peek().is_some() && self.accept(&[byte])
    }

    fn invalid(&self, context: &str) -> String {
        // At the end Go's scanner tries a space, which is an error of its own inside a token.
        let byte = match self.rest.first() {
            Some(byte) => *byte,
            None if context.starts_with("in ") || context.contains("numeric") => b' ',
            None => return "unexpected end of JSON input".into(),
        };
        let mut quoted = Vec::new();
        quote(&mut quoted, char::from(byte).to_string().as_bytes(), b'\'', false);
        format!("invalid character {} {context}", String::from_utf8_lossy(&quoted))
    }

    /// `depth` is how many more levels there may be.
    fn value<V, E: From<String>>(&mut self, depth: usize, make: Make<V, E>) -> Result<V, E> {
        let decoded = match self.peek() {
            Some(b'{' | b'[') if depth == 0 => return Err(String::from("the JSON is too deep").into()),
            Some(b'{') => Decoded::Object(self.object(depth - 1, make)?),
            Some(b'[') => Decoded::Array(self.array(depth - 1, make)?),
            Some(b'"') => Decoded::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => Decoded::Number(self.number()?),
            Some(b't') => self.word("true", Decoded::Bool(true))?,
            Some(b'f') => self.word("false", Decoded::Bool(false))?,
            Some(b'n') => self.word("null", Decoded::Null)?,
            _ => return Err(self.invalid("looking for beginning of value").into()),
        };
        make(decoded)
    }

    fn word<T>(&mut self, word: &str, value: T) -> Result<T, String> {
        match word.bytes().find(|letter| !self.accept(&[*letter])) {
            Some(letter) => Err(self.invalid(&format!("in literal {word} (expecting '{}')", char::from(letter)))),
            None => Ok(value),
        }
    }

    fn object<V, E: From<String>>(&mut self, depth: usize, make: Make<V, E>) -> Result<BTreeMap<Vec<u8>, V>, E> {
        self.accept(b"{");
        let mut entries = BTreeMap::new();
        while !self.punctuation(b'}') {
            if !entries.is_empty() && !self.punctuation(b',') {
                return Err(self.invalid("after object key:value pair").into());
            }
            if self.peek() != Some(b'"') {
                return Err(self.invalid("looking for beginning of object key string").into());
            }
            let key = self.string()?;
            if !self.punctuation(b':') {
                return Err(self.invalid("after object key").into());
            }
            entries.insert(key, self.value(depth, make)?);
        }
        Ok(entries)
    }

    fn array<V, E: From<String>>(&mut self, depth: usize, make: Make<V, E>) -> Result<Vec<V>, E> {
        self.accept(b"[");
        let mut items = Vec::new();
        while !self.punctuation(b']') {
            if !items.is_empty() && !self.punctuation(b',') {
                return Err(self.invalid("after array element").into());
            }
            items.push(self.value(depth, make)?);
        }
        Ok(items)
    }

    fn digits(&mut self, context: &str) -> Result<(), String> {
        let count = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.rest = &self.rest[count..];
        if count > 0 { Ok(()) } else { Err(self.invalid(context)) }
    }

    fn number(&mut self) -> Result<f64, String> {
        let start = self.rest;
        self.accept(b"-");
        if !self.accept(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.accept(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.accept(b"eE") {
            self.accept(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = String::from_utf8_lossy(&start[..start.len() - self.rest.len()]);
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("json: cannot unmarshal number {text} into Go value of type float64"))
    }

    fn string(&mut self) -> Result<Vec<u8>, String> {
        self.accept(b"\"");
        let mut out = Vec::new();
        loop {
            let plain =
                self.rest.iter().take_while(|byte| matches!(byte, b' '..0x80) && !b"\"\\".contains(byte)).count();
            out.extend_from_slice(&self.rest[..plain]);
            self.rest = &self.rest[plain..];
            let (rune, length) = first_rune(self.rest).ok_or("unexpected end of JSON input")?;
            if rune < ' ' {
                return Err(self.invalid("in string literal"));
            }
            self.rest = &self.rest[length..];
            match rune {
                '"' => return Ok(out),
                '\\' => push_rune(&mut out, self.escape()?),
                _ => push_rune(&mut out, rune),
            }
        }
    }

    fn escape(&mut self) -> Result<char, String> {
        for (letter, meaning) in b"\"\\/bfnrt".iter().zip("\"\\/\u{8}\u{c}\n\r\t".chars()) {
            if self.accept(&[*letter]) {
                return Ok(meaning);
            }
        }
        if !self.accept(b"u") {
            return Err(self.invalid("in string escape code"));
        }
        let first = self.code_unit()?;
        let before = self.rest;
        if (0xd800..0xdc00).contains(&first) && self.accept(b"\\") && self.accept(b"u") {
            let second = self.code_unit()?;
            if let Some(Ok(rune)) = char::decode_utf16([first, second]).next() {
                return Ok(rune);
            }
        }
        self.rest = before;
        Ok(char::from_u32(first.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&mut self) -> Result<u16, String> {
        (0..4).try_fold(0, |sum, _| {
            let digit = self.rest.first().and_then(|byte| char::from(*byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.invalid("in \\u hexadecimal character escape"))?;
            self.rest = &self.rest[1..];
            Ok(sum << 4 | digit as u16)
        })
    }
}
