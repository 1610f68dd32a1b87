//! The encoded forms of a game's messages, commands and effects, which the simulation, prediction and the protocol all pass on
//! without knowing their types.

use super::{
    cause::{Maker, Press},
    moment::Lag,
};
use crate::limits::{MAX_ADDRESS_BYTES, MAX_GREETING_BYTES};
use crate::{
    ids::{MessageId, NetId},
    input::LocalInputs,
    limits::{MAX_COMMAND_BYTES, MAX_REASON_BYTES},
    wire::Wire,
    world::location::Address,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reliability {
    Reliable,
    Unreliable,
}

/// A message that is ready to be sent.
pub(crate) struct Encoded {
    pub(crate) message_type: MessageId,
    pub(crate) reliability: Reliability,
    pub(crate) bytes: Vec<u8>,
}

/// A player's request that the server applies exactly once, and that the client predicts.
#[derive(Wire, Clone)]
pub(crate) struct Command {
    message_type: u8,
    /// The low bits of how often the world had been reset when it was given, if its player had seen the world.
    #[wire(bits = 4)]
    resets: Option<u8>,
    #[wire(max_len = MAX_COMMAND_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

impl Command {
    pub(crate) fn new(message_type: MessageId, resets: Option<u32>, bytes: Vec<u8>) -> Self {
        let message_type =
            message_type.0.try_into().expect("a game has at most 64 types of message");
        Self { message_type, resets: resets.map(|resets| resets as u8 % 16), bytes }
    }

    /// Whether it was meant for a world that has been reset since.
    pub(crate) fn is_stale(&self, resets: u32) -> bool {
        self.resets.is_some_and(|then| then != resets as u8 % 16)
    }

    pub(crate) fn message_type(&self) -> MessageId {
        MessageId(self.message_type.into())
    }
}

/// What the player does in one tick, as far as the client can tell.
pub(crate) struct Act<I> {
    pub(crate) inputs: LocalInputs<I>,
    pub(crate) lag: Lag,
    /// The last press by then.
    pub(crate) press: Option<Press>,
}

/// A command as a tick applies it.
#[derive(Clone)]
pub(crate) struct Given<C> {
    /// How many of the player's commands came before it.
    pub(crate) number: u64,
    /// How far behind the tick its player's picture was.
    pub(crate) lag: Lag,
    pub(crate) command: C,
}

/// The library's own message to a player whose command did not apply.
#[derive(Wire)]
pub(crate) struct Refused {
    pub(crate) command: Command,
    #[wire(max_len = MAX_REASON_BYTES)]
    pub(crate) reason: String,
}

/// A message that is raised by the simulation, and so may be raised again when a tick is replayed.
#[derive(Clone)]
pub(crate) struct Effect {
    pub(crate) actor: NetId,
    pub(crate) maker: Maker,
    /// The scope where its actor was.
    pub(crate) scope: Address,
    pub(crate) message_type: MessageId,
    pub(crate) bytes: Vec<u8>,
}

/// Where a player is sent on to, and what their client is to greet that server with.
#[derive(Wire)]
pub(crate) struct Redirect {
    #[wire(max_len = MAX_ADDRESS_BYTES)]
    pub(crate) address: String,
    #[wire(max_len = MAX_GREETING_BYTES)]
    pub(crate) ticket: Vec<u8>,
}

impl Redirect {
    /// Why the connection then ends.
    pub(crate) const REASON: &str = "you have been sent on to another server";
}
