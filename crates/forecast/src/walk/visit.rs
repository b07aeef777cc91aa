//! One unit, from its resource to its objects or to the reason why they are not known.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_api::{HelmChartSpec, Spec as _};
use bowline_dialects::{app, flux, helm};
use bowline_manifest::{Diagnostic, Digest, Object, TreePath};
use bowline_plan::registry::Sightings;
use serde_json::json;

use super::host::OfflineHost;
use super::memo::Memo;
use super::root::is_folder;
use super::sources::fails;
use super::supply::{Supplied, Supply};
use super::world::{Placement, View};
use super::{Visit, Walk, render};
use crate::survey::{Evidence, Spec};
use crate::texts::texts;
use crate::{Broken, Gap, Problem, Rendering, Unit, Unknown, placeholder};

impl Walk<'_> {
    pub(super) fn unvisited(&self, placement: &Placement, problem: Problem) -> Unit {
        let Placement { id, resource, parent } = placement;
        Unit {
            id: id.clone(),
            resource: resource.object.clone(),
            declared_at: None,
            parent: parent.clone(),
            source: None,
            depends_on: Vec::new(),
            cluster: cluster_of(&resource.object),
            outcome: Err(problem),
            gaps: Vec::new(),
            spec: None,
            supply: None,
            revision: self.revision.clone(),
            files_read: Arc::default(),
            secrets: Arc::default(),
            evidence: None,
            standing: self.earlier.and_then(|earlier| earlier.units.get(id)?.in_force().cloned()),
        }
    }
}

/// The kubeconfig Secret, as `NAMESPACE/NAME`, unless the unit deploys to the controller's own cluster.
pub fn cluster_of(resource: &Object) -> Option<String> {
    let places = ["/kubeConfig/secretRef/name", "/kubeConfig/configMapRef/name", "/cluster/kubeconfigSecretRef/name"];
    let name = places.into_iter().find_map(|place| resource.json()["spec"].pointer(place)?.as_str())?;
    Some(format!("{}/{name}", resource.namespace()))
}

