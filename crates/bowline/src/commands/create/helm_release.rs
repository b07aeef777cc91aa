//! `bowline create helmrelease`

use std::path::PathBuf;

use anyhow::Context as _;
use bowline_api::helm::{
    ChartHome, ChartRef, ChartStrategy, ChartTemplate, ChartTemplateSpec, CrdPolicy, HelmReleaseSpec, ValuesRef,
};
use bowline_api::{Dependency, Duration, KubeConfig, SecretKeyRef};
use bowline_helm::Values;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Draft;
use super::kustomization::{dependency, split_namespace};
use crate::kinds::HELM_RELEASES;
use crate::operands::{KindName, One, namespace_name, object_name};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The chart's name in a HelmRepository, or its path in a GitRepository or Bucket
    #[arg(long, requires = "source", required_unless_present = "chart_ref")]
    chart: Option<String>,
    /// The HelmRepository, GitRepository or Bucket that has the chart
    #[arg(long, value_name = "KIND/NAME[.NAMESPACE]", value_parser = chart_home, requires = "chart")]
    source: Option<ChartHome>,
    /// The chart's version, or a range [default: the newest]
    #[arg(long, value_name = "RANGE", requires = "chart")]
    chart_version: Option<String>,
    /// How often to look for a new version [default: the interval]
    #[arg(long, value_name = "DURATION", requires = "chart")]
    chart_interval: Option<Duration>,
    /// What makes a new chart: ChartVersion, or any new Revision of the source [default: ChartVersion]
    #[arg(long, value_name = "STRATEGY", value_parser = word::<ChartStrategy>, requires = "chart")]
    reconcile_strategy: Option<ChartStrategy>,
    /// An OCIRepository, HelmChart or ExternalArtifact that is the chart
    #[arg(long, value_name = "KIND/NAME[.NAMESPACE]", value_parser = chart_ref, conflicts_with = "chart")]
    chart_ref: Option<ChartRef>,
    /// The release's name [default: [TARGET-NAMESPACE-]NAME]
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    /// The release's namespace
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace_name)]
    target_namespace: Option<String>,
    /// The namespace of the release's records [default: the target namespace]
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace_name)]
    storage_namespace: Option<String>,
    /// Create the target namespace if it is missing
    #[arg(long)]
    create_target_namespace: bool,
    /// Values files; later ones win
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// A Secret or ConfigMap with values in its key values.yaml
    #[arg(long, value_name = "KIND/NAME", value_delimiter = ',', value_parser = values_ref)]
    values_from: Vec<ValuesRef>,
    /// What to do with the chart's CRDs: Skip, Create or CreateReplace
    #[arg(long, value_name = "POLICY", value_parser = word::<CrdPolicy>)]
    crds: Option<CrdPolicy>,
    /// A HelmRelease that must be ready first, or for which a CEL expression must hold
    #[arg(long, value_name = "[NAMESPACE/]NAME[@EXPRESSION]", value_delimiter = ',', value_parser = dependency)]
    depends_on: Vec<Dependency>,
    /// The ServiceAccount, in the HelmRelease's namespace, whose rights are used
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    service_account: Option<String>,
    /// The Secret with the kubeconfig of another cluster to install in
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    kubeconfig_secret_ref: Option<String>,
}

impl Args {
    pub(super) fn draft(&self, interval: Duration) -> anyhow::Result<Draft> {
        let template = |(chart, source_ref)| ChartTemplateSpec {
            version: self.chart_version.clone(),
            interval: self.chart_interval,
            reconcile_strategy: self.reconcile_strategy,
            chart,
            source_ref,
            ..ChartTemplateSpec::default()
        };
        let chart = self.chart.clone().zip(self.source.clone()).map(template);
        let mut spec = HelmReleaseSpec {
            chart: chart.map(|spec| ChartTemplate { metadata: None, spec }),
            chart_ref: self.chart_ref.clone(),
            interval,
            release_name: self.release_name.clone(),
            target_namespace: self.target_namespace.clone(),
            storage_namespace: self.storage_namespace.clone().or(self.target_namespace.clone()),
            values: (!self.values.is_empty()).then(|| self.merged_values()).transpose()?,
            values_from: self.values_from.clone(),
            depends_on: self.depends_on.clone(),
            service_account_name: self.service_account.clone(),
            kube_config: (self.kubeconfig_secret_ref.clone())
                .map(|name| KubeConfig { secret_ref: Some(SecretKeyRef { name, key: None }), config_map_ref: None }),
            ..HelmReleaseSpec::default()
        };
        spec.install.create_namespace = self.create_target_namespace;
        (spec.install.common.crds, spec.upgrade.common.crds) = (self.crds.map(|_| CrdPolicy::Create), self.crds);
        Draft::new(&HELM_RELEASES, &self.resource.name, &spec)
    }

    fn merged_values(&self) -> anyhow::Result<serde_json::Value> {
        let mut values = Values::default();
        for path in &self.values {
            let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            values.merge(Values::parse(&path.display().to_string(), &bytes)?);
        }
        Ok(values.to_json())
    }
}

fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
}

/// `KIND/NAME`, whose kind is one of `kinds` in any letter case.
fn of_kind(text: &str, kinds: &[&'static str]) -> Result<(&'static str, String), String> {
    let KindName { kind, name } = text.parse()?;
    let known = kinds.iter().find(|known| known.eq_ignore_ascii_case(&kind));
    Ok((known.ok_or_else(|| format!("the kind must be one of {}", kinds.join(", ")))?, name))
}

fn reference<T: DeserializeOwned>(text: &str, kinds: &[&'static str]) -> Result<T, String> {
    let (kind, name) = of_kind(text, kinds)?;
    let (name, namespace) = split_namespace(&name);
    serde_json::from_value(json!({"kind": kind, "name": name, "namespace": namespace})).map_err(|it| it.to_string())
}

fn chart_home(text: &str) -> Result<ChartHome, String> {
    reference(text, &["HelmRepository", "GitRepository", "Bucket"])
}

fn chart_ref(text: &str) -> Result<ChartRef, String> {
    reference(text, &["OCIRepository", "HelmChart", "ExternalArtifact"])
}

fn values_ref(text: &str) -> Result<ValuesRef, String> {
    let (kind, name) = of_kind(text, &["Secret", "ConfigMap"])?;
    serde_json::from_value(json!({"kind": kind, "name": name})).map_err(|error| error.to_string())
}
