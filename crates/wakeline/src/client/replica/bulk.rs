//! Keeps what reaches the replica beside the frames, or outlasts a restart: parcels, the edits to the chunks that those
//! are bringing, and the ground from before a fresh frame.

use std::collections::BTreeMap;

use crate::{
    grid::Cell,
    protocol::{
        frame::edits::ChunkEdit,
        parcel::{ParcelId, ParcelStore},
    },
    wire::DecodeError,
    world::Chunks,
};

/// Far more than a server has a client expect.
const MAX_EXPECTED: usize = 4096;
const MAX_EDIT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Bulk {
    pub(super) parcels: ParcelStore,
    /// The edits to each chunk since its parcel was made.
    expected: BTreeMap<Cell, Vec<Vec<u8>>>,
    edit_bytes: usize,
    /// It lasts only while a fresh frame is applied.
    pub(super) earlier_ground: Option<Chunks>,
}

impl Bulk {
    pub(super) fn expect(&mut self, chunk: Cell) -> Result<(), DecodeError> {
        self.forget(|other| other == chunk);
        self.expected.insert(chunk, Vec::new());
        if self.expected.len() > MAX_EXPECTED { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    /// Takes a frame's edits. Those of one chunk are in order.
    pub(super) fn keep_edits(&mut self, edits: &[ChunkEdit]) -> Result<(), DecodeError> {
        for edit in edits {
            if let Some(kept) = self.expected.get_mut(&edit.cell) {
                self.edit_bytes += cost(&edit.bytes);
                kept.push(edit.bytes.clone());
            }
        }
        if self.edit_bytes > MAX_EDIT_BYTES { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    pub(super) fn install(
        &mut self,
        chunk: Cell,
        parcel: ParcelId,
        ground: &mut Chunks,
        seed: u64,
    ) -> Result<(), DecodeError> {
        ground.unpack(chunk, self.parcels.get(parcel)?)?;
        for edit in self.expected.remove(&chunk).ok_or(DecodeError::Invalid)? {
            self.edit_bytes -= cost(&edit);
            ground.apply_to(chunk, &edit, seed);
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, includes: impl Fn(Cell) -> bool) {
        for (_, edits) in self.expected.extract_if(.., |&chunk, _| includes(chunk)) {
            self.edit_bytes -= edits.iter().map(|edit| cost(edit)).sum::<usize>();
        }
    }
}

fn cost(edit: &[u8]) -> usize {
    edit.len() + size_of::<Vec<u8>>()
}
