//! Which subcharts take part in a release, under which names, and what their parents import from them.

use bowline_gotemplate::{Map, Value};
use bowline_manifest::Diagnostic;
use serde_json::{Value as Json, json};

use crate::values::coalesce::{Nulls, coalesce, fill};
use crate::values::shared::{at_path, deep_copy, from_object, map_at_path, to_object};
use crate::version::is_in_range;
use crate::{Chart, Dependency, Metadata, Result, Values};

/// Aliases of aliases multiply.
const MAX_MEMBERS: usize = 2000;
/// Each member has a copy of its chart's values, and so has each chart above it.
const MAX_COPIED_BYTES: usize = 512 << 20;

/// A chart's place in one release.
pub(crate) struct Member {
    pub(crate) chart: Chart,
    /// Under its alias, and with only the dependencies that are enabled.
    pub(crate) metadata: Metadata,
    pub(crate) defaults: Map,
    pub(crate) subcharts: Vec<Member>,
}

#[derive(Default)]
struct Size {
    members: usize,
    copied: usize,
    globals: usize,
}

impl Size {
    fn add(&mut self, copied: usize) -> Result<()> {
        self.copied = self.copied.saturating_add(copied);
        if self.members > MAX_MEMBERS {
            let message = format!("with its aliases, the chart has more than the limit of {MAX_MEMBERS} subcharts");
            return Err(Diagnostic::new(message));
        }
        if self.copied.saturating_add(self.members.saturating_mul(self.globals)) > MAX_COPIED_BYTES {
            return Err(Diagnostic::new(format!(
                "with its subcharts, globals and imports, the chart's values exceed the limit of {} MiB",
                MAX_COPIED_BYTES >> 20
            )));
        }
        Ok(())
    }
}

impl Member {
    pub(crate) fn resolve(chart: &Chart, given: &Values) -> Result<Self> {
        let mut size = Size { globals: given.weight_of_globals(), ..Size::default() };
        let mut root = Self::new(chart, 1, &mut size)?;
        root.select(&from_object(&given.0), "", 1, &mut size)?;
        root.import(1, &mut size)?;
        Ok(root)
    }

    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    fn new(chart: &Chart, level: usize, size: &mut Size) -> Result<Self> {
        size.members += 1;
        size.globals = size.globals.max(level * chart.values().weight_of_globals());
        size.add(level * chart.weight())?;
        Ok(Self {
            chart: chart.clone(),
            metadata: chart.metadata().clone(),
            defaults: from_object(&chart.values().0),
            subcharts: chart
                .subcharts()
                .iter()
                .map(|chart| Self::new(chart, level + 1, size))
                .collect::<Result<_>>()?,
        })
    }

    /// Applies aliases, tags and conditions. `path` leads to this chart's values, and ends in a dot unless it is empty.
    /// As in Helm, nothing is applied below a chart that lists no dependencies.
    fn select(&mut self, given: &Map, path: &str, level: usize, size: &mut Size) -> Result<()> {
        if !self.chart.lists_dependencies() {
            return Ok(());
        }
        let dependencies = &self.metadata.dependencies;
        self.subcharts.retain(|subchart| !dependencies.iter().any(|listed| satisfies(&subchart.chart, listed)));
        for dependency in &mut self.metadata.dependencies {
            let chart = self.chart.subcharts().iter().find(|chart| satisfies(chart, dependency));
            if !dependency.alias.is_empty() {
                dependency.name.clone_from(&dependency.alias);
            }
            if let Some(chart) = chart {
                let mut member = Self::new(chart, level + 1, size)?;
                member.metadata.name.clone_from(&dependency.name);
                self.subcharts.push(member);
            }
        }
        let values = coalesce(self, given, Nulls::Delete)?;
        for dependency in &mut self.metadata.dependencies {
            dependency.enabled = is_enabled(dependency, &values, path);
            self.subcharts.retain(|subchart| dependency.enabled || subchart.name() != dependency.name);
        }
        self.metadata.dependencies.retain(|dependency| dependency.enabled);
        for subchart in &mut self.subcharts {
            subchart.select(&values, &format!("{path}{}.", subchart.name()), level + 1, size)?;
        }
        Ok(())
    }

    /// Applies `import-values`, from the bottom up. They come from defaults alone, and lose to the parent's own.
    fn import(&mut self, level: usize, size: &mut Size) -> Result<()> {
        self.subcharts.iter_mut().try_for_each(|subchart| subchart.import(level + 1, size))?;
        if self.metadata.dependencies.is_empty() {
            return Ok(());
        }
        let (defaults, imported) = (coalesce(self, &Map::new(), Nulls::Keep)?, Map::new());
        for dependency in &mut self.metadata.dependencies {
            let paths: Vec<_> = dependency.import_values.iter().filter_map(import_paths).collect();
            for (child, parent) in &paths {
                if let Some(source) = map_at_path(&defaults, &format!("{}.{child}", dependency.name)) {
                    let copy = Values(to_object(&source));
                    size.globals += if parent.contains("global") { copy.weight() } else { copy.weight_of_globals() };
                    size.add(level * copy.weight())?;
                    fill(&imported, &nest(parent, from_object(&copy.0))?, Nulls::Keep);
                }
            }
            dependency.import_values =
                paths.into_iter().map(|(child, parent)| json!({"child": child, "parent": parent})).collect();
        }
        // The globals in it are shared between charts, and an import must not reach them all.
        self.defaults = if imported.is_empty() { defaults } else { deep_copy(&defaults) };
        fill(&self.defaults, &imported, Nulls::Keep);
        Ok(())
    }
}

fn satisfies(chart: &Chart, dependency: &Dependency) -> bool {
    let Metadata { name, version, .. } = chart.metadata();
    *name == dependency.name && is_in_range(version, &dependency.version)
}

/// The first condition that names a boolean decides. Failing that, a dependency is off if some tag is and none is on.
fn is_enabled(dependency: &Dependency, values: &Map, path: &str) -> bool {
    let boolean = |value: Option<Value>| match value {
        Some(Value::Bool(boolean)) => Some(boolean),
        _ => None,
    };
    let mut conditions = dependency.condition.trim().split(',').filter(|condition| !condition.is_empty());
    let by_condition = conditions.find_map(|condition| boolean(at_path(values, &format!("{path}{condition}"))));
    let by_tags = || {
        let tags = map_at_path(values, "tags")?;
        dependency.tags.iter().filter_map(|tag| boolean(tags.get(tag))).max()
    };
    by_condition.or_else(by_tags).unwrap_or(true)
}

/// Where an import comes from in the child's values, and where it goes in the parent's.
fn import_paths(import: &Json) -> Option<(String, String)> {
    let text = |value: &Json| match value {
        Json::String(text) => text.clone(),
        Json::Null => "<nil>".into(),
        other => other.to_string(),
    };
    match import {
        Json::String(name) => Some((format!("exports.{name}"), ".".into())),
        Json::Object(_) => Some((text(&import["child"]), text(&import["parent"]))),
        _ => None,
    }
}

fn nest(path: &str, map: Map) -> Result<Map> {
    const MAX_PARTS: usize = 64;
    if path.split('.').count() > MAX_PARTS {
        return Err(Diagnostic::new(format!("a path in import-values has more parts than the limit of {MAX_PARTS}")));
    }
    let keys = path.rsplit('.').filter(|_| path != ".");
    Ok(keys.fold(map, |inner, key| Map::from_iter([(key.into(), inner.into())])))
}
