//! What the flags ask for.

use std::collections::BTreeMap;
use std::time::Duration;

use super::filter::Filter;
use super::flags::{Command, FLAGS, Flag};
use super::strategy::UpdateStrategy;
use super::table::Format;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("{0}")]
    Invalid(String),
    #[error("this release of Bowline does not implement {0}")]
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub into_ns: Option<String>,
    /// Each is `FROM=TO`.
    pub map_ns: Vec<String>,
    pub wait: bool,
    pub wait_timeout: Duration,
    pub apply_timeout: Duration,
    pub diff: DiffOptions,
    pub filter: Filter,
    pub format: Format,
    pub view: View,
    pub behaviour: Behaviour,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DiffOptions {
    /// Show the changes, and make none.
    pub run: bool,
    pub changes: bool,
    pub summary: bool,
    pub mask: bool,
    /// `None` shows every line.
    pub context: Option<usize>,
}

/// How `inspect` shows objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Table,
    Tree,
    Status,
    Raw,
}

/// The options that only lowering reads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Behaviour {
    pub(super) only_adds: bool,
    pub(super) allows_empty: bool,
    pub(super) overrides_ownership: bool,
    pub(super) refuses_existing: bool,
    pub(super) skips_default_scoping: bool,
    pub(super) ignores_api_services: bool,
    pub(super) no_logs: bool,
    pub(super) all_logs: bool,
    pub(super) update_strategy: UpdateStrategy,
    pub(super) app_labels: BTreeMap<String, String>,
    pub(super) allowed: Allowed,
    resource_timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Allowed {
    pub(super) is_checked: bool,
    pub(super) namespaces: Vec<String>,
    pub(super) all_namespaces: bool,
    pub(super) cluster: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            into_ns: None,
            map_ns: Vec::new(),
            wait: true,
            wait_timeout: DEFAULT_TIMEOUT,
            apply_timeout: DEFAULT_TIMEOUT,
            diff: DiffOptions { run: false, changes: false, summary: true, mask: true, context: Some(2) },
            filter: Filter::default(),
            format: Format::default(),
            view: View::default(),
            behaviour: Behaviour::default(),
        }
    }
}

impl Options {
    /// Adds an App's `rawOptions`, each of which is `--name=value`.
    pub fn with_raw(mut self, command: Command, raw: &[String]) -> Result<Self, OptionError> {
        for option in raw {
            let parts = option.strip_prefix("--").and_then(|it| it.split_once('=')).filter(|(_, it)| !it.is_empty());
            let (name, value) = parts.ok_or_else(|| {
                OptionError::Invalid(format!("the option {option:?} is not of the form --name=value"))
            })?;
            let flag =
                FLAGS.iter().find(|it| it.name == name && it.is_allowed_in_app && it.commands.contains(&command));
            let flag = flag.ok_or_else(|| OptionError::Invalid(format!("--{name} is unknown, or not allowed here")))?;
            self.set(flag, value)?;
        }
        Ok(self)
    }

    pub fn set(&mut self, flag: &Flag, value: &str) -> Result<(), OptionError> {
        let name = flag.name;
        let is_known = match flag.value {
            None => switch(value).map(|on| self.turn(name, on)),
            Some(sort) => self.assign(name, sort, value),
        };
        match is_known {
            Ok(true) => Ok(()),
            Ok(false) => Err(OptionError::Unsupported(format!("--{name}={value}"))),
            Err(cause) => Err(OptionError::Invalid(format!("--{name}={value}: {cause}"))),
        }
    }

    /// How long one wait may take.
    pub(super) fn wait_limit(&self) -> Duration {
        Some(self.behaviour.resource_timeout).filter(|it| !it.is_zero()).unwrap_or(Duration::MAX).min(self.wait_timeout)
    }

    /// False if that is not implemented.
    fn turn(&mut self, name: &str, on: bool) -> bool {
        let behaviour = &mut self.behaviour;
        match name {
            "patch" => behaviour.only_adds = on,
            "dangerous-allow-empty-list-of-resources" => behaviour.allows_empty = on,
            "dangerous-override-ownership-of-existing-resources" => behaviour.overrides_ownership = on,
            "dangerous-ignore-failing-api-services" => behaviour.ignores_api_services = on,
            "existing-non-labeled-resources-check" => behaviour.refuses_existing = !on,
            "default-label-scoping-rules" => behaviour.skips_default_scoping = !on,
            "logs" => behaviour.no_logs = !on,
            "logs-all" => behaviour.all_logs = on,
            "allow-check" => behaviour.allowed.is_checked = on,
            "allow-all-ns" => behaviour.allowed.all_namespaces = on,
            "allow-cluster" => behaviour.allowed.cluster = on,
            "diff-run" => self.diff.run = on,
            "diff-changes" => self.diff.changes = on,
            "diff-mask" => self.diff.mask = on,
            "diff-summary" => self.diff.summary = on,
            "wait" => self.wait = on,
            "json" => self.format.is_json = on,
            "tree" if on => self.view = View::Tree,
            "status" if on => self.view = View::Status,
            "raw" if on => self.view = View::Raw,
            "apply-ignored" | "wait-ignored" | "diff-changes-yaml" | "diff-ui-alpha" | "managed-fields" => return !on,
            _ => {}
        }
        true
    }

    /// False if that is not implemented.
    fn assign(&mut self, name: &str, sort: &str, value: &str) -> Result<bool, String> {
        let items = value.split(',').map(str::to_owned);
        match name {
            "into-ns" => self.into_ns = Some(value.to_owned()).filter(|it| !it.is_empty()),
            "map-ns" => self.map_ns.extend(items),
            "allow-ns" => self.behaviour.allowed.namespaces.extend(items),
            "column" => self.format.columns.extend(items),
            "labels" => {
                for item in items {
                    let (key, value) = item.split_once('=').ok_or("it is not of the form KEY=VALUE")?;
                    self.behaviour.app_labels.insert(key.to_owned(), value.to_owned());
                }
            }
            "apply-default-update-strategy" => self.behaviour.update_strategy = value.parse()?,
            "diff-context" => {
                let lines: i64 = value.parse().map_err(|_| "it is not a whole number")?;
                self.diff.context = usize::try_from(lines).ok();
            }
            "wait-timeout" => self.wait_timeout = duration(value)?,
            "wait-resource-timeout" => self.behaviour.resource_timeout = duration(value)?,
            "apply-timeout" => self.apply_timeout = duration(value)?,
            "diff-filter" | "preflight" | "app-metadata-file-output" => return Ok(false),
            _ if name.starts_with("filter") => self.filter.set(name, value)?,
            _ if sort == "DURATION" => _ = duration(value)?,
            _ => _ = value.parse::<f64>().map_err(|_| "it is not a number")?,
        }
        Ok(true)
    }
}

fn switch(value: &str) -> Result<bool, String> {
    match value {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("it is neither true nor false".into()),
    }
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    text.parse().map(bowline_api::Duration::to_std).map_err(|error| error.to_string())
}
