//! What Carvel's vendir and imgpkg do differently from Flux when they fetch.

mod download;
mod image;
mod selection;

use std::collections::BTreeMap;

pub use self::download::Download;
pub(crate) use self::image::{overlay, relocate};
pub use self::selection::highest_version;
use crate::{Error, ErrorKind};

/// A key that nothing reads is a mistake, such as Flux's name for the same thing.
pub(crate) fn check_keys(data: &BTreeMap<String, Vec<u8>>, known: &[&str]) -> Result<(), Error> {
    let Some(key) = data.keys().find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
    let message = format!("the Secret has the unknown key {key:?}; use only {}", known.join(", "));
    Err(Error::new(ErrorKind::Authentication, message))
}
