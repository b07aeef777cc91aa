use std::collections::BTreeMap;

use bowline_gostd::json::{Decoded, decode};

use crate::value::{MAX_NESTING, memory};
use crate::{Limits, List, Map, Value};

/// As `json.Unmarshal` into an `interface {}`: every number is a float.
pub fn from_json(text: &[u8]) -> Result<Value, String> {
    // A short text can stand for a great many maps.
    let ceiling = memory::held() + Limits::default().memory_bytes;
    decode(text, MAX_NESTING, |decoded| {
        Ok(match decoded {
            _ if memory::held() > ceiling => return Err("the JSON is too large".into()),
            Decoded::Null => Value::Nil,
            Decoded::Bool(truth) => truth.into(),
            Decoded::Number(number) => Value::Float(number),
            Decoded::String(text) => text.into(),
            Decoded::Array(items) => List::new(items).into(),
            Decoded::Object(entries) => {
                Map::of(entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<BTreeMap<_, _>>()).into()
            }
        })
    })
}
