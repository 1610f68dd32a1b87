//! Encodes each region's edits to the ground once, however many clients have the region.

use rustc_hash::FxHashMap;

use crate::{
    grid::Cell,
    protocol::frame::edits::{self, ChunkEdit},
    server::interest::regions::Region,
    wire::BitWriter,
};

/// This frame's.
#[derive(Default)]
pub(super) struct Edits(FxHashMap<Region, (BitWriter, Vec<ChunkEdit>)>);

impl Edits {
    pub(super) fn add(&mut self, region: Region, edit: ChunkEdit) {
        let (bits, list) = self.0.entry(region).or_default();
        edits::write_edit(&edit, bits);
        list.push(edit);
    }

    pub(super) fn bits(&self, regions: &[Region]) -> usize {
        regions.iter().filter_map(|region| self.0.get(region)).map(|(bits, _)| bits.bit_len()).sum()
    }

    /// Writes only the edits of these regions that are to a chunk that `is_wanted`. Gives the other chunks that were edited.
    pub(super) fn write_some(
        &self,
        regions: &[Region],
        is_wanted: impl Fn(Cell) -> bool,
        frame: &mut BitWriter,
    ) -> Vec<(Region, Cell)> {
        let mut left_out = Vec::new();
        for &region in regions {
            for edit in self.0.get(&region).into_iter().flat_map(|(_, list)| list) {
                if is_wanted(edit.cell) {
                    edits::write_edit(edit, frame);
                } else {
                    left_out.push((region, edit.cell));
                }
            }
        }
        edits::write_end(frame);
        left_out
    }

    /// Copies the edits of these regions into a frame.
    #[inline]
    pub(super) fn copy(&self, regions: &[Region], frame: &mut BitWriter) {
        if !self.0.is_empty() {
            for (edits, _) in regions.iter().filter_map(|region| self.0.get(region)) {
                frame.append(edits);
            }
        }
        edits::write_end(frame);
    }

    pub(super) fn end_frame(&mut self) {
        self.0.clear();
    }
}
