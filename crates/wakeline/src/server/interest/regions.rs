//! Groups the ground's edited chunks in regions, one for each cell of the grid, so that a client can have the ground
//! around it without a word about each chunk.

use rustc_hash::FxHashMap;

use crate::{grid::Cell, rules::rulebook::Rulebook, world::World};

/// A region goes by its cell. With no grid there is one region, which has none.
pub(in crate::server) type Region = Option<Cell>;

/// The regions that have an edited chunk.
#[derive(Default)]
pub(in crate::server) struct Regions {
    chunks: FxHashMap<Region, Vec<Cell>>,
    /// The tick of each chunk's last edit, unless the world began with it as it is.
    edited: FxHashMap<Cell, u64>,
}

impl Regions {
    /// The regions of the chunks that a world starts with.
    pub(in crate::server) fn of<I>(rules: &Rulebook<I>, world: &World) -> Self {
        let mut chunks: Vec<_> = world.chunks.iter().map(|(chunk, _)| chunk).collect();
        chunks.sort_unstable();
        let mut regions = Self::default();
        for chunk in chunks {
            regions.add(rules.region_of(chunk), chunk);
        }
        regions
    }

    /// Adds a chunk that has had its first edit.
    pub(in crate::server) fn add(&mut self, region: Region, chunk: Cell) {
        self.chunks.entry(region).or_default().push(chunk);
    }

    pub(in crate::server) fn note_edit(&mut self, chunk: Cell, tick: u64) {
        self.edited.insert(chunk, tick);
    }

    pub(super) fn is_edited_after(&self, chunk: Cell, tick: u64) -> bool {
        self.edited.get(&chunk).is_some_and(|&edited| edited > tick)
    }

    pub(in crate::server) fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Gives nothing for a region that is untouched.
    pub(in crate::server) fn chunks(&self, region: Region) -> Option<&[Cell]> {
        self.chunks.get(&region).map(Vec::as_slice)
    }
}
