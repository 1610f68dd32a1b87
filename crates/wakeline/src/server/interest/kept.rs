//! Remembers which actors a client was known to have when its stream restarted. It keeps those that stand still, so
//! one that has not changed since need only be named, and a long baseline is not sent twice.

use rustc_hash::FxHashMap;

use super::seating::Seating;
use crate::world::ActorId;

#[derive(Default)]
pub(in crate::server) struct KeptActors {
    /// Each with a tick as of which the client had it.
    actors: FxHashMap<ActorId, u64>,
    /// The client may have dropped them after this tick. It counts from the fresh frame.
    pub(in crate::server) last_tick: Option<u64>,
}

impl KeptActors {
    pub(in crate::server) fn add(
        &mut self,
        actors: impl Iterator<Item = ActorId>,
        confirmed_tick: u64,
    ) {
        self.actors.extend(actors.map(|actor| (actor, confirmed_tick)));
        self.last_tick = None;
    }

    pub(in crate::server) fn forget(&mut self, actor: ActorId) {
        self.actors.remove(&actor);
    }

    /// Says whether the client has an actor as it is now, unless it has stepped. It says so once at most.
    pub(in crate::server) fn take(&mut self, actor: ActorId, seating: &Seating) -> bool {
        self.actors
            .remove(&actor)
            .zip(seating.seat(actor))
            .is_some_and(|(tick, seat)| !seat.is_told_after(tick))
    }
}
