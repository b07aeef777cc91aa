//! `.helmignore`, which only looks like `.gitignore`.

use bowline_manifest::{Diagnostic, EntryKind, Position, yaml};

use crate::Result;
use crate::glob::{Dialect, Glob};

pub(super) const FILE: &str = ".helmignore";
/// Hidden files among the templates are always left out.
const BUILT_IN: &str = "templates/.?*";
const MAX_RULES: usize = 2000;

pub(super) struct Ignore(Vec<Rule>);

struct Rule {
    glob: Glob,
    /// Such a rule leaves out whatever it does not match. It brings nothing back.
    is_negated: bool,
    is_for_directories: bool,
    /// Otherwise it is compared with the last part of a path.
    is_for_whole_path: bool,
}

impl Ignore {
    pub(super) fn parse(content: &[u8]) -> Result<Self> {
        let mut rules = Vec::new();
        for (text, line) in yaml::decode(FILE, content)?.lines().chain([BUILT_IN]).map(str::trim).zip(1..) {
            let error = |message| Diagnostic::new(message).at(Position::new(FILE, line));
            if rules.len() > MAX_RULES {
                return Err(error(format!("the file has more rules than the limit of {MAX_RULES}")));
            }
            if !text.is_empty() && !text.starts_with('#') {
                rules.push(Rule::parse(text).map_err(error)?);
            }
        }
        Ok(Self(rules))
    }

    pub(super) fn covers(&self, path: &str, kind: EntryKind) -> bool {
        let last = path.rsplit('/').next().unwrap_or(path);
        self.0.iter().any(|rule| {
            let matches = (kind == EntryKind::Directory || !rule.is_for_directories)
                && rule.glob.matches(if rule.is_for_whole_path { path } else { last });
            matches != rule.is_negated
        })
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self, String> {
        if text.contains("**") {
            return Err("Helm does not support ** here".into());
        }
        let pattern = text.strip_prefix('!').unwrap_or(text);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        let glob = Glob::new(pattern.strip_prefix('/').unwrap_or(pattern), Dialect::Path);
        Ok(Self {
            glob: glob.ok_or_else(|| format!("{text:?} is not a valid pattern"))?,
            is_negated: text.starts_with('!'),
            is_for_directories: text.ends_with('/'),
            is_for_whole_path: pattern.contains('/'),
        })
    }
}
