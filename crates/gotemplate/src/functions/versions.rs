//! `semver` and `semverCompare`, in the dialect of Masterminds/semver.

use bowline_expr::VersionRange;
use semver::{BuildMetadata, Prerelease, Version};

use super::Param::{Of, String as Text};
use super::{Outcome, Table};
use crate::value::UINT64;
use crate::{Args, Engine, Error, Field, Method, Record, Str, Type, Value};

const MAX_VERSION_BYTES: usize = 256;
const MAX_RANGE_BYTES: usize = 512;

pub(super) const TABLE: Table = &[
    ("semver", &[Text], |_, args| Ok(record(&POINTER, &parse(args.string(0))?, args.string(0).clone()))),
    ("semverCompare", &[Text, Text], |engine, args| {
        let text = args.string(0);
        if text.len() > MAX_RANGE_BYTES {
            return Err(Error::new(format!("a version range may have at most {MAX_RANGE_BYTES} bytes")));
        }
        let compile = || VersionRange::parse(&text.to_str()).map_err(|error| Error::new(error.to_string()));
        let range = engine.caches.ranges.get(&mut engine.budget, text, compile)?;
        Ok(range.contains(&parse(args.string(1))?).into())
    }),
];

const VERSION: Type = Type {
    fields: &[
        Field::new("major", ""),
        Field::new("minor", ""),
        Field::new("patch", ""),
        Field::new("pre", ""),
        Field::new("metadata", ""),
        Field::new("original", ""),
    ],
    display: Some(|value| canonical(value).into()),
    marshal: Some(|value| canonical(value).into()),
    ..Type::named("")
};
static POINTER: Type = Type { name: "*semver.Version", methods: &METHODS, ..VERSION };
static STRUCT: Type = Type { name: "semver.Version", methods: &METHODS, ..VERSION };
static OTHER: [super::Param; 1] = [Of(&POINTER)];

static METHODS: [Method; 18] = [
    Method { name: "Major", params: &[], call: |_, this, _| Ok(field(this, 0)) },
    Method { name: "Minor", params: &[], call: |_, this, _| Ok(field(this, 1)) },
    Method { name: "Patch", params: &[], call: |_, this, _| Ok(field(this, 2)) },
    Method { name: "Prerelease", params: &[], call: |_, this, _| Ok(field(this, 3)) },
    Method { name: "Metadata", params: &[], call: |_, this, _| Ok(field(this, 4)) },
    Method { name: "Original", params: &[], call: |_, this, _| Ok(field(this, 5)) },
    Method { name: "String", params: &[], call: |_, this, _| Ok(canonical(this).into()) },
    Method { name: "Compare", params: &OTHER, call: |_, this, args| Ok(Value::Int(compare(this, args))) },
    Method { name: "Equal", params: &OTHER, call: |_, this, args| Ok((compare(this, args) == 0).into()) },
    Method { name: "LessThan", params: &OTHER, call: |_, this, args| Ok((compare(this, args) < 0).into()) },
    Method { name: "LessThanEqual", params: &OTHER, call: |_, this, args| Ok((compare(this, args) <= 0).into()) },
    Method { name: "GreaterThan", params: &OTHER, call: |_, this, args| Ok((compare(this, args) > 0).into()) },
    Method { name: "GreaterThanEqual", params: &OTHER, call: |_, this, args| Ok((compare(this, args) >= 0).into()) },
    Method {
        name: "IncMajor",
        params: &[],
        call: |_, this, _| changed(this, |old| Ok(Version::new(old.major.wrapping_add(1), 0, 0))),
    },
    Method {
        name: "IncMinor",
        params: &[],
        call: |_, this, _| changed(this, |old| Ok(Version::new(old.major, old.minor.wrapping_add(1), 0))),
    },
    Method { name: "IncPatch", params: &[], call: next_patch },
    Method {
        name: "SetPrerelease",
        params: &[Text],
        call: |_, this, args| changed(this, |old| Ok(Version { pre: args.string(0).to_str().parse()?, ..old })),
    },
    Method {
        name: "SetMetadata",
        params: &[Text],
        call: |_, this, args| changed(this, |old| Ok(Version { build: args.string(0).to_str().parse()?, ..old })),
    },
];

/// Allows a `v`, leading zeros and missing numbers.
fn parse(text: &Str) -> Result<Version, Error> {
    fn suffix(text: &str, separator: char) -> Option<(&str, &str)> {
        text.split_once(separator).map_or(Some((text, "")), |split| Some(split).filter(|(_, tail)| !tail.is_empty()))
    }
    let version = str::from_utf8(text).ok().filter(|text| text.len() <= MAX_VERSION_BYTES).and_then(|text| {
        let (rest, build) = suffix(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (numbers, pre) = suffix(rest, '-')?;
        let mut numbers = numbers.splitn(3, '.');
        let mut next = || numbers.next().map_or(Some(0), |number| number.parse().ok());
        let release = Version::new(next()?, next()?, next()?);
        Some(Version { pre: Prerelease::new(pre).ok()?, build: BuildMetadata::new(build).ok()?, ..release })
    });
    version.ok_or_else(|| Error::new(format!("invalid semantic version {text:?}")))
}

fn record(ty: &'static Type, version: &Version, original: Str) -> Value {
    let numbers = [version.major, version.minor, version.patch].map(|it| Value::Integer(it.cast_signed(), &UINT64));
    let texts = [version.pre.as_str().into(), version.build.as_str().into(), original.into()];
    Record::new(ty, [numbers, texts].concat()).into()
}

fn field(this: &Value, index: usize) -> Value {
    let Value::Record(record) = this else { return Value::Nil };
    record.values().get(index).cloned().unwrap_or_default()
}

fn original(this: &Value) -> Str {
    field(this, 5).as_str().cloned().unwrap_or_default()
}

fn version(this: &Value) -> Version {
    parse(&original(this)).unwrap_or(Version::new(0, 0, 0))
}

fn canonical(this: &Value) -> String {
    version(this).to_string()
}

fn compare(this: &Value, args: Args) -> i64 {
    version(this).cmp_precedence(&version(&args[0])) as i64
}

/// The next release after a pre-release has the same numbers.
fn next_patch(_: &mut Engine, this: &Value, _: Args) -> Outcome {
    changed(this, |old| Ok(Version::new(old.major, old.minor, old.patch.wrapping_add(old.pre.is_empty().into()))))
}

fn changed(this: &Value, change: impl FnOnce(Version) -> Result<Version, semver::Error>) -> Outcome {
    let new = change(version(this)).map_err(|error| Error::new(error.to_string()))?;
    let text = format!("{}{new}", if original(this).starts_with(b"v") { "v" } else { "" }).into();
    Ok(record(&STRUCT, &parse(&text)?, text))
}
