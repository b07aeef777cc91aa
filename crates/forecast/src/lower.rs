//! A unit's render as the graphs that the controller would make of it.

use std::collections::HashMap;
use std::time::Duration;

use bowline_api::Finalization;
use bowline_dialects::{app, flux, helm, kapp, kluctl, kluctl_deployment};
use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::{Disposal, Graph, Ledger, Target};
use jiff::Timestamp;

use crate::Unit;
use crate::survey::{Product, Spec};

/// Answers for the few objects whose state decides what a graph is.
pub type LiveObjects<'a> = &'a dyn Fn(&ObjectId) -> Option<Object>;

impl Unit {
    /// What the unit wants, for its ledger to claim.
    pub fn claims(&self, ledger: &Ledger, live: LiveObjects<'_>) -> Result<Graph, Diagnostic> {
        let rendering = self.deployed().ok_or_else(|| Diagnostic::new(format!("{} cannot be rendered", self.id)))?;
        match (self.spec.as_deref(), &rendering.product) {
            (Some(Spec::Kustomization(spec, settings)), _) => {
                Ok(flux::lower(spec, settings, &rendering.objects, ledger, |_| true))
            }
            (Some(Spec::Release(settings)), Product::Release(contents)) => {
                Ok(helm::Lowering { settings, ledger, is_watched: &|_| true }.claims(Some(contents), &[]))
            }
            (Some(Spec::App(settings)), Product::App(placed)) => lower_app(settings, placed, ledger, live),
            (Some(Spec::Project(settings)), Product::Project(deployment)) => {
                Ok(lower_project(settings, deployment, ledger, live, |lowering| lowering.claims()))
            }
            _ => Err(Diagnostic::new(format!("{} has no spec to deploy by", self.id))),
        }
    }

    /// What a deploy does once the ledger has `claims`. A release's record is a stand-in, so it is only for previews.
    pub fn graph(&self, claims: Graph, ledger: &Ledger, live: LiveObjects<'_>) -> Graph {
        match (self.spec.as_deref(), self.deployed().map(|rendering| &rendering.product)) {
            (Some(Spec::Release(settings)), Some(Product::Release(contents))) => {
                let namespace = &settings.release.namespace;
                let is_there =
                    *namespace == self.id.namespace || namespace == "default" || namespace.starts_with("kube-");
                helm::Lowering { settings, ledger, is_watched: &|_| true }.change(helm::Change {
                    operation: if ledger.entries.is_empty() {
                        helm::Operation::Install
                    } else {
                        helm::Operation::Upgrade
                    },
                    contents,
                    record: self.resource.clone(),
                    former: None,
                    creates_namespace: settings.spec.install.create_namespace && ledger.entries.is_empty() && !is_there,
                    existing: Vec::new(),
                    is_client_side: false,
                })
            }
            (Some(Spec::Project(settings)), Some(Product::Project(deployment))) => {
                lower_project(settings, deployment, ledger, live, |lowering| lowering.graph())
            }
            _ => claims,
        }
    }

    /// What deleting the resource does to its objects.
    pub(crate) fn disposal(&self) -> Disposal {
        let deletes = match self.spec.as_deref() {
            Some(Spec::Kustomization(spec, _)) => spec.finalization() != Finalization::Orphan,
            Some(Spec::Release(settings)) => !settings.spec.suspend,
            Some(Spec::App(settings)) => {
                !settings.spec.noop_delete && app::deletion_options(&settings.spec).is_ok_and(|it| !it.diff.run)
            }
            Some(Spec::Project(settings)) => return kluctl_deployment::disposal(Some(settings)),
            None => false,
        };
        if deletes { Disposal::Delete } else { Disposal::Orphan }
    }

    /// The graph for a ledger that has been retired.
    pub(crate) fn removal(&self, ledger: &Ledger, live: LiveObjects<'_>) -> Graph {
        let disposal = self.disposal();
        match self.spec.as_deref() {
            Some(Spec::Kustomization(spec, _)) => flux::lower_removal(ledger, spec.finalization(), Duration::ZERO),
            Some(Spec::Release(_)) => helm::lower_leftovers(ledger, Duration::ZERO),
            Some(Spec::App(settings)) => {
                let setting = kapp::Setting {
                    app: &app::kapp_app(&self.id, &settings.spec, None),
                    options: &app::deletion_options(&settings.spec).unwrap_or_default(),
                    ledger,
                    records: &kapp::Records::default(),
                    live: &read(&kapp::removal_reads(ledger), live),
                    now: Timestamp::UNIX_EPOCH,
                };
                kapp::lower_removal(setting, disposal, &[], &[]).graph
            }
            Some(Spec::Project(_)) | None => kluctl::lower_removal(ledger, |_| disposal, None),
        }
    }
}

fn read(targets: &[Target], live: LiveObjects<'_>) -> HashMap<ObjectId, Object> {
    targets.iter().filter_map(|target| Some((target.id.clone(), live(&target.id)?))).collect()
}

/// The time is fixed, so that no nonce or renewal shows as a change.
pub(crate) fn lower_app(
    settings: &app::Settings,
    placed: &kapp::Placed,
    ledger: &Ledger,
    live: LiveObjects<'_>,
) -> Result<Graph, Diagnostic> {
    let setting = kapp::Setting {
        app: &app::kapp_app(&ledger.unit, &settings.spec, None),
        options: &settings.options,
        ledger,
        records: &kapp::Records::default(),
        live: &read(&placed.reads(ledger), live),
        now: Timestamp::UNIX_EPOCH,
    };
    Ok(kapp::lower(placed, setting, Timestamp::UNIX_EPOCH, |_| true)?.graph)
}

fn lower_project(
    settings: &kluctl_deployment::Settings,
    deployment: &kluctl::Deployment,
    ledger: &Ledger,
    live: LiveObjects<'_>,
    lower: impl FnOnce(&kluctl::Lowering<'_>) -> Graph,
) -> Graph {
    let (command, options) = (kluctl::Command::Deploy(settings.pruning()), &settings.deploy_options());
    let mut lowering =
        kluctl::Lowering { deployment, command, options, ledger, is_watched: &|_| true, live: HashMap::new() };
    lowering.live = read(&lowering.to_read(), live);
    lower(&lowering)
}
