//! Keeps track of the actors in view that come as snapshots, because their scope is over budget or the link has no room for more. The client lacks
//! their inputs, so it must not step them.

use std::collections::{BTreeMap, BTreeSet};

use super::sink::{Jump, Sink};
use crate::{
    client::controlled::Controlled,
    world::{ActorId, World},
};

#[derive(Default)]
pub(crate) struct LooseActors {
    /// Each loose actor, with the tick of its last snapshot.
    loose: BTreeMap<ActorId, u64>,
    /// Those of them that have no seat, so that none of their events come.
    coarse: BTreeSet<ActorId>,
    /// These are exact even if they are loose, because their events still come.
    controlled: Controlled<ActorId>,
    /// Whether the ground too comes as snapshots, of its chunks.
    pub(crate) ground_lags: bool,
}

impl LooseActors {
    pub(super) fn is_loose(&self, actor: ActorId) -> bool {
        self.loose.contains_key(&actor)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = ActorId> {
        self.loose.keys().copied()
    }

    /// Whether an actor stands still between snapshots.
    pub(crate) fn is_frozen(&self, actor: ActorId) -> bool {
        self.is_loose(actor) && (!self.controlled.has(actor) || self.is_coarse(actor))
    }

    pub(super) fn is_coarse(&self, actor: ActorId) -> bool {
        self.coarse.contains(&actor)
    }

    pub(in crate::client) fn coarse_actors(&self) -> usize {
        self.coarse.len()
    }

    pub(super) fn coarse(&self) -> impl Iterator<Item = ActorId> {
        self.coarse.iter().copied()
    }

    pub(super) fn is_controlled(&self, actor: ActorId) -> bool {
        self.controlled.has(actor)
    }

    pub(in crate::client) fn frozen(&self) -> impl Iterator<Item = ActorId> {
        self.loose.keys().copied().filter(|&actor| self.is_frozen(actor))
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
        self.coarse.remove(&actor);
        let before =
            if is_loose { self.loose.insert(actor, tick) } else { self.loose.remove(&actor) };
        if is_loose || before.is_some() {
            world.set_updating(actor, true);
            let since = before.map(|before| tick.saturating_sub(before));
            sink.jumped(
                actor,
                since.map_or(Jump::First, if is_loose { Jump::Next } else { Jump::Last }),
            );
        }
    }

    /// The same, for an actor that has no seat from then on.
    pub(super) fn note_coarse(
        &mut self,
        world: &mut World,
        actor: ActorId,
        tick: u64,
        sink: &mut impl Sink,
    ) {
        self.note(world, actor, tick, true, sink);
        self.coarse.insert(actor);
    }

    pub(super) fn end_frame(&mut self, world: &mut World, controlled: Controlled<ActorId>) {
        self.controlled = controlled;
        self.loose.retain(|&actor, _| world.contains(actor));
        self.coarse.retain(|&actor| world.contains(actor));
        self.freeze(world);
    }

    pub(super) fn freeze(&self, world: &mut World) {
        for actor in self.frozen() {
            world.set_updating(actor, false);
        }
    }
}
