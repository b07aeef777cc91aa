//! Whether an edited file may matter to something that is not rendered, by following the paths that manifests name.

use std::collections::{BTreeSet, HashMap};

use bowline_manifest::{Object, Tree, TreePath, yaml};
use serde_json::Value;

use crate::texts::texts;
use crate::{Survey, Unit};

/// The files, by their names less the ending, in which `../` leads to more of what is built.
const INDEXES: [&str; 4] = ["kustomization", "Kustomization", "deployment", "Chart"];
const TEMPLATE_MARKS: [&str; 3] = ["<<", "{{", "${"];

pub(super) struct Reach<'a> {
    files: &'a Tree,
    edited: BTreeSet<&'a TreePath>,
    /// The folders of the walk's units, which answer for their own files.
    walked: BTreeSet<String>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(base: &'a Survey, head: &'a Survey) -> Self {
        let (old, new) = (base.revision.files(), head.revision.files());
        let (mut edited, mut older) = (BTreeSet::new(), HashMap::<_, _>::from_iter(old.iter()));
        edited.extend(new.iter().filter(|(path, content)| older.remove(path) != Some(content)).map(|(path, _)| path));
        edited.extend(older.into_keys());
        Self { files: new, edited, walked: head.units.values().filter_map(folder_of).collect() }
    }

    /// For a unit that has a problem. The units that it would declare count too.
    pub(super) fn has_edits_below(&self, unit: &Unit) -> bool {
        unit.supply.as_ref().is_none_or(|supply| supply.is_local)
            && self.has_edits_from(folder_of(unit).into_iter().collect())
    }

    /// For a resource that another controller expands.
    pub(super) fn has_edits_below_resource(&self, resource: &Object) -> bool {
        let mut places = self.places_named_in(resource.json());
        let inputs = texts(&resource.json()["spec"]["inputs"]).into_iter().filter(|text| text.contains('/'));
        places.extend(inputs.filter_map(fixed_part).filter(|place| !self.walked.contains(place)));
        self.has_edits_from(places)
    }

    fn has_edits_from(&self, mut pending: Vec<String>) -> bool {
        let (mut places, mut read) = (BTreeSet::new(), BTreeSet::new());
        while let Some(place) = pending.pop().filter(|_| !self.edited.is_empty()) {
            if place.is_empty() || !places.insert(place.clone()) {
                continue;
            } else if self.edited.iter().any(|path| lies_in(path, &place)) {
                return true;
            }
            for (path, content) in self.files.iter().filter(|(path, _)| lies_in(path, &place) && read.insert(*path)) {
                pending.extend(self.leads_in(path, content));
            }
        }
        false
    }

    fn leads_in(&self, path: &TreePath, content: &[u8]) -> Vec<String> {
        let is_index = INDEXES.contains(&path.file_name().split('.').next().unwrap_or_default());
        let has = |word: &str| memchr::memmem::find(content, word.as_bytes()).is_some();
        if !(is_index && has("../") || has("sourceRef") || has("repoURL")) {
            return Vec::new();
        }
        let (folder, mut leads) = (path.parent().unwrap_or_default(), Vec::new());
        for (document, _) in yaml::parse_json(path.as_str(), content).unwrap_or_default() {
            let upward = texts(&document).into_iter().filter_map(|text| text.get(text.find("../")?..));
            leads.extend(upward.filter(|_| is_index).filter_map(|it| Some(folder.join(it).ok()?.as_str().to_owned())));
            leads.extend(self.places_named_in(&document));
        }
        leads
    }

    /// Each `path` that goes with a source, also in a template that is written as text.
    fn places_named_in(&self, value: &Value) -> Vec<String> {
        let named: Vec<_> = match value {
            Value::String(text) if text.contains("sourceRef:") => {
                text.lines().filter_map(|line| line.trim().strip_prefix("path:")).collect()
            }
            Value::Object(fields) if fields.contains_key("sourceRef") || fields.contains_key("repoURL") => {
                let chart = value["chart"].as_str().filter(|_| value["sourceRef"]["kind"] == "GitRepository");
                value["path"].as_str().or(chart).into_iter().collect()
            }
            Value::Object(fields) => return fields.values().flat_map(|it| self.places_named_in(it)).collect(),
            Value::Array(items) => return items.iter().flat_map(|it| self.places_named_in(it)).collect(),
            _ => Vec::new(),
        };
        named.into_iter().filter_map(fixed_part).filter(|place| !self.walked.contains(place)).collect()
    }
}

fn folder_of(unit: &Unit) -> Option<String> {
    Some(unit.spec.as_ref()?.lineage(&unit.resource.id())?.path)
}

/// The folders of a path that come before anything a template fills in.
fn fixed_part(path: &str) -> Option<String> {
    let path = path.trim().trim_matches(['"', '\'']);
    let open = TEMPLATE_MARKS.iter().filter_map(|mark| path.find(mark)).min();
    let fixed = open.map_or(Some(path), |start| Some(path[..start].rsplit_once('/')?.0))?;
    Some(TreePath::parse(fixed).ok()?.as_str().to_owned())
}

/// A source's top may be any folder of the repository.
fn lies_in(path: &TreePath, place: &str) -> bool {
    let path = path.as_str();
    let mut tails = std::iter::successors(Some(path), |tail| Some(tail.split_once('/')?.1));
    tails.any(|tail| tail.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
}
