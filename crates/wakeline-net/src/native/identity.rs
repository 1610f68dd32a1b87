//! A server's private key, and the files that keep it and a player's secret from one run to the next.

use std::{
    fmt, fs,
    io::{self, Write},
    path::Path,
};

use quinn_proto::rustls::{pki_types::PrivatePkcs8KeyDer, sign::CertifiedKey};
use rcgen::{CertificateParams, KeyPair, PublicKeyData};

use super::quic::config::provider;
use crate::{error::Error, key::ServerKey, secret::PlayerSecret};

impl PlayerSecret {
    /// The secret in a file of 32 bytes. A missing file is made, private to its owner. One that cannot
    /// be read is an error, and is left as it is.
    pub fn load_or_create(path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::File { path: path.into(), cause };
        if !path.try_exists().map_err(failed)? {
            create_unless_there(path, &Self::generate()?.0).map_err(failed)?;
        }
        fs::read(path)
            .map_err(failed)?
            .try_into()
            .map(Self)
            .map_err(|_| failed(io::Error::other(Self::DAMAGED)))
    }

    /// Writes a new file for [`load_or_create`](Self::load_or_create), private to its owner. A file that is
    /// already there is an error, and is left as it is.
    pub fn save_new(&self, path: &Path) -> Result<(), Error> {
        create_private(path, &self.0).map_err(|cause| Error::File { path: path.into(), cause })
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
            create_unless_there(path, Self::generate()?.pair.serialized_der()).map_err(failed)?;
        }
        let damaged = "it is not a private key; restore it, or remove it to get a new identity";
        Self::from_bytes(&fs::read(path).map_err(failed)?)
            .ok_or_else(|| failed(io::Error::other(damaged)))
    }

    /// The private key as PKCS #8 DER, to keep somewhere secret.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.pair.serialize_der()
    }

    /// The identity that gave these [bytes](Self::to_bytes), if they are a private key.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        KeyPair::try_from(bytes).ok().map(|pair| Self { pair })
    }

    /// What an invite carries.
    pub fn key(&self) -> ServerKey {
        ServerKey::of(&self.pair.subject_public_key_info())
    }

    pub(super) fn certify(&self) -> Result<CertifiedKey, Error> {
        self_signed(&self.pair, &CertificateParams::default())
    }
}

pub(super) fn self_signed(
    pair: &KeyPair,
    params: &CertificateParams,
) -> Result<CertifiedKey, Error> {
    let certificate = params.self_signed(pair).map_err(Error::system)?;
    let key = PrivatePkcs8KeyDer::from(pair.serialize_der());
    CertifiedKey::from_der(vec![certificate.into()], key.into(), &provider()).map_err(Error::system)
}

/// If another process gets there first, its key stays.
fn create_unless_there(path: &Path, key: &[u8]) -> io::Result<()> {
    match create_private(path, key) {
        Err(_) if path.is_file() => Ok(()),
        outcome => outcome,
    }
}

/// The file appears whole or not at all.
fn create_private(path: &Path, key: &[u8]) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(key)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.key())
    }
}
