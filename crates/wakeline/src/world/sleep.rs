//! Lets an actor sleep: its components stop updating, so a world full of things at rest costs nothing for each tick.

use super::{ActorId, Element, World, set_bits};

impl World {
    /// Whether the actor's components have stopped updating.
    #[inline]
    pub fn is_asleep(&self, actor: ActorId) -> bool {
        self.net.as_ref().is_some_and(|net| net.asleep.row(actor).is_some())
    }

    /// Stops updating an actor until it is [woken](Self::wake), or its input changes. Editing it does
    /// not wake it. It replicates, and does nothing in a world without rules.
    pub fn sleep(&mut self, actor: ActorId) {
        self.note_sleep(actor);
        self.set_asleep(actor, true);
    }

    /// Updates an actor again from the next tick.
    pub fn wake(&mut self, actor: ActorId) {
        if self.is_asleep(actor) {
            self.note_sleep(actor);
            self.set_asleep(actor, false);
        }
    }

    /// The actors whose `T` updates, in an order that differs between machines. It visits no sleepers.
    pub fn awake<T: Element>(&self) -> impl Iterator<Item = (ActorId, &T)> {
        self.column::<T>().into_iter().flat_map(move |column| {
            let listed = column.awake.iter().flat_map(|awake| awake.actors());
            listed
                .filter(|&&actor| !self.is_asleep(actor))
                .filter_map(|&actor| Some((actor, column.elements.get(actor)?)))
        })
    }

    fn note_sleep(&mut self, actor: ActorId) {
        let before = self.is_asleep(actor);
        if let Some(journal) = self.journal()
            && journal.sleep_before.row(actor).is_none()
        {
            journal.sleep_before.push(actor, before.into());
        }
    }

    /// A change that every machine makes by itself, so it is not tracked.
    /// A sleeper stays in its columns' lists until the next step takes it out.
    pub(crate) fn set_asleep(&mut self, actor: ActorId, is_asleep: bool) {
        let exists = self.contains(actor) && !self.is_globals(actor);
        let Some(net) = self.net.as_mut().filter(|_| exists) else { return };
        if is_asleep {
            net.asleep.insert(actor, ());
            self.dirty.mark(actor.slot());
        } else if net.asleep.remove(actor).is_some() {
            self.dirty.mark(actor.slot());
            self.set_updating(actor, true);
        }
    }

    /// Puts an actor on its columns' lists of who updates, or takes it off.
    pub(crate) fn set_updating(&mut self, actor: ActorId, updates: bool) {
        let Some(&record) = self.records.get(actor.0.slot()).filter(|_| self.contains(actor))
        else {
            return;
        };
        for (word, bits) in record.columns.into_iter().enumerate() {
            for bit in set_bits(bits) {
                self.columns[64 * word + bit].set_updating(actor, updates);
            }
        }
    }

    pub(crate) fn has_sleepers(&self) -> bool {
        self.net.as_ref().is_some_and(|net| !net.asleep.actors().is_empty())
    }
}
