//! The functions that Helm adds to Sprig's.

use std::cell::{Cell, RefCell};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_gotemplate::{Args, Error, Functions, Map, Param, Str, Value};
use bowline_manifest::{Diagnostic, Host, Query};
use serde_json::Value as Json;

use super::formats::{self, Shape};
use super::{TPL, toml, without_missing};
use crate::values::shared;

const TEXT: &[Param] = &[Param::String];
const ANY: &[Param] = &[Param::Any];
const TEXT_AND_ANY: &[Param] = &[Param::String, Param::Any];
const MAX_LOOKUPS: usize = 10_000;

type Reader = fn(&Str) -> Value;

const READERS: [(&str, Reader); 5] = [
    ("fromYaml", |text| formats::from_yaml(text, Shape::Map)),
    ("fromYamlArray", |text| formats::from_yaml(text, Shape::List)),
    ("fromJson", |text| formats::from_json(text, Shape::Map)),
    ("fromJsonArray", |text| formats::from_json(text, Shape::List)),
    ("fromToml", toml::from_toml),
];

pub(super) fn all<'a>(host: &'a dyn Host, warnings: &'a RefCell<Vec<Diagnostic>>) -> Functions<'a> {
    let mut functions = Functions::new();
    functions.add("include", TEXT_AND_ANY, |engine, args| Ok(engine.render(args.string(0), &args[1])?.into()));
    functions.add("tpl", TEXT_AND_ANY, |engine, args| {
        Ok(without_missing(engine.render_text(TPL, args.string(0), &args[1])?).into())
    });
    functions.add("required", TEXT_AND_ANY, |_, args| {
        let is_missing = matches!(args[1], Value::Nil) || args[1].as_str().is_some_and(|text| text.is_empty());
        if is_missing { Err(Error::raised(args.string(0).to_string())) } else { Ok(args[1].clone()) }
    });
    let lookups = Cell::new(0);
    functions.add("lookup", &[Param::String, Param::String, Param::String, Param::String], move |_, args| {
        if lookups.replace(lookups.get() + 1) >= MAX_LOOKUPS {
            return Err(Error::new(format!("the chart reads the cluster more often than the limit of {MAX_LOOKUPS}")));
        }
        lookup(host, args)
    });

    let swallow = move |name: &str, cause: String| {
        let warning = Diagnostic::new(format!("{name} gave nothing, as it does in Helm, because it failed: {cause}"));
        if !warnings.borrow().contains(&warning) {
            warnings.borrow_mut().push(warning);
        }
        String::new()
    };
    functions.add("toYaml", ANY, move |engine, args| {
        Ok(formats::to_yaml(engine, &args[0])?.unwrap_or_else(|cause| swallow("toYaml", cause)).into())
    });
    functions.add("toYamlPretty", ANY, |engine, args| strict(formats::to_yaml_pretty(engine, &args[0])));
    functions.add("mustToYaml", ANY, |engine, args| strict(formats::to_yaml(engine, &args[0])));
    functions
        .add("toToml", ANY, |engine, args| Ok(toml::to_toml(engine, &args[0])?.unwrap_or_else(|cause| cause).into()));
    functions.add("mustToToml", ANY, |engine, args| strict(toml::to_toml(engine, &args[0])));

    for (name, read) in READERS {
        functions.add(name, TEXT, move |engine, args| {
            engine.measure(&args[0])?;
            Ok(read(args.string(0)))
        });
    }
    functions
}

fn strict(written: formats::Written) -> Result<Value, Error> {
    written?.map(Value::from).map_err(Error::new)
}

/// Only an object that is known not to exist is an empty map. Charts answer that by drawing new passwords.
fn lookup(host: &dyn Host, args: Args<'_>) -> Result<Value, Error> {
    let [api_version, kind, namespace, name] = [0, 1, 2, 3].map(|index| args.string(index).to_string());
    let query = Query { api_version, kind, namespace, name };
    let Some(found) = host.query(&query).optional().map_err(Error::new)? else { return Ok(Map::new().into()) };
    if query.api_version == "v1" && query.kind == "Secret" {
        let secrets = found["items"].as_array().map_or(std::slice::from_ref(&found), Vec::as_slice);
        let data = secrets.iter().filter_map(|secret| secret["data"].as_object()).flat_map(|data| data.values());
        for encoded in data.filter_map(Json::as_str) {
            host.mark_secret(encoded);
            STANDARD.decode(encoded).iter().for_each(|plain| host.mark_secret(&String::from_utf8_lossy(plain)));
        }
    }
    Ok(shared::from_json(&found))
}
