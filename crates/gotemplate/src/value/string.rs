use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use super::memory;

/// As many bytes as fit without making a `Value` larger.
const INLINE: usize = 22;

/// A Go string: immutable bytes that need not be UTF-8. Cloning never copies a long one.
#[derive(Clone)]
pub struct Str(Repr);

#[derive(Clone)]
enum Repr {
    Inline(u8, [u8; INLINE]),
    Shared(Shared),
    Wrapped(Rc<dyn AsRef<[u8]>>),
}

#[derive(Clone)]
struct Shared(Rc<[u8]>);

impl Drop for Shared {
    #[inline]
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            memory::release(self.0.len());
        }
    }
}

impl Str {
    pub(crate) const EMPTY: &'static Self = &Self(Repr::Inline(0, [0; INLINE]));

    /// The caller's bytes, without a copy. They do not count towards the limit on memory.
    pub fn wrap(owner: impl AsRef<[u8]> + 'static) -> Self {
        Self(Repr::Wrapped(Rc::new(owner)))
    }

    /// The text, with U+FFFD for what is not UTF-8.
    pub fn to_str(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    /// `part`, which is a slice of this string, without a copy if it is all of it.
    pub(crate) fn part(&self, part: &[u8]) -> Self {
        if part.len() == self.len() { self.clone() } else { part.into() }
    }
}

impl Default for Str {
    fn default() -> Self {
        Self::EMPTY.clone()
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline(length, bytes) => &bytes[..usize::from(*length).min(INLINE)],
            Repr::Shared(shared) => &shared.0,
            Repr::Wrapped(owner) => (**owner).as_ref(),
        }
    }
}

impl AsRef<[u8]> for Str {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Str {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl From<&[u8]> for Str {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        if bytes.len() <= INLINE {
            let mut inline = [0; INLINE];
            inline[..bytes.len()].copy_from_slice(bytes);
            return Self(Repr::Inline(bytes.len() as u8, inline));
        }
        memory::hold(bytes.len());
        Self(Repr::Shared(Shared(bytes.into())))
    }
}

impl From<Vec<u8>> for Str {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.as_bytes().into()
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Str {}

impl PartialOrd for Str {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    /// Most keys of a map differ in their first byte, which spares the call to `memcmp`.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right) = (&**self, &**other);
        left.first().cmp(&right.first()).then_with(|| left.cmp(right))
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.to_str())
    }
}
