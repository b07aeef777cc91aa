//! From a Provider and a notice to the request that delivers it.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::DecodeError;
use bowline_api::notification::{ProviderSpec, Service};
use bowline_manifest::{Object, yaml};
use serde_json::{Value, json};
use url::Url;

use crate::{Notice, Problem, SecretData, chat, commit_status, decode, invalid};

pub struct Provider {
    pub spec: ProviderSpec,
    pub service: Service,
    uid: String,
}

/// A POST of JSON. It has no `Debug`, since its URL and headers are secret.
pub struct Request {
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Provider {
    pub fn read(resource: &Object) -> Result<Self, DecodeError> {
        let spec: ProviderSpec = decode(resource)?;
        let service = spec.service().ok_or_else(|| invalid("spec.type", "it is not implemented"))?;
        if service == Service::Telegram && spec.channel.is_none() {
            return Err(invalid("spec.channel", "Telegram needs the chat's id here"));
        }
        Ok(Self { spec, service, uid: resource.uid().to_owned() })
    }

    pub fn timeout(&self) -> Duration {
        self.spec.timeout.map_or(Duration::from_secs(15), |timeout| timeout.to_std())
    }

    /// A Git host gets verdicts on commits, and every other service gets events.
    pub fn wants(&self, notice: &Notice) -> bool {
        !self.spec.suspend && self.service.takes_commit_statuses() == notice.commit.is_some()
    }

    /// Fails unless `secret` has all that a request needs.
    pub fn check(&self, secret: &SecretData) -> Result<(), Problem> {
        self.credentials(secret).and_then(|_| self.address(secret)).map(drop)
    }

    pub fn request(&self, secret: &SecretData, notice: &Notice) -> Result<Request, Problem> {
        let (mut url, mut headers) = (self.address(secret)?, self.credentials(secret)?);
        let (channel, username) = (self.spec.channel.as_deref(), self.spec.username.as_deref());
        let body = match self.service {
            Service::Generic | Service::GenericHmac => event(notice),
            Service::Slack => chat::slack(notice, channel, username),
            Service::Msteams => chat::teams(notice),
            Service::Discord => chat::discord(notice, username),
            Service::Telegram => chat::telegram(notice, channel.unwrap_or_default()),
            Service::Alertmanager => alertmanager(notice),
            Service::Github | Service::Gitlab | Service::Gitea => {
                url = commit_status::endpoint(self.service, &url, notice.commit.as_deref().unwrap_or_default());
                commit_status::body(self.service, notice, &self.uid)
            }
        };
        let body = body.to_string();
        if matches!(self.service, Service::Generic | Service::GenericHmac) {
            headers.insert(0, ("Gotk-Component".into(), notice.component.into()));
        }
        if self.service == Service::GenericHmac {
            let key = hmac::Key::new(hmac::HMAC_SHA256, self.token(secret)?.as_bytes());
            headers.push(("X-Signature".into(), format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())))));
        }
        Ok(Request { url, headers, body })
    }

    /// Why an answer with a status of 2xx is a failure all the same, or with any other status, `Ok` if it is none.
    pub fn judge(&self, status: u16, answer: &[u8]) -> Result<(), String> {
        let json: Value = serde_json::from_slice(answer).unwrap_or_default();
        let is_repeat = || json["message"].as_str().is_some_and(|it| it.starts_with("Cannot transition status"));
        match (self.service, status) {
            (Service::Slack, 200..300) if json["ok"] == false => {
                // Slack's codes are words such as channel_not_found. Anything else from a server stays unquoted.
                let is_code =
                    |code: &&str| code.len() < 64 && code.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
                Err(format!("Slack answered {}", json["error"].as_str().filter(is_code).unwrap_or("with an error")))
            }
            (_, 200..300) => Ok(()),
            (Service::Gitlab, 400) if is_repeat() => Ok(()),
            _ => Err(format!("the server answered {status}")),
        }
    }

    fn address(&self, secret: &SecretData) -> Result<Url, Problem> {
        let address = match self.service {
            Service::Telegram => Some(format!("https://api.telegram.org/bot{}/sendMessage", self.token(secret)?)),
            _ => text(secret, "address").or_else(|| self.spec.address.clone()),
        };
        let address =
            address.ok_or_else(|| Problem::Secret("there is no address, in the spec or the Secret".into()))?;
        let url = match self.service {
            Service::Discord => Url::parse(address.trim_end_matches("/slack")).ok(),
            service if service.takes_commit_statuses() => commit_status::repository(&address),
            _ => Url::parse(&address).ok(),
        };
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Problem::Secret("the address is not an HTTP or HTTPS URL".into()))
    }

    fn token(&self, secret: &SecretData) -> Result<String, Problem> {
        text(secret, "token").or_else(|| text(secret, "password")).ok_or_else(|| {
            Problem::Secret(match secret.contains_key("githubAppID") {
                true => "this release of Bowline does not implement GitHub Apps for a Provider; give a token".into(),
                false => format!("the type {} needs a Secret with the key token", self.spec.type_),
            })
        })
    }

    fn credentials(&self, secret: &SecretData) -> Result<Vec<(String, String)>, Problem> {
        let bearer = text(secret, "token").map(|token| format!("Bearer {token}"));
        let authorization = match self.service {
            Service::Generic => return custom_headers(secret),
            Service::GenericHmac => return self.token(secret).and_then(|_| custom_headers(secret)),
            Service::Gitlab => return Ok(vec![("PRIVATE-TOKEN".into(), self.token(secret)?)]),
            Service::Github => Some(format!("Bearer {}", self.token(secret)?)),
            Service::Gitea => Some(format!("token {}", self.token(secret)?)),
            Service::Slack => bearer,
            Service::Alertmanager => {
                let login = text(secret, "username").zip(text(secret, "password"));
                login
                    .map(|(user, password)| format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
                    .or(bearer)
            }
            Service::Msteams | Service::Discord | Service::Telegram => None,
        };
        Ok(authorization.into_iter().map(|value| ("Authorization".into(), value)).collect())
    }
}

