//! What a trial can find wrong, in sentences that tell a developer where to look.

use crate::{
    ids::NetId, protocol::disconnect::Disconnect, replication::mismatch::Mismatch,
    rules::mistakes::RulesError, stored::error::FileError,
};

/// A trial that failed, and the seed that repeats it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("with seed {seed}, {problem}")]
#[non_exhaustive]
pub struct Failure {
    /// The seed.
    pub seed: u64,
    /// What went wrong.
    pub problem: Problem,
}

/// What a trial found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Problem {
    #[error(transparent)]
    Rules(#[from] RulesError),
    #[error("a client first differed from the server at tick {tick}, in {mismatch}")]
    #[non_exhaustive]
    Diverged { tick: u64, mismatch: Mismatch },
    #[error("client {client} failed a checksum")]
    #[non_exhaustive]
    Desynced { client: usize },
    #[error("client {client} was disconnected: {reason}")]
    #[non_exhaustive]
    Dropped { client: usize, reason: Disconnect },
    #[error("client {client} had not caught up long after the faults stopped")]
    #[non_exhaustive]
    Behind { client: usize },
    #[error("the server ended with {players} players for {clients} clients")]
    #[non_exhaustive]
    Miscounted { players: usize, clients: usize },
    #[error("no client got into the game")]
    NobodyPlayed,
    #[error("no client had any of the server's actors in view")]
    NothingCompared,
    #[error("no client predicted a tick")]
    NothingPredicted,
    #[error(
        "client {client} never got all that is in its view, because actors come faster than its budget carries them"
    )]
    #[non_exhaustive]
    BaselineUnfinished { client: usize },
    #[error("client {client} never heard a `{effect}` that actor {actor:?} raised by tick {tick}")]
    #[non_exhaustive]
    EffectLost { client: usize, effect: &'static str, actor: NetId, tick: u64 },
    #[error(
        "client {client} twice heard the `{effect}` that actor {actor:?} raised in tick {tick}"
    )]
    #[non_exhaustive]
    EffectRepeated { client: usize, effect: &'static str, actor: NetId, tick: u64 },
    #[error(
        "client {client} heard the `{effect}` of tick {tick} before it drew actor {actor:?} at that tick"
    )]
    #[non_exhaustive]
    EffectEarly { client: usize, effect: &'static str, actor: NetId, tick: u64 },
    #[error("client {client} had an actor under two handles, or two under one, at tick {tick}")]
    #[non_exhaustive]
    HandleChanged { client: usize, tick: u64 },
    #[error("a reliable message {} client {client} was lost, repeated or out of order", if *.is_upward { "from" } else { "to" })]
    #[non_exhaustive]
    MessageAstray { client: usize, is_upward: bool },
    #[error(
        "client {client} still drew {mismatch} otherwise than it is, half a second after that came to rest"
    )]
    #[non_exhaustive]
    PictureUnsettled { client: usize, mismatch: Mismatch },
    #[error(
        "at a press of client {client}, the server rewound {mismatch} to something else than was drawn"
    )]
    #[non_exhaustive]
    RewindDiffers { client: usize, mismatch: Mismatch },
    #[error(
        "client {client} had actor {actor:?} at tick {tick}, when the rules hid that from its player"
    )]
    #[non_exhaustive]
    Leaked { client: usize, actor: NetId, tick: u64 },
    #[error("a save or a replay failed: {0}")]
    File(FileError),
    #[error("a replay first differed from the recorded world at tick {tick}")]
    #[non_exhaustive]
    ReplayDiffers { tick: u64 },
    #[error(
        "a world that was saved and loaded first went on otherwise at tick {tick}: look for state that no save holds"
    )]
    #[non_exhaustive]
    LoadDiffers { tick: u64 },
    #[error(
        "the world could never be saved, because a reset, a command or an edit was always waiting"
    )]
    NeverSaved,
}
