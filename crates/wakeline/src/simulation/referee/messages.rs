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
    /// A player who is kicked gets it first. If it may not have arrived, the host gets a
    /// [`ServerEvent::Undelivered`](crate::ServerEvent::Undelivered).
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn send_to<M: Wire + 'static>(
        &mut self,
        player: PlayerId,
        message: &M,
    ) -> Result<(), SendError> {
        self.send(Recipients::One(player), message)
    }

    /// As [`send_to`](Self::send_to), to the players who have a viewpoint within `extent` metres of `actor` now, in its instance.
    /// It looks at every player, so raise an [effect](Self::effect) for what happens many times a tick.
    #[track_caller]
    pub fn send_near<M: Wire + 'static>(
        &mut self,
        actor: ActorId,
        extent: f32,
        owner: Owner,
        message: &M,
    ) -> Result<(), SendError> {
        let at = self.locate(actor).ok_or(SendError::Nowhere)?;
        let except = self.player_of(actor).filter(|_| owner == Owner::Excluded);
        let mut near = self.players.within(at, extent, &self.rules.locator, &self.world);
        near.retain(|&player| Some(player) != except);
        self.send(Recipients::Listed(near), message)
    }

    /// As [`send_to`](Self::send_to), to the players who are in a group now.
    #[track_caller]
    pub fn send_to_group<M: Wire + 'static>(
        &mut self,
        group: Group,
        message: &M,
    ) -> Result<(), SendError> {
        let members = self.players().filter(|&player| self.player_groups(player).contains(&group));
        self.send(Recipients::Listed(members.collect()), message)
    }

    /// As [`send_to`](Self::send_to), to every player who is in the game now.
    #[track_caller]
    pub fn send_to_all<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        self.send(Recipients::Before(self.players.next_id()), message)
    }

    #[track_caller]
    fn send<M: Wire + 'static>(
        &mut self,
        recipients: Recipients,
        message: &M,
    ) -> Result<(), SendError> {
        let message = self.rules.messages.encode(message, &mut self.side_effects.warnings)?;
        self.outbox.push(recipients, message)
    }
}
