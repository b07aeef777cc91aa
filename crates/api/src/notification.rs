//! Flux's `Provider`, `Alert` and `Receiver`.

use std::collections::BTreeMap;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{Condition, Duration, LocalRef, ServedKind, Spec};

pub const GROUP: &str = "notification.toolkit.fluxcd.io";
pub const PROVIDER: ServedKind = kind("Provider", "providers", &["v1beta3", "v1beta2", "v1beta1"]);
pub const ALERT: ServedKind = kind("Alert", "alerts", &["v1beta3", "v1beta2", "v1beta1"]);
pub const RECEIVER: ServedKind = kind("Receiver", "receivers", &["v1", "v1beta2", "v1beta1"]);
/// They neither fetch nor deploy, so they are not among the [`SERVED_KINDS`](crate::SERVED_KINDS).
pub const KINDS: [&ServedKind; 3] = [&PROVIDER, &ALERT, &RECEIVER];

const fn kind(kind: &'static str, plural: &'static str, served_versions: &'static [&'static str]) -> ServedKind {
    let (categories, storage_version) = (&["all", "fluxcd", "fluxcd-notifications"], served_versions[0]);
    ServedKind { group: GROUP, kind, plural, short_names: &[], categories, storage_version, served_versions }
}

/// A service to which alerts are sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderSpec {
    /// generic, generic-hmac, slack, msteams, discord, telegram, alertmanager, github, gitlab or gitea.
    #[serde(rename = "type")]
    pub type_: String,
    /// The service's URL, or for a commit status the repository's. The Secret's address takes precedence.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The Slack channel, or the Telegram chat as ID or ID:THREAD.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    /// The name under which messages appear.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    /// A Secret with any of address, token, username, password, headers and proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A Secret with ca.crt for a private authority, and tls.crt and tls.key for a client certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cert_secret_ref: Option<LocalRef>,
    /// A proxy's URL.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    /// A Secret with the address and credentials of a proxy. It takes precedence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_secret_ref: Option<LocalRef>,
    /// The ServiceAccount whose cloud identity is used.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// A CEL expression for the name of a commit status.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub commit_status_expr: Option<String>,
    /// Has no effect: the Secrets are read for each message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Duration>,
    /// The time allowed for one request; 15s by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Drops all messages until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
}

/// The providers that are implemented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Service {
    Generic,
    GenericHmac,
    Slack,
    Msteams,
    Discord,
    Telegram,
    Alertmanager,
    Github,
    Gitlab,
    Gitea,
}

impl Service {
    pub fn takes_commit_statuses(self) -> bool {
        matches!(self, Self::Github | Self::Gitlab | Self::Gitea)
    }
}

impl ProviderSpec {
    pub fn service(&self) -> Option<Service> {
        serde_json::from_value(self.type_.as_str().into()).ok()
    }
}

impl Spec for ProviderSpec {
    const KIND: &'static ServedKind = &PROVIDER;
    type Status = NotificationStatus;

    fn unsupported(&self) -> Vec<String> {
        set_fields(&[
            (&format!("spec.type: {}", self.type_), self.service().is_none()),
            ("spec.serviceAccountName (workload identity)", self.service_account_name.is_some()),
            ("spec.commitStatusExpr", self.commit_status_expr.is_some()),
        ])
    }
}

/// Which events go to a Provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AlertSpec {
    /// A Provider in the same namespace.
    pub provider_ref: LocalRef,
    /// The resources whose events are sent.
    pub event_sources: Vec<ResourceSelector>,
    /// With error, only warnings are sent.
    #[schemars(extend("default" = "info"))]
    #[serde(default)]
    pub event_severity: EventSeverity,
    /// Added to each message.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub event_metadata: BTreeMap<String, String>,
    /// Regular expressions. If there are any, a message must match one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inclusion_list: Vec<String>,
    /// Regular expressions, none of which a message may match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclusion_list: Vec<String>,
    /// The same as summary in eventMetadata.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Sends nothing until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EventSeverity {
    #[default]
    Info,
    Error,
}

impl Spec for AlertSpec {
    const KIND: &'static ServedKind = &ALERT;
    type Status = NotificationStatus;

    fn unsupported(&self) -> Vec<String> {
        set_fields(&[("spec.eventSources[].filter", self.event_sources.iter().any(|it| it.filter.is_some()))])
    }
}

/// One resource, or several of a kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSelector {
    /// By default, the one that Bowline serves for the kind.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// Such as GitRepository, Kustomization, HelmRelease, App or KluctlDeployment.
    pub kind: String,
    /// A name, or * for any.
    pub name: String,
    /// By default, that of the resource which refers to it.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Labels that it must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub match_labels: Option<BTreeMap<String, String>>,
    /// In a Receiver: a CEL expression over req and res that must hold, besides resourceFilter.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
}

/// A webhook that has resources reconciled at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReceiverSpec {
    /// generic, generic-hmac, github, gitlab, bitbucket or harbor.
    #[serde(rename = "type")]
    pub type_: String,
    /// The resources to reconcile.
    pub resources: Vec<ResourceSelector>,
    /// A CEL expression over req, the body, and res, a resource's metadata, that must hold.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub resource_filter: Option<String>,
    /// The events of GitHub, GitLab or Bitbucket that count; by default all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    /// A Secret with the token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The time between two looks at the Secret for the status; 10m by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Duration>,
    /// Turns all requests away until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// The issuers of tokens for the type generic-oidc.
    #[schemars(schema_with = "free_form_list")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub oidc_providers: Vec<serde_json::Value>,
}

fn free_form_list(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}})
}

/// The senders of webhooks that are implemented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sender {
    Generic,
    GenericHmac,
    Github,
    Gitlab,
    Bitbucket,
    Harbor,
}

impl ReceiverSpec {
    pub fn sender(&self) -> Option<Sender> {
        serde_json::from_value(self.type_.as_str().into()).ok()
    }
}

impl Spec for ReceiverSpec {
    const KIND: &'static ServedKind = &RECEIVER;
    type Status = NotificationStatus;

    fn unsupported(&self) -> Vec<String> {
        set_fields(&[
            (&format!("spec.type: {}", self.type_), self.sender().is_none()),
            ("spec.oidcProviders", !self.oidc_providers.is_empty()),
        ])
    }
}

/// Whether the resource can be used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NotificationStatus {
    /// The generation that the conditions describe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, and Stalled when only a change of the spec can help.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Of a Receiver: the path at which it listens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub webhook_path: Option<String>,
    /// The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
}
