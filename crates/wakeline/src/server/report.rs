//! What a server tells its host.

use super::PeerId;
use crate::{Disconnect, PlayerId};

/// Something that a host may want to log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum ServerEvent {
    /// A player joined.
    Joined { peer: PeerId, player: PlayerId, name: String },
    /// A player is gone.
    Left { peer: PeerId, player: PlayerId, name: String, reason: Disconnect },
    /// A peer was not let in.
    Refused { peer: PeerId, reason: Disconnect },
    /// A player's checksum failed, and their view is being sent again.
    Desynced { player: PlayerId },
}

/// Counts since the server started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Changes to elements and tags that clients could not work out.
    pub corrections: u64,
    /// Moves of an actor from one scope to another.
    pub crossings: u64,
    /// Changes to a chunk of the ground.
    pub ground_edits: u64,
    /// Failed checksums that clients reported.
    pub desyncs: u64,
    /// Times that a client fell so far behind that it got a baseline in place of its backlog.
    pub restarts: u64,
    /// The cells that hold an actor or are in view now.
    pub live_cells: usize,
}
