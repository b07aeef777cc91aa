//! The values that a chart or its user gives.

pub(crate) mod coalesce;
pub(crate) mod schema;
mod set;
pub(crate) mod shared;

use bowline_manifest::{Diagnostic, yaml};
use serde_json::{Map, Number, Value};

pub use set::Set;

use crate::Result;

/// Templates can tell a float from an integer. As in Helm, every number is a float unless `--set` gave it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(pub(crate) Map<String, Value>);

impl Values {
    pub fn from_json(mut map: Map<String, Value>) -> Self {
        map.values_mut().for_each(make_floats);
        Self(map)
    }

    /// Reads a values file. If it has several documents, they are merged.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let mut text = yaml::decode(file, bytes)?;
        // Helm ends the last line, so a block scalar there keeps a line break that the file does not have.
        if !text.ends_with('\n') {
            text.to_mut().push('\n');
        }
        let mut values = Self::default();
        for (document, position) in yaml::parse_json(file, text.as_bytes())? {
            let Value::Object(map) = document else {
                return Err(Diagnostic::new("the values are not a mapping").at(position).with_hint("write key: value"));
            };
            values.merge(Self::from_json(map));
        }
        Ok(values)
    }

    /// Merges mappings at every depth. Anything else in `later` replaces what was there, a null too.
    pub fn merge(&mut self, later: Self) {
        merge(&mut self.0, later.0);
    }

    /// Applies assignments such as `a.b[0]=1,c={x,y}`. An error names keys, and never a value.
    pub fn set(&mut self, assignments: &str, syntax: Set<'_>) -> Result<()> {
        set::apply(self, assignments, syntax).map_err(Diagnostic::new)
    }

    /// An object. Whole numbers are integers, as Go writes them.
    pub fn to_json(&self) -> Value {
        let mut json = Value::Object(self.0.clone());
        convert_numbers(&mut json, to_integer);
        json
    }

    /// Roughly the bytes that a copy takes.
    pub(crate) fn weight(&self) -> usize {
        self.0.iter().map(|(key, value)| key.len() + weight(value)).sum()
    }

    /// The weight of all that is under a key `global`, which each subchart may get a copy of.
    pub(crate) fn weight_of_globals(&self) -> usize {
        fn globals(map: &Map<String, Value>) -> usize {
            let below = |(key, value): (&String, &Value)| match value {
                _ if key == "global" => weight(value),
                Value::Object(inner) => globals(inner),
                _ => 0,
            };
            map.iter().map(below).sum()
        }
        globals(&self.0)
    }
}

fn weight(value: &Value) -> usize {
    size_of::<(String, Value)>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(map) => map.iter().map(|(key, value)| key.len() + weight(value)).sum(),
            _ => 0,
        }
}

fn merge(earlier: &mut Map<String, Value>, later: Map<String, Value>) {
    for (key, value) in later {
        match (earlier.get_mut(&key), value) {
            (Some(Value::Object(earlier)), Value::Object(later)) => merge(earlier, later),
            (_, value) => drop(earlier.insert(key, value)),
        }
    }
}

fn make_floats(value: &mut Value) {
    convert_numbers(value, |number| Number::from_f64(number.as_f64()?));
}

fn to_integer(number: &Number) -> Option<Number> {
    let float = number.as_f64().filter(|float| number.is_f64() && float.fract() == 0.0)?;
    Number::from_i128(float.to_string().parse().ok()?)
}

fn convert_numbers(value: &mut Value, convert: fn(&Number) -> Option<Number>) {
    match value {
        Value::Number(number) => *number = convert(number).unwrap_or_else(|| number.clone()),
        Value::Array(items) => items.iter_mut().for_each(|item| convert_numbers(item, convert)),
        Value::Object(map) => map.values_mut().for_each(|item| convert_numbers(item, convert)),
        _ => {}
    }
}
