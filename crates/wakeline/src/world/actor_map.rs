//! Finds a value by its actor in two loads and with no hashing, while the values stay contiguous.

use super::{ActorId, Dirty, rows_below};
use crate::stable_vec::copy_rows;

const NO_ROW: u32 = u32::MAX;

/// Contiguous values by actor: a `StableVec` that borrows the actors' ids instead of issuing its own.
pub(crate) struct ActorMap<T> {
    row_of_slot: Vec<u32>,
    actors: Vec<ActorId>,
    values: Vec<T>,
    /// Only the maps of a client's worlds have a base.
    dirty: Dirty,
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
        self.dirty.mark_all();
        (&self.actors, &mut self.values)
    }

    #[inline]
    pub(super) fn row_mut(&mut self, row: usize) -> Option<&mut T> {
        self.dirty.mark(row);
        self.values.get_mut(row)
    }

    #[inline]
    pub(super) fn many_mut<const N: usize>(&mut self, rows: [usize; N]) -> Option<[&mut T; N]> {
        rows.iter().for_each(|&row| self.dirty.mark(row));
        self.values.get_disjoint_mut(rows).ok()
    }

    #[inline]
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (ActorId, &mut T)> {
        self.dirty.mark_all();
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
        self.dirty.mark_all();
        self.actors.clear();
        self.values.clear();
    }

    #[inline]
    pub(crate) fn get(&self, actor: ActorId) -> Option<&T> {
        self.values.get(self.row(actor)?)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, actor: ActorId) -> Option<&mut T> {
        self.row_mut(self.row(actor)?)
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
        self.dirty.mark(self.actors.len());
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
        self.dirty.mark(row);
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
            self.dirty.mark(row);
            self.row_of_slot[self.actors[row].0.slot()] = row as u32;
        }
    }

    /// Empties the map. Old rows may stay behind, because a lookup checks the row's actor.
    #[inline]
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = (ActorId, T)> {
        self.dirty.mark_all();
        self.actors.drain(..).zip(self.values.drain(..))
    }

    pub(super) fn dirty(&self) -> &Dirty {
        &self.dirty
    }

    /// Call it before `base` is [rebased](Self::rebase).
    pub(super) fn follow(&mut self, base: &Self) {
        self.dirty.mark_as(&base.dirty);
    }

    pub(super) fn rebase(&mut self) {
        self.dirty.clean(self.actors.len());
    }

    /// Its rows that may not be the same in another map with the same base.
    pub(super) fn rows_unlike(&self, other: &Self) -> impl Iterator<Item = usize> {
        let both = self.actors.len().min(other.actors.len());
        rows_below(both, self.dirty.rows_with(&other.dirty)).chain(both..self.actors.len())
    }
}

impl<T: Clone> ActorMap<T> {
    /// Becomes a copy of a map with the same base, or with none.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.copy_contents(source);
        self.dirty.copy_from(&source.dirty);
    }

    fn copy_contents(&mut self, source: &Self) {
        let (rows, len) = (self.dirty.rows_with(&source.dirty), source.actors.len());
        let both = self.actors.len().min(len);
        copy_rows(&mut self.actors, &source.actors, rows.clone());
        copy_rows(&mut self.values, &source.values, rows.clone());
        // A few actors among many slots are sooner filed one by one.
        if rows.is_none() && len > source.row_of_slot.len() / 16 {
            self.row_of_slot.clone_from(&source.row_of_slot);
        } else {
            self.row_of_slot.resize(source.row_of_slot.len(), NO_ROW);
            for row in rows_below(both, rows).chain(both..len) {
                self.row_of_slot[source.actors[row].slot()] = row as u32;
            }
        }
    }
}

impl<T> Default for ActorMap<T> {
    fn default() -> Self {
        Self {
            row_of_slot: Vec::new(),
            actors: Vec::new(),
            values: Vec::new(),
            dirty: Dirty::default(),
        }
    }
}

/// The copy has no base.
impl<T: Clone> Clone for ActorMap<T> {
    fn clone(&self) -> Self {
        Self {
            row_of_slot: self.row_of_slot.clone(),
            actors: self.actors.clone(),
            values: self.values.clone(),
            dirty: Dirty::default(),
        }
    }
}
