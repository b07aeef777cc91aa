//! From a line of generated text back to the place that it came from.

use std::sync::Arc;

use bowline_manifest::yaml::{Data, Node};
use bowline_manifest::{Diagnostic, Position};

#[derive(Clone, Debug)]
pub(crate) struct LineMap {
    file: Arc<str>,
    runs: Vec<Run>,
}

/// Lines of output, up to the next run.
#[derive(Clone, Debug)]
struct Run {
    start: u32,
    from: Position,
    /// Each further line of output is a further line of the source.
    advances: bool,
}

impl Run {
    fn position(&self, line: u32) -> Position {
        let offset = if self.advances { line - self.start } else { 0 };
        Position::new(self.from.file.clone(), self.from.line + offset)
    }
}

impl LineMap {
    pub(crate) fn unchanged(file: Arc<str>) -> Self {
        Self { file, runs: Vec::new() }
    }

    pub(crate) fn file(&self) -> &Arc<str> {
        &self.file
    }

    /// `start` is not less than the one before.
    pub(crate) fn push(&mut self, start: u32, from: Position, advances: bool) {
        self.runs.push(Run { start, from, advances });
    }

    fn run_count(&self, line: u32) -> usize {
        self.runs.partition_point(|run| run.start <= line)
    }

    pub(crate) fn position(&self, line: u32) -> Position {
        let run = self.runs[..self.run_count(line)].last();
        run.map_or_else(|| Position::new(self.file.clone(), line), |run| run.position(line))
    }

    /// Moves an error about the output to the source.
    pub(crate) fn locate(&self, error: Diagnostic) -> Diagnostic {
        Diagnostic { position: error.position.map(|position| self.position(position.line)), ..error }
    }

    /// Gives a tree that was read from the output the lines of this file. What it included is where it did so.
    pub(crate) fn renumber(&self, node: &mut Node) {
        node.line = self.own_line(node.line);
        match &mut node.data {
            Data::Scalar(_) => {}
            Data::Sequence(items) => items.iter_mut().for_each(|item| self.renumber(item)),
            Data::Mapping(fields) => fields.iter_mut().for_each(|field| {
                field.line = self.own_line(field.line);
                self.renumber(&mut field.value);
            }),
        }
    }

    fn own_line(&self, line: u32) -> u32 {
        let mut line = line;
        for run in self.runs[..self.run_count(line)].iter().rev() {
            if run.from.file == self.file {
                return run.position(line).line;
            }
            line = run.start;
        }
        line
    }
}
