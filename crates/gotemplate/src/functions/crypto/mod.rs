//! Sprig's passwords, keys and certificates.

pub(super) mod certificates;
mod der;
pub(super) mod keys;
pub(super) mod passwords;
