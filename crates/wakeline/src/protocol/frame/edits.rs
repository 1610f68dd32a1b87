//! The part of a frame that lists edits to the ground. A game without ground has no such part.

use super::traffic::Traffic;
use crate::{
    grid::Cell,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// One chunk's share of an edit to the ground.
#[derive(Wire)]
pub(crate) struct ChunkEdit {
    /// It applies as this tick of the frame ends.
    pub(crate) tick: usize,
    pub(crate) cell: Cell,
    /// Whether the chunk was untouched. If not, a client that lacks it waits for its state.
    pub(crate) is_first: bool,
    pub(crate) bytes: Vec<u8>,
}

/// Edits that were written apart can be joined in any order.
pub(crate) fn write_edit(edit: &ChunkEdit, writer: &mut BitWriter) {
    writer.write_bool(true);
    edit.encode(writer);
}

#[inline]
pub(crate) fn write_end(writer: &mut BitWriter) {
    writer.write_bool(false);
}

pub(crate) fn read_edits(
    reader: &mut BitReader<'_>,
    traffic: &mut Traffic,
) -> Result<Vec<ChunkEdit>, DecodeError> {
    let mut edits = Vec::new();
    let before = reader.remaining();
    while reader.read_bool()? {
        edits.push(ChunkEdit::decode(reader)?);
    }
    traffic.ground += (before - reader.remaining() - 1) as u64;
    Ok(edits)
}
