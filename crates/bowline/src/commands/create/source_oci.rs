//! `bowline create source oci`

use bowline_api::{
    Duration, LayerSelector, LocalRef, OciProvider, OciRef, OciRepositorySpec, OciVerification, OidcIdentity,
    SignatureProvider,
};
use bowline_source::{OciAddress, OciReference};
use clap::builder::NonEmptyStringValueParser;

use super::Draft;
use crate::flags::Misuse;
use crate::kinds::OCI;
use crate::operands::{One, object_name};
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The repository's address, as oci://REGISTRY/PATH
    #[arg(long)]
    url: String,
    #[command(flatten)]
    reference: Reference,
    /// The layer to take, and whether to extract or copy it
    #[arg(long, value_name = "MEDIA-TYPE:OPERATION", value_parser = layer_selector)]
    layer_selector: Option<LayerSelector>,
    /// Patterns, as in .gitignore, of files to leave out
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    ignore_paths: Vec<String>,
    /// An existing image pull Secret
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    secret_ref: Option<String>,
    /// A ServiceAccount whose image pull Secrets are used
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    service_account: Option<String>,
    /// An existing Secret with an authority to trust, or a client certificate
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    cert_ref: Option<String>,
    /// An existing Secret with the address and credentials of a proxy
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    proxy_secret_ref: Option<String>,
    /// Allow plain HTTP and, without --cert-ref, any certificate
    #[arg(long)]
    insecure: bool,
    /// Who issues the credentials; only generic is implemented
    #[arg(long, default_value = "generic", value_parser = |text: &str| serde_json::from_value::<OciProvider>(text.into()))]
    provider: OciProvider,
    #[command(flatten)]
    verification: Verification,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct Reference {
    /// The tag to follow
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    tag: Option<String>,
    /// Follow the highest tag in this range of versions; wins over --tag
    #[arg(long, value_name = "RANGE", value_parser = NonEmptyStringValueParser::new())]
    tag_semver: Option<String>,
    /// The manifest to stay at; wins over the others
    #[arg(long, value_parser = |text: &str| OciReference::digest(text).map(|_| text.to_owned()))]
    digest: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Verification {
    /// Require a signature; only cosign is implemented
    #[arg(long, value_name = "PROVIDER", value_parser = |text: &str| serde_json::from_value::<SignatureProvider>(text.into()))]
    verify_provider: Option<SignatureProvider>,
    /// An existing Secret with the public keys to trust
    #[arg(long, value_name = "NAME", value_parser = object_name, requires = "verify_provider")]
    verify_secret_ref: Option<String>,
    /// A regular expression for the OIDC issuer of a keyless signature
    #[arg(long, value_name = "PATTERN", requires = "verify_provider")]
    verify_issuer: Option<String>,
    /// A regular expression for the subject of a keyless signature
    #[arg(long, value_name = "PATTERN", requires = "verify_provider")]
    verify_subject: Option<String>,
}

fn layer_selector(text: &str) -> Result<LayerSelector, &'static str> {
    let parts = text.split_once(':').filter(|(media_type, _)| !media_type.is_empty());
    let selector = parts.and_then(|(media_type, operation)| {
        let operation = serde_json::from_value(operation.into()).ok()?;
        Some(LayerSelector { media_type: Some(media_type.to_owned()), operation: Some(operation) })
    });
    selector.ok_or("expected MEDIA-TYPE:extract or MEDIA-TYPE:copy")
}

fn local(name: Option<&String>) -> Option<LocalRef> {
    name.map(|name| LocalRef { name: name.clone() })
}

impl Verification {
    pub(super) fn spec(&self) -> Option<OciVerification> {
        let provider = self.verify_provider?;
        let [issuer, subject] = [&self.verify_issuer, &self.verify_subject].map(|it| it.clone().unwrap_or_default());
        let has_identity = !issuer.is_empty() || !subject.is_empty();
        match &self.verify_secret_ref {
            Some(_) if has_identity => output::warning("an issuer or subject has no effect beside --verify-secret-ref"),
            None if subject.is_empty() => output::warning("without --verify-subject, anyone's signature will pass"),
            _ => {}
        }
        Some(OciVerification {
            provider,
            secret_ref: local(self.verify_secret_ref.as_ref()),
            match_oidc_identity: has_identity.then_some(OidcIdentity { issuer, subject }).into_iter().collect(),
            trusted_root_secret_ref: None,
        })
    }
}

impl Args {
    pub(super) fn draft(&self, interval: Duration, timeout: Option<Duration>) -> anyhow::Result<Draft> {
        OciAddress::parse(&self.url).map_err(|error| Misuse(format!("--url: {error}")))?;
        let timeout = super::fetch_timeout(timeout)?;
        let Reference { tag, tag_semver, digest } = &self.reference;
        let reference =
            OciRef { tag: tag.clone(), semver: tag_semver.clone(), digest: digest.clone(), semver_filter: None };
        let spec = OciRepositorySpec {
            url: self.url.clone(),
            reference: Some(reference),
            layer_selector: self.layer_selector.clone(),
            interval,
            timeout,
            suspend: false,
            provider: Some(self.provider),
            secret_ref: local(self.secret_ref.as_ref()),
            service_account_name: self.service_account.clone(),
            cert_secret_ref: local(self.cert_ref.as_ref()),
            proxy_secret_ref: local(self.proxy_secret_ref.as_ref()),
            insecure: self.insecure,
            ignore: (!self.ignore_paths.is_empty()).then(|| self.ignore_paths.join("\n")),
            verify: self.verification.spec(),
        };
        Draft::new(&OCI, &self.resource.name, &spec)
    }
}
