//! One set of flags from those of several controllers. Where they differ, the stricter counts.

use std::collections::BTreeSet;

use bowline_api::{HELM_RELEASE, KUSTOMIZATION};
use bowline_cluster::{InsecureTls, Permission};
use bowline_controller::Options;

use super::arguments::{Fate, GATES, boolean};
use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle};
use super::findings::Topic::Configuration;
use super::predecessors::Predecessor;
use crate::session::Session;

const EXTERNAL_ARTIFACT: &str = "ExternalArtifact";
const RESTRICTIONS: [&str; 2] = ["no-cross-namespace-refs", "no-remote-bases"];
const INSECURE_TLS: &str = "insecure-kubeconfig-tls";

/// The flags for `bowline controller`, but for the groups that it is to ignore.
pub(super) fn carry(predecessors: &[Predecessor], findings: &mut Findings) -> Vec<String> {
    for predecessor in predecessors {
        for argument in &predecessor.arguments {
            if let Fate::Refused(severity, why) = &argument.fate {
                findings.add(*severity, Configuration, predecessor.id(), format_args!("{} {why}", argument.shown()));
            }
        }
    }
    let mut flags = Vec::new();
    if predecessors.iter().any(|it| it.watched_namespace().is_some()) {
        flags.push("--watch-all-namespaces=false".to_owned());
    }
    for flag in ["default-service-account", "sops-age-secret", "watch-configs-label-selector"] {
        flags.extend(agreed(flag, predecessors, findings).map(|value| format!("--{flag}={value}")));
    }
    let restrictions = RESTRICTIONS.iter().filter(|flag| predecessors.iter().any(|it| it.is_on(flag)));
    flags.extend(restrictions.map(|flag| format!("--{flag}")));
    if is_granted_by_all(&format!("--{INSECURE_TLS}"), predecessors, |it| it.is_on(INSECURE_TLS), findings) {
        flags.push(format!("--{INSECURE_TLS}"));
    }
    let mut gates: BTreeSet<_> = predecessors.iter().flat_map(gates_of).collect();
    let has_gate = |it: &Predecessor| gates_of(it).contains(EXTERNAL_ARTIFACT);
    if !is_granted_by_all("the gate ExternalArtifact", predecessors, has_gate, findings) {
        gates.remove(EXTERNAL_ARTIFACT);
    }
    flags.extend(gates.into_iter().map(|gate| format!("--{GATES}={gate}=true")));
    flags
}

/// The one value of a flag among those that carry it.
fn agreed<'a>(flag: &str, predecessors: &'a [Predecessor], findings: &mut Findings) -> Option<&'a str> {
    let is_carried = |it: &&Predecessor| it.arguments.iter().any(|it| it.name == flag && it.fate == Fate::Carried);
    let mut values = predecessors.iter().filter(is_carried).filter_map(|it| Some((it, it.value(flag)?)));
    let (first, value) = values.next()?;
    for (other, differing) in values.filter(|(_, other)| *other != value) {
        let message =
            format!("--{flag} is {differing}, and {value} on {}; Bowline has one, so make them the same", first.id());
        findings.add(Obstacle, Configuration, other.id(), message);
    }
    Some(value)
}

/// A licence passes to Bowline only if every controller that it concerns has it.
fn is_granted_by_all(
    licence: &str,
    predecessors: &[Predecessor],
    has_it: impl Fn(&Predecessor) -> bool,
    findings: &mut Findings,
) -> bool {
    let concerned = predecessors.iter().filter(|it| [KUSTOMIZATION.group, HELM_RELEASE.group].contains(&it.group));
    let (with, without): (Vec<_>, Vec<_>) = concerned.partition(|it| has_it(it));
    if let Some((granted, stricter)) = with.first().zip(without.first()) {
        let message = format!("{licence} is not carried, since {} runs without it", stricter.id());
        findings.add(Note, Configuration, granted.id(), message);
    }
    !with.is_empty() && without.is_empty()
}

/// The gates that are on, and that change what Bowline does.
fn gates_of(predecessor: &Predecessor) -> BTreeSet<&str> {
    let mut gates = BTreeSet::new();
    for argument in predecessor.arguments.iter().filter(|it| it.name == GATES) {
        match argument.value.split_once('=') {
            Some((name, _)) if argument.fate == Fate::Carried => drop(gates.insert(name.trim())),
            Some((name, value)) if boolean(value.trim()) == Some(false) => drop(gates.remove(name.trim())),
            _ => {}
        }
    }
    gates
}

/// Compares the options that Bowline would end up with, whoever gave them, with each old controller's.
pub(super) async fn verify(
    session: &Session,
    predecessors: &[Predecessor],
    options: &Options,
    findings: &mut Findings,
) -> anyhow::Result<()> {
    for predecessor in predecessors {
        let mut weaknesses = weaknesses(predecessor, options);
        if predecessor.lends_its_rights() && options.tenancy.default_account.is_none() {
            let (account, everything) = (predecessor.account(), Permission::new("*", "*", "*", ""));
            let review = session.cluster.allows(Some(&account), &everything);
            if !session.request(format_args!("check the rights of {account}"), review).await? {
                weaknesses.push(format!(
                    "{account} is no cluster administrator, and Bowline's account is, so units that name no account \
                     would gain rights; confine them with --controller-arg=--default-service-account=NAME"
                ));
            }
        }
        weaknesses.into_iter().for_each(|message| findings.add(Obstacle, Configuration, predecessor.id(), message));
    }
    Ok(())
}

fn weaknesses(predecessor: &Predecessor, options: &Options) -> Vec<String> {
    let (tenancy, home) = (&options.tenancy, options.namespace.as_str());
    let mut lost = Vec::new();
    let allowed = [tenancy.allows_cross_namespace_refs, options.allows_remote_bases];
    lost.extend(
        RESTRICTIONS
            .into_iter()
            .zip(allowed)
            .filter(|(flag, is_allowed)| *is_allowed && predecessor.is_on(flag))
            .map(|it| it.0),
    );
    if predecessor.default_account().is_some_and(|account| tenancy.default_account.as_deref() != Some(account)) {
        lost.push("default-service-account");
    }
    let mut weaknesses: Vec<_> = lost.iter().map(|flag| format!("its --{flag} would be lost")).collect();
    let uses_kubeconfigs = [KUSTOMIZATION.group, HELM_RELEASE.group].contains(&predecessor.group);
    if uses_kubeconfigs && tenancy.insecure_tls == InsecureTls::Allowed && !predecessor.is_on(INSECURE_TLS) {
        weaknesses.push(format!("it checks remote clusters' certificates, and --{INSECURE_TLS} would end that"));
    }
    let place =
        |namespace: Option<&str>| namespace.map_or("all namespaces".into(), |it| format!("only namespace {it}"));
    let (theirs, ours) = (predecessor.watched_namespace(), options.watched_namespace.as_deref());
    if theirs != ours {
        weaknesses.push(format!(
            "it serves {}, and Bowline would serve {}; give all the old controllers one scope, and adopt with -n set \
             to their namespace",
            place(theirs),
            place(ours)
        ));
    }
    if predecessor.value("sops-age-secret").is_some() && predecessor.deployment.namespace() != home {
        let namespace = predecessor.deployment.namespace();
        weaknesses.push(format!("its --sops-age-secret is not in {home}; adopt with -n {namespace}"));
    }
    weaknesses
}
