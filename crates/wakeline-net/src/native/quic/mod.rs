//! Sets QUIC up for a game's small datagrams, for hosts and clients alike.

mod ack_delay;
pub(super) mod client;
pub(super) mod config;
mod congestion;
pub(super) mod connection;
pub(super) mod runtime;
pub(super) mod scratch;
pub(super) mod verifier;
