//! Writes the ground that a client lacks. On a fast link chunks go in the frames. A chunk that would hold the frames
//! up goes in a parcel, and the client keeps the edits to it until that has arrived.

use std::{collections::BTreeSet, mem};

use super::{Draft, Source};
use crate::{
    grid::Cell,
    input::Input,
    protocol::{
        frame::ops::Op,
        parcel::sender::{Contents, Delivery, Subject},
    },
    server::interest::coarse_view::Knowledge,
    world::ActorId,
};

/// On a slow link only a chunk that is hardly larger than a parcel's bookkeeping goes in a frame.
const TINY_BYTES: usize = 48;
/// Parcels of chunks are begun only this far ahead, so that the nearest ground goes first as the player moves.
const AHEAD_SECONDS: f32 = 0.5;
const MAX_EXPECTED: usize = 128;
/// A client stops getting all edits once they take the first share of a slow link, until they would take the second.
const MOST_EDITS_SHARE: f32 = 0.45;
const CALM_EDITS_SHARE: f32 = 0.25;

impl<I: Input> Draft<'_, '_, I> {
    #[inline]
    pub(super) fn copy_edits(&mut self) {
        let (edits, ground) = (&self.source.broadcast.edits, &mut self.viewer.ground);
        let Some(anchors) = self.coarse.as_ref().and_then(|coarse| coarse.ground_anchors.as_ref())
        else {
            return edits.copy(ground.regions(), self.frame);
        };
        let (layout, expected) = (
            self.source.world.chunks.layout().expect("there is ground"),
            BTreeSet::from_iter(ground.expected()),
        );
        let is_wanted = |chunk| {
            expected.contains(&chunk) || anchors.iter().any(|&anchor| layout.reaches(anchor, chunk))
        };
        ground.note_behind(edits.write_some(ground.regions(), is_wanted, self.frame));
    }

    /// Decides whether the client gets all the edits to its ground from now on. If so, gives their bits in a frame.
    pub(super) fn fit_edits(&mut self, link_bits: f32) -> Option<f32> {
        let broadcast = &self.source.broadcast;
        let bits = (broadcast.edits.bits(self.viewer.ground.regions()) as f32).min(link_bits);
        self.told.edit_bits = broadcast.budget.smooth(self.told.edit_bits, bits);
        let was_cut = self.coarse.as_ref().is_some_and(|coarse| coarse.ground_anchors.is_some());
        let is_cut = self.told.edit_bits
            > link_bits * if was_cut { CALM_EDITS_SHARE } else { MOST_EDITS_SHARE };
        if is_cut != was_cut {
            self.coarse.get_or_insert_default().ground_anchors = is_cut.then(Vec::new);
        }
        let lags = is_cut || self.told.ground_lags && !self.viewer.ground.is_whole();
        if mem::replace(&mut self.told.ground_lags, lags) != lags {
            Op::GroundLags(lags).write(self.frame);
        }
        (!is_cut).then_some(self.told.edit_bits)
    }

    /// Puts in place the chunks whose parcels have arrived, and supplies the actors that the client steps ahead of
    /// their scopes with the ground that they can read. One that the frame cannot supply is not stepped until it can.
    #[cold]
    pub(super) fn write_urgent_ground(&mut self) {
        self.install_arrived();
        self.viewer.ground.confirm(self.source.confirmed_tick);
        if self.viewer.ground.is_whole() {
            return;
        }
        let caused = self.coarse.iter().flat_map(|coarse| coarse.caused().iter().copied());
        let (ahead, excess) = self.viewer.ground.with_ahead(caused.chain(self.source.own_actors()));
        let mut room_bytes = self.large_bytes;
        for (index, &actor) in ahead.iter().enumerate().rev() {
            if index < excess || !self.supply(actor, &mut room_bytes) {
                self.leave_groundless(actor);
            }
        }
    }

