//! The actors in view that come as snapshots, because their scope is over budget.

use std::collections::BTreeMap;

use crate::{ActorId, World};

/// How long the way to an actor's first snapshot is taken to be.
const FIRST_INTERVAL_TICKS: u64 = 9;

#[derive(Default)]
pub(crate) struct Crowd {
    /// Each loose actor, with the tick of its last snapshot.
    loose: BTreeMap<ActorId, u64>,
    /// It is exact even if it is loose, because its events still come.
    pub(super) controlled: Option<ActorId>,
    /// The actors that have jumped since the picture was last drawn, each after how many ticks.
    pub(super) jumps: BTreeMap<ActorId, u64>,
}

impl Crowd {
    pub(super) fn is_loose(&self, actor: ActorId) -> bool {
        self.loose.contains_key(&actor)
    }

    /// Whether an actor stands still between snapshots.
    pub(crate) fn is_frozen(&self, actor: ActorId) -> bool {
        self.is_loose(actor) && Some(actor) != self.controlled
    }

    pub(super) fn frozen(&self) -> impl Iterator<Item = ActorId> {
        self.loose.keys().copied().filter(|&actor| Some(actor) != self.controlled)
    }

    /// The server has given an actor's state as of `tick`, or has said that it is loose from then on.
    pub(super) fn note(&mut self, world: &mut World, actor: ActorId, tick: u64, is_loose: bool) {
        let before =
            if is_loose { self.loose.insert(actor, tick) } else { self.loose.remove(&actor) };
        if is_loose || before.is_some() {
            world.set_updating(actor, true);
            let interval =
                before.map_or(FIRST_INTERVAL_TICKS, |before| tick.saturating_sub(before));
            self.jumps.insert(actor, interval);
        }
    }

    pub(super) fn end_frame(&mut self, world: &mut World, controlled: Option<ActorId>) {
        self.controlled = controlled;
        self.loose.retain(|&actor, _| world.contains(actor));
        self.jumps.retain(|&actor, _| world.contains(actor) && Some(actor) != controlled);
        self.freeze(world);
    }

    pub(super) fn freeze(&self, world: &mut World) {
        self.frozen().for_each(|actor| world.set_updating(actor, false));
    }
}
