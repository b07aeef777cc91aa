//! A short cut for the indented mappings, lists and bare scalars that make up nearly all of any large manifest. It is
//! several times as fast as the full parser, to which it hands single values that are written in other ways.
//!
//! It never reports an error. At anything unusual it gives up, and the full parser reads the whole document.

use memchr::{memchr, memchr3_iter};

use super::read::keep_last_of_each_key;
use super::{Field, MAX_DEPTH, Node, Rules, Style, Tag, Text, implicit_tag, scalar};

/// YAML looks only so far ahead for the colon after a key.
const MAX_KEY_BYTES: usize = 1000;

/// Parses the text of one value, given the number of lines before it.
type Delegate<'a> = dyn FnMut(&str, u32) -> Option<Node> + 'a;

/// One document.
pub(super) fn read<'d>(text: &str, lines_before: u32, rules: Rules, delegate: &'d mut Delegate<'d>) -> Option<Node> {
    if memchr(b'\r', text.as_bytes()).is_some() {
        return None;
    }
    let (text, line) = text.strip_prefix("---\n").map_or((text, lines_before), |rest| (rest, lines_before + 1));
    let cursor = Cursor { unread: text, rest: "", tail: "", column: None, line, blank_lines: 0, after_comment: false };
    let mut reader = Reader { cursor, rules, fields: Vec::new(), delegate };
    reader.cursor.next_line();
    let root = reader.mapping(reader.cursor.column?, 1)?;
    reader.cursor.column.is_none().then_some(root)
}

struct Cursor<'t> {
    /// The lines after this one.
    unread: &'t str,
    /// What is left of this line.
    rest: &'t str,
    /// `rest` and all that follows it.
    tail: &'t str,
    /// Where `rest` starts; `None` at the end of the text.
    column: Option<usize>,
    line: u32,
    /// What the last move to a new line passed over.
    blank_lines: usize,
    after_comment: bool,
}

fn count_spaces(text: &str) -> usize {
    let words = text.as_bytes().chunks_exact(8).take_while(|word| word == b"        ").count() * 8;
    words + text.as_bytes()[words..].iter().take_while(|&&byte| byte == b' ').count()
}

/// The indentation of the first line, the rest of that line, and the lines after it.
fn split_line(text: &str) -> (usize, &str, &str) {
    let indent = count_spaces(text);
    let text = &text[indent..];
    memchr(b'\n', text.as_bytes()).map_or((indent, text, ""), |end| (indent, &text[..end], &text[end + 1..]))
}

impl Cursor<'_> {
    /// Moves to the next line that is neither blank nor a comment.
    fn next_line(&mut self) {
        (self.column, self.rest, self.blank_lines, self.after_comment) = (None, "", 0, false);
        while !self.unread.is_empty() {
            let (indent, content, unread) = split_line(self.unread);
            (self.tail, self.unread, self.line) = (&self.unread[indent..], unread, self.line + 1);
            match content.as_bytes().first() {
                None => self.blank_lines += 1,
                Some(b'#') => self.after_comment = true,
                Some(_) => return (self.column, self.rest) = (Some(indent), content),
            }
        }
    }

    /// Passes `length` bytes of this line and the spaces after them. Returns whether a value follows.
    fn skip(&mut self, length: usize) -> bool {
        let length = length + count_spaces(&self.rest[length..]);
        (self.rest, self.tail, self.column) =
            (&self.rest[length..], &self.tail[length..], self.column.map(|column| column + length));
        !self.rest.is_empty() && !self.rest.starts_with('#')
    }

    fn is_at_dash(&self) -> bool {
        matches!(self.rest.as_bytes(), [b'-'] | [b'-', b' ', ..])
    }
}

/// How the bare text at the start of a line ends.
enum End {
    Colon(usize),
    Comment(usize),
    Line,
}

fn find_end(text: &str) -> Option<End> {
    let bytes = text.as_bytes();
    for at in memchr3_iter(b':', b'#', b'\t', bytes) {
        match bytes[at] {
            b':' if bytes.get(at + 1).is_none_or(|&next| next == b' ') => return Some(End::Colon(at)),
            b'#' if bytes[..at].ends_with(b" ") => return Some(End::Comment(at)),
            b'\t' => return None,
            _ => {}
        }
    }
    Some(End::Line)
}

