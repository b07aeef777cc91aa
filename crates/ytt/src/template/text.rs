//! Text with code between `(@` and `@)`.

use bowline_manifest::Position;
use bowline_starlark::Result;
use memchr::memmem;

use super::{ADD_STRING, ADD_TEXT, Code};
use crate::error::{Locate, fail};

const OPEN: &[u8] = b"(@";
const CLOSE: &[u8] = b"@)";

pub(super) fn is_template(text: &[u8]) -> bool {
    memmem::find(text, OPEN).is_some() || memmem::find(text, CLOSE).is_some()
}

fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}

/// Writes the code that produces `text`, which starts at `start`.
pub(super) fn translate(code: &mut Code, text: &[u8], start: &Position) -> Result<()> {
    let error = |line, message: &str| fail(message).located(Some(&Position { line, ..start.clone() }));
    let (mut rest, mut line, mut trims_start) = (text, start.line, false);
    loop {
        let open = memmem::find(rest, OPEN);
        let (mut literal, tag) = rest.split_at(open.unwrap_or(rest.len()));
        if let Some(stray) = memmem::find(literal, CLOSE) {
            return error(line + count_lines(&literal[..stray]), "this @) has no (@ before it");
        }
        let tag_line = line + count_lines(literal);
        if trims_start {
            literal = &literal[blank_prefix(literal)..];
        }
        if tag.starts_with(b"(@-") {
            literal = &literal[..literal.len() - blank_suffix(literal)];
        }
        code.push(line, &format!("{ADD_TEXT}({})", code.parts.texts.len()));
        code.parts.texts.push(literal.into());

        let Some(tag) = tag.strip_prefix(OPEN) else { return Ok(()) };
        let inside = memmem::find(tag, CLOSE).map(|close| &tag[..close]);
        let Some(inside) = inside.filter(|inside| memmem::find(inside, OPEN).is_none()) else {
            return error(tag_line, "this (@ is not closed with @)");
        };
        let Ok(source) = str::from_utf8(inside) else { return error(tag_line, "the code is not valid UTF-8") };
        (rest, line, trims_start) =
            (&tag[inside.len() + CLOSE.len()..], tag_line + count_lines(inside), source.ends_with('-'));
        let source = source.strip_prefix('-').unwrap_or(source);
        let source = source.strip_suffix('-').unwrap_or(source);
        match source.strip_prefix('=') {
            Some(expression) => code.push(tag_line, &format!("{ADD_STRING}(({expression}))")),
            None => code.push(tag_line, source),
        }
    }
}

fn blank_prefix(text: &[u8]) -> usize {
    text.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len() - chunk.valid().trim_start().len())
}

fn blank_suffix(text: &[u8]) -> usize {
    let last = text.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    last.map_or(0, |chunk| chunk.valid().len() - chunk.valid().trim_end().len())
}
