use std::fmt;
use std::rc::Rc;

use crate::budget::spend_bytes;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to compile or to run. It displays as its message alone.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    frames: Vec<Frame>,
    is_limit: bool,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub file: Rc<str>,
    pub line: u32,
    /// `<toplevel>` outside any function.
    pub function: Rc<str>,
}

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        // A program can catch errors in a loop. If this is the last step, the next one says so.
        let _ = spend_bytes(message.len());
        Self(Box::new(Details { message, frames: Vec::new(), is_limit: false }))
    }

    #[cold]
    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), frames: Vec::new(), is_limit: true }))
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The calls that were open, innermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.0.frames
    }

    /// Whether a limit was reached. A program must not be able to catch that.
    pub fn is_limit(&self) -> bool {
        self.0.is_limit
    }

    /// Adds a frame outside those that it has.
    pub fn at(mut self, frame: Frame) -> Self {
        self.0.frames.push(frame);
        self
    }

    pub fn context(mut self, prefix: impl fmt::Display) -> Self {
        self.0.message = format!("{prefix}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}
pub(crate) use bail;

/// ` (did you mean NAME?)` if one of `names` is close to `wanted`, else nothing.
pub(crate) fn suggestion<'a>(wanted: &str, mark: &str, names: impl Iterator<Item = &'a str>) -> String {
    const LONGEST: usize = 64;
    let plain = |name: &str| name.chars().filter(|it| *it != '_').take(LONGEST).collect::<String>().to_lowercase();
    let wanted = plain(wanted);
    let nearest = names.take(1000).map(|name| (strsim::levenshtein(&wanted, &plain(name)), name)).min();
    match nearest {
        Some((distance, name)) if distance < wanted.len().div_ceil(2) => format!(" (did you mean {mark}{name}?)"),
        _ => String::new(),
    }
}
