//! A template becomes a Starlark program: its own code, with calls between that put its YAML or text together.

mod build;
mod comments;
mod text;
mod yaml;

use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::Position;
use bowline_starlark::{Globals, Hooks, Program, Result, Source, Str, Thread};

pub(crate) use build::Builder;
pub(crate) use comments::{Commented, has_code};
pub(crate) use yaml::without_repeated_keys;

use crate::node::{Item, Kind, Node};

/// `(slot, arguments of each annotation..., key=)`
const START_ITEM: &str = "__ytt_item";
/// `(value)`, for the item that was started last.
const SET_VALUE: &str = "__ytt_value";
/// Returns its arguments as one value.
const ARGUMENTS: &str = "__ytt_arguments";
/// `(number of a piece of text)`
const ADD_TEXT: &str = "__ytt_text";
/// `(string)`
const ADD_STRING: &str = "__ytt_string";
/// These two surround a function that has YAML or text in it, and a templated string.
const ENTER: &str = "__ytt_enter";
const LEAVE: &str = "__ytt_leave";

/// An item as the template has it. Slots are numbered in the order of the file, from the file itself at 0.
struct Slot {
    /// With the items left out that the program adds.
    item: Item,
    /// What the item is part of.
    kind: Kind,
    parent: usize,
    /// The last slot inside this one.
    last: usize,
    annotations: Vec<(Rc<str>, Position)>,
}

/// What a program's calls refer to.
#[derive(Default)]
struct Parts {
    slots: Vec<Slot>,
    texts: Vec<Str>,
    implicit_map_key_overrides: bool,
}

/// A program that is being written.
#[derive(Default)]
struct Code {
    text: String,
    /// For each line of `text`, the line of the template.
    lines: Vec<u32>,
    parts: Parts,
}

impl Code {
    fn push(&mut self, line: u32, code: &str) {
        for (piece, line) in code.split('\n').zip(line..) {
            self.text.push_str(piece);
            self.text.push('\n');
            self.lines.push(line);
        }
    }

    fn compile(self, file: &str) -> Result<Template> {
        let program = Program::compile(&Source {
            file,
            text: &self.text,
            lines: &self.lines,
            predeclared: &[START_ITEM, SET_VALUE, ARGUMENTS, ADD_TEXT, ADD_STRING, ENTER, LEAVE],
            hooks: Some(Hooks { markers: &[START_ITEM, ADD_TEXT], enter: ENTER, leave: LEAVE }),
        })?;
        Ok(Template { program, parts: Rc::new(self.parts) })
    }
}

pub(crate) struct Template {
    program: Program,
    parts: Rc<Parts>,
}

impl Template {
    pub(crate) fn starlark(file: &str, text: &str) -> Result<Self> {
        Ok(Self { program: Program::compile(&Source { file, text, ..Source::default() })?, parts: Rc::default() })
    }

    pub(crate) fn text(file: &Arc<str>, text: &[u8]) -> Result<Self> {
        let mut code = Code::default();
        text::translate(&mut code, text, &Position::new(file.clone(), 1))?;
        code.compile(file)
    }

    /// Gives the file's globals, and its documents or its text.
    pub(crate) fn run(
        &self,
        thread: &mut Thread,
        builder: &Rc<Builder>,
        load: &mut dyn FnMut(&mut Thread, &str) -> Result<Globals>,
    ) -> Result<(Globals, Node)> {
        let (globals, built) = builder.collect(|| thread.run(&self.program, &builder.calls(&self.parts), load));
        Ok((globals?, built?))
    }
}
