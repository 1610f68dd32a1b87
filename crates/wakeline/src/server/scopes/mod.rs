//! Groups actors into scopes, and encodes what happens in each once, whoever listens.

mod crowd;
mod record;

use std::{mem, sync::Arc};

use crowd::{Crowd, Load, Loose};
use rustc_hash::FxHashMap;

use super::{budget::Budget, regions::Regions};
use crate::{
    ActorId, Id, Input, PlayerId, Point, StableVec, World,
    grid::{Cell, Space},
    protocol::{
        frame::{Event, vacate},
        table::Relayed,
    },
    rules::{Audience, Circle, Circles, Rulebook},
    wire::BitWriter,
    world::ActorMap,
};

/// Past this size in one scope and frame, newly spawned actors wait for the paced baseline.
const MAX_ARRIVAL_BYTES: usize = 1024;
const MAX_SPARE_STATES: usize = 1024;

/// A cell of the grid, or with no cell the actors that everyone sees.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) cell: Option<Cell>,
    pub(super) seats: Vec<ActorId>,
    /// This frame's events.
    block: BitWriter,
    pub(super) arrivals: Vec<Arrival>,
    /// This frame's effects, as operations.
    pub(super) effects: BitWriter,
    arrival_bits: usize,
    /// How many new actors did not fit among the arrivals. They have the first seats.
    pub(super) overflow: usize,
    pub(super) departures: usize,
    vacated: Vec<usize>,
    watchers: u32,
    /// Kept for as long as nothing here can have changed.
    hash: Option<u64>,
    has_components: bool,
    /// Whether it had an actor that is shown late when it was last hashed.
    pub(super) has_late: bool,
    /// What each circle adds to it, sorted.
    secret_hashes: Vec<(Circle, u64)>,
    is_touched: bool,
    has_whispers: bool,
    /// About how long this frame's events were that the block leaves out.
    unsent_bits: usize,
    load: Load,
    crowd: Option<Box<Crowd>>,
}

impl Scope {
    /// The front is where a watcher's unknown seats are.
    fn move_overflow_to_front(&mut self, seats: &mut ActorMap<Seat>) {
        if self.overflow > 0 {
            self.seats.rotate_right(self.overflow);
            for (index, &actor) in self.seats.iter().enumerate() {
                seats.get_mut(actor).into_iter().for_each(|seat| seat.index = index);
            }
        }
    }
}

/// Most blocks are a few bits. These copies lie together, so that joining a frame stays in the cache.
#[derive(Clone, Copy, Default)]
struct Digest {
    bits: u32,
    len: u8,
    is_long: bool,
    /// Or effects, or snapshots.
    has_arrivals: bool,
    has_whispers: bool,
}

pub(super) struct Arrival {
    pub(super) actor: ActorId,
    pub(super) from: Option<Departure>,
    /// The whole actor, for those who did not know it.
    pub(super) state: BitWriter,
}

#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub(super) scope: Id,
    pub(super) seat: usize,
    /// Its place among that scope's departures.
    pub(super) index: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub(super) scope: Id,
    pub(super) index: usize,
    cell: Option<Cell>,
}

pub(super) struct Scopes<I> {
    rules: Arc<Rulebook<I>>,
    scopes: StableVec<Scope>,
    scope_of: FxHashMap<Option<Cell>, Id>,
    seats: ActorMap<Seat>,
    /// By the slot of the scope's id.
    digests: Vec<Digest>,
    /// The scopes that have something to clear when the frame ends.
    touched: Vec<Id>,
    /// The actors that may belong in another scope.
    unsettled: Vec<ActorId>,
    moving: Vec<(ActorId, Option<Departure>, Option<Cell>)>,
    hashed: Vec<Id>,
    scratch: BitWriter,
    /// This frame's inputs with their scopes, and the two ways of writing one scope's.
    inputs: Vec<(Id, Relayed<I>)>,
    drafts: [BitWriter; 2],
    /// The buffers of earlier frames' arrivals.
    spare_states: Vec<BitWriter>,
    /// This frame's events that only one circle hears, for each scope.
    whispers: FxHashMap<(Id, Circle), BitWriter>,
    circles: ActorMap<Circles>,
    /// Who controlled each actor when the frame began, and the actors for which that has changed since.
    pilots: ActorMap<PlayerId>,
    repiloted: Vec<ActorId>,
    loose: ActorMap<Loose>,
    /// The scopes that are over budget, or still have loose actors.
    crowds: Vec<Id>,
    pub(super) budget: Budget,
    frames: u64,
    globals: Option<ActorId>,
    pub(super) regions: Regions,
    /// Where each seated actor was when the frame began, if there is ground for it to read.
    anchors: ActorMap<Option<Point>>,
    /// Which tick of the frame is running.
    pub(super) tick: usize,
    /// Cells that gained their first watcher (true) or lost their last.
    pub(super) cell_changes: Vec<(Cell, bool)>,
    pub(super) corrections: u64,
    pub(super) crossings: u64,
}

