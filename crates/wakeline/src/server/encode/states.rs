//! Keeps the encoding of each actor that has been in a baseline, since every client that comes near it needs the same
//! bits. That of a resting actor is good until it has an event, and that of one which steps until the frame ends.

use crate::{
    math::Area,
    protocol::frame::actor::write_public,
    replication::kinds::Kinds,
    wire::BitWriter,
    world::{ActorId, ActorMap, World},
};

/// A larger actor is encoded anew each time, which bounds the memory that each one takes here.
const MAX_KEPT_BITS: usize = 8 * 128;

#[derive(Default)]
pub(super) struct EncodedStates {
    states: ActorMap<(Option<Area>, BitWriter)>,
    stepping: Vec<ActorId>,
    /// The buffers of the last frame's stepping actors.
    spare: Vec<BitWriter>,
}

impl EncodedStates {
    #[inline]
    pub(super) fn forget(&mut self, actor: ActorId) {
        if !self.states.is_empty() {
            self.states.remove(actor);
        }
    }

    pub(super) fn end_frame(&mut self) {
        let stale = self.stepping.drain(..).filter_map(|actor| self.states.remove(actor));
        self.spare.extend(stale.map(|(_, state)| state));
    }

    /// As [`write_public`] does.
    #[inline]
    pub(super) fn write(
        &mut self,
        kinds: &Kinds,
        (world, actor): (&World, ActorId),
        area: Option<Area>,
        is_loose: bool,
        writer: &mut BitWriter,
    ) {
        match self.states.get(actor) {
            _ if is_loose => write_public(kinds, world, actor, area, true, writer),
            Some((kept_area, state)) if *kept_area == area => writer.append(state),
            _ => {
                let mut state = self.spare.pop().unwrap_or_default();
                state.clear();
                write_public(kinds, world, actor, area, false, &mut state);
                writer.append(&state);
                if state.bit_len() <= MAX_KEPT_BITS {
                    self.stepping.extend(kinds.steps(world, actor).then_some(actor));
                    self.states.insert(actor, (area, state));
                }
            }
        }
    }
}
