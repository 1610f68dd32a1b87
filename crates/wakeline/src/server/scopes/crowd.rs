//! What a scope does when its events alone would overrun a client's budget, as in a pile-up.
//!
//! Each actor that has an event then becomes **loose**: only its controller hears its events, and
//! the others get snapshots of it, in turn and at a fixed pace. Its last snapshot makes it exact again.

use std::collections::VecDeque;

use super::{Scope, Scopes, Seat};
use crate::{
    ActorId, Id, Input, World,
    grid::Cell,
    protocol::frame::Event,
    rules::{Audience, INPUT_KIND},
    server::budget::{Budget, smooth},
    wire::BitWriter,
};

/// A crowd ends once its events would take this share of what began it.
const CALM_SHARE: f32 = 0.6;
/// An actor with no event for this many frames is made exact, even in a crowd.
const QUIET_FRAMES: u64 = 20;

/// A scope's bits in a frame, smoothed.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// What its events would take.
    demand: f32,
    /// What it costs a client that watches it.
    cost: f32,
    frame: u64,
}

impl Load {
    /// As it is after frames in which nothing happened.
    fn at(mut self, frame: u64) -> Self {
        for _ in (self.frame + 1..frame).take(64) {
            (self.demand, self.cost) = (smooth(self.demand, 0.0), smooth(self.cost, 0.0));
        }
        self
    }
}

#[derive(Default)]
pub(super) struct Crowd {
    is_over_budget: bool,
    /// The loose actors, in the order of their next snapshots.
    turns: VecDeque<ActorId>,
    snapshots: BitWriter,
    /// By how much earlier snapshots overran their frames.
    debt_bits: usize,
}

pub(super) struct Loose {
    /// A bit for each kind that has had an event since its last snapshot.
    changed: u128,
    last_event: u64,
}

impl Scope {
    /// This frame's snapshots, if there are any.
    pub(in crate::server) fn snapshots(&self) -> Option<&BitWriter> {
        self.crowd
            .as_ref()
            .map(|crowd| &crowd.snapshots)
            .filter(|snapshots| snapshots.bit_len() > 0)
    }

    /// Takes the frame into the load, and says whether that makes a new crowd.
    #[inline]
    pub(super) fn weigh(&mut self, frame: u64, budget: Budget) -> bool {
        let (limit, before) = (budget.crowd_bits() as f32, self.load.at(frame));
        // One large element is no crowd, so a frame counts only for so much.
        let events = ((self.block.bit_len() + self.unsent_bits) as f32).min(2.0 * limit);
        let demand = smooth(before.demand, events);
        let sent = if demand > limit { budget.snapshot_bits() as f32 } else { events };
        let cost = smooth(before.cost, sent + (self.arrival_bits + self.effects.bit_len()) as f32);
        self.load = Load { demand, cost, frame };
        let is_new = self.crowd.is_none() && demand > limit && self.watchers > 0;
        if is_new {
            self.crowd = Some(Box::default());
        }
        if let Some(crowd) = &mut self.crowd {
            crowd.is_over_budget =
                demand > limit * if crowd.is_over_budget { CALM_SHARE } else { 1.0 };
        }
        is_new
    }
}

impl<I: Input> Scopes<I> {
    #[inline]
    pub(in crate::server) fn is_loose(&self, actor: ActorId) -> bool {
        self.loose.row(actor).is_some()
    }

    pub(in crate::server) fn loose_actors(&self) -> usize {
        self.loose.actors().len()
    }

    /// About how many bits a cell adds to each frame of a client that watches it.
    pub(in crate::server) fn cost(&self, cell: Cell) -> f32 {
        self.scope_of.get(&Some(cell)).map_or(0.0, |&id| self.scopes[id].load.at(self.frames).cost)
    }

