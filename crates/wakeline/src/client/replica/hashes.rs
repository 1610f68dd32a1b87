//! Keeps the hash of each confirmed actor until it changes, so that a checksum costs nothing for those that rest.

use std::mem;

use crate::{
    replication::{actor, audience::Audience, kinds::Kinds},
    wire::BitWriter,
    world::{ActorId, Dirty, World, rows_below},
};

#[derive(Default)]
pub(super) struct Hashes {
    /// A vacant slot has 0.
    by_slot: Vec<u64>,
    sum: u64,
    stale: Dirty,
    scratch: BitWriter,
}

impl Hashes {
    /// Call it before the world is rebased, and so forgets what has changed.
    pub(super) fn note_changes(&mut self, world: &World) {
        world.mark_changed_slots(&mut self.stale);
    }

    pub(super) fn refresh(&mut self, kinds: &Kinds, world: &World) {
        self.note_changes(world);
        self.by_slot.resize(world.slots(), 0);
        for slot in rows_below(world.slots(), self.stale.rows()) {
            let mut hash = 0_u64;
            if let Some(actor) = world.actor_in(slot) {
                for audience in kinds.secret_audiences().chain([Audience::All]) {
                    hash = hash.wrapping_add(actor::hash(
                        kinds,
                        world,
                        actor,
                        audience,
                        &mut self.scratch,
                    ));
                }
            }
            let earlier = mem::replace(&mut self.by_slot[slot], hash);
            self.sum = self.sum.wrapping_sub(earlier).wrapping_add(hash);
        }
        self.stale.clean(world.slots());
    }

    /// The sum over all actors, as of the last [`refresh`](Self::refresh).
    pub(super) fn of_all(&self) -> u64 {
        self.sum
    }

    pub(super) fn of(&self, world: &World, actors: impl Iterator<Item = ActorId>) -> u64 {
        let actors = actors.filter(|&actor| world.contains(actor));
        actors.map(|actor| self.by_slot[actor.slot()]).fold(0, u64::wrapping_add)
    }
}
