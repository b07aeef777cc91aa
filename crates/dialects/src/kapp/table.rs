//! Tables as kapp lays them out.

use serde_json::{Map, Value, json};

use super::Options;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Format {
    pub is_json: bool,
    /// Empty for all.
    pub(super) columns: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Table {
    pub title: String,
    /// Each column's heading, and its name in JSON.
    pub columns: Vec<(&'static str, &'static str)>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Table {
    pub fn render(&self, options: &Options) -> Result<String, String> {
        let format = &options.format;
        let index = |name: &String| {
            let simple = name.to_lowercase().replace(' ', "_");
            let is_it = |(heading, key): &(&str, &str)| heading.eq_ignore_ascii_case(name) || *key == simple;
            let keys = || self.columns.iter().map(|(_, key)| *key).collect::<Vec<_>>().join(", ");
            self.columns.iter().position(is_it).ok_or_else(|| format!("--column {name}: the columns are {}", keys()))
        };
        let mut shown = format.columns.iter().map(index).collect::<Result<Vec<_>, _>>()?;
        if shown.is_empty() {
            shown.extend(0..self.columns.len());
        }
        Ok(if format.is_json { self.as_json(&shown) } else { self.as_text(&shown) })
    }

    fn as_json(&self, shown: &[usize]) -> String {
        let keyed = |cell: &dyn Fn(usize) -> String| -> Map<_, _> {
            shown.iter().map(|&index| (self.columns[index].1.to_owned(), Value::from(cell(index)))).collect()
        };
        let rows: Vec<_> =
            self.rows.iter().map(|row| keyed(&|index| row.get(index).cloned().unwrap_or_default())).collect();
        let header = keyed(&|index| self.columns[index].0.to_owned());
        format!("{:#}\n", json!({"Tables": [{"Header": header, "Rows": rows, "Notes": self.notes}]}))
    }

    pub(super) fn as_text(&self, shown: &[usize]) -> String {
        // Cells come from the cluster, and must neither break the row nor steer the terminal.
        let cell = |text: Option<&String>| match text.filter(|it| !it.is_empty()) {
            Some(text) => text.replace(char::is_control, " "),
            None => "-".to_owned(),
        };
        let header: Vec<_> = shown.iter().map(|&index| self.columns[index].0.to_owned()).collect();
        let mut lines = vec![header];
        lines.extend(self.rows.iter().map(|row| shown.iter().map(|&index| cell(row.get(index))).collect()));
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..shown.len()).map(width).collect();
        let lay_out = |line: &Vec<String>| {
            let cells: Vec<_> = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            cells.join("  ").trim_end().to_owned()
        };
        let body = lines.iter().map(lay_out).collect::<Vec<_>>().join("\n");
        let parts = [self.title.clone(), body, self.notes.join("\n")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}