    /// Notes an event of one kind, and says whether the actor is loose, or has to be from now on.
    #[inline]
    pub(super) fn loosen(&mut self, actor: ActorId, seat: Seat, kind: usize) -> bool {
        if self.crowds.is_empty() {
            return false;
        }
        let is_over_budget =
            self.scopes[seat.scope].crowd.as_ref().is_some_and(|it| it.is_over_budget);
        // Every step may read the globals.
        if is_over_budget && !self.is_loose(actor) && Some(actor) != self.globals {
            self.record(seat, Event::Loosened);
            self.loose.insert(actor, Loose { changed: 0, last_event: 0 });
            self.join_crowd(actor, seat.scope);
        }
        let Some(loose) = self.loose.get_mut(actor) else { return false };
        (loose.changed, loose.last_event) = (loose.changed | 1 << kind, self.frames);
        true
    }

    pub(super) fn join_crowd(&mut self, actor: ActorId, id: Id) {
        let crowd = &mut self.scopes[id].crowd;
        self.crowds.extend(crowd.is_none().then_some(id));
        crowd.get_or_insert_default().turns.push_back(actor);
    }

    pub(super) fn leave_crowd(&mut self, actor: ActorId, id: Id) {
        if self.is_loose(actor)
            && let Some(crowd) = &mut self.scopes[id].crowd
        {
            crowd.turns.retain(|&other| other != actor);
        }
    }

    pub(super) fn settle_pilots(&mut self) {
        for actor in self.repiloted.drain(..) {
            match self.circles.get(actor).and_then(|circles| circles.player) {
                Some(player) => self.pilots.insert(actor, player),
                None => self.pilots.remove(actor),
            };
        }
    }

    /// It runs once the frame's seats are final.
    pub(super) fn take_snapshots(&mut self, world: &World) {
        for id in std::mem::take(&mut self.crowds) {
            let Some(mut crowd) = self.scopes.get_mut(id).and_then(|scope| scope.crowd.take())
            else {
                continue;
            };
            if crowd.turns.is_empty() && !crowd.is_over_budget {
                continue;
            }
            let allowed_bits = self.budget.snapshot_bits();
            crowd.snapshots.clear();
            crowd.snapshots.area =
                self.rules.space.zip(self.scopes[id].cell).map(|(space, cell)| space.area(cell));
            for _ in 0..crowd.turns.len() {
                let has_room = crowd.debt_bits + crowd.snapshots.bit_len() < allowed_bits;
                let Some(actor) = crowd.turns.pop_front_if(|_| has_room) else { break };
                self.take_snapshot(world, actor, &mut crowd);
            }
            crowd.debt_bits =
                (crowd.debt_bits + crowd.snapshots.bit_len()).saturating_sub(allowed_bits);
            let scope = self.touch(id);
            (scope.crowd, scope.hash) = (Some(crowd), None);
            self.crowds.push(id);
        }
    }

    fn take_snapshot(&mut self, world: &World, actor: ActorId, crowd: &mut Crowd) {
        let (Some(seat), Some(loose)) = (self.seat(actor), self.loose.get_mut(actor)) else {
            return;
        };
        let is_last = !crowd.is_over_budget || loose.last_event + QUIET_FRAMES < self.frames;
        let (changed, writer) = (std::mem::take(&mut loose.changed), &mut crowd.snapshots);
        writer.write_bool(true);
        writer.write_choice(seat.index, self.scopes[seat.scope].seats.len());
        writer.write_bool(is_last);
        for (index, kind) in self.rules.kinds_of(Audience::All) {
            // Input and sleep change without corrections, and matter only to an actor that steps.
            let goes = if index == INPUT_KIND || index == self.rules.kinds.len() - 1 {
                is_last
            } else {
                changed >> index & 1 == 1 || self.rules.steps(index, world, actor)
            };
            writer.write_bool(goes);
            if goes {
                kind.write(world, actor, writer);
            }
        }
        if is_last {
            self.loose.remove(actor);
        } else {
            crowd.turns.push_back(actor);
        }
    }
}
