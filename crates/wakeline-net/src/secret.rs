//! Lets a server recognise a returning player, with no account and no way to pose as that player elsewhere.

use std::fmt;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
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

    /// The secret as 64 hexadecimal digits, to carry it to another machine or browser. Whoever has them is this player.
    pub fn to_text(&self) -> String {
        HEXLOWER.encode(&self.0)
    }

    /// The secret that gave this [text](Self::to_text), in either case and with any spaces or line breaks in it.
    pub fn from_text(text: &str) -> Option<Self> {
        let digits: String = text.split_whitespace().collect();
        HEXLOWER_PERMISSIVE.decode(digits.as_bytes()).ok()?.try_into().ok().map(Self)
    }

    /// The key by which one server knows this player: the first half of HMAC-SHA-256 of the server's key.
    /// Saved worlds hold what follows from it, so it never changes.
    pub fn key_for(&self, server: ServerKey) -> PlayerKey {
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
    assert_eq!(HEXLOWER.encode(&key.0), "97da6c2c5f84e138bd62a3752b812815");
}

#[test]
fn a_secret_comes_back_from_its_text_as_people_paste_it() {
    let text = PlayerSecret([0xab; 32]).to_text();
    let pasted = format!(" {}\r\n{}\n", text[..40].to_uppercase(), &text[40..]);
    assert_eq!(PlayerSecret::from_text(&pasted).unwrap().0, [0xab; 32]);
    assert!(PlayerSecret::from_text(&text[2..]).is_none());
}
