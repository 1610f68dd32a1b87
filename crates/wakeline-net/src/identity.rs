use std::{
    fmt, fs,
    io::{self, Write},
    path::Path,
};

use data_encoding::BASE32_DNSSEC;
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rcgen::{CertificateParams, KeyPair, PublicKeyData};
use ring::digest::{SHA256, digest};

use crate::Error;

/// The fingerprint of a server's public key: the first 160 bits of its SHA-256.
///
/// It covers the key and not the certificate, so certificates can come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ServerKey(pub(crate) [u8; 20]);

impl ServerKey {
    pub(crate) fn of(subject_public_key_info: &[u8]) -> Self {
        let hash = digest(&SHA256, subject_public_key_info);
        Self(std::array::from_fn(|index| hash.as_ref()[index]))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        BASE32_DNSSEC.decode(text.as_bytes()).ok()?.try_into().ok().map(Self)
    }
}

impl fmt::Display for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE32_DNSSEC.encode(&self.0))
    }
}

/// The private key by which players know a server.
pub struct Identity {
    pair: KeyPair,
}

impl Identity {
    /// A new identity, which lasts only as long as the program.
    pub fn generate() -> Result<Self, Error> {
        KeyPair::generate().map(|pair| Self { pair }).map_err(Error::system)
    }

    /// The identity in a file: an ECDSA P-256 key as PKCS #8 DER. A missing file is made, private to
    /// its owner. One that cannot be read is an error, and is left as it is.
    pub fn load_or_create(path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::File { path: path.into(), cause };
        if !path.try_exists().map_err(failed)? {
            create_private(path, Self::generate()?.pair.serialized_der()).map_err(failed)?;
        }
        let pair = KeyPair::try_from(fs::read(path).map_err(failed)?);
        let damaged = "it is not a private key; restore it, or remove it to get a new identity";
        pair.map(|pair| Self { pair }).map_err(|_| failed(io::Error::other(damaged)))
    }

    /// What an invite carries.
    pub fn key(&self) -> ServerKey {
        ServerKey::of(&self.pair.subject_public_key_info())
    }

    pub(crate) fn certify(
        &self,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        let certificate =
            CertificateParams::default().self_signed(&self.pair).map_err(Error::system)?;
        Ok((certificate.into(), PrivatePkcs8KeyDer::from(self.pair.serialize_der()).into()))
    }
}

/// The file appears whole or not at all. If another process gets there first, its key stays.
pub(crate) fn create_private(path: &Path, key: &[u8]) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(key)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.key())
    }
}
