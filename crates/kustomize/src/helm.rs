//! `helmCharts`. The host renders each chart; what is decided here is which chart, and with which values.

use bowline_manifest::yaml::record::{Located, records};
use bowline_manifest::yaml::{self, Node, Rules, Text};
use bowline_manifest::{Diagnostic, Inflation, RemoteChart};
use bowline_patch::{Schemas, strategic_merge};
use bytes::Bytes;

use crate::Result;
use crate::load::{ChartFiles, Content};
use crate::state::Input;
use crate::steps::Turn;

pub(crate) const GENERATOR: &str = "HelmChartInflationGenerator";
/// Marks the objects that `namespace` leaves alone, because their chart has had its say.
pub(crate) const GENERATED: &str = "internal.config.kubernetes.io/helm-generated";

records! {
    struct HelmGlobals {
        chart_home: Text = "chartHome",
        // It holds the helm program's settings, and no such program runs.
        config_home: Text = "configHome",
    }

    struct HelmChart {
        name: Text = "name",
        version: Text = "version",
        repository: Text = "repo",
        release_name: Text = "releaseName",
        namespace: Text = "namespace",
        values_file: Located = "valuesFile",
        more_values_files: Vec<Located> = "additionalValuesFiles",
        values_inline: InlineValues = "valuesInline",
        values_merge: Text = "valuesMerge",
        include_crds: bool = "includeCRDs",
        skip_hooks: bool = "skipHooks",
        skip_tests: bool = "skipTests",
        api_versions: Vec<Text> = "apiVersions",
        kube_version: Text = "kubeVersion",
        name_template: Text = "nameTemplate",
        debug: bool = "debug",
        devel: bool = "devel",
    }

    /// An entry of the deprecated `helmChartInflationGenerator`. Kustomize drops the fields that `convert` does.
    struct OldHelmChart {
        name: Text = "chartName",
        version: Text = "chartVersion",
        repository: Text = "chartRepoUrl",
        chart_home: Text = "chartHome",
        repository_name: Text = "chartRepoName",
        program: Text = "helmBin",
        helm_home: Text = "helmHome",
        values_file: Located = "values",
        values_inline: InlineValues = "valuesLocal",
        values_merge: Text = "valuesMerge",
        release_name: Text = "releaseName",
        release_namespace: Text = "releaseNamespace",
        extra_arguments: Vec<Text> = "extraArgs",
    }
}

type InlineValues = serde_json::Map<String, serde_json::Value>;

impl OldHelmChart {
    pub(crate) fn convert(self) -> HelmChart {
        let Self { at, name, version, repository, values_file, values_inline, values_merge, release_name, .. } = self;
        let rest = HelmChart::default();
        HelmChart { at, name, version, repository, values_file, values_inline, values_merge, release_name, ..rest }
    }
}

fn given(text: &Text) -> Option<String> {
    (!text.is_empty()).then(|| text.to_string())
}

impl Turn<'_, '_> {
    /// `namespace` serves if the chart has none of its own.
    pub(crate) fn inflate(
        &mut self,
        chart: &HelmChart,
        globals: &HelmGlobals,
        namespace: Option<String>,
        origin: Option<String>,
    ) -> Result<()> {
        let Some(defaults) = &self.build.options.helm else {
            return Err(Diagnostic::new("helmCharts and HelmChartInflationGenerator need --enable-helm")
                .with_hint("in a cluster, use a HelmRelease: as under Flux, a Kustomization cannot inflate charts"));
        };
        let place = self.find_chart(chart, globals)?;
        let mut values = vec![self.first_values(chart, &place)?];
        for file in &chart.more_values_files {
            values.push(self.scope.read(self.build, file)?);
        }
        let request = Inflation {
            files: place.files(self.build),
            directory: place.directory.clone(),
            release_name: given(&chart.release_name),
            name_template: given(&chart.name_template),
            namespace: given(&chart.namespace).or(namespace),
            values: values.into_iter().map(|content| (content.file.to_string(), content.bytes)).collect(),
            kube_version: given(&chart.kube_version).or_else(|| defaults.kube_version.clone()),
            api_versions: match &chart.api_versions[..] {
                [] => defaults.api_versions.clone(),
                own => own.iter().map(Text::to_string).collect(),
            },
            include_crds: chart.include_crds,
            skip_hooks: chart.skip_hooks,
            skip_tests: chart.skip_tests,
        };
        let failed = |cause| Diagnostic::new(format!("cannot render the chart {}: {cause}", chart.name));
        let text = self.build.host.inflate(&request).optional().map_err(failed)?;
        let text = Bytes::from(text.ok_or_else(|| failed("it does not exist".into()))?);
        self.build.budget.add_input(Input::of(&text))?;
        for mut resource in Content::file(format!("the output of {}", place.label).into(), text).objects(self.build)? {
            resource.annotate(GENERATED, Node::string("true"));
            self.absorb(resource, "", origin.clone())?;
        }
        Ok(())
    }

    /// A chart that is in the chart home is used whatever its version. Nothing is written there.
    fn find_chart(&mut self, chart: &HelmChart, globals: &HelmGlobals) -> Result<ChartFiles> {
        let HelmChart { name, version, repository, .. } = chart;
        if name.is_empty() {
            return Err(Diagnostic::new("a chart has no name"));
        }
        let home = if globals.chart_home.is_empty() { "charts" } else { &globals.chart_home };
        let path = match version.is_empty() || repository.is_empty() {
            true => format!("{home}/{name}"),
            false => format!("{home}/{name}-{version}/{name}"),
        };
        let remote = given(repository).map(|repository| RemoteChart {
            repository,
            name: name.to_string(),
            version: if version.is_empty() && chart.devel { ">0.0.0-0".into() } else { version.to_string() },
        });
        self.scope.chart(self.build, &path, remote.as_ref())
    }

    /// The values file, by default the chart's own, with `valuesInline` merged in as a patch would be.
    fn first_values(&mut self, chart: &HelmChart, place: &ChartFiles) -> Result<Content> {
        let mode = chart.values_merge.as_str();
        if !matches!(mode, "" | "override" | "merge" | "replace") {
            return Err(Diagnostic::new(format!("valuesMerge is {mode:?}, not override, merge or replace")));
        }
        let mut merged = Node::from_json(&chart.values_inline.clone().into());
        if merged.is_empty() || mode != "replace" {
            let file = match chart.values_file.text.as_str() {
                "" => self.scope.default_values(self.build, place)?,
                _ => self.scope.read(self.build, &chart.values_file)?,
            };
            if merged.is_empty() {
                return Ok(file);
            }
            let written = file.documents(Rules::V3)?.into_iter().next().unwrap_or_else(|| Node::mapping(Vec::new()));
            let (target, patch) = if mode == "merge" { (merged, written) } else { (written, merged) };
            let result = strategic_merge(target, &patch, &Schemas::default());
            merged = result.map_err(|error| file.error(0, error.to_string()))?.unwrap_or_else(Node::null);
        }
        let json = merged.to_json().map_err(|error| Diagnostic::new(format!("in the chart's values: {error}")))?;
        Ok(Content::file("valuesInline".into(), yaml::to_string(&json).into()))
    }
}
