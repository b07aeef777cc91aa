//! A diagnostic that does not know its file yet.

use bowline_manifest::{Diagnostic, Position};

pub(crate) struct Error {
    line: u32,
    diagnostic: Diagnostic,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::at(0, message)
    }

    pub(crate) fn at(line: u32, message: impl Into<String>) -> Self {
        Self { line, diagnostic: Diagnostic::new(message) }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_hint(hint), ..self }
    }

    pub(crate) fn in_file(self, file: &str) -> Diagnostic {
        self.diagnostic.at(Position::new(file, self.line))
    }
}

impl From<Diagnostic> for Error {
    fn from(mut diagnostic: Diagnostic) -> Self {
        Self { line: diagnostic.position.take().map_or(0, |position| position.line), diagnostic }
    }
}
