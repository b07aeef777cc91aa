//! `pathPattern`: a set of artifacts for each folder that matches.

use std::collections::BTreeMap;

use bowline_api::GeneratedArtifact;
use bowline_manifest::{EntryKind, Tree, TreePath};
use regex::Regex;

use super::copy::walk;
use super::locate;

/// Each is a resource in the cluster.
const MAX_ARTIFACTS: usize = 5000;
const MAX_LABEL_BYTES: usize = 63;
const MAX_NAME_BYTES: usize = 253;

type Captures = BTreeMap<String, String>;

/// The artifacts with the captures filled in, each with the labels that those make.
pub(super) fn expand(
    pattern: &str,
    templates: &[GeneratedArtifact],
    sources: &BTreeMap<&str, &Tree>,
) -> Result<Vec<(GeneratedArtifact, Captures)>, String> {
    let (source, pattern) = locate(pattern, sources)?;
    let matcher = compile(pattern)?;
    let (mut artifacts, mut made_for) = (Vec::new(), BTreeMap::new());
    for entry in walk(source, &TreePath::root(), |_| true)? {
        let folder = entry.path;
        let Some(found) = matcher.captures(folder.as_str()).filter(|_| entry.kind == EntryKind::Directory) else {
            continue;
        };
        let names = matcher.capture_names().flatten();
        let exact: Captures = names.filter_map(|name| Some((name.into(), found.name(name)?.as_str().into()))).collect();
        // Names in the cluster are in lower case. Paths keep theirs.
        let labels: Captures = exact.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
        if let Some(value) = labels.values().find(|value| !is_label(value)) {
            return Err(format!("{value:?}, of the folder {folder}, cannot be a label's value; rename or ignore it"));
        }
        for template in templates {
            let mut artifact = GeneratedArtifact { name: fill(&template.name, &labels)?, ..template.clone() };
            check_name(&artifact.name)?;
            for operation in &mut artifact.copy {
                (operation.from, operation.to) = (fill(&operation.from, &exact)?, fill(&operation.to, &exact)?);
            }
            if let Some(other) = made_for.insert(artifact.name.clone(), folder.clone()) {
                let name = artifact.name;
                return Err(format!(
                    "the folders {other} and {folder} both make {name}; put every capture in the name"
                ));
            }
            artifacts.push((artifact, labels.clone()));
        }
        if artifacts.len() > MAX_ARTIFACTS {
            return Err(format!("it makes more than {MAX_ARTIFACTS} artifacts, which is the limit; narrow it"));
        }
    }
    Ok(artifacts)
}

enum Piece<'a> {
    Text(&'a str),
    Capture(&'a str),
}

fn pieces(template: &str) -> Result<Vec<Piece<'_>>, String> {
    let unbalanced = || format!("the braces in {template:?} do not pair up");
    let (mut pieces, mut rest) = (Vec::new(), template);
    loop {
        let (text, braced) = rest.split_once('{').map_or((rest, None), |(text, braced)| (text, Some(braced)));
        if text.contains('}') {
            return Err(unbalanced());
        }
        pieces.push(Piece::Text(text));
        let Some(braced) = braced else { return Ok(pieces) };
        let (name, after) = braced.split_once('}').ok_or_else(unbalanced)?;
        pieces.push(Piece::Capture(name));
        rest = after;
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    let (mut expression, mut names) = (String::new(), Vec::new());
    for piece in pieces(pattern)? {
        match piece {
            Piece::Text(text) => expression.push_str(&regex::escape(text)),
            Piece::Capture(name) if names.contains(&name) => {
                return Err(format!("{{{name}}} appears twice; rename one"));
            }
            Piece::Capture(name) if is_capture_name(name) => {
                names.push(name);
                expression.push_str(&format!("(?<{name}>[^/]+)"));
            }
            Piece::Capture(name) => {
                return Err(format!("{{{name}}} must be letters and digits, with '_' between them, led by a letter"));
            }
        }
    }
    Regex::new(&format!("^{expression}$")).map_err(|error| error.to_string())
}

fn fill(template: &str, captures: &Captures) -> Result<String, String> {
    let text = |piece| match piece {
        Piece::Text(text) => Ok(text),
        Piece::Capture(name) => captures
            .get(name)
            .map(String::as_str)
            .ok_or_else(|| format!("{template:?} uses {{{name}}}, which the pattern does not have")),
    };
    pieces(template)?.into_iter().map(text).collect()
}

/// Letters and digits, with any of `between` between them.
fn is_word(text: &str, between: &[char]) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|it| is_plain(it) || between.contains(&it))
}

fn is_label(text: &str) -> bool {
    text.len() <= MAX_LABEL_BYTES && is_word(text, &['-', '_', '.'])
}

fn is_capture_name(name: &str) -> bool {
    is_label(name) && is_word(name, &['_']) && name.starts_with(|first: char| first.is_ascii_alphabetic())
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    if name.len() <= MAX_NAME_BYTES && name == name.to_lowercase() && name.split('.').all(|part| is_word(part, &['-']))
    {
        return Ok(());
    }
    Err(format!("{name:?} cannot name an artifact; use lower-case letters and digits, with '-' or '.' between them"))
}
