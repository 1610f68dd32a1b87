//! Sets QUIC up for a game's small datagrams, for hosts and clients alike.

pub(super) mod config;
mod congestion;
pub(super) mod endpoint;
pub(super) mod runtime;
pub(crate) mod socket;
pub(super) mod verifier;
