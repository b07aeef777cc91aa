//! Each line of the files in `cases` is a template, in which `⏎` is a line break. It must give the same bytes here and
//! in Helm, or, if it ends in `⇒ TEXT`, fail in both with that text in the message.

use std::collections::BTreeSet;

use bowline_gotemplate::{ErrorKind, Functions};

use crate::{helm, ours};

const FILES: &[&str] = &[
    include_str!("cases/language.txt"),
    include_str!("cases/printf.txt"),
    include_str!("cases/strings.txt"),
    include_str!("cases/collections.txt"),
    include_str!("cases/numbers.txt"),
    include_str!("cases/formats.txt"),
    include_str!("cases/dates.txt"),
    #[cfg(feature = "crypto")]
    include_str!("cases/crypto.txt"),
];

struct Case {
    template: String,
    failure: Option<&'static str>,
}

fn cases() -> impl Iterator<Item = Case> {
    let lines = FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| {
        let (template, failure) = line.split_once(" ⇒").map_or((line, None), |(head, tail)| (head, Some(tail.trim())));
        Case { template: template.replace('⏎', "\n"), failure }
    })
}

fn report(differences: &[String]) {
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn templates_give_the_same_bytes_as_in_helm() {
    let cases: Vec<Case> = cases().filter(|case| case.failure.is_none()).collect();
    let templates: Vec<&str> = cases.iter().map(|case| case.template.as_str()).collect();
    let expected = helm::render_all(&templates).unwrap_or_else(|message| {
        let index = message.split("templates/_").find_map(|rest| rest.split_once(':')?.0.parse::<usize>().ok());
        panic!("{message}\n{:?}", index.map(|index| templates[index]))
    });
    let mut differences = Vec::new();
    for (template, expected) in templates.iter().zip(expected) {
        match ours::render(template) {
            Ok(found) if found == expected => {}
            Ok(found) => {
                let lines = |text: &[u8]| {
                    text.split(|byte| *byte == b'\n').map(|line| line.escape_ascii().to_string()).collect::<Vec<_>>()
                };
                let pairs = lines(&expected).into_iter().zip(lines(&found)).filter(|(helm, ours)| helm != ours);
                let shown: String =
                    pairs.take(8).map(|(helm, ours)| format!("\n  helm: {helm}\n  ours: {ours}")).collect();
                differences.push(format!("{template}{shown}"));
            }
            Err(error) => differences.push(format!("{template}\n  helm: {expected}\n  ours: {error}")),
        }
    }
    report(&differences);
}

/// Helm stops at the first error, so each of these is a run of its own.
#[test]
fn templates_fail_where_they_fail_in_helm() {
    let mut differences = Vec::new();
    for case in cases() {
        let Some(text) = case.failure else { continue };
        match (helm::render(&case.template), ours::render(&case.template)) {
            (Err(helm), Err(ours))
                if helm.contains(text) && ours.message().contains(text) && ours.kind() != ErrorKind::Limit => {}
            (helm, ours) => differences.push(format!("{}\n  helm: {helm:?}\n  ours: {ours:?}", case.template)),
        }
    }
    report(&differences);
}

/// A case uses a function if it no longer parses once that word is misspelt.
#[test]
fn every_function_has_a_case() {
    let mut unused: BTreeSet<&str> = Functions::new().names().collect();
    let functions = ours::functions();
    for case in cases() {
        let words = || case.template.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_');
        unused.retain(|name| {
            let is_name = |word: &str| word.strip_prefix(name).is_some_and(|rest| rest == " " || rest == ")");
            if !words().any(is_name) {
                return true;
            }
            let misspelt: String = words().flat_map(|word| [if is_name(word) { "x" } else { "" }, word]).collect();
            let parsed = bowline_gotemplate::Engine::new(&functions, ours::options()).parse("case", misspelt);
            !parsed.is_err_and(|error| error.message() == format!("function \"x{name}\" not defined"))
        });
    }
    assert_eq!(unused, BTreeSet::new());
}
