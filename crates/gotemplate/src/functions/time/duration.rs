//! Go's `time.Duration`: nanoseconds, written like `1h2m3.5s`.

use crate::{Method, Type, Value};

pub(super) const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

pub(crate) static DURATION: Type = Type {
    display: Some(|this| format(nanoseconds(this)).into()),
    methods: &[
        Method { name: "String", params: &[], call: |_, this, _| Ok(format(nanoseconds(this)).into()) },
        Method { name: "Hours", params: &[], call: |_, this, _| Ok(in_units(this, HOUR)) },
        Method { name: "Minutes", params: &[], call: |_, this, _| Ok(in_units(this, MINUTE)) },
        Method { name: "Seconds", params: &[], call: |_, this, _| Ok(in_units(this, SECOND)) },
        Method {
            name: "Milliseconds",
            params: &[],
            call: |_, this, _| Ok(Value::Int64(nanoseconds(this) / 1_000_000)),
        },
        Method { name: "Microseconds", params: &[], call: |_, this, _| Ok(Value::Int64(nanoseconds(this) / 1000)) },
        Method { name: "Nanoseconds", params: &[], call: |_, this, _| Ok(Value::Int64(nanoseconds(this))) },
    ],
    ..Type::named("time.Duration")
};

pub(super) fn nanoseconds(value: &Value) -> i64 {
    value.as_integer().unwrap_or(0) as i64
}

fn in_units(this: &Value, unit: i64) -> Value {
    Value::Float((nanoseconds(this) / unit) as f64 + (nanoseconds(this) % unit) as f64 / unit as f64)
}

pub(super) fn format(duration: i64) -> String {
    let (sign, length) = (if duration < 0 { "-" } else { "" }, i128::from(duration).abs());
    let decimal = |amount: i128, places: u32| {
        let fraction = format!(".{:01$}", amount % 10i128.pow(places), places as usize);
        format!("{}{}", amount / 10i128.pow(places), fraction.trim_end_matches('0').trim_end_matches('.'))
    };
    let (minutes, seconds) = (length / i128::from(MINUTE), decimal(length % i128::from(MINUTE), 9));
    match length {
        1..1000 => format!("{sign}{length}ns"),
        1000..1_000_000 => format!("{sign}{}µs", decimal(length, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(length, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

/// In the largest unit that it exceeds, rounded down, without its sign.
pub(super) fn format_roughly(duration: i64) -> String {
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let unit = units.into_iter().find(|(unit, _)| duration.unsigned_abs() > unit.unsigned_abs());
    unit.map_or("0s".into(), |(unit, name)| format!("{}{name}", (duration / unit).abs()))
}

pub(super) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |it: char| it == '.' || it.is_ascii_digit();
    let mut total = 0i128;
    loop {
        let (number, after) = rest.split_at(rest.find(|it| !is_numeric(it))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
            return None;
        }
        let fraction = &fraction[..fraction.len().min(18)];
        let amount = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u64>().ok() };
        total += i128::from(amount(whole)?) * i128::from(unit);
        total += (amount(fraction)? as f64 * (unit as f64 / 10f64.powi(fraction.len() as i32))) as i128;
        rest = after;
        if rest.is_empty() || total > 1 << 63 {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}
