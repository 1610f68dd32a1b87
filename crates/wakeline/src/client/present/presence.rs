//! Tells the game which actors have come into the picture and gone from it, and why.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::{
    client::actor_event::{ActorEvent, Reason},
    ids::NetId,
    limits::push_bounded,
    world::{ActorId, World},
};

/// Beyond it the oldest go.
const MAX_EVENTS: usize = 65_536;

#[derive(Default)]
pub(super) struct Presence {
    /// The actors of the last view, in its order. A client that draws nothing keeps no account.
    shown: Option<Vec<ActorId>>,
    /// Why actors have come and gone, until the picture shows it. For one that is shown late that takes a while.
    came: BTreeMap<ActorId, Reason>,
    went: BTreeMap<ActorId, Reason>,
    events: VecDeque<ActorEvent>,
}

impl Presence {
    pub(super) fn take_event(&mut self) -> Option<ActorEvent> {
        self.events.pop_front()
    }

    pub(super) fn note(&mut self, event: ActorEvent) {
        match event {
            _ if self.shown.is_none() => {}
            ActorEvent::Came(actor, reason) => _ = self.came.insert(actor, reason),
            ActorEvent::Went(actor, reason) => _ = self.went.insert(actor, reason),
        }
    }

    /// Drops the news of actors that are not in the last view, and cannot be in a later one.
    pub(super) fn forget_unseen(&mut self, may_come: impl Fn(ActorId) -> bool) {
        let Some(shown) = &self.shown else { return };
        if !self.went.is_empty() {
            let shown: BTreeSet<_> = shown.iter().collect();
            self.came.retain(|&actor, _| may_come(actor));
            self.went.retain(|actor, _| may_come(*actor) || shown.contains(actor));
        }
    }

    /// `is_late` picks the actors that are shown late, whose news may still be ahead of the picture.
    pub(super) fn show(&mut self, world: &World, is_late: impl Fn(ActorId) -> bool) {
        let is_first = self.shown.is_none();
        let shown = self.shown.get_or_insert_default();
        if !world.actors().eq(shown.iter().copied()) {
            shown.sort_unstable();
            for &actor in shown.iter().filter(|&&actor| !world.contains(actor)) {
                let reason = self.went.remove(&actor).unwrap_or(Reason::Destroyed);
                push_bounded(&mut self.events, MAX_EVENTS, ActorEvent::Went(actor, reason));
            }
            for actor in world.actors().filter(|actor| shown.binary_search(actor).is_err()) {
                let reason = self.came.remove(&actor).unwrap_or(match world.net_id(actor) {
                    Some(net_id) if NetId::is_provisional(net_id) => Reason::Spawned,
                    _ if is_first || is_late(actor) => Reason::EnteredView,
                    _ => Reason::Mispredicted,
                });
                push_bounded(&mut self.events, MAX_EVENTS, ActorEvent::Came(actor, reason));
            }
            shown.clear();
            shown.extend(world.actors());
        }
        self.came.retain(|&actor, _| is_late(actor));
        self.went.retain(|&actor, _| is_late(actor));
    }
}
