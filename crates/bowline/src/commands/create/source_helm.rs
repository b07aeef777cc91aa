//! `bowline create source helm`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_api::{Duration, HelmRepositorySpec, HelmRepositoryType, LocalRef, OciProvider};
use url::Url;

use super::Draft;
use super::secret::{Login, read_file};
use crate::flags::Misuse;
use crate::kinds::HELM_REPOSITORIES;
use crate::operands::{One, object_name};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The repository's HTTP or HTTPS address, or oci://REGISTRY/PATH
    #[arg(long)]
    url: String,
    #[command(flatten)]
    login: Login,
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A PEM file with the client's certificate
    #[arg(long, value_name = "FILE", requires = "key_file")]
    cert_file: Option<PathBuf>,
    /// A PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,
    /// An existing Secret with the credentials
    #[arg(long, value_name = "NAME", value_parser = object_name, conflicts_with_all = ["username", "ca_file", "cert_file"])]
    secret_ref: Option<String>,
    /// Send the credentials also to other hosts that the index links to
    #[arg(long)]
    pass_credentials: bool,
    /// Who issues a registry's credentials; only generic is implemented
    #[arg(long, value_name = "PROVIDER", value_parser = |text: &str| serde_json::from_value::<OciProvider>(text.into()))]
    oci_provider: Option<OciProvider>,
}

impl Args {
    pub(super) fn draft(&self, interval: Duration, timeout: Option<Duration>) -> anyhow::Result<Draft> {
        let url = Url::parse(&self.url).ok().filter(Url::has_host);
        let scheme = url.as_ref().map(Url::scheme).unwrap_or_default();
        ensure!(
            matches!(scheme, "http" | "https" | "oci"),
            Misuse("--url must be an address that starts with https://, http:// or oci://".into())
        );
        ensure!(scheme == "oci" || self.oci_provider.is_none(), Misuse("--oci-provider needs an oci:// URL".into()));
        let mut data = self.login.data();
        for (key, flag, file) in [
            ("ca.crt", "--ca-file", &self.ca_file),
            ("tls.crt", "--cert-file", &self.cert_file),
            ("tls.key", "--key-file", &self.key_file),
        ] {
            data.extend(file.as_ref().map(|file| read_file(flag, file)).transpose()?.map(|text| (key, text)));
        }
        let own_secret = (!data.is_empty()).then(|| format!("helm-{}", self.resource.name));
        let spec = HelmRepositorySpec {
            url: self.url.clone(),
            repository_type: (scheme == "oci").then_some(HelmRepositoryType::Oci),
            interval: Some(interval),
            timeout: super::fetch_timeout(timeout)?,
            secret_ref: self.secret_ref.clone().or(own_secret).map(|name| LocalRef { name }),
            pass_credentials: self.pass_credentials,
            provider: self.oci_provider,
            ..HelmRepositorySpec::default()
        };
        let credentials: BTreeMap<_, _> = data.into_iter().map(|(key, it)| (key, BASE64_STANDARD.encode(it))).collect();
        Ok(Draft { credentials, ..Draft::new(&HELM_REPOSITORIES, &self.resource.name, &spec)? })
    }
}
