//! What only some units have: a release's records, HelmChart and pause after a failure, and an App's state.

use std::time::Duration;

use super::check::{Breach, Violation};
use super::observe::Snapshot;
use super::tree::Tree;
use crate::Fields;
use crate::kinds::HELM_RELEASE;

const FIRST_PAUSE: Duration = Duration::from_secs(5);
/// No fault fails more requests.
const MOST_FAILURES: u64 = 6;

pub(super) fn check(head: &Tree, now: &Snapshot) -> Vec<Violation> {
    let mut found = Vec::new();
    for (name, _) in head.units.iter().filter(|(_, unit)| unit.kind.1 == HELM_RELEASE.1) {
        let own = now.revisions.iter().filter(|record| record.label("name") == name);
        let statuses: Vec<_> = own.map(|record| record.label("status")).collect();
        let deployed = statuses.iter().filter(|status| **status == "deployed").count();
        if deployed != 1 || statuses.iter().any(|status| !["deployed", "superseded", "failed"].contains(status)) {
            found.push(Violation::new(Breach::WrongRecords, name, format!("its revisions are {statuses:?}")));
        }
    }
    let prefix = format!("{}-", head.site.namespace);
    let records = now.revisions.iter().map(|record| (record, record.label("name")));
    let charts = now.charts.iter().map(|chart| (chart, chart.name().trim_start_matches(&prefix)));
    let states = now.app_states.iter().map(|state| (state, state.name().trim_end_matches(".app")));
    let left = records.chain(charts).chain(states).filter(|(_, unit)| !now.objects.contains_key(*unit));
    found.extend(left.map(|(it, unit)| Violation::new(Breach::Leaked, it.name(), format!("it outlives {unit}"))));
    found
}

/// The sum of the pauses of the release that has failed most often. Each is twice the one before.
pub(super) fn pauses(now: &Snapshot) -> Duration {
    let failures = now.objects.values().filter_map(|unit| unit["status"]["failures"].as_u64()).max();
    FIRST_PAUSE * ((1 << failures.unwrap_or(0).min(MOST_FAILURES)) - 1)
}
