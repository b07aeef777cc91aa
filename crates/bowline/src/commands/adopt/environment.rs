//! What the old controllers are given besides flags: variables, volumes, and kapp-controller's configuration.

use std::collections::BTreeMap;

use bowline_manifest::ObjectId;
use serde_json::Value;

use super::arguments::{kluctl_flag, value_of};
use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle, Risk};
use super::findings::Topic::Configuration;
use super::predecessors::{Family, Predecessor};
use super::{items, text};
use crate::session::Session;

const CARRIED: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
const HARMLESS: [&str; 10] = [
    "GODEBUG",
    "GOGC",
    "GOMAXPROCS",
    "GOMEMLIMIT",
    "HOME",
    "METRICS_ADDR",
    "RUNTIME_NAMESPACE",
    "TMPDIR",
    "TUF_ROOT",
    "TZ",
];
const HARMLESS_PREFIXES: [&str; 4] = ["KAPPCTRL_", "KLUCTL_", "POD_", "STORAGE_"];
const KAPP_CONFIG: &str = "kapp-controller-config";

/// The variables for Bowline's container. No message has a value, since a proxy's address may hold a password.
pub(super) fn carry(predecessors: &[Predecessor], findings: &mut Findings) -> BTreeMap<String, String> {
    let mut carried = BTreeMap::new();
    for predecessor in predecessors {
        let mut find = |severity, message: String| findings.add(severity, Configuration, predecessor.id(), message);
        for variable in items(&predecessor.container["env"]) {
            let name = text(&variable["name"]);
            match value_of(variable, predecessor.deployment.namespace()) {
                Some(value) if CARRIED.contains(&name.to_uppercase().as_str()) => {
                    if carried.entry(name.to_owned()).or_insert_with(|| value.to_owned()) != value {
                        find(Risk, format!("its variable {name} is not carried, since another controller's differs"));
                    }
                }
                _ if is_harmless(name, predecessor) => {}
                _ => find(Risk, format!("its variable {name} is not carried")),
            }
        }
        if items(&predecessor.container["envFrom"]).next().is_some() {
            match predecessor.family {
                Family::Kluctl => find(Obstacle, "its envFrom may hold flags; write them in the Deployment".into()),
                Family::Flux | Family::Kapp => find(Risk, "the variables of its envFrom are not carried".into()),
            }
        }
        for volume in items(&predecessor.pod()["spec"]["volumes"]).filter(|volume| holds_input(volume)) {
            find(
                Risk,
                format!("its volume {} is not carried, nor any certificate or key in it", text(&volume["name"])),
            );
        }
        let selectors = predecessor.pod()["spec"]["nodeSelector"].as_object().into_iter().flatten();
        let is_placed = selectors.filter(|(key, _)| *key != "kubernetes.io/os").count() > 0;
        if is_placed || items(&predecessor.pod()["spec"]["tolerations"]).next().is_some() {
            find(Note, "its node selector and tolerations are not carried; see --toleration-keys".into());
        }
    }
    carried
}

fn is_harmless(name: &str, predecessor: &Predecessor) -> bool {
    let is_an_argument =
        |field| items(&predecessor.container[field]).any(|it| text(it).contains(&format!("$({name})")));
    HARMLESS.contains(&name)
        || HARMLESS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (predecessor.family == Family::Kluctl && kluctl_flag(name).is_some())
        || ["command", "args"].into_iter().any(is_an_argument)
}

/// The others are scratch space or a cache.
fn holds_input(volume: &Value) -> bool {
    ["emptyDir", "persistentVolumeClaim", "ephemeral"].iter().all(|kind| volume[kind].is_null())
}

pub(super) async fn check_kapp_config(
    session: &Session,
    kapp: &Predecessor,
    findings: &mut Findings,
) -> anyhow::Result<()> {
    for kind in ["Secret", "ConfigMap"] {
        let id = ObjectId::new("", kind, kapp.deployment.namespace(), KAPP_CONFIG);
        let Some(config) = session.find_object(&id).await? else { continue };
        let settings = config.json()["data"].as_object().into_iter().flatten().filter(|(_, value)| *value != "");
        for (key, _) in settings {
            let (severity, consequence) = match key.as_str() {
                "kappDeployRawOptions" => (Obstacle, "it may restrict Apps, so move it to each App's rawOptions"),
                key if key.ends_with("SyncPeriod") => (Note, "set spec.syncPeriod on the Apps that need it"),
                _ => (Risk, "fetches that need it will fail"),
            };
            findings.add(severity, Configuration, id.clone(), format_args!("{key} is not carried: {consequence}"));
        }
        // kapp-controller reads the ConfigMap only if there is no Secret.
        break;
    }
    Ok(())
}
