//! The controller's log: writing it, and reading its lines back in either encoding.

use std::fmt;
use std::io::IsTerminal as _;

use clap::ValueEnum;
use jiff::Timestamp;
use serde::Deserialize;
use tracing_subscriber::Layer as _;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().as_ref().map_or("", |value| value.get_name()))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Encoding {
    Console,
    Json,
}

/// Only Bowline's own lines: those of its libraries have not had secret values removed.
pub(crate) fn start(level: Level, encoding: Encoding) {
    let level = match level {
        Level::Debug => LevelFilter::DEBUG,
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Error => LevelFilter::ERROR,
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match encoding {
        Encoding::Console => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        Encoding::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("bowline", level)).init();
}

/// The last three are empty unless it is about a resource.
#[derive(Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Line {
    pub(crate) timestamp: Timestamp,
    pub(crate) level: Level,
    pub(crate) message: String,
    #[serde(default)]
    pub(crate) kind: String,
    #[serde(default)]
    pub(crate) namespace: String,
    #[serde(default)]
    pub(crate) name: String,
}

impl Line {
    /// `None` for text that no log call began, such as a message's second line.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if text.starts_with('{') {
            return serde_json::from_str(text).ok();
        }
        let (timestamp, rest) = text.split_once(' ')?;
        let (level, rest) = rest.trim_start().split_once(' ')?;
        let (message, fields) = rest.rsplit_once(" kind=\"").unwrap_or((rest, ""));
        let quoted = |text: &str| text.split('"').next().unwrap_or_default().to_owned();
        let field = |name| fields.split_once(&format!(" {name}=\"")).map(|(_, rest)| quoted(rest)).unwrap_or_default();
        Some(Self {
            timestamp: timestamp.parse().ok()?,
            level: Level::from_str(level, true).ok()?,
            message: message.to_owned(),
            kind: quoted(fields),
            namespace: field("namespace"),
            name: field("name"),
        })
    }
}

/// As `flux logs` prints a line.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} {}", self.timestamp, self.level)?;
        if !self.kind.is_empty() {
            write!(f, " {}/{}.{}", self.kind, self.name, self.namespace)?;
        }
        write!(f, " - {}", self.message)
    }
}
