//! `.Files`.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_gotemplate::{Args, Element, Engine, Error, List, Map, Method, Param, STRING_LIST, Str, Type, Value};

use super::formats;
use super::objects::entries;
use crate::File;
use crate::glob::{Dialect, Glob};

static FILES: Type = Type {
    element: Element::Bytes,
    methods: &[
        Method { name: "Get", params: &[Param::String], call: |_, this, args| Ok(content(this, args).into()) },
        Method {
            name: "GetBytes",
            params: &[Param::String],
            call: |_, this, args| Ok(Value::Bytes(content(this, args))),
        },
        Method { name: "Lines", params: &[Param::String], call: lines },
        Method { name: "Glob", params: &[Param::String], call: glob },
        Method { name: "AsConfig", params: &[], call: |engine, this, _| by_base_name(engine, this, Str::clone) },
        Method {
            name: "AsSecrets",
            params: &[],
            call: |engine, this, _| by_base_name(engine, this, |data| STANDARD.encode(&data[..]).into()),
        },
    ],
    ..Type::named("engine.files")
};

pub(super) fn new(files: &[File]) -> Value {
    let entries = files.iter().map(|file| (file.name.as_str().into(), Value::Bytes(Str::wrap(file.data.clone()))));
    entries.collect::<Map>().with_type(&FILES).into()
}

/// Empty for a file that does not exist.
fn content(files: &Value, args: Args<'_>) -> Str {
    match entries(files).get(args.string(0)) {
        Some(Value::Bytes(data)) => data,
        _ => "".into(),
    }
}

fn lines(_: &mut Engine<'_>, files: &Value, args: Args<'_>) -> Result<Value, Error> {
    let data = content(files, args);
    let lines = data.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    Ok(List::typed(&STRING_LIST, lines.map(|line| Str::from(line).into()).collect()).into())
}

/// As in Helm, a malformed pattern matches every file.
fn glob(_: &mut Engine<'_>, files: &Value, args: Args<'_>) -> Result<Value, Error> {
    let (files, glob) = (entries(files), Glob::new(&args.string(0).to_str(), Dialect::Files));
    let matching = (files.entries().iter())
        .filter(|(name, _)| glob.as_ref().is_none_or(|glob| glob.matches(&name.to_str())))
        .map(|(name, data)| (name.clone(), data.clone()))
        .collect::<Map>();
    Ok(matching.with_type(&FILES).into())
}

fn by_base_name(engine: &mut Engine<'_>, files: &Value, encode: fn(&Str) -> Str) -> Result<Value, Error> {
    let mapping = Map::new();
    for (name, data) in entries(files).entries().iter() {
        if let (Some(base), Value::Bytes(data)) = (name.rsplit(|&byte| byte == b'/').next(), data) {
            mapping.insert(base, encode(data));
        }
    }
    Ok(formats::to_yaml(engine, &mapping.into())?.unwrap_or_default().into())
}
