//! `bowline create secret proxy`

use bowline_source::Transport;

use super::{Content, Login, as_read};
use crate::flags::Misuse;
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    /// The proxy's URL
    #[arg(long, value_name = "URL")]
    address: String,
    #[command(flatten)]
    login: Login,
}

impl Args {
    pub(super) fn content(&self) -> anyhow::Result<Content> {
        let mut data = self.login.data();
        data.insert("address", self.address.clone());
        Transport::default().with_proxy(&as_read(&data)).map_err(|error| Misuse(format!("--address: {error}")))?;
        Ok(Content { name: self.secret.name.clone(), secret_type: Some("Opaque"), data })
    }
}
