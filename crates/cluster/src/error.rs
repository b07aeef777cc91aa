//! Why a request failed, in the terms that callers decide by.

use std::fmt;

use bowline_manifest::GroupKind;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot reach the API server at {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("{0}")]
    Refused(Refusal),
    /// Discovery succeeded and does not list the kind, or not at the version asked for.
    #[error("the cluster does not serve {kind}{}", describe_versions(version.as_deref(), served))]
    UnknownKind { kind: GroupKind, version: Option<String>, served: Vec<String> },
    #[error("{0}")]
    BadName(String),
    #[error("the API server's answer is not usable: {0}")]
    Malformed(String),
}

impl Error {
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub fn has_code(&self, code: u16) -> bool {
        self.refusal().is_some_and(|refusal| refusal.code == code)
    }

    /// The identity lacks the right, as opposed to admission or a quota saying no.
    pub fn is_denied(&self) -> bool {
        self.refusal().is_some_and(|it| it.code == 403 && it.message.contains("is forbidden: User "))
    }

    /// The object exists already, or is no longer the one that the request's preconditions named.
    pub fn is_conflict(&self) -> bool {
        self.has_code(409)
    }
}

fn describe_versions(version: Option<&str>, served: &[String]) -> String {
    match version {
        Some(version) if !served.is_empty() => format!(" at version {version}, only at {}", served.join(", ")),
        _ => String::new(),
    }
}

/// An error status from the server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
    /// The name of the object that the status is about. A 404 without one is about the route, not an object.
    subject: Option<String>,
}

impl Refusal {
    pub(crate) fn from_status(code: u16, status: &Value) -> Self {
        Self {
            code,
            message: status["message"].as_str().unwrap_or_default().to_owned(),
            subject: status["details"]["name"].as_str().map(str::to_owned),
        }
    }

    pub(crate) fn from_body(code: u16, body: &[u8]) -> Self {
        match serde_json::from_slice::<Value>(body) {
            Ok(status) if status["kind"] == "Status" => Self::from_status(code, &status),
            _ => {
                let text: String = String::from_utf8_lossy(body).trim().chars().take(300).collect();
                Self { code, message: format!("HTTP {code}: {text}"), subject: None }
            }
        }
    }

    pub(crate) fn is_missing_route(&self) -> bool {
        self.code == 404 && self.subject.is_none()
    }

    pub(crate) fn is_missing_object(&self) -> bool {
        self.code == 404 && self.subject.is_some()
    }

    /// The object does not fit its kind's schema. Server-side apply reports that as an internal error.
    pub fn is_schema_mismatch(&self) -> bool {
        self.message.contains("failed to create typed patch object")
    }

    /// The live object's field owners name an API version that cannot express the object any more.
    pub fn is_stale_owner_version(&self) -> bool {
        let is_conversion = self.message.contains("failed to convert") && !self.is_webhook_failure();
        self.code == 500 && is_conversion && !self.is_schema_mismatch()
    }

    /// Another Service has the node port or the address.
    pub fn is_allocation_clash(&self) -> bool {
        self.message.contains("is already allocated")
    }

    /// A webhook or an admission policy said no, as opposed to the kind's own validation.
    pub fn is_policy_denial(&self) -> bool {
        self.message.contains("denied the request") || self.message.contains("denied request")
    }

    /// An admission or conversion webhook is down. Each try may take its whole timeout.
    pub fn is_webhook_failure(&self) -> bool {
        self.message.contains("failed calling webhook") || self.message.contains("conversion webhook")
    }

    /// Whether the same request may succeed a moment later.
    pub(crate) fn is_passing(&self) -> bool {
        match self.code {
            429 | 502..=504 => true,
            500 => {
                !(self.is_schema_mismatch()
                    || self.is_stale_owner_version()
                    || self.is_policy_denial()
                    || self.is_webhook_failure())
            }
            _ => false,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.message.as_str() {
            "" => write!(f, "the API server answered HTTP {}", self.code),
            message => f.write_str(message),
        }
    }
}

pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
