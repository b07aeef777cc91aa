//! Jinja2 as Kluctl runs it, on minijinja.

mod call;
mod collections;
mod environment;
mod filters;
mod functions;
mod json;
mod lines;
mod link;
mod methods;
mod operators;
mod rewrite;
mod slug;
mod time;
mod variables;
mod yaml;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use bowline_manifest::yaml::{Data, Node, Tag};
use bowline_manifest::{Diagnostic, Host, Position, TreePath};
use bytes::Bytes;

pub(crate) use lines::LineMap;

use crate::source::Source;
use crate::{Args, Result};

/// For all templates of one render. A step is one instruction, or 64 bytes made.
const MAX_STEPS: u64 = 100_000_000;
const MAX_OUTPUT_BYTES: usize = 256 << 20;
const MAX_NOTES: usize = 1000;
/// The name of a template that is not a file. No path has it.
const INLINE: &str = "/inline";

/// What a template can see.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) variables: Arc<Args>,
    pub(crate) source: Source,
    /// Where included files are looked for, in order.
    pub(crate) search_path: Vec<TreePath>,
}

impl Scope {
    pub(crate) fn alone(variables: Arc<Args>) -> Self {
        Self { variables, source: Source::default(), search_path: Vec::new() }
    }
}

/// A file after templating.
pub(crate) struct Output {
    pub(crate) content: Bytes,
    pub(crate) lines: LineMap,
}

/// The templates of one render, which share its limits.
pub(crate) struct Jinja<'h> {
    host: &'h dyn Host,
    steps: Cell<u64>,
    output_bytes: Cell<usize>,
    is_volatile: Cell<bool>,
    /// From `debug_print`.
    notes: RefCell<Vec<Diagnostic>>,
}

impl<'h> Jinja<'h> {
    pub(crate) fn new(host: &'h dyn Host) -> Self {
        Self { host, steps: 0.into(), output_bytes: 0.into(), is_volatile: false.into(), notes: RefCell::default() }
    }

    pub(crate) fn is_volatile(&self) -> bool {
        self.is_volatile.get()
    }

    pub(crate) fn take_notes(&self) -> Vec<Diagnostic> {
        self.notes.take()
    }

    pub(crate) fn render_file(&self, path: &TreePath, scope: &Scope) -> Result<Output> {
        let content = scope.source.read(self.host, path)?;
        let whole = Position::whole_file(scope.source.label(path));
        if !content.contains(&b'{') {
            return Ok(Output { content, lines: LineMap::unchanged(whole.file) });
        }
        let Ok(text) = std::str::from_utf8(&content) else {
            let error = Diagnostic::new("the file is not UTF-8, so it cannot be a template").at(whole);
            return Err(error.with_hint("save it as UTF-8, or list it in .templateignore"));
        };
        let (text, lines) = self.render(path.as_str(), text, &whole, scope)?;
        Ok(Output { content: text.into(), lines })
    }

    /// Errors are placed `at`.
    pub(crate) fn render_text(&self, text: &str, at: &Position, scope: &Scope) -> Result<String> {
        if text.contains('{') { Ok(self.render(INLINE, text, at, scope)?.0) } else { Ok(text.into()) }
    }

    /// Renders each key and string in a tree, and tells whether any changed.
    pub(crate) fn render_strings(&self, node: &mut Node, at: &Position, scope: &Scope) -> Result<bool> {
        let at = if node.line == 0 { at.clone() } else { Position { line: node.line, ..at.clone() } };
        let mut changed = false;
        let mut render = |text: &mut bowline_manifest::yaml::Text| {
            let rendered = self.render_text(text, &at, scope)?;
            let differs = rendered != *text;
            changed |= differs;
            *text = rendered.into();
            Ok::<_, Diagnostic>(differs)
        };
        let children: Vec<&mut Node> = match &mut node.data {
            Data::Scalar(text) => {
                if render(text)? {
                    node.tag = Tag::Str;
                }
                Vec::new()
            }
            Data::Sequence(items) => items.iter_mut().collect(),
            Data::Mapping(fields) => fields
                .iter_mut()
                .map(|field| render(&mut field.key).map(|_| &mut field.value))
                .collect::<Result<_>>()?,
        };
        children.into_iter().try_fold(changed, |changed, child| Ok(self.render_strings(child, &at, scope)? || changed))
    }

    /// Evaluates a `when`. An empty one holds.
    pub(crate) fn holds(&self, condition: &str, at: &Position, scope: &Scope) -> Result<bool> {
        if condition.is_empty() {
            return Ok(true);
        }
        match self.render_text(&format!("{{% if {condition} %}}yes{{% endif %}}"), at, scope) {
            Ok(verdict) => Ok(!verdict.is_empty()),
            Err(error) => Err(Diagnostic { message: format!("when: {}", error.message), ..error }),
        }
    }

    fn render(&self, name: &str, text: &str, at: &Position, scope: &Scope) -> Result<(String, LineMap)> {
        let text = normalized(text);
        let rendered = if ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening)) {
            let variables = scope.variables.clone();
            link::serve(self, scope, |link| environment::render(link, name, &text, variables, at))
                .map_err(|error| error.at(at.clone()))?
        } else {
            (text, LineMap::unchanged(at.file.clone()))
        };
        self.output_bytes.set(self.output_bytes.get() + rendered.0.len());
        let limit = if self.steps.get() > MAX_STEPS {
            format!("{MAX_STEPS} steps")
        } else if self.output_bytes.get() > MAX_OUTPUT_BYTES {
            format!("{} MiB of output", MAX_OUTPUT_BYTES >> 20)
        } else {
            return Ok(rendered);
        };
        Err(Diagnostic::new(format!("the project's templates together exceed the limit of {limit}")).at(at.clone()))
    }

    fn note(&self, note: Diagnostic) {
        let mut notes = self.notes.borrow_mut();
        if notes.len() < MAX_NOTES {
            notes.push(note);
        }
    }
}

/// Jinja2 reads every line ending as `\n`, and drops the last.
fn normalized(text: &str) -> String {
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    if text.ends_with('\n') {
        text.pop();
    }
    text
}
