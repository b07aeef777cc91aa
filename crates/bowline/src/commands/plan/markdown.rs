//! A plan as a comment on a pull request. All that comes from the repository is set as code, so none of it is markup.

use bowline_forecast::{Change, Forecast, Location, Notice, NoticeKind};

use super::{Subject, wording};
use crate::output::{count, flat, printable};

/// GitHub refuses a comment of more than 65,536 characters. The rest is room for a job's own lines.
const MOST_BYTES: usize = 60_000;
/// Kept free for the closing tags, and for the lines that say what was left out.
const RESERVE: usize = 1_000;
const LONGEST_LINE: usize = 500;
const MOST_LINES_OF_AN_OBJECT: usize = 60;

/// Takes what fits, and counts what does not.
#[derive(Default)]
struct Page {
    text: String,
    left_out: usize,
}

impl Page {
    fn add(&mut self, piece: &str) -> bool {
        let fits = self.text.len() + piece.len() <= MOST_BYTES - RESERVE;
        if fits {
            self.text.push_str(piece)
        } else {
            self.left_out += 1
        }
        fits
    }

    fn list(&mut self, opening: &str, items: Vec<String>, closing: &str) {
        if !items.is_empty() {
            self.text.push_str(opening);
            for item in items {
                self.add(&format!("- {item}\n"));
            }
            self.text.push_str(closing);
        }
    }
}

/// What could do harm comes first, so it is the last to be left out.
pub(super) fn render(forecast: &Forecast, subject: &Subject) -> String {
    let against = subject.against(code);
    let (summary, coverage) = (wording::summary(forecast), wording::coverage(forecast));
    let text = format!("### Bowline plan for {}{against}\n\n**{summary}** {coverage}\n", code(&subject.path));
    let mut page = Page { text, left_out: 0 };
    let is_loss = |change: &&Change| wording::is_loss(change);
    let grave = [conflicts(forecast, true), notices(forecast, true, |kind| kind <= NoticeKind::Broken)].concat();
    page.list("\n#### Needs a look\n\n", grave, "");
    page.list("\n#### Leaves the cluster, or Git\n\n", forecast.changes.iter().filter(is_loss).map(loss).collect(), "");
    page.list("\n#### Effects not known\n\n", notices(forecast, true, |kind| kind == NoticeKind::Unknown), "");
    for changes in wording::by_unit(forecast) {
        unit(&mut page, &changes.iter().filter(|change| !is_loss(change)).collect::<Vec<_>>());
    }
    page.list("\n#### Rendered in part\n\n", notices(forecast, true, |kind| kind == NoticeKind::Assumed), "");
    let untouched = [conflicts(forecast, false), notices(forecast, false, |_| true)].concat();
    let opening = format!(
        "\n<details><summary>{} that this change does not touch</summary>\n\n",
        count(untouched.len(), "doubt")
    );
    page.list(&opening, untouched, "\n</details>\n");
    if page.left_out > 0 {
        page.text += &format!(
            "\n**Too long for a comment:** {} left out. Run `bowline plan` for all of it.\n",
            count(page.left_out, "item")
        );
    }
    page.text
}

fn clipped(text: String) -> String {
    if text.len() <= LONGEST_LINE { text } else { format!("{}…", &text[..text.floor_char_boundary(LONGEST_LINE)]) }
}

/// A run of backticks that is longer than any in `text`.
fn fence(text: &str, shortest: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(shortest))
}

fn code(text: &str) -> String {
    let text = clipped(flat(text));
    let (fence, pad) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn place(location: Option<&Location>) -> String {
    location.map(|location| format!(" in {}", code(&location.to_string()))).unwrap_or_default()
}

fn conflicts(forecast: &Forecast, is_new: bool) -> Vec<String> {
    let conflicts = forecast.conflicts.iter().filter(|conflict| conflict.is_new == is_new);
    conflicts.map(|conflict| format!("**conflict** {}", code(&conflict.message))).collect()
}

fn notices(forecast: &Forecast, is_touched: bool, is_wanted: fn(NoticeKind) -> bool) -> Vec<String> {
    let notice = |Notice { kind, subject, location, message, .. }: &Notice| {
        format!(
            "**{}** {}{}: {}",
            wording::label(*kind),
            code(&subject.to_string()),
            place(location.as_ref()),
            code(message)
        )
    };
    wording::notices(forecast, is_touched).into_iter().filter(|it| is_wanted(it.kind)).map(notice).collect()
}

fn headline(change: &Change) -> String {
    format!(
        "**{}** {}{}",
        wording::name(change.action),
        code(&change.object.to_string()),
        place(change.location.as_ref())
    )
}

fn remarks(all: impl IntoIterator<Item = String>) -> String {
    let all: Vec<_> = all.into_iter().collect();
    if all.is_empty() { String::new() } else { format!(": {}", code(&all.join("; "))) }
}

fn loss(change: &Change) -> String {
    let said = remarks(wording::remarks(change).into_iter().chain(wording::unit_remarks(change)));
    format!("{}, of {}{said}", headline(change), code(&change.unit.to_string()))
}

fn unit(page: &mut Page, changes: &[&Change]) {
    let Some(first) = changes.first() else { return };
    let mut title = format!("\n#### {}{}\n\n", code(&first.unit.to_string()), remarks(wording::unit_remarks(first)));
    for change in changes {
        let mut lines = change
            .fields
            .iter()
            .flat_map(wording::lines)
            .map(|(sign, line)| format!("  {sign} {}\n", clipped(printable(&line))));
        let mut diff: String = lines.by_ref().take(MOST_LINES_OF_AN_OBJECT).collect();
        diff.extend(
            Some(lines.count())
                .filter(|rest| *rest > 0)
                .map(|rest| format!("    … and {}\n", count(rest, "more line"))),
        );
        let fence = fence(&diff, 3);
        let block = if diff.is_empty() { diff } else { format!("  {fence}diff\n{diff}  {fence}\n") };
        if page.add(&format!("{title}- {}{}\n{block}", headline(change), remarks(wording::remarks(change)))) {
            title.clear();
        }
    }
}
