//! Keeps the messages that the server's rules send until the frame ends, within a limit.

use crate::{ids::PlayerId, replication::message::Encoded};

/// How many messages the server can send between two frames, and how many bytes.
const MAX_MESSAGES: usize = 4096;
const MAX_BYTES: usize = 64 << 20;

/// Whether a message about an actor also goes to the player who controls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The owner gets it too.
    Included,
    /// Only the others get it, as when the owner has already shown the effect.
    Excluded,
}

/// Why a message was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The actor does not exist, or has no position.
    #[error("the actor has no position for a message to be near")]
    Nowhere,
    /// It takes more than 1 MiB and 1 KiB; or 900 bytes if it is unreliable, 512 as a command or a redirect's address, or 4,352 as a greeting.
    /// A [`Warning`](crate::Warning) gives its type and its size.
    #[error(
        "the message is too large: the limit is 1,049,600 bytes, or 900 if it is unreliable, 512 for a command or an address, and 4,352 for a greeting"
    )]
    TooLarge,
    /// A server has 4,096 messages or 64 MiB for this frame, or a client has 8 MiB or 256 commands waiting.
    #[error("too many messages are already waiting")]
    TooMany,
    /// An edit names an element or a field that the actor lacks, or gives it a value of another shape.
    #[error("the actor has nothing that such a value fits")]
    Misfit,
}

/// A message's audience, as it was when the message was sent.
pub(crate) enum Recipients {
    One(PlayerId),
    Listed(Vec<PlayerId>),
    /// Ids rise, so these are all who had joined.
    Before(PlayerId),
}

pub(crate) struct Outgoing {
    pub(crate) recipients: Recipients,
    pub(crate) message: Encoded,
}

#[derive(Default)]
pub(super) struct Outbox {
    messages: Vec<Outgoing>,
    bytes: usize,
}

impl Outbox {
    pub(super) fn push(
        &mut self,
        recipients: Recipients,
        message: Encoded,
    ) -> Result<(), SendError> {
        if self.messages.len() >= MAX_MESSAGES || self.bytes + message.bytes.len() > MAX_BYTES {
            return Err(SendError::TooMany);
        }
        self.push_beyond_limit(recipients, message);
        Ok(())
    }

    /// For the library's answers, of which there are only as many as it lets clients ask for.
    pub(super) fn push_beyond_limit(&mut self, recipients: Recipients, message: Encoded) {
        self.bytes += message.bytes.len();
        self.messages.push(Outgoing { recipients, message });
    }

    pub(super) fn take(&mut self) -> impl Iterator<Item = Outgoing> {
        self.bytes = 0;
        self.messages.drain(..)
    }
}
