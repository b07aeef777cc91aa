//! Helm's two kinds of file pattern.

use std::str::Chars;

use regex::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Go's `filepath.Match`: `*`, `?` and `[^a-z]`.
    Path,
    /// That of `.Files.Glob`: `*`, `?`, `[!a-z]`, `**` and `{a,b}`.
    Files,
}

pub enum Glob {
    Literal(String),
    Pattern(Regex),
}

impl Glob {
    /// `None` for a malformed pattern.
    pub fn new(pattern: &str, dialect: Dialect) -> Option<Self> {
        if !pattern.contains(['*', '?', '[', '{', '\\']) {
            return Some(Self::Literal(pattern.into()));
        }
        let (mut regex, mut characters, mut open) = (String::from("(?s)^"), pattern.chars(), 0);
        while let Some(next) = characters.next() {
            match (next, dialect) {
                ('*', Dialect::Files) if characters.as_str().starts_with('*') => regex.push_str(".*"),
                ('*', _) => regex.push_str("[^/]*"),
                ('?', _) => regex.push_str("[^/]"),
                ('[', _) => regex.push_str(&class(&mut characters, dialect)?),
                ('{', Dialect::Files) => {
                    open += 1;
                    regex.push_str("(?:");
                }
                (',', _) if open > 0 => regex.push('|'),
                ('}', _) if open > 0 => {
                    open -= 1;
                    regex.push(')');
                }
                ('\\', _) => regex.push_str(&literal(characters.next()?)),
                _ => regex.push_str(&literal(next)),
            }
        }
        Regex::new(&(regex + &")".repeat(open) + "$")).ok().map(Self::Pattern)
    }

    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Literal(text) => text == path,
            Self::Pattern(regex) => regex.is_match(path),
        }
    }
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

/// Reads up to and with the closing bracket.
fn class(characters: &mut Chars<'_>, dialect: Dialect) -> Option<String> {
    let mut class = String::from("[");
    if characters.as_str().starts_with(if dialect == Dialect::Path { '^' } else { '!' }) {
        characters.next();
        class.push('^');
    }
    let start = class.len();
    loop {
        match characters.next()? {
            ']' => return (class.len() > start).then(|| class + "]"),
            '-' if class.len() > start && !characters.as_str().starts_with(']') => class.push('-'),
            '\\' => class.push_str(&literal(characters.next()?)),
            other => class.push_str(&literal(other)),
        }
    }
}
