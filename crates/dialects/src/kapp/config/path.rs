//! The paths by which rules name fields.

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Deserialize)]
pub(in crate::kapp) struct Path(Vec<Part>);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
enum Part {
    One(Segment),
    AllIndexes,
    Keys(Regex),
}

/// One step to one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::kapp) enum Segment {
    Key(String),
    Index(usize),
}

impl TryFrom<Value> for Part {
    type Error = String;

    fn try_from(part: Value) -> Result<Self, String> {
        if let Some(key) = part.as_str() {
            Ok(Self::One(Segment::Key(key.to_owned())))
        } else if let Some(pattern) = part["regex"].as_str() {
            Regex::new(pattern).map(Self::Keys).map_err(|_| format!("{pattern:?} is not a regular expression"))
        } else if part["allIndexes"].is_boolean() {
            Ok(Self::AllIndexes)
        } else if let Some(index) = part["index"].as_u64().and_then(|index| usize::try_from(index).ok()) {
            Ok(Self::One(Segment::Index(index)))
        } else {
            Err(format!("{part} is none of a key, {{index: N}}, {{allIndexes: true}} and {{regex: PATTERN}}"))
        }
    }
}

impl Path {
    /// Keys separated by spaces, with `*` for every item of a list.
    pub(super) fn of(words: &str) -> Self {
        let part = |word: &str| if word == "*" { Part::AllIndexes } else { Part::One(Segment::Key(word.to_owned())) };
        Self(words.split_whitespace().map(part).collect())
    }

    pub(in crate::kapp) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every place that the path names in `root`, whether or not anything is there.
    pub(in crate::kapp) fn places(&self, root: &Value) -> Vec<Vec<Segment>> {
        let mut places = vec![Vec::new()];
        for part in &self.0 {
            let next = |place: &[Segment]| match (part, get(root, place)) {
                (Part::One(segment), _) => vec![segment.clone()],
                (Part::AllIndexes, Some(Value::Array(items))) => (0..items.len()).map(Segment::Index).collect(),
                (Part::Keys(pattern), Some(Value::Object(map))) => {
                    map.keys().filter(|key| pattern.is_match(key)).cloned().map(Segment::Key).collect()
                }
                _ => Vec::new(),
            };
            let extend = |place: &Vec<Segment>| -> Vec<_> {
                next(place).into_iter().map(|segment| [place.as_slice(), &[segment]].concat()).collect()
            };
            places = places.iter().flat_map(extend).collect();
        }
        places
    }

    /// Calls `visit` with each mapping that the path leads to.
    pub(in crate::kapp) fn visit_maps(&self, root: &mut Value, mut visit: impl FnMut(&mut Map<String, Value>)) {
        for place in self.places(root) {
            get_mut(root, &place).and_then(Value::as_object_mut).into_iter().for_each(&mut visit);
        }
    }

    pub(in crate::kapp) fn remove_from(&self, root: &mut Value) {
        self.places(root).iter().for_each(|place| remove(root, place));
    }
}

pub(in crate::kapp) fn get<'a>(root: &'a Value, place: &[Segment]) -> Option<&'a Value> {
    place.iter().try_fold(root, |value, segment| match segment {
        Segment::Key(key) => value.get(key),
        Segment::Index(index) => value.get(index),
    })
}

fn get_mut<'a>(root: &'a mut Value, place: &[Segment]) -> Option<&'a mut Value> {
    place.iter().try_fold(root, |value, segment| match segment {
        Segment::Key(key) => value.get_mut(key),
        Segment::Index(index) => value.get_mut(index),
    })
}

/// The value at `place`, null if it is new. Missing mappings are made, but not the items of lists.
pub(in crate::kapp) fn make<'a>(root: &'a mut Value, place: &[Segment]) -> Option<&'a mut Value> {
    let existing = place.iter().rposition(|it| matches!(it, Segment::Index(_))).map_or(0, |last| last + 1);
    let (existing, keys) = place.split_at(existing);
    keys.iter().try_fold(get_mut(root, existing)?, |value, segment| match segment {
        Segment::Key(key) if value.is_null() || value.is_object() => Some(&mut value[key]),
        _ => None,
    })
}

pub(in crate::kapp) fn remove(root: &mut Value, place: &[Segment]) {
    if let Some((Segment::Key(key), parent)) = place.split_last()
        && let Some(Value::Object(map)) = get_mut(root, parent)
    {
        map.remove(key);
    }
}
