//! Units that cannot be rendered.

use bowline_api::ServedKind;
use bowline_manifest::ObjectId;

use super::absence::Absence;
use super::{Finding, Linter, Report, Rule, Unchecked, finding};
use crate::{Broken, Gap, Problem, Unit, Unknown};

impl Linter<'_> {
    pub(super) fn check_outcome(&self, unit: &Unit, report: &mut Report) {
        let stops = format!("{} applies nothing, and a commit that touches it holds other units' deletions", unit.id);
        let reason = match &unit.outcome {
            Ok(_) => {
                let open = unit.gaps.iter().filter(|gap| matches!(gap, Gap::Variable { .. })).map(Gap::to_string);
                Some(open.collect::<Vec<_>>().join("; ")).filter(|reason| !reason.is_empty())
            }
            Err(Problem::Broken(broken)) => return report.findings.extend(self.breakage(unit, broken, &stops)),
            Err(problem @ Problem::Unknown(Unknown::Undeclared(id))) if ServedKind::of(id).is_some() => {
                match self.absence(id) {
                    Absence::Doubtful(doubt) => Some(format!("{problem} ({doubt})")),
                    Absence::Certain(guess) => return report.findings.push(self.missing_source(unit, id, guess)),
                }
            }
            Err(problem) => Some(problem.to_string()),
        };
        report.unchecked.extend(reason.map(|reason| Unchecked {
            subject: unit.id.clone(),
            location: unit.declared_at.clone(),
            reason,
        }));
    }

    fn missing_source(&self, unit: &Unit, source: &ObjectId, guess: Option<String>) -> Finding {
        let spec = &unit.resource.json()["spec"];
        let field: &[&str] = match unit.id.kind.as_str() {
            "HelmRelease" if spec["chartRef"].is_object() => &["spec", "chartRef"],
            "HelmRelease" => &["spec", "chart", "spec", "sourceRef"],
            _ => &["spec", "sourceRef"],
        };
        let remedy = guess.unwrap_or_else(|| "declare it, or correct the reference".to_owned());
        let texts = [
            &format!("{} needs {source}, which nothing declares", unit.id),
            "the unit waits for its source for ever",
            &format!("{remedy}; if it is made by hand, give its files with --source {source}=DIR"),
        ];
        finding(Rule::MissingSource, &unit.id, self.field_of(unit, field), texts)
    }

    fn breakage(&self, unit: &Unit, broken: &Broken, stops: &str) -> Vec<Finding> {
        let found = |rule, place, problem: &str, fix: &str| finding(rule, &unit.id, place, [problem, stops, fix]);
        let place_of = |position: Option<_>| match position {
            Some(position) => self.mendable(Some(unit), Some(unit.locate(position))),
            None => self.field_of(unit, &[]),
        };
        match broken {
            Broken::UnsetVariables(variables) => {
                let unset = variables.iter().map(|(name, position)| {
                    let fix = format!(
                        "set it in spec.postBuild, write ${{{name}:=default}}, or keep the text with $${{{name}}}"
                    );
                    found(
                        Rule::UndefinedVariable,
                        place_of(position.as_ref()),
                        &format!("${{{name}}} has no value in {}", unit.id),
                        &fix,
                    )
                });
                unset.collect()
            }
            Broken::MissingPath(error) => {
                let field: &[&str] = if unit.resource.json()["spec"]["path"].is_null() {
                    &["spec", "source"]
                } else {
                    &["spec", "path"]
                };
                vec![found(
                    Rule::MissingPath,
                    self.field_of(unit, field),
                    &error.message,
                    error.hint.as_deref().unwrap_or("correct the path"),
                )]
            }
            Broken::Render(error) => {
                let rule = rule_for(&error.message);
                let fix = error.hint.as_deref().unwrap_or(usual_fix(rule));
                vec![found(
                    rule,
                    place_of(error.position.as_ref()),
                    &unit.relocated(&error.message, error.position.as_ref()),
                    fix,
                )]
            }
            Broken::Source(_, cause) | Broken::Refused(cause) => {
                let text = broken.to_string();
                let rule = rule_for(cause);
                let (problem, fix) = text.split_once("; ").unwrap_or((&text, usual_fix(rule)));
                vec![found(rule, self.field_of(unit, &["spec"]), problem, fix)]
            }
        }
    }
}

/// The renderers' errors are texts. One that is not recognised is still reported, under the general rule.
fn rule_for(message: &str) -> Rule {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if says(&["does not exist", "has no chart at", "have no folder", "no values file at"]) {
        Rule::MissingPath
    } else if says(&["declared twice", "included twice", "also declared", "objects are both"]) {
        Rule::DuplicateName
    } else {
        Rule::BrokenUnit
    }
}

fn usual_fix(rule: Rule) -> &'static str {
    match rule {
        Rule::MissingPath => "add the file, or correct the path or the source's ignore rules",
        Rule::DuplicateName => "remove or rename one of the two",
        _ => "correct it",
    }
}
