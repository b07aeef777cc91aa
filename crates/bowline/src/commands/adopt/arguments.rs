//! The old controllers' arguments, and what becomes of each.

use bowline_api::notification;
use bowline_dialects::flux::FeatureGates;
use serde_json::Value;

use super::findings::Severity;
use super::predecessors::{Family, lends_its_rights};
use super::{items, text};

pub(super) const GATES: &str = "feature-gates";

/// One flag. Each feature gate is one of its own.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Argument {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) fate: Fate,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fate {
    /// It has a say in Bowline's flags.
    Carried,
    /// It tunes something that Bowline does not have, or sets up by itself.
    Harmless,
    /// With what follows the flag's name in a sentence.
    Refused(Severity, String),
}

const CARRIED_BY_FLUX: [&str; 8] = [
    "default-service-account",
    "insecure-kubeconfig-tls",
    "no-cross-namespace-refs",
    "no-remote-bases",
    "sops-age-secret",
    "watch-all-namespaces",
    "watch-configs-label-selector",
    "watch-label-selector",
];

/// The default accounts among these are for workload identity, which each resource that uses it is refused for.
const HARMLESS_IN_FLUX: &str = "artifact-digest-algo artifact-retention-records artifact-retention-ttl concurrent \
    concurrent-ssa default-decryption-service-account default-kubeconfig-service-account enable-leader-election \
    export-http-path-metrics graceful-shutdown-timeout health-addr helm-cache-max-size helm-cache-purge-interval \
    helm-cache-ttl helm-chart-file-max-size helm-chart-max-size helm-index-max-size http-retry http-timeout \
    interval-jitter-percentage kube-api-burst kube-api-qps leader-election-lease-duration \
    leader-election-release-on-cancel leader-election-renew-deadline leader-election-retry-period log-encoding \
    log-level max-retry-delay metrics-addr min-retry-delay oom-watch-current-memory-path oom-watch-interval \
    oom-watch-max-memory-path oom-watch-memory-threshold rate-limit-interval receiverAddr requeue-dependency \
    snapshot-digest-algo storage-addr storage-adv-addr storage-path token-cache-max-duration token-cache-max-size";
const HARMLESS_IN_KLUCTL: &str = "command-result-namespace concurrency controller-name controller-namespace cpu-profile \
    debug force-write-command-result gops-agent gops-agent-addr health-probe-bind-address keep-command-results-count \
    keep-validate-results-count leader-elect metrics-bind-address no-color no-update-check \
    source-override-bind-address use-system-python write-command-result";
const HARMLESS_IN_KAPP: &str = "api-request-timeout concurrency dangerous-enable-pprof enable-api-priority-and-fairness \
    metrics-bind-address packaging-global-namespace start-api-server tls-cipher-suites";

/// The flags that take no value unless it follows an `=`.
const SWITCHES: &str = "dangerous-enable-pprof debug dry-run enable-api-priority-and-fairness enable-leader-election \
    export-http-path-metrics force-write-command-result gops-agent insecure-allow-http insecure-kubeconfig-exec \
    insecure-kubeconfig-tls leader-elect leader-election-release-on-cancel no-color no-cross-namespace-refs \
    no-remote-bases no-update-check start-api-server use-system-python watch-all-namespaces write-command-result";

/// Those of Kluctl's variables that are not flags.
const KLUCTL_SETTINGS: [&str; 2] = ["KLUCTL_BASE_TMP_DIR", "KLUCTL_CACHE_DIR"];

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

