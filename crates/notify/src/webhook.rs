//! Receivers: where each listens, whether a request is genuine, and which resources it is about.

use aws_lc_rs::{constant_time, hmac};
use bowline_api::DecodeError;
use bowline_api::notification::{ReceiverSpec, ResourceSelector, Sender};
use bowline_expr::Predicate;
use bowline_manifest::{Digest, Object, ObjectId};
use serde_json::{Value, json};

use crate::{Problem, SecretData, confine, decode, invalid};

pub struct Receiver {
    pub id: ObjectId,
    pub spec: ReceiverSpec,
    sender: Sender,
    /// For each of the spec's resources, the expressions that must hold.
    filters: Vec<Vec<Predicate>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the header {0} is missing, or does not match the token")]
    NotGenuine(&'static str),
    #[error("its event is not among spec.events")]
    OtherEvent,
    #[error("its body is not JSON, which the filters need")]
    NotJson,
}

impl Receiver {
    pub fn read(resource: &Object, allows_cross_namespace_refs: bool) -> Result<Self, DecodeError> {
        let spec: ReceiverSpec = decode(resource)?;
        let sender = spec.sender().ok_or_else(|| invalid("spec.type", "it is not implemented"))?;
        if !allows_cross_namespace_refs {
            confine(resource, "spec.resources", spec.resources.iter().filter_map(|it| it.namespace.as_deref()))?;
        }
        if spec.secret_ref.is_none() {
            return Err(invalid("spec.secretRef", "it is missing, and without a token anyone could guess the path"));
        }
        let compile = |path, source: &Option<String>| {
            source.as_deref().map(Predicate::compile).transpose().map_err(|error| invalid(path, error))
        };
        let common = compile("spec.resourceFilter", &spec.resource_filter)?;
        let mut filters = Vec::new();
        for selector in &spec.resources {
            if selector.name == "*" && selector.match_labels.is_none() {
                return Err(invalid("spec.resources", "the name * needs matchLabels"));
            }
            filters.push(common.iter().cloned().chain(compile("spec.resources[].filter", &selector.filter)?).collect());
        }
        Ok(Self { id: resource.id(), spec, sender, filters })
    }

    pub fn path(&self, secret: &SecretData) -> Result<String, Problem> {
        let parts = [token(secret)?, self.id.name.as_bytes(), self.id.namespace.as_bytes()];
        Ok(format!("/hook/{}", Digest::of(parts.concat()).to_hex()))
    }

    /// Authenticates a request. Only then, and only if a filter needs it, is the body parsed and returned.
    pub fn admit<'a>(
        &self,
        secret: &SecretData,
        header: impl Fn(&str) -> Option<&'a [u8]>,
        body: &[u8],
    ) -> Result<Value, Rejection> {
        let proof = match self.sender {
            Sender::Generic => None,
            Sender::GenericHmac => Some("X-Signature"),
            Sender::Github | Sender::Bitbucket if header("X-Hub-Signature-256").is_some() => {
                Some("X-Hub-Signature-256")
            }
            Sender::Github | Sender::Bitbucket => Some("X-Hub-Signature"),
            Sender::Gitlab => Some("X-Gitlab-Token"),
            Sender::Harbor => Some("Authorization"),
        };
        if let Some(name) = proof {
            let is_genuine = token(secret).ok().zip(header(name)).is_some_and(|(token, given)| match self.sender {
                Sender::Gitlab | Sender::Harbor => constant_time::verify_slices_are_equal(token, given).is_ok(),
                _ => is_signed(token, given, body).is_some(),
            });
            is_genuine.then_some(()).ok_or(Rejection::NotGenuine(name))?;
        }
        let event = match self.sender {
            Sender::Github => Some(header("X-GitHub-Event")),
            Sender::Gitlab => Some(header("X-Gitlab-Event")),
            Sender::Bitbucket => Some(header("X-Event-Key")),
            _ => None,
        };
        let is_listed = |event: &[u8]| self.spec.events.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(event));
        if !self.spec.events.is_empty() && event.is_some_and(|event| !event.is_some_and(is_listed)) {
            return Err(Rejection::OtherEvent);
        }
        if self.filters.iter().all(Vec::is_empty) {
            return Ok(Value::Null);
        }
        // GitHub can send its JSON as the field of a form.
        let in_form = || url::form_urlencoded::parse(body).find(|(key, _)| key == "payload").map(|(_, json)| json);
        serde_json::from_slice(body).ok().or_else(|| serde_json::from_str(&in_form()?).ok()).ok_or(Rejection::NotJson)
    }

    /// Each selector, with whether a request that has this body is about one of its resources.
    pub fn selections<'a>(
        &'a self,
        body: &'a Value,
    ) -> impl Iterator<Item = (&'a ResourceSelector, impl Fn(&Object) -> Result<bool, String>)> {
        self.spec.resources.iter().zip(&self.filters).map(move |(selector, filters)| {
            let accepts = move |resource: &Object| {
                let variables = [("req", body), ("res", resource.json()), ("claims", &json!({}))];
                let mut verdicts =
                    filters.iter().map(|filter| filter.evaluate(&variables).map_err(|it| it.to_string()));
                verdicts.find(|verdict| *verdict != Ok(true)).unwrap_or(Ok(true))
            };
            (selector, accepts)
        })
    }
}

fn token(secret: &SecretData) -> Result<&[u8], Problem> {
    let token = secret.get("token").filter(|token| !token.is_empty());
    token.map(Vec::as_slice).ok_or_else(|| Problem::Secret("the Secret has no token".into()))
}

/// `signature` is `ALGORITHM=HEX`.
fn is_signed(token: &[u8], signature: &[u8], body: &[u8]) -> Option<()> {
    let (algorithm, tag) = str::from_utf8(signature).ok()?.split_once('=')?;
    let algorithm = match algorithm {
        "sha1" => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
        "sha256" => hmac::HMAC_SHA256,
        "sha512" => hmac::HMAC_SHA512,
        _ => return None,
    };
    hmac::verify(&hmac::Key::new(algorithm, token), body, &hex::decode(tag).ok()?).ok()
}
