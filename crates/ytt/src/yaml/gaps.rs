//! What stands between the scalars of a file: comments, and the marks that start array items.

use granit_parser::Span;

use super::read::MAX_PARTS;

#[derive(Debug)]
pub(crate) struct Comment {
    pub(crate) line: u32,
    /// All after the `#`.
    pub(crate) text: String,
}

/// Moves through the text behind the parser, which has found it well-formed so far.
#[derive(Default)]
pub(super) struct Gaps {
    offset: usize,
    lines_passed: u32,
    pub(super) comments: Vec<Comment>,
}

impl Gaps {
    /// Moves past the next `-`, `[`, `]` or `,`, whichever is asked for, and returns its line.
    pub(super) fn pass_mark(&mut self, text: &str, mark: u8) -> u32 {
        self.scan(text, text.len(), Some(mark));
        self.lines_passed + 1
    }

    /// Moves past a scalar or an alias.
    pub(super) fn pass_value(&mut self, text: &str, span: &Span) {
        let Some(range) = span.byte_range() else { return };
        self.scan(text, range.start, None);
        if range.end > self.offset {
            (self.offset, self.lines_passed) = (range.end, (span.end.line() as u32).saturating_sub(1));
        }
    }

    pub(super) fn pass_rest(&mut self, text: &str) {
        self.scan(text, text.len(), None);
    }

    fn scan(&mut self, text: &str, end: usize, mark: Option<u8>) {
        while let Some(rest) = text.get(self.offset..).filter(|_| self.offset < end && self.comments.len() <= MAX_PARTS)
        {
            let until = |ends: &[char]| rest.find(ends).unwrap_or(rest.len());
            let length = match rest.as_bytes() {
                [b'#', ..] => {
                    let length = until(&['\n', '\r']);
                    self.comments.push(Comment { line: self.lines_passed + 1, text: rest[1..length].to_owned() });
                    length
                }
                // ytt does not see a comment after a block scalar's header or a directive.
                [b'|' | b'>' | b'%', ..] => until(&['\n', '\r']),
                [b'&' | b'!', ..] => until(&[' ', '\t', '\n', '\r', ',', ']', '}']),
                [b'-', b'-', b'-', ..] => 3,
                [b'\r', b'\n', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    self.lines_passed += 1;
                    1
                }
                [byte, ..] if Some(*byte) == mark => return self.offset += 1,
                _ => rest.chars().next().map_or(1, char::len_utf8),
            };
            self.offset += length;
        }
    }
}
