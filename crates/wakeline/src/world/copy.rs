//! Copies and compares a client's worlds in time that follows what has changed, however many actors rest.
//!
//! The confirmed world as it was at the last [`rebase`](World::rebase) is the base of them all. Each marks where it
//! departs from that, so two of them can differ only where one or the other has a mark.

use super::{ActorId, ActorMap, Dirty, Element, World, rows_below};
use crate::stable_vec::copy_rows;

impl World {
    /// Makes this world, as it is now, the base. Every world that is ever copied from it must be among `copies`.
    pub(crate) fn rebase(&mut self, copies: &mut [&mut Self]) {
        for copy in copies {
            copy.dirty.mark_as(&self.dirty);
            for (column, base) in copy.columns.iter_mut().zip(&self.columns) {
                column.follow(&**base);
            }
            for (tagged, base) in copy.tagged.iter_mut().zip(&self.tagged) {
                tagged.follow(base);
            }
            if let (Some(net), Some(base)) = (&mut copy.net, &self.net) {
                net.asleep.follow(&base.asleep);
            }
        }
        self.dirty.clean(self.records.len());
        self.columns.iter_mut().for_each(|column| column.rebase());
        self.tagged.iter_mut().for_each(ActorMap::rebase);
        self.net.iter_mut().for_each(|net| net.asleep.rebase());
    }

    /// Becomes a copy of a world from the same rules, in the memory that it already has.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        let slots = self.dirty.rows_with(&source.dirty);
        if let (Some(net), Some(from)) = (&mut self.net, &source.net) {
            net.copy_from(&self.actors, (from, &source.actors), slots.clone());
        }
        self.actors.copy_slots(&source.actors, slots.clone());
        copy_rows(&mut self.records, &source.records, slots.clone());
        copy_rows(&mut self.tags, &source.tags, slots);
        self.dirty.copy_from(&source.dirty);
        self.tagged.resize_with(self.tagged.len().max(source.tagged.len()), ActorMap::default);
        for (bit, tagged) in self.tagged.iter_mut().enumerate() {
            match source.tagged.get(bit) {
                Some(source) => tagged.copy_from(source),
                None => tagged.clear(),
            }
        }
        self.chunks.clone_from(&source.chunks);
        for (column, source) in self.columns.iter_mut().zip(&source.columns) {
            column.copy_from(&**source);
        }
    }

    /// The actors that another world with the same base lacks, in the order of [`actors`](Self::actors).
    pub(crate) fn actors_missing_from(&self, other: &Self) -> Vec<ActorId> {
        let slots = rows_below(self.records.len(), self.dirty.rows_with(&other.dirty));
        let actors = slots.filter_map(|slot| self.actor_in(slot));
        let mut missing: Vec<_> = actors.filter(|&actor| !other.contains(actor)).collect();
        missing.sort_unstable_by_key(|actor| self.actors.row(actor.0));
        missing
    }

    /// Each `T` that may differ in another world with the same base, and the one that its actor has there.
    pub(crate) fn unlike<'a, T: Element>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (ActorId, &'a T, &'a T)> {
        let [here, there] =
            [self, other].map(|it| &it.column::<T>().expect("the world came from rules").elements);
        here.rows_unlike(there).filter_map(|row| {
            let actor = here.actors()[row];
            Some((actor, &here.values()[row], there.get(actor)?))
        })
    }

    /// The actors of both worlds whose `T` may differ, or that may have one in only one of them. Some come twice.
    pub(crate) fn unlike_or_lacking<'a, T: Element>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = ActorId> {
        let [here, there] =
            [self, other].map(|it| &it.column::<T>().expect("the world came from rules").elements);
        [(here, there), (there, here)]
            .into_iter()
            .flat_map(|(one, another)| one.rows_unlike(another).map(|row| one.actors()[row]))
            .filter(|&actor| self.contains(actor) && other.contains(actor))
    }

    /// Marks the slot of each actor that may not be as it is in the base.
    pub(crate) fn mark_changed_slots(&self, slots: &mut Dirty) {
        slots.mark_as(&self.dirty);
        for column in self.columns.iter().filter(|column| column.is_replicated()) {
            let actors = column.actors();
            for row in rows_below(actors.len(), column.dirty().rows()) {
                slots.mark(actors[row].slot());
            }
        }
    }

    /// How many slots actors have had. Each actor has one to itself.
    pub(crate) fn slots(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn actor_in(&self, slot: usize) -> Option<ActorId> {
        self.actors.id_in(slot).map(ActorId)
    }
}

#[cfg(test)]
mod tests;
