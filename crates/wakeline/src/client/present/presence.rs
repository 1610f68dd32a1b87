//! Tells the game which actors have come into the picture and gone from it, and why.

use std::collections::{BTreeMap, VecDeque};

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
    /// A client that draws nothing keeps no account.
    has_shown: bool,
    /// Why actors have come and gone, until the picture shows it. For one that is shown late that takes a while.
    came: BTreeMap<ActorId, Reason>,
    went: BTreeMap<ActorId, Reason>,
    events: VecDeque<ActorEvent>,
}

impl Presence {
    pub(super) fn take_event(&mut self) -> Option<ActorEvent> {
        self.events.pop_front()
    }

    /// A new account, which begins with the news that the actors of the last view have left.
    pub(super) fn end(mut self, shown: impl Iterator<Item = ActorId>) -> Self {
        for actor in shown {
            push_bounded(&mut self.events, MAX_EVENTS, ActorEvent::Went(actor, Reason::LeftView));
        }
        Self { events: self.events, ..Self::default() }
    }

    pub(super) fn note(&mut self, event: ActorEvent) {
        match event {
            _ if !self.has_shown => {}
            ActorEvent::Came(actor, reason) => _ = self.came.insert(actor, reason),
            ActorEvent::Went(actor, reason) => _ = self.went.insert(actor, reason),
        }
    }

    /// Drops the news of actors that are not in the last view, and cannot be in a later one.
    pub(super) fn forget_unseen(&mut self, shown: &World, may_come: impl Fn(ActorId) -> bool) {
        if !self.went.is_empty() {
            self.came.retain(|&actor, _| may_come(actor));
            self.went.retain(|&actor, _| may_come(actor) || shown.contains(actor));
        }
    }

    /// `is_late` picks the actors that are shown late, whose news may still be ahead of the picture.
    /// So may that of one which `is_hidden`.
    pub(super) fn show(
        &mut self,
        before: &World,
        world: &World,
        is_late: impl Fn(ActorId) -> bool,
        is_hidden: impl Fn(ActorId) -> bool,
    ) {
        let is_first = !std::mem::replace(&mut self.has_shown, true);
        let mut gone = before.actors_missing_from(world);
        gone.sort_unstable();
        for actor in gone {
            let usual = if is_hidden(actor) { Reason::LeftView } else { Reason::Destroyed };
            let reason = self.went.remove(&actor).unwrap_or(usual);
            push_bounded(&mut self.events, MAX_EVENTS, ActorEvent::Went(actor, reason));
        }
        for actor in world.actors_missing_from(before) {
            let reason = self.came.remove(&actor).unwrap_or(match world.net_id(actor) {
                Some(net_id) if NetId::is_provisional(net_id) => Reason::Spawned,
                _ if is_first || is_late(actor) || is_hidden(actor) => Reason::EnteredView,
                _ => Reason::Mispredicted,
            });
            push_bounded(&mut self.events, MAX_EVENTS, ActorEvent::Came(actor, reason));
        }
        self.came.retain(|&actor, _| is_late(actor) || is_hidden(actor));
        self.went.retain(|&actor, _| is_late(actor));
    }
}
