//! Keeps the encoding of each actor that does not step until it has an event, since every client that comes near it
//! needs the same bits.

use crate::{
    math::Area,
    protocol::frame::actor::write_public,
    replication::kinds::Kinds,
    wire::BitWriter,
    world::{ActorId, ActorMap, World},
};

/// A larger actor is encoded anew each time, which bounds the memory that each one takes here.
const MAX_KEPT_BITS: usize = 8 * 64;

#[derive(Default)]
pub(super) struct RestingStates(ActorMap<(Option<Area>, BitWriter)>);

impl RestingStates {
    #[inline]
    pub(super) fn forget(&mut self, actor: ActorId) {
        if !self.0.is_empty() {
            self.0.remove(actor);
        }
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
        match self.0.get(actor) {
            Some((kept_area, state)) if *kept_area == area && !is_loose => writer.append(state),
            _ => {
                let start = writer.bit_len();
                write_public(kinds, world, actor, area, is_loose, writer);
                if !is_loose
                    && writer.bit_len() - start <= MAX_KEPT_BITS
                    && !kinds.steps(world, actor)
                {
                    let mut state = BitWriter::new();
                    write_public(kinds, world, actor, area, false, &mut state);
                    self.0.insert(actor, (area, state));
                }
            }
        }
    }
}
