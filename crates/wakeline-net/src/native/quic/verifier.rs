//! Identifies a server by its key, because a player's own server has no certificate that an authority has signed.

use std::sync::OnceLock;

use quinn_proto::rustls::{
    self, CertificateError, DigitallySignedStruct, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use crate::key::ServerKey;

/// Checks a server's key in place of a chain of certificates. The handshake's signature is always verified.
#[derive(Debug)]
pub(crate) struct KeyVerifier {
    pub(crate) expected: Option<ServerKey>,
    pub(crate) presented: OnceLock<ServerKey>,
    pub(crate) algorithms: WebPkiSupportedAlgorithms,
}

impl KeyVerifier {
    pub(crate) fn saw_wrong_key(&self) -> bool {
        self.expected
            .zip(self.presented.get())
            .is_some_and(|(expected, &presented)| expected != presented)
    }
}

impl ServerCertVerifier for KeyVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let key =
            ServerKey::of(&ParsedCertificate::try_from(certificate)?.subject_public_key_info());
        if *self.presented.get_or_init(|| key) != key || self.saw_wrong_key() {
            return Err(CertificateError::ApplicationVerificationFailure.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