    /// Fills the frame with the nearest chunks, or has parcels bring them.
    #[cold]
    pub(super) fn write_ground(&mut self, limit_bits: usize) {
        let pace = self.source.allowance.pace;
        let most_bytes = if pace.is_slow { TINY_BYTES } else { self.large_bytes };
        let is_chunk = |subject| matches!(subject, Subject::Chunk(_));
        let mut unsent =
            self.source.parcels.as_ref().map_or(0, |parcels| parcels.unsent_bytes(is_chunk));
        loop {
            let Some(chunk) = self.viewer.ground.missing().next() else { return };
            let bytes = self.packed_len(chunk);
            if bytes <= most_bytes {
                if self.frame.bit_len() >= limit_bits {
                    return;
                }
                self.write_chunk(chunk);
            } else if unsent < pace.bytes_in(AHEAD_SECONDS) && self.expect(chunk) {
                unsent += bytes;
            } else {
                return;
            }
        }
    }

    /// Says whether the client now has all the ground that an actor can read.
    fn supply(&mut self, actor: ActorId, room_bytes: &mut usize) -> bool {
        let Source { world, broadcast, .. } = &self.source;
        let Some(anchor) = broadcast.rules.locator.anchor(world, actor) else { return true };
        let layout = world.chunks.layout().expect("chunks are lacking, so there is ground");
        let near: Vec<_> =
            self.viewer.ground.missing().filter(|&chunk| layout.reaches(anchor, chunk)).collect();
        let is_waiting = self.viewer.ground.expected().any(|chunk| layout.reaches(anchor, chunk));
        let bytes: usize = near.iter().map(|&chunk| self.packed_len(chunk)).sum();
        if !is_waiting && bytes <= *room_bytes {
            *room_bytes -= bytes;
            for chunk in near {
                self.write_chunk(chunk);
            }
            return true;
        }
        if self.is_own(actor) {
            for chunk in near {
                self.expect(chunk);
            }
        }
        false
    }

    fn leave_groundless(&mut self, actor: ActorId) {
        let Some(seat) = self.source.interest.seating.seat(actor) else { return };
        let Some(watch) = self.viewer.watch_of(seat.scope) else { return };
        self.groundless.push(actor);
        if !self.is_apart(actor) {
            let has = self.viewer.has_passed(watch, seat.index);
            if has { self.keep_apart(actor) } else { self.set_apart(actor, Knowledge::Maybe) }
                .is_urgent = true;
        }
    }

    fn install_arrived(&mut self) {
        let (Some(parcels), tick) = (self.source.parcels.as_mut(), self.source.world.tick()) else {
            return;
        };
        for cell in Vec::from_iter(self.viewer.ground.expected()) {
            if let Delivery::Arrived { id, .. } = parcels.delivery(Subject::Chunk(cell)) {
                Op::Install { cell, parcel: id }.write(self.frame);
                parcels.note_named(id, tick);
                self.viewer.ground.note_sent(cell, tick);
            }
        }
    }

    /// Has a parcel bring a missing chunk, and says whether there was room for one more.
    fn expect(&mut self, cell: Cell) -> bool {
        let chunks = &self.source.world.chunks;
        let contents = Contents {
            bytes: chunks.packed(cell).expect("a region lists only chunks that exist").clone(),
            hash: chunks.hash(cell),
        };
        let has_room = self.viewer.ground.expected().count() < MAX_EXPECTED
            && self.source.parcels.get_or_insert_default().send(Subject::Chunk(cell), contents);
        if has_room {
            Op::Expect { cell }.write(self.frame);
            self.viewer.ground.note_expected(cell);
        }
        has_room
    }

    fn write_chunk(&mut self, cell: Cell) {
        let packed =
            self.source.world.chunks.packed(cell).expect("a region lists only chunks that exist");
        Op::Chunk { cell, packed: packed[..].into() }.write(self.frame);
        self.viewer.ground.note_sent(cell, self.source.world.tick());
    }

    fn packed_len(&self, cell: Cell) -> usize {
        self.source.world.chunks.packed(cell).expect("a region lists only chunks that exist").len()
    }
}
