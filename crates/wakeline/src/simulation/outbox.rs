//! The messages that the server's rules have sent since the last frame.

use crate::{ActorId, Group, Input, PlayerId, Point, Referee, Wire, rules::Delivery};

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
    /// It takes more than 1 MiB and 1 KiB; or 900 bytes if it is unreliable, 512 as a command, or 256 as a greeting.
    #[error("the message is too large")]
    TooLarge,
    /// A server has 4,096 messages or 64 MiB for this frame, or a client has 8 MiB or 256 commands waiting.
    #[error("too many messages are already waiting")]
    TooMany,
    /// An edit names an element or a field that the actor lacks, or gives it a value of another shape.
    #[error("the actor has nothing that such a value fits")]
    Misfit,
}

pub(crate) enum Recipients {
    Listed(Vec<PlayerId>),
    Near { at: Point, extent: f32, except: Option<PlayerId> },
    All,
}

pub(crate) struct Outgoing {
    pub(crate) recipients: Recipients,
    pub(crate) delivery: Delivery,
    pub(crate) message_type: usize,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) messages: Vec<Outgoing>,
    bytes: usize,
}

impl<I: Input> Referee<I> {
    /// Sends a message to one player. Unless its type is [unreliable](crate::Rules::unreliable_message) it
    /// arrives once and in order, across an outage too, and never before the tick in which it was sent.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn send_to<M: Wire + 'static>(
        &mut self,
        player: PlayerId,
        message: &M,
    ) -> Result<(), SendError> {
        self.post(Recipients::Listed(vec![player]), message)
    }

    /// As [`send_to`](Self::send_to), to the players whose viewpoints are within `extent` metres of `actor`.
    #[track_caller]
    pub fn send_near<M: Wire + 'static>(
        &mut self,
        actor: ActorId,
        extent: f32,
        owner: Owner,
        message: &M,
    ) -> Result<(), SendError> {
        let at = self.rules.position(&self.world, actor).ok_or(SendError::Nowhere)?;
        let except = self.player_of(actor).filter(|_| owner == Owner::Excluded);
        self.post(Recipients::Near { at, extent, except }, message)
    }

    /// As [`send_to`](Self::send_to), to the players who are in a group now.
    #[track_caller]
    pub fn send_to_group<M: Wire + 'static>(
        &mut self,
        group: Group,
        message: &M,
    ) -> Result<(), SendError> {
        let members = self.players().filter(|&player| self.player_group(player) == Some(group));
        self.post(Recipients::Listed(members.collect()), message)
    }

    /// As [`send_to`](Self::send_to), to every player.
    #[track_caller]
    pub fn send_to_all<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        self.post(Recipients::All, message)
    }

    #[track_caller]
    fn post<M: Wire + 'static>(
        &mut self,
        recipients: Recipients,
        message: &M,
    ) -> Result<(), SendError> {
        let (message_type, bytes, delivery) = self.rules.encode_message(message)?;
        if self.outbox.messages.len() == MAX_MESSAGES || self.outbox.bytes + bytes.len() > MAX_BYTES
        {
            return Err(SendError::TooMany);
        }
        self.outbox.bytes += bytes.len();
        self.outbox.messages.push(Outgoing { recipients, delivery, message_type, bytes });
        Ok(())
    }
}
