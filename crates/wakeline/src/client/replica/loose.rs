//! Keeps track of the actors in view that come as snapshots, because their scope is over budget. The client lacks
//! their inputs, so it must not step them.

use std::collections::BTreeMap;

use super::sink::Sink;
use crate::world::{ActorId, World};

#[derive(Default)]
pub(crate) struct LooseActors {
    /// Each loose actor, with the tick of its last snapshot.
    loose: BTreeMap<ActorId, u64>,
    /// It is exact even if it is loose, because its events still come.
    controlled: Option<ActorId>,
}

impl LooseActors {
    pub(super) fn is_loose(&self, actor: ActorId) -> bool {
        self.loose.contains_key(&actor)
    }

    /// Whether an actor stands still between snapshots.
    pub(crate) fn is_frozen(&self, actor: ActorId) -> bool {
        self.is_loose(actor) && Some(actor) != self.controlled
    }

    pub(super) fn is_exact_and_not_controlled(&self, actor: ActorId) -> bool {
        !self.is_loose(actor) && Some(actor) != self.controlled
    }

    pub(in crate::client) fn frozen(&self) -> impl Iterator<Item = ActorId> {
        self.loose.keys().copied().filter(|&actor| Some(actor) != self.controlled)
    }

    /// The server has given an actor's state as of `tick`, or has said that it is loose from then on.
    pub(super) fn note(
        &mut self,
        world: &mut World,
        actor: ActorId,
        tick: u64,
        is_loose: bool,
        sink: &mut impl Sink,
    ) {
        let before =
            if is_loose { self.loose.insert(actor, tick) } else { self.loose.remove(&actor) };
        if is_loose || before.is_some() {
            world.set_updating(actor, true);
            sink.jumped(actor, before.map(|before| tick.saturating_sub(before)));
        }
    }

    pub(super) fn end_frame(&mut self, world: &mut World, controlled: Option<ActorId>) {
        self.controlled = controlled;
        self.loose.retain(|&actor, _| world.contains(actor));
        self.freeze(world);
    }

    pub(super) fn freeze(&self, world: &mut World) {
        for actor in self.frozen() {
            world.set_updating(actor, false);
        }
    }
}