impl Visit<'_> {
    pub(super) fn unit(&self, placement: &Placement) -> Unit {
        let mut unit = self.walk.unvisited(placement, Unknown::Unsettled.into());
        let mut memo = None;
        unit.outcome = self.prepare(&mut unit).and_then(|(spec, supply)| {
            let done = memo.insert(self.recall_or_render(&unit, &spec, &supply));
            self.view.note(done.asked.iter().cloned());
            (unit.files_read, unit.secrets) = (done.files_read.clone(), done.secrets.clone());
            let rendering = done.outcome.clone()?;
            unit.gaps = BTreeSet::from_iter(rendering.gaps.iter().chain(&supply.gaps).cloned()).into_iter().collect();
            Ok(rendering)
        });
        unit.evidence = unit.outcome.is_err().then(|| self.evidence(&unit, memo.as_deref()));
        unit
    }

    fn prepare(&self, unit: &mut Unit) -> Result<(Arc<Spec>, Arc<Supply>), Problem> {
        let spec = Spec::read(&unit.resource).map_err(|refusal| match placeholder::is_in_text(&refusal.message) {
            true => Problem::from(Unknown::Input(Diagnostic::new(refusal.message))),
            false => Broken::Refused(refusal.message).into(),
        })?;
        let spec = unit.spec.insert(Arc::new(spec)).clone();
        unit.depends_on = spec.dependencies(&unit.resource);
        unit.source = spec.lineage(&unit.resource.id()).map(|lineage| lineage.source);
        let supply = self.supply(unit, &spec)?;
        Ok((spec, unit.supply.insert(supply).clone()))
    }

    fn supply(&self, unit: &Unit, spec: &Spec) -> Supplied {
        let namespace = unit.resource.namespace();
        match (spec, &unit.source) {
            _ if is_folder(&unit.id) => self.without_ignored(&unit.id, &self.folder(&self.walk.home.top), None),
            (Spec::Release(settings), _) if let Some(template) = helm::helm_chart(settings) => {
                let id = &settings.source;
                let chart = self.chart(id, &HelmChartSpec::decode(&template).map_err(|error| fails(id, error))?, 0)?;
                self.walk.supplies.lock().insert(id.clone(), chart.clone());
                Ok(chart)
            }
            (Spec::App(settings), _) => {
                self.feeds(namespace, &app::subscription(&settings.spec).map(|it| it.feeds).unwrap_or_default())
            }
            (Spec::Project(settings), _) if let Some(feed) = settings.source.feed() => {
                self.feeds(namespace, std::slice::from_ref(feed))
            }
            (_, Some(source)) => self.source(source, 0),
            (_, None) => Err(Broken::Refused("it names no source".into()).into()),
        }
    }

    fn recall_or_render(&self, unit: &Unit, spec: &Spec, supply: &Supply) -> Arc<Memo> {
        let (memos, key) = (&self.walk.walker.memos, render_key(unit, spec, supply));
        if let Some(memo) = memos.recall(key, &supply.tree, self.view.world, self.walk.revision) {
            return memo;
        }
        let visit = Visit { walk: self.walk, view: View::new(self.view.world, self.view.outside) };
        let mut host = OfflineHost::new(visit, &supply.tree);
        host.is_at_home = unit.cluster.is_none();
        render::prepare(&mut host, unit, spec);
        let outcome = render::render(&host, unit, spec, supply).map(|rendered| match rendered {
            render::Rendered::AsBefore(rendering) => rendering,
            render::Rendered::Anew(mut rendering) => {
                rendering.gaps = host.log.borrow().gaps.clone();
                if unit.standing.is_some()
                    && (rendering.gaps.contains(&Gap::Volatile) || render::hides_volatility(spec))
                    && let Ok(render::Rendered::Anew(again)) = render::render(&host, unit, spec, supply)
                {
                    note_volatile_fields(&mut rendering, &again);
                }
                Arc::new(*rendering)
            }
        });
        memos.keep(key, Memo::new(outcome, host.visit.view.into_asked(), host.log.into_inner()))
    }

    /// A failed render has not read all that it would have, so its whole folder counts. Without its source, a folder
    /// of that name in the repository may be the one.
    fn evidence(&self, unit: &Unit, memo: Option<&Memo>) -> Evidence {
        let folder =
            unit.spec.as_ref().and_then(|spec| spec.lineage(&unit.resource.id())).map(|it| it.path).unwrap_or_default();
        let (below, within) = (format!("{folder}/"), format!("/{folder}/"));
        let is_suspect = |path: &TreePath| match &unit.supply {
            // A chart's version may follow commits that change nothing in it.
            Some(supply) if supply.archive.is_some() => path.as_str() != "Chart.yaml",
            Some(_) => folder.is_empty() || path.as_str().starts_with(&below) || unit.files_read.contains(path),
            None => !folder.is_empty() && (path.as_str().starts_with(&below) || path.as_str().contains(&within)),
        };
        let tree = unit.files().unwrap_or(self.walk.revision.files());
        let files: Vec<_> = tree.iter().filter(|(path, _)| is_suspect(path)).collect();
        let spec = flux::render_inputs(&unit.resource);
        let placement = &unit.resource.json()["spec"]["deploy"];
        let cause = unit.outcome.as_ref().err().filter(|_| memo.is_none()).map(ToString::to_string);
        let referenced = render::references(unit).filter_map(|id| Some(self.view.object(&id)?.digest));
        let inputs = (files.iter().map(|(path, content)| Digest::of_parts([path.as_str().as_bytes(), content])))
            .chain(memo.into_iter().flat_map(Memo::inputs))
            .chain(referenced)
            .chain([Digest::of_json(&json!([spec, placement, cause]))]);
        let inputs = Digest::of_parts(inputs);
        if !matches!(unit.outcome, Err(Problem::Broken(_))) {
            return Evidence { inputs, sightings: Sightings::default() };
        }
        // Values and inline files may hold manifests.
        let sightings = Sightings::in_files(
            files.iter().map(|(_, content)| &content[..]).chain(texts(&spec).into_iter().map(str::as_bytes)),
        );
        Evidence { inputs, sightings }
    }
}

/// Stands for all that a render depends on besides what it reads.
fn render_key(unit: &Unit, spec: &Spec, supply: &Supply) -> Digest {
    let resource = &unit.resource;
    Digest::of_json(&match spec {
        // Its name and its source play no part, so a renamed one is not rendered again.
        Spec::Kustomization(spec, _) => {
            let mut inputs = flux::render_inputs(resource);
            (inputs["sourceRef"], inputs["path"]) = (json!(null), flux::lineage("", spec).path.into());
            json!([resource.namespace(), inputs])
        }
        Spec::Release(_) => {
            let revision = supply.revision.as_ref().filter(|it| supply.archive.is_some() || it.contains(':'));
            json!([resource.json(), revision, supply.archive.as_ref().map(Digest::of)])
        }
        Spec::App(_) | Spec::Project(_) => json!([resource.json()]),
    })
}

fn note_volatile_fields(rendering: &mut Rendering, again: &Rendering) {
    for desired in &rendering.objects {
        if let Some(other) = again.objects.iter().find(|it| it.id == desired.id && it.digest != desired.digest) {
            let paths = crate::compare::changed_paths(&desired.object, &other.object);
            rendering.volatile.extend(paths.into_iter().map(|path| (desired.id.clone(), path)));
            rendering.gaps.insert(Gap::Volatile);
        }
    }
}
