//! Namespace settings that do not do what they say.

use std::collections::BTreeSet;

use bowline_plan::Sample;

use super::{Finding, Linter, Rule, finding};
use crate::Unit;

const ELSEWHERE: &str = "the objects are not deployed where the setting says";

impl Linter<'_> {
    pub(super) fn namespace_surprises(&self, unit: &Unit) -> Vec<Finding> {
        let by_kustomization =
            unit.outcome.iter().flat_map(|it| &it.ignored_namespaces).map(|(position, [setting, own])| {
                let problem = format!(
                    "overrideNamespace is {setting}, and the kustomization of this item sets the namespace {own}"
                );
                let texts = [&problem, ELSEWHERE, "remove namespace from the kustomization, or the setting"];
                finding(Rule::IgnoredNamespace, &unit.id, self.mendable(Some(unit), Some(unit.locate(position))), texts)
            });
        by_kustomization.chain(self.ignored_default(unit)).chain(self.renamed_namespaces(unit)).collect()
    }

    /// A chart may well keep a Role or a Service in another namespace, so it counts only if no workload obeys.
    fn ignored_default(&self, unit: &Unit) -> Option<Finding> {
        let field = match unit.id.kind.as_str() {
            "HelmRelease" => "targetNamespace",
            "App" if unit.target_namespace().is_none() => "defaultNamespace",
            _ => return None,
        };
        let setting = unit.resource.json()["spec"][field].as_str().filter(|it| !it.is_empty())?;
        let namespaced = || unit.objects().iter().map(|desired| &desired.id).filter(|id| !id.namespace.is_empty());
        let has_workloads = namespaced().any(|id| id.group == "apps");
        let used: BTreeSet<_> =
            namespaced().filter(|id| !has_workloads || id.group == "apps").map(|id| &*id.namespace).collect();
        let others = Sample::of(&used).non_empty().filter(|_| !used.contains(setting))?;
        let problem = format!("spec.{field} of {} is {setting}, and its manifests name {others} themselves", unit.id);
        let fix = match field {
            "targetNamespace" => "set the chart's own namespace value, or remove the setting",
            _ => "remove the namespaces from the manifests, or use intoNs",
        };
        Some(finding(
            Rule::IgnoredNamespace,
            &unit.id,
            self.field_of(unit, &["spec", field]),
            [&problem, ELSEWHERE, fix],
        ))
    }

    /// Kustomize gives a Namespace object the target namespace as its name.
    fn renamed_namespaces(&self, unit: &Unit) -> impl Iterator<Item = Finding> {
        let target = unit.target_namespace().filter(|_| unit.id.kind == "Kustomization").map(|(_, name)| name);
        let renamed = unit.objects().iter().filter(move |it| it.id.is("", "Namespace") && Some(&*it.id.name) == target);
        renamed.filter_map(|namespace| {
            let written = unit.written_name(&namespace.object).filter(|name| *name != namespace.id.name)?;
            let is_stand_in = written.contains('$')
                || written == "_"
                || written.contains("not-used")
                || written.contains("placeholder");
            let texts = [
                &format!(
                    "spec.targetNamespace of {} renames the Namespace {written} to {}",
                    unit.id, namespace.id.name
                ),
                &*format!(
                    "{written} is not created, and the unit owns {}, so it is asked to prune that one day",
                    namespace.id.name
                ),
                "declare the Namespace in a unit without targetNamespace, or under the name that it gets",
            ];
            let place = self.field_in(unit, &namespace.object, &["metadata", "name"]);
            (!is_stand_in).then(|| finding(Rule::RewrittenNamespace, &unit.id, place, texts))
        })
    }
}
