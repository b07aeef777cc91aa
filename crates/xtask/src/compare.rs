//! Running Bowline and the real tools on one directory, and telling their outputs apart.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use bowline_manifest::{Object, yaml};
use bowline_testbed::Tool;
use serde_json::Value;

const UNRESTRICTED: [&str; 3] = ["--load-restrictor", "LoadRestrictionsNone", "."];
const RELEASE: [&str; 7] = ["rel", ".", "--namespace", "demo", "--kube-version", "1.34.3", "--include-crds"];
/// Nothing listens on the discard port, so a request sent through it as a proxy fails on this machine.
const DEAD_PROXY: &str = "http://127.0.0.1:9";

/// Neither kind can reach the network.
pub(crate) enum Renderer {
    /// The pinned kustomize or helm.
    Real,
    Bowline(PathBuf),
}

impl Renderer {
    pub(crate) fn bowline(binary: &Path) -> Result<Self> {
        binary.canonicalize().map(Self::Bowline).with_context(|| format!("cannot find {}", binary.display()))
    }

    /// Builds the kustomization in `directory`.
    pub(crate) fn kustomize(&self, directory: &Path) -> Command {
        let mut command = match self {
            Self::Real => confined(&Tool::Kustomize.path(), &["build"], directory),
            Self::Bowline(binary) => confined(binary, &["render", "kustomize", "--no-remote-bases"], directory),
        };
        command.args(UNRESTRICTED);
        command
    }

    /// Renders the chart in `directory`.
    pub(crate) fn helm(&self, directory: &Path, arguments: &[String]) -> Command {
        let mut command = match self {
            Self::Real => confined(&Tool::Helm.path(), &["template"], directory),
            Self::Bowline(binary) => confined(binary, &["render", "helm"], directory),
        };
        command.env("KUBECONFIG", "/dev/null").args(RELEASE).args(arguments);
        command
    }

    /// Renders templates from `directory`. No real ytt is pinned, so this is `None` for [`Self::Real`].
    pub(crate) fn ytt(&self, directory: &Path, arguments: &[String]) -> Option<Command> {
        let Self::Bowline(binary) = self else { return None };
        let mut command = confined(binary, &["render", "ytt"], directory);
        command.args(arguments);
        Some(command)
    }
}

pub(crate) fn confined(program: &Path, arguments: &[&str], directory: &Path) -> Command {
    let mut command = Command::new(program);
    // With no PATH, kustomize finds no git.
    command.env_clear().env("HTTP_PROXY", DEAD_PROXY).env("HTTPS_PROXY", DEAD_PROXY);
    command.args(arguments).current_dir(directory);
    command
}

/// The YAML, or the error message.
pub(crate) fn output(mut command: Command) -> Result<Result<String, String>> {
    let Output { status, stdout, stderr } = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if status.success() { Ok(text(&stdout)) } else { Err(text(&stderr).trim().replace('\n', " ")) })
}

/// The first line in which `ours` departs from two runs of the real tool. Where those differ from each other, only
/// the line's indentation and key count.
pub(crate) fn line_difference([real, again]: [&str; 2], ours: &str) -> Option<String> {
    fn key(line: &str) -> &str {
        line.find(": ").map_or(&line[..line.len() - line.trim_start().len()], |colon| &line[..colon + 2])
    }
    let [real, again, ours] = [real, again, ours].map(|text| text.split('\n').collect::<Vec<_>>());
    if real.len() != again.len() {
        return Some("two runs of the real tool differ in their number of lines".into());
    }
    let agrees = |at: usize| match (real.get(at), ours.get(at)) {
        (Some(first), Some(ours)) if *first != again[at] => key(first) == key(ours) && key(ours).len() < ours.len(),
        (first, ours) => first == ours,
    };
    let at = (0..real.len().max(ours.len())).find(|&at| !agrees(at))?;
    let source = real.iter().take(at).rev().find_map(|line| line.strip_prefix("# Source: ")).unwrap_or("the start");
    let [real, ours] = [real, ours].map(|lines| lines.get(at).map_or("nothing".into(), |line| format!("{line:?}")));
    Some(format!("line {}, from {source}: the real tool gives {real}, Bowline {ours}", at + 1))
}

/// How two outputs differ, or `None` if they are the same bytes, and so the same objects, types and order.
pub(crate) fn difference(real: &str, ours: &str) -> Option<String> {
    if real == ours {
        return None;
    }
    let objects = |text: &str| -> Vec<Value> {
        yaml::parse_json("output", text.as_bytes()).unwrap_or_default().into_iter().map(|(value, _)| value).collect()
    };
    let (real, ours) = (objects(real), objects(ours));
    Some(match real.iter().zip(&ours).find(|(real, ours)| real != ours) {
        Some((real, ours)) => {
            let name = Object::new(real.clone()).map_or_else(|_| "an object".into(), |object| object.id().to_string());
            format!("{name}{}", first_difference(real, ours))
        }
        None if real.len() != ours.len() => format!("kustomize gives {} objects, Bowline {}", real.len(), ours.len()),
        None => "the objects are equal but are printed differently".into(),
    })
}

fn first_difference(real: &Value, ours: &Value) -> String {
    let keys = [real, ours].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys().cloned());
    let indices = (0..real.as_array().map_or(0, Vec::len)).map(|index| index.to_string());
    let below = keys.chain(indices).find_map(|step| {
        let pointer = format!("/{}", step.replace('~', "~0").replace('/', "~1"));
        match (real.pointer(&pointer), ours.pointer(&pointer)) {
            (Some(real), Some(ours)) => (real != ours).then(|| format!(" {step}{}", first_difference(real, ours))),
            (real, _) => Some(format!(" {step}: only in {}", if real.is_some() { "kustomize" } else { "Bowline" })),
        }
    });
    below.unwrap_or_else(|| format!(": kustomize gives {real}, Bowline {ours}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_in_type_order_or_number_is_found() {
        let object = |name: &str, value: &str| format!("kind: A\nmetadata:\n  name: {name}\nspec:\n- {value}\n");
        let (a, b) = (object("a", "1"), object("b", "1"));
        assert_eq!(difference(&a, &a), None);
        assert_eq!(difference(&a, &object("a", "'1'")).unwrap(), "A/a spec 0: kustomize gives 1, Bowline \"1\"");
        assert!(difference(&format!("{a}---\n{b}"), &format!("{b}---\n{a}")).unwrap().starts_with("A/a metadata name"));
        assert_eq!(difference(&a, "").unwrap(), "kustomize gives 1 objects, Bowline 0");
    }

    #[test]
    fn only_values_that_change_between_real_runs_are_ignored() {
        let real = ["name: a\npassword: x\n", "name: a\npassword: y\n"];
        assert_eq!(line_difference(real, "name: a\npassword: z\n"), None);
        for wrong in ["name: b\npassword: z\n", "name: a\ntoken: z\n", "name: a\npassword: \n", "name: a\npassword: z"]
        {
            assert!(line_difference(real, wrong).is_some(), "{wrong}");
        }
        assert!(line_difference([real[0]; 2], real[1]).unwrap().starts_with("line 2"));
    }
}
