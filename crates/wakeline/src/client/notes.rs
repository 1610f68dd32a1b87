//! What a client tells the auditor of what it made of the server's word, and of what it gave the game.

use std::time::Duration;

use crate::{
    client::controlled::Controlled,
    ids::{KindId, MessageId, NetId, PlayerId},
    replication::{cause::Cause, moment::Moment},
    world::{ActorId, location::Address},
};

/// An effect as the client knows it. Its actor may be provisional.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Occurrence {
    pub(crate) actor: NetId,
    pub(crate) message_type: MessageId,
    pub(crate) bytes: Vec<u8>,
    pub(crate) cause: Cause,
}

#[derive(Clone, Debug)]
pub(crate) enum ClientNote {
    /// The game got an effect. `twins` counts those just like it that were raised along with it, and itself.
    Heard {
        occurrence: Occurrence,
        twins: usize,
    },
    /// The game had got a predicted effect that the server did not bear out.
    WrittenOff(Occurrence),
    /// A predicted effect that the game has had is now expected otherwise, as in another tick.
    Moved {
        from: Occurrence,
        to: Occurrence,
    },
    /// Prediction or the server spawned an actor for the player. Those of one run or frame share a `batch`. The
    /// server's has no handle unless it took a guess's.
    Spawned {
        kind: KindId,
        cause: Cause,
        handle: Option<ActorId>,
        batch: (u64, bool),
    },
    Renamed {
        provisional: NetId,
        real: NetId,
    },
    Frame(FrameNote),
    /// The change of input with this number has the press that the update at this time was given.
    Pressed {
        number: u64,
        at: Duration,
        seen: Option<Moment>,
    },
    /// A reliable message was accepted for the server, or came from it.
    Sent(Vec<u8>),
    Received(Vec<u8>),
}

/// The confirmed world as a frame left it.
#[derive(Clone, Debug)]
pub(crate) struct FrameNote {
    pub(crate) tick: u64,
    /// Whether it followed on from the frame before.
    pub(crate) is_replayed: bool,
    /// Those that are watched exactly.
    pub(crate) scopes: Vec<Address>,
    /// Sorted. Each says whether the actor has a seat or is followed, which a coarse one is not.
    pub(crate) actors: Vec<(NetId, ActorId, bool)>,
    /// Those of them that are left over from before a restart.
    pub(crate) stale: Vec<NetId>,
    pub(crate) controlled: Controlled<NetId>,
    pub(crate) player: Option<PlayerId>,
}
