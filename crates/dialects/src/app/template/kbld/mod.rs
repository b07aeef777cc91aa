//! The part of kbld that needs no registry: images are replaced by those of lock files and overrides.

mod config;
mod search;

use std::collections::BTreeMap;

use bowline_api::app::Kbld;
use bowline_manifest::{Diagnostic, yaml};
use bowline_ytt::Document;
use serde_json::{Value, json};

use self::config::{Config, Image};
use super::{Bench, STDIN, Stream};

const IMAGES_ANNOTATION: &str = "kbld.k14s.io/images";

impl Bench<'_> {
    pub(super) fn kbld(&self, step: &Kbld) -> Result<Stream, Diagnostic> {
        let (mut config, mut objects) = (Config::default(), Vec::new());
        for file in self.gather(&step.paths)? {
            let is_named = step.paths.iter().any(|path| path.trim_start_matches("./") == &*file.source);
            let documents = match &self.input {
                Some(input) if &*file.source == STDIN => input.values()?,
                _ if is_named || [".json", ".yaml", ".yml"].iter().any(|end| file.path.ends_with(end)) => {
                    let parsed = yaml::parse_json(&file.source, &file.content)?;
                    parsed.into_iter().map(|(json, position)| (json, Some(position))).collect()
                }
                _ => continue,
            };
            for (json, position) in documents {
                if !config.take_in(&json).map_err(|error| error.at(position.clone()))? && json.is_object() {
                    objects.push((json, position));
                }
            }
        }
        let rules = config.rules();
        let rewritten = objects.into_iter().map(|(mut json, position)| {
            rewrite(&mut json, &config, &rules).map_err(|error| error.at(position.clone()))?;
            Ok(Document { yaml: yaml::to_string(&json), position })
        });
        rewritten.collect()
    }
}

fn rewrite(object: &mut Value, config: &Config, rules: &[search::Rule]) -> Result<(), Diagnostic> {
    let is_list = object["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
    if let Some(items) = object.get_mut("items").and_then(Value::as_array_mut).filter(|_| is_list) {
        return items.iter_mut().try_for_each(|item| rewrite(item, config, rules));
    }
    let mut images = BTreeMap::new();
    search::replace(object, rules, &mut |name| {
        let Image { url, origins } = config.resolve(name)?;
        images.insert(url.clone(), origins);
        Ok(url)
    })?;
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut).filter(|_| !images.is_empty())
    else {
        return Ok(());
    };
    let traced = images.into_iter().filter(|(_, origins)| !origins.is_empty());
    let traced: Vec<_> = traced.map(|(url, origins)| json!({"url": url, "origins": origins})).collect();
    // Go writes a list that has no items as null.
    let text = yaml::to_string(&Some(traced).filter(|list| !list.is_empty()).into());
    match metadata.entry("annotations").or_insert(Value::Null) {
        annotations @ (Value::Null | Value::Object(_)) => annotations[IMAGES_ANNOTATION] = text.into(),
        _ => return Err(Diagnostic::new("metadata.annotations is not a mapping")),
    }
    Ok(())
}
