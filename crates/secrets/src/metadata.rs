//! The `sops` section of a file: who can open it, and which values are encrypted.

use std::collections::BTreeMap;

use regex::{Regex, RegexBuilder};

use crate::error::Error;
use crate::tree::{Entry, Value};

/// Each may cost a private-key operation.
const MAX_RECIPIENTS: usize = 256;
/// Longer than any flattened name that SOPS writes and that is read here.
const MAX_NAME_BYTES: usize = 128;
const MAX_REGEX_BYTES: usize = 1 << 20;

/// What holds a key that can open a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Provider {
    Age,
    Pgp,
    /// A key service, by its name. These need credentials and a network.
    Service(&'static str),
}

/// Each provider's list in the metadata, and the fields that together name one of its keys.
const PROVIDERS: [(Provider, &str, &[&str]); 7] = [
    (Provider::Age, "age", &["recipient"]),
    (Provider::Pgp, "pgp", &["fp"]),
    (Provider::Service("AWS KMS"), "kms", &["arn"]),
    (Provider::Service("GCP KMS"), "gcp_kms", &["resource_id"]),
    (Provider::Service("Azure Key Vault"), "azure_kv", &["vault_url", "name"]),
    (Provider::Service("Vault"), "hc_vault", &["engine_path", "key_name"]),
    (Provider::Service("HuaweiCloud KMS"), "hckms", &["key_id"]),
];

pub(crate) struct Recipient {
    pub(crate) provider: Provider,
    pub(crate) name: String,
    /// The data key, or this group's share of it, encrypted to the recipient.
    pub(crate) wrapped: String,
}

/// Which values are encrypted. A key that matches decides for everything below it.
pub(crate) enum Rule {
    Except(Matcher),
    Only(Matcher),
    /// Comments decide, and kustomize drops those; so each value shows by its form whether it is encrypted.
    ByForm,
}

pub(crate) enum Matcher {
    Suffix(String),
    Regex(Regex),
}

impl Matcher {
    pub(crate) fn matches(&self, key: &str) -> bool {
        match self {
            Self::Suffix(suffix) => key.ends_with(suffix),
            Self::Regex(regex) => regex.is_match(key),
        }
    }
}

pub(crate) struct Metadata {
    /// Any one recipient of a group opens that group's share.
    pub(crate) groups: Vec<Vec<Recipient>>,
    /// How many groups it takes.
    pub(crate) threshold: usize,
    pub(crate) rule: Rule,
    /// As SOPS prints it, since it is authenticated with the MAC.
    pub(crate) last_modified: String,
    pub(crate) mac: String,
    pub(crate) mac_only_encrypted: bool,
}

impl Metadata {
    pub(crate) fn read(section: &[Entry]) -> Result<Self, Error> {
        let mut fields = Fields::default();
        section.iter().for_each(|entry| fields.add(entry.key.clone(), &entry.value));
        let groups = fields.groups();
        match groups.iter().map(Vec::len).sum() {
            0 => return Err(Error::new("the sops metadata names no key").with_hint("encrypt the file again")),
            1..=MAX_RECIPIENTS => {}
            _ => return Err(Error::new(format!("the file has more recipients than the limit of {MAX_RECIPIENTS}"))),
        }
        let threshold = match fields.get("shamir_threshold").parse() {
            Ok(threshold @ 2..) if groups.len() > 1 => threshold,
            _ => groups.len(),
        };
        Ok(Self {
            groups,
            threshold,
            rule: fields.rule()?,
            last_modified: fields.get("lastmodified").replace("+00:00", "Z"),
            mac: fields.get("mac").into(),
            mac_only_encrypted: fields.get("mac_only_encrypted").eq_ignore_ascii_case("true"),
        })
    }
}

/// The section as dotenv and INI files hold it, with names such as `age__list_0__map_enc`.
#[derive(Default)]
struct Fields(BTreeMap<String, String>);

impl Fields {
    fn add(&mut self, name: String, value: &Value) {
        match value {
            _ if name.len() > MAX_NAME_BYTES => {}
            Value::Map(entries) => {
                entries.iter().for_each(|entry| self.add(format!("{name}__map_{}", entry.key), &entry.value));
            }
            Value::List(items) => {
                for (index, item) in items.iter().filter(|item| !item.is_comment()).enumerate() {
                    self.add(format!("{name}__list_{index}"), &item.value);
                }
            }
            scalar => self.0.extend(scalar.canonical().map(|text| (name, String::from_utf8_lossy(&text).into()))),
        }
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The prefix of the fields of each mapping in a list.
    fn items(&self, list: String) -> impl Iterator<Item = String> {
        (0..).map(move |index| format!("{list}__list_{index}__map_")).take_while(|prefix| {
            self.0.range(prefix.clone()..).next().is_some_and(|(name, _)| name.starts_with(prefix))
        })
    }

    fn groups(&self) -> Vec<Vec<Recipient>> {
        match self.group("") {
            only if !only.is_empty() => vec![only],
            _ => self.items("key_groups".into()).map(|prefix| self.group(&prefix)).collect(),
        }
    }

    fn group(&self, prefix: &str) -> Vec<Recipient> {
        let mut recipients = Vec::new();
        for (provider, list, naming) in PROVIDERS {
            for item in self.items(format!("{prefix}{list}")) {
                let field = |name: &&str| self.get(&format!("{item}{name}"));
                let name = naming.iter().map(field).collect::<Vec<_>>().join("/");
                recipients.push(Recipient { provider, name, wrapped: field(&"enc").replace("\\n", "\n") });
            }
        }
        recipients
    }

    fn rule(&self) -> Result<Rule, Error> {
        let names =
            ["suffix", "regex", "comment_regex"].map(|by| [format!("encrypted_{by}"), format!("unencrypted_{by}")]);
        let given: Vec<&str> =
            names.iter().flatten().map(String::as_str).filter(|name| !self.get(name).is_empty()).collect();
        let name = match given[..] {
            [] => return Ok(Rule::Except(Matcher::Suffix("_unencrypted".into()))),
            [name] => name,
            _ => return Err(Error::new(format!("the sops metadata has {}", given.join(" and "))).with_hint("keep one")),
        };
        let matcher = match name.split_once('_') {
            Some((_, "suffix")) => Some(Matcher::Suffix(self.get(name).into())),
            // Go accepts a few patterns that this engine does not.
            Some((_, "regex")) => {
                RegexBuilder::new(self.get(name)).size_limit(MAX_REGEX_BYTES).build().ok().map(Matcher::Regex)
            }
            _ => None,
        };
        Ok(matcher.map_or(Rule::ByForm, if name.starts_with("un") { Rule::Except } else { Rule::Only }))
    }
}
