//! Go's layouts, which spell a format by writing one moment in it: `Mon Jan 2 15:04:05 MST 2006`.

use super::instant::Time;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Year,
    YearOfCentury,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    Literal,
    /// Padded to the length of its spelling, with spaces if that starts with `_` and else with zeros.
    Number(Unit),
    MonthName,
    WeekdayName,
    Meridiem,
    ZoneName,
    Offset,
    /// A point or comma, then zeros for a fixed number of digits or nines for as many as are needed.
    Fraction,
}

/// Where two begin alike, the longer is first.
const SPELLINGS: &[(&str, Element)] = &[
    ("January", Element::MonthName),
    ("Jan", Element::MonthName),
    ("Monday", Element::WeekdayName),
    ("Mon", Element::WeekdayName),
    ("MST", Element::ZoneName),
    ("2006", Element::Number(Unit::Year)),
    ("06", Element::Number(Unit::YearOfCentury)),
    ("15", Element::Number(Unit::Hour)),
    ("01", Element::Number(Unit::Month)),
    ("1", Element::Number(Unit::Month)),
    ("002", Element::Number(Unit::DayOfYear)),
    ("__2", Element::Number(Unit::DayOfYear)),
    ("02", Element::Number(Unit::Day)),
    ("_2", Element::Number(Unit::Day)),
    ("2", Element::Number(Unit::Day)),
    ("03", Element::Number(Unit::Hour12)),
    ("3", Element::Number(Unit::Hour12)),
    ("04", Element::Number(Unit::Minute)),
    ("4", Element::Number(Unit::Minute)),
    ("05", Element::Number(Unit::Second)),
    ("5", Element::Number(Unit::Second)),
    ("PM", Element::Meridiem),
    ("pm", Element::Meridiem),
];

fn first_element(layout: &[u8]) -> Option<(Element, usize)> {
    let special = match layout {
        [] => return None,
        [b'_', b'2', b'0', b'0', b'6', ..] => Some((Element::Literal, 1)),
        [b'-' | b'Z', rest @ ..] => {
            let mut shapes = ["070000", "07:00:00", "0700", "07:00", "07"].into_iter();
            shapes.find(|shape| rest.starts_with(shape.as_bytes())).map(|shape| (Element::Offset, 1 + shape.len()))
        }
        [b'.' | b',', digit @ (b'0' | b'9'), ..] => {
            let length = 1 + layout[1..].iter().take_while(|byte| *byte == digit).count();
            (!layout.get(length).is_some_and(u8::is_ascii_digit)).then_some((Element::Fraction, length))
        }
        _ => None,
    };
    let is_next = |(spelling, _): &&(&str, Element)| {
        let in_word = matches!(*spelling, "Jan" | "Mon") && layout.get(3).is_some_and(u8::is_ascii_lowercase);
        layout.starts_with(spelling.as_bytes()) && !in_word
    };
    let spelled = || SPELLINGS.iter().find(is_next).map(|(spelling, element)| (*element, spelling.len()));
    special.or_else(spelled).or(Some((Element::Literal, 1)))
}

/// Each element with its spelling. A literal is one byte.
pub(super) fn elements(mut layout: &[u8]) -> impl Iterator<Item = (Element, &[u8])> {
    std::iter::from_fn(move || {
        let (element, length) = first_element(layout)?;
        let spelling;
        (spelling, layout) = layout.split_at(length);
        Some((element, spelling))
    })
}

fn offset(seconds: i64, spelling: &[u8]) -> String {
    if seconds == 0 && spelling.starts_with(b"Z") {
        return "Z".into();
    }
    let minutes = (seconds / 60).abs();
    let parts = [minutes / 60, minutes % 60, seconds.abs() % 60].map(|part| format!("{part:02}"));
    let (count, separator) =
        if spelling.contains(&b':') { (spelling.len() / 3, ":") } else { (spelling.len() / 2, "") };
    format!("{}{}", if seconds <= -60 { '-' } else { '+' }, parts[..count].join(separator))
}

fn fraction(nanosecond: i64, spelling: &[u8]) -> String {
    let text = format!("{}{nanosecond:09}", char::from(spelling[0]));
    let text = &text[..spelling.len().min(text.len())];
    if spelling.ends_with(b"9") { text.trim_end_matches('0').trim_end_matches(['.', ',']) } else { text }.to_owned()
}

pub(super) fn format(time: &Time, layout: &[u8]) -> Vec<u8> {
    let (year, civil) = time.civil();
    let mut out = Vec::new();
    for (element, spelling) in elements(layout) {
        let name = |full: &str| full[..if spelling.len() == 3 { 3 } else { full.len() }].to_owned();
        let text = match element {
            Element::Literal => {
                out.extend_from_slice(spelling);
                continue;
            }
            Element::Number(unit) => {
                let number: i64 = match unit {
                    Unit::Year => year,
                    Unit::YearOfCentury => year.abs() % 100,
                    Unit::Month => civil.month().into(),
                    Unit::Day => civil.day().into(),
                    Unit::DayOfYear => civil.day_of_year().into(),
                    Unit::Hour => civil.hour().into(),
                    Unit::Hour12 => ((civil.hour() + 11) % 12 + 1).into(),
                    Unit::Minute => civil.minute().into(),
                    Unit::Second => civil.second().into(),
                };
                let width = spelling.len() + usize::from(number < 0);
                if spelling.starts_with(b"_") { format!("{number:width$}") } else { format!("{number:0width$}") }
            }
            Element::MonthName => name(MONTHS[civil.month() as usize - 1]),
            Element::WeekdayName => name(WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize]),
            Element::Meridiem => {
                (if spelling == b"PM" { ["AM", "PM"] } else { ["am", "pm"] })[usize::from(civil.hour() >= 12)].into()
            }
            Element::ZoneName if time.zone.is_empty() => offset(time.offset, b"-0700"),
            Element::ZoneName => time.zone.to_string(),
            Element::Offset => offset(time.offset, spelling),
            Element::Fraction => fraction(time.nanosecond, spelling),
        };
        out.extend(text.bytes());
    }
    out
}
