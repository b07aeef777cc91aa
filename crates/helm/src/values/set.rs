//! The syntax of `--set` and its relatives.

use serde_json::{Deserializer, Map, Value};

use super::{Values, make_floats};

const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 64;
/// The nulls that one call may pad lists with.
const MAX_PADDING: usize = 1 << 20;

/// How the text after `=` is read.
#[derive(Clone, Copy)]
pub enum Set<'a> {
    /// `--set`: integers, booleans and `null` are recognised.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-json`, which also takes a whole object.
    Json,
    /// `--set-literal`: one assignment, in which commas and backslashes mean nothing.
    Literal,
    /// `--set-file`: the function is given a file's name and returns its content.
    File(&'a dyn Fn(&str) -> Result<String, String>),
}

enum Step {
    Key(String),
    Index(usize),
}

pub(super) fn apply(values: &mut Values, assignments: &str, syntax: Set<'_>) -> Result<(), String> {
    if matches!(syntax, Set::Json) && assignments.trim_start().starts_with('{') {
        let object = serde_json::from_str(assignments).map_err(|error| format!("the JSON is not valid: {error}"))?;
        values.merge(Values::from_json(object));
        return Ok(());
    }
    let mut parser = Parser { rest: assignments, syntax };
    let mut padding = 0;
    while !parser.rest.is_empty() {
        let start = parser.rest;
        let path = parser.path()?;
        let name = start[..start.len() - parser.rest.len()].trim_end_matches('=');
        let value = parser.value().map_err(|cause| format!("cannot read the value of {name}: {cause}"))?;
        if matches!(&path[..], [Step::Key(key), ..] if key.is_empty()) {
            continue;
        }
        let mut root = Value::Object(std::mem::take(&mut values.0));
        let placed = place(&mut root, &path, &mut padding).map(|slot| *slot = value);
        if let Value::Object(map) = root {
            values.0 = map;
        }
        placed.map_err(|cause| format!("cannot set {name}: {cause}"))?;
    }
    Ok(())
}

/// Finds the slot at `path`, and makes the mappings and lists that lead to it.
fn place<'v>(mut slot: &'v mut Value, path: &[Step], padding: &mut usize) -> Result<&'v mut Value, &'static str> {
    for (index, step) in path.iter().enumerate() {
        let empty = match path.get(index + 1) {
            Some(Step::Index(_)) => Value::Array(Vec::new()),
            _ => Value::Object(Map::new()),
        };
        slot = match (step, slot) {
            (Step::Key(key), Value::Object(map)) => map.entry(key).or_insert(empty),
            (Step::Index(index), Value::Array(items)) => {
                *padding += index.saturating_sub(items.len());
                if *padding > MAX_PADDING {
                    return Err("the indices leave too many gaps");
                }
                items.resize(items.len().max(index + 1), Value::Null);
                let item = &mut items[*index];
                if item.is_null() || (empty.is_object() && !item.is_object()) {
                    *item = empty;
                }
                item
            }
            (Step::Key(_), _) => return Err("it is below a value that is not a mapping"),
            (Step::Index(_), _) => return Err("it is below a value that is not a list"),
        };
    }
    Ok(slot)
}

struct Parser<'t, 's> {
    rest: &'t str,
    syntax: Set<'s>,
}

impl Parser<'_, '_> {
    /// The text before the first of `stops` that is not escaped, and that character, which is passed.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let is_literal = matches!(self.syntax, Set::Literal);
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        let stop = loop {
            match characters.next() {
                Some('\\') if !is_literal => text.extend(characters.next()),
                Some(next) if !stops.contains(&next) || (is_literal && next == ',') => text.push(next),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    fn skip(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    /// Reads up to and with the `=`.
    fn path(&mut self) -> Result<Vec<Step>, String> {
        let mut path = Vec::new();
        let mut after_index = false;
        while path.len() < MAX_STEPS {
            let (key, stop) = self.until(&['=', '[', '.', ',']);
            // The text may be the rest of a value with a comma in it, so it is not quoted.
            let Some(stop) = stop.filter(|stop| *stop != ',') else {
                return Err("a key has no value; write key=value, and a comma in a value as \\,".into());
            };
            match (after_index, key.is_empty()) {
                (true, true) => {}
                (true, false) => return Err("an index must be followed by a dot, another index or =".into()),
                (false, true) if !path.is_empty() => return Err("a key is missing after a dot".into()),
                (false, _) => path.push(Step::Key(key)),
            }
            after_index = stop == '[';
            match stop {
                '=' => return Ok(path),
                '[' => path.push(Step::Index(self.index()?)),
                _ => {}
            }
        }
        Err(format!("a key has more parts than the limit of {MAX_STEPS}"))
    }

    fn index(&mut self) -> Result<usize, String> {
        let (digits, stop) = self.until(&[']']);
        let index = stop.and(digits.parse().ok()).filter(|index| *index <= MAX_INDEX);
        index.ok_or_else(|| format!("an index must be a number from 0 to {MAX_INDEX} in brackets"))
    }

    /// Reads up to and with the comma that ends an assignment.
    fn value(&mut self) -> Result<Value, String> {
        match self.syntax {
            Set::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            Set::Json => return self.json(),
            _ if self.rest.is_empty() => return Ok("".into()),
            _ => {}
        }
        if !self.skip('{') {
            let (text, _) = self.until(&[',']);
            return self.scalar(text);
        }
        let mut items = Vec::new();
        loop {
            let (text, stop) = self.until(&[',', '}']);
            let is_last = stop.ok_or("a list must end with }")? == '}';
            items.push(self.scalar(text)?);
            if is_last {
                self.skip(',');
                return Ok(items.into());
            }
        }
    }

    fn json(&mut self) -> Result<Value, String> {
        let mut value = Value::Null;
        self.rest = self.rest.trim_start();
        if !self.rest.is_empty() && !self.rest.starts_with(',') {
            let mut stream = Deserializer::from_str(self.rest).into_iter::<Value>();
            value = stream.next().transpose().map_err(|error| error.to_string())?.unwrap_or_default();
            self.rest = self.rest.get(stream.byte_offset()..).unwrap_or_default().trim_start();
        }
        self.skip(',');
        make_floats(&mut value);
        Ok(value)
    }

    fn scalar(&self, text: String) -> Result<Value, String> {
        Ok(match self.syntax {
            Set::File(read) => read(&text)?.into(),
            Set::Typed => match text.to_ascii_lowercase().as_str() {
                "true" => true.into(),
                "false" => false.into(),
                "null" => Value::Null,
                digits if digits == "0" || !digits.starts_with('0') => {
                    digits.parse::<i64>().map_or_else(|_| text.into(), Value::from)
                }
                _ => text.into(),
            },
            _ => text.into(),
        })
    }
}
