//! Keeps the actors in view across a restart. The baseline that follows one takes several frames, and an actor that
//! went and came meanwhile would blink, and lose its handle.

use std::{collections::BTreeSet, mem, time::Duration};

use crate::{rules::timing::Timing, world::ActorId};

/// How long an actor is kept if the baseline goes on and on.
const LONGEST_KEPT: Duration = Duration::from_secs(5);

/// The actors that have no seat, and stand still until a baseline gives them one.
#[derive(Default)]
pub(super) struct Stale {
    actors: BTreeSet<ActorId>,
    last_tick: u64,
}

impl Stale {
    pub(super) fn keep(&mut self, actor: ActorId, tick: u64, timing: Timing) {
        self.actors.insert(actor);
        self.last_tick = tick + timing.ticks_in(LONGEST_KEPT);
    }

    pub(super) fn has(&self, actor: ActorId) -> bool {
        self.actors.contains(&actor)
    }

    pub(super) fn seat(&mut self, actor: ActorId) {
        self.actors.remove(&actor);
    }

    /// Takes all that are left, if the view is whole without them or their time is up.
    pub(super) fn take_gone(&mut self, is_whole: bool, tick: u64) -> BTreeSet<ActorId> {
        if is_whole || tick > self.last_tick {
            mem::take(&mut self.actors)
        } else {
            BTreeSet::new()
        }
    }
}
