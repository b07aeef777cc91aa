//! Expands the rules in `rules.txt`, whose header describes the notation.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;

const RULES: &str = include_str!("rules.txt");

/// The files of one random project, by path. The kustomization to build is in `top`.
pub(crate) fn project(seed: u64) -> BTreeMap<String, String> {
    let mut rules: HashMap<&str, Vec<&str>> = HashMap::new();
    for section in RULES.split("\n== ").skip(1) {
        let (name, body) = section.split_once('\n').unwrap_or((section, ""));
        rules.entry(name).or_default().push(body.trim_end());
    }
    let mut expander = Expander { rules, fixed: HashMap::new(), random: Rng::with_seed(seed) };
    let mut files = BTreeMap::new();
    for line in expander.expand("project").lines() {
        if let Some((path, rule)) = line.split_once(": ") {
            files.insert(path.to_owned(), expander.expand(rule) + "\n");
        }
    }
    files
}

struct Expander {
    rules: HashMap<&'static str, Vec<&'static str>>,
    /// The expansions of the rules that are expanded once for the whole project.
    fixed: HashMap<String, String>,
    random: Rng,
}

impl Expander {
    fn expand(&mut self, rule: &str) -> String {
        if let Some(text) = self.fixed.get(rule) {
            return text.clone();
        }
        let alternatives = &self.rules[rule];
        let body = alternatives[self.random.usize(..alternatives.len())];
        let (mut lines, mut dropped_at) = (Vec::new(), None);
        for line in body.lines() {
            let content = line.trim_start();
            let indent = &line[..line.len() - content.len()];
            if dropped_at.is_some_and(|depth| indent.len() > depth) {
                continue;
            }
            let text = content.trim_start_matches('?');
            let odds = [1, 2, 6, 40][content.len() - text.len()];
            dropped_at = (self.random.usize(..odds) > 0).then_some(indent.len());
            if dropped_at.is_none() {
                let expanded = self.expand_line(text);
                lines.extend(expanded.lines().map(|line| format!("{indent}{line}")));
            }
        }
        let text = lines.join("\n");
        if rule.starts_with(char::is_uppercase) {
            self.fixed.insert(rule.to_owned(), text.clone());
        }
        text
    }

    fn expand_line(&mut self, line: &str) -> String {
        let mut chosen = line.to_owned();
        while let Some((before, (choices, after))) =
            chosen.split_once("<(").and_then(|(a, b)| Some((a, b.split_once(")>")?)))
        {
            let choices: Vec<&str> = choices.split(';').collect();
            chosen = [before, choices[self.random.usize(..choices.len())], after].concat();
        }
        let pieces = chosen.split('%').enumerate();
        pieces.map(|(index, piece)| if index % 2 == 0 { piece.to_owned() } else { self.expand(piece) }).collect()
    }
}
