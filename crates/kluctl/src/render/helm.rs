//! Rendering the release of a `helm-chart.yaml` to a file beside it.

use bowline_helm::{Chart, HookEvent, Manifest, Values};
use bowline_kustomize::RootKustomization;
use bowline_manifest::{Diagnostic, EntryKind, Files, Position, TreePath, yaml};

use super::Renderer;
use super::overlay::{Layer, Overlay};
use super::tree::Planned;
use crate::chart::{ChartConfig, PULLED_CHARTS};
use crate::jinja::{LineMap, Output};
use crate::source::{Source, found, join};
use crate::{ChartSource, Result, marks};

const DEFAULT_OUTPUT: &str = "helm-rendered.yaml";

impl Renderer<'_> {
    pub(super) fn render_release(&self, planned: &Planned, file: &TreePath, layer: &mut Layer) -> Result<()> {
        let overlay = Overlay { host: self.host, source: &planned.scope.source, layers: vec![layer] };
        let content = found(overlay.read(file), "cannot read the chart's configuration")?;
        let config = ChartConfig::read(file.as_str(), &content).map_err(|error| overlay.locate(error))?;
        let at = overlay.origin(config.at.clone().unwrap_or_else(|| Position::whole_file(file.as_str())));
        let directory = file.parent().unwrap_or_default();
        let rendered = self.release(planned, &config, &directory, &overlay);
        let (path, output) = rendered.map_err(|error| match error.position {
            Some(_) => Diagnostic { message: format!("in the release at {at}: {}", error.message), ..error },
            None => error.at(at),
        })?;
        layer.insert(&path, output);
        Ok(())
    }

    fn release(
        &self,
        planned: &Planned,
        config: &ChartConfig,
        directory: &TreePath,
        overlay: &Overlay<'_>,
    ) -> Result<(TreePath, Output)> {
        let name = config.output.as_deref().unwrap_or(DEFAULT_OUTPUT);
        let kustomization = RootKustomization::read(overlay, directory).map_err(|error| overlay.locate(error))?;
        let is_listed = |root: RootKustomization| {
            let resources = root.get("resources");
            let mut listed = resources.as_array().into_iter().flatten().filter_map(|entry| entry.as_str());
            listed.any(|entry| join(directory, entry) == join(directory, name))
        };
        if !kustomization.is_none_or(is_listed) {
            let error = Diagnostic::new("the kustomization beside it does not include the rendered chart");
            return Err(error.with_hint(format!("add {name} to its resources")));
        }
        let mut options = bowline_helm::Options {
            release_name: config.release_name.clone(),
            capabilities: self.options.capabilities.clone(),
            ..Default::default()
        };
        options.namespace = config.namespace.clone().unwrap_or(options.namespace);
        if let Some(file) = overlay.source.find_yaml(self.host, directory, "helm-values")? {
            let content = found(overlay.read(&file), "cannot read the values")?;
            options.values = Values::parse(file.as_str(), &content).map_err(|error| overlay.locate(error))?;
        }
        let rendered = bowline_helm::render(self.host, &self.chart(planned, config, directory)?, &options)?;
        if !planned.is_hidden {
            self.result.borrow_mut().is_volatile |= rendered.is_volatile;
            self.warn(rendered.warnings.clone());
        }
        let path = join(directory, name)?;
        let output = listing(&rendered, config, overlay.source.label(&path))?;
        Ok((path, output))
    }

    fn chart(&self, planned: &Planned, config: &ChartConfig, directory: &TreePath) -> Result<Chart> {
        let source = &planned.scope.source;
        let chart = match config.source()? {
            None => {
                return Chart::load(
                    source.files(self.host),
                    &source.directory(self.host, join(directory, &config.path)?)?,
                );
            }
            Some(chart) if config.skip_pre_pull => return Chart::load(&chart.fetch(self.host)?, &TreePath::root()),
            Some(chart) => chart,
        };
        let hint = "run bowline kluctl helm-pull and commit the result, or set skipPrePull";
        let store = self.chart_store(source, planned.directory.as_ref().unwrap_or(directory))?;
        let pulled = chart.pulled_directory(&store)?;
        if source.find_yaml(self.host, &pulled, "Chart")?.is_none() {
            let message = format!("the chart has not been pre-pulled to {}", source.label(&pulled));
            return Err(Diagnostic::new(message).with_hint(hint));
        }
        let loaded = Chart::load(source.files(self.host), &pulled)?;
        let version = &loaded.metadata().version;
        if matches!(&chart, ChartSource::Repository(wanted) if wanted.version != *version) {
            let message =
                format!("{} holds version {version} of the chart, not {}", source.label(&pulled), config.version);
            return Err(Diagnostic::new(message).with_hint(hint));
        }
        Ok(loaded)
    }

    /// The nearest `.helm-charts` from an item's directory upwards.
    fn chart_store(&self, source: &Source, item: &TreePath) -> Result<TreePath> {
        for directory in std::iter::successors(Some(item.clone()), TreePath::parent) {
            let store = join(&directory, PULLED_CHARTS)?;
            if source.kind(self.host, &store)? == Some(EntryKind::Directory) {
                return Ok(store);
            }
        }
        join(&TreePath::root(), PULLED_CHARTS)
    }
}

/// CRDs, manifests, and then the hooks that are not tests. Each object is traced to its template.
fn listing(rendered: &bowline_helm::Rendered, config: &ChartConfig, name: String) -> Result<Output> {
    let definitions = rendered.crds.iter().filter(|_| !config.skip_crds).map(|crd| {
        Ok(Manifest {
            source: crd.source.clone(),
            text: yaml::decode(&crd.source, &crd.data)?.into(),
            ..Manifest::default()
        })
    });
    let definitions: Vec<_> = definitions.collect::<Result<_>>()?;
    let hooks = rendered.hooks.iter().filter(|hook| !hook.events.contains(&HookEvent::Test)).map(|hook| &hook.manifest);
    let (mut text, mut lines, mut line) = (String::new(), LineMap::unchanged(name.into()), 1);
    for manifest in definitions.iter().chain(&rendered.manifests).chain(hooks) {
        for mut object in manifest.objects()? {
            config.namespace.iter().for_each(|namespace| object.set_annotation(marks::HELM_NAMESPACE, namespace));
            let document = format!("---\n{}", yaml::to_string(object.json()));
            lines.push(line, Position::whole_file(manifest.source.as_str()), false);
            line += document.matches('\n').count() as u32;
            text += &document;
        }
    }
    Ok(Output { content: text.into(), lines })
}
