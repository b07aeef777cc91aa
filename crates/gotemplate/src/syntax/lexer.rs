//! Cuts a template into text and actions, and an action into tokens.

use bowline_gostd::text::is_letter_or_digit;
use memchr::memmem;

use super::{Source, Span};
use crate::Error;
use crate::value::first_rune;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or the name of a function.
    Word,
    /// One or more, as in `.a.b`.
    Fields,
    Variable,
    Dot,
    Number,
    Character,
    String,
    RawString,
    Assign,
    Declare,
    Pipe,
    Comma,
    Open,
    Close,
    /// The `}}` that ends every action.
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
    /// Whether white space comes before it.
    pub(super) spaced: bool,
}

pub(super) enum Piece {
    Text(Span),
    /// Its tokens are in `Lexer::tokens`.
    Action,
    Eof,
}

pub(super) struct Lexer<'a> {
    source: &'a Source,
    text: &'a [u8],
    position: usize,
    pub(super) tokens: Vec<Token>,
}

/// By byte: whether it is an ASCII letter, a digit or `_`.
const IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 0x80u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn trims_left(after_delimiter: &[u8]) -> bool {
    matches!(after_delimiter, [b'-', space, ..] if is_space(*space))
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        Self { source, text: &source.text, position: 0, tokens: Vec::new() }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.get(self.position..).unwrap_or_default()
    }

    pub(super) fn here(&self) -> Span {
        Span::new(self.position, self.position)
    }

    pub(super) fn next(&mut self) -> Result<Piece, Error> {
        loop {
            let (start, rest) = (self.position, self.rest());
            if rest.is_empty() {
                return Ok(Piece::Eof);
            }
            if !rest.starts_with(b"{{") {
                let opens = |index: &usize| rest.get(index + 1) == Some(&b'{');
                let mut length = memchr::memchr_iter(b'{', rest).find(opens).unwrap_or(rest.len());
                self.position += length;
                if rest.get(length + 2..).is_some_and(trims_left) {
                    length = rest[..length].iter().rposition(|byte| !is_space(*byte)).map_or(0, |last| last + 1);
                }
                if length > 0 {
                    return Ok(Piece::Text(Span::new(start, start + length)));
                }
                continue;
            }
            let opening = self.here();
            self.position += if trims_left(&rest[2..]) { 4 } else { 2 };
            if !self.rest().starts_with(b"/*") {
                return self.action(opening).map(|()| Piece::Action);
            }
            let end = memmem::find(&self.rest()[2..], b"*/");
            self.position += end.ok_or_else(|| self.source.error(opening, "unclosed comment"))? + 4;
            if !self.close() {
                return Err(self.source.error(self.here(), "comment ends before closing delimiter"));
            }
        }
    }

    /// Takes a `}}`, or a ` -}}` and the space after it.
    fn close(&mut self) -> bool {
        match self.rest() {
            [b'}', b'}', ..] => self.position += 2,
            [space, b'-', b'}', b'}', after @ ..] if is_space(*space) => {
                self.position += 4 + after.iter().take_while(|byte| is_space(**byte)).count();
            }
            _ => return false,
        }
        true
    }

    fn action(&mut self, opening: Span) -> Result<(), Error> {
        self.tokens.clear();
        let mut spaced = false;
        loop {
            let start = self.position;
            if self.close() {
                self.tokens.push(Token { kind: Kind::End, span: Span::new(start, start), spaced });
                return Ok(());
            }
            let &first = self.rest().first().ok_or_else(|| self.source.error(opening, "unclosed action"))?;
            if is_space(first) {
                self.position += 1;
                spaced = true;
                continue;
            }
            let kind = self.token(first).map_err(|message| self.source.error(Span::new(start, start), message))?;
            self.tokens.push(Token { kind, span: Span::new(start, self.position), spaced });
            spaced = false;
        }
    }

    fn token(&mut self, first: u8) -> Result<Kind, String> {
        let second = self.rest().get(1).copied();
        let (kind, length) = match first {
            b'=' => (Kind::Assign, 1),
            b':' if second == Some(b'=') => (Kind::Declare, 2),
            b':' => return Err("expected :=".into()),
            b'|' => (Kind::Pipe, 1),
            b',' => (Kind::Comma, 1),
            b'(' => (Kind::Open, 1),
            b')' => (Kind::Close, 1),
            b'"' => (Kind::String, self.quoted(first).ok_or("unterminated quoted string")?),
            b'\'' => (Kind::Character, self.quoted(first).ok_or("unterminated character constant")?),
            b'`' => {
                (Kind::RawString, memchr::memchr(b'`', &self.rest()[1..]).ok_or("unterminated raw quoted string")? + 2)
            }
            b'.' if second.is_some_and(|byte| byte.is_ascii_digit()) => return self.number(),
            b'+' | b'-' | b'0'..=b'9' => return self.number(),
            b'$' => {
                self.position += 1;
                return self.name().map(|_| Kind::Variable);
            }
            b'.' => return self.fields(),
            _ if self.name()? > 0 => return Ok(Kind::Word),
            _ => return Err(self.bad_character()),
        };
        self.position += length;
        Ok(kind)
    }

    fn fields(&mut self) -> Result<Kind, String> {
        self.position += 1;
        if self.name()? == 0 {
            return Ok(Kind::Dot);
        }
        while let [b'.', next, ..] = *self.rest()
            && (next.is_ascii_alphabetic() || next == b'_' || !next.is_ascii())
        {
            self.position += 1;
            self.name()?;
        }
        Ok(Kind::Fields)
    }

    #[cold]
    fn bad_character(&self) -> String {
        let rune = first_rune(self.rest()).map_or(char::REPLACEMENT_CHARACTER, |(rune, _)| rune);
        format!("bad character U+{:04X} {rune:?}", u32::from(rune))
    }

    fn name_length(&self) -> usize {
        let rest = self.rest();
        let mut length = rest.iter().position(|byte| !IN_NAME[usize::from(*byte)]).unwrap_or(rest.len());
        if rest.get(length).is_none_or(u8::is_ascii) {
            return length;
        }
        while let Some((rune, size)) = first_rune(&rest[length..])
            && (rune == '_' || is_letter_or_digit(rune))
        {
            length += size;
        }
        length
    }

    fn name(&mut self) -> Result<usize, String> {
        let length = self.name_length();
        self.position += length;
        match self.rest() {
            [] | [b'}', b'}', ..] | [b'.' | b',' | b'|' | b':' | b')' | b'(', ..] => Ok(length),
            [space, ..] if is_space(*space) => Ok(length),
            _ => Err(self.bad_character()),
        }
    }

    /// The length of the literal that starts here, quotes included.
    fn quoted(&self, quote: u8) -> Option<usize> {
        let rest = self.rest();
        let mut index = 1;
        loop {
            match *rest.get(index)? {
                b'\n' => return None,
                b'\\' if rest.get(index + 1) != Some(&b'\n') => index += 2,
                byte if byte == quote => return Some(index + 1),
                _ => index += 1,
            }
        }
    }

    fn accept(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| any_of.contains(byte));
        self.position += usize::from(found);
        found
    }

    fn number(&mut self) -> Result<Kind, String> {
        let start = self.position;
        self.real_or_imaginary();
        if matches!(self.rest(), [b'+' | b'-', ..]) {
            self.real_or_imaginary();
        }
        match self.name_length() {
            0 => Ok(Kind::Number),
            extra => Err(format!(
                "bad number syntax: {:?}",
                String::from_utf8_lossy(&self.text[start..self.position + extra])
            )),
        }
    }

    fn real_or_imaginary(&mut self) {
        const DECIMAL: &[u8] = b"0123456789_";
        self.accept(b"+-");
        let zero = self.accept(b"0");
        let (digits, exponent): (&[u8], &[u8]) = match () {
            () if zero && self.accept(b"xX") => (b"0123456789abcdefABCDEF_", b"pP"),
            () if zero && self.accept(b"oO") => (b"01234567_", b""),
            () if zero && self.accept(b"bB") => (b"01_", b""),
            () => (DECIMAL, b"eE"),
        };
        while self.accept(digits) {}
        if self.accept(b".") {
            while self.accept(digits) {}
        }
        if self.accept(exponent) {
            self.accept(b"+-");
            while self.accept(DECIMAL) {}
        }
        self.accept(b"i");
    }
}
