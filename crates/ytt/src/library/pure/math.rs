//! `@ytt:math`. As in ytt, the last digit of a result may depend on the implementation.

use std::f64::consts::{E, PI, TAU};

use bowline_starlark::{Args, Result, Value};

use crate::structure::function;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 19] = [
    ("math.acos", libm::acos),
    ("math.acosh", libm::acosh),
    ("math.asin", libm::asin),
    ("math.asinh", libm::asinh),
    ("math.atan", libm::atan),
    ("math.atanh", libm::atanh),
    ("math.cos", libm::cos),
    ("math.cosh", libm::cosh),
    ("math.degrees", |radians| 360.0 * radians / TAU),
    ("math.exp", libm::exp),
    ("math.fabs", f64::abs),
    ("math.gamma", libm::tgamma),
    ("math.radians", |degrees| TAU * degrees / 360.0),
    ("math.round", f64::round),
    ("math.sin", libm::sin),
    ("math.sinh", libm::sinh),
    ("math.sqrt", f64::sqrt),
    ("math.tan", libm::tan),
    ("math.tanh", libm::tanh),
];

const BINARY: [(&str, Binary); 6] = [
    ("math.atan2", libm::atan2),
    ("math.copysign", f64::copysign),
    ("math.hypot", libm::hypot),
    ("math.mod", libm::fmod),
    ("math.pow", power),
    ("math.remainder", libm::remainder),
];

pub(super) fn module() -> Value {
    let unary = UNARY.map(|(path, body)| function(path, move |_, args| floats(args).map(|[x]| body(x).into())));
    let binary = BINARY.map(|(path, body)| function(path, move |_, args| floats(args).map(|[x, y]| body(x, y).into())));
    let others = [
        function("math.ceil", |_, args| whole(args, f64::ceil)),
        function("math.floor", |_, args| whole(args, f64::floor)),
        function("math.log", |_, args| {
            let ([x], [base]) = args.unnamed()?;
            Ok((libm::log(x.expect_float()?) / libm::log(base.map_or(Ok(E), |base| base.expect_float())?)).into())
        }),
        ("e", E.into()),
        ("pi", PI.into()),
    ];
    crate::structure::module("math", unary.into_iter().chain(binary).chain(others))
}

/// Go multiplies out a whole exponent, which gives `0.00032` for `pow(5, -5)` and not its neighbour.
fn power(base: f64, exponent: f64) -> f64 {
    let product = (f64::from(exponent as i32) == exponent).then(|| base.powi(exponent as i32));
    product.filter(|product| product.is_normal()).unwrap_or_else(|| libm::pow(base, exponent))
}

fn floats<const N: usize>(args: Args) -> Result<[f64; N]> {
    let mut numbers = [0.0; N];
    for (number, value) in numbers.iter_mut().zip(args.exactly::<N>()?) {
        *number = value.expect_float()?;
    }
    Ok(numbers)
}

fn whole(args: Args, round: Unary) -> Result<Value> {
    match args.exactly()? {
        [Value::Float(number)] => Value::Float(round(number)).truncate(),
        [other] => other.truncate(),
    }
}
