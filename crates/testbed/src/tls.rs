//! Throw-away certificates for loopback servers.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

/// A certificate for `127.0.0.1` and `localhost`, signed by a new authority.
pub(crate) struct ServerCertificate {
    pub(crate) authority: Certificate,
    pub(crate) certificate: Certificate,
    pub(crate) key: KeyPair,
    /// The self-signed certificate that every client must show, if any.
    pub(crate) client: Option<Certificate>,
}

impl ServerCertificate {
    pub(crate) fn generate() -> Self {
        Self::try_generate().expect("generate a certificate")
    }

    fn try_generate() -> Result<Self, rcgen::Error> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Bowline testbed authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyCertSign];
        let authority_key = KeyPair::generate()?;
        let authority = params.self_signed(&authority_key)?;
        let issuer = Issuer::new(params, authority_key);

        let mut params = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, "localhost");
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        Ok(Self { authority, certificate: params.signed_by(&key, &issuer)?, key, client: None })
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let provider = Arc::new(aws_lc_rs::default_provider());
        let clients = self.client.as_ref().map_or_else(WebPkiClientVerifier::no_client_auth, |client| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates([client.der().clone()]);
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().expect("trust a client")
        });
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                let chain = vec![self.certificate.der().clone()];
                builder.with_client_cert_verifier(clients).with_single_cert(chain, key.into())
            })
            .expect("configure TLS");
        TlsAcceptor::from(Arc::new(config))
    }
}
