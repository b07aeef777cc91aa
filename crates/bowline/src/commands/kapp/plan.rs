//! The changes that a command is about to make, as kapp's table and as diffs.

use std::collections::HashMap;
use std::io::Write;

use anyhow::anyhow;
use bowline_dialects::kapp::{self, Table};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Effect, Hold, Ledger, OwnerMark, Preview, Prospect, State};
use jiff::Timestamp;

use super::change::Change;
use crate::deploy::{describe, diff, without_bookkeeping};
use crate::output;

const ADOPT: &str = "adopt";
const COLUMNS: [(&str, &str); 3] = [("Age", "age"), ("Op", "op"), ("Note", "note")];

pub(super) struct Plan<'a>(Vec<Row<'a>>);

struct Row<'a> {
    id: &'a ObjectId,
    op: &'static str,
    note: String,
    age: String,
    /// Before and after, if there is anything to compare.
    states: [Option<Object>; 2],
}

impl<'a> Plan<'a> {
    pub(super) fn of(preview: &'a Preview, change: &Change<'a>, ledger: &Ledger) -> Self {
        let wanted: HashMap<_, _> =
            change.graph.applies().map(|step| (&step.desired.id, &step.desired.object)).collect();
        let is_orphan = |id| ledger.entries.get(id).is_some_and(|entry| matches!(entry.state, State::Orphan { .. }));
        let mut rows = Vec::new();
        for effect in preview.effects.iter().filter(|effect| !change.records.contains(&effect.object)) {
            let id = &effect.object;
            let Some((op, mut note)) = operation(effect).filter(|(op, _)| !(*op == "orphan" && is_orphan(id))) else {
                continue;
            };
            let live = effect.live.as_ref();
            let earlier = change.deployment.and_then(|it| it.predecessors.get(id));
            let mut states = match op {
                "delete" => [live.cloned(), None],
                "create" | "update" | ADOPT => [live.or(earlier).cloned(), effect.result.clone()],
                _ => [None, None],
            };
            if let (Some(live), Some(wanted), Some(result)) =
                (live.filter(|it| is_kapps(it)), wanted.get(id), &effect.result)
                && let Some(known) = kapp::take_over_states(live, wanted, result)
            {
                states = known.map(Some);
            }
            let [before, after] = states.each_ref().map(|state| state.as_ref().map(without_bookkeeping));
            if op == ADOPT && before != after {
                note.push_str(", and changed");
            }
            rows.push(Row { id, op, note, age: kapp::age(live.and_then(kapp::created), Timestamp::now()), states });
        }
        for id in change.deployment.iter().flat_map(|deployment| &deployment.expected) {
            let note = "someone else is to create it".to_owned();
            rows.push(Row { id, op: "exists", note, age: String::new(), states: [None, None] });
        }
        rows.sort_by_key(|row| (&row.id.namespace, &row.id.name, &row.id.kind));
        Self(rows)
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn print(&self, change: &Change<'_>) -> anyhow::Result<()> {
        let options = change.options;
        if options.diff.changes {
            let diffs: String = self.0.iter().map(|row| row.diff(change)).collect();
            match options.format.is_json {
                // Standard output is one JSON document.
                true => anstream::stderr().write_all(diffs.as_bytes())?,
                false => output::print_styled(&diffs)?,
            }
        }
        if !options.diff.summary {
            return Ok(());
        }
        let mut changes = table("Changes", self.0.iter());
        changes.count_operations();
        let mut tables = vec![changes];
        if !options.format.is_json && self.0.iter().any(|row| row.op == ADOPT) {
            let others = table("Changes", self.0.iter().filter(|row| row.op != ADOPT));
            let adoptions = table("Adoptions", self.0.iter().filter(|row| row.op == ADOPT));
            tables = vec![others, Table { notes: tables.remove(0).notes, ..adoptions }];
            tables.retain(|table| !table.rows.is_empty());
        }
        let texts: Result<Vec<_>, _> = tables.iter().map(|table| table.render(options)).collect();
        output::print(texts.map_err(|cause| anyhow!(cause))?.join("\n"))
    }
}

fn table<'a>(title: &str, rows: impl Iterator<Item = &'a Row<'a>>) -> Table {
    let mut table = Table::of_objects(title, &COLUMNS);
    rows.for_each(|row| table.add_object(row.id, [&row.age, row.op, &row.note]));
    table
}

fn is_kapps(live: &Object) -> bool {
    kapp::is_deployed(live) && OwnerMark::read(live).is_none()
}

/// `None` if nothing happens to the object.
fn operation(effect: &Effect) -> Option<(&'static str, String)> {
    let holder = effect.live.as_ref().and_then(OwnerMark::read).map(|mark| mark.unit);
    let reason = || describe(&effect.prospect).unwrap_or_default();
    Some(match &effect.prospect {
        Prospect::Update | Prospect::Adopt if effect.live.as_ref().is_some_and(is_kapps) => (ADOPT, "from kapp".into()),
        Prospect::Adopt => (ADOPT, holder.map_or_else(|| "in no app so far".into(), |unit| format!("from {unit}"))),
        Prospect::Create => ("create", String::new()),
        Prospect::Update => ("update", String::new()),
        Prospect::Recreate => ("update", "by deleting and creating it".into()),
        Prospect::Delete | Prospect::Hold(Hold::LedgerLost) => ("delete", String::new()),
        Prospect::Orphan(_) => ("orphan", reason()),
        Prospect::Hold(_) => ("hold", reason()),
        Prospect::Handover(_) | Prospect::Unchanged | Prospect::Leave => return None,
    })
}

impl Row<'_> {
    fn diff(&self, change: &Change<'_>) -> String {
        let options = &change.options.diff;
        let states = match options.mask {
            true => change.masks.hide(self.states.each_ref().map(Option::as_ref)),
            false => self.states.clone(),
        };
        let [before, after] = states.map(|state| state.as_ref().map(without_bookkeeping));
        match diff(before.as_ref(), after.as_ref(), options.context.unwrap_or(usize::MAX)) {
            lines if lines.is_empty() => lines,
            lines => format!("@@ {} {} @@\n{lines}\n", self.op, self.id),
        }
    }
}
