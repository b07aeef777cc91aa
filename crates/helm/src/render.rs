//! From a chart and values to a release's manifests.

use std::collections::BTreeMap;

use bowline_gotemplate::Str;
use bowline_manifest::{Diagnostic, Host, Position};
use bytes::Bytes;

use crate::dependencies::Member;
use crate::values::coalesce::{Nulls, coalesce};
use crate::values::{schema, shared};
use crate::version::is_in_range;
use crate::{Arranged, Capabilities, Chart, Hook, Manifest, Metadata, Result, Values, arrange, template};

const NOTES: &str = "NOTES.txt";
const MAX_RELEASE_NAME: usize = 53;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Install,
    Upgrade,
}

/// The default is that of `helm template`.
#[derive(Clone, Debug)]
pub struct Options {
    pub release_name: String,
    pub namespace: String,
    pub revision: u32,
    pub action: Action,
    pub capabilities: Capabilities,
    pub values: Values,
    pub skip_schema_validation: bool,
    /// Whether the notes of subcharts join the chart's own.
    pub subchart_notes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            release_name: "release-name".into(),
            namespace: "default".into(),
            revision: 1,
            action: Action::Install,
            capabilities: Capabilities::default(),
            values: Values::default(),
            skip_schema_validation: false,
            subchart_notes: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rendered {
    /// In install order.
    pub manifests: Vec<Manifest>,
    /// By kind, as a release record has them. They run by weight and name.
    pub hooks: Vec<Hook>,
    pub crds: Vec<Crd>,
    pub notes: String,
    /// As a release record has it: without the dependencies that are turned off.
    pub metadata: Metadata,
    /// As a release record has them: with those of the subcharts, and what is imported from them.
    pub default_values: Values,
    /// A template used the clock or randomness, so another render may differ.
    pub is_volatile: bool,
    pub warnings: Vec<Diagnostic>,
}

/// A file of a chart's `crds/`. It is not a template, and may hold several documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crd {
    pub source: String,
    pub data: Bytes,
}

/// At the limits of nesting, it needs a stack of 64 MiB.
pub fn render(host: &dyn Host, chart: &Chart, options: &Options) -> Result<Rendered> {
    check_release_name(&options.release_name)?;
    let name = &chart.metadata().name;
    check_chart(chart, &options.capabilities)
        .map_err(|error| error.at(Position::whole_file(format!("{name}/Chart.yaml"))))?;
    let root = Member::resolve(chart, &options.values)?;
    let values = coalesce(&root, &shared::from_object(&options.values.0), Nulls::Delete)?;
    if !options.skip_schema_validation {
        schema::validate(&root, &values, name, ".Values")?;
    }
    let output = template::run(host, &root, &values, options)?;
    let (mut notes, mut files) = (Vec::new(), BTreeMap::new());
    for (source, text) in output.files {
        if !source.ends_with(NOTES) {
            let text = as_text(&source, &text)?;
            files.insert(source, text);
        } else if options.subchart_notes || source == format!("{name}/templates/{NOTES}") {
            notes.extend(Some(text.to_string()).filter(|text| !text.is_empty()));
        }
    }
    let Arranged { manifests, hooks, mut warnings } = arrange(files)?;
    warnings.extend(output.warnings);
    Ok(Rendered {
        manifests,
        hooks,
        crds: crds_below(&root, name),
        notes: notes.join("\n"),
        default_values: Values(shared::to_object(&root.defaults)),
        metadata: root.metadata,
        is_volatile: output.is_volatile,
        warnings,
    })
}

/// The CRDs of the chart and of the subcharts that `values` leave enabled. No template runs.
pub fn crds(chart: &Chart, values: &Values) -> Result<Vec<Crd>> {
    Ok(crds_below(&Member::resolve(chart, values)?, &chart.metadata().name))
}

fn crds_below(member: &Member, directory: &str) -> Vec<Crd> {
    let is_manifest = |name: &str| [".yaml", ".yml", ".json"].iter().any(|end| name.to_lowercase().ends_with(end));
    let own = (member.chart.files().iter())
        .filter(|file| file.name.starts_with("crds/") && is_manifest(&file.name))
        .map(|file| Crd { source: format!("{directory}/{}", file.name), data: file.data.clone() });
    let below = |subchart: &Member| crds_below(subchart, &format!("{directory}/charts/{}", subchart.name()));
    own.chain(member.subcharts.iter().flat_map(below)).collect()
}

fn as_text(source: &str, output: &Str) -> Result<String> {
    str::from_utf8(output).map(String::from).map_err(|_| {
        Diagnostic::new("the output is not valid UTF-8")
            .at(Position::whole_file(source))
            .with_hint("save the template as UTF-8, and pass binary data through b64enc")
    })
}

fn check_release_name(name: &str) -> Result<()> {
    let is_label = |label: &str| {
        label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && !(label.is_empty() || label.starts_with('-') || label.ends_with('-'))
    };
    if name.len() <= MAX_RELEASE_NAME && name.split('.').all(is_label) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{name:?} is not a valid release name"))
        .with_hint(format!("use at most {MAX_RELEASE_NAME} lower-case letters, digits, hyphens and dots")))
}

fn check_chart(chart: &Chart, capabilities: &Capabilities) -> Result<()> {
    let metadata = chart.metadata();
    if metadata.is_library() {
        let error = Diagnostic::new("a library chart cannot be installed");
        return Err(error.with_hint("make it a dependency of an application chart"));
    }
    let missing: Vec<&str> = chart.missing_dependencies().iter().map(|dependency| dependency.name.as_str()).collect();
    if !missing.is_empty() {
        let error = Diagnostic::new(format!("these dependencies are missing from charts/: {}", missing.join(", ")));
        return Err(error.with_hint("fetch them with `helm dependency build`"));
    }
    let (range, version) = (&metadata.kube_version, &capabilities.kube_version);
    if !range.is_empty() && !is_in_range(&version.plain(), range) {
        return Err(Diagnostic::new(format!("the chart needs Kubernetes {range}, which {} is not", version.full)));
    }
    Ok(())
}
