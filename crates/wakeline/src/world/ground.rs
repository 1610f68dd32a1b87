//! Replicated, editable data that lies under the actors, in square chunks.
//!
//! A game says what a chunk holds and what an edit does to it. Only edited chunks exist, so ground
//! that follows from the seed costs nothing. Those who watch get the edits, and those who come
//! later get each chunk's compressed state.
//!
//! ```
//! use wakeline::{Point, Rules, Simulation, Stick, Wire, ground::{Ground, Site}};
//!
//! #[derive(Wire, Clone, Default)]
//! struct Paint { coats: u32 }
//!
//! impl Ground for Paint {
//!     type Edit = u32;
//!
//!     fn apply(&mut self, coats: &u32, _: &Site) -> bool {
//!         self.coats += coats;
//!         *coats > 0
//!     }
//! }
//!
//! let mut game = Simulation::new(Rules::<Stick>::new("paint", 1).ground::<Paint>(8.0, 4.0), 0)?;
//! game.world_mut().edit_ground::<Paint>(Point::new(3.0, 3.0), 1.0, &2).unwrap();
//! game.tick();
//! assert_eq!(game.world().ground::<Paint>().at(Point::ORIGIN).unwrap().coats, 2);
//! # Ok::<(), wakeline::RulesError>(())
//! ```

use std::{any::type_name, cell, fmt, marker::PhantomData, sync::Arc};

use super::{
    World,
    chunks::{Chunk, Chunks, Edit, Layout},
};
use crate::{
    grid::Cell,
    math::Point,
    wire::{self, Wire},
};

/// What one chunk holds. Its default is untouched ground. An edit that would make it encode to over 1 MiB is not made,
/// and nor is one to an untouched chunk once all the ground takes 1 GiB.
pub trait Ground: Wire + Clone + Default + Send + Sync + 'static {
    /// One change, such as a stroke of a brush.
    type Edit: Wire;

    /// Makes this chunk's share of an edit, and says whether anything changed.
    /// It must be deterministic, as a step is.
    fn apply(&mut self, edit: &Self::Edit, site: &Site) -> bool;
}

/// All that an edit may know beside its chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The chunk's column and row.
    pub cell: Cell,
    /// Its lowest corner.
    pub corner: Point,
    /// The world's seed.
    pub seed: u64,
}

/// Why an edit was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// It takes more than 1 KiB, or reaches more than 64 chunks.
    #[error("an edit may take 1 KiB and reach 64 chunks, and this one exceeds that")]
    TooLarge,
    /// A loaded chunk encodes to over 1 MiB.
    #[error("a chunk may take 1 MiB, and this one exceeds that")]
    ChunkTooLarge,
    /// 4,096 edits are already waiting for the end of the tick.
    #[error("4,096 edits are already waiting for the end of the tick")]
    TooMany,
}

/// Notices a step that reads ground which its watchers may lack.
#[derive(Clone, Copy)]
pub(crate) struct ReachCheck<'a> {
    /// Where the actor was when the frame began.
    pub(crate) anchor: Option<Point>,
    pub(crate) has_failed: &'a cell::Cell<bool>,
}

/// The chunks of a world. One that is missing has never been edited, or is out of a client's view.
pub struct GroundView<'a, G> {
    chunks: &'a Chunks,
    layout: &'a Layout,
    pub(crate) reach_check: Option<ReachCheck<'a>>,
    ground: PhantomData<fn() -> G>,
}

impl<'a, G: Ground> GroundView<'a, G> {
    /// The chunk in a column and row.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&'a G> {
        self.stored(cell)?.value.downcast_ref()
    }

    /// The chunk under a point.
    pub fn at(&self, point: Point) -> Option<&'a G> {
        self.get(self.layout.space.cell_of(point))
    }

    /// A chunk to keep, as for meshing on another thread. Edits leave this copy as it is.
    pub fn share(&self, cell: Cell) -> Option<Arc<G>> {
        self.stored(cell)?.value.clone().downcast().ok()
    }

    /// Where the chunks are, in order.
    pub fn cells(&self) -> Vec<Cell> {
        if let Some(check) = self.reach_check {
            check.has_failed.set(true);
        }
        let mut cells: Vec<_> = self.chunks.iter().map(|(cell, _)| cell).collect();
        cells.sort_unstable();
        cells
    }

    #[inline]
    fn stored(&self, cell: Cell) -> Option<&'a Chunk> {
        if let Some(ReachCheck { anchor, has_failed }) = self.reach_check
            && !anchor.is_some_and(|anchor| self.layout.reaches(anchor, cell))
        {
            has_failed.set(true);
        }
        self.chunks.get(cell)
    }
}

impl World {
    /// The ground.
    ///
    /// # Panics
    /// Unless the rules register `G` with [`Rules::ground`](crate::Rules::ground).
    #[track_caller]
    pub fn ground<G: Ground>(&self) -> GroundView<'_, G> {
        let Some(layout) = self.chunks.layout().filter(|layout| layout.is_of::<G>()) else {
            panic!("`{}` is not in this game's rules: register it with `ground`", type_name::<G>())
        };
        GroundView { chunks: &self.chunks, layout, reach_check: None, ground: PhantomData }
    }

    /// Encodes an edit, for the end of the tick.
    #[track_caller]
    pub(crate) fn plan_edit<G: Ground>(
        &self,
        at: Point,
        radius: f32,
        edit: &G::Edit,
        planned: &mut Vec<Edit>,
    ) -> Result<(), EditError> {
        self.ground::<G>().layout.plan(at, radius, wire::to_bytes(edit), planned)
    }
}

// By hand, because deriving these would ask the same of `G`.
impl<G> Clone for GroundView<'_, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for GroundView<'_, G> {}

impl<G> fmt::Debug for GroundView<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroundView").finish_non_exhaustive()
    }
}
