//! When kapp takes an object to be ready. What it has no rule for is ready as soon as it exists.

use std::sync::Arc;

use bowline_manifest::{Digest, Object};
use bowline_plan::health::{Health, Judge};
use bowline_ytt::File;
use serde_json::Value;

use super::config::{ConditionMatcher, Config, FunctionContract, WaitRule};
use super::names::has;
use super::rebase::evaluate;

const DISABLE_WAIT: &str = "kapp.k14s.io/disable-wait";
const MINIMUM_REPLICAS: &str = "kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available";
const CALLER: &str = "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"resource.star\", \"is_done\")\n\
    verdict: #@ is_done(data.values)\n";

#[derive(Debug)]
pub(super) struct Readiness {
    config: Arc<Config>,
    ignores_api_services: bool,
}

impl Default for Readiness {
    fn default() -> Self {
        Self::new(Config::built_in(), false)
    }
}

impl Readiness {
    pub(super) fn new(config: Arc<Config>, ignores_api_services: bool) -> Self {
        Self { config, ignores_api_services }
    }

    /// Whether there is anything to wait for once the object has been written.
    pub(super) fn takes_time(&self, object: &Object) -> bool {
        let is_plain_service = object.id().is("", "Service") && object.json()["spec"]["type"] != "LoadBalancer";
        is_awaited(object)
            && (self.wait_rule(object).is_some() || (self.built_in(object).is_some() && !is_plain_service))
    }

    pub(super) fn may_unblock_early(&self, object: &Object) -> bool {
        let unblocks =
            |rule: &WaitRule| rule.ytt.is_some() || rule.condition_matchers.iter().any(|it| it.unblock_changes);
        self.wait_rule(object).is_some_and(unblocks)
    }

    pub(super) fn assess(&self, object: &Object) -> Health {
        // A Job that has finished may be on its way out, and has finished all the same.
        if object.is_terminating() && !object.id().is("batch", "Job") {
            return Health::InProgress("being deleted".into());
        }
        match (self.wait_rule(object), self.built_in(object)) {
            (Some(rule), _) => by_rule(rule, object).0,
            (None, Some(rule)) => rule(object),
            (None, None) => Health::Current,
        }
    }

    fn wait_rule(&self, object: &Object) -> Option<&WaitRule> {
        self.config.wait_rules.iter().find(|rule| rule.resource_matchers.matches(object))
    }

    fn built_in(&self, object: &Object) -> Option<fn(&Object) -> Health> {
        let id = object.id();
        Some(match (id.group.as_str(), id.kind.as_str()) {
            ("", "Pod") => pod,
            ("", "Service") => service,
            ("apps", "Deployment") => |it| unobserved(it).unwrap_or_else(|| deployment(it)),
            ("apps", "StatefulSet") => |it| unobserved(it).unwrap_or_else(|| stateful_set(it)),
            ("apps", "DaemonSet") => |it| unobserved(it).unwrap_or_else(|| daemon_set(it)),
            ("batch", "Job") => job,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                |it| all_true(it, &["Established", "NamesAccepted"])
            }
            ("apiregistration.k8s.io", "APIService") if !self.ignores_api_services => |it| all_true(it, &["Available"]),
            ("kappctrl.k14s.io", "App") | ("packaging.carvel.dev", "PackageInstall" | "PackageRepository") => {
                |it| unobserved(it).unwrap_or_else(|| carvel(it))
            }
            _ => return None,
        })
    }
}

impl Judge for Readiness {
    fn judge(&self, object: &Object) -> Option<Health> {
        Some(self.assess(object))
    }

    fn unblocks(&self, object: &Object) -> bool {
        self.wait_rule(object).is_some_and(|rule| by_rule(rule, object).1)
    }

    fn digest(&self) -> Digest {
        Digest::of_parts([self.config.digest().as_ref(), &[u8::from(self.ignores_api_services)]])
    }
}

pub(super) fn is_awaited(object: &Object) -> bool {
    !has(object, DISABLE_WAIT)
}

