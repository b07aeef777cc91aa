//! Values that have fields: structs and modules.

use bowline_starlark::{Args, Held, HostValue, Result, Str, Thread, Value, spend};
use indexmap::IndexMap;

struct Fields(IndexMap<Str, Value>, #[expect(dead_code, reason = "held until dropped")] Held);

impl Fields {
    fn new(fields: impl IntoIterator<Item = (Str, Value)>) -> Self {
        let fields: IndexMap<_, _> = fields.into_iter().collect();
        let held = Held::new(2 * size_of::<(Str, Value)>() * (1 + fields.len()));
        Self(fields, held)
    }

    fn get(&self, name: &Str) -> Option<Value> {
        self.0.get(name).cloned()
    }

    fn names(&self) -> Vec<String> {
        self.0.keys().map(Str::to_string).collect()
    }
}

/// What data values are made of. It also serves as a mapping.
pub(crate) struct Struct(Fields);

impl Struct {
    pub(crate) fn value(fields: impl IntoIterator<Item = (Str, Value)>) -> Value {
        Value::object(Self(Fields::new(fields)))
    }

    pub(crate) fn entries(&self) -> Vec<(Value, Value)> {
        self.0.0.iter().map(|(name, value)| (name.clone().into(), value.clone())).collect()
    }
}

impl HostValue for Struct {
    fn type_name(&self) -> &'static str {
        "struct"
    }

    fn repr(&self) -> Result<String> {
        Ok("struct(...)".into())
    }

    fn truth(&self) -> bool {
        !self.0.0.is_empty()
    }

    fn attr(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.0.get(&name.into()))
    }

    fn attr_names(&self) -> Vec<String> {
        self.0.names()
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.0.len())
    }

    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        iterate(self.0.0.keys().cloned().map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.0.get(key.expect_str()?))
    }
}

pub(crate) struct Module {
    name: String,
    members: Fields,
}

impl Module {
    pub(crate) fn value(name: &str, members: impl IntoIterator<Item = (Str, Value)>) -> Value {
        Value::object(Self { name: name.to_owned(), members: Fields::new(members) })
    }
}

impl HostValue for Module {
    fn type_name(&self) -> &'static str {
        "module"
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<module {:?}>", self.name))
    }

    fn attr(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.members.get(&name.into()))
    }

    fn attr_names(&self) -> Vec<String> {
        self.members.names()
    }
}

/// An iterator over a copy, which counts as work and as memory.
pub(crate) fn iterate(values: Vec<Value>) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
    let held = Held::new(size_of_val(&*values));
    spend(values.len() / 4)?;
    Ok(Some(Box::new(values.into_iter().inspect(move |_| _ = &held))))
}

pub(crate) fn structure<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Struct::value(fields.into_iter().map(|(name, value)| (name.into(), value)))
}

pub(crate) fn module<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Module::value(name, members.into_iter().map(|(name, value)| (name.into(), value)))
}

/// A module's function, given as `module.name`, with its name in the module. Its errors start with the full name.
pub(crate) fn function(
    path: &'static str,
    body: impl Fn(&mut Thread, Args) -> Result<Value> + 'static,
) -> (&'static str, Value) {
    let name = path.rsplit('.').next().unwrap_or(path);
    (name, Value::builtin(path, move |thread, args| body(thread, args).map_err(|error| error.context(path))))
}
