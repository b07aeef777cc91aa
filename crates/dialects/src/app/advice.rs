//! Where an App has not done what its author is likely to have meant.

use bowline_api::app::AppSpec;
use bowline_plan::{Failure, Hold, Outcome, Sample};

use super::Ran;
use crate::{Event, wording};

/// The field that sets the namespace of objects without one, and its value.
fn default_namespace(spec: &AppSpec) -> Option<(&'static str, &str)> {
    let of_cluster = || Some(("spec.cluster.namespace", spec.remote_cluster()?.namespace.as_deref()?));
    spec.default_namespace.as_deref().map(|namespace| ("spec.defaultNamespace", namespace)).or_else(of_cluster)
}

/// Warnings about fields that have had no effect.
pub(super) fn notices(&Ran { spec, deployment, is_dry, .. }: &Ran<'_>) -> Vec<Event> {
    let verb = if is_dry { "would go" } else { "went" };
    let went = Sample::of(&deployment.named_namespaces).non_empty().filter(|_| deployment.defaulted == 0);
    let unused = went.zip(default_namespace(spec)).map(|(went, (field, namespace))| {
        let message = format!(
            "The objects {verb} to the namespace {went}, because their manifests name it. {field} ({namespace}) only \
             applies to objects without a namespace. To move them all, set spec.deploy[0].kapp.intoNs to {namespace}."
        );
        Event::warning("NamespaceNotApplied", message)
    });
    let overruled = (spec.cluster.is_some() && spec.remote_cluster().is_none()).then(|| {
        let message = format!(
            "The objects {verb} to the App's own cluster, because spec.serviceAccountName takes precedence over \
             spec.cluster. Remove one of the two."
        );
        Event::warning("ClusterNotApplied", message)
    });
    unused.into_iter().chain(overruled).collect()
}

/// Why objects were sent to a namespace that does not exist.
pub(super) fn missing_namespace(spec: &AppSpec, failures: &[Failure]) -> Option<String> {
    let (field, namespace) = default_namespace(spec)?;
    let complaint = format!("namespaces \"{namespace}\" not found");
    failures.iter().any(|failure| failure.cause.contains(&complaint)).then(|| {
        format!(
            "An object without a namespace goes to {namespace}, by {field}. Create that namespace, add it to the \
             manifests, or give the object another."
        )
    })
}

pub(super) fn dropped_fields(outcome: &Outcome) -> Option<Event> {
    let line = |(id, field): &(_, _)| format!("{id}: the server knows no field {field}, so it was left out");
    (!outcome.dropped.is_empty())
        .then(|| Event::warning("UnknownFields", wording::lines(outcome.dropped.iter().map(line))))
}

/// A hold speaks of a lost ledger, and after a take-over there never was one.
pub(super) fn inherited_holds(outcome: &Outcome) -> Vec<String> {
    let is_inherited = outcome.holds.iter().any(|held| held.hold == Hold::LedgerLost);
    Vec::from_iter(
        is_inherited.then(|| "After a take-over, this is what kapp deployed and the App no longer has.".into()),
    )
}

/// The next step, where it is particular to Apps.
pub(super) fn remedy(failures: &[Failure]) -> Option<String> {
    const REMEDIES: [(&str, &str); 2] = [
        (
            "cannot patch resource",
            "Objects are written by server-side apply, so the App's identity needs the verb `patch`.",
        ),
        (
            "immutable",
            "An App recreates an object that is annotated with kapp.k14s.io/update-strategy: fallback-on-replace.",
        ),
    ];
    let found = REMEDIES.iter().find(|(symptom, _)| failures.iter().any(|failure| failure.cause.contains(symptom)));
    found.map(|(_, remedy)| (*remedy).to_owned())
}