/// Also says whether the changes that wait for the object may go ahead before it is ready.
fn by_rule(rule: &WaitRule, object: &Object) -> (Health, bool) {
    if let Some(waiting) = unobserved(object).filter(|_| rule.supports_observed_generation) {
        return (waiting, false);
    }
    if let Some(FunctionContract::V1 { module }) = &rule.ytt {
        return by_function(module, object);
    }
    let met = |counts: fn(&ConditionMatcher) -> bool| {
        rule.condition_matchers.iter().filter(|matcher| counts(matcher)).find_map(|matcher| {
            let is_fresh = |it: &&Value| {
                !matcher.supports_observed_generation || it["observedGeneration"].as_i64() == object.generation()
            };
            condition(object, &matcher.r#type, &matcher.status).filter(is_fresh)
        })
    };
    match (met(|it| it.failure), met(|it| it.success), met(|it| it.unblock_changes)) {
        (Some(failure), ..) => (Health::Failed(explain(failure)), false),
        (_, Some(_), _) => (Health::Current, false),
        (_, _, Some(unblocking)) => (Health::InProgress(explain(unblocking)), true),
        _ => (Health::InProgress("none of the conditions of its wait rule is met for this generation".into()), false),
    }
}

fn by_function(module: &str, object: &Object) -> (Health, bool) {
    let mut object = object.clone();
    object.set_metadata("managedFields", None);
    let files = vec![File::new("resource.star", module.to_owned()), File::new("verdict.yml", CALLER)];
    let verdict = match evaluate(files, object.json()) {
        Ok(mut document) => document["verdict"].take(),
        Err(cause) => return (Health::Failed(format!("its wait rule failed: {cause}")), false),
    };
    let message = verdict["message"].as_str().filter(|it| !it.is_empty()).unwrap_or("its wait rule says so").to_owned();
    match (verdict["done"] == true, verdict["successful"] == true) {
        (true, true) => (Health::Current, false),
        (true, false) => (Health::Failed(message), false),
        (false, _) => (Health::InProgress(message), verdict["unblockChanges"] == true),
    }
}

fn condition<'a>(object: &'a Object, kind: &str, status: &str) -> Option<&'a Value> {
    object.json()["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind && it["status"] == status)
}

