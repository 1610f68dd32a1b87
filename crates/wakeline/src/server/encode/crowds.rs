//! Keeps a scope within a client's budget when its events alone would overrun it, as in a pile-up.
//!
//! The scope is then a **crowd**, and each actor there that has an event becomes **loose**: only its controller gets
//! its events, and the others get snapshots of it, in turn and at a fixed pace. Its last snapshot makes it exact again.

use std::{collections::VecDeque, mem};

use rustc_hash::FxHashSet;

use super::per_scope::PerScope;
use crate::{
    ids::KindId,
    protocol::frame::{Choice, snapshots::Snapshot},
    replication::{audience::Audience, kinds::Kind},
    rules::rulebook::Rulebook,
    server::{
        budget::{AVERAGE_SECONDS, Budget},
        interest::seating::Seating,
    },
    stable_vec::Id,
    wire::BitWriter,
    world::{ActorId, ActorMap, World},
};

/// A crowd ends once its events would take this share of what began it.
const CALM_SHARE: f32 = 0.6;
/// An actor with no event for this long is made exact, even in a crowd.
const QUIET_SECONDS: f32 = 1.0;

/// A scope's bits in a frame, smoothed.
#[derive(Clone, Copy, Default)]
struct Load {
    /// What its events would take.
    demand: f32,
    /// What it costs a client that watches it.
    cost: f32,
    frame: u64,
}

impl Load {
    /// As it is after frames in which nothing happened.
    fn at(mut self, frame: u64, budget: Budget) -> Self {
        for _ in (self.frame + 1..frame).take(budget.frames_in(8.0 * AVERAGE_SECONDS) as usize) {
            self.demand = budget.smooth(self.demand, 0.0);
            self.cost = budget.smooth(self.cost, 0.0);
        }
        self
    }
}

#[derive(Default)]
struct Crowd {
    is_over_budget: bool,
    /// The loose actors, in the order of their next snapshots.
    turns: VecDeque<ActorId>,
    /// Those of them that have left in this frame. They are taken out together, in one pass.
    left: FxHashSet<ActorId>,
    snapshots: BitWriter,
    /// By how much earlier snapshots overran their frames.
    debt_bits: usize,
}

#[derive(Default)]
struct OfScope {
    load: Load,
    crowd: Option<Box<Crowd>>,
}

