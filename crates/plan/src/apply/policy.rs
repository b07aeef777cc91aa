//! What a dialect may have to say about a write once the live object is known.

use std::fmt;

use bowline_manifest::{Digest, Object, ObjectId};

/// Carries values over from the live object.
pub trait Rebase: fmt::Debug + Send + Sync {
    /// What to send in place of `wanted`. It must have the same identity.
    fn rebase(&self, wanted: &Object, live: &Object) -> Result<Object, String>;

    /// Of the rules: an object is looked at again when this changes.
    fn digest(&self) -> Digest;
}

/// Rules on each field that a write would take from another field manager. Without one, all are taken.
pub trait Arbiter: fmt::Debug + Send + Sync {
    fn rule(&self, dispute: &FieldDispute<'_>) -> Ruling;

    /// Of the rules: an object is looked at again when this changes.
    fn digest(&self) -> Digest;
}

#[derive(Clone, Copy, Debug)]
pub struct FieldDispute<'a> {
    pub wanted: &'a Object,
    pub live: &'a Object,
    /// A JSON pointer into `wanted`.
    pub pointer: &'a str,
    pub manager: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Take,
    /// The field is left out of the write, and the outcome says so.
    Yield,
    YieldQuietly,
}

/// A field that was not written, because another manager has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Yielded {
    pub object: ObjectId,
    pub field: String,
    pub manager: String,
}

impl fmt::Display for Yielded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} is not updated, because the field manager {} has it", self.object, self.field, self.manager)
    }
}
