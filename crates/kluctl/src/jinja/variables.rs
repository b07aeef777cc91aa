//! A project's variables, as one template sees them.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::value::Object;
use minijinja::{Error, Value};
use parking_lot::Mutex;

use super::collections::{dict, list};
use super::functions::GLOBALS;
use crate::Args;

/// Each is copied when it is first used, so what a template changes stays in that template.
#[derive(Debug)]
pub(super) struct Variables {
    all: Arc<Args>,
    used: Mutex<HashMap<String, Value>>,
}

/// The name under which a template finds its own context, to pass it on.
pub(super) const CONTEXT: &str = "__context";

impl Variables {
    pub(super) fn new(all: Arc<Args>) -> Self {
        Self { all, used: Mutex::default() }
    }
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str().filter(|name| !GLOBALS.contains(name))?;
        if name == CONTEXT {
            return Some(Value::from_dyn_object(self.clone()));
        }
        let json = self.all.get(name)?;
        Some(self.used.lock().entry(name.into()).or_insert_with(|| from_json(json).unwrap_or_else(Value::from)).clone())
    }
}

/// Variables reach Python through Go's JSON, in which a whole number has no point.
pub(super) fn from_json(json: &serde_json::Value) -> Result<Value, Error> {
    use serde_json::Value as Json;
    Ok(match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match (number.as_i64(), number.as_u64(), number.as_f64().unwrap_or_default()) {
            (Some(whole), ..) => whole.into(),
            (_, Some(whole), _) => whole.into(),
            (.., float) if float.fract() == 0.0 && float.abs() < 1e21 => (float as i128).into(),
            (.., float) => float.into(),
        },
        Json::String(text) => text.into(),
        Json::Array(items) => list(items.iter().map(from_json).collect::<Result<Vec<_>, _>>()?)?,
        Json::Object(map) => dict(
            map.iter().map(|(key, value)| Ok((key.into(), from_json(value)?))).collect::<Result<Vec<_>, Error>>()?,
        )?,
    })
}
