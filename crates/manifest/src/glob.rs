//! Patterns for one name, in the syntax of Go's `filepath.Match`.
//!
//! Glob crates follow Git, which differs: there `[!a]` negates, and `[]a]`, `[a-]` and `[[:digit:]]` are classes.

use std::ops::RangeInclusive;
use std::str::Chars;

pub struct Glob(Vec<Token>);

enum Token {
    Star,
    AnyCharacter,
    Literal(char),
    Class { negated: bool, ranges: Vec<RangeInclusive<char>> },
}

impl Glob {
    /// `None` for a malformed pattern.
    pub fn parse(pattern: &str) -> Option<Self> {
        let mut characters = pattern.chars();
        let mut tokens = Vec::new();
        while let Some(character) = characters.next() {
            tokens.push(match character {
                '*' => Token::Star,
                '?' => Token::AnyCharacter,
                '[' => parse_class(&mut characters)?,
                '\\' => Token::Literal(characters.next()?),
                literal => Token::Literal(literal),
            });
        }
        Some(Self(tokens))
    }

    pub fn matches(&self, name: &str) -> bool {
        let (mut tokens, mut rest) = (self.0.iter(), name.chars());
        // Only the last star ever needs to take more, which keeps this quadratic at worst.
        let mut after_star = None;
        loop {
            let advanced = match tokens.next() {
                Some(Token::Star) => {
                    after_star = Some((tokens.clone(), rest.clone()));
                    true
                }
                Some(token) => rest.next().is_some_and(|character| token.accepts(character)),
                None if rest.as_str().is_empty() => return true,
                None => false,
            };
            if !advanced {
                let Some((star_tokens, star_rest)) = &mut after_star else { return false };
                if star_rest.next().is_none() {
                    return false;
                }
                (tokens, rest) = (star_tokens.clone(), star_rest.clone());
            }
        }
    }
}

impl Token {
    fn accepts(&self, character: char) -> bool {
        match self {
            Self::Star | Self::AnyCharacter => true,
            Self::Literal(literal) => *literal == character,
            Self::Class { negated, ranges } => ranges.iter().any(|range| range.contains(&character)) != *negated,
        }
    }
}

fn parse_class(characters: &mut Chars<'_>) -> Option<Token> {
    let negated = skip(characters, '^');
    let mut ranges = Vec::new();
    while ranges.is_empty() || !skip(characters, ']') {
        let low = class_member(characters)?;
        let high = if skip(characters, '-') { class_member(characters)? } else { low };
        ranges.push(low..=high);
    }
    Some(Token::Class { negated, ranges })
}

fn class_member(characters: &mut Chars<'_>) -> Option<char> {
    match characters.next()? {
        '-' | ']' => None,
        '\\' => characters.next(),
        member => Some(member),
    }
}

fn skip(characters: &mut Chars<'_>, expected: char) -> bool {
    characters.as_str().starts_with(expected) && characters.next().is_some()
}
