//! What alerts send, and which webhooks are genuine. There is no I/O here.

mod alert;
mod chat;
mod commit_status;
mod provider;
mod webhook;

use std::collections::BTreeMap;

use bowline_api::notification::EventSeverity;
use bowline_api::{DecodeError, Spec};
use bowline_manifest::{Object, ObjectId};
use jiff::Timestamp;

pub use self::alert::Alert;
pub use self::provider::{Provider, Request};
pub use self::webhook::{Receiver, Rejection};

/// The decoded data of a Secret.
pub type SecretData = BTreeMap<String, Vec<u8>>;

/// Why a resource cannot be used. It never quotes a Secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Spec(#[from] DecodeError),
    #[error("{0}")]
    Secret(String),
}

/// Something that happened to a resource. Its text has had secret values removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub subject: ObjectId,
    pub api_version: String,
    pub uid: String,
    pub labels: BTreeMap<String, String>,
    pub severity: EventSeverity,
    pub reason: String,
    pub message: String,
    pub metadata: BTreeMap<String, String>,
    /// The Flux controller that would have sent it.
    pub component: &'static str,
    pub time: Timestamp,
    /// Set when it is no event but a unit's verdict on this commit.
    pub commit: Option<String>,
}

impl Notice {
    /// Such as `kustomization/apps.flux-system`.
    fn title(&self) -> String {
        format!("{}/{}.{}", self.subject.kind.to_lowercase(), self.subject.name, self.subject.namespace)
    }

    fn is_error(&self) -> bool {
        self.severity == EventSeverity::Error
    }
}

/// The commit in a revision such as `main@sha1:HASH`, `main/HASH` or `HASH`.
pub fn commit_of(revision: &str) -> Option<&str> {
    let hash = revision.rsplit([':', '/']).next()?;
    (hash.len() == 40 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}

fn decode<S: Spec>(resource: &Object) -> Result<S, DecodeError> {
    let spec = S::decode(resource)?;
    let fields = spec.unsupported();
    if fields.is_empty() { Ok(spec) } else { Err(DecodeError::Unsupported { fields }) }
}

fn invalid(path: &str, message: impl ToString) -> DecodeError {
    DecodeError::Invalid { path: path.to_owned(), message: message.to_string() }
}

/// With `--no-cross-namespace-refs`, fails on the first of `namespaces` that is not the resource's own.
fn confine<'a>(
    resource: &Object,
    path: &str,
    mut namespaces: impl Iterator<Item = &'a str>,
) -> Result<(), DecodeError> {
    match namespaces.find(|namespace| *namespace != resource.namespace()) {
        Some(other) => Err(invalid(
            path,
            format!("{other} is another namespace, and the controller runs with --no-cross-namespace-refs"),
        )),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests;
