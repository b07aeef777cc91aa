//! The parser's events for a text, as the Go parsers would read it.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span};

use super::quirks::{self, Rewrite};
use super::{MAX_DEPTH, MAX_FILE_BYTES, MAX_MARKS, count_marks, decode};
use crate::{Diagnostic, Position};

/// Each allowance for Go's syntax means reading a document again.
const MAX_REREAD_BYTES: usize = 16 << 20;

/// Builds a tree from events.
pub trait Listener {
    /// `span` is a place in `text`, which may differ from the file within a line.
    fn accept(&mut self, event: Event<'_>, line: u32, span: &Span, text: &str) -> Result<(), Diagnostic>;

    /// Whether the innermost open collection is in brackets.
    fn in_flow(&self) -> bool;

    /// Forgets the events so far: they come again from the start.
    fn restart(&mut self);
}

/// Gives a file's events to a listener, for a tree that [`parse`](super::parse) does not build.
pub fn listen(file: &str, bytes: &[u8], listener: &mut impl Listener) -> Result<(), Diagnostic> {
    EventReader { file, lines_before: 0, reread: 0 }.read(&checked_text(file, bytes)?, listener)
}

/// The text of a file that is within the limits and has only characters that YAML allows.
pub(super) fn checked_text<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Diagnostic> {
    let error = |line, message: String| Diagnostic::new(message).at(Position::new(file, line));
    if bytes.len() > MAX_FILE_BYTES {
        return Err(error(0, format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = decode(file, bytes)?;
    if text.len() > MAX_MARKS && count_marks(text.as_bytes()) > MAX_MARKS {
        let message = format!("the file has more punctuation marks than the limit of {MAX_MARKS}");
        return Err(error(0, message).with_hint("it holds too many values; split it"));
    }
    if let Some((offset, control)) = find_control(&text) {
        let message = format!("the control character U+{:04X} is not allowed in YAML", u32::from(control));
        return Err(error(1 + count_lines(&text[..offset]), message).with_hint("remove it, or save the file as UTF-8"));
    }
    Ok(text)
}

pub(super) fn too_deep(file: &str, line: u32) -> Diagnostic {
    Diagnostic::new(format!("values are nested deeper than the limit of {MAX_DEPTH} levels"))
        .at(Position::new(file, line))
}

pub(super) fn count_lines(text: &str) -> u32 {
    u32::try_from(memchr::memchr_iter(b'\n', text.as_bytes()).count()).unwrap_or(u32::MAX)
}

fn find_control(text: &str) -> Option<(usize, char)> {
    // The pass over bytes has no early exit, so that it is vectorised.
    let suspect =
        |byte: u8| (byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r')) | matches!(byte, 0x7f | 0xc2 | 0xef);
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) {
        return None;
    }
    let is_control = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.char_indices().find(|&(_, c)| is_control(c) && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
}

pub(super) struct EventReader<'a> {
    pub(super) file: &'a str,
    pub(super) lines_before: u32,
    pub(super) reread: usize,
}

impl EventReader<'_> {
    fn error(&self, line: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(Position::new(self.file, line))
    }

    pub(super) fn read(&mut self, text: &str, listener: &mut impl Listener) -> Result<(), Diagnostic> {
        let mut text = Cow::Borrowed(text);
        while let Some(rewrite) = self.read_until_quirk(&text, listener)? {
            self.reread += text.len();
            if self.reread > MAX_REREAD_BYTES {
                let line = self.lines_before + 1 + count_lines(&text[..rewrite.range.start]);
                return Err(self.error(
                    line,
                    "this is not valid YAML 1.2, and the file has too many such places to make allowance for",
                ));
            }
            text.to_mut().replace_range(rewrite.range, &rewrite.text);
            listener.restart();
        }
        Ok(())
    }

    fn read_until_quirk(&self, text: &str, listener: &mut impl Listener) -> Result<Option<Rewrite>, Diagnostic> {
        let options = granit_parser::options! {
            emit_comments: false,
            bom_inside_document_as_content: true,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
        };
        let has_tabs = text.contains('\t');
        // Where the last bare or quoted scalar outside brackets ended, if no other value has come since.
        let mut gap_start = None;
        for next in Parser::new_from_str_with_options(text, options) {
            let in_flow = listener.in_flow();
            let (event, span) = match next {
                Ok(next) => next,
                Err(error) => {
                    let rewrite = quirks::error_offset(&error, text)
                        .and_then(|at| Rewrite::for_error(error.kind(), text, at, in_flow));
                    return rewrite.map(Some).ok_or_else(|| self.syntax_error(&error, text));
                }
            };
            if let Event::Scalar { style, .. } = &event
                && (in_flow || has_tabs)
                && let Some(range) =
                    span.byte_range().filter(|_| !matches!(style, ScalarStyle::Plain { implicit: true, .. }))
            {
                let is_block = matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
                let gap = gap_start.filter(|_| !in_flow && !is_block);
                if let Some(tab) =
                    gap.and_then(|start| Some(start + quirks::refused_tab(text.get(start..range.start)?)?))
                {
                    let line = self.lines_before + 1 + count_lines(&text[..tab]);
                    return Err(self.error(line, "a tab is used for indentation").with_hint("use spaces"));
                }
                gap_start = (!in_flow && !is_block).then_some(range.end);
                let is_bare_in_flow = in_flow && matches!(style, ScalarStyle::Plain { .. });
                if let Some(rewrite) = is_bare_in_flow.then(|| Rewrite::for_flow_scalar(text, range)).flatten() {
                    return Ok(Some(rewrite));
                }
            } else if in_flow || matches!(event, Event::DocumentEnd { .. }) {
                gap_start = None;
            }
            listener.accept(event, self.lines_before.saturating_add(span.start.line() as u32), &span, text)?;
        }
        Ok(None)
    }

    fn syntax_error(&self, error: &ScanError, text: &str) -> Diagnostic {
        let before = quirks::error_offset(error, text).and_then(|at| text.get(..at));
        let index = before.map_or(error.marker().line().saturating_sub(1) as u32, count_lines);
        let line = self.lines_before.saturating_add(index + 1);
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return too_deep(self.file, line);
        }
        let diagnostic = self.error(line, format!("invalid YAML: {}", error.info()));
        let source = text.lines().nth(index as usize).unwrap_or_default();
        if source.trim_start_matches(' ').starts_with('\t') {
            diagnostic.with_hint("the line is indented with a tab; use spaces")
        } else if text.lines().skip(index.saturating_sub(1) as usize).take(2).any(|line| line.contains('\u{a0}')) {
            diagnostic.with_hint("this line or the one before has a non-breaking space; use a plain one")
        } else if source.contains("{{") {
            diagnostic.with_hint("the line looks like a template; render it first or put the value in quotes")
        } else {
            diagnostic
        }
    }
}
