//! Files actors by cell, for searches that are many and small. Unlike a `Grid`'s, one cell's actors lie together in
//! memory, so a search reads little else.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{
    grid::{Cell, Space},
    math::Point,
    world::ActorId,
};

const MAX_SPARE_LISTS: usize = 256;

pub(super) struct Places {
    space: Space,
    /// No list is empty.
    cells: FxHashMap<Cell, Vec<(Point, ActorId)>>,
    /// Each actor's cell, and its row there.
    filed: FxHashMap<ActorId, (Cell, usize)>,
    spare_lists: Vec<Vec<(Point, ActorId)>>,
}

impl Places {
    pub(super) fn new(space: Space) -> Self {
        Self {
            space,
            cells: FxHashMap::default(),
            filed: FxHashMap::default(),
            spare_lists: Vec::new(),
        }
    }

    pub(super) fn actors(&self) -> impl ExactSizeIterator<Item = ActorId> {
        self.filed.keys().copied()
    }

    #[inline]
    pub(super) fn file(&mut self, actor: ActorId, at: Point) {
        let cell = self.space.cell_of(at);
        match self.filed.get(&actor) {
            Some(&(before, row)) if before == cell => {
                self.cells.get_mut(&cell).expect("a filed actor's cell has a list")[row].0 = at;
            }
            _ => {
                self.remove(actor);
                let list = self
                    .cells
                    .entry(cell)
                    .or_insert_with(|| self.spare_lists.pop().unwrap_or_default());
                self.filed.insert(actor, (cell, list.len()));
                list.push((at, actor));
            }
        }
    }

    pub(super) fn remove(&mut self, actor: ActorId) {
        let Some((cell, row)) = self.filed.remove(&actor) else { return };
        let Entry::Occupied(mut list) = self.cells.entry(cell) else {
            unreachable!("a filed actor's cell has a list")
        };
        list.get_mut().swap_remove(row);
        if let Some(&(_, moved)) = list.get().get(row) {
            self.filed.insert(moved, (cell, row));
        } else if list.get().is_empty() {
            self.spare_lists.push(list.remove());
            self.spare_lists.truncate(MAX_SPARE_LISTS);
        }
    }

    /// The order differs between machines.
    #[inline]
    pub(super) fn each_within(&self, at: Point, distance: f32, mut found: impl FnMut(ActorId)) {
        let cells = self.space.cells_near(at, distance);
        // A circle may cover far more cells than have actors.
        if cells.total() > self.cells.len() as u64 {
            for list in self.cells.values() {
                self.search(list, at, distance, &mut found);
            }
        } else {
            for list in cells.filter_map(|cell| self.cells.get(&cell)) {
                self.search(list, at, distance, &mut found);
            }
        }
    }

    #[inline(always)]
    fn search(
        &self,
        list: &[(Point, ActorId)],
        at: Point,
        distance: f32,
        found: &mut impl FnMut(ActorId),
    ) {
        for &(there, actor) in list {
            let [x, y] = self.space.offset(at, there);
            if x * x + y * y <= distance * distance.abs() {
                found(actor);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::world::World;

    proptest! {
        #[test]
        fn a_search_finds_what_a_look_at_every_actor_does(
            moves in prop::collection::vec((0..12_usize, prop::option::of((-20.0..20.0, -20.0..20.0))), 0..80),
            distance in 0.0_f32..30.0,
        ) {
            let (mut world, space) = (World::new(), Space::new(8.0));
            let actors = [(); 12].map(|()| world.spawn_empty());
            let (mut places, mut all) = (Places::new(space), BTreeMap::new());
            for (index, to) in moves {
                let (actor, at) = (actors[index], to.map(|(x, y)| Point::new(x, y)));
                match at {
                    Some(at) => places.file(actor, at),
                    None => places.remove(actor),
                }
                all.insert(actor, at);
                let mut found = Vec::new();
                places.each_within(Point::ORIGIN, distance, |actor| found.push(actor));
                found.sort();
                let is_near = |at: Point| {
                    let [x, y] = at - Point::ORIGIN;
                    x * x + y * y <= distance * distance
                };
                let near = all.iter().filter(|(_, at)| at.is_some_and(is_near));
                prop_assert_eq!(found, Vec::from_iter(near.map(|(actor, _)| *actor)));
            }
        }
    }
}