/// As Go reads one.
pub(super) fn boolean(value: &str) -> Option<bool> {
    match value {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// The container's flags, in the order in which they take effect.
pub(super) fn read(container: &Value, namespace: &str, family: Family, group: &str) -> Vec<Argument> {
    let variables = items(&container["env"]).filter(|_| family == Family::Kluctl).filter_map(|variable| {
        let name = text(&variable["name"]);
        let flag = kluctl_flag(name)?;
        Some((flag, value_of(variable, namespace).map_or_else(|| format!("$({name})"), str::to_owned)))
    });
    let mut pairs: Vec<_> = variables.collect();
    let mut strays = Vec::new();
    let words = items(&container["command"]).chain(items(&container["args"]));
    let mut words = words.map(|word| expand(text(word), container, namespace)).peekable();
    let mut has_flags = false;
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        if flag.is_empty() || flag.len() == word.len() {
            // The program's own name comes before its flags. A script could hide any number of them.
            strays.extend((has_flags || word.contains(char::is_whitespace)).then_some(word));
            continue;
        }
        has_flags = true;
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, value.to_owned()),
            None if is_among(SWITCHES, flag) => (flag, "true".to_owned()),
            None => (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or_default()),
        };
        match name {
            GATES => pairs.extend(value.split(',').map(|gate| (name.to_owned(), gate.trim().to_owned()))),
            _ => pairs.push((name.to_owned(), value)),
        }
    }
    let known =
        pairs.into_iter().map(|(name, value)| Argument { fate: fate(family, group, &name, &value), name, value });
    let why = "is no flag, and may hide some; give the flags as the container's args";
    let stray = |_| Argument { name: String::new(), value: String::new(), fate: obstacle(why) };
    known.chain(strays.into_iter().take(1).map(stray)).collect()
}

/// The flag that a variable stands for, if Kluctl reads it as one.
pub(super) fn kluctl_flag(variable: &str) -> Option<String> {
    let name = variable.strip_prefix("KLUCTL_").filter(|_| !KLUCTL_SETTINGS.contains(&variable))?;
    Some(name.to_lowercase().replace('_', "-"))
}

/// `None` if it comes from another object.
pub(super) fn value_of<'a>(variable: &'a Value, namespace: &'a str) -> Option<&'a str> {
    match &variable["valueFrom"] {
        Value::Null => Some(text(&variable["value"])),
        source => (source["fieldRef"]["fieldPath"] == "metadata.namespace").then_some(namespace),
    }
}

/// Replaces `$(NAME)` as the kubelet does.
fn expand(word: &str, container: &Value, namespace: &str) -> String {
    items(&container["env"]).fold(word.to_owned(), |word, variable| match value_of(variable, namespace) {
        Some(value) => word.replace(&format!("$({})", text(&variable["name"])), value),
        None => word,
    })
}

fn obstacle(why: &str) -> Fate {
    Fate::Refused(Severity::Obstacle, why.to_owned())
}

fn risk(why: &str) -> Fate {
    Fate::Refused(Severity::Risk, why.to_owned())
}

fn fate(family: Family, group: &str, name: &str, value: &str) -> Fate {
    let (harmless, carried): (_, &[_]) = match family {
        Family::Flux => (HARMLESS_IN_FLUX, &CARRIED_BY_FLUX),
        Family::Kluctl => (HARMLESS_IN_KLUCTL, &["default-service-account", "namespace"]),
        Family::Kapp => (HARMLESS_IN_KAPP, &["namespace"]),
    };
    let is_unset = value.is_empty() || boolean(value) == Some(false);
    match (family, name) {
        _ if is_among(harmless, name) => Fate::Harmless,
        (Family::Flux, "default-service-account") if !lends_its_rights(group) => Fate::Harmless,
        (Family::Flux, "events-addr") if group == notification::GROUP || is_unset => Fate::Harmless,
        (Family::Flux, "events-addr") if value.contains("notification-controller") => Fate::Harmless,
        (Family::Flux, "events-addr") => risk("is not implemented: events go to Alerts, and no longer to that address"),
        _ if value.contains("$(") => obstacle("has a value from another object; write the value in the Deployment"),
        _ if is_among(SWITCHES, name) && boolean(value).is_none() => obstacle("is neither true nor false"),
        _ if carried.contains(&name) => Fate::Carried,
        (Family::Flux, GATES) => match value.parse::<FeatureGates>() {
            Ok(gates) if gates == FeatureGates::default() => Fate::Harmless,
            Ok(_) => Fate::Carried,
            Err(error) => risk(&format!("cannot be carried: {error}")),
        },
        (Family::Flux, "insecure-allow-http") if !is_unset => Fate::Harmless,
        (Family::Flux, "insecure-allow-http") => obstacle("forbids plain HTTP, which Bowline cannot"),
        (Family::Flux, "ssh-kex-algos" | "ssh-hostkey-algos") if !is_unset => {
            obstacle("restricts SSH's algorithms, which Bowline cannot; remove it if its own will do")
        }
        (Family::Flux, "insecure-kubeconfig-exec") if !is_unset => risk("is not implemented: Bowline runs no plugin"),
        (Family::Flux, "sops-vault-configmap") if !is_unset => risk("is not implemented: Bowline does not use Vault"),
        (Family::Flux, "override-manager") if !is_unset => risk("is not implemented: that manager's fields stay"),
        (Family::Flux, "custom-apply-stage-kinds") if !is_unset => {
            risk("is not implemented: those kinds are applied with the rest")
        }
        (
            Family::Flux,
            "ssh-kex-algos"
            | "ssh-hostkey-algos"
            | "insecure-kubeconfig-exec"
            | "sops-vault-configmap"
            | "override-manager"
            | "custom-apply-stage-kinds",
        ) => Fate::Harmless,
        (Family::Kluctl, "dry-run" | "kubeconfig" | "context") if is_unset => Fate::Harmless,
        (Family::Kluctl, "dry-run") => obstacle("keeps it from deploying, and Bowline would; set spec.dryRun instead"),
        (Family::Kluctl, "kubeconfig" | "context") => obstacle("may have it serve another cluster"),
        _ => obstacle("is unknown to this release and may be a restriction; remove it first"),
    }
}

