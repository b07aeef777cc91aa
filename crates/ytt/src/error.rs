//! Errors travel as Starlark's, with a frame for each place that they pass, and leave as diagnostics.

use std::fmt::Write as _;

use bowline_manifest::{Diagnostic, Position};
use bowline_starlark::{Error, Frame, Result};

/// How many of the places that led to an error are named.
const MAX_CALLERS: usize = 6;

pub(crate) trait Locate {
    /// The first place given to an error is where it happened; later ones led there.
    fn located(self, position: Option<&Position>) -> Self;
}

impl Locate for Error {
    fn located(self, position: Option<&Position>) -> Self {
        match position {
            Some(Position { file, line }) => self.at(Frame { file: (**file).into(), line: *line, function: "".into() }),
            None => self,
        }
    }
}

impl<T> Locate for Result<T> {
    fn located(self, position: Option<&Position>) -> Self {
        self.map_err(|error| error.located(position))
    }
}

pub(crate) fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(message))
}

pub(crate) fn position_of(frame: &Frame) -> Position {
    Position::new(&*frame.file, frame.line)
}

/// ` (file:line)`, or nothing.
pub(crate) fn aside(position: Option<&Position>) -> String {
    position.map(|position| format!(" ({position})")).unwrap_or_default()
}

pub(crate) fn from_diagnostic(Diagnostic { position, message, hint }: Diagnostic) -> Error {
    Error::new(Diagnostic { position: None, message, hint }.to_string()).located(position.as_ref())
}

pub(crate) fn to_diagnostic(error: &Error) -> Diagnostic {
    let mut places: Vec<_> = error.frames().iter().map(position_of).collect();
    places.dedup();
    let mut message = error.message().to_owned();
    if let Some(callers) = places.get(1..).filter(|callers| !callers.is_empty()) {
        let named: Vec<_> = callers.iter().take(MAX_CALLERS).map(Position::to_string).collect();
        let rest = if callers.len() > MAX_CALLERS { ", ..." } else { "" };
        // Writing to a string cannot fail.
        let _ = write!(message, " (from {}{rest})", named.join(", "));
    }
    Diagnostic::new(message).at(places.into_iter().next())
}
