//! The encoded forms of a game's messages, commands and effects, which the simulation, prediction and the protocol all pass on
//! without knowing their types.

use crate::{
    ids::{MessageId, NetId},
    limits::MAX_COMMAND_BYTES,
    math::Point,
    wire::Wire,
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
    #[wire(max_len = MAX_COMMAND_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

impl Command {
    pub(crate) fn new(message_type: MessageId, bytes: Vec<u8>) -> Self {
        let message_type =
            message_type.0.try_into().expect("a game has at most 64 types of message");
        Self { message_type, bytes }
    }

    pub(crate) fn message_type(&self) -> MessageId {
        MessageId(self.message_type.into())
    }
}

/// A message that is raised by the simulation, and so may be raised again when a tick is replayed.
pub(crate) struct Effect {
    pub(crate) cause: NetId,
    /// Where its cause was.
    pub(crate) near: Option<Point>,
    pub(crate) message_type: MessageId,
    pub(crate) bytes: Vec<u8>,
}
