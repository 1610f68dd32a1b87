//! Lets a server recognise a returning player, with no account and no way to pose as that player elsewhere.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use wakeline::PlayerKey;

use crate::{error::Error, key::ServerKey};

/// What a player keeps, so that servers know them again.
///
/// Each server gets a key of its own that is derived from it, and so cannot pass for the player elsewhere.
#[derive(Clone)]
pub struct PlayerSecret(pub(crate) [u8; 32]);

impl PlayerSecret {
    pub(crate) const DAMAGED: &str =
        "it is not a player's secret; restore it, or remove it to start as a new player";

    /// A new secret, which lasts only as long as the program.
    pub fn generate() -> Result<Self, Error> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|_| Error::system("it has no random numbers"))?;
        Ok(Self(bytes))
    }

    /// The first half of HMAC-SHA-256 of the server's key. Saved worlds know players by it, so it can never change.
    pub(crate) fn key_for(&self, server: ServerKey) -> PlayerKey {
        let hmac = Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        let tag = hmac.chain_update(server.0).finalize().into_bytes();
        PlayerKey(std::array::from_fn(|index| tag[index]))
    }
}

impl fmt::Debug for PlayerSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PlayerSecret(..)")
    }
}

#[test]
fn the_key_for_a_server_never_changes() {
    let key = PlayerSecret([1; 32]).key_for(ServerKey([2; 20]));
    assert_eq!(data_encoding::HEXLOWER.encode(&key.0), "97da6c2c5f84e138bd62a3752b812815");
}
