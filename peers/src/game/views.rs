//! Decides who sees whom, as Wakeline's grid does: each player sees the 3 by 3 cells around their view's.

use wakeline::{
    Point,
    grid::{Cell, Space},
};
use wakeline_bench::CELL_SIZE;

/// A view stays until its pawn is this far from its middle, so that a pawn on an edge does not flip it to and fro.
const VIEW_REACH: f32 = 0.625 * CELL_SIZE;

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    /// The cell that a player's pawn is in.
    pub cell: Cell,
    /// The middle one of the cells that the player sees.
    pub view: Cell,
}

pub struct Views {
    /// One for each player.
    pub places: Vec<Place>,
    space: Space,
    cells: u32,
}

impl Views {
    pub fn new(space: Space, cells: u32, pawns: impl Iterator<Item = Point>) -> Self {
        let places = pawns.map(|at| space.cell_of(at)).map(|cell| Place { cell, view: cell });
        Self { places: places.collect(), space, cells }
    }

    pub fn follow(&mut self, pawns: impl Iterator<Item = Point>) {
        for (place, at) in self.places.iter_mut().zip(pawns) {
            place.cell = self.space.cell_of(at);
            let offset = self.space.offset(self.space.centre(place.view), at);
            if offset.iter().any(|axis| axis.abs() > VIEW_REACH) {
                place.view = place.cell;
            }
        }
    }

    pub fn sees(&self, viewer: Place, other: Place) -> bool {
        let is_near = |a: i32, b: i32| a.abs_diff(b) <= 1 || a.abs_diff(b) == self.cells - 1;
        is_near(viewer.view.x, other.cell.x) && is_near(viewer.view.y, other.cell.y)
    }

    pub fn cell_count(&self) -> usize {
        self.cells.pow(2) as usize
    }

    /// A number below the [`cell_count`](Self::cell_count).
    pub fn index(&self, cell: Cell) -> usize {
        cell.y as usize * self.cells as usize + cell.x as usize
    }

    /// The indices of the cells that a player sees.
    pub fn watched(&self, viewer: Place) -> impl Iterator<Item = usize> {
        self.space.neighbourhood(viewer.view, 1).map(|cell| self.index(cell))
    }
}