impl Argument {
    /// Without a value that Bowline does not understand, since that may be a credential.
    pub(super) fn shown(&self) -> String {
        match (self.name.as_str(), &self.fate) {
            ("", _) => "a word of its command".to_owned(),
            (GATES, _) | (_, Fate::Carried) => format!("--{}={}", self.name, self.value),
            (name, _) => format!("--{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summary(family: Family, group: &str, container: &Value) -> Vec<String> {
        let word = |fate: &Fate| match fate {
            Fate::Refused(severity, _) => format!("{severity:?}"),
            fate => format!("{fate:?}"),
        };
        read(container, "ns", family, group).iter().map(|it| format!("{} {}", it.shown(), word(&it.fate))).collect()
    }

    #[test]
    fn flags_are_read_in_every_spelling() {
        let env =
            json!([{"name": "ACCOUNT", "value": "tenant"}, {"name": "HIDDEN", "valueFrom": {"secretKeyRef": {}}}]);
        let args = [
            "--no-remote-bases",
            "--default-service-account",
            "$(ACCOUNT)",
            "--feature-gates=OOMWatch=true,ExternalArtifact=true,AllowDNSLookups=true",
            "--sops-age-secret=$(HIDDEN)",
            "--token=secret",
        ];
        assert_eq!(
            summary(Family::Flux, "helm.toolkit.fluxcd.io", &json!({"env": env, "args": args})),
            [
                "--no-remote-bases=true Carried",
                "--default-service-account=tenant Carried",
                "--feature-gates=OOMWatch=true Harmless",
                "--feature-gates=ExternalArtifact=true Carried",
                "--feature-gates=AllowDNSLookups=true Risk",
                "--sops-age-secret Obstacle",
                "--token Obstacle",
            ]
        );
    }

    #[test]
    fn kluctl_has_flags_in_variables_and_a_script_may_hide_any() {
        let env = json!([{"name": "KLUCTL_DEFAULT_SERVICE_ACCOUNT", "value": "tenant"}]);
        let command = ["tini", "--", "kluctl", "controller", "run"];
        assert_eq!(
            summary(
                Family::Kluctl,
                "gitops.kluctl.io",
                &json!({"env": env, "command": command, "args": ["--leader-elect"]})
            ),
            ["--default-service-account=tenant Carried", "--leader-elect Harmless"]
        );
        let script = json!({"command": ["kluctl controller run --namespace=a"]});
        assert_eq!(summary(Family::Kluctl, "gitops.kluctl.io", &script), ["a word of its command Obstacle"]);
    }
}
