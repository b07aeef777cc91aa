//! Shell patterns (`*`, `?`, `[a-z]`, `[^a-z]`, `\*`) in which a slash is nothing special.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

enum Token {
    AnyText,
    /// One character that is, or with `negated` is not, in one of the ranges.
    Character {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
}

/// The lengths in bytes of the non-empty prefixes of `text` that match, shortest first, found in one pass.
/// A malformed pattern matches nothing.
pub(super) fn matching_prefixes(pattern: &str, text: &str) -> Vec<usize> {
    let Some(tokens) = parse(pattern) else { return Vec::new() };
    // `reached[n]`: the first `n` tokens match the text read so far.
    let mut reached = vec![true; tokens.len() + 1];
    for (index, token) in tokens.iter().enumerate() {
        reached[index + 1] = reached[index] && matches!(token, Token::AnyText);
    }
    let mut lengths = Vec::new();
    for (offset, character) in text.char_indices() {
        let mut earlier = std::mem::replace(&mut reached[0], false);
        for (index, token) in tokens.iter().enumerate() {
            let now = match token {
                Token::AnyText => reached[index] || reached[index + 1],
                Token::Character { ranges, negated } => {
                    earlier && ranges.iter().any(|range| range.contains(&character)) != *negated
                }
            };
            earlier = std::mem::replace(&mut reached[index + 1], now);
        }
        if reached[tokens.len()] {
            lengths.push(offset + character.len_utf8());
        }
    }
    lengths
}

fn parse(pattern: &str) -> Option<Vec<Token>> {
    let literal = |character| Token::Character { ranges: vec![character..=character], negated: false };
    let mut characters = pattern.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(character) = characters.next() {
        tokens.push(match character {
            '*' => Token::AnyText,
            '?' => Token::Character { ranges: Vec::new(), negated: true },
            '[' => parse_class(&mut characters)?,
            '\\' => literal(characters.next()?),
            _ => literal(character),
        });
    }
    Some(tokens)
}

fn parse_class(characters: &mut Peekable<Chars<'_>>) -> Option<Token> {
    let member = |characters: &mut Peekable<Chars<'_>>| match characters.next()? {
        '-' | ']' => None,
        '\\' => characters.next(),
        character => Some(character),
    };
    let negated = characters.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || characters.next_if_eq(&']').is_none() {
        let low = member(characters)?;
        let high = if characters.next_if_eq(&'-').is_some() { member(characters)? } else { low };
        ranges.push(low..=high);
    }
    Some(Token::Character { ranges, negated })
}
