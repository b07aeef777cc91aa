//! Results as text for people or as YAML, on standard output or in files.

use std::fmt::{Display, Write as _};
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use bowline_dialects::kluctl::{CommandResult, ObjectResult, Validation};
use bowline_manifest::yaml;
use serde_json::Value;

use crate::output;

const STANDARD_OUTPUT: &str = "-";

/// The value of `-o`.
#[derive(Clone)]
pub(super) struct Destination {
    is_yaml: bool,
    file: PathBuf,
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=').unwrap_or((text, STANDARD_OUTPUT)) {
            (format @ ("text" | "yaml"), file) => Ok(Self { is_yaml: format == "yaml", file: file.into() }),
            _ => Err("the format is text or yaml"),
        }
    }
}

impl Destination {
    pub(super) fn is_for_reading(&self) -> bool {
        !self.is_yaml && self.file == Path::new(STANDARD_OUTPUT)
    }

    pub(super) fn write(&self, text: &str, value: &Value) -> Result<()> {
        match self.is_yaml {
            true => write(&self.file, &yaml::to_string(value)),
            false if self.is_for_reading() => output::print_styled(text),
            false => write(&self.file, &anstream::adapter::strip_str(text).to_string()),
        }
    }
}

pub(super) fn write(file: &Path, text: &str) -> Result<()> {
    match file == Path::new(STANDARD_OUTPUT) {
        true => output::print(text),
        false => fs::write(file, text).with_context(|| format!("cannot write {}", file.display())),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Names,
    Changes,
}

pub(super) fn command_result(result: &CommandResult, detail: Detail) -> String {
    let names = |is_it: fn(&ObjectResult) -> bool| {
        result.objects.iter().filter(move |it| is_it(it)).map(|it| it.reference.id())
    };
    let changed = result.objects.iter().filter(|object| !object.changes.is_empty());
    let mut text = String::new();
    section(&mut text, "New objects", names(|object| object.new));
    section(&mut text, "Changed objects", changed.map(|object| changes(object, detail)));
    section(&mut text, "Deleted objects", names(|object| object.deleted));
    section(&mut text, "Applied hooks", names(|object| object.hook));
    section(&mut text, "Orphan objects", names(|object| object.orphan));
    section(&mut text, "Warnings", &result.warnings);
    section(&mut text, "Errors", &result.errors);
    text
}

pub(super) fn validation(validation: &Validation) -> String {
    let notes = validation.results.iter().map(|note| format!("{}: {}", note.reference.id(), note.message));
    let mut text = String::new();
    section(&mut text, "Validation Warnings", &validation.warnings);
    section(&mut text, "Validation Errors", &validation.errors);
    section(&mut text, "Results", notes);
    text
}

fn changes(object: &ObjectResult, detail: Detail) -> String {
    let mut text = object.reference.id().to_string();
    for change in object.changes.iter().filter(|_| detail == Detail::Changes) {
        let _ = write!(text, "\n  {}", change.json_path);
        for line in change.unified_diff.lines() {
            let colour = [('-', AnsiColor::Red), ('+', AnsiColor::Green)].into_iter().find(|it| line.starts_with(it.0));
            let style = Style::new().fg_color(colour.map(|(_, colour)| colour.into()));
            let _ = write!(text, "\n    {style}{line}{style:#}");
        }
    }
    text
}

fn section(text: &mut String, title: &str, entries: impl IntoIterator<Item = impl Display>) {
    let lines: String = entries.into_iter().map(|it| format!("  {}\n", it.to_string().replace('\n', "\n  "))).collect();
    if !lines.is_empty() {
        let (gap, bold) = (if text.is_empty() { "" } else { "\n" }, Style::new().bold());
        let _ = write!(text, "{gap}{bold}{title}:{bold:#}\n{lines}");
    }
}
