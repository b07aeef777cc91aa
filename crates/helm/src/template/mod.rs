//! Running a release's templates.

mod files;
mod formats;
mod functions;
mod objects;
mod toml;

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::SystemTime;

use bowline_gotemplate::{Engine, Error, Functions, Limits, Map, MissingKey, Str, Value};
use bowline_manifest::{Diagnostic, Host, Position};

use crate::dependencies::Member;
use crate::values::shared::map_at_path;
use crate::{Options, Result};
use objects::{VALUES, map};

/// The name under which errors place text that `tpl` was given.
const TPL: &str = "tpl";

pub(crate) struct Output {
    /// By the template's name.
    pub(crate) files: BTreeMap<String, Str>,
    pub(crate) is_volatile: bool,
    pub(crate) warnings: Vec<Diagnostic>,
}

struct Template {
    text: Str,
    /// The dot, which all templates of one chart share.
    scope: Map,
    base_path: Str,
}

pub(crate) fn run(host: &dyn Host, root: &Member, values: &Map, options: &Options) -> Result<Output> {
    let warnings = RefCell::new(Vec::new());
    let functions = functions::all(host, &warnings);
    let mut engine = new_engine(&functions)?;
    let mut collector = Collector {
        release: objects::release(options),
        capabilities: objects::capabilities(&options.capabilities),
        templates: BTreeMap::new(),
    };
    collector.collect(root, root.name(), values);
    // Of two definitions with one name the later wins, so a parent's beat its subcharts'.
    let mut templates: Vec<_> = collector.templates.into_iter().rev().collect();
    templates.sort_by_cached_key(|(name, _)| Reverse(name.matches('/').count()));
    for (name, template) in &templates {
        engine.parse(name, template.text.clone()).map_err(diagnose)?;
    }
    let mut files = BTreeMap::new();
    for (name, Template { scope, base_path, .. }) in templates.into_iter().filter(|(name, _)| !is_partial(name)) {
        let about = map([("Name", name.as_str().into()), ("BasePath", base_path.into())]);
        scope.insert("Template", about.with_type(&VALUES));
        let output = engine.render(&name, &scope.with_type(&VALUES).into()).map_err(diagnose)?;
        files.insert(name, without_missing(output));
    }
    let drawn = engine.drawn();
    Ok(Output { files, is_volatile: drawn.clock || drawn.seed || drawn.entropy, warnings: warnings.take() })
}

/// Runs a template that has Sprig's functions and no data, as `--name-template` gives.
pub fn release_name_from(template: &str) -> Result<String> {
    let functions = Functions::new();
    let name = new_engine(&functions)?.render_text("name-template", &template.into(), &Value::Nil);
    name.map(|name| name.to_string()).map_err(diagnose)
}

fn new_engine<'f>(functions: &'f Functions<'f>) -> Result<Engine<'f>> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| Diagnostic::new(format!("cannot draw random numbers: {error}")))?;
    let (missing_key, limits, now) = (MissingKey::Zero, Limits::default(), SystemTime::now());
    Ok(Engine::new(functions, bowline_gotemplate::Options { missing_key, limits, now, seed }))
}

fn is_partial(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|last| last.starts_with('_'))
}

/// Go prints a missing value as `<no value>`. Helm removes those words, wherever they came from.
fn without_missing(output: Str) -> Str {
    const MISSING: &[u8] = b"<no value>";
    let (mut kept, mut start) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(&output, MISSING) {
        kept.extend_from_slice(&output[start..at]);
        start = at + MISSING.len();
    }
    if start == 0 {
        return output;
    }
    kept.extend_from_slice(&output[start..]);
    kept.into()
}

/// The position is the innermost that is in a file. The way from the outermost template follows the cause.
fn diagnose(error: Error) -> Diagnostic {
    const MAX_CALLERS: usize = 5;
    let frames = error.frames();
    let is_telling = |expression: &str| !expression.is_empty() && !expression.starts_with("fail \"");
    let mut message = match frames.first().filter(|frame| is_telling(&frame.expression)) {
        Some(frame) => format!("at <{}>: {}", frame.expression, error.message()),
        None => error.message().to_owned(),
    };
    if let Some(frame) = frames.first().filter(|frame| frame.file == TPL) {
        message = format!("in line {} of the text given to tpl: {message}", frame.line);
    }
    let mut places: Vec<Position> = (frames.iter().filter(|frame| frame.file != TPL))
        .map(|frame| Position::new(frame.file.as_str(), u32::try_from(frame.line).unwrap_or(0)))
        .collect();
    places.dedup();
    if places.len() > MAX_CALLERS + 1 {
        places.drain(MAX_CALLERS..places.len() - 1);
    }
    if let Some(callers) = places.get(1..).filter(|callers| !callers.is_empty()) {
        let callers: Vec<String> = callers.iter().map(Position::to_string).collect();
        message = format!("{} (called from {})", message.trim_end(), callers.join(", "));
    }
    Diagnostic::new(message).at(places.into_iter().next())
}

struct Collector {
    release: Value,
    capabilities: Value,
    templates: BTreeMap<String, Template>,
}

impl Collector {
    /// Gathers the templates of a chart and of those below it, and returns the chart's scope.
    fn collect(&mut self, member: &Member, directory: &str, values: &Map) -> Map {
        let subcharts = Map::new();
        for subchart in &member.subcharts {
            let name = subchart.name();
            let own = map_at_path(values, name).unwrap_or_default();
            subcharts.insert(name, self.collect(subchart, &format!("{directory}/charts/{name}"), &own));
        }
        let scope = map([
            ("Chart", objects::chart(&member.metadata, !directory.contains('/'))),
            ("Files", files::new(member.chart.files())),
            ("Release", self.release.clone()),
            ("Capabilities", self.capabilities.clone()),
            ("Values", values.with_type(&VALUES).into()),
            ("Subcharts", subcharts.into()),
        ]);
        let base_path = Str::from(format!("{directory}/templates"));
        for file in member.chart.templates() {
            if is_partial(&file.name) || !member.metadata.is_library() {
                let template =
                    Template { text: Str::wrap(file.data.clone()), scope: scope.clone(), base_path: base_path.clone() };
                self.templates.insert(format!("{directory}/{}", file.name), template);
            }
        }
        scope
    }
}
