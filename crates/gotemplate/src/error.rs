use std::fmt;

/// How many callers an error shows before it only counts them.
const SHOWN_FRAMES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not a template.
    Parse,
    /// An expression cannot be evaluated, or a function failed.
    Execute,
    /// The template itself asked to fail.
    Raised,
    /// One of the [`Limits`](crate::Limits) was reached.
    Limit,
}

/// A place in a template. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The expression as written; empty for a parse error.
    pub expression: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    frames: Vec<Frame>,
    /// Whether the template that the error is passing through has added its frame.
    placed: bool,
}

impl Error {
    /// A function failed.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(ErrorKind::Execute, message)
    }

    /// The template asked to fail with this message.
    pub fn raised(message: impl Into<String>) -> Self {
        Self::of(ErrorKind::Raised, message)
    }

    pub(crate) fn of(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), frames: Vec::new(), placed: false }))
    }

    #[cold]
    pub(crate) fn limit(what: fmt::Arguments) -> Self {
        Self::of(ErrorKind::Limit, format!("{what}; look for a loop, a recursion or a value that grows without end"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it happened, then the calls that led there.
    pub fn frames(&self) -> &[Frame] {
        &self.0.frames
    }

    /// Adds a frame, unless a smaller expression of the same template has.
    pub(crate) fn at(mut self, frame: impl FnOnce() -> Frame) -> Self {
        if !std::mem::replace(&mut self.0.placed, true) {
            self.0.frames.push(frame());
        }
        self
    }

    pub(crate) fn leaving_template(mut self) -> Self {
        self.0.placed = false;
        self
    }

    #[cold]
    pub(crate) fn in_function(mut self, name: &str) -> Self {
        if self.0.frames.is_empty() && self.0.kind == ErrorKind::Execute {
            self.0.message = format!("error calling {name}: {}", self.0.message);
        }
        self
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)?;
        if self.expression.is_empty() { Ok(()) } else { write!(f, ": at <{}>", self.expression) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some((place, callers)) = self.frames().split_first() else { return f.write_str(self.message()) };
        write!(f, "{place}: {}", self.message())?;
        for (index, caller) in callers.iter().enumerate() {
            if index < SHOWN_FRAMES || index + 1 == callers.len() {
                write!(f, "\n  called from {caller}")?;
            } else if index == SHOWN_FRAMES {
                write!(f, "\n  and {} more calls", callers.len() - SHOWN_FRAMES - 1)?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Returns from a function with a formatted [`Error::new`].
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}
pub(crate) use bail;
