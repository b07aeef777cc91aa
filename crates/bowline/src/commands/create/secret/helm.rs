//! `bowline create secret helm`

use anyhow::ensure;

use super::{Content, Login, tls};
use crate::flags::Misuse;
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    #[command(flatten)]
    login: Login,
    #[command(flatten)]
    files: tls::Files,
}

impl Args {
    pub(super) fn content(&self) -> anyhow::Result<Content> {
        let mut data = self.login.data();
        data.extend(self.files.read()?);
        ensure!(!data.is_empty(), Misuse("give --username and --password, or certificate files, or both".into()));
        let types = [("tls.crt", "kubernetes.io/tls"), ("username", "kubernetes.io/basic-auth")];
        let secret_type = types.into_iter().find(|(key, _)| data.contains_key(key)).map_or("Opaque", |(_, name)| name);
        Ok(Content { name: self.secret.name.clone(), secret_type: Some(secret_type), data })
    }
}
