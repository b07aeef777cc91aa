//! Go's `strconv.FormatFloat` and `ParseFloat`.

/// A float has no more decimals than this, and Rust's formatter takes no arbitrary precision.
const EXACT_DIGITS: usize = 1100;

/// A `float64` as `%v` prints it.
pub fn format_float(number: f64) -> String {
    signed(number, |magnitude| general(magnitude, None))
}

/// Any float, given how to write a finite one that is not negative.
pub fn signed(number: f64, write: impl FnOnce(f64) -> String) -> String {
    match number {
        f64::INFINITY => "+Inf".into(),
        f64::NEG_INFINITY => "-Inf".into(),
        _ if number.is_nan() => "NaN".into(),
        _ if number.is_sign_negative() => format!("-{}", write(-number)),
        _ => write(number),
    }
}

/// `%f`
pub fn fixed(magnitude: f64, decimals: usize) -> String {
    format!("{magnitude:.*}{}", decimals.min(EXACT_DIGITS), beyond_exact(decimals))
}

/// `%e`
pub fn exponential(magnitude: f64, decimals: usize) -> String {
    let (digits, exponent) = digits(magnitude, Some(decimals));
    scientific(&(digits + &beyond_exact(decimals)), exponent)
}

/// The significant digits, and the power of ten of the first.
fn digits(magnitude: f64, decimals: Option<usize>) -> (String, i32) {
    let text = match decimals {
        Some(decimals) => format!("{magnitude:.*e}", decimals.min(EXACT_DIGITS)),
        None => shortest(magnitude),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or_default())
}

/// Of two texts that are equally short and equally near, Go takes the even one and Rust the larger.
fn shortest(magnitude: f64) -> String {
    let text = format!("{magnitude:e}");
    let decimals = text.find('e').and_then(|length| length.checked_sub(2)).filter(|decimals| *decimals >= 15);
    decimals
        .map(|decimals| format!("{magnitude:.decimals$e}"))
        .filter(|even| even.parse() == Ok(magnitude))
        .unwrap_or(text)
}

fn beyond_exact(decimals: usize) -> String {
    "0".repeat(decimals.saturating_sub(EXACT_DIGITS))
}

fn scientific(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
}

/// `%g`
pub fn general(magnitude: f64, precision: Option<usize>) -> String {
    let precision = precision.map(|precision| precision.max(1));
    let (all, exponent) = digits(magnitude, precision.map(|precision| precision - 1));
    let significant = &all[..all.trim_end_matches('0').len().max(1)];
    let whole = usize::try_from(exponent + 1).unwrap_or(0);
    match exponent {
        ..-4 => scientific(significant, exponent),
        _ if whole > precision.unwrap_or(6) => scientific(significant, exponent),
        -4..0 => format!("0.{}{significant}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
        _ if significant.len() <= whole => format!("{significant:0<whole$}"),
        _ => format!("{}.{}", &significant[..whole], &significant[whole..]),
    }
}

/// Decimal and hexadecimal forms, `inf` and `nan`. A finite number that is too large is refused.
pub fn parse_float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let magnitude = match unsigned.as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" if unsigned.len() == text.len() => f64::NAN,
        _ if unsigned.starts_with(['+', '-']) => return None,
        _ => {
            unsigned.strip_prefix("0x").map_or_else(|| unsigned.parse().ok(), parse_hex).filter(|it| it.is_finite())?
        }
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn parse_hex(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = Some([whole, fraction].concat()).filter(|digits| !digits.starts_with('+'))?;
    let scale = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len() * 4).ok()?)?;
    Some(u128::from_str_radix(&digits, 16).ok()? as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}
