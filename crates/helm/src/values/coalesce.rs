//! Filling in what the user's values leave out from the defaults of a chart and its subcharts.

use bowline_gotemplate::{Map, Str, Value};
use bowline_manifest::Diagnostic;

use super::shared::deep_copy;
use crate::Result;
use crate::dependencies::Member;

const GLOBAL: &str = "global";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nulls {
    /// A null removes the default that it stands over, and is itself removed.
    Delete,
    /// They are left for a later pass.
    Keep,
}

/// A copy of `given`, with the defaults filled in and the globals handed down to each subchart.
pub(crate) fn coalesce(member: &Member, given: &Map, nulls: Nulls) -> Result<Map> {
    let values = deep_copy(given);
    fill_chart(member, &values, nulls)?;
    Ok(values)
}

fn fill_chart(member: &Member, values: &Map, nulls: Nulls) -> Result<()> {
    for (key, default) in deep_copy(&member.defaults).entries().iter() {
        match (values.get(key), default) {
            (Some(Value::Nil), _) if nulls == Nulls::Delete => drop(values.remove(key)),
            (Some(Value::Map(given)), Value::Map(default)) => {
                // A subchart's nulls must reach that chart's own defaults.
                let is_subchart = member.subcharts.iter().any(|subchart| subchart.name().as_bytes() == &key[..]);
                let nulls = if is_subchart { Nulls::Keep } else { nulls };
                prepare(default, nulls);
                fill(&given, default, nulls);
            }
            (Some(_), _) => {}
            (None, Value::Nil) if nulls == Nulls::Delete => {}
            (None, default) => {
                default.as_map().inspect(|default| prepare(default, nulls));
                values.insert(key.clone(), default.clone());
            }
        }
    }
    for subchart in &member.subcharts {
        let name = subchart.name();
        let Some(own) = map_or_new(values, name) else {
            let message = format!("the values for the subchart {name} of {} are not a mapping", member.name());
            return Err(Diagnostic::new(message).with_hint("to turn a subchart off, use its condition"));
        };
        values.insert(name, own.clone());
        hand_down_globals(values, &own);
        fill_chart(subchart, &own, nulls)?;
    }
    Ok(())
}

/// `None` if the key holds anything but a map.
fn map_or_new(values: &Map, key: &str) -> Option<Map> {
    values.get(key).map_or_else(|| Some(Map::new()), |value| value.as_map().cloned())
}

fn snapshot(map: &Map) -> Vec<(Str, Value)> {
    map.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// A default that is null is no default, once nulls delete.
fn prepare(defaults: &Map, nulls: Nulls) {
    if nulls == Nulls::Keep {
        return;
    }
    for (key, value) in snapshot(defaults) {
        match value {
            Value::Nil => drop(defaults.remove(&key)),
            Value::Map(inner) => prepare(&inner, nulls),
            _ => {}
        }
    }
}

/// Adds to `values` what only `defaults` has, at every depth.
pub(crate) fn fill(values: &Map, defaults: &Map, nulls: Nulls) {
    for (key, default) in snapshot(defaults) {
        match (values.get(&key), default) {
            (None, default) => drop(values.insert(key, default)),
            (Some(Value::Nil), Value::Nil) => {}
            (Some(Value::Nil), _) if nulls == Nulls::Delete => drop(values.remove(&key)),
            (Some(Value::Map(given)), Value::Map(default)) => fill(&given, &default, nulls),
            (Some(_), _) => {}
        }
    }
}

/// The parent's globals win. As in Helm, each is copied one level deep only, so the maps further down stay shared and
/// a subchart's defaults for them show in the parent too.
fn hand_down_globals(parent: &Map, child: &Map) {
    let (Some(inherited), Some(own)) = (map_or_new(parent, GLOBAL), map_or_new(child, GLOBAL)) else { return };
    for (key, value) in snapshot(&inherited) {
        let existing = own.get(&key);
        if existing.as_ref().is_some_and(|existing| existing.as_map().is_some() != value.as_map().is_some()) {
            continue;
        }
        let Value::Map(map) = value else {
            own.insert(key, value);
            continue;
        };
        let copy: Map = snapshot(&map).into_iter().collect();
        if let Some(Value::Map(existing)) = existing {
            fill(&copy, &existing, Nulls::Keep);
        }
        own.insert(key, copy);
    }
    child.insert(GLOBAL, own);
}
