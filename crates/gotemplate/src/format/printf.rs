//! Reads a format string, with Go's `%!` notes for each mistake in it.

use super::{Printer, Spec};
use crate::value::first_rune;
use crate::{Error, Value};

/// Go's bound on widths, precisions and indexes.
const MAX_NUMBER: usize = 1_000_000;

struct Cursor<'a> {
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether the directive has a `[n]`, which excuses unused arguments.
    reordered: bool,
    bad_index: bool,
}

impl Cursor<'_> {
    fn accept(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// A number that is too large swallows the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            if number > Some(MAX_NUMBER) {
                self.rest = &[];
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.rest = rest;
        }
        number
    }

    /// Reads a `[n]` and returns whether it was well formed.
    fn index(&mut self) -> bool {
        if !self.accept(b'[') {
            return false;
        }
        self.reordered = true;
        let closing = memchr::memchr(b']', self.rest).filter(|_| self.rest.len() > 1);
        let digits =
            closing.map(|closing| &self.rest[..closing]).filter(|digits| digits.iter().all(u8::is_ascii_digit));
        let number = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<usize>().ok());
        self.rest = &self.rest[closing.map_or(0, |closing| closing + 1)..];
        match number {
            Some(number) if (1..=self.arguments.len()).contains(&number) => self.next = number - 1,
            _ => self.bad_index = true,
        }
        number.is_some()
    }

    /// The argument that a `*` stands for.
    fn star(&mut self) -> Option<i128> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        argument.as_integer().filter(|number| number.unsigned_abs() <= MAX_NUMBER as u128)
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            *match self.rest.first() {
                Some(b'#') => &mut spec.sharp,
                Some(b'0') => &mut spec.zero,
                Some(b'+') => &mut spec.plus,
                Some(b'-') => &mut spec.minus,
                Some(b' ') => &mut spec.space,
                _ => return spec,
            } = true;
            self.rest = &self.rest[1..];
        }
    }
}

impl Printer<'_> {
    pub(crate) fn printf(&mut self, format: &[u8], arguments: &[Value]) -> Result<(), Error> {
        let mut cursor = Cursor { rest: format, arguments, next: 0, reordered: false, bad_index: false };
        while let Some(percent) = memchr::memchr(b'%', cursor.rest) {
            self.push(&cursor.rest[..percent]);
            (cursor.rest, cursor.bad_index) = (&cursor.rest[percent + 1..], false);
            let Some(spec) = self.directive(&mut cursor) else {
                self.push("%!(NOVERB)");
                break;
            };
            self.budget.spend(1)?;
            match arguments.get(cursor.next) {
                _ if spec.verb == '%' => self.push("%"),
                _ if cursor.bad_index => self.push(format!("%!{}(BADINDEX)", spec.verb)),
                None => self.push(format!("%!{}(MISSING)", spec.verb)),
                Some(argument) => {
                    cursor.next += 1;
                    match spec.verb {
                        'T' if argument.is_nil() => self.pad(b"<nil>", spec),
                        'T' => self.value(&argument.type_name().into(), Spec { verb: 's', ..spec }, 0)?,
                        _ => self.value(argument, spec, 0)?,
                    }
                }
            }
        }
        self.push(cursor.rest);
        if cursor.reordered { Ok(()) } else { self.unused(&arguments[cursor.next..]) }
    }

    fn unused(&mut self, arguments: &[Value]) -> Result<(), Error> {
        for (index, argument) in arguments.iter().enumerate() {
            self.push(if index == 0 { "%!(EXTRA " } else { ", " });
            self.with_type(argument, Spec::plain())?;
        }
        self.push(if arguments.is_empty() { "" } else { ")" });
        Ok(())
    }

    /// Reads what follows a `%`; `None` if the format ends before the verb.
    fn directive(&mut self, cursor: &mut Cursor) -> Option<Spec> {
        let mut spec = cursor.flags();
        let mut indexed = cursor.index();
        if cursor.accept(b'*') {
            let width = cursor.star();
            self.push(if width.is_none() { "%!(BADWIDTH)" } else { "" });
            spec.width = width.unwrap_or(0).unsigned_abs() as usize;
            spec.minus |= width.is_some_and(i128::is_negative);
            indexed = false;
        } else if let Some(width) = cursor.number() {
            spec.width = width;
            cursor.bad_index |= indexed;
        }
        if cursor.rest.len() > 1 && cursor.accept(b'.') {
            cursor.bad_index |= indexed;
            indexed = cursor.index();
            if cursor.accept(b'*') {
                spec.precision = cursor.star().and_then(|precision| usize::try_from(precision).ok());
                self.push(if spec.precision.is_none() { "%!(BADPREC)" } else { "" });
                indexed = false;
            } else {
                spec.precision = Some(cursor.number().unwrap_or(0));
            }
        }
        if !indexed {
            cursor.index();
        }
        let (verb, length) = first_rune(cursor.rest)?;
        cursor.rest = &cursor.rest[length..];
        if verb == 'v' {
            spec.go_syntax = std::mem::take(&mut spec.sharp);
            spec.field_names = std::mem::take(&mut spec.plus);
        }
        Some(Spec { verb, ..spec })
    }
}
