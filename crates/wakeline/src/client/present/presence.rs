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
    /// The actors of the last view, in its order. A client that draws nothing keeps no account.
    shown: Option<Vec<ActorId>>,
    /// What the server has said since.
    news: BTreeMap<ActorId, ActorEvent>,
    events: VecDeque<ActorEvent>,
}

impl Presence {
    pub(super) fn take_event(&mut self) -> Option<ActorEvent> {
        self.events.pop_front()
    }

    pub(super) fn note(&mut self, event: ActorEvent) {
        let (ActorEvent::Came(actor, _) | ActorEvent::Went(actor, _)) = event;
        // One that comes and goes between two views is in neither.
        if self.shown.is_some() && self.news.insert(actor, event).is_some() {
            self.news.remove(&actor);
        }
    }

    pub(super) fn show(&mut self, world: &World) {
        let is_first = self.shown.is_none();
        let (shown, news) = (self.shown.get_or_insert_default(), std::mem::take(&mut self.news));
        if world.actors().eq(shown.iter().copied()) {
            return;
        }
        shown.sort_unstable();
        let went = shown.iter().filter(|&&actor| !world.contains(actor));
        let went = went.map(|&actor| (actor, ActorEvent::Went(actor, Reason::Destroyed)));
        let came =
            world.actors().filter(|actor| shown.binary_search(actor).is_err()).map(|actor| {
                let reason = match world.net_id(actor) {
                    Some(net_id) if NetId::is_provisional(net_id) => Reason::Spawned,
                    _ if is_first => Reason::EnteredView,
                    _ => Reason::Mispredicted,
                };
                (actor, ActorEvent::Came(actor, reason))
            });
        for (actor, predicted) in went.chain(came) {
            push_bounded(
                &mut self.events,
                MAX_EVENTS,
                news.get(&actor).copied().unwrap_or(predicted),
            );
        }
        shown.clear();
        shown.extend(world.actors());
    }
}
