//! Finds the pairs among actors that move. It is filled anew at every tick, so unlike a `Grid` it never removes.

use crate::{
    grid::{Cell, Space},
    math::Point,
};

const NONE: u32 = u32::MAX;

struct Item<T> {
    at: Point,
    actor: T,
    /// Cells share buckets.
    cell: Cell,
    next: u32,
}

/// A `T` names an actor.
pub(super) struct Buckets<T> {
    first: Vec<u32>,
    items: Vec<Item<T>>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { first: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Buckets<T> {
    pub(super) fn clear_for(&mut self, actors: usize) {
        self.items.clear();
        self.first.clear();
        self.first.resize((2 * actors).next_power_of_two(), NONE);
    }

    /// Adds an actor, after `found` has heard of each earlier one within `distance`.
    #[inline]
    pub(super) fn add(
        &mut self,
        space: Space,
        actor: T,
        at: Point,
        distance: f32,
        mut found: impl FnMut(T, Point),
    ) {
        let mut test = |item: &Item<T>| {
            let [x, y] = space.offset(at, item.at);
            if x * x + y * y <= distance * distance.abs() {
                found(item.actor, item.at);
            }
        };
        let cells = space.cells_near(at, distance);
        // A distance far beyond the largest cell covers more cells than there are actors to test.
        if cells.total() > self.items.len().max(4) as u64 {
            for item in &self.items {
                test(item);
            }
        } else {
            for cell in cells {
                let mut next = self.first[self.bucket(cell)];
                while let Some(item) = self.items.get(next as usize) {
                    if item.cell == cell {
                        test(item);
                    }
                    next = item.next;
                }
            }
        }
        let cell = space.cell_of(at);
        let bucket = self.bucket(cell);
        let next = std::mem::replace(&mut self.first[bucket], self.items.len() as u32);
        self.items.push(Item { at, actor, cell, next });
    }

    /// Cells of one row lie together, so that a search seldom leaves a line of the cache.
    #[inline]
    fn bucket(&self, Cell { x, y }: Cell) -> usize {
        let row = (y as u32).wrapping_mul(0x9e37_79b9) >> 8;
        row.wrapping_add(x as u32) as usize & (self.first.len() - 1)
    }
}
