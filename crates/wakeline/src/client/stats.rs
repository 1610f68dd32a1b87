//! What a client counts, so that a game can show how its connection is doing.

use std::time::Duration;

use crate::protocol::frame::traffic::Traffic;

/// Counts since the client was made. Bytes are payload: what the library hands to the carrier.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The time to the server and back, smoothed.
    pub round_trip: Duration,
    /// Bytes received.
    pub bytes_down: u64,
    /// What the bytes received were for.
    pub traffic: Traffic,
    /// Bytes sent.
    pub bytes_up: u64,
    /// Datagrams received.
    pub datagrams_down: u64,
    /// Datagrams sent.
    pub datagrams_up: u64,
    /// Ticks replayed from the server's frames.
    pub confirmed_ticks: u64,
    /// Changes to actors in view that the client could not work out.
    pub corrections: u64,
    /// Frames after which the controlled actor was not as predicted.
    pub mispredictions: u64,
    /// Checksums that matched.
    pub checksums_verified: u64,
    /// Checksums that did not. Each is healed by a fresh baseline.
    pub desyncs: u64,
    /// Times that the client fell so far behind that the server sent a baseline in place of the
    /// backlog. Effects of that time are lost. Actors keep their handles, and stand still until the baseline has them.
    pub restarts: u64,
}
