//! Encodes each actor that enters a scope once, for all the watchers who did not have it. There is a limit, so that a
//! burst cannot swell every frame.

use super::per_scope::PerScope;
use crate::{
    server::interest::seating::Departure, stable_vec::Id, wire::BitWriter, world::ActorId,
};

/// Past this size in one scope and frame, newly spawned actors wait for the paced baseline.
const MAX_ARRIVAL_BYTES: usize = 1024;

const MAX_SPARE_STATES: usize = 1024;

pub(super) struct Arrival {
    pub(super) actor: ActorId,
    pub(super) from: Option<Departure>,
    /// All that is public of the actor.
    pub(super) state: BitWriter,
}

#[derive(Default)]
struct OfScope {
    arrivals: Vec<Arrival>,
    arrival_bits: usize,
}

#[derive(Default)]
pub(super) struct Arrivals {
    scopes: PerScope<OfScope>,
    /// The buffers of earlier frames' arrivals.
    spare_states: Vec<BitWriter>,
}

impl Arrivals {
    #[inline]
    pub(super) fn of(&self, id: Id) -> &[Arrival] {
        &self.scopes[id].arrivals
    }

    /// The size of a scope's arrivals.
    #[inline]
    pub(super) fn bits(&self, id: Id) -> usize {
        self.scopes[id].arrival_bits
    }

    pub(super) fn is_full(&self, id: Id) -> bool {
        self.scopes[id].arrival_bits > MAX_ARRIVAL_BYTES * 8
    }

    pub(super) fn add(
        &mut self,
        id: Id,
        actor: ActorId,
        from: Option<Departure>,
        write: impl FnOnce(&mut BitWriter),
    ) {
        let mut state = self.spare_states.pop().unwrap_or_default();
        state.clear();
        write(&mut state);
        let scope = &mut self.scopes[id];
        scope.arrival_bits += state.bit_len();
        scope.arrivals.push(Arrival { actor, from, state });
    }

    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id) {
        let scope = &mut self.scopes[id];
        if scope.arrival_bits > 0 {
            let room = MAX_SPARE_STATES - self.spare_states.len();
            self.spare_states
                .extend(scope.arrivals.drain(..).take(room).map(|arrival| arrival.state));
            scope.arrival_bits = 0;
        }
    }
}