struct Loose {
    /// A bit for each kind that has had an event since its last snapshot.
    changed: u128,
    last_event: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Looseness {
    Exact,
    /// Clients have yet to be told.
    NewlyLoose,
    Loose,
}

pub(super) struct Crowds {
    budget: Budget,
    /// Every step may read the globals, so they are never loose.
    globals: ActorId,
    frame: u64,
    scopes: PerScope<OfScope>,
    /// The scopes that have a crowd: they are over budget, or still have loose actors.
    crowded: Vec<Id>,
    loose: ActorMap<Loose>,
    /// The owned actors with secret components that this frame has made exact. No snapshot has secrets, so an owner
    /// who does not control one has not kept them up.
    with_stale_secrets: Vec<ActorId>,
}

impl Crowds {
    pub(super) fn new(budget: Budget, globals: ActorId) -> Self {
        Self {
            budget,
            globals,
            frame: 0,
            scopes: PerScope::default(),
            crowded: Vec::new(),
            loose: ActorMap::default(),
            with_stale_secrets: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn is_loose(&self, actor: ActorId) -> bool {
        self.loose.contains(actor)
    }

    /// Whether any actor is loose, or could become so in this frame.
    #[inline]
    pub(super) fn has_any(&self) -> bool {
        !self.crowded.is_empty()
    }

    pub(super) fn loose_actors(&self) -> usize {
        self.loose.actors().len()
    }

    #[inline]
    pub(super) fn with_stale_secrets(&self) -> &[ActorId] {
        &self.with_stale_secrets
    }

    /// About how many bits a scope adds to each frame of a client that watches it.
    pub(super) fn cost(&self, id: Id) -> f32 {
        self.scopes[id].load.at(self.frame, self.budget).cost
    }

    /// A scope's snapshots in this frame, if it has any.
    #[inline]
    pub(super) fn snapshots(&self, id: Id) -> Option<&BitWriter> {
        if self.crowded.is_empty() {
            return None;
        }
        let snapshots = &self.scopes[id].crowd.as_ref()?.snapshots;
        (snapshots.bit_len() > 0).then_some(snapshots)
    }

    /// Notes that an actor in a scope has an event about one kind.
    #[inline]
    pub(super) fn note_event(&mut self, actor: ActorId, id: Id, kind: KindId) -> Looseness {
        if self.crowded.is_empty() {
            return Looseness::Exact;
        }
        if let Some(loose) = self.loose.get_mut(actor) {
            loose.changed |= 1 << kind.0;
            loose.last_event = self.frame;
            return Looseness::Loose;
        }
        match &mut self.scopes[id].crowd {
            Some(crowd) if crowd.is_over_budget && actor != self.globals => {
                crowd.turns.push_back(actor);
                self.loose.push(actor, Loose { changed: 1 << kind.0, last_event: self.frame });
                Looseness::NewlyLoose
            }
            _ => Looseness::Exact,
        }
    }

    /// An actor that is loose stays so in the scope that it enters, until its last snapshot there.
    pub(super) fn enter(&mut self, actor: ActorId, id: Id) {
        if self.is_loose(actor) {
            self.crowd_of(id).turns.push_back(actor);
        }
    }

    pub(super) fn leave(&mut self, actor: ActorId, id: Id) {
        if self.is_loose(actor) {
            let crowd = self.scopes[id].crowd.as_mut().expect("a loose actor is in a crowd");
            crowd.left.insert(actor);
        }
    }

    pub(super) fn destroy(&mut self, actor: ActorId, id: Id) {
        self.leave(actor, id);
        self.forget(actor);
    }

    /// For an actor that has left its scope, and enters no other.
    pub(super) fn forget(&mut self, actor: ActorId) {
        self.loose.remove(actor);
    }

    /// Takes a frame into a scope's load, which may begin or calm a crowd. `other_bits` are of its arrivals and effects.
    #[inline]
    pub(super) fn weigh(&mut self, id: Id, event_bits: usize, other_bits: usize, is_watched: bool) {
        let (budget, limit) = (self.budget, self.budget.crowd_bits() as f32);
        let scope = &mut self.scopes[id];
        let before = scope.load.at(self.frame, self.budget);
        // One large element is no crowd, so a frame counts only for so much.
        let events = (event_bits as f32).min(2.0 * limit);
        let demand = budget.smooth(before.demand, events);
        let sent = if demand > limit { self.budget.snapshot_bits() as f32 } else { events };
        scope.load = Load {
            demand,
            cost: budget.smooth(before.cost, sent + other_bits as f32),
            frame: self.frame,
        };
        if scope.crowd.is_some() || (demand > limit && is_watched) {
            let crowd = self.crowd_of(id);
            crowd.is_over_budget =
                demand > limit * if crowd.is_over_budget { CALM_SHARE } else { 1.0 };
        }
    }

    /// It runs once the frame's seats are final.
    pub(super) fn take_snapshots<I>(
        &mut self,
        rules: &Rulebook<I>,
        seating: &mut Seating,
        world: &World,
    ) {
        let allowed_bits = self.budget.snapshot_bits();
        for id in mem::take(&mut self.crowded) {
            let mut crowd = self.scopes[id].crowd.take().expect("a crowded scope has a crowd");
            if !crowd.left.is_empty() {
                let left = mem::take(&mut crowd.left);
                crowd.turns.retain(|actor| !left.contains(actor));
            }
            if crowd.turns.is_empty() && !crowd.is_over_budget {
                continue;
            }
            seating.touch(id);
            crowd.snapshots.clear();
            for _ in 0..crowd.turns.len() {
                let has_room = crowd.debt_bits + crowd.snapshots.bit_len() < allowed_bits;
                let Some(actor) = crowd.turns.pop_front_if(|_| has_room) else { break };
                self.take_snapshot(rules, seating, world, actor, &mut crowd);
            }
            crowd.debt_bits =
                (crowd.debt_bits + crowd.snapshots.bit_len()).saturating_sub(allowed_bits);
            self.scopes[id].crowd = Some(crowd);
            self.crowded.push(id);
        }
    }

    pub(super) fn free_scope(&mut self, id: Id) {
        if mem::take(&mut self.scopes[id]).crowd.is_some() {
            self.crowded.retain(|&other| other != id);
        }
    }

    pub(super) fn end_frame(&mut self) {
        self.frame += 1;
        self.with_stale_secrets.clear();
    }

    fn take_snapshot<I>(
        &mut self,
        rules: &Rulebook<I>,
        seating: &mut Seating,
        world: &World,
        actor: ActorId,
        crowd: &mut Crowd,
    ) {
        let seat = seating.note_told(actor).expect("an actor that waits for its turn has a seat");
        let loose = self.loose.get_mut(actor).expect("an actor that waits for its turn is loose");
        let quiet_frames = u64::from(self.budget.frames_in(QUIET_SECONDS));
        let is_last = !crowd.is_over_budget || loose.last_event + quiet_frames < self.frame;
        let changed = mem::take(&mut loose.changed);
        let includes = |kind: &Kind| {
            // Input and sleep change without corrections, and matter only to an actor that steps.
            if kind.id == KindId::INPUT || kind.id == rules.kinds.sleep() {
                is_last
            } else {
                changed >> kind.id.0 & 1 == 1 || kind.steps(world, actor)
            }
        };
        let scope = &seating[seat.scope];
        let snapshot =
            Snapshot { seat: Choice { index: seat.index, of: scope.seats().len() }, is_last };
        snapshot.write(
            &rules.kinds,
            (world, actor),
            rules.locator.area(scope.cell()),
            includes,
            &mut crowd.snapshots,
        );
        if is_last {
            self.loose.remove(actor);
            if world.owner(actor).is_some()
                && rules.kinds.of(Audience::Owner).any(|kind| kind.steps(world, actor))
            {
                self.with_stale_secrets.push(actor);
            }
        } else {
            crowd.turns.push_back(actor);
        }
    }

    fn crowd_of(&mut self, id: Id) -> &mut Crowd {
        let crowd = &mut self.scopes[id].crowd;
        if crowd.is_none() {
            self.crowded.push(id);
        }
        crowd.get_or_insert_default()
    }
}
