//! The feature gates of Flux's source, kustomize and helm controllers.

use std::collections::BTreeSet;
use std::str::FromStr;

/// A gate that changes what Bowline does. Each is off unless it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    /// A dependency with a `readyExpr` must be Ready as well.
    AdditiveCelDependencyCheck,
    /// A HelmRelease without a strategy is retried, not remediated.
    DefaultToRetryOnFailure,
    /// A chart's version does not get the digest of its artifact.
    DisableChartDigestTracking,
    /// A changed ConfigMap or Secret takes effect at the interval, not at once.
    DisableConfigWatchers,
    /// Units may name an `ExternalArtifact` as their source.
    ExternalArtifact,
    /// Post-renderers do not see hooks, and a chart's unknown fields are dropped.
    UseHelm3Defaults,
}

#[derive(Clone, Copy)]
enum Support {
    Honoured(Gate),
    /// It tunes a part of Flux that Bowline does not have, so no result depends on it.
    Immaterial,
    /// Bowline always behaves as Flux does with this value, for this reason.
    Only(bool, &'static str),
}

const PER_RELEASE: &str = "set spec.driftDetection on each HelmRelease";

const GATES: [(&str, Support); 20] = [
    ("AdditiveCELDependencyCheck", Support::Honoured(Gate::AdditiveCelDependencyCheck)),
    ("AdoptLegacyReleases", Support::Immaterial),
    ("AllowDNSLookups", Support::Only(false, "templates never use the network")),
    ("CacheSecretsAndConfigMaps", Support::Immaterial),
    ("CancelHealthCheckOnNewRevision", Support::Only(true, "a new revision never waits for the health of the last")),
    ("CorrectDrift", Support::Only(false, PER_RELEASE)),
    ("DefaultToRetryOnFailure", Support::Honoured(Gate::DefaultToRetryOnFailure)),
    ("DetectDrift", Support::Only(false, PER_RELEASE)),
    ("DirectSourceFetch", Support::Immaterial),
    ("DisableChartDigestTracking", Support::Honoured(Gate::DisableChartDigestTracking)),
    ("DisableConfigWatchers", Support::Honoured(Gate::DisableConfigWatchers)),
    ("DisableFailFastBehavior", Support::Only(false, "an object that has failed is always reported at once")),
    ("DisableStatusPollerCache", Support::Immaterial),
    ("ExternalArtifact", Support::Honoured(Gate::ExternalArtifact)),
    ("GroupChangeLog", Support::Immaterial),
    ("MigrateAPIVersion", Support::Only(true, "field owners are always moved to the applied API version")),
    ("OOMWatch", Support::Immaterial),
    ("ObjectLevelWorkloadIdentity", Support::Only(false, "this release has no workload identity")),
    ("StrictPostBuildSubstitutions", Support::Only(true, "an unset variable is never blanked silently")),
    ("UseHelm3Defaults", Support::Honoured(Gate::UseHelm3Defaults)),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FeatureGates(BTreeSet<Gate>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GateError {
    #[error("{0:?} is not of the form NAME=true or NAME=false")]
    Malformed(String),
    #[error("there is no feature gate {0}; the gates are {names}", names = GATES.map(|(name, _)| name).join(", "))]
    Unknown(String),
    #[error("Bowline does not implement {name}={value}: {why}")]
    Refused { name: &'static str, value: bool, why: &'static str },
}

impl FeatureGates {
    pub fn is_on(&self, gate: Gate) -> bool {
        self.0.contains(&gate)
    }
}

/// Reads a comma-separated list of `NAME=BOOL`. The last word on a gate counts.
impl FromStr for FeatureGates {
    type Err = GateError;

    fn from_str(list: &str) -> Result<Self, GateError> {
        let mut gates = BTreeSet::new();
        for setting in list.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (name, value) = match setting.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
                Some((name, "1" | "t" | "T" | "true" | "True" | "TRUE")) => (name, true),
                Some((name, "0" | "f" | "F" | "false" | "False" | "FALSE")) => (name, false),
                _ => return Err(GateError::Malformed(setting.to_owned())),
            };
            match GATES.into_iter().find(|(known, _)| *known == name) {
                None => return Err(GateError::Unknown(name.to_owned())),
                Some((_, Support::Honoured(gate))) if value => drop(gates.insert(gate)),
                Some((_, Support::Honoured(gate))) => drop(gates.remove(&gate)),
                Some((name, Support::Only(only, why))) if only != value => {
                    return Err(GateError::Refused { name, value, why });
                }
                Some(_) => {}
            }
        }
        Ok(Self(gates))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_on_a_gate_counts() {
        let list = "ExternalArtifact=true, DisableConfigWatchers=1,OOMWatch=true,MigrateAPIVersion=true,\
                    DisableConfigWatchers=False,";
        assert_eq!(list.parse(), Ok(FeatureGates([Gate::ExternalArtifact].into())));
    }

    #[test]
    fn what_cannot_be_honoured_is_named() {
        for (list, part) in [
            ("ExternalArtifact", "NAME=true"),
            ("ExternalArtifacts=true", "no feature gate ExternalArtifacts"),
            ("StrictPostBuildSubstitutions=false", "does not implement StrictPostBuildSubstitutions=false"),
            ("AllowDNSLookups=true", "does not implement AllowDNSLookups=true"),
        ] {
            let error = list.parse::<FeatureGates>().unwrap_err().to_string();
            assert!(error.contains(part), "{error}");
        }
    }
}
