//! A root whose folder has the controller's manifests, and whose kustomization does not list them.

use std::collections::BTreeMap;

use bowline_api::{KUSTOMIZATION, ServedKind};
use bowline_dialects::kapp;
use bowline_manifest::{Files as _, Object, TreePath};
use bowline_plan::Installation;

use super::{Finding, Linter, Rule, finding};
use crate::{Location, Unit};

/// As `bootstrap` names them, in Flux too.
const BOOTSTRAP_FILES: [&str; 2] = ["gotk-components.yaml", "gotk-sync.yaml"];

impl Linter<'_> {
    pub(super) fn omitted_installation(&self) -> Vec<Finding> {
        let Some(root) = self.survey.root.as_ref().and_then(|id| self.survey.units.get(id)) else { return Vec::new() };
        let lineage = root.spec.as_ref().and_then(|spec| spec.lineage(&root.resource.id()));
        let folder = lineage.and_then(|it| TreePath::parse(&it.path).ok()).filter(|_| root.outcome.is_ok());
        let (Some(folder), Some(tree)) = (folder, root.files()) else { return Vec::new() };
        let is_unread = |path: &TreePath| self.survey.units.values().all(|unit| !unit.files_read.contains(path));
        let mut by_index = BTreeMap::<_, Vec<_>>::new();
        for (path, content) in tree.iter().filter(|(path, _)| path.strip_prefix(&folder).is_some() && is_unread(path)) {
            let is_manifest = path.as_str().ends_with(".yaml") || path.as_str().ends_with(".yml");
            let objects = || kapp::read(path.as_str(), content).unwrap_or_default();
            if BOOTSTRAP_FILES.contains(&path.file_name())
                || (is_manifest && objects().iter().any(|it| self.is_vital(it, &folder)))
            {
                by_index
                    .entry(index_above(root, path))
                    .or_default()
                    .push(root.locate(&bowline_manifest::Position::whole_file(path.as_str())).file);
            }
        }
        let found = |(index, files): (Option<Location>, Vec<String>)| {
            let texts = [
                &format!("the root does not build {}", files.join(" and ")),
                "changes to these files are never applied, and the controller is asked to prune itself: Flux does, and \
                 Bowline holds the deletions",
                "add them, or their folder, to resources",
            ];
            finding(Rule::OmittedInstallation, &root.id, index, texts)
        };
        by_index.into_iter().map(found).collect()
    }

    /// The controller's workload, or the Kustomization that builds the root, unless another file brings it.
    fn is_vital(&self, object: &Object, folder: &TreePath) -> bool {
        let id = object.id();
        let path = object.json()["spec"]["path"].as_str().and_then(|path| TreePath::parse(path).ok());
        let is_root = ServedKind::of(&id) == Some(&KUSTOMIZATION) && path.as_ref() == Some(folder);
        let is_controller =
            id.is("apps", "Deployment") && Installation::new(&self.survey.namespace, "", []).includes(object);
        (is_root || is_controller)
            && !self.survey.units.values().flat_map(Unit::objects).any(|desired| desired.id == id)
    }
}

/// The `resources` of the nearest kustomization that the root does read.
fn index_above(root: &Unit, file: &TreePath) -> Option<Location> {
    let folders = std::iter::successors(file.parent(), TreePath::parent);
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    let mut indexes = folders.flat_map(|folder| names.into_iter().filter_map(move |name| folder.join(name).ok()));
    let index = indexes.find(|index| root.files_read.contains(index)).unwrap_or_else(|| file.clone());
    let content = root.files()?.read(&index).optional().ok()??;
    let line = String::from_utf8_lossy(&content)
        .lines()
        .zip(1..)
        .find(|(line, _)| line.starts_with("resources"))
        .map(|it| it.1);
    Some(root.locate(&bowline_manifest::Position::new(index.as_str(), line.unwrap_or(1))))
}
