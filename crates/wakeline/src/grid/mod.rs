//! A hashed grid without bounds: it holds only the cells that something is in.

mod space;

use std::{collections::hash_map::Entry, iter};

use rustc_hash::FxHashMap;
pub use space::{Cell, Space};

use crate::{
    math::Point,
    stable_vec::{Id, StableVec},
};

/// Values by place, for finding what is near.
///
/// Queries do not allocate. Their order depends only on the calls made so far.
///
/// ```
/// use wakeline::{Point, grid::{Grid, Space}};
///
/// let mut grid = Grid::new(Space::new(10.0));
/// let (buoy, change) = grid.insert(Point::new(3.0, 4.0), "buoy");
/// assert!(change.woke.is_some());
/// assert_eq!(grid.within(Point::ORIGIN, 5.0).count(), 1);
/// grid.move_to(buoy, Point::new(-300.0, 0.0));
/// assert_eq!(grid.within(Point::ORIGIN, 5.0).count(), 0);
/// ```
#[derive(Clone, Debug)]
pub struct Grid<T> {
    space: Space,
    items: StableVec<Item<T>>,
    /// The items of a cell are a linked list, so a cell that wakes allocates nothing.
    first_in_cell: FxHashMap<Cell, Id>,
}

#[derive(Clone, Debug)]
struct Item<T> {
    value: T,
    at: Point,
    cell: Cell,
    previous: Option<Id>,
    next: Option<Id>,
}

/// What one change to a [`Grid`] did to its cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellChange {
    /// A cell that was empty, and no longer is.
    pub woke: Option<Cell>,
    /// A cell that is now empty, and has been freed.
    pub slept: Option<Cell>,
}

/// An item that a query found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found<'a, T> {
    /// Its id in the grid.
    pub id: Id,
    /// Where it is.
    pub at: Point,
    /// Its value.
    pub value: &'a T,
}

impl<T> Grid<T> {
    /// An empty grid.
    pub fn new(space: Space) -> Self {
        Self { space, items: StableVec::new(), first_in_cell: FxHashMap::default() }
    }

    /// How the grid divides the plane.
    pub fn space(&self) -> Space {
        self.space
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// How many cells hold an item.
    pub fn awake_cells(&self) -> usize {
        self.first_in_cell.len()
    }

    /// Adds `value` at a point.
    #[inline]
    pub fn insert(&mut self, at: Point, value: T) -> (Id, CellChange) {
        let (at, cell) = (self.space.wrap(at), self.space.cell_of(at));
        let id = self.items.insert(Item { value, at, cell, previous: None, next: None });
        (id, CellChange { woke: self.link(id, cell), slept: None })
    }

    /// Moves an item. Gives nothing if the id is stale.
    pub fn move_to(&mut self, id: Id, to: Point) -> Option<CellChange> {
        let item = self.items.get_mut(id)?;
        item.at = self.space.wrap(to);
        if self.space.holds(item.cell, item.at) {
            return Some(CellChange::default());
        }
        let slept = self.unlink(id);
        Some(CellChange { woke: self.link(id, self.space.cell_of(to)), slept })
    }

    /// Takes an item out. Gives nothing if the id is stale.
    pub fn remove(&mut self, id: Id) -> Option<(T, CellChange)> {
        let slept = self.items.contains(id).then(|| self.unlink(id))?;
        Some((self.items.remove(id)?.value, CellChange { woke: None, slept }))
    }

    /// Removes every item, and keeps the memory.
    pub fn clear(&mut self) {
        self.items.clear();
        self.first_in_cell.clear();
    }

    /// The item that `id` names.
    #[inline]
    pub fn get(&self, id: Id) -> Option<Found<'_, T>> {
        self.items.get(id).map(|item| item.found(id))
    }

    /// The value that `id` names, to change.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.items.get_mut(id).map(|item| &mut item.value)
    }

    /// Every item.
    pub fn iter(&self) -> impl Iterator<Item = Found<'_, T>> {
        self.items.iter().map(|(id, item)| item.found(id))
    }

    /// The items in the cells at most `radius` columns and rows from `centre`.
    pub fn neighbourhood(&self, centre: Cell, radius: u32) -> impl Iterator<Item = Found<'_, T>> {
        self.space.neighbourhood(centre, radius).flat_map(|cell| self.in_cell(cell))
    }

    /// The items at most `radius` metres from `centre`.
    #[inline]
    pub fn within(&self, centre: Point, radius: f32) -> impl Iterator<Item = Found<'_, T>> {
        let cells = self.space.cells_near(centre, radius);
        // A circle may cover far more cells than there are items.
        let by_cell = cells.total() <= self.len() as u64;
        let in_cells =
            by_cell.then_some(cells).into_iter().flatten().flat_map(|cell| self.in_cell(cell));
        let anywhere = self.iter().take(if by_cell { 0 } else { self.len() });
        in_cells.chain(anywhere).filter(move |found| {
            let [x, y] = self.space.offset(centre, found.at);
            x * x + y * y <= radius * radius.abs()
        })
    }

    #[inline]
    fn in_cell(&self, cell: Cell) -> impl Iterator<Item = Found<'_, T>> {
        let mut next = self.first_in_cell.get(&cell).copied();
        iter::from_fn(move || {
            let (id, item) = next.map(|id| (id, &self.items[id]))?;
            next = item.next;
            Some(item.found(id))
        })
    }

    /// Gives the cell if this woke it.
    #[inline]
    fn link(&mut self, id: Id, cell: Cell) -> Option<Cell> {
        let next = self.first_in_cell.insert(cell, id);
        let item = &mut self.items[id];
        item.cell = cell;
        item.previous = None;
        item.next = next;
        let Some(next) = next else { return Some(cell) };
        self.items[next].previous = Some(id);
        None
    }

    /// Gives the item's cell if this emptied it.
    fn unlink(&mut self, id: Id) -> Option<Cell> {
        let Item { cell, previous, next, .. } = self.items[id];
        if let Some(next) = next {
            self.items[next].previous = previous;
        }
        if let Some(previous) = previous {
            self.items[previous].next = next;
        } else if let Entry::Occupied(mut first) = self.first_in_cell.entry(cell) {
            let Some(next) = next else { return Some(first.remove_entry().0) };
            first.insert(next);
        }
        None
    }
}

impl<T> Item<T> {
    #[inline]
    fn found(&self, id: Id) -> Found<'_, T> {
        Found { id, at: self.at, value: &self.value }
    }
}
