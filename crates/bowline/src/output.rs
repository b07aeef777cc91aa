//! Data goes to stdout and progress to stderr.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

/// The reader of stdout has gone, as `head` does. The program ends quietly.
#[derive(Debug)]
pub(crate) struct ClosedPipe;

impl Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

impl std::error::Error for ClosedPipe {}

/// Writes to stdout. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(data: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    })
}

pub(crate) fn failure(message: impl Display) {
    report("✗", AnsiColor::Red, message);
}

/// Progress is not worth failing for, so an error in writing it is dropped.
fn report(mark: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().fg_color(Some(colour.into()));
    let _ = writeln!(anstream::stderr(), "{style}{mark}{style:#} {message}");
}
