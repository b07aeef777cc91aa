//! Why a source could not be read.

use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Retrying cannot help until the URL changes.
    InvalidUrl,
    /// A version range or commit id is malformed. Retrying cannot help until it changes.
    InvalidReference,
    /// The source asks for something that is not implemented, which the message names.
    Unsupported,
    /// The credentials are malformed, or the server wants others.
    Authentication,
    /// The repository has no branch and no tag.
    EmptyRepository,
    /// The repository, ref or commit does not exist.
    NotFound,
    /// The server could not be reached, or the connection broke.
    Connection,
    /// The server answered with an error of its own.
    Server,
    Timeout,
    LimitExceeded,
    /// What arrived is truncated, damaged or unsafe to use.
    Corrupt,
    /// No signature passes, or whom to trust is not well given.
    Verification,
}

/// The message gives the cause and the next step, and holds no credentials.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn corrupt(what: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Corrupt,
            format!("{what}; if this persists, check the server and any proxy in front of it"),
        )
    }

    pub(crate) fn map_message(self, change: impl FnOnce(String) -> String) -> Self {
        Self { kind: self.kind, message: change(self.message) }
    }
}

/// Carries an error through `Read`.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Takes back an error carried through `Read`. Any other comes from a decoder that met bad data.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::corrupt("the download is truncated"),
            _ => Self::corrupt(format_args!("the download is damaged: {error}")),
        })
    }
}
