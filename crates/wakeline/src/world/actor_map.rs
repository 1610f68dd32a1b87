//! Finds a value by its actor in two loads and with no hashing, while the values stay contiguous.

use super::ActorId;

const NO_ROW: u32 = u32::MAX;

/// Contiguous values by actor: a `StableVec` that borrows the actors' ids instead of issuing its own.
pub(crate) struct ActorMap<T> {
    row_of_slot: Vec<u32>,
    actors: Vec<ActorId>,
    values: Vec<T>,
}

impl<T> ActorMap<T> {
    #[inline]
    pub(crate) fn actors(&self) -> &[ActorId] {
        &self.actors
    }

    #[inline]
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub(crate) fn rows_mut(&mut self) -> (&[ActorId], &mut [T]) {
        (&self.actors, &mut self.values)
    }

    #[inline]
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (ActorId, &mut T)> {
        self.actors.iter().copied().zip(&mut self.values)
    }

    #[inline]
    pub(crate) fn row(&self, actor: ActorId) -> Option<usize> {
        let row = *self.row_of_slot.get(actor.0.slot())? as usize;
        (*self.actors.get(row)? == actor).then_some(row)
    }

    #[inline]
    pub(crate) fn contains(&self, actor: ActorId) -> bool {
        self.row(actor).is_some()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.actors.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.actors.clear();
        self.values.clear();
    }

    #[inline]
    pub(crate) fn get(&self, actor: ActorId) -> Option<&T> {
        self.values.get(self.row(actor)?)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, actor: ActorId) -> Option<&mut T> {
        let row = self.row(actor)?;
        self.values.get_mut(row)
    }

    /// An earlier actor in the same slot must have been removed.
    #[inline]
    pub(crate) fn insert(&mut self, actor: ActorId, value: T) -> Option<T> {
        if let Some(present) = self.get_mut(actor) {
            return Some(std::mem::replace(present, value));
        }
        self.push(actor, value);
        None
    }

    /// As [`insert`](Self::insert), for an actor that is known to be absent.
    #[inline]
    pub(crate) fn push(&mut self, actor: ActorId, value: T) {
        let slot = actor.0.slot();
        if slot >= self.row_of_slot.len() {
            self.row_of_slot.resize((slot + 1).next_multiple_of(256), NO_ROW);
        }
        self.row_of_slot[slot] = self.actors.len() as u32;
        self.actors.push(actor);
        self.values.push(value);
    }

    #[inline]
    pub(crate) fn remove(&mut self, actor: ActorId) -> Option<T> {
        self.row(actor)?;
        Some(self.take(actor))
    }

    /// As [`remove`](Self::remove), for an actor that is known to be present.
    #[inline]
    pub(crate) fn take(&mut self, actor: ActorId) -> T {
        let row = self.row_of_slot[actor.0.slot()] as usize;
        // With no branch, and no wait for the row: a map's last actor just gets a row that it no longer has.
        let last = self.actors[self.actors.len() - 1];
        self.row_of_slot[last.0.slot()] = row as u32;
        self.actors.swap_remove(row);
        self.values.swap_remove(row)
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(ActorId) -> bool) {
        for row in (0..self.actors.len()).rev() {
            if !keep(self.actors[row]) {
                self.take(self.actors[row]);
            }
        }
    }

    pub(crate) fn swap_rows(&mut self, a: usize, b: usize) {
        self.actors.swap(a, b);
        self.values.swap(a, b);
        for row in [a, b] {
            self.row_of_slot[self.actors[row].0.slot()] = row as u32;
        }
    }

    /// Empties the map. Old rows may stay behind, because a lookup checks the row's actor.
    #[inline]
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = (ActorId, T)> {
        self.actors.drain(..).zip(self.values.drain(..))
    }
}

impl<T> Default for ActorMap<T> {
    fn default() -> Self {
        Self { row_of_slot: Vec::new(), actors: Vec::new(), values: Vec::new() }
    }
}

impl<T: Clone> Clone for ActorMap<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.row_of_slot.clone_from(&source.row_of_slot);
        self.actors.clone_from(&source.actors);
        self.values.clone_from(&source.values);
    }
}
