//! Go's `fmt`: how each verb prints each value.

mod number;
mod printf;

use std::io::Write as _;

pub use bowline_gostd::float::format_float;
use bowline_gostd::quote::can_backquote;
pub(crate) use bowline_gostd::quote::{is_printable, quote};

use crate::engine::{Budget, too_large};
use crate::value::{UINT8, deeper, runes};
use crate::{Error, Limits, List, Map, Record, Str, Value};

/// How much of a value an error message shows.
const BRIEF_BYTES: usize = 200;

/// One `%` directive.
#[derive(Clone, Copy, Default)]
struct Spec {
    verb: char,
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`
    field_names: bool,
    /// `%#v`
    go_syntax: bool,
    width: usize,
    precision: Option<usize>,
}

impl Spec {
    fn plain() -> Self {
        Self { verb: 'v', ..Self::default() }
    }
}

/// Appends to a buffer, within the limits.
pub(crate) struct Printer<'a> {
    out: &'a mut Vec<u8>,
    budget: &'a mut Budget,
}

/// `%v` of a value, cut short, for a message.
pub(crate) fn brief(value: &Value) -> String {
    let mut out = Vec::new();
    let mut budget = Budget::new(Limits { value_bytes: BRIEF_BYTES, ..Limits::default() });
    if Printer::new(&mut out, &mut budget).plain(value).is_err() {
        out.truncate(BRIEF_BYTES);
        out.extend_from_slice(b"...");
    }
    String::from_utf8_lossy(&out).into_owned()
}

pub(crate) fn complex(value: &Value) -> Str {
    let Value::Record(record) = value else { return Str::default() };
    let [Value::Float(real), Value::Float(imaginary)] = *record.values() else { return Str::default() };
    let sign = if imaginary.is_sign_negative() { "" } else { "+" };
    format!("({}{sign}{}i)", format_float(real), format_float(imaginary)).into()
}

impl<'a> Printer<'a> {
    pub(crate) fn new(out: &'a mut Vec<u8>, budget: &'a mut Budget) -> Self {
        Self { out, budget }
    }

    /// `%v`
    pub(crate) fn plain(&mut self, value: &Value) -> Result<(), Error> {
        self.value(value, Spec::plain(), 0)
    }

    /// As an action prints it, which follows a pointer first.
    pub(crate) fn action(&mut self, value: &Value) -> Result<(), Error> {
        match value {
            Value::Record(record) if record.ty().display.is_none() => self.record(record, Spec::plain(), 0),
            _ => self.plain(value),
        }
    }

