//! Sprig's defaults, reflection and JSON.

use super::Param::{Any, Bool, Many, String};
use super::{Outcome, Table};
use crate::json::{Style, encode};
use crate::{Engine, Error, Value, from_json};

pub(super) const TABLE: Table = &[
    ("hello", &[], |_, _| Ok("Hello!".into())),
    ("fail", &[String], |_, args| Err(Error::raised(args.string(0).to_string()))),
    ("getHostByName", &[String], |_, _| Ok("".into())),
    ("default", &[Any, Many(&Any)], |_, args| Ok(args.get(1).filter(|it| it.is_truthy()).unwrap_or(&args[0]).clone())),
    ("empty", &[Any], |_, args| Ok((!args[0].is_truthy()).into())),
    ("coalesce", &[Many(&Any)], |_, args| Ok(args.iter().find(|it| it.is_truthy()).cloned().unwrap_or_default())),
    ("all", &[Many(&Any)], |_, args| Ok(args.iter().all(Value::is_truthy).into())),
    ("any", &[Many(&Any)], |_, args| Ok(args.iter().any(Value::is_truthy).into())),
    ("ternary", &[Any, Any, Bool], |_, args| Ok(args[usize::from(!args[2].is_truthy())].clone())),
    ("typeOf", &[Any], |_, args| Ok(args[0].type_name().into())),
    ("typeIs", &[String, Any], |_, args| Ok((**args.string(0) == *args[1].type_name().as_bytes()).into())),
    ("typeIsLike", &[String, Any], |_, args| {
        let name = args[1].type_name();
        Ok([name, name.trim_start_matches('*')].contains(&&*args.string(0).to_str()).into())
    }),
    ("kindOf", &[Any], |_, args| Ok(args[0].kind_name().into())),
    ("kindIs", &[String, Any], |_, args| Ok((**args.string(0) == *args[1].kind_name().as_bytes()).into())),
    ("toJson", &[Any], |engine, args| Ok(json(engine, &args[0], Style::Compact)?.unwrap_or_else(|_| "".into()))),
    ("mustToJson", &[Any], |engine, args| json(engine, &args[0], Style::Compact)?),
    ("toPrettyJson", &[Any], |engine, args| Ok(json(engine, &args[0], Style::Indented)?.unwrap_or_else(|_| "".into()))),
    ("mustToPrettyJson", &[Any], |engine, args| json(engine, &args[0], Style::Indented)?),
    ("toRawJson mustToRawJson", &[Any], |engine, args| json(engine, &args[0], Style::Raw)?),
    ("fromJson", &[String], |_, args| Ok(from_json(args.string(0)).unwrap_or_default())),
    ("mustFromJson", &[String], |_, args| from_json(args.string(0)).map_err(Error::new)),
];

/// The outer error is a limit, which no function may swallow.
fn json(engine: &mut Engine, value: &Value, style: Style) -> Result<Outcome, Error> {
    engine.measure(value)?;
    Ok(encode(value, style).map(Value::String).map_err(Error::new))
}
