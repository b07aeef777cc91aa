//! An adoption's report, for people and for programs.

use std::fmt::Write as _;

use bowline_controller::adoption::Alteration;
use bowline_manifest::Object;
use bowline_plan::{Override, Sample};
use serde_json::{Value, json};

use super::arguments::Fate;
use super::effects::{Change, Outlook, State};
use super::predecessors::Predecessor;
use super::survey::Survey;
use crate::output::count;
use crate::table::one_line;

pub(super) fn json(survey: &Survey) -> Value {
    let controller = |it: &Predecessor| {
        let flags = it.arguments.iter().map(|argument| json!({"flag": argument.shown(), "fate": word(&argument.fate)}));
        json!({"deployment": it.id(), "group": it.group, "replicas": it.replicas(), "flags": flags.collect::<Vec<_>>()})
    };
    let installed = survey.definitions.iter().chain(&survey.objects);
    json!({
        "namespace": survey.namespace,
        "controllers": survey.predecessors.iter().map(controller).collect::<Vec<_>>(),
        "flags": survey.adoption.flags,
        "variables": survey.adoption.variables.keys().collect::<Vec<_>>(),
        "steps": (survey.adoption.changes.iter().map(|change| (verb(change), change.object.clone())))
            .chain(installed.map(|object| ("install", object.id())))
            .map(|(step, object)| json!({"step": step, "object": object}))
            .collect::<Vec<_>>(),
        "resources": survey.resources,
        "findings": survey.findings,
    })
}

fn word(fate: &Fate) -> &'static str {
    match fate {
        Fate::Carried => "carried",
        Fate::Harmless => "harmless",
        Fate::Refused(..) => "refused",
    }
}

fn verb(change: &Alteration) -> &'static str {
    match change.becomes {
        Override::Stopped => "stop",
        Override::Selects(_) => "redirect",
        Override::Absent => "delete",
    }
}

pub(super) fn text(survey: &Survey) -> String {
    let mut text = "Steps\n".to_owned();
    for change in &survey.adoption.changes {
        let _ = writeln!(text, "  {:8} {}", verb(change), change.object);
    }
    for id in survey.definitions.iter().chain(&survey.objects).map(Object::id) {
        let _ = writeln!(text, "  {:8} {id}", "install");
    }
    let variables = survey.adoption.variables.keys().map(|name| format!("the variable {name}"));
    section(&mut text, "Carried over", survey.adoption.flags.iter().cloned().chain(variables));
    section(&mut text, "Resources", survey.resources.iter().flat_map(lines));

    let heading = match &survey.default_account {
        Some(account) => {
            format!("Units that have had their controller's rights, and would have those of the account {account}")
        }
        None => "Units that name no account, and so have the controller's rights over the whole cluster".to_owned(),
    };
    let permissive = survey.resources.iter().filter(|it| it.uses_controller_rights);
    section(&mut text, &heading, permissive.map(|it| it.resource.to_string()));
    text + &survey.findings.text()
}

fn section(text: &mut String, heading: &str, lines: impl Iterator<Item = String>) {
    for (index, line) in lines.enumerate() {
        text.extend((index == 0).then(|| format!("\n{heading}\n")));
        let _ = writeln!(text, "  {line}");
    }
}

fn lines(outlook: &Outlook) -> Vec<String> {
    let mut summary = Vec::new();
    summary.extend(outlook.suspended.then(|| "suspended".to_owned()));
    match (outlook.state, outlook.action) {
        (State::Unsupported, _) => summary.push("unsupported".into()),
        (State::Refused, _) => summary.push("refused".into()),
        (State::Failing, _) => summary.push("fails".into()),
        (State::Deleting, _) => summary.push("being deleted".into()),
        (State::Usable, None) => summary.push("ok".into()),
        (State::Usable, Some(action)) => {
            summary.extend((!matches!(action, "apply" | "keep")).then(|| action.to_owned()));
            summary.push(format!("{} unchanged", count(outlook.unchanged, "object")));
        }
    }
    let details = (outlook.changes.iter().map(describe))
        .chain(outlook.conflicts.iter().map(|conflict| format!("{:8} {conflict}", "conflict")))
        .chain(outlook.errors.iter().map(|error| format!("{:8} {error}", "error")));
    let details = details.map(|line| format!("  {}", one_line(&line)));
    [format!("{}: {}", outlook.resource, summary.join(", "))].into_iter().chain(details).collect()
}

fn describe(Change { object, change, fields, reason }: &Change) -> String {
    let detail = reason.clone().or_else(|| Some(Sample::of(fields).non_empty()?.to_string()));
    let verb = format!("{change:?}").to_lowercase();
    format!("{verb:8} {object}{}", detail.map(|detail| format!(": {detail}")).unwrap_or_default())
}
