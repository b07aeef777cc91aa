//! `bowline create source chart`

use anyhow::ensure;
use bowline_api::{ChartSourceKind, ChartSourceRef, ChartVerification, Duration, HelmChartSpec, ReconcileStrategy};
use clap::builder::NonEmptyStringValueParser;

use super::Draft;
use super::source_oci::Verification;
use crate::flags::Misuse;
use crate::kinds::HELM_CHARTS;
use crate::operands::{KindName, One};
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The HelmRepository, GitRepository or Bucket that has the chart
    #[arg(long, value_name = "KIND/NAME", value_parser = source)]
    source: ChartSourceRef,
    /// The chart's name in a HelmRepository, or its path in another source
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    chart: String,
    /// A version or a range of versions, for a HelmRepository [default: the highest]
    #[arg(long, value_name = "RANGE", value_parser = NonEmptyStringValueParser::new())]
    chart_version: Option<String>,
    /// What makes a new artifact: ChartVersion or Revision
    #[arg(long, value_name = "STRATEGY", default_value = "ChartVersion", value_parser = |text: &str| serde_json::from_value::<ReconcileStrategy>(text.into()))]
    reconcile_strategy: ReconcileStrategy,
    #[command(flatten)]
    verification: Verification,
}

fn source(text: &str) -> Result<ChartSourceRef, String> {
    let KindName { kind, name } = text.parse()?;
    let kinds = [ChartSourceKind::HelmRepository, ChartSourceKind::GitRepository, ChartSourceKind::Bucket];
    let kind = kinds.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(&kind));
    Ok(ChartSourceRef {
        api_version: None,
        kind: kind.ok_or("the kind is HelmRepository, GitRepository or Bucket")?,
        name,
    })
}

impl Args {
    pub(super) fn draft(&self, interval: Duration, timeout: Option<Duration>) -> anyhow::Result<Draft> {
        if timeout.is_some() {
            output::warning("--fetch-timeout has no effect: a chart has the timeout of its source");
        }
        let verify = self.verification.spec().map(|it| ChartVerification {
            provider: it.provider,
            secret_ref: it.secret_ref,
            match_oidc_identity: it.match_oidc_identity,
        });
        ensure!(
            verify.is_none() || self.source.kind == ChartSourceKind::HelmRepository,
            Misuse("--verify-provider needs a HelmRepository as the source".into())
        );
        let spec = HelmChartSpec {
            chart: self.chart.clone(),
            version: self.chart_version.clone(),
            source_ref: self.source.clone(),
            interval,
            reconcile_strategy: Some(self.reconcile_strategy),
            verify,
            ..HelmChartSpec::default()
        };
        Draft::new(&HELM_CHARTS, &self.resource.name, &spec)
    }
}
