//! What the text of a bare scalar means.

use super::{Tag, timestamp};

/// The two Go libraries disagree on some input, so a reader must say which it stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// `yaml.v2` behind `sigs.k8s.io/yaml`, as in kubectl and Helm: `yes` and `off` are booleans, dates are strings,
    /// every key becomes a string, and the last of two equal keys wins, be it merged in with `<<` or not.
    V2,
    /// `yaml.v3` as kustomize drives it: `yes` is a string, dates are normalised, a mapping's own keys beat merged
    /// ones, nothing but a comment may follow `---`, and repeated or non-string keys fail the conversion to JSON.
    V3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

/// The type of `text` when it is written without quotes or a tag.
pub fn implicit_tag(text: &str, rules: Rules) -> Tag {
    match text.as_bytes().first() {
        None => Tag::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => match number(text) {
            Some(Number::Integer(_)) => Tag::Int,
            Some(Number::Float(_)) => Tag::Float,
            None if rules == Rules::V3 && timestamp::normalize(text).is_some() => Tag::Timestamp,
            None => Tag::Str,
        },
        Some(_) if text.len() > 5 => Tag::Str,
        Some(_) if matches!(text, "~" | "null" | "Null" | "NULL") => Tag::Null,
        Some(_) if boolean(text, rules).is_some() => Tag::Bool,
        Some(_) => Tag::Str,
    }
}

pub fn boolean(text: &str, rules: Rules) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if rules == Rules::V2 => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if rules == Rules::V2 => Some(false),
        _ => None,
    }
}

pub fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match unsigned {
        ".inf" | ".Inf" | ".INF" => {
            return Some(Number::Float(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }));
        }
        ".nan" | ".NaN" | ".NAN" if unsigned.len() == text.len() => return Some(Number::Float(f64::NAN)),
        _ => {}
    }
    if !unsigned.bytes().all(|byte| byte.is_ascii_hexdigit() || b"xXoO_.+-".contains(&byte)) {
        return None;
    }
    let parse = |text: &str| {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite());
        integer(text).map(Number::Integer).or_else(|| float().map(Number::Float))
    };
    if text.contains('_') && !text.trim_start_matches('.').starts_with('_') {
        parse(&text.replace('_', ""))
    } else {
        parse(text)
    }
}

/// A Go integer literal that fits 64 bits; a leading zero means octal.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// Go writes a whole float to JSON without a point, so it comes back as an integer if it fits one.
pub(super) fn whole(float: f64) -> Option<serde_json::Number> {
    if float.fract() != 0.0 || float.abs() >= 1e20 {
        return None;
    }
    serde_json::Number::from_i128(float.to_string().parse().ok()?)
}

/// Go's shortest `%g` form.
pub fn format_float<F: std::fmt::Display + std::fmt::LowerExp>(float: F) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => float.to_string(),
    }
}

/// YAML 1.1 reads `1:20` as a number in base 60. The Go libraries do not, but they quote it.
pub(super) fn is_sexagesimal(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        first.starts_with(|c: char| c.is_ascii_digit())
            && digits(first)
            && digits(fraction)
            && rest.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
    })
}
