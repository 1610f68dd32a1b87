//! What a server tells its host, which has no other way to learn who came and went or how the server is doing.

use std::collections::VecDeque;

use super::carrier::PeerId;
use crate::{
    ids::PlayerId, limits::push_bounded, protocol::disconnect::Disconnect, warning::Warning,
};

/// Beyond it the oldest go.
const MAX_EVENTS: usize = 4096;

/// The events that the host has yet to poll.
#[derive(Default)]
pub(super) struct Events(VecDeque<ServerEvent>);

impl Events {
    pub(super) fn push(&mut self, event: ServerEvent) {
        push_bounded(&mut self.0, MAX_EVENTS, event);
    }

    pub(super) fn pop(&mut self) -> Option<ServerEvent> {
        self.0.pop_front()
    }
}

/// Something that a host may want to log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum ServerEvent {
    /// A player joined.
    #[non_exhaustive]
    Joined { peer: PeerId, player: PlayerId, name: String },
    /// A new client has taken a player over, by their key or their account.
    #[non_exhaustive]
    Rejoined { peer: PeerId, player: PlayerId, name: String },
    /// A player has been silent for 3 seconds.
    #[non_exhaustive]
    Away { player: PlayerId },
    /// A player who was away has been heard again.
    #[non_exhaustive]
    Back { player: PlayerId },
    /// For the first time in this login, a player's link cannot carry what they would be sent, so they are sent less.
    /// [`Referee::link_limit`](crate::Referee::link_limit) follows the link from here.
    #[non_exhaustive]
    SlowLink { player: PlayerId, bytes_per_second: u32 },
    /// A player is gone. One from a [save](crate::Server::load) who never came back has the peer `u64::MAX`.
    #[non_exhaustive]
    Left { peer: PeerId, player: PlayerId, name: String, reason: Disconnect },
    /// A peer was not let in.
    #[non_exhaustive]
    Refused { peer: PeerId, reason: Disconnect },
    /// Ticks have begun to come too slowly. The game slows down evenly, for the clients too.
    #[non_exhaustive]
    Overloaded { speed_percent: u8 },
    /// Ticks come at the full rate again.
    Recovered,
    /// For the first time, a component's step has read ground beyond the rules' `reach`.
    #[non_exhaustive]
    Overreached { component: &'static str },
    /// A player's checksum failed, and their view is being sent again.
    #[non_exhaustive]
    Desynced { player: PlayerId },
    /// The last so many reliable messages to a player may not have arrived, because their connection ended first or
    /// they were not in the game.
    #[non_exhaustive]
    Undelivered { player: PlayerId, messages: usize },
    /// The rules probably have a mistake.
    Warning(Warning),
}

/// Counts since the server started.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Changes to elements and tags that clients could not work out.
    pub corrections: u64,
    /// Moves of an actor from one scope to another.
    pub crossings: u64,
    /// Changes to a chunk of the ground.
    pub ground_edits: u64,
    /// Steps that read ground beyond the rules' `reach`, each of which sent its actor whole.
    pub overreaches: u64,
    /// Failed checksums that clients reported.
    pub desyncs: u64,
    /// Times that a client fell so far behind that it got a baseline in place of its backlog.
    pub restarts: u64,
    /// The players in the game now, with those who are away.
    pub players: usize,
    /// The cells that hold an actor or are in view now.
    pub live_cells: usize,
    /// The actors that go as snapshots now, because their cell is over budget.
    pub loose_actors: usize,
    /// The players who are sent less now, because their links cannot carry more.
    pub slow_links: usize,
    /// How fast the game runs now, in percent. It is below 100 when ticks have come too slowly for a second or more.
    pub speed_percent: u8,
}
