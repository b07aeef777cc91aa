//! Shell-like variable substitution with the grammar, and the quirks, of Flux's `postBuild`.

mod glob;
mod operation;

use std::collections::{BTreeMap, BTreeSet};

use operation::{Case, End, Extent, Occurrence, Operation};

const MAX_DEPTH: usize = 32;

/// How many bytes of values one call may read and write, which also bounds how much the text can grow.
const MAX_WORK: usize = 16 * 1024 * 1024;

const MAX_EXCERPT_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SubstituteError {
    /// Every name that is used without a default and has no value.
    #[error("variables are not set: {}", Vec::from_iter(.0.iter().map(String::as_str)).join(", "))]
    Unset(BTreeSet<String>),
    /// `excerpt` is the start of the expression as written, so it holds no variable's value.
    #[error("cannot substitute {excerpt}: {cause}")]
    Malformed { excerpt: String, cause: &'static str },
    #[error("the substituted values come to more than {} MiB", MAX_WORK >> 20)]
    TooLarge,
}

/// Whether Flux accepts `name` for a variable that is given a value.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Replaces each `${...}` and turns `$$` into `$`. A bare `$name` stays, and values are not searched again.
pub fn substitute(text: &str, variables: &BTreeMap<String, String>) -> Result<String, SubstituteError> {
    let mut reader = Reader { rest: text, variables, unset: BTreeSet::new(), work: Work(MAX_WORK) };
    let mut output = String::with_capacity(text.len());
    while let Some(dollar) = reader.rest.find('$') {
        let (before, expression) = reader.rest.split_at(dollar);
        output.push_str(before);
        reader.rest = expression;
        if reader.eat("${") {
            output.push_str(&reader.expression(0).map_err(|fault| fault.in_expression(expression))?);
        } else if reader.eat("$$") || reader.eat("$") {
            output.push('$');
        }
    }
    output.push_str(reader.rest);
    if reader.unset.is_empty() { Ok(output) } else { Err(SubstituteError::Unset(reader.unset)) }
}

#[derive(Debug)]
enum Fault {
    Malformed(&'static str),
    TooLarge,
}

impl Fault {
    fn in_expression(self, text: &str) -> SubstituteError {
        let Self::Malformed(cause) = self else { return SubstituteError::TooLarge };
        let line = text.lines().next().unwrap_or_default();
        let expression = line.split_inclusive('}').next().unwrap_or_default();
        SubstituteError::Malformed { excerpt: expression.chars().take(MAX_EXCERPT_CHARS).collect(), cause }
    }
}

/// What is left of `MAX_WORK`.
struct Work(usize);

impl Work {
    fn spend(&mut self, amount: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(amount).ok_or(Fault::TooLarge)?;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Escapes {
    Off,
    /// `$$`, `\/` and `\\` each stand for their second character.
    On,
}

struct Reader<'a> {
    rest: &'a str,
    variables: &'a BTreeMap<String, String>,
    unset: BTreeSet<String>,
    work: Work,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !accepts(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Reads from just after `${` to just after its `}`, and gives the expansion.
    fn expression(&mut self, depth: usize) -> Result<String, Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Malformed("expressions nest too deeply"));
        }
        let is_length = self.eat("#");
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        if name.is_empty() {
            return Err(Fault::Malformed("a variable name must follow the brace"));
        }
        let operation = if is_length { Operation::Length } else { self.operation(depth)? };
        if !self.eat("}") {
            return Err(Fault::Malformed("the closing brace is missing or the operator is unknown"));
        }
        let value = self.variables.get(name);
        if value.is_none() && !matches!(operation, Operation::Default(_)) {
            self.unset.insert(name.to_owned());
            return Ok(String::new());
        }
        operation.apply(value.map_or("", String::as_str), &mut self.work)
    }

    fn operation(&mut self, depth: usize) -> Result<Operation, Fault> {
        const CASES: [(&str, Case); 4] =
            [("^^", Case::Upper), ("^", Case::UpperFirst), (",,", Case::Lower), (",", Case::LowerFirst)];
        const TRIMS: [(&str, (End, Extent)); 4] = [
            ("##", (End::Start, Extent::Longest)),
            ("#", (End::Start, Extent::Shortest)),
            ("%%", (End::Finish, Extent::Longest)),
            ("%", (End::Finish, Extent::Shortest)),
        ];
        const REPLACEMENTS: [(&str, Occurrence); 4] = [
            ("//", Occurrence::Every),
            ("/#", Occurrence::At(End::Start)),
            ("/%", Occurrence::At(End::Finish)),
            ("/", Occurrence::First),
        ];
        if [":=", ":-", ":+", ":?", "="].iter().any(|token| self.eat(token)) {
            let mut default = String::new();
            while !self.rest.is_empty() && !self.rest.starts_with('}') {
                default.push_str(&self.argument(&['}'], Escapes::Off, depth)?);
            }
            Ok(Operation::Default(default))
        } else if self.eat(":") {
            let offset = self.argument(&[':', '}'], Escapes::Off, depth)?;
            let has_length = !self.take_while(|c| c == ':').is_empty();
            let length = has_length.then(|| self.argument(&['}'], Escapes::Off, depth)).transpose()?;
            Ok(Operation::Slice { offset, length })
        } else if let Some(case) = self.eat_one_of(CASES) {
            Ok(Operation::Case(case))
        } else if let Some((end, extent)) = self.eat_one_of(TRIMS) {
            Ok(Operation::Trim { end, extent, pattern: self.argument(&['}'], Escapes::Off, depth)? })
        } else if let Some(occurrence) = self.eat_one_of(REPLACEMENTS) {
            let from = self.argument(&['/'], Escapes::On, depth)?;
            if self.take_while(|c| c == '/').is_empty() {
                return Err(Fault::Malformed("a second slash must follow the text to replace"));
            }
            let to = (!self.rest.starts_with('}')).then(|| self.argument(&['}'], Escapes::On, depth)).transpose()?;
            Ok(Operation::Replace { occurrence, from, to })
        } else {
            Ok(Operation::Value)
        }
    }

    fn eat_one_of<T>(&mut self, choices: [(&str, T); 4]) -> Option<T> {
        choices.into_iter().find(|(token, _)| self.eat(token)).map(|(_, meaning)| meaning)
    }

    /// One nested expression, or the text up to the next expression or any of `stops`.
    fn argument(&mut self, stops: &[char], escapes: Escapes, depth: usize) -> Result<String, Fault> {
        if self.eat("${") {
            return self.expression(depth + 1);
        }
        let mut text = String::new();
        while !self.rest.starts_with(stops) && !self.rest.starts_with("${") {
            let is_escape =
                escapes == Escapes::On && ["$$", r"\/", r"\\"].iter().any(|pair| self.rest.starts_with(pair));
            let mut characters = self.rest.chars();
            let Some(character) = characters.nth(usize::from(is_escape)) else { break };
            text.push(character);
            self.rest = characters.as_str();
        }
        if text.is_empty() { Err(Fault::Malformed("the operator lacks its argument")) } else { Ok(text) }
    }
}

#[cfg(test)]
mod tests;
