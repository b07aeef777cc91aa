//! Reads a time that is written in a layout.

use super::instant::{Time, midnight};
use super::layout::{Element, MONTHS, Unit, WEEKDAYS, elements};
use crate::Str;

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    year: i64,
    month: Option<i64>,
    day: Option<i64>,
    day_of_year: Option<i64>,
    hour: i64,
    afternoon: Option<bool>,
    minute: i64,
    second: i64,
    nanosecond: i64,
    offset: Option<i64>,
    zone: Option<Str>,
}

pub(super) fn parse(layout: &[u8], text: &[u8]) -> Option<Time> {
    let mut reader = Reader { rest: text, ..Reader::default() };
    let mut elements = elements(layout).peekable();
    while let Some((element, spelling)) = elements.next() {
        reader.element(element, spelling)?;
        // Seconds may have a fraction that the layout does not mention.
        if element == Element::Number(Unit::Second) && !matches!(elements.peek(), Some((Element::Fraction, _))) {
            reader.fraction(None);
        }
        while spelling == b" " && elements.next_if(|(_, next)| *next == b" ").is_some() {}
    }
    reader.rest.is_empty().then(|| reader.time())?
}

impl Reader<'_> {
    fn accept(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let count = self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.rest.split_off(..count).filter(|_| count >= least)?;
        Some(digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
    }

    fn name(&mut self, names: &[&str], spelling: &[u8]) -> Option<i64> {
        (0..).zip(names).find_map(|(index, name)| {
            let name = &name.as_bytes()[..if spelling.len() == 3 { 3 } else { name.len() }];
            self.rest = self.rest.split_at_checked(name.len()).filter(|(head, _)| head.eq_ignore_ascii_case(name))?.1;
            Some(index)
        })
    }

    fn element(&mut self, element: Element, spelling: &[u8]) -> Option<()> {
        match element {
            Element::Literal if spelling == b" " => {
                (self.rest.is_empty() || self.accept(b" ")).then_some(())?;
                while self.accept(b" ") {}
            }
            Element::Literal => self.accept(spelling).then_some(())?,
            Element::Number(unit) => self.number(unit, spelling)?,
            Element::MonthName => self.month = Some(self.name(&MONTHS, spelling)? + 1),
            Element::WeekdayName => drop(self.name(&WEEKDAYS, spelling)?),
            Element::Meridiem if self.accept(spelling) => self.afternoon = Some(true),
            Element::Meridiem => {
                self.afternoon = Some(self.accept(if spelling == b"PM" { b"AM" } else { b"am" }).then_some(false)?);
            }
            Element::ZoneName => self.zone = Some(self.zone_name()?),
            Element::Offset if spelling.starts_with(b"Z") && self.accept(b"Z") => self.offset = Some(0),
            Element::Offset => self.offset = Some(self.offset(spelling)?),
            Element::Fraction if spelling.ends_with(b"9") => drop(self.fraction(None)),
            Element::Fraction => self.fraction(Some(spelling.len() - 1))?,
        }
        Some(())
    }

    fn number(&mut self, unit: Unit, spelling: &[u8]) -> Option<()> {
        for _ in spelling.iter().filter(|byte| **byte == b'_') {
            self.accept(b" ");
        }
        let fixed = spelling.starts_with(b"0") || unit == Unit::Year;
        let number = self.digits(if fixed { spelling.len() } else { 1 }, spelling.len().max(2))?;
        match (unit, number) {
            (Unit::Year, _) => self.year = number,
            (Unit::YearOfCentury, _) => self.year = number + if number >= 69 { 1900 } else { 2000 },
            (Unit::Month, 1..=12) => self.month = Some(number),
            (Unit::Day, _) => self.day = Some(number),
            (Unit::DayOfYear, _) => self.day_of_year = Some(number),
            (Unit::Hour, ..24) | (Unit::Hour12, ..=12) => self.hour = number,
            (Unit::Minute, ..60) => self.minute = number,
            (Unit::Second, ..60) => self.second = number,
            _ => return None,
        }
        Some(())
    }

    fn fraction(&mut self, exactly: Option<usize>) -> Option<()> {
        let [b'.' | b',', after @ ..] = self.rest else { return None };
        let count = after.iter().take(exactly.unwrap_or(usize::MAX)).take_while(|byte| byte.is_ascii_digit()).count();
        (count >= exactly.unwrap_or(1)).then_some(())?;
        let digits = after[..count].iter().chain(&[b'0'; 9]).take(9);
        self.nanosecond = digits.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        self.rest = &after[count..];
        Some(())
    }

    fn offset(&mut self, spelling: &[u8]) -> Option<i64> {
        let sign = if self.accept(b"+") { 1 } else { self.accept(b"-").then_some(-1)? };
        let colons = spelling.contains(&b':');
        let mut total = self.digits(2, 2).filter(|hours| *hours <= 24)? * 3600;
        for unit in [60, 1].into_iter().take(spelling.len() / if colons { 3 } else { 2 } - 1) {
            (!colons || self.accept(b":")).then_some(())?;
            total += self.digits(2, 2).filter(|amount| *amount <= 60)? * unit;
        }
        Some(sign * total)
    }

    /// What looks like an abbreviation. It says nothing of the offset, except as in `GMT+2`.
    fn zone_name(&mut self) -> Option<Str> {
        let start = self.rest;
        let capitals = start.iter().take(6).take_while(|byte| byte.is_ascii_uppercase()).count();
        if self.accept(b"GMT") || matches!(start, [b'+' | b'-', _, _, ..]) {
            if self.accept(b"+") || self.accept(b"-") {
                self.digits(1, 9).filter(|hours| *hours <= 23)?;
            }
        } else if ![&b"UTC"[..], b"ChST", b"MeST", b"WITA"].iter().any(|known| self.accept(known)) {
            (capitals == 3 || (matches!(capitals, 4 | 5) && start[capitals - 1] == b'T')).then_some(())?;
            self.rest = &start[capitals..];
        }
        Some(start[..start.len() - self.rest.len()].into())
    }

    fn time(&self) -> Option<Time> {
        let start = match self.day_of_year {
            Some(day) => midnight(self.year, 1, day),
            None => midnight(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)),
        };
        let (year, date) = Time::unix(start).civil();
        let agrees = |given: Option<i64>, found: i8| given.is_none_or(|given| given == i64::from(found));
        (year == self.year && agrees(self.month, date.month()) && agrees(self.day, date.day())).then_some(())?;
        let hour = match (self.afternoon, self.hour) {
            (Some(true), ..12) => self.hour + 12,
            (Some(false), 12) => 0,
            _ => self.hour,
        };
        let is_utc = self.zone.as_ref().map_or(self.offset.unwrap_or(0) == 0, |zone| **zone == *b"UTC");
        let (zone, offset) =
            if is_utc { ("UTC".into(), None) } else { (self.zone.clone().unwrap_or_default(), self.offset) };
        let seconds = start + hour * 3600 + self.minute * 60 + self.second - offset.unwrap_or(0);
        let named_offset = || Some(zone.to_str().strip_prefix("GMT")?.parse::<i64>().ok()? * 3600);
        Some(Time { seconds, nanosecond: self.nanosecond, offset: offset.or_else(named_offset).unwrap_or(0), zone })
    }
}