fn text(secret: &SecretData, key: &str) -> Option<String> {
    secret.get(key).map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned()).filter(|text| !text.is_empty())
}

fn custom_headers(secret: &SecretData) -> Result<Vec<(String, String)>, Problem> {
    let Some(bytes) = secret.get("headers") else { return Ok(Vec::new()) };
    let headers = yaml::parse_json("headers", bytes)
        .ok()
        .and_then(|mut documents| serde_json::from_value(documents.pop().unzip().0.unwrap_or_default()).ok());
    let headers: Option<BTreeMap<String, String>> =
        headers.ok_or_else(|| Problem::Secret("the Secret's headers are not a YAML map of texts".into()))?;
    Ok(headers.into_iter().flatten().collect())
}

/// Flux's event, as its generic provider sends it.
fn event(notice: &Notice) -> Value {
    let subject = &notice.subject;
    json!({
        "involvedObject": {
            "apiVersion": notice.api_version, "kind": subject.kind, "namespace": subject.namespace, "name": subject.name, "uid": notice.uid,
        },
        "severity": notice.severity,
        "timestamp": format!("{:.0}", notice.time),
        "message": notice.message,
        "reason": notice.reason,
        "metadata": notice.metadata,
        "reportingController": notice.component,
    })
}

/// With the labels that routes written for Flux match.
fn alertmanager(notice: &Notice) -> Value {
    let (subject, mut metadata) = (&notice.subject, notice.metadata.clone());
    let mut annotations = json!({"message": notice.message});
    metadata.remove("summary").into_iter().for_each(|summary| annotations["summary"] = summary.into());
    let label_name = |key: String| key.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut labels: BTreeMap<_, _> = metadata.into_iter().map(|(key, value)| (label_name(key), json!(value))).collect();
    let (initial, rest) = notice.reason.split_at(notice.reason.ceil_char_boundary(1));
    let own = [
        ("alertname", json!(format!("Flux{}{}{}", subject.kind, initial.to_uppercase(), rest.to_lowercase()))),
        ("severity", json!(notice.severity)),
        ("reason", json!(notice.reason)),
        ("kind", json!(subject.kind)),
        ("name", json!(subject.name)),
        ("namespace", json!(subject.namespace)),
        ("reportingcontroller", json!(notice.component)),
    ];
    labels.extend(own.map(|(key, value)| (key.to_owned(), value)));
    json!([{"labels": labels, "annotations": annotations, "startsAt": format!("{:.0}", notice.time)}])
}
