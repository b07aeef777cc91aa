//! Finding the controllers that Bowline replaces, whoever installed them and wherever.

use bowline_api::{APP, HELM_RELEASE, KUSTOMIZATION};
use bowline_controller::rivals::group_served_by;
use bowline_manifest::{Object, ObjectId};
use serde_json::{Value, json};

use super::arguments::{self, Argument};
use super::{items, list_kind, text};
use crate::session::Session;

/// Which program's flags a controller has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// The older Kluctl controller is built as Flux's are.
    Flux,
    Kluctl,
    Kapp,
}

pub(super) struct Predecessor {
    pub(super) deployment: Object,
    pub(super) container: Value,
    /// The API group that it serves.
    pub(super) group: &'static str,
    pub(super) family: Family,
    pub(super) arguments: Vec<Argument>,
}

pub(super) async fn find(session: &Session) -> anyhow::Result<Vec<Predecessor>> {
    Ok(list_kind(session, "apps", "Deployment", None).await?.into_iter().filter_map(Predecessor::of).collect())
}

impl Predecessor {
    pub(super) fn of(deployment: Object) -> Option<Self> {
        let containers = items(&deployment.json()["spec"]["template"]["spec"]["containers"]);
        let (container, group) = containers
            .filter(|container| !items(&container["args"]).any(|word| text(word).ends_with("-sidecarexec")))
            .find_map(|container| Some((container.clone(), group_of(&deployment, container)?)))?;
        let family = match group {
            "gitops.kluctl.io" => Family::Kluctl,
            _ if group == APP.group => Family::Kapp,
            _ => Family::Flux,
        };
        let arguments = arguments::read(&container, deployment.namespace(), family, group);
        Some(Self { deployment, container, group, family, arguments })
    }

    pub(super) fn id(&self) -> ObjectId {
        self.deployment.id()
    }

    pub(super) fn pod(&self) -> &Value {
        &self.deployment.json()["spec"]["template"]
    }

    pub(super) fn replicas(&self) -> i64 {
        self.deployment.json()["spec"]["replicas"].as_i64().unwrap_or(1)
    }

    /// The last word on a flag counts, and an empty one is none.
    pub(super) fn value(&self, flag: &str) -> Option<&str> {
        let argument = self.arguments.iter().rfind(|argument| argument.name == flag)?;
        Some(argument.value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn is_on(&self, flag: &str) -> bool {
        self.value(flag).and_then(arguments::boolean) == Some(true)
    }

    /// `None` if it serves all namespaces.
    pub(super) fn watched_namespace(&self) -> Option<&str> {
        match self.family {
            Family::Flux if self.value("watch-all-namespaces").and_then(arguments::boolean) == Some(false) => {
                let named = items(&self.container["env"]).find(|variable| variable["name"] == "RUNTIME_NAMESPACE");
                Some(named.and_then(|variable| variable["value"].as_str()).unwrap_or(self.deployment.namespace()))
            }
            Family::Flux => None,
            Family::Kluctl | Family::Kapp => self.value("namespace"),
        }
    }

    /// Whether its units work with its own rights unless they, or its flags, name an account.
    pub(super) fn lends_its_rights(&self) -> bool {
        lends_its_rights(self.group)
    }

    pub(super) fn default_account(&self) -> Option<&str> {
        self.value("default-service-account").filter(|_| self.lends_its_rights())
    }

    pub(super) fn account(&self) -> ObjectId {
        let name = self.pod()["spec"]["serviceAccountName"].as_str().unwrap_or("default");
        ObjectId::new("", "ServiceAccount", self.deployment.namespace(), name)
    }
}

pub(super) fn lends_its_rights(group: &str) -> bool {
    group == KUSTOMIZATION.group || group == HELM_RELEASE.group || group.ends_with(".kluctl.io")
}

/// A mirror may rename Flux's images, and other projects have a `helm-controller` too.
fn group_of(deployment: &Object, container: &Value) -> Option<&'static str> {
    let has_flux_variable = items(&container["env"]).any(|variable| variable["name"] == "RUNTIME_NAMESPACE");
    let is_part_of_flux = deployment.label("app.kubernetes.io/part-of") == Some("flux");
    let component = deployment.label("app.kubernetes.io/component").filter(|_| is_part_of_flux && has_flux_variable);
    let group = group_served_by(container).or_else(|| group_served_by(&json!({"image": component?})))?;
    let is_flux = is_part_of_flux || has_flux_variable || text(&container["image"]).contains("flux");
    (is_flux || !group.ends_with(".fluxcd.io")).then_some(group)
}

/// Whether a Pod with these labels is one that a Kubernetes label selector means.
pub(super) fn selects(selector: &Value, labels: &Value) -> bool {
    let meets = |expression: &Value| {
        let label = &labels[text(&expression["key"])];
        let is_listed = items(&expression["values"]).any(|value| value == label);
        match text(&expression["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => !label.is_null(),
            _ => label.is_null(),
        }
    };
    selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).all(meets)
}

pub(super) fn is_pod_of(deployment: &Object, pod: &Object) -> bool {
    pod.namespace() == deployment.namespace()
        && selects(&deployment.json()["spec"]["selector"], &pod.json()["metadata"]["labels"])
        && !matches!(pod.json()["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
}
