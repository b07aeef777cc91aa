//! The dates and times that the Go libraries recognise in bare scalars.

use std::ops::RangeInclusive;

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn number(&mut self, width: RangeInclusive<usize>, range: RangeInclusive<u32>) -> Option<u32> {
        Some(self.digits()).filter(|digits| width.contains(&digits.len()))?.parse().ok().filter(|n| range.contains(n))
    }

    fn take(&mut self, choices: &str) -> Option<char> {
        let next = self.0.chars().next().filter(|&next| choices.contains(next))?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    fn number_after(&mut self, separator: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.take(separator)?;
        self.number(1..=2, range)
    }

    fn zone(&mut self) -> Option<String> {
        let sign = self.take("Z+-")?;
        if sign == 'Z' {
            return Some("Z".into());
        }
        let hours = self.number(2..=2, 0..=24)?;
        self.take(":")?;
        let minutes = self.number(2..=2, 0..=60)?;
        Some(if hours + minutes == 0 { "Z".into() } else { format!("{sign}{hours:02}:{minutes:02}") })
    }
}

/// The RFC 3339 form of a timestamp, or `None` if `text` is not one.
pub(super) fn normalize(text: &str) -> Option<String> {
    let mut cursor = Cursor(text);
    let year = cursor.number(4..=4, 0..=9999)?;
    let month = cursor.number_after("-", 1..=12)?;
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    let date = format!("{year:04}-{month:02}-{:02}", cursor.number_after("-", 1..=days)?);
    if cursor.0.is_empty() {
        return Some(format!("{date}T00:00:00Z"));
    }
    let has_zone = cursor.take("Tt ")? != ' ';
    if !has_zone {
        cursor.0 = cursor.0.trim_start_matches(' ');
    }
    let hour = cursor.number(1..=2, 0..=23)?;
    let (minute, second) = (cursor.number_after(":", 0..=59)?, cursor.number_after(":", 0..=59)?);
    let fraction = match cursor.take(".,") {
        Some(_) => Some(cursor.digits()).filter(|digits| !digits.is_empty())?,
        None => "",
    };
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if has_zone { cursor.zone()? } else { "Z".into() };
    cursor.0.is_empty().then(|| format!("{date}T{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}"))
}
