//! The calls by which a game's rules send messages to its players.

use super::Referee;
use crate::{
    ids::{Group, PlayerId},
    input::Input,
    simulation::outbox::{Owner, Recipients, SendError},
    wire::Wire,
    world::ActorId,
};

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
        self.send(Recipients::Listed(vec![player]), message)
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
        let at = self.rules.locator.position(&self.world, actor).ok_or(SendError::Nowhere)?;
        let except = self.player_of(actor).filter(|_| owner == Owner::Excluded);
        self.send(Recipients::Near { at, extent, except }, message)
    }

    /// As [`send_to`](Self::send_to), to the players who are in a group now.
    #[track_caller]
    pub fn send_to_group<M: Wire + 'static>(
        &mut self,
        group: Group,
        message: &M,
    ) -> Result<(), SendError> {
        let members = self.players().filter(|&player| self.player_group(player) == Some(group));
        self.send(Recipients::Listed(members.collect()), message)
    }

    /// As [`send_to`](Self::send_to), to every player.
    #[track_caller]
    pub fn send_to_all<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        self.send(Recipients::All, message)
    }

    #[track_caller]
    fn send<M: Wire + 'static>(
        &mut self,
        recipients: Recipients,
        message: &M,
    ) -> Result<(), SendError> {
        self.outbox.push(recipients, self.rules.messages.encode(message)?)
    }
}