    pub(crate) fn push(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    fn value(&mut self, value: &Value, spec: Spec, depth: usize) -> Result<(), Error> {
        let before = self.out.len();
        if !self.fitting_value(value, spec, depth)? {
            self.push(format!("%!{}(", spec.verb));
            self.with_type(value, Spec { verb: 'v', ..spec })?;
            self.push(")");
        }
        if self.out.len() > self.budget.limits.value_bytes {
            return Err(too_large(self.budget.limits.value_bytes));
        }
        self.budget.spend_bytes(if value.is_container() { 0 } else { self.out.len() - before })
    }

    /// As a note on a mistake shows it.
    fn with_type(&mut self, value: &Value, spec: Spec) -> Result<(), Error> {
        if value.is_nil() {
            return self.plain(value);
        }
        self.push(format!("{}=", value.type_name()));
        self.value(value, spec, 0)
    }

    /// Returns false, having printed nothing, if the verb is not for this type.
    fn fitting_value(&mut self, value: &Value, spec: Spec, depth: usize) -> Result<bool, Error> {
        if let Some(display) = value.ty().and_then(|ty| ty.display)
            && !spec.go_syntax
            && self.string(&display(value), spec)
        {
            return Ok(true);
        }
        match value {
            Value::Nil if depth > 0 => self.push(if spec.go_syntax { "interface {}(nil)" } else { "<nil>" }),
            Value::Nil if spec.verb == 'v' => self.pad(b"<nil>", spec),
            Value::Bool(truth) if matches!(spec.verb, 'v' | 't') => self.pad(truth.to_string().as_bytes(), spec),
            Value::Nil | Value::Bool(_) => return Ok(false),
            Value::Int(_) | Value::Int64(_) | Value::Integer(..) => {
                let unsigned = value.ty().is_some_and(|ty| ty.is_unsigned());
                return Ok(self.integer(value.as_integer().unwrap_or_default(), unsigned, spec));
            }
            Value::Float(number) => return Ok(self.float(*number, spec)),
            Value::String(text) => return Ok(self.string(text, spec)),
            Value::Bytes(bytes) if spec.verb != 'v' && self.string(bytes, spec) => {}
            Value::Bytes(bytes) => {
                let items = bytes.iter().map(|byte| Value::Integer((*byte).into(), &UINT8));
                self.items("[]byte", items, spec, depth)?;
            }
            Value::List(list) => self.list(list, spec, depth)?,
            Value::Map(map) => self.map(map, spec, depth)?,
            Value::Record(record) => {
                self.push(if record.ty().is_pointer() { "&" } else { "" });
                self.record(record, spec, depth)?;
            }
        }
        Ok(true)
    }

    fn separate(&mut self, index: usize, spec: Spec) {
        if index > 0 {
            self.push(if spec.go_syntax { ", " } else { " " });
        }
    }

    fn list(&mut self, list: &List, spec: Spec, depth: usize) -> Result<(), Error> {
        if spec.go_syntax && list.is_nil() {
            self.push(format!("{}(nil)", list.ty().name));
            return Ok(());
        }
        self.items(list.ty().name, list.iter().cloned(), spec, depth)
    }

    fn items(&mut self, ty: &str, items: impl Iterator<Item = Value>, spec: Spec, depth: usize) -> Result<(), Error> {
        self.push(if spec.go_syntax { ty } else { "" });
        self.push(if spec.go_syntax { "{" } else { "[" });
        for (index, item) in items.enumerate() {
            self.separate(index, spec);
            self.value(&item, spec, deeper(depth)?)?;
        }
        self.push(if spec.go_syntax { "}" } else { "]" });
        Ok(())
    }

    fn map(&mut self, map: &Map, spec: Spec, depth: usize) -> Result<(), Error> {
        self.push(if spec.go_syntax { map.ty().name } else { "map" });
        if spec.go_syntax && map.is_nil() {
            self.push("(nil)");
            return Ok(());
        }
        self.push(if spec.go_syntax { "{" } else { "[" });
        for (index, (key, value)) in map.entries().iter().enumerate() {
            self.separate(index, spec);
            self.value(&key.clone().into(), spec, deeper(depth)?)?;
            self.push(":");
            self.value(value, spec, deeper(depth)?)?;
        }
        self.push(if spec.go_syntax { "}" } else { "]" });
        Ok(())
    }

    fn record(&mut self, record: &Record, spec: Spec, depth: usize) -> Result<(), Error> {
        self.push(if spec.go_syntax { record.ty().name.trim_start_matches('*') } else { "" });
        self.push("{");
        for (index, (field, value)) in record.ty().fields.iter().zip(record.values()).enumerate() {
            self.separate(index, spec);
            if spec.field_names || spec.go_syntax {
                self.push(format!("{}:", field.name));
            }
            self.value(value, spec, deeper(depth)?)?;
        }
        self.push("}");
        Ok(())
    }

    fn string(&mut self, text: &[u8], spec: Spec) -> bool {
        let cut = || spec.precision.map_or(text, |most| &text[..runes(text).take(most).map(|rune| rune.1.len()).sum()]);
        match spec.verb {
            'v' | 's' if !spec.go_syntax => self.pad(cut(), spec),
            'q' if spec.sharp && can_backquote(cut()) => self.pad(&[b"`", cut(), b"`"].concat(), spec),
            'v' | 'q' => {
                let mut quoted = Vec::new();
                quote(&mut quoted, cut(), b'"', spec.plus);
                self.pad(&quoted, spec);
            }
            'x' | 'X' => self.hexadecimal(&text[..spec.precision.unwrap_or(usize::MAX).min(text.len())], spec),
            _ => return false,
        }
        true
    }

    fn hexadecimal(&mut self, bytes: &[u8], spec: Spec) {
        let mut digits = Vec::new();
        for (index, byte) in bytes.iter().enumerate() {
            let gap = if spec.space && index > 0 { " " } else { "" };
            let prefix = if spec.sharp && (spec.space || index == 0) { "0x" } else { "" };
            let _ = write!(digits, "{gap}{prefix}{byte:02x}");
        }
        if spec.verb == 'X' {
            digits.make_ascii_uppercase();
        }
        self.pad(&digits, spec);
    }

    fn pad(&mut self, text: &[u8], spec: Spec) {
        let missing = spec.width - runes(text).take(spec.width).count();
        let (before, after) = if spec.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(if spec.zero { b'0' } else { b' ' }, before));
        self.push(text);
        self.out.extend(std::iter::repeat_n(b' ', after));
    }
}