fn starts_bare(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] | [b'-'] | [b'-', b' ', ..] => false,
        [first, ..] => first.is_ascii_alphanumeric() || b"-./$_(=+~^\\".contains(first) || (0xc3..0xef).contains(first),
        [] => false,
    }
}

/// A quoted scalar that ends on its line and has no escapes: its text and its style.
fn simple_quoted(text: &str) -> Option<(&str, Style)> {
    let (quote, style) = [('"', Style::DoubleQuoted), ('\'', Style::SingleQuoted)]
        .into_iter()
        .find(|(quote, _)| text.starts_with(*quote))?;
    let (inner, _) = text[1..].split_once(quote)?;
    (!inner.contains('\\')).then_some((inner, style))
}

/// The content of a `|` or `|-` scalar that starts with text, has no line indented less, and ends with its last line.
fn simple_literal(text: &str) -> Option<String> {
    let (0, header @ ("|" | "|-"), mut unread) = split_line(text) else { return None };
    let (margin, first, _) = split_line(unread);
    if first.is_empty() || first.starts_with('\t') || !text.ends_with('\n') {
        return None;
    }
    let mut content = String::with_capacity(unread.len());
    while !unread.is_empty() {
        let (indent, line, rest) = split_line(unread);
        if indent < margin && !line.is_empty() {
            return None;
        }
        content.push_str(&unread[indent.min(margin)..unread.len() - rest.len()]);
        unread = rest;
    }
    content.truncate(content.trim_end_matches('\n').len() + usize::from(header == "|"));
    Some(content)
}

struct Reader<'t, 'd> {
    cursor: Cursor<'t>,
    rules: Rules,
    /// The fields of the open mappings, so that each mapping is allocated once, at its size.
    fields: Vec<Field>,
    delegate: &'d mut Delegate<'d>,
}

