//! What the commands on OCI artifacts share: the flags that reach a registry, and Docker's logins.

use std::io::{self, Write as _};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, anyhow, bail, ensure};
use bowline_source::{Fetcher, OciAddress, OciReference, OciRemote, OciSource, RegistryLogin, Transport};
use clap::builder::NonEmptyStringValueParser;
use serde_json::Value;

use crate::flags::{Misuse, refused};
use crate::globals::Globals;

/// The name under which Docker keeps its login to Docker Hub.
const DOCKER_HUB: (&str, &str) = ("index.docker.io", "https://index.docker.io/v1/");

#[derive(clap::Args)]
#[command(arg = refused("debug"))]
pub(crate) struct RegistryFlags {
    /// USER:PASSWORD, or a token alone [default: the login in Docker's config.json]
    #[arg(long, value_name = "CREDENTIALS", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    creds: Option<String>,
    /// Allow plain HTTP, and any certificate
    #[arg(long)]
    insecure_registry: bool,
    /// Who issues the credentials; only generic is implemented
    #[arg(long, default_value = "generic", hide_default_value = true)]
    provider: String,
}

/// The repository and, if the URL ends in one, the tag or digest.
pub(crate) fn artifact_url(url: &str) -> Result<(OciAddress, Option<OciReference>), Misuse> {
    // Not a parser of clap's, whose errors quote the value: it may hold a password.
    OciAddress::parse_artifact(url).map_err(|error| Misuse(error.to_string()))
}

impl RegistryFlags {
    /// Does `work` on the repository, within `--timeout`.
    pub(crate) fn with_remote<T>(
        &self,
        address: &OciAddress,
        globals: &Globals,
        work: impl FnOnce(&mut OciRemote<'_>) -> Result<T, bowline_source::Error>,
    ) -> anyhow::Result<T> {
        let (fetcher, source) = (Fetcher::default(), self.source(address, globals)?);
        fetcher.oci(&source).and_then(|mut remote| work(&mut remote)).map_err(|error| {
            // The advice is written for resources.
            anyhow!(error.to_string().replace("in the Secret as `ca.crt`", "in a file, and name that in SSL_CERT_FILE"))
        })
    }

    fn source(&self, address: &OciAddress, globals: &Globals) -> anyhow::Result<OciSource> {
        let provider = &self.provider;
        ensure!(
            provider == "generic",
            Misuse(format!("this release of Bowline does not implement --provider={provider}; use `docker login`"))
        );
        globals.warn_of_unused_namespace("a registry has no namespaces");
        let login = match self.creds.as_deref().map(|creds| (creds, creds.split_once(':'))) {
            Some((_, Some((username, password)))) => {
                RegistryLogin::Password { username: username.to_owned(), password: password.to_owned() }
            }
            Some((token, None)) => RegistryLogin::AccessToken(token.to_owned()),
            None => docker_login(address)?.unwrap_or_default(),
        };
        let transport = transport()?;
        Ok(OciSource {
            address: address.clone(),
            login,
            transport: if self.insecure_registry { transport.trusting_anyone() } else { transport },
            insecure: self.insecure_registry,
            timeout: globals.time_limit().unwrap_or(Duration::MAX),
        })
    }
}

/// The system's verifier reads this file too, but turns down a server's own certificate from `openssl req -x509`.
fn transport() -> anyhow::Result<Transport> {
    let Some(file) = env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) else {
        return Ok(Transport::default());
    };
    let pem = fs::read(&file).with_context(|| format!("cannot read SSL_CERT_FILE {}", file.display()))?;
    let transport = Transport::default().with_certificates(&[("ca.crt".to_owned(), pem)].into());
    transport.map_err(|_| anyhow!("SSL_CERT_FILE {} must hold certificates in PEM format", file.display()))
}

fn docker_login(address: &OciAddress) -> anyhow::Result<Option<RegistryLogin>> {
    let folder = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let Some(folder) = folder.or_else(|| Some(env::home_dir()?.join(".docker"))) else { return Ok(None) };
    let file = folder.join("config.json");
    let unreadable = || format!("cannot read {}", file.display());
    let config = match fs::read(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.with_context(unreadable)?,
    };
    if config.trim_ascii().is_empty() {
        return Ok(None);
    }
    let stored = RegistryLogin::from_docker_config(&config, address).with_context(unreadable)?;
    let config: Value = serde_json::from_slice(&config).unwrap_or_default();
    let server = if address.registry() == DOCKER_HUB.0 { DOCKER_HUB.1 } else { address.registry() };
    match config["credHelpers"][server].as_str().or(config["credsStore"].as_str()).filter(|name| !name.is_empty()) {
        Some(helper) => Ok(ask_helper(&format!("docker-credential-{helper}"), server)?.or(stored)),
        None => Ok(stored),
    }
}

/// Speaks the protocol of Docker's credential helpers.
fn ask_helper(program: &str, server: &str) -> anyhow::Result<Option<RegistryLogin>> {
    let run = || {
        let mut child = Command::new(program).arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // A helper is free to answer without reading.
        let _ = child.stdin.take().map(|mut input| input.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = run().with_context(|| format!("cannot run {program}, which Docker's config.json names"))?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    match (answer["Username"].as_str(), answer["Secret"].as_str()) {
        (_, Some("")) => Ok(None),
        (Some("<token>"), Some(token)) => Ok(Some(RegistryLogin::RefreshToken(token.to_owned()))),
        (Some(username), Some(password)) => {
            Ok(Some(RegistryLogin::Password { username: username.to_owned(), password: password.to_owned() }))
        }
        _ if output.stdout.starts_with(b"credentials not found") => Ok(None),
        _ => bail!("{program} gave no login for {server} ({}); run `docker login`, or give --creds", output.status),
    }
}
