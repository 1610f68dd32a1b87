//! Which servers a client believes: the one whose key the invite carries, or else the one it met first.

use std::{
    fs::{self, OpenOptions},
    io::{self, Read, Write},
    path::Path,
    sync::OnceLock,
};

use quinn::rustls::{
    self, CertificateError, DigitallySignedStruct, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use crate::{Error, ServerKey};

/// The key last seen at `address`. The file has a line `host:port key` for each, and a later line wins.
pub(crate) fn recall(path: &Path, address: &str) -> Result<Option<ServerKey>, Error> {
    match fs::read(path) {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        bytes => bytes
            .and_then(|bytes| find(&bytes, address))
            .map_err(|cause| Error::File { path: path.into(), cause }),
    }
}

fn find(file: &[u8], address: &str) -> io::Result<Option<ServerKey>> {
    let text = str::from_utf8(file).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(|line| line.split_whitespace());
    let Some(mut words) =
        lines.rev().find_map(|mut words| (words.next() == Some(address)).then_some(words))
    else {
        return Ok(None);
    };
    let damaged = || io::Error::other(format!("the key of {address} is damaged; remove its line"));
    words.next().and_then(ServerKey::parse).map(Some).ok_or_else(damaged)
}

/// Says whether the key is news.
pub(crate) fn remember(path: &Path, address: &str, key: ServerKey) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut known = Vec::new();
    file.read_to_end(&mut known)?;
    if find(&known, address).ok().flatten() == Some(key) {
        return Ok(false);
    }
    let break_line = if known.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
    file.write_all(format!("{break_line}{address} {key}\n").as_bytes())?;
    Ok(true)
}

/// Checks a server's key in place of a chain of certificates. The handshake's signature is always verified.
#[derive(Debug)]
pub(crate) struct KeyVerifier {
    pub(crate) expected: Option<ServerKey>,
    pub(crate) presented: OnceLock<ServerKey>,
    pub(crate) algorithms: WebPkiSupportedAlgorithms,
}

impl KeyVerifier {
    pub(crate) fn met_a_stranger(&self) -> bool {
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
        if *self.presented.get_or_init(|| key) != key || self.met_a_stranger() {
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