impl<I: Input> Scopes<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, budget: Budget, world: &World) -> Self {
        let mut regions = Regions::default();
        regions.restart(&rules, world);
        let mut scopes = Self {
            rules,
            scopes: StableVec::new(),
            scope_of: FxHashMap::default(),
            seats: ActorMap::default(),
            digests: Vec::new(),
            touched: Vec::new(),
            unsettled: Vec::new(),
            moving: Vec::new(),
            hashed: Vec::new(),
            scratch: BitWriter::new(),
            inputs: Vec::new(),
            drafts: Default::default(),
            spare_states: Vec::new(),
            whispers: FxHashMap::default(),
            circles: ActorMap::default(),
            pilots: ActorMap::default(),
            repiloted: Vec::new(),
            loose: ActorMap::default(),
            crowds: Vec::new(),
            budget,
            frames: 0,
            globals: world.globals(),
            regions,
            anchors: ActorMap::default(),
            tick: 0,
            cell_changes: Vec::new(),
            corrections: 0,
            crossings: 0,
        };
        world.globals().into_iter().for_each(|globals| scopes.arrive(world, globals, None, None));
        scopes.end_frame();
        scopes
    }

    #[inline]
    pub(super) fn get(&self, scope: Id) -> &Scope {
        &self.scopes[scope]
    }

    /// Writes a scope's events for a player in `circles`, with their end, and says whether the scope has arrivals.
    #[inline]
    pub(super) fn write_block(&self, scope: Id, circles: Circles, frame: &mut BitWriter) -> bool {
        let digest = self.digests[scope.slot()];
        if digest.is_long {
            frame.append(&self.scopes[scope].block);
        }
        frame.write_bits(
            digest.bits.into(),
            u32::from(digest.len) + u32::from(!digest.has_whispers),
        );
        if digest.has_whispers {
            let heard = circles.each().filter_map(|circle| self.whispers.get(&(scope, circle)));
            heard.for_each(|whisper| frame.append(whisper));
            frame.write_bool(false);
        }
        digest.has_arrivals
    }

    #[inline]
    pub(super) fn has_arrivals(&self, scope: Id) -> bool {
        self.digests[scope.slot()].has_arrivals
    }

    pub(super) fn seat(&self, actor: ActorId) -> Option<Seat> {
        self.seats.get(actor).copied()
    }

    pub(super) fn len(&self) -> usize {
        self.scopes.len()
    }

    pub(super) fn watch(&mut self, cell: Option<Cell>) -> Id {
        let id = self.find_or_add(cell);
        self.scopes[id].watchers += 1;
        self.cell_changes
            .extend(cell.filter(|_| self.scopes[id].watchers == 1).map(|cell| (cell, true)));
        id
    }

    pub(super) fn unwatch(&mut self, id: Id) {
        let scope = self.touch(id);
        scope.watchers -= 1;
        let slept = scope.cell.filter(|_| scope.watchers == 0);
        self.cell_changes.extend(slept.map(|cell| (cell, false)));
    }

    /// Writes an actor as a client that knows the scope's cell reads it.
    pub(super) fn write_actor(
        &self,
        world: &World,
        cell: Option<Cell>,
        actor: ActorId,
        writer: &mut BitWriter,
    ) {
        writer.area = self.rules.space.zip(cell).map(|(space, cell)| space.area(cell));
        self.rules.write_actor(world, actor, writer);
        writer.area = None;
        writer.write_bool(self.is_loose(actor));
    }

    /// Writes what follows an actor for a player in `circles`: the secrets that they share with it.
    #[inline]
    pub(super) fn write_secrets(
        &self,
        world: &World,
        actor: ActorId,
        circles: Circles,
        writer: &mut BitWriter,
    ) {
        for audience in self.rules.narrow_audiences() {
            let is_shared = self.circles_of(actor).shared_with(circles).of(audience).is_some();
            writer.write_bool(is_shared);
            if is_shared {
                self.rules.write_kinds(world, actor, audience, writer);
            }
        }
    }

    /// The hash of what a player in `circles` has of a scope exactly.
    pub(super) fn hash(&mut self, id: Id, circles: Circles, world: &World) -> u64 {
        let public = self.scopes[id].hash.unwrap_or_else(|| self.rehash(id, world));
        let secrets = &self.scopes[id].secret_hashes;
        circles.each().fold(public, |sum, circle| {
            let first = secrets.partition_point(|(other, _)| *other < circle);
            let theirs = secrets[first..].iter().take_while(|(other, _)| *other == circle);
            theirs.fold(sum, |sum, (_, hash)| sum.wrapping_add(*hash))
        })
    }

    fn rehash(&mut self, id: Id, world: &World) -> u64 {
        let (scope, rules, mut sum) = (&mut self.scopes[id], &*self.rules, 0_u64);
        (scope.has_components, scope.has_late) = (false, false);
        scope.secret_hashes.clear();
        for &actor in scope.seats.iter().filter(|&&actor| self.loose.row(actor).is_none()) {
            scope.has_components = scope.has_components
                || !world.is_asleep(actor)
                    && rules.components.iter().any(|kind| kind.is_on(world, actor));
            scope.has_late |= rules.late.iter().any(|kind| kind.is_on(world, actor));
            sum =
                sum.wrapping_add(rules.hash_actor(world, actor, Audience::All, &mut self.scratch));
            for audience in rules.narrow_audiences() {
                let circle = self.circles.get(actor).and_then(|circles| circles.of(audience));
                let hashed =
                    |circle| (circle, rules.hash_actor(world, actor, audience, &mut self.scratch));
                scope.secret_hashes.extend(circle.map(hashed));
            }
        }
        scope.secret_hashes.sort_unstable();
        self.hashed.push(id);
        *scope.hash.insert(sum)
    }

    fn circles_of(&self, actor: ActorId) -> Circles {
        self.circles.get(actor).copied().unwrap_or_default()
    }

    /// Moves each actor to the scope where it now belongs. It runs after a frame's last tick.
    pub(super) fn reseat(&mut self, world: &World) {
        self.write_inputs();
        self.find_strays(world);
        self.settle_pilots();
        let mut unsettled = mem::take(&mut self.unsettled);
        unsettled.sort_unstable();
        unsettled.dedup();
        for actor in
            unsettled.drain(..).filter(|&actor| world.contains(actor) && !world.is_globals(actor))
        {
            let position = self.rules.position(world, actor);
            let cell =
                self.rules.space.zip(position).map(|(space, position)| space.cell_of(position));
            if self.rules.ground.is_some() {
                self.anchors.insert(actor, position);
            }
            match self.seat(actor) {
                Some(seat) if seat.cell == cell => {}
                seat => {
                    let from = seat.map(|seat| self.depart(actor, seat));
                    self.moving.push((actor, from, cell));
                }
            }
        }
        self.unsettled = unsettled;

        for &id in &self.touched {
            let scope = &mut self.scopes[id];
            vacate(&mut scope.seats, &mut scope.vacated, |&actor, index| {
                self.seats.get_mut(actor).into_iter().for_each(|seat| seat.index = index);
            });
        }
        let mut moving = mem::take(&mut self.moving);
        // Spawns go last, so that any which overflow are together at the end.
        moving.sort_unstable_by_key(|&(actor, from, _)| (from.is_none(), actor));
        moving.drain(..).for_each(|(actor, from, cell)| self.arrive(world, actor, from, cell));
        self.moving = moving;
        for &id in &self.touched {
            self.scopes[id].move_overflow_to_front(&mut self.seats);
        }
        self.take_snapshots(world);
        for &id in &self.touched {
            let scope = &mut self.scopes[id];
            self.crowds.extend(scope.weigh(self.frames, self.budget).then_some(id));
            let short = scope.block.as_short();
            let (bits, len) = short.unwrap_or_default();
            self.digests[id.slot()] = Digest {
                bits,
                len,
                is_long: short.is_none(),
                has_arrivals: !scope.arrivals.is_empty()
                    || scope.effects.bit_len() > 0
                    || scope.snapshots().is_some(),
                has_whispers: scope.has_whispers,
            };
        }
    }

    /// Forgets the frame's events, and frees the scopes that nobody is in or looks at.
    pub(super) fn end_frame(&mut self) {
        self.regions.end_frame();
        self.whispers.clear();
        self.frames += 1;
        self.spare_states.truncate(MAX_SPARE_STATES);
        for id in self.hashed.drain(..) {
            self.scopes
                .get_mut(id)
                .into_iter()
                .filter(|scope| scope.has_components)
                .for_each(|scope| scope.hash = None);
        }
        for id in self.touched.drain(..) {
            let scope = &mut self.scopes[id];
            self.digests[id.slot()] = Digest::default();
            scope.block.clear();
            self.spare_states.extend(scope.arrivals.drain(..).map(|arrival| arrival.state));
            scope.effects.clear();
            (scope.arrival_bits, scope.overflow, scope.departures, scope.is_touched) =
                (0, 0, 0, false);
            (scope.unsent_bits, scope.has_whispers) = (0, false);
            if scope.seats.is_empty() && scope.watchers == 0 {
                self.scope_of.remove(&scope.cell);
                self.scopes.remove(id);
            }
        }
    }

    /// Step moves actors without a word, so components are the one thing that must be looked at.
    fn find_strays(&mut self, world: &World) {
        let (space, has_ground) = (self.rules.space, self.rules.ground.is_some());
        for kind in self.rules.components.iter().filter(|_| space.is_some() || has_ground) {
            kind.each_position(world, &mut |actor, position| {
                if has_ground {
                    self.anchors.insert(actor, self.rules.position(world, actor));
                }
                let cell = self.seats.get(actor).and_then(|seat| seat.cell);
                let holds = |space: Space| {
                    cell.zip(position).is_some_and(|(cell, position)| space.holds(cell, position))
                };
                if !space.is_none_or(holds) {
                    self.unsettled.push(actor);
                }
            });
        }
    }

    fn depart(&mut self, actor: ActorId, seat: Seat) -> Departure {
        self.crossings += 1;
        self.record(seat, Event::Departed);
        self.leave_crowd(actor, seat.scope);
        let scope = &mut self.scopes[seat.scope];
        scope.vacated.push(seat.index);
        scope.departures += 1;
        Departure { scope: seat.scope, seat: seat.index, index: scope.departures - 1 }
    }

    fn arrive(
        &mut self,
        world: &World,
        actor: ActorId,
        from: Option<Departure>,
        cell: Option<Cell>,
    ) {
        let id = self.find_or_add(cell);
        if from.is_none() && self.scopes[id].arrival_bits > MAX_ARRIVAL_BYTES * 8 {
            self.scopes[id].overflow += 1;
        } else if self.scopes[id].watchers > 0 {
            let mut state = self.spare_states.pop().unwrap_or_default();
            state.clear();
            self.write_actor(world, cell, actor, &mut state);
            self.scopes[id].arrival_bits += state.bit_len();
            self.scopes[id].arrivals.push(Arrival { actor, from, state });
        }
        let scope = self.touch(id);
        scope.hash = None;
        scope.seats.push(actor);
        let index = scope.seats.len() - 1;
        self.seats.insert(actor, Seat { scope: id, index, cell });
        if self.is_loose(actor) {
            self.join_crowd(actor, id);
        }
    }

    fn find_or_add(&mut self, cell: Option<Cell>) -> Id {
        *self.scope_of.entry(cell).or_insert_with(|| {
            let id = self.scopes.insert(Scope { cell, ..Scope::default() });
            self.digests.resize(self.digests.len().max(id.slot() + 1), Digest::default());
            id
        })
    }

    #[inline]
    fn touch(&mut self, id: Id) -> &mut Scope {
        let scope = &mut self.scopes[id];
        if !mem::replace(&mut scope.is_touched, true) {
            self.touched.push(id);
        }
        scope
    }
}
