//! Running one template.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::{Arc, LazyLock};

use bowline_manifest::{Diagnostic, Position, TreePath};
use minijinja::syntax::SyntaxConfig;
use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, OutputSpan, OutputSpanKind, State, UndefinedBehavior, Value,
};

use super::call::{failure, text_of};
use super::link::Link;
use super::rewrite::rewrite;
use super::variables::Variables;
use super::{INLINE, LineMap, filters, functions, methods, normalized, operators, time};
use crate::{Args, Result};

const MAX_TEMPLATE_STEPS: u64 = 4_000_000;
/// It is called at the end of a template, since only a running one can tell how much it has used.
const REPORT_STEPS: &str = "__report_steps";

static BASE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_debug(true);
    environment.set_fuel(Some(MAX_TEMPLATE_STEPS));
    environment.set_syntax(syntax());
    environment.set_formatter(|out, state, value| match value.kind() {
        minijinja::value::ValueKind::Number => Ok(out.write_str(&text_of(value))?),
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment.set_unknown_method_callback(methods::call);
    filters::add_to(&mut environment);
    operators::add_to(&mut environment);
    environment
});

/// The last line break is dropped beforehand.
pub(super) fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

fn environment(link: &Link) -> Environment<'static> {
    let mut environment = BASE.clone();
    let [finder, loader, reporter] = [(); 3].map(|()| link.clone());
    environment.set_path_join_callback(move |name, parent| {
        finder.find(name, parent).unwrap_or_default().as_str().to_owned().into()
    });
    environment.set_loader(move |name| {
        let Some(path) = TreePath::parse(name).ok().filter(|path| !path.is_root()) else { return Ok(None) };
        let content = loader.read(path)?;
        let text = std::str::from_utf8(&content)
            .map_err(|_| failure(format!("{name} is not UTF-8, so it is not a template")))?;
        rewrite(name, &normalized(text)).map(Some)
    });
    environment.add_function(REPORT_STEPS, move |state: &State| {
        let steps = state.fuel_levels().unwrap_or_default().0;
        reporter.tell(move |jinja| jinja.steps.update(|before| before + steps));
    });
    functions::add_to(&mut environment, link);
    time::add_to(&mut environment, link);
    environment
}

pub(super) fn render(
    link: &Link,
    name: &str,
    text: &str,
    variables: Arc<Args>,
    at: &Position,
) -> Result<(String, LineMap)> {
    let environment = environment(link);
    let rendered = rewrite(name, text).and_then(|source| {
        let gap = if source.ends_with('{') { " {%-" } else { "{%" };
        let source = format!("{source}{gap} do {REPORT_STEPS}() %}}");
        let template = environment.template_from_named_str(name, &source)?;
        template.render_with_spans(Value::from_object(Variables::new(variables)))
    });
    let (output, spans) = rendered.map_err(|error| diagnose(&error, link))?;
    let lines = trace(&output, &spans, at, link);
    Ok((output, lines))
}

/// A line of output comes from whatever wrote its first character.
fn trace(output: &str, spans: &[OutputSpan], at: &Position, link: &Link) -> LineMap {
    let (mut lines, mut line) = (LineMap::unchanged(at.file.clone()), 1);
    let mut labels: HashMap<&str, Arc<str>> = HashMap::new();
    for span in spans {
        let range = span.output_range();
        let starts_line = output.get(..range.start).is_some_and(|before| before.is_empty() || before.ends_with('\n'));
        let breaks = output.get(range).unwrap_or_default().matches('\n').count() as u32;
        if starts_line || breaks > 0 {
            let file = labels.entry(span.name()).or_insert_with(|| link.label(span.name()).into()).clone();
            let (is_raw, skipped) = (span.kind() == OutputSpanKind::Raw, u32::from(!starts_line));
            let from = Position::new(file, span.line() as u32 + if is_raw { skipped } else { 0 });
            lines.push(line + skipped, from, is_raw);
        }
        line += breaks;
    }
    lines
}

/// The innermost cause, at the innermost place in a file.
fn diagnose(error: &Error, link: &Link) -> Diagnostic {
    let chain: Vec<&Error> = std::iter::successors(Some(error), |&error| error.source()?.downcast_ref()).collect();
    let place =
        chain.iter().rev().find_map(|error| Some((error.name().filter(|name| *name != INLINE)?, error.line()?)));
    let cause = chain.last().unwrap_or(&error);
    let detail = cause.detail().map_or_else(|| cause.kind().to_string(), |detail| detail.replace('`', ""));
    let diagnostic = match cause.kind() {
        ErrorKind::OutOfFuel => {
            Diagnostic::new(format!("the template exceeds the limit of {MAX_TEMPLATE_STEPS} steps"))
                .with_hint("shorten its loops, or what they make")
        }
        _ if detail == "recursion limit exceeded" => {
            Diagnostic::new("includes and macros nest deeper than the limit of about 45 includes or 80 macro calls")
                .with_hint("look for one that leads back to itself")
        }
        _ if detail.contains("template state went away") => {
            Diagnostic::new("a macro cannot be passed into render or load_template").with_hint("import it there")
        }
        ErrorKind::SyntaxError => Diagnostic::new(format!("syntax error in the template: {detail}"))
            .with_hint("if the text is not meant for Jinja2, put it in {% raw %} or list the file in .templateignore"),
        _ if detail.contains(" is undefined") || cause.kind() == ErrorKind::UndefinedError => {
            Diagnostic::new(detail).with_hint("define it in vars or args, or give it a default with get_var")
        }
        ErrorKind::UnknownFilter | ErrorKind::UnknownTest | ErrorKind::UnknownMethod => {
            Diagnostic::new(detail).with_hint("it is misspelt, or not supported")
        }
        ErrorKind::UnknownFunction => Diagnostic::new(format!("the function {detail}")),
        _ => Diagnostic::new(detail),
    };
    diagnostic.at(place.map(|(name, line)| Position::new(link.label(name), line as u32)))
}
