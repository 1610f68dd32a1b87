//! Keeps track of the actors in one client's view that have no seat there: those of the scopes that it watches
//! coarsely, and those that wait for a parcel or for ground. The client gets them by snapshots, in turns that come
//! more often the more an actor matters.

use std::collections::BTreeMap;

use crate::{ids::NetId, math::Point, world::ActorId};

/// How many of the actors that its player has spawned a client follows.
const MAX_CAUSED: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::server) enum Knowledge {
    Lacks,
    /// The client may have the actor in any state, or not at all.
    Maybe,
    Has,
}

pub(in crate::server) struct Entry {
    /// It is kept for when the actor has been destroyed.
    pub(in crate::server) net_id: NetId,
    pub(in crate::server) knowledge: Knowledge,
    /// A bit for each kind that may differ from what the client has.
    pub(in crate::server) changed: u128,
    /// Whether the client has its secrets, for each audience of those.
    pub(in crate::server) has_secrets: [bool; 2],
    /// Of the values of its last snapshot, if that was whole.
    pub(in crate::server) hash: Option<u64>,
    /// The last tick of the last frame that named it, or set it apart.
    pub(in crate::server) named: u64,
    /// Whether Step may have changed it in the last frame.
    pub(in crate::server) was_stepping: bool,
    /// Whether this frame must name it, whatever that costs.
    pub(in crate::server) is_urgent: bool,
    /// When its next turn is, on the [clock](CoarseView::clocks).
    pub(in crate::server) due: Option<f64>,
}

#[derive(Default)]
pub(in crate::server) struct CoarseView {
    pub(in crate::server) entries: BTreeMap<ActorId, Entry>,
    /// The actors that are exact all the same, by a block each. The client keeps the same list.
    pub(in crate::server) followed: Vec<ActorId>,
    /// The newest of the player's spawns, which prediction has shown already.
    caused: Vec<ActorId>,
    /// How far the turns have got, among the actors that the client has yet to get and among the others.
    pub(in crate::server) clocks: [f64; 2],
    /// How many more bits the first sort has had than the second.
    pub(in crate::server) lead_bits: isize,
    /// If the link cannot carry all the edits to the ground: where the followed actors were as the last frame ended.
    /// The client gets only the edits that those can read, and the other chunks again and again.
    pub(in crate::server) ground_anchors: Option<Vec<Point>>,
    /// Whether some scope is coarse only because the link has no room for its events.
    pub(in crate::server) lacks_room: bool,
    /// No scope becomes exact before this tick.
    pub(in crate::server) grows_from: u64,
}

impl CoarseView {
    /// Adds an actor, unless it is here already.
    pub(in crate::server) fn add(
        &mut self,
        actor: ActorId,
        net_id: NetId,
        knowledge: Knowledge,
        has_secrets: [bool; 2],
        tick: u64,
    ) -> &mut Entry {
        let changed = if knowledge == Knowledge::Has { 0 } else { u128::MAX };
        self.entries.entry(actor).or_insert(Entry {
            net_id,
            knowledge,
            changed,
            has_secrets,
            hash: None,
            named: tick,
            was_stepping: true,
            is_urgent: false,
            due: None,
        })
    }

    pub(in crate::server) fn remove(&mut self, actor: ActorId) {
        if self.entries.remove(&actor).is_some() {
            self.followed.retain(|&other| other != actor);
            self.caused.retain(|&other| other != actor);
        }
    }

    pub(in crate::server) fn add_caused(&mut self, actor: ActorId) {
        self.caused.push(actor);
        self.caused.drain(..self.caused.len().saturating_sub(MAX_CAUSED));
    }

    pub(in crate::server) fn caused(&self) -> &[ActorId] {
        &self.caused
    }
}

impl Entry {
    /// All that the client has of the actor must go again.
    pub(in crate::server) fn doubt(&mut self) {
        self.changed = u128::MAX;
        self.hash = None;
    }
}
