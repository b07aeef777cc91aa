//! `bowline lint`: the faults of a cluster's configuration that show without the cluster.

mod sarif;

use std::fmt::Write as _;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use bowline_forecast::{Finding, Report, Rule, Severity, Survey, Unchecked};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use crate::flags::ExitWith;
use crate::globals::Globals;
use crate::output::{self, count, flat};
use crate::walk::{self, Walk, source_json};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A cluster's root folder, or a file with the resources that it was started from
    path: PathBuf,
    #[command(flatten)]
    walk: walk::Flags,
    /// The format of the findings
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// Rules to leave out
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_parser())]
    skip: Vec<Rule>,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let find = |name: String| Rule::ALL.into_iter().find(|rule| rule.name() == name).ok_or("there is no such rule");
    PossibleValuesParser::new(Rule::ALL.map(Rule::name)).try_map(find)
}

pub(crate) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let walk = Walk::open(&args.path, args.walk.options(globals)?)?;
    let survey = walk.survey_head(&walk.working_tree()?, None)?;
    let mut report = bowline_forecast::lint(&survey);
    report.findings.retain(|finding| !args.skip.contains(&finding.rule));
    match args.output {
        Format::Text => output::print_styled(&text(&report, &survey))?,
        Format::Json => output::print(format!("{:#}\n", to_json(&report)))?,
        Format::Sarif => output::print(format!("{:#}\n", sarif::render(&report)))?,
    }
    let is_blind = survey.units.values().all(|unit| unit.objects().is_empty());
    anyhow::ensure!(
        !is_blind || !report.findings.is_empty(),
        "no object could be rendered from {}, so nothing was checked",
        args.path.display()
    );
    match report.findings.iter().any(|finding| args.strict || finding.rule.severity() == Severity::Error) {
        true => Err(ExitWith(1).into()),
        false => Ok(()),
    }
}

fn level(rule: Rule) -> &'static str {
    match rule.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}

/// Each finding starts as a compiler's does, so that editors can jump to it.
fn text(report: &Report, survey: &Survey) -> String {
    let (mut text, bold) = (String::new(), Style::new().bold());
    if !report.unchecked.is_empty() {
        let lines =
            report.unchecked.iter().map(|it| format!("  {}\n", flat(&format!("{}: {}", it.subject, it.reason))));
        let _ = writeln!(text, "{bold}Not checked in full:{bold:#}\n{}", lines.collect::<String>());
    }
    for Finding { location, rule, subject, problem, consequence, fix } in &report.findings {
        let colour = if rule.severity() == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow };
        let style = bold.fg_color(Some(colour.into()));
        let place = flat(&location.as_ref().map_or_else(|| subject.to_string(), ToString::to_string));
        let _ = writeln!(text, "{place}: {style}{}{style:#}: {} [{}]", level(*rule), flat(problem), rule.name());
        let _ = writeln!(text, "  consequence: {}\n  fix: {}\n", flat(consequence), flat(fix));
    }
    let errors = report.findings.iter().filter(|finding| finding.rule.severity() == Severity::Error).count();
    let tally = match report.findings.len() {
        0 => "No findings".to_owned(),
        all => format!("{}, {}", count(errors, "error"), count(all - errors, "warning")),
    };
    let rendered = survey.units.values().filter(|unit| unit.outcome.is_ok()).count();
    let _ = writeln!(text, "{bold}{tally}.{bold:#} Rendered {rendered} of {}.", count(survey.units.len(), "unit"));
    text
}

fn to_json(report: &Report) -> Value {
    let finding = |Finding { location, rule, subject, problem, consequence, fix }: &Finding| {
        json!({
            "rule": rule.name(), "severity": level(*rule), "subject": subject, "source": source_json(location.as_ref()),
            "problem": problem, "consequence": consequence, "fix": fix,
        })
    };
    let unchecked = |Unchecked { subject, location, reason }: &Unchecked| json!({"subject": subject, "source": source_json(location.as_ref()), "reason": reason});
    json!({
        "findings": Value::from_iter(report.findings.iter().map(finding)),
        "unchecked": Value::from_iter(report.unchecked.iter().map(unchecked)),
    })
}
