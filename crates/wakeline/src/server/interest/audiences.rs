//! Remembers who has been sent each actor's secrets. The simulation says who may have them now, and the difference is
//! what must be sent or taken back.

use crate::{
    ids::PlayerId,
    replication::audience::Clearances,
    world::{ActorId, ActorMap},
};

#[derive(Default)]
pub(in crate::server) struct Audiences {
    clearances: ActorMap<Clearances>,
    /// Who controlled each actor when the frame began, which is what clients go by until it ends.
    controllers: ActorMap<PlayerId>,
    /// The controllers that have been named since, in order.
    changed: Vec<(ActorId, Option<PlayerId>)>,
}

impl Audiences {
    /// The clearances that give an actor's secrets.
    #[inline]
    pub(in crate::server) fn of(&self, actor: ActorId) -> Clearances {
        self.clearances.get(actor).copied().unwrap_or_default()
    }

    pub(in crate::server) fn controller(&self, actor: ActorId) -> Option<PlayerId> {
        self.controllers.get(actor).copied()
    }

    pub(in crate::server) fn note_controller(&mut self, actor: ActorId, player: Option<PlayerId>) {
        self.changed.push((actor, player));
    }

    /// Takes away the clearances that are not `kept`.
    pub(in crate::server) fn narrow(&mut self, actor: ActorId, kept: Clearances) {
        if let Some(clearances) = self.clearances.get_mut(actor) {
            *clearances = clearances.shared_with(kept);
        }
    }

    /// Gives the clearances that the actor had before.
    pub(in crate::server) fn replace(
        &mut self,
        actor: ActorId,
        clearances: Clearances,
    ) -> Clearances {
        self.clearances.insert(actor, clearances).unwrap_or_default()
    }

    pub(super) fn forget(&mut self, actor: ActorId) {
        self.clearances.remove(actor);
        self.controllers.remove(actor);
    }

    pub(in crate::server) fn end_frame(&mut self) {
        for (actor, player) in self.changed.drain(..) {
            match player.filter(|_| self.clearances.contains(actor)) {
                Some(player) => self.controllers.insert(actor, player),
                None => self.controllers.remove(actor),
            };
        }
    }
}
