//! Sprig's arithmetic. Anything that is not a number counts as 0, and integers wrap.

use super::Param::{Any, Float, Int, Many, String as Text};
use super::{Outcome, Table, printed};
use crate::engine::Budget;
use crate::error::bail;
use crate::syntax::literal;
use crate::{Args, Element, Engine, Error, List, Type, Value};

static INTS: Type = Type { element: Element::Other, ..Type::named("[]int") };

pub(super) const TABLE: Table = &[
    ("int", &[Any], |_, args| Ok(Value::Int(to_int(&args[0])))),
    ("int64", &[Any], |_, args| Ok(Value::Int64(to_int(&args[0])))),
    ("float64", &[Any], |_, args| Ok(to_float(&args[0]).into())),
    ("atoi", &[Text], |_, args| Ok(Value::Int(parse_saturating(&args.string(0).to_str())))),
    ("toDecimal", &[Any], |engine, args| {
        let octal = printed(&mut engine.budget, |printer| printer.plain(&args[0]))?;
        Ok(Value::Int64(i64::from_str_radix(&octal.to_str(), 8).unwrap_or(0)))
    }),
    ("add1", &[Any], |_, args| Ok(Value::Int64(to_int(&args[0]).wrapping_add(1)))),
    ("add", &[Many(&Any)], |_, args| Ok(fold_ints(args, i64::wrapping_add))),
    ("sub", &[Any, Any], |_, args| Ok(fold_ints(args, i64::wrapping_sub))),
    ("mul", &[Any, Many(&Any)], |_, args| Ok(fold_ints(args, i64::wrapping_mul))),
    ("div", &[Any, Any], |_, args| divide(args, i64::wrapping_div)),
    ("mod", &[Any, Any], |_, args| divide(args, i64::wrapping_rem)),
    ("max biggest", &[Any, Many(&Any)], |_, args| Ok(fold_ints(args, i64::max))),
    ("min", &[Any, Many(&Any)], |_, args| Ok(fold_ints(args, i64::min))),
    ("maxf", &[Any, Many(&Any)], |_, args| Ok(extreme(args, 1.0))),
    ("minf", &[Any, Many(&Any)], |_, args| Ok(extreme(args, -1.0))),
    ("ceil", &[Any], |_, args| Ok(to_float(&args[0]).ceil().into())),
    ("floor", &[Any], |_, args| Ok(to_float(&args[0]).floor().into())),
    ("round", &[Any, Int, Many(&Float)], |_, args| {
        let scale = 10f64.powi(args.int(1).clamp(-400, 400) as i32);
        let scaled = scale * to_float(&args[0]);
        let up = scaled.fract() >= args.get(2).map_or(0.5, to_float);
        Ok((if up { scaled.ceil() } else { scaled.floor() } / scale).into())
    }),
    ("until", &[Int], |engine, args| until(engine, 0, args.int(0), if args.int(0) < 0 { -1 } else { 1 })),
    ("untilStep", &[Int, Int, Int], |engine, args| until(engine, args.int(0), args.int(1), args.int(2))),
    ("seq", &[Many(&Int)], sequence),
];

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Integer(..) if value.kind_name() == "int64" => 0,
        Value::Int(number) | Value::Int64(number) | Value::Integer(number, _) => *number,
        Value::Float(number) if number.abs() < i64::MAX as f64 => *number as i64,
        // What x86 makes of a float that does not fit.
        Value::Float(_) => i64::MIN,
        Value::Bool(truth) => (*truth).into(),
        Value::String(text) => {
            let text = text.to_str();
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
            literal::integer(whole.unwrap_or(&text)).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::String(text) => literal::float(&text.to_str()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

/// `strconv.ParseInt` with its error ignored.
pub(super) fn parse_saturating(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn fold_ints(args: Args, combine: fn(i64, i64) -> i64) -> Value {
    Value::Int64(args.iter().map(to_int).reduce(combine).unwrap_or(0))
}

fn divide(args: Args, combine: fn(i64, i64) -> i64) -> Outcome {
    if to_int(&args[1]) == 0 {
        bail!("integer divide by zero");
    }
    Ok(fold_ints(args, combine))
}

/// The greatest, or with a negative `sign` the least. NaN wins over all but the infinity on that side.
fn extreme(args: Args, sign: f64) -> Value {
    let numbers = || args.iter().map(|value| sign * to_float(value));
    let greatest = numbers().filter(|number| !number.is_nan()).max_by(f64::total_cmp).unwrap_or(f64::NAN);
    Value::Float(if greatest != f64::INFINITY && numbers().any(f64::is_nan) { f64::NAN } else { sign * greatest })
}

fn steps(budget: &mut Budget, start: i64, stop: i128, step: i64) -> Result<impl Iterator<Item = i64> + use<>, Error> {
    let distance = stop - i128::from(start);
    let count = match distance.signum() * i128::from(step.signum()) {
        1 => usize::try_from(distance.unsigned_abs().div_ceil(step.unsigned_abs().into())).unwrap_or(usize::MAX),
        _ => 0,
    };
    budget.allow_items(count)?;
    Ok((0..count as i64).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn until(engine: &mut Engine, start: i64, stop: i64, step: i64) -> Outcome {
    Ok(List::typed(&INTS, steps(&mut engine.budget, start, stop.into(), step)?.map(Value::Int).collect()).into())
}

fn sequence(engine: &mut Engine, args: Args) -> Outcome {
    let (start, step, end) = match args.len() {
        1 => (1, None, args.int(0)),
        2 => (args.int(0), None, args.int(1)),
        3 => (args.int(0), Some(args.int(1)), args.int(2)),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let mut out = String::new();
    for number in steps(&mut engine.budget, start, i128::from(end) + i128::from(direction), step.unwrap_or(direction))?
    {
        out.push_str(if out.is_empty() { "" } else { " " });
        out.push_str(&number.to_string());
    }
    Ok(out.into())
}
