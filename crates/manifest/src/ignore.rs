//! One line of an ignore file, as go-git reads it for Flux and Kluctl.

use crate::Glob;

pub struct IgnorePattern {
    steps: Vec<Step>,
    includes: bool,
    directories_only: bool,
}

enum Step {
    /// The very next name must match.
    Next(Glob),
    /// Skips to the first name that matches, and never tries a later one.
    Seek(Glob),
}

impl IgnorePattern {
    /// `None` for a pattern that can match nothing, which go-git passes over too.
    pub fn parse(line: &str) -> Option<Self> {
        let (includes, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let line = line.strip_suffix('\r').unwrap_or(line);
        let line = if line.ends_with("\\ ") { line } else { line.trim_end_matches(' ') };
        let (directories_only, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let steps = if line.contains('/') { anchored_steps(line)? } else { vec![Step::Seek(Glob::parse(line)?)] };
        (!steps.is_empty()).then_some(Self { steps, includes, directories_only })
    }

    /// Whether it starts with `!`.
    pub fn includes(&self) -> bool {
        self.includes
    }

    /// `names` lead to a file from the directory that the pattern governs.
    pub fn matches(&self, names: &[&str]) -> bool {
        let mut names = names.iter();
        let found = self.steps.iter().all(|step| match step {
            Step::Next(glob) => names.next().is_some_and(|name| glob.matches(name)),
            Step::Seek(glob) => names.any(|name| glob.matches(name)),
        });
        found && (!self.directories_only || names.next().is_some())
    }
}

fn anchored_steps(pattern: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut previous = "";
    for segment in pattern.split('/') {
        match segment {
            "" | "**" => {}
            _ if segment.contains("**") => return None,
            _ if previous == "**" => steps.push(Step::Seek(Glob::parse(segment)?)),
            _ => steps.push(Step::Next(Glob::parse(segment)?)),
        }
        previous = segment;
    }
    Some(steps)
}
