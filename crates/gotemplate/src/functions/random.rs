//! Sprig's random values, all drawn from the caller's seed.

use base64::Engine as _;

use super::Param::{Int, String as Text};
use super::encoding::BASE64;
use super::{Outcome, Table};
use crate::error::bail;
use crate::value::runes;
use crate::{Args, Engine, Value};

pub(super) const TABLE: Table = &[
    ("randAlphaNum", &[Int], |engine, args| draw(engine, args, u8::is_ascii_alphanumeric)),
    ("randAlpha", &[Int], |engine, args| draw(engine, args, u8::is_ascii_alphabetic)),
    ("randNumeric", &[Int], |engine, args| draw(engine, args, u8::is_ascii_digit)),
    ("randAscii", &[Int], |engine, args| draw(engine, args, |byte| !byte.is_ascii_control())),
    ("randBytes", &[Int], |engine, args| {
        let Ok(count) = usize::try_from(args.int(0)) else { bail!("the count must not be negative") };
        engine.budget.allow_bytes(count)?;
        engine.budget.spend(count)?;
        Ok(BASE64.encode((0..count).map(|_| engine.world.byte()).collect::<Vec<_>>()).into())
    }),
    ("randInt", &[Int, Int], |engine, args| {
        let Some(span @ 1..) = args.int(1).checked_sub(args.int(0)) else { bail!("max must be above min") };
        Ok(Value::Int(args.int(0) + engine.world.below(span.cast_unsigned()).cast_signed()))
    }),
    ("shuffle", &[Text], |engine, args| {
        engine.budget.spend(4 * args.string(0).len())?;
        let mut characters: Vec<char> = runes(args.string(0)).map(|(rune, _)| rune).collect();
        for last in (1..characters.len()).rev() {
            characters.swap(last, engine.world.below(last as u64 + 1) as usize);
        }
        Ok(String::from_iter(characters).into())
    }),
    ("uuidv4", &[], |engine, _| {
        let mut bytes: [u8; 16] = engine.world.bytes();
        (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
        Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into())
    }),
];

fn draw(engine: &mut Engine, args: Args, allowed: fn(&u8) -> bool) -> Outcome {
    let count = usize::try_from(args.int(0)).unwrap_or(0);
    engine.budget.allow_bytes(count)?;
    engine.budget.spend(count)?;
    let alphabet: Vec<u8> = (0..0x80).filter(allowed).collect();
    Ok((0..count).map(|_| alphabet[engine.world.below(alphabet.len() as u64) as usize]).collect::<Vec<_>>().into())
}
