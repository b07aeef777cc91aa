//! Which servers are trusted, and what they are shown.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

/// A client certificate with its private key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key_pem: Vec<u8>,
}

impl Identity {
    pub(super) fn new(chain: Vec<CertificateDer<'static>>, key_pem: &[u8]) -> Result<Self, Error> {
        let identity = Self { chain, key_pem: key_pem.to_vec() };
        identity.load().map(|_| identity)
    }

    fn load(&self) -> Result<CertifiedKey, Error> {
        // The parser's own error may quote the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key_pem)
            .map_err(|_| Error::General("it is not an unencrypted key in PEM format".to_owned()))?;
        CertifiedKey::from_der(self.chain.clone(), key, &aws_lc_rs::default_provider())
    }
}

/// Trusts the system's roots and `given`. Either may be empty, but not both.
pub(super) fn configuration(
    given: &[CertificateDer<'static>],
    trusts_anyone: bool,
    identity: Option<&Identity>,
) -> Result<ClientConfig, Error> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let standard = rustls_platform_verifier::Verifier::new_with_extra_roots(given.to_vec(), Arc::clone(&provider))?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { standard, given: given.to_vec(), trusts_anyone }));
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.load()?))),
        None => builder.with_no_client_auth(),
    })
}

/// The standard checks, but a server may present the very certificate that the user gave although it is marked as an
/// authority. `openssl req -x509` makes such certificates, and Go accepts them.
#[derive(Debug)]
struct Verifier {
    standard: rustls_platform_verifier::Verifier,
    given: Vec<CertificateDer<'static>>,
    trusts_anyone: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.standard.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            Err(_) if self.trusts_anyone => Ok(ServerCertVerified::assertion()),
            // The dates are checked before this error can arise; the name is not.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if matches!(cause.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
                    && self.given.iter().any(|given| given == certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}
