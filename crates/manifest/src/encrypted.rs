//! Recognising what SOPS has encrypted. Decrypting it is the host's job.

use std::borrow::Cow;
use std::fmt;

use memchr::memmem;

use crate::yaml;

/// The ways in which SOPS reads and writes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SopsFormat {
    Yaml,
    Json,
    Dotenv,
    Ini,
    /// Any bytes. Encrypted, they are the field `data` of a JSON file.
    Binary,
}

impl SopsFormat {
    /// The format of a file or a Secret's key with this name, as Flux chooses it.
    pub fn for_name(name: &str) -> Self {
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("yaml" | "yml") => Self::Yaml,
            Some("json" | "dockerconfigjson") => Self::Json,
            Some("env") => Self::Dotenv,
            Some("ini") => Self::Ini,
            _ => Self::Binary,
        }
    }

    /// The format in which `bytes` are encrypted, if they are.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        [Self::Dotenv, Self::Json, Self::Yaml, Self::Ini].into_iter().find(|format| format.is_encrypted(bytes))
    }

    /// Whether `bytes` hold the metadata that SOPS writes in this format.
    pub fn is_encrypted(self, bytes: &[u8]) -> bool {
        let markers: &[&str] = match self {
            Self::Yaml => &["mac: ENC["],
            Self::Json | Self::Binary => &["\"mac\": \"ENC["],
            Self::Dotenv => &["sops_mac=ENC["],
            Self::Ini => &["[sops]", "ENC["],
        };
        let text = as_utf8(bytes);
        markers.iter().all(|marker| memmem::find(&text, marker.as_bytes()).is_some())
    }
}

impl fmt::Display for SopsFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yaml => "YAML",
            Self::Json => "JSON",
            Self::Dotenv => "dotenv",
            Self::Ini => "INI",
            Self::Binary => "binary",
        })
    }
}

/// A file to decrypt.
#[derive(Clone, Copy)]
pub struct Encrypted<'a> {
    /// For messages.
    pub file: &'a str,
    pub bytes: &'a [u8],
    pub input: SopsFormat,
    pub output: SopsFormat,
}

/// The parts of one encrypted value, `ENC[AES256_GCM,data:…,iv:…,tag:…,type:…]`. All but `kind` are base64.
#[derive(Clone, Copy)]
pub struct Envelope<'a> {
    pub data: &'a str,
    pub iv: &'a str,
    pub tag: &'a str,
    pub kind: &'a str,
}

impl<'a> Envelope<'a> {
    const START: &'static str = "ENC[AES256_GCM,data:";

    /// The encrypted value with which `text` starts.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut rest = text.strip_prefix(Self::START)?;
        let mut part = |end: &str| {
            let (part, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))?);
            rest = after.strip_prefix(end)?;
            Some(part)
        };
        Some(Self { data: part(",iv:")?, iv: part(",tag:")?, tag: part(",type:")?, kind: part("]")? })
    }

    /// Whether there is an encrypted value anywhere in `bytes`.
    pub fn occurs_in(bytes: &[u8]) -> bool {
        as_utf8(bytes).utf8_chunks().any(|chunk| {
            let text = chunk.valid();
            text.match_indices(Self::START).any(|(at, _)| Envelope::parse(&text[at..]).is_some())
        })
    }
}

/// PowerShell saves what SOPS prints as UTF-16.
fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    match yaml::decode("", bytes) {
        Ok(Cow::Owned(text)) => Cow::Owned(text.into_bytes()),
        _ => Cow::Borrowed(bytes),
    }
}
