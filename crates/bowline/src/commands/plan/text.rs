//! A plan for a terminal. What matters most comes last, where it stays in sight.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};
use bowline_forecast::{Action, Change, Forecast, Location, Notice, NoticeKind};

use super::{Subject, wording};
use crate::output::{flat, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub(super) fn render(forecast: &Forecast, subject: &Subject) -> String {
    let mut text = String::new();
    doubts(&mut text, "Not touched by this change, as far as can be seen:", forecast, false);
    for changes in wording::by_unit(forecast) {
        unit(&mut text, changes);
    }
    doubts(&mut text, "Needs a look:", forecast, true);
    let against = subject.against(printable);
    let _ =
        writeln!(text, "{}\n{BOLD}Plan{against}: {}{BOLD:#}", wording::coverage(forecast), wording::summary(forecast));
    text
}

fn coloured(colour: AnsiColor) -> Style {
    Style::new().fg_color(Some(colour.into()))
}

fn place(location: Option<&Location>) -> String {
    location.map(|it| format!("  {DIM}{}{DIM:#}", printable(&it.to_string()))).unwrap_or_default()
}

fn unit(text: &mut String, changes: &[Change]) {
    let Some(first) = changes.first() else { return };
    let shared = wording::shared_reason(changes);
    let remarks = wording::unit_remarks(first).into_iter().chain(shared.map(|reason| format!("each: {reason}")));
    let remarks: String = remarks.map(|remark| format!(" ({})", flat(&remark))).collect();
    let _ = writeln!(text, "{BOLD}{}{BOLD:#}{remarks}", printable(&first.unit.to_string()));
    for change in changes {
        let (sign, colour) = match change.action {
            Action::Create => ('+', AnsiColor::Green),
            Action::Update => ('~', AnsiColor::Yellow),
            Action::Move => ('>', AnsiColor::Cyan),
            Action::Delete => ('-', AnsiColor::Red),
            Action::Hold => ('!', AnsiColor::Red),
            Action::Orphan => ('!', AnsiColor::Yellow),
            Action::Hook => ('*', AnsiColor::Cyan),
            Action::Unknown => ('?', AnsiColor::Magenta),
        };
        let (style, name, object) =
            (coloured(colour), wording::name(change.action), printable(&change.object.to_string()));
        let _ = writeln!(text, "  {style}{sign} {name:<7}{style:#} {object}{}", place(change.location.as_ref()));
        for remark in wording::remarks(change).iter().filter(|remark| Some(remark.as_str()) != shared) {
            let _ = writeln!(text, "      {}", flat(remark));
        }
        for (sign, line) in change.fields.iter().flat_map(wording::lines) {
            let style = match sign {
                '+' => coloured(AnsiColor::Green),
                '-' => coloured(AnsiColor::Red),
                _ => Style::new(),
            };
            let _ = writeln!(text, "    {style}{sign} {}{style:#}", printable(&line));
        }
    }
    text.push('\n');
}

fn doubts(text: &mut String, title: &str, forecast: &Forecast, is_touched: bool) {
    let notices = wording::notices(forecast, is_touched);
    let conflicts: Vec<_> = forecast.conflicts.iter().filter(|conflict| conflict.is_new == is_touched).collect();
    if notices.is_empty() && conflicts.is_empty() {
        return;
    }
    let _ = writeln!(text, "{BOLD}{title}{BOLD:#}");
    for Notice { kind, subject, location, message, .. } in notices.into_iter().rev() {
        let style = coloured(if *kind <= NoticeKind::Broken { AnsiColor::Red } else { AnsiColor::Magenta });
        let (label, subject) = (wording::label(*kind), printable(&subject.to_string()));
        let _ = writeln!(
            text,
            "  {style}{label:<9}{style:#} {subject}{}\n      {}",
            place(location.as_ref()),
            flat(message)
        );
    }
    for conflict in conflicts {
        let style = coloured(AnsiColor::Red);
        let _ = writeln!(text, "  {style}conflict {style:#} {}", flat(&conflict.message));
    }
    text.push('\n');
}
