//! The verbs for integers and floats.

use bowline_gostd::float::{exponential, fixed, general};

use super::{Printer, Spec, is_printable, quote};

/// The 53 bits of the mantissa and the power of two of the last.
fn binary_parts(magnitude: f64) -> (u64, i32) {
    let (fraction, exponent) = (magnitude.to_bits() & ((1 << 52) - 1), (magnitude.to_bits() >> 52) as i32);
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

/// `%x`
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    let (mantissa, exponent) = binary_parts(magnitude);
    let shift = if mantissa == 0 { 0 } else { mantissa.leading_zeros() - 11 };
    let (mut mantissa, mut exponent) =
        (mantissa << shift, if mantissa == 0 { 0 } else { exponent + 52 - shift as i32 });
    if let Some(precision @ ..13) = precision {
        let dropped = 4 * (13 - precision);
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped << dropped;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let mut fraction = format!("{:013x}", mantissa & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    fraction.push_str(&"0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len())));
    format!("0x{}{}{fraction}p{exponent:+03}", mantissa >> 52, if fraction.is_empty() { "" } else { "." })
}

/// The `#` flag: always a point, and `%g` keeps its trailing zeros.
fn with_point(text: &str, spec: Spec) -> String {
    let (mantissa, tail) =
        text.split_at(text.find(if spec.verb == 'x' || spec.verb == 'X' { 'p' } else { 'e' }).unwrap_or(text.len()));
    let wanted = if matches!(spec.verb, 'v' | 'g' | 'G' | 'x') { spec.precision.unwrap_or(6) } else { 0 };
    let significant = mantissa.trim_start_matches(['0', '.']).replace('.', "").len() + usize::from(mantissa == "0");
    let point = if mantissa.contains('.') { "" } else { "." };
    format!("{mantissa}{point}{}{tail}", "0".repeat(wanted.saturating_sub(significant)))
}

fn sign(negative: bool, spec: Spec) -> &'static str {
    match spec {
        _ if negative => "-",
        Spec { plus: true, .. } => "+",
        Spec { space: true, .. } => " ",
        _ => "",
    }
}

impl Printer<'_> {
    pub(super) fn float(&mut self, number: f64, spec: Spec) -> bool {
        if !"vbgGeEfFxX".contains(spec.verb) {
            return false;
        }
        let unpadded = Spec { zero: false, ..spec };
        if !number.is_finite() {
            let sign = sign(number < 0.0, spec);
            let (sign, name) =
                if number.is_nan() { (sign, "NaN") } else { (if sign.is_empty() { "+" } else { sign }, "Inf") };
            self.pad(format!("{sign}{name}").as_bytes(), unpadded);
            return true;
        }
        let (magnitude, decimals) = (number.abs(), spec.precision.unwrap_or(6));
        let mut text = match spec.verb {
            'f' | 'F' => fixed(magnitude, decimals),
            'e' | 'E' => exponential(magnitude, decimals),
            'b' => format!("{}p{:+}", binary_parts(magnitude).0, binary_parts(magnitude).1),
            'x' | 'X' => hexadecimal(magnitude, spec.precision),
            _ => general(magnitude, spec.precision),
        };
        if spec.sharp && spec.verb != 'b' {
            text = with_point(&text, spec);
        }
        if spec.verb.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        let sign = sign(number.is_sign_negative(), spec);
        let zeros = if spec.zero && !spec.minus { spec.width.saturating_sub(sign.len() + text.len()) } else { 0 };
        self.pad(format!("{sign}{}{text}", "0".repeat(zeros)).as_bytes(), unpadded);
        true
    }

    pub(super) fn integer(&mut self, number: i128, unsigned: bool, mut spec: Spec) -> bool {
        if spec.go_syntax && unsigned {
            (spec.verb, spec.sharp) = ('x', true);
        }
        let magnitude = number.unsigned_abs();
        let (digits, prefix) = match spec.verb {
            'v' | 'd' => (magnitude.to_string(), ""),
            'b' => (format!("{magnitude:b}"), "0b"),
            'o' | 'O' => (format!("{magnitude:o}"), "0"),
            'x' => (format!("{magnitude:x}"), "0x"),
            'X' => (format!("{magnitude:X}"), "0X"),
            _ => return self.character(number, spec),
        };
        let unpadded = Spec { zero: false, ..spec };
        let sign = sign(number < 0, spec);
        let least = match spec.precision {
            Some(0) if number == 0 => {
                self.pad(b"", unpadded);
                return true;
            }
            Some(precision) => precision,
            None if spec.zero && !spec.minus => spec.width.saturating_sub(sign.len()),
            None => 0,
        };
        let zeros = "0".repeat(least.saturating_sub(digits.len()));
        let has_prefix = prefix == "0" && (number == 0 || !zeros.is_empty());
        let prefix = if spec.sharp && !has_prefix { prefix } else { "" };
        let octal = if spec.verb == 'O' { "0o" } else { "" };
        self.pad([sign, octal, prefix, &zeros, &digits].concat().as_bytes(), unpadded);
        true
    }

    fn character(&mut self, number: i128, spec: Spec) -> bool {
        let valid = u32::try_from(number).ok().and_then(char::from_u32);
        let text = valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match spec.verb {
            'c' => self.pad(text.as_bytes(), spec),
            'q' => {
                let mut quoted = Vec::new();
                quote(&mut quoted, text.as_bytes(), b'\'', spec.plus);
                self.pad(&quoted, spec);
            }
            'U' => {
                let digits = format!("{:04X}", number as u64);
                let zeros = "0".repeat(spec.precision.unwrap_or(0).saturating_sub(digits.len()));
                let shown =
                    if spec.sharp && valid.is_some_and(is_printable) { format!(" '{text}'") } else { String::new() };
                self.pad(format!("U+{zeros}{digits}{shown}").as_bytes(), Spec { zero: false, ..spec });
            }
            _ => return false,
        }
        true
    }
}
