use std::{fmt, fs, io, path::Path};

use ring::{hmac, rand};
use wakeline::PlayerKey;

use crate::{Error, ServerKey, identity::create_private};

/// What a player keeps, so that servers know them again.
///
/// Each server gets a key of its own that is derived from it, and so cannot pass for the player elsewhere.
#[derive(Clone)]
pub struct PlayerSecret([u8; 32]);

impl PlayerSecret {
    /// A new secret, which lasts only as long as the program.
    pub fn generate() -> Result<Self, Error> {
        let bytes = rand::generate(&rand::SystemRandom::new());
        Ok(Self(bytes.map_err(|_| Error::system("it has no random numbers"))?.expose()))
    }

    /// The secret in a file of 32 bytes. A missing file is made, private to its owner. One that cannot
    /// be read is an error, and is left as it is.
    pub fn load_or_create(path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::File { path: path.into(), cause };
        if !path.try_exists().map_err(failed)? {
            create_private(path, &Self::generate()?.0).map_err(failed)?;
        }
        let damaged =
            "it is not a player's secret; restore it, or remove it to start as a new player";
        fs::read(path)
            .map_err(failed)?
            .try_into()
            .map(Self)
            .map_err(|_| failed(io::Error::other(damaged)))
    }

    /// The first half of HMAC-SHA-256 of the server's key. Saved worlds know players by it, so it can never change.
    pub(crate) fn key_for(&self, server: ServerKey) -> PlayerKey {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.0), &server.0);
        PlayerKey(std::array::from_fn(|index| tag.as_ref()[index]))
    }
}

impl fmt::Debug for PlayerSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PlayerSecret(..)")
    }
}
