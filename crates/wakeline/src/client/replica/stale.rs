//! Keeps the actors in view across a restart. The baseline that follows one takes several frames, and an actor that
//! went and came meanwhile would blink, and lose its handle.

use std::{collections::BTreeSet, mem, time::Duration};

use crate::{protocol::frame::STILL_ACTORS_KEPT, rules::timing::Timing, world::ActorId};

/// How long an actor that steps is kept if the baseline goes on and on.
const LONGEST_KEPT: Duration = Duration::from_secs(5);

/// The actors that have no seat, and stand still until a baseline gives them one.
#[derive(Default)]
pub(super) struct Stale {
    actors: BTreeSet<ActorId>,
    /// The tick of the last fresh frame.
    since: u64,
    has_stepping: bool,
}

impl Stale {
    pub(super) fn keep(&mut self, actor: ActorId, tick: u64) {
        self.actors.insert(actor);
        self.since = tick;
        self.has_stepping = true;
    }

    pub(super) fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.actors.iter().copied()
    }

    pub(super) fn seat(&mut self, actor: ActorId) {
        self.actors.remove(&actor);
    }

    /// Takes those that are left if the view is whole without them, or else those whose time is up.
    pub(super) fn take_gone(
        &mut self,
        is_whole: bool,
        tick: u64,
        timing: Timing,
        steps: impl Fn(ActorId) -> bool,
    ) -> BTreeSet<ActorId> {
        if is_whole || tick > self.since + timing.ticks_in(STILL_ACTORS_KEPT) {
            mem::take(&mut self.actors)
        } else if tick > self.since + timing.ticks_in(LONGEST_KEPT)
            && mem::take(&mut self.has_stepping)
        {
            self.actors.extract_if(.., |&actor| steps(actor)).collect()
        } else {
            BTreeSet::new()
        }
    }
}
