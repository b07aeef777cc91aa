//! Tables laid out as `flux` does it: cells padded with spaces and separated by a tab, for people and for `cut`.

use crate::output;

/// Columns keep their width from one batch of rows to the next, so that a watch stays aligned.
pub(crate) struct Table {
    pending_header: Option<Vec<String>>,
    widths: Vec<usize>,
}

impl Table {
    pub(crate) fn new(header: Option<Vec<&str>>) -> Self {
        let pending_header = header.map(|header| header.into_iter().map(str::to_owned).collect());
        Self { pending_header, widths: Vec::new() }
    }

    /// The header comes with the first row.
    pub(crate) fn print(&mut self, rows: Vec<Vec<String>>) -> anyhow::Result<()> {
        output::print(self.format(rows))
    }

    fn format(&mut self, rows: Vec<Vec<String>>) -> String {
        let header = self.pending_header.take_if(|_| !rows.is_empty());
        let rows: Vec<Vec<String>> =
            header.into_iter().chain(rows).map(|row| row.iter().map(|cell| one_line(cell)).collect()).collect();
        for row in &rows {
            self.widths.resize(self.widths.len().max(row.len()), 0);
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        let mut text = String::new();
        for (last, others) in rows.iter().filter_map(|row| row.split_last()) {
            for (cell, width) in others.iter().zip(&self.widths) {
                text.push_str(&format!("{cell:width$}\t"));
            }
            text.push_str(last);
            text.push('\n');
        }
        text
    }
}

/// Messages come from the cluster, and must neither break the row nor steer the terminal.
pub(crate) fn one_line(cell: &str) -> String {
    cell.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(cells: [&str; 2]) -> Vec<Vec<String>> {
        vec![cells.map(str::to_owned).into()]
    }

    #[test]
    fn later_rows_line_up_under_one_header() {
        let mut table = Table::new(Some(vec!["NAME", "MESSAGE"]));
        assert_eq!(table.format(Vec::new()), "");
        assert_eq!(table.format(row(["frontend", "fine"])), "NAME    \tMESSAGE\nfrontend\tfine\n");
        assert_eq!(table.format(row(["db", "two\n  lines\u{1b}"])), "db      \ttwo lines\n");
    }
}
