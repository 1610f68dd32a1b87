//! Encodes each region's edits to the ground once, however many clients have the region.

use rustc_hash::FxHashMap;

use crate::{
    protocol::frame::edits::{self, ChunkEdit},
    server::interest::regions::Region,
    wire::BitWriter,
};

/// This frame's.
#[derive(Default)]
pub(super) struct Edits(FxHashMap<Region, BitWriter>);

impl Edits {
    pub(super) fn add(&mut self, region: Region, edit: &ChunkEdit) {
        edits::write_edit(edit, self.0.entry(region).or_default());
    }

    /// Copies the edits of these regions into a frame.
    #[inline]
    pub(super) fn copy(&self, regions: &[Region], frame: &mut BitWriter) {
        if !self.0.is_empty() {
            for edits in regions.iter().filter_map(|region| self.0.get(region)) {
                frame.append(edits);
            }
        }
        edits::write_end(frame);
    }

    pub(super) fn end_frame(&mut self) {
        self.0.clear();
    }
}
