//! `bowline create secret oci`

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::Content;
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    /// The registry, or a repository in it, such as registry.example/team/charts
    #[arg(long, value_parser = registry)]
    url: String,
    /// The user name
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    username: String,
    /// The password or token
    #[arg(short, long, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: String,
}

fn registry(text: &str) -> Result<String, &'static str> {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "._-:/[]".contains(character);
    let valid = !text.is_empty() && !text.starts_with('/') && !text.contains("//") && text.chars().all(allowed);
    valid.then(|| text.to_owned()).ok_or("expected HOST[:PORT][/PATH], without a scheme")
}

impl Args {
    pub(super) fn content(&self) -> Content {
        let Self { url, username, password, .. } = self;
        let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
        let config = json!({"auths": {url: {"username": username, "password": password, "auth": auth}}});
        Content {
            name: self.secret.name.clone(),
            secret_type: Some("kubernetes.io/dockerconfigjson"),
            data: [(".dockerconfigjson", format!("{config:#}"))].into(),
        }
    }
}
