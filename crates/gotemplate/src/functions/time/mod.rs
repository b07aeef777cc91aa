//! Sprig's dates. The local zone is UTC, and other zones come from a built-in copy of the database.

mod duration;
mod instant;
mod layout;
mod parse;

pub(crate) use duration::DURATION;
use duration::SECOND;
use instant::{TIME, Time};

use super::Param::{Any, Of, String as Text};
use super::numbers::parse_saturating;
use super::{Outcome, Table};
use crate::{Args, Engine, Error, Value};

const HTML_DATE: &[u8] = b"2006-01-02";
/// What loading a zone costs.
const ZONE_STEPS: usize = 200;

pub(super) const TABLE: Table = &[
    ("now", &[], |engine, _| Ok(now(engine).into())),
    ("date", &[Text, Any], |engine, args| format_in(engine, args.string(0), &args[1], "UTC")),
    ("dateInZone date_in_zone", &[Text, Any, Text], |engine, args| {
        format_in(engine, args.string(0), &args[1], &args.string(2).to_str())
    }),
    ("htmlDate", &[Any], |engine, args| format_in(engine, HTML_DATE, &args[0], "UTC")),
    ("htmlDateInZone", &[Any, Text], |engine, args| format_in(engine, HTML_DATE, &args[0], &args.string(1).to_str())),
    ("dateModify date_modify", &[Text, Of(&TIME)], |_, args| modify(args).or_else(|_| Ok(args[1].clone()))),
    ("mustDateModify must_date_modify", &[Text, Of(&TIME)], |_, args| modify(args)),
    ("toDate", &[Text, Text], |engine, args| Ok(read(engine, args)?.unwrap_or_else(Time::zero).into())),
    ("mustToDate", &[Text, Text], |engine, args| {
        let invalid = || Error::new(format!("cannot parse time {:?} as {:?}", args.string(1), args.string(0)));
        read(engine, args)?.map(Value::from).ok_or_else(invalid)
    }),
    ("unixEpoch", &[Of(&TIME)], |_, args| Ok(Time::of(&args[0]).seconds.to_string().into())),
    ("ago", &[Any], |engine, args| {
        let elapsed = now(engine).since(&moment(engine, &args[0]));
        let rounded = (elapsed / SECOND + elapsed % SECOND / (SECOND / 2)).saturating_mul(SECOND);
        Ok(duration::format(rounded).into())
    }),
    ("duration", &[Any], |_, args| {
        let seconds = match &args[0] {
            Value::Int64(seconds) => *seconds,
            Value::String(text) => parse_saturating(&text.to_str()),
            _ => 0,
        };
        Ok(duration::format(seconds.wrapping_mul(SECOND)).into())
    }),
    ("durationRound", &[Any], |engine, args| {
        let length = match &args[0] {
            Value::Int64(nanoseconds) => *nanoseconds,
            Value::String(text) => duration::parse(&text.to_str()).unwrap_or(0),
            time if time.type_name() == TIME.name => now(engine).since(&Time::of(time)),
            _ => 0,
        };
        Ok(duration::format_roughly(length).into())
    }),
];

fn now(engine: &mut Engine) -> Time {
    Time::at(engine.world.now())
}

/// A time, or seconds since 1970. Anything else, a float too, stands for now.
fn moment(engine: &mut Engine, value: &Value) -> Time {
    match value {
        Value::Int(seconds) | Value::Int64(seconds) => Time::unix(*seconds),
        _ if value.type_name() == TIME.name => Time::of(value),
        _ => now(engine),
    }
}

fn format_in(engine: &mut Engine, layout: &[u8], value: &Value, zone: &str) -> Outcome {
    engine.budget.spend(ZONE_STEPS)?;
    let time = moment(engine, value).in_zone(zone);
    format(engine, &time, layout)
}

fn format(engine: &mut Engine, time: &Time, layout: &[u8]) -> Outcome {
    engine.budget.spend(2 * layout.len())?;
    Ok(layout::format(time, layout).into())
}

fn read(engine: &mut Engine, args: Args) -> Result<Option<Time>, Error> {
    engine.budget.spend(2 * args.string(0).len())?;
    Ok(parse::parse(args.string(0), args.string(1)))
}

fn modify(args: Args) -> Outcome {
    let invalid = || Error::new(format!("time: invalid duration {:?}", args.string(0)));
    Ok(Time::of(&args[1]).plus(duration::parse(&args.string(0).to_str()).ok_or_else(invalid)?).into())
}
