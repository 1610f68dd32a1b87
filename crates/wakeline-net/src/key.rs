//! The short form of a server's public key, by which invites and players identify that server.

use std::fmt;

use data_encoding::BASE32_DNSSEC;
#[cfg(not(target_family = "wasm"))]
use sha2::{Digest, Sha256};

/// The fingerprint of a server's public key: the first 160 bits of its SHA-256.
///
/// It covers the key and not the certificate, so certificates can come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ServerKey(pub(crate) [u8; 20]);

impl ServerKey {
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn of(subject_public_key_info: &[u8]) -> Self {
        let hash = Sha256::digest(subject_public_key_info);
        Self(std::array::from_fn(|index| hash[index]))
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
