//! Tickets, by which the login service tells a world whose account a client has.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use wakeline::{Wire, wire};

/// Time enough to connect over a poor link.
pub const LIFETIME: Duration = Duration::from_secs(30);
const SIGNATURE_BYTES: usize = 32;

#[derive(Wire)]
pub(super) struct Ticket {
    pub(super) account: i64,
    pub(super) world: String,
    /// Since the Unix epoch.
    pub(super) expires: Duration,
    /// The ledger keeps it once it is used.
    pub(super) nonce: [u8; 16],
}

fn signer(key: &[u8], body: &[u8]) -> Hmac<Sha256> {
    Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length").chain_update(body)
}

impl Ticket {
    pub(super) fn sign(&self, key: &[u8]) -> Vec<u8> {
        let body = wire::to_bytes(self);
        [&signer(key, &body).finalize().into_bytes()[..], &body].concat()
    }

    pub(super) fn verify(signed: &[u8], key: &[u8]) -> Option<Self> {
        let (signature, body) = signed.split_at_checked(SIGNATURE_BYTES)?;
        signer(key, body).verify_slice(signature).ok()?;
        wire::from_bytes(body).ok()
    }
}