impl<'t> Reader<'t, '_> {
    /// The key at the cursor, whether it is a string, and the length up to and with its colon.
    fn key(&self) -> Option<(&'t str, bool, usize)> {
        let rest = self.cursor.rest;
        let key = if starts_bare(rest) {
            let End::Colon(at) = find_end(rest)? else { return None };
            let key = Some(&rest[..at]).filter(|key| !key.ends_with(' '))?;
            (key, implicit_tag(key, self.rules) == Tag::Str, at + 1)
        } else {
            let (key, _) = simple_quoted(rest)?;
            matches!(rest.as_bytes()[key.len() + 2..], [b':'] | [b':', b' ', ..]).then_some((
                key,
                true,
                key.len() + 3,
            ))?
        };
        (key.2 <= MAX_KEY_BYTES).then_some(key)
    }

    fn mapping(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (start, first_line) = (self.fields.len(), self.cursor.line);
        while self.cursor.column == Some(column) {
            let ((key, key_is_string, length), line) = (self.key()?, self.cursor.line);
            if !key_is_string && self.rules == Rules::V2 {
                return None;
            }
            let value = if self.cursor.skip(length) {
                self.leaf(column, depth)?
            } else {
                self.cursor.next_line();
                match self.cursor.column {
                    Some(next) if next > column || (next == column && self.cursor.is_at_dash()) => {
                        self.node(column, depth)?
                    }
                    _ => Node { line, ..Node::scalar("", Tag::Null) },
                }
            };
            self.fields.push(Field { key: key.into(), key_is_string, line, value });
        }
        let mut fields = self.fields.drain(start..).collect();
        if self.rules == Rules::V2 {
            keep_last_of_each_key(&mut fields);
        }
        Some(Node { line: first_line, ..Node::mapping(fields) })
    }

    fn sequence(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (mut items, line) = (Vec::new(), self.cursor.line);
        while self.cursor.column == Some(column) && self.cursor.is_at_dash() {
            if !self.cursor.skip(1) {
                return None;
            }
            items.push(self.node(column, depth)?);
        }
        items.shrink_to_fit();
        Some(Node { line, ..Node::sequence(items) })
    }

    /// Any value inside a collection that is at column `parent` and level `depth`.
    fn node(&mut self, parent: usize, depth: usize) -> Option<Node> {
        let column = self.cursor.column.filter(|_| depth < MAX_DEPTH)?;
        if self.cursor.is_at_dash() {
            self.sequence(column, depth + 1)
        } else if self.key().is_some() {
            self.mapping(column, depth + 1)
        } else {
            self.leaf(parent, depth)
        }
    }

    /// A value that is not an indented collection.
    fn leaf(&mut self, parent: usize, depth: usize) -> Option<Node> {
        let (rest, line) = (self.cursor.rest, self.cursor.line);
        if starts_bare(rest) {
            let text = self.bare(parent)?;
            let tag = implicit_tag(&text, self.rules);
            let text = match tag {
                Tag::Bool if self.rules == Rules::V2 => scalar::boolean(&text, Rules::V2)?.to_string().into(),
                _ => text,
            };
            return Some(Node { line, tag, ..Node::string(text) });
        }
        let simple = match (rest, simple_quoted(rest)) {
            ("{}", _) if self.rules == Rules::V2 => Node::mapping(Vec::new()),
            ("{}", _) => Node { style: Style::Flow, ..Node::mapping(Vec::new()) },
            (_, Some((text, style))) if text.len() + 2 == rest.len() => Node { style, ..Node::string(text) },
            _ => return self.delegated(parent).filter(|node| depth + node.depth() <= MAX_DEPTH),
        };
        self.cursor.next_line();
        (depth < MAX_DEPTH).then_some(Node { line, ..simple })
    }

    fn bare(&mut self, parent: usize) -> Option<Text> {
        let mut folded = String::new();
        loop {
            let rest = self.cursor.rest;
            let (piece, may_go_on) = match find_end(rest)? {
                End::Colon(_) => return None,
                End::Comment(at) => (&rest[..at], false),
                End::Line => (rest, true),
            };
            let piece = piece.trim_end_matches(' ');
            self.cursor.next_line();
            if !(may_go_on && self.cursor.column > Some(parent) && !self.cursor.after_comment) {
                return Some(if folded.is_empty() { piece.into() } else { (folded + piece).into() });
            }
            folded.push_str(piece);
            folded.extend(
                std::iter::repeat_n('\n', self.cursor.blank_lines).chain((self.cursor.blank_lines == 0).then_some(' ')),
            );
        }
    }

    /// These rules keep no style for collections, and refuse a key in brackets.
    fn is_unmarked_flow(&self, text: &str) -> bool {
        self.rules == Rules::V2 && text.starts_with(['[', '{'])
    }

    /// A quoted, bracketed or block value, which ends before the next line that is not indented past `parent`.
    fn delegated(&mut self, parent: usize) -> Option<Node> {
        let Cursor { rest, tail, line, .. } = self.cursor;
        // A digit in a block scalar's header counts from the parent's column, which the delegate does not know.
        if !rest.starts_with(['"', '\'', '[', '{']) && !matches!(rest, "|" | "|-" | ">" | ">-") {
            return None;
        }
        loop {
            let (indent, content, unread) = split_line(self.cursor.unread);
            if self.cursor.unread.is_empty() || (indent <= parent && !content.is_empty()) {
                break;
            }
            (self.cursor.unread, self.cursor.line) = (unread, self.cursor.line + 1);
        }
        let text = &tail[..tail.len() - self.cursor.unread.len()];
        let node = match simple_literal(text) {
            Some(text) => Node { line: line + 1, style: Style::Literal, ..Node::string(text) },
            None => (self.delegate)(text, line - 1)?,
        };
        self.cursor.next_line();
        // The line of an empty block scalar depends on what follows it.
        (!node.text().is_empty() || !rest.starts_with(['|', '>']))
            .then_some(node)
            .filter(|node| node.is_scalar() || node.style == Style::Flow || self.is_unmarked_flow(rest))
    }
}
