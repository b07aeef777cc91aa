//! Sprig's dictionaries. Where Go's order of keys is random, it is sorted here.

use std::collections::BTreeMap;

use super::Param::{Any, Many, Map as Dict, String};
use super::strings::to_string;
use super::{Outcome, Table};
use crate::engine::Budget;
use crate::error::bail;
use crate::value::deeper;
use crate::{ANY_MAP, Args, Element, Engine, Error, List, Map, STRING_LIST, Value};

pub(super) const TABLE: Table = &[
    ("dict", &[Many(&Any)], |engine, args| {
        let mut entries = BTreeMap::new();
        for pair in args.chunks(2) {
            entries.insert(to_string(&mut engine.budget, &pair[0])?, pair.get(1).cloned().unwrap_or_else(|| "".into()));
        }
        Ok(Map::of(entries).into())
    }),
    ("get", &[Dict, String], |_, args| Ok(args.map(0).find(args.string(1)).unwrap_or_else(|| "".into()))),
    ("hasKey", &[Dict, String], |_, args| Ok(args.map(0).entries().contains_key(args.string(1)).into())),
    ("set", &[Dict, String, Any], |engine, args| {
        if args.map(0).is_nil() {
            bail!("assignment to entry in nil map");
        }
        engine.store(&args.map(0), args.string(1).clone(), args[2].clone());
        Ok(args[0].clone())
    }),
    ("unset", &[Dict, String], |_, args| {
        args.map(0).remove(args.string(1));
        Ok(args[0].clone())
    }),
    ("pluck", &[String, Many(&Dict)], |engine, args| {
        engine.budget.spend_bytes(args.string(0).len().saturating_mul(args.len()))?;
        Ok(maps(&args[1..]).filter_map(|map| map.find(args.string(0))).collect::<List>().into())
    }),
    ("keys", &[Many(&Dict)], |engine, args| {
        engine.budget.allow_items(maps(&args).map(Map::len).sum())?;
        let mut keys = Vec::new();
        maps(&args).for_each(|map| keys.extend(map.entries().keys().cloned().map(Value::String)));
        Ok(List::typed(&STRING_LIST, keys).into())
    }),
    ("values", &[Dict], |engine, args| {
        engine.budget.allow_items(args.map(0).len())?;
        Ok(args.map(0).entries().values().cloned().collect::<List>().into())
    }),
    ("pick", &[Dict, Many(&String)], |_, args| {
        let (map, keys) = (args.map(0), args.iter().filter_map(Value::as_str));
        Ok(keys.filter_map(|key| Some((key.clone(), map.find(key)?))).collect::<Map>().into())
    }),
    ("omit", &[Dict, Many(&String)], |engine, args| {
        let mut entries = args.map(0).entries().clone();
        engine.budget.spend(entries.len())?;
        for key in args.iter().filter_map(Value::as_str) {
            entries.remove(key);
        }
        Ok(Map::of(entries).into())
    }),
    ("dig", &[Many(&Any)], dig),
    ("merge mustMerge", &[Dict, Many(&Dict)], |engine, args| merge_all(engine, args, Winner::Target)),
    ("mergeOverwrite mustMergeOverwrite", &[Dict, Many(&Dict)], |engine, args| merge_all(engine, args, Winner::Source)),
    ("deepCopy mustDeepCopy", &[Any], |engine, args| match &args[0] {
        Value::Nil => bail!("cannot copy nil"),
        value => deep_copy(&mut engine.budget, value, 0),
    }),
];

fn maps(values: &[Value]) -> impl Iterator<Item = &Map> {
    values.iter().filter_map(Value::as_map)
}

/// Asserts types where other functions convert, so a named map type such as Helm's `.Values` is refused.
fn dig(_: &mut Engine, args: Args) -> Outcome {
    let [keys @ .., fallback, root] = &*args else { bail!("dig needs at least three arguments") };
    if keys.is_empty() {
        bail!("dig needs at least three arguments");
    }
    let refuse = |value: &Value, wanted: &str| {
        Error::new(format!("interface conversion: interface {{}} is {}, not {wanted}", value.type_name()))
    };
    if let Some(key) = keys.iter().find(|key| key.as_str().is_none()) {
        return Err(refuse(key, "string"));
    }
    let mut current = root.clone();
    for key in keys.iter().filter_map(Value::as_str) {
        let map = current.as_map().filter(|map| *map.ty() == ANY_MAP).ok_or_else(|| refuse(&current, ANY_MAP.name))?;
        let Some(found) = map.find(key) else { return Ok(fallback.clone()) };
        current = found;
    }
    Ok(current)
}

/// Whose value stays where both maps have one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Winner {
    /// Unless it is empty: `false`, `0` and `""` are overwritten.
    Target,
    /// Even if it is nil.
    Source,
}

fn merge_all(engine: &mut Engine, args: Args, winner: Winner) -> Outcome {
    let mut target = args.map(0);
    for source in maps(&args[1..]).filter(|source| !source.is_nil()) {
        if target.is_nil() {
            target = Map::new();
        }
        merge(engine, &target, source, winner, 0)?;
    }
    Ok(target.into())
}

/// As mergo does it: what is taken from the source is shared with it, not copied.
fn merge(engine: &mut Engine, target: &Map, source: &Map, winner: Winner, depth: usize) -> Result<(), Error> {
    if target.same(source) || target.is_nil() {
        return Ok(());
    }
    for (key, offered) in source.snapshot() {
        engine.budget.spend_bytes(key.len())?;
        let present = target.find(&key);
        let takes = match (&present, &offered) {
            (_, Value::Nil) => winner == Winner::Source,
            (Some(Value::Map(inner)), Value::Map(offered)) => {
                merge(engine, inner, offered, winner, deeper(depth)?)?;
                inner.is_empty()
            }
            _ => winner == Winner::Source || !present.as_ref().is_some_and(Value::is_truthy),
        };
        if takes && target.ty().element != Element::Any && target.ty().element != source.ty().element {
            bail!("a value of {} is not assignable to {}", source.ty().name, target.ty().name);
        } else if takes {
            engine.store(target, key, offered);
        }
    }
    Ok(())
}

fn deep_copy(budget: &mut Budget, value: &Value, depth: usize) -> Outcome {
    let mut copy_inside = |item: &mut Value| {
        if item.is_container() {
            *item = deep_copy(budget, item, deeper(depth)?)?;
        }
        budget.spend(1)
    };
    match value {
        Value::Map(map) if !map.is_nil() => {
            let mut entries = map.entries().clone();
            entries.values_mut().try_for_each(&mut copy_inside)?;
            Ok(Map::of(entries).with_type(map.ty()).into())
        }
        Value::List(list) if !list.is_nil() => {
            let mut items = list.to_vec();
            items.iter_mut().try_for_each(&mut copy_inside)?;
            Ok(List::typed(list.ty(), items).into())
        }
        _ => Ok(value.clone()),
    }
}
