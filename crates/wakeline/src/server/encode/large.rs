//! Keeps large corrections out of the blocks, so that each client's frame can take them or leave them. One that is
//! left reaches that client in a parcel, and holds up no frame.

use crate::{
    replication::audience::{Clearance, Credentials},
    server::interest::seating::Seat,
    stable_vec::Id,
    wire::BitWriter,
    world::ActorId,
};

/// An actor's corrections from its first large one to the end of the frame, which must stay in order.
pub(super) struct Run {
    pub(super) actor: ActorId,
    pub(super) seat: Seat,
    /// What a client needs in order to get them.
    clearance: Option<Clearance>,
    pub(super) events: BitWriter,
}

/// This frame's.
#[derive(Default)]
pub(super) struct LargeChanges(Vec<Run>);

impl LargeChanges {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(super) fn has(&self, actor: ActorId) -> bool {
        self.0.iter().any(|run| run.actor == actor)
    }

    pub(super) fn events(
        &mut self,
        actor: ActorId,
        seat: Seat,
        clearance: Option<Clearance>,
    ) -> &mut BitWriter {
        let found = self.0.iter().position(|run| run.actor == actor && run.clearance == clearance);
        let index = found.unwrap_or(self.0.len());
        if found.is_none() {
            self.0.push(Run { actor, seat, clearance, events: BitWriter::new() });
        }
        &mut self.0[index].events
    }

    pub(super) fn in_scope(
        &self,
        scope: Id,
        credentials: Credentials,
    ) -> impl Iterator<Item = &Run> {
        self.0.iter().filter(move |run| run.seat.scope == scope && credentials.admit(run.clearance))
    }

    pub(super) fn bits_of(&self, actor: ActorId) -> usize {
        self.0.iter().filter(|run| run.actor == actor).map(|run| run.events.bit_len()).sum()
    }

    pub(super) fn end_frame(&mut self) {
        self.0.clear();
    }
}
