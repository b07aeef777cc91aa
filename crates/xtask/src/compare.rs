//! Running Bowline and the real kustomize on one directory, and telling their outputs apart.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use bowline_manifest::{Object, yaml};
use bowline_testbed::Tool;
use serde_json::Value;

const UNRESTRICTED: [&str; 3] = ["--load-restrictor", "LoadRestrictionsNone", "."];
/// Nothing listens on the discard port, so a request sent through it as a proxy fails on this machine.
const DEAD_PROXY: &str = "http://127.0.0.1:9";

/// A program that builds the kustomization in its working directory. Neither kind can reach the network.
pub(crate) enum Renderer {
    Kustomize,
    Bowline(PathBuf),
}

impl Renderer {
    pub(crate) fn bowline(binary: &Path) -> Result<Self> {
        binary.canonicalize().map(Self::Bowline).with_context(|| format!("cannot find {}", binary.display()))
    }

    pub(crate) fn command(&self, directory: &Path) -> Command {
        let (program, arguments) = match self {
            Self::Kustomize => (Tool::Kustomize.path(), &["build"][..]),
            Self::Bowline(binary) => (binary.clone(), &["render", "kustomize", "--no-remote-bases"][..]),
        };
        let mut command = Command::new(program);
        // With no PATH, kustomize finds no git.
        command.env_clear().env("HTTP_PROXY", DEAD_PROXY).env("HTTPS_PROXY", DEAD_PROXY);
        command.args(arguments).args(UNRESTRICTED).current_dir(directory);
        command
    }

    /// The YAML, or the error message.
    pub(crate) fn render(&self, directory: &Path) -> Result<Result<String, String>> {
        let mut command = self.command(directory);
        let Output { status, stdout, stderr } = command.output().with_context(|| format!("cannot run {command:?}"))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(if status.success() {
            Ok(text(&stdout))
        } else {
            Err(text(&stderr).trim().lines().last().unwrap_or_default().into())
        })
    }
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
}