fn explain(condition: &Value) -> String {
    let text = |field: &str| condition[field].as_str().unwrap_or_default();
    let state = format!("{} is {}", text("type"), text("status"));
    let parts = [&state, text("reason"), text("message")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

fn count(object: &Object, counter: &str) -> i64 {
    object.json()["status"][counter].as_i64().unwrap_or(0)
}

fn replicas(object: &Object) -> i64 {
    object.json()["spec"]["replicas"].as_i64().unwrap_or(1)
}

fn unobserved(object: &Object) -> Option<Health> {
    let generation = object.generation().unwrap_or(0);
    (generation != count(object, "observedGeneration"))
        .then(|| Health::InProgress(format!("its controller has not seen generation {generation}")))
}

/// Each shortfall is a number of pods and what is wrong with them.
fn first_shortfall<const N: usize>(shortfalls: [(i64, &str); N]) -> Health {
    let first = shortfalls.into_iter().find(|(pods, _)| *pods > 0);
    first.map_or(Health::Current, |(pods, state)| Health::InProgress(format!("{pods} of its pods {state}")))
}

fn all_true(object: &Object, kinds: &[&str]) -> Health {
    match kinds.iter().find(|kind| condition(object, kind, "True").is_none()) {
        Some(kind) => {
            Health::InProgress(condition(object, kind, "False").map_or_else(|| format!("not {kind} yet"), explain))
        }
        None => Health::Current,
    }
}

fn pod(pod: &Object) -> Health {
    let status = &pod.json()["status"];
    match status["phase"].as_str().unwrap_or("Pending") {
        "Succeeded" => Health::Current,
        "Running" => all_true(pod, &["PodScheduled", "Initialized", "Ready"]),
        phase @ ("Failed" | "Unknown") => Health::Failed(format!("its phase is {phase}")),
        phase => {
            let containers = ["initContainerStatuses", "containerStatuses"].map(|list| status[list].as_array());
            let mut reasons = containers.into_iter().flatten().flatten().map(|it| &it["state"]["waiting"]["reason"]);
            let reason = reasons.find_map(Value::as_str).map(str::to_owned);
            let reason = reason.or_else(|| condition(pod, "PodScheduled", "False").map(explain));
            Health::InProgress(reason.map_or_else(|| phase.to_owned(), |reason| format!("{phase}: {reason}")))
        }
    }
}

fn service(service: &Object) -> Health {
    let has_address = service.json()["status"]["loadBalancer"]["ingress"].get(0).is_some();
    match service.json()["spec"]["type"] == "LoadBalancer" && !has_address {
        true => Health::InProgress("its load balancer has no address".into()),
        false => Health::Current,
    }
}

fn deployment(deployment: &Object) -> Health {
    if let Some(stuck) = condition(deployment, "Progressing", "False") {
        return Health::Failed(explain(stuck));
    }
    if let Some(failure) = condition(deployment, "ReplicaFailure", "True") {
        return Health::InProgress(explain(failure));
    }
    let (wanted, count) = (replicas(deployment), |counter| count(deployment, counter));
    let Some(minimum) = deployment.annotation(MINIMUM_REPLICAS) else {
        let unready = wanted.saturating_sub(count("readyReplicas"));
        return first_shortfall([(count("unavailableReplicas"), "not available"), (unready, "not ready")]);
    };
    let Ok(number) = minimum.trim_end_matches('%').parse::<i64>() else {
        return Health::Failed(format!("{MINIMUM_REPLICAS}: {minimum:?} is neither a number nor a percentage"));
    };
    let minimum = if minimum.ends_with('%') { wanted.saturating_mul(number) / 100 } else { number };
    // At least this many of the newest pods are available, should every older one be too.
    let available =
        count("availableReplicas").saturating_sub(count("replicas").saturating_sub(count("updatedReplicas")));
    first_shortfall([(minimum.max(1).min(wanted).saturating_sub(available.max(0)), "still needed")])
}

fn stateful_set(set: &Object) -> Health {
    let (wanted, count) = (replicas(set), |counter| count(set, counter));
    let spared = set.json()["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
    first_shortfall([
        (wanted.saturating_sub(spared).saturating_sub(count("updatedReplicas")), "not updated"),
        (wanted.saturating_sub(count("readyReplicas")), "not ready"),
        (count("replicas").saturating_sub(wanted), "still to go"),
    ])
}

fn daemon_set(set: &Object) -> Health {
    let outdated = count(set, "desiredNumberScheduled").saturating_sub(count(set, "updatedNumberScheduled"));
    first_shortfall([(outdated, "not updated"), (count(set, "numberUnavailable"), "not available")])
}

fn job(job: &Object) -> Health {
    match (condition(job, "Complete", "True"), condition(job, "Failed", "True")) {
        (Some(_), _) => Health::Current,
        (_, Some(failure)) => Health::Failed(explain(failure)),
        _ => {
            let [active, failed, succeeded] = ["active", "failed", "succeeded"].map(|counter| count(job, counter));
            Health::InProgress(format!("not complete: {active} pods active, {failed} failed, {succeeded} succeeded"))
        }
    }
}

fn carvel(object: &Object) -> Health {
    let failure = ["ReconcileFailed", "DeleteFailed"].into_iter().find_map(|kind| condition(object, kind, "True"));
    let message = object.json()["status"]["usefulErrorMessage"].as_str().filter(|it| !it.is_empty());
    match (condition(object, "Reconciling", "True"), failure) {
        (Some(_), _) => Health::InProgress("reconciling".into()),
        (_, Some(failure)) => Health::Failed(message.map_or_else(|| explain(failure), str::to_owned)),
        _ => Health::Current,
    }
}
