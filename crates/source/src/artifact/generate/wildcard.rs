//! Patterns for whole paths: `**` spans folders, `{a,b}` gives a choice, and `[!a]` negates as `[^a]` does.

use bowline_manifest::{Glob, TreePath};

/// Choices multiply, so a short pattern could stand for very many.
const MAX_ALTERNATIVES: usize = 256;
const MAX_PATTERN_BYTES: usize = 1024;

pub(super) struct Wildcard(Vec<Vec<Step>>);

enum Step {
    Name(Glob),
    /// Any number of names, or none.
    Span,
}

impl Wildcard {
    pub(super) fn parse(pattern: &str) -> Result<Self, String> {
        let step = |name: &str| match name {
            "**" => Some(Step::Span),
            name => Glob::parse(&name.replace("[!", "[^")).map(Step::Name),
        };
        let alternatives = alternatives(pattern).and_then(|all| {
            all.iter().map(|alternative| alternative.split('/').map(step).collect()).collect::<Option<_>>()
        });
        alternatives.map(Self).ok_or_else(|| malformed(pattern))
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        let names: Vec<_> = path.split('/').collect();
        self.0.iter().any(|steps| {
            // How many names the steps so far may have taken, ascending.
            let taken = steps.iter().fold(vec![0], |taken, step| match step {
                Step::Span => taken.first().map(|least| (*least..=names.len()).collect()).unwrap_or_default(),
                Step::Name(glob) => {
                    let fits = |count: &usize| names.get(*count).is_some_and(|name| glob.matches(name));
                    taken.into_iter().filter(fits).map(|count| count + 1).collect()
                }
            });
            taken.contains(&names.len())
        })
    }
}

pub(super) fn malformed(pattern: &str) -> String {
    format!("the pattern {pattern:?} is malformed or too large; check its brackets, braces and backslashes")
}

/// The patterns without braces that `pattern` stands for.
fn alternatives(pattern: &str) -> Option<Vec<String>> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return None;
    }
    // For each open brace: what precedes it, and its choices so far.
    let mut open: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    let (mut current, mut characters, mut in_class) = (vec![String::new()], pattern.chars(), false);
    let fresh = |current: &mut Vec<String>| std::mem::replace(current, vec![String::new()]);
    while let Some(character) = characters.next() {
        match character {
            '{' if !in_class => open.push((fresh(&mut current), Vec::new())),
            ',' if !in_class && !open.is_empty() => open.last_mut()?.1.extend(fresh(&mut current)),
            '}' if !in_class => {
                let (before, mut choices) = open.pop()?;
                choices.append(&mut current);
                if before.len() * choices.len() > MAX_ALTERNATIVES {
                    return None;
                }
                current =
                    before.iter().flat_map(|start| choices.iter().map(move |it| format!("{start}{it}"))).collect();
            }
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                let escaped = if character == '\\' { Some(characters.next()?) } else { None };
                current.iter_mut().for_each(|text| text.extend([character].into_iter().chain(escaped)));
            }
        }
    }
    open.is_empty().then_some(current)
}

/// The `exclude` list of one copy.
pub(super) struct Exclusions {
    /// Each with whether it is for a bare name, at any depth.
    patterns: Vec<(Wildcard, bool)>,
    /// Patterns are tried from here as well as from the source's root.
    base: TreePath,
}

impl Exclusions {
    pub(super) fn parse(patterns: &[String], base: TreePath) -> Result<Self, String> {
        let patterns = patterns.iter().map(|text| Wildcard::parse(text).map(|it| (it, !text.contains('/'))));
        Ok(Self { patterns: patterns.collect::<Result<_, _>>()?, base })
    }

    pub(super) fn covers(&self, path: &TreePath) -> bool {
        let relative = path.strip_prefix(&self.base).filter(|rest| !rest.is_empty());
        self.patterns.iter().any(|(pattern, is_name)| {
            let forms = [Some(path.as_str()), relative, is_name.then(|| path.file_name())];
            forms.into_iter().flatten().any(|form| pattern.matches(form))
        })
    }
}
