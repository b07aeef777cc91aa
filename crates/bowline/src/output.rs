//! Data goes to stdout and progress to stderr.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use bowline_manifest::yaml;
use serde_json::Value;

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
    write_out(io::stdout().lock(), data.as_ref())
}

/// As `print`, for text with colours, which only a terminal gets.
pub(crate) fn print_styled(text: &str) -> anyhow::Result<()> {
    write_out(anstream::stdout().lock(), text.as_bytes())
}

fn write_out(mut stdout: impl Write, data: &[u8]) -> anyhow::Result<()> {
    stdout.write_all(data).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    })
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Json,
    Yaml,
}

pub(crate) fn print_value(value: &Value, format: Format) -> anyhow::Result<()> {
    match format {
        Format::Json => print(format!("{value:#}\n")),
        Format::Yaml => print(yaml::to_string(value)),
    }
}

/// Prints YAML documents, each after a `---`, so that the outputs of several commands can be joined.
pub(crate) fn print_documents<'a>(documents: impl IntoIterator<Item = &'a Value>) -> anyhow::Result<()> {
    let mut text = String::new();
    for document in documents {
        text.push_str("---\n");
        yaml::write_document(&mut text, document);
    }
    print(text)
}

/// Asks on stderr, and fails unless the line read from stdin says yes. `flag` is what skips the question.
pub(crate) fn confirm(question: impl Display, flag: &str) -> anyhow::Result<()> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    if !io::stdin().is_terminal() || answer.is_empty() {
        writeln!(io::stderr())?;
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => anyhow::bail!("not confirmed, so nothing has changed; {flag} skips the question"),
    }
}

/// Such as `1 object` or `2 objects`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn waiting(message: impl Display) {
    report(Step::Waiting, message);
}

pub(crate) fn success(message: impl Display) {
    report(Step::Success, message);
}

pub(crate) fn warning(message: impl Display) {
    report(Step::Warning, message);
}

pub(crate) fn failure(message: impl Display) {
    report(Step::Failure, message);
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Waiting,
    Success,
    Warning,
    Failure,
}

type Listener = Box<dyn Fn(Step, String)>;

tokio::task_local! {
    static LISTENER: Listener;
}

/// Runs `work`, whose progress goes to `listener` as well as to stderr.
pub(crate) async fn overheard<T>(listener: impl Fn(Step, String) + 'static, work: impl Future<Output = T>) -> T {
    LISTENER.scope(Box::new(listener), work).await
}

/// Progress is not worth failing for, so an error in writing it is dropped.
fn report(step: Step, message: impl Display) {
    let _ = LISTENER.try_with(|listener| listener(step, message.to_string()));
    let (mark, colour) = match step {
        Step::Waiting => ("◎", AnsiColor::Cyan),
        Step::Success => ("✔", AnsiColor::Green),
        Step::Warning => ("!", AnsiColor::Yellow),
        Step::Failure => ("✗", AnsiColor::Red),
    };
    let style = Style::new().fg_color(Some(colour.into()));
    let _ = writeln!(anstream::stderr(), "{style}{mark}{style:#} {message}");
}

/// A file from a pull request must not move the cursor, start a line or turn the text round.
pub(crate) fn printable(text: &str) -> String {
    let is_unsafe =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A message on one line.
pub(crate) fn flat(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
