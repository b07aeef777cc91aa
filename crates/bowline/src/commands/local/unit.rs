//! Pointing a unit at local folders.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use bowline_api::helm::HelmReleaseSpec;
use bowline_api::{GIT_REPOSITORY, KustomizationSpec, SERVED_KINDS, Spec};
use bowline_dialects::flux;
use bowline_manifest::{Object, ObjectId, Tree, TreePath};
use serde_json::{Value, json};

use super::KustomizationArgs;
use super::files::Folder;

/// The source that `--path` makes for a chart.
const LOCAL_CHART: &str = "local-chart";

/// A unit as the command line has it.
pub(crate) struct Local {
    pub(crate) resource: Object,
    /// The sources, ConfigMaps and Secrets that came with it.
    pub(crate) companions: Vec<Object>,
    pub(crate) files: BTreeMap<ObjectId, Tree>,
    /// `--path` has replaced the chart.
    pub(crate) has_local_chart: bool,
}

impl Local {
    pub(super) fn take_folder<'a>(
        &mut self,
        args: &KustomizationArgs,
        mapped: impl Fn(&ObjectId) -> Option<&'a Path>,
    ) -> Result<()> {
        let spec =
            KustomizationSpec::decode(&self.resource).with_context(|| format!("cannot use {}", self.resource.id()))?;
        let lineage = flux::lineage(self.resource.namespace(), &spec);
        let folder = Folder::find(&args.path, &lineage.path, mapped(&lineage.source))?;
        self.files.insert(lineage.source, folder.read_without(&args.ignore_paths)?);
        if folder.inner.as_str() != lineage.path {
            self.edit(|spec| spec["path"] = folder.inner.as_str().into())?;
        }
        Ok(())
    }

    /// A chart from a source's files keeps its place there, since its values files are named from the top.
    pub(super) fn take_chart<'a>(
        &mut self,
        chart: &Path,
        mapped: impl Fn(&ObjectId) -> Option<&'a Path>,
    ) -> Result<()> {
        let id = self.resource.id();
        let spec = HelmReleaseSpec::decode(&self.resource).with_context(|| format!("cannot use {id}"))?;
        let template = &self.resource.json()["spec"]["chart"]["spec"];
        let namespace = spec.chart_source(&id).filter(|_| template.is_object()).map_or(id.namespace, |it| it.namespace);
        let own =
            SERVED_KINDS.iter().find(|it| template["sourceRef"]["kind"] == it.kind && it.kind != "HelmRepository");
        let folder = match own.zip(template["sourceRef"]["name"].as_str()) {
            Some((kind, name)) => {
                let place = TreePath::parse(template["chart"].as_str().unwrap_or_default()).unwrap_or_default();
                Folder::find(chart, place.as_str(), mapped(&kind.id(&namespace, name)))?
            }
            None => Folder::find(chart, "", None)?,
        };
        self.files.insert(GIT_REPOSITORY.id(&namespace, LOCAL_CHART), folder.read_without(&[])?);
        self.has_local_chart = true;
        self.edit(|spec| {
            let source = json!({"kind": GIT_REPOSITORY.kind, "name": LOCAL_CHART, "namespace": namespace});
            let template = &mut spec["chart"]["spec"];
            (template["chart"], template["sourceRef"]) = (format!("./{}", folder.inner.as_str()).into(), source);
            template.as_object_mut().map(|fields| [fields.remove("version"), fields.remove("verify")]);
            spec.as_object_mut().map(|fields| fields.remove("chartRef"));
        })
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Value)) -> Result<()> {
        let mut json = self.resource.json().clone();
        edit(&mut json["spec"]);
        self.resource = Object::new(json)?;
        Ok(())
    }
}
