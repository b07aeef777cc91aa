//! The figures of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Change, Disruption};

const HEADINGS: [&str; 8] =
    ["Rounds", "Mid-rollout", "UIDs kept", "Deleted", "Held", "Orphaned", "Wrongly deleted", "Leaked"];

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) rounds: usize,
    /// Rounds whose fault struck before the controller fell silent.
    pub(super) mid_rollout: usize,
    pub(super) kept: usize,
    pub(super) deleted: usize,
    pub(super) held: usize,
    pub(super) orphaned: usize,
    pub(super) wrongly_deleted: usize,
    pub(super) leaked: usize,
}

type Row = [usize; HEADINGS.len()];

/// Displays as two Markdown tables: by fault, and by kind of change.
#[derive(Default)]
pub struct Tally {
    total: Row,
    by_disruption: BTreeMap<Disruption, Row>,
    by_change: BTreeMap<Change, Row>,
}

impl Tally {
    pub fn rounds_with(&self, disruption: Disruption) -> usize {
        self.by_disruption.get(&disruption).map_or(0, |[rounds, ..]| *rounds)
    }

    pub(super) fn add(&mut self, disruption: Disruption, changes: &BTreeSet<Change>, counts: Counts) {
        let Counts { rounds, mid_rollout, kept, deleted, held, orphaned, wrongly_deleted, leaked } = counts;
        let figures = [rounds, mid_rollout, kept, deleted, held, orphaned, wrongly_deleted, leaked];
        let add_to = |row: &mut Row| row.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
        add_to(&mut self.total);
        add_to(self.by_disruption.entry(disruption).or_default());
        for change in changes {
            add_to(self.by_change.entry(*change).or_default());
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        table(formatter, "Fault", &self.by_disruption)?;
        row(formatter, "All", self.total)?;
        writeln!(formatter)?;
        table(formatter, "Change", &self.by_change)
    }
}

fn table(formatter: &mut fmt::Formatter<'_>, title: &str, rows: &BTreeMap<impl fmt::Debug, Row>) -> fmt::Result {
    row(formatter, title, HEADINGS)?;
    row(formatter, "---", HEADINGS.map(|_| "--:"))?;
    rows.iter().try_for_each(|(name, figures)| row(formatter, &format!("{name:?}"), *figures))
}

fn row(formatter: &mut fmt::Formatter<'_>, name: &str, cells: [impl fmt::Display; HEADINGS.len()]) -> fmt::Result {
    write!(formatter, "| {name:25} |")?;
    for (cell, heading) in cells.iter().zip(HEADINGS) {
        write!(formatter, " {cell:>0$} |", heading.len())?;
    }
    writeln!(formatter)
}
