use std::any::Any;
use std::cmp::Ordering;
use std::ops::Deref;
use std::rc::Rc;

use super::heap::{self, OVERHEAD};
use crate::error::bail;
use crate::{Args, Held, Result, Thread, Value};

/// A type that the host defines. Every default says that the operation is not supported.
///
/// Such a value is not hashable, and freezing does not enter it.
pub trait HostValue: Any {
    fn type_name(&self) -> &'static str;

    fn repr(&self) -> Result<String> {
        Ok(self.type_name().into())
    }

    fn truth(&self) -> bool {
        true
    }

    fn attr(&self, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn attr_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn length(&self) -> Option<usize> {
        None
    }

    /// A mapping yields its keys.
    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        Ok(None)
    }

    /// Whether `x[key]`, `key in x` and `**x` go through [`get`](Self::get).
    fn is_mapping(&self) -> bool {
        false
    }

    fn get(&self, _key: &Value) -> Result<Option<Value>> {
        Ok(None)
    }

    /// An element of what has a length and is no mapping. `index` is in range.
    fn index(&self, _index: usize) -> Result<Option<Value>> {
        Ok(None)
    }

    /// `x[a:b:c]` of what has a length. The indices are in range.
    fn slice(&self, _indices: &mut dyn Iterator<Item = usize>) -> Result<Option<Value>> {
        Ok(None)
    }

    /// `x[key] = value`
    fn set(&self, _key: &Value, _value: Value) -> Result<()> {
        bail!("{} value does not support item assignment", self.type_name())
    }

    fn is_callable(&self) -> bool {
        false
    }

    fn call(&self, _thread: &mut Thread, _args: Args) -> Result<Value> {
        bail!("invalid call of non-function ({})", self.type_name())
    }

    /// Asked only about another host value. Every value equals itself.
    fn equals(&self, _other: &Value) -> Result<bool> {
        Ok(false)
    }

    fn compare(&self, _other: &Value) -> Result<Option<Ordering>> {
        Ok(None)
    }
}

/// A [`HostValue`].
#[derive(Clone)]
pub struct Object(Rc<Boxed>);

struct Boxed(Box<dyn HostValue>, #[expect(dead_code, reason = "it counts until it is dropped")] Held);

/// Stands in for a value that is being dropped.
struct Gone;

impl HostValue for Gone {
    fn type_name(&self) -> &'static str {
        "gone"
    }
}

impl Drop for Boxed {
    fn drop(&mut self) {
        heap::release(std::mem::replace(&mut self.0, Box::new(Gone)));
    }
}

impl Object {
    pub(super) fn new(value: impl HostValue) -> Self {
        let held = Held::new(3 * OVERHEAD + size_of_val(&value));
        Self(Rc::new(Boxed(Box::new(value), held)))
    }

    pub(super) fn downcast<T: HostValue>(&self) -> Option<&T> {
        (&*self.0.0 as &dyn Any).downcast_ref()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Deref for Object {
    type Target = dyn HostValue;

    fn deref(&self) -> &Self::Target {
        &*self.0.0
    }
}
