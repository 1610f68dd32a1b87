//! Keeps each actor's owner as a hidden element, which every client that sees the actor gets.

use super::{ActorId, World};
use crate::{ids::PlayerId, wire::Wire};

#[derive(Wire, Clone, Copy)]
pub(crate) struct OwnedBy(pub(crate) PlayerId);

impl World {
    /// The player whom an actor has been [given](crate::Referee::set_owner) to.
    pub fn owner(&self, actor: ActorId) -> Option<PlayerId> {
        self.index_of::<OwnedBy>()?;
        self.get(actor).map(|&OwnedBy(player)| player)
    }

    /// The actors here that a player owns, oldest first. It looks at every actor that has an owner.
    pub fn owned_by(&self, player: PlayerId) -> Vec<ActorId> {
        if !self.has_owning() {
            return Vec::new();
        }
        let owned = self.iter::<OwnedBy>().filter(|(_, owner)| owner.0 == player);
        let mut actors: Vec<_> = owned.map(|(actor, _)| actor).collect();
        actors.sort_unstable_by_key(|&actor| self.net_id(actor));
        actors
    }

    pub(crate) fn has_owning(&self) -> bool {
        self.index_of::<OwnedBy>().is_some()
    }
}
