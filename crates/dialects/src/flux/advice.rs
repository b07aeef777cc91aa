//! Mistakes in a repository that can be named, with their remedy.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bowline_api::KustomizationSpec;
use bowline_kustomize::KUSTOMIZATION_FILES;
use bowline_manifest::{Answer, Diagnostic, Files, TreePath, yaml};
use bowline_plan::apply::scaled_workload;
use bowline_plan::{Desired, Held, Hold};

use super::conventions::folder;

/// For held parts of the installation whose files are still there: the line that would include them again.
pub fn missing_entries(spec: &KustomizationSpec, files: &dyn Files, holds: &[Held]) -> Vec<String> {
    let root = folder(spec.path.as_deref());
    let exists = |path: &TreePath| matches!(files.stat(path), Answer::Found(_));
    let kustomization =
        |folder: &TreePath| KUSTOMIZATION_FILES.iter().filter_map(|name| folder.join(name).ok()).find(exists);
    let Some(list) = kustomization(&root) else { return Vec::new() };

    let entry_for = |held: &Held| {
        let file = TreePath::parse(held.file.as_deref()?).ok().filter(exists)?;
        let folders = std::iter::successors(file.parent(), TreePath::parent).take_while(|folder| *folder != root);
        let outermost = folders.filter(|folder| kustomization(folder).is_some()).last();
        outermost.as_ref().unwrap_or(&file).strip_prefix(&root).map(str::to_owned)
    };
    let lifelines =
        holds.iter().filter(|held| matches!(held.hold, Hold::Installation | Hold::OwnResource | Hold::OwnSource));
    let entries: BTreeSet<_> = lifelines.filter_map(entry_for).collect();
    let is_listed =
        |entry: &String| listed_in(&list, files).iter().any(|it| root.join(it).ok() == root.join(entry).ok());
    entries
        .into_iter()
        .filter(|entry| !is_listed(entry))
        .map(|entry| format!("{list} leaves out {entry}: add the line `- {entry}` under `resources:`."))
        .collect()
}

fn listed_in(kustomization: &TreePath, files: &dyn Files) -> Vec<String> {
    let Answer::Found(content) = files.read(kustomization) else { return Vec::new() };
    let documents = yaml::parse_json(kustomization.as_str(), &content).unwrap_or_default();
    let lists = documents.iter().flat_map(|(it, _)| ["resources", "bases"].map(|field| it[field].as_array())).flatten();
    lists.flatten().filter_map(|entry| entry.as_str().map(str::to_owned)).collect()
}

/// Workloads whose replica count is set both by the manifest and by an autoscaler beside it.
pub fn replica_fights(spec: &KustomizationSpec, objects: &[Arc<Desired>]) -> Vec<Diagnostic> {
    if spec.ignore.iter().any(|rule| rule.paths.iter().any(|path| path == "/spec/replicas")) {
        return Vec::new();
    }
    let scalers: HashMap<_, _> = objects.iter().filter_map(|it| Some((scaled_workload(&it.object)?, &it.id))).collect();
    let fight = |workload: &Arc<Desired>| {
        let scaler = scalers.get(&workload.id).filter(|_| workload.object.json()["spec"]["replicas"].is_number())?;
        let message =
            format!("{} sets spec.replicas, so what {scaler} decides is reverted at each interval", workload.id);
        let hint = "remove the field, which keeps the current count, or add /spec/replicas to spec.ignore";
        Some(Diagnostic::new(message).at(workload.object.origin().cloned()).with_hint(hint))
    };
    objects.iter().filter_map(fight).collect()
}
