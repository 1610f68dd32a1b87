//! The ground's share of a frame. Chunks are grouped in regions, one for each cell of the grid, and a
//! client has the regions of its view and one ring more: all that the actors in its view can read.

use rustc_hash::FxHashMap;

use crate::{
    Point, Wire, World,
    grid::{Cell, Space},
    protocol::frame::{ChunkEdit, Op},
    rules::Rulebook,
    wire::BitWriter,
};

/// With no grid there is one region, which has no cell.
type Key = Option<Cell>;

#[derive(Default)]
struct Region {
    chunks: Vec<Cell>,
    /// This frame's edits.
    block: BitWriter,
    hash: Option<u64>,
}

/// The regions that have an edited chunk.
#[derive(Default)]
pub(super) struct Regions {
    all: FxHashMap<Key, Region>,
    touched: Vec<Key>,
    pub(super) edits: u64,
}

impl Regions {
    pub(super) fn record<I>(&mut self, rules: &Rulebook<I>, edit: &ChunkEdit) {
        let key = rules.region_of(edit.cell);
        let region = self.all.entry(key).or_default();
        self.touched.extend((region.block.bit_len() == 0).then_some(key));
        region.chunks.extend(edit.is_first.then_some(edit.cell));
        self.edits += 1;
        region.hash = None;
        region.block.write_bool(true);
        edit.encode(&mut region.block);
    }

    /// Starts over with the chunks that a new world has.
    pub(super) fn restart<I>(&mut self, rules: &Rulebook<I>, world: &World) {
        *self = Self { edits: self.edits, ..Self::default() };
        let mut cells: Vec<_> = world.chunks.iter().map(|(cell, _)| cell).collect();
        cells.sort_unstable();
        for cell in cells {
            self.all.entry(rules.region_of(cell)).or_default().chunks.push(cell);
        }
    }

    pub(super) fn end_frame(&mut self) {
        for key in self.touched.drain(..) {
            self.all.entry(key).and_modify(|region| region.block.clear());
        }
    }
}

/// The regions that one client has.
#[derive(Default)]
pub(super) struct Survey {
    /// Nearest first.
    regions: Vec<Key>,
    /// The chunks that it has yet to get, by region, nearest first. No list is empty.
    missing: Vec<(Key, Vec<Cell>)>,
}

impl Survey {
    pub(super) fn is_whole(&self) -> bool {
        self.missing.is_empty()
    }

    /// Whether the client has all the ground that a scope's actors can read.
    pub(super) fn covers(&self, space: Option<Space>, scope: Option<Cell>) -> bool {
        let lacks = |region| self.missing.iter().any(|(key, _)| *key == region);
        self.is_whole()
            || match space.zip(scope) {
                Some((space, cell)) => !space.neighbourhood(cell, 1).map(Some).any(lacks),
                None => !lacks(None),
            }
    }

    pub(super) fn write_edits(&self, regions: &Regions, frame: &mut BitWriter) {
        if !regions.touched.is_empty() {
            let known = self.regions.iter().filter_map(|key| regions.all.get(key));
            known.for_each(|region| frame.append(&region.block));
        }
        frame.write_bool(false);
    }

    /// Changes which regions the client has. An untouched one comes and goes without a word.
    pub(super) fn move_to(&mut self, wanted: Vec<Key>, regions: &Regions, frame: &mut BitWriter) {
        let before = std::mem::replace(&mut self.regions, wanted);
        if regions.all.is_empty() {
            return;
        }
        for key in
            before.iter().filter(|key| regions.all.contains_key(key) && !self.regions.contains(key))
        {
            Op::Forget.write(frame);
            key.encode(frame);
        }
        let mut missing = std::mem::take(&mut self.missing);
        for key in &self.regions {
            let chunks = match missing.iter().position(|(lacked, _)| lacked == key) {
                Some(index) => Some(missing.swap_remove(index).1),
                None => regions
                    .all
                    .get(key)
                    .filter(|_| !before.contains(key))
                    .map(|it| it.chunks.clone()),
            };
            self.missing.extend(chunks.map(|chunks| (*key, chunks)));
        }
    }

    /// Has every chunk go again.
    pub(super) fn heal(&mut self, regions: &Regions) {
        let chunks = |key: &Key| Some((*key, regions.all.get(key)?.chunks.clone()));
        self.missing = self.regions.iter().filter_map(chunks).collect();
    }

    /// Sends what an actor at `anchor` can read, whatever the budget.
    pub(super) fn write_within_reach(
        &mut self,
        world: &World,
        anchor: Point,
        frame: &mut BitWriter,
    ) {
        let Some(layout) = world.chunks.layout() else { return };
        self.missing.retain_mut(|(_, chunks)| {
            let needed = chunks.extract_if(.., |cell| layout.reaches(anchor, *cell));
            needed.for_each(|cell| write_chunk(world, cell, frame));
            !chunks.is_empty()
        });
    }

    /// Fills the frame up to `limit_bits`.
    pub(super) fn write_missing(
        &mut self,
        world: &World,
        limit_bits: usize,
        frame: &mut BitWriter,
    ) {
        self.missing.retain_mut(|(_, chunks)| {
            while let Some(cell) = chunks.pop_if(|_| frame.bit_len() < limit_bits) {
                write_chunk(world, cell, frame);
            }
            !chunks.is_empty()
        });
    }

    pub(super) fn hash(&self, regions: &mut Regions, world: &World) -> u64 {
        let mut sum = 0_u64;
        for key in self.regions.iter().filter(|_| world.chunks.len() > 0) {
            if let Some(Region { chunks, hash, .. }) = regions.all.get_mut(key) {
                let each = chunks.iter().map(|&cell| world.chunks.hash(cell));
                sum =
                    sum.wrapping_add(*hash.get_or_insert_with(|| each.fold(0, u64::wrapping_add)));
            }
        }
        sum
    }
}

fn write_chunk(world: &World, cell: Cell, frame: &mut BitWriter) {
    if let Some(packed) = world.chunks.packed(cell) {
        Op::Chunk.write(frame);
        cell.encode(frame);
        packed.encode(frame);
    }
}
