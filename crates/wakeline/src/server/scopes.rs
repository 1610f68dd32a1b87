//! Groups actors into scopes, and encodes what happens in each once, whoever listens.

use std::{mem, sync::Arc};

use rustc_hash::FxHashMap;

use super::regions::Regions;
use crate::{
    ActorId, Id, Point, StableVec, Wire, World,
    grid::{Cell, Space},
    protocol::frame::{ChunkEdit, Event, Op, Raised, vacate},
    rules::Rulebook,
    simulation::{Effect, Moment, Observer},
    wire::BitWriter,
    world::ActorMap,
};

/// Past this size in one scope and frame, newly spawned actors wait for the paced baseline.
const MAX_ARRIVAL_BYTES: usize = 1024;

/// Past this size in one scope and frame, effects are dropped.
const MAX_EFFECTS_BYTES: usize = 4096;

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
    is_touched: bool,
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
    len: u16,
    is_long: bool,
    /// Or effects.
    has_arrivals: bool,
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

impl<I> Scopes<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, world: &World) -> Self {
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
            regions: Regions::default(),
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

    /// Writes a scope's block with its end, and says whether the scope has arrivals.
    #[inline]
    pub(super) fn write_block(&self, scope: Id, frame: &mut BitWriter) -> bool {
        let digest = self.digests[scope.slot()];
        if digest.is_long {
            frame.append(&self.scopes[scope].block);
        }
        frame.write_bits(digest.bits.into(), u32::from(digest.len) + 1);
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
    }

    pub(super) fn hash(&mut self, id: Id, world: &World) -> u64 {
        let scope = &mut self.scopes[id];
        *scope.hash.get_or_insert_with(|| {
            let steps = |&actor: &ActorId| {
                !world.is_asleep(actor)
                    && self.rules.components.iter().any(|kind| kind.is_on(world, actor))
            };
            scope.has_components = scope.seats.iter().any(steps);
            self.hashed.push(id);
            let hashes = scope
                .seats
                .iter()
                .map(|&actor| self.rules.hash_actor(world, actor, &mut self.scratch));
            hashes.fold(0, u64::wrapping_add)
        })
    }

    /// Moves each actor to the scope where it now belongs. It runs after a frame's last tick.
    pub(super) fn reseat(&mut self, world: &World) {
        self.find_strays(world);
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
                    let from = seat.map(|seat| self.depart(seat));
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
        moving.sort_by_key(|(_, from, _)| from.is_none());
        moving.drain(..).for_each(|(actor, from, cell)| self.arrive(world, actor, from, cell));
        self.moving = moving;
        for &id in &self.touched {
            let scope = &mut self.scopes[id];
            scope.move_overflow_to_front(&mut self.seats);
            let short = scope.block.as_short();
            let (bits, len) = short.unwrap_or_default();
            self.digests[id.slot()] = Digest {
                bits,
                len,
                is_long: short.is_none(),
                has_arrivals: !scope.arrivals.is_empty() || scope.effects.bit_len() > 0,
            };
        }
    }

    /// Forgets the frame's events, and frees the scopes that nobody is in or looks at.
    pub(super) fn end_frame(&mut self) {
        self.regions.end_frame();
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
            scope.arrivals.clear();
            scope.effects.clear();
            (scope.arrival_bits, scope.overflow, scope.departures, scope.is_touched) =
                (0, 0, 0, false);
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

    fn depart(&mut self, seat: Seat) -> Departure {
        self.crossings += 1;
        self.record(seat, Event::Departed);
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
            let mut state = BitWriter::new();
            self.write_actor(world, cell, actor, &mut state);
            self.scopes[id].arrival_bits += state.bit_len();
            self.scopes[id].arrivals.push(Arrival { actor, from, state });
        }
        let scope = self.touch(id);
        scope.hash = None;
        scope.seats.push(actor);
        let index = scope.seats.len() - 1;
        self.seats.insert(actor, Seat { scope: id, index, cell });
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

    /// Starts an event in the seat's block, and gives the block if anyone will read it.
    #[inline]
    fn record(&mut self, seat: Seat, event: Event) -> Option<&mut BitWriter> {
        let ticks = self.rules.frame_ticks();
        let scope = self.touch(seat.scope);
        scope.hash = None;
        (scope.watchers > 0).then(|| {
            event.write(ticks, seat.index, scope.seats.len(), &mut scope.block);
            &mut scope.block
        })
    }
}

/// An actor with no seat yet is left out: it will arrive whole when the frame ends.
impl<I> Observer for Scopes<I> {
    fn input(&mut self, actor: ActorId, input: &impl Wire) {
        if let Some(block) =
            self.seat(actor).and_then(|seat| self.record(seat, Event::Input { tick: self.tick }))
        {
            input.encode(block);
        }
    }

    fn placed(&mut self, actor: ActorId) {
        self.unsettled.push(actor);
    }

    fn edited(&mut self, cell: Cell, is_first: bool, edit: &[u8]) {
        self.regions.record(
            &self.rules,
            &ChunkEdit { tick: self.tick, cell, is_first, bytes: edit.into() },
        );
    }

    fn effect(&mut self, effect: &Effect) {
        let cell = self.rules.space.zip(effect.near).map(|(space, near)| space.cell_of(near));
        let ticks_ago = (self.rules.frame_ticks() - 1 - self.tick) as u32;
        let Some(&id) = self.scope_of.get(&cell) else { return };
        let scope = self.touch(id);
        if scope.watchers > 0 && scope.effects.bit_len() < MAX_EFFECTS_BYTES * 8 {
            let Effect { cause, message_type, .. } = *effect;
            Op::Effect.write(&mut scope.effects);
            Raised { ticks_ago, cause, message_type, bytes: effect.bytes.clone() }
                .encode(&mut scope.effects);
        }
    }

    fn anchor(&self, actor: ActorId) -> Option<Option<Point>> {
        self.anchors.get(actor).copied()
    }

    fn corrected(&mut self, moment: Moment, actor: ActorId, kind: usize, change: &BitWriter) {
        let Some(seat) = self.seat(actor) else { return };
        self.corrections += 1;
        self.unsettled.push(actor);
        let kinds = self.rules.kinds.len();
        if let Some(block) = self.record(seat, Event::Corrected { tick: self.tick, moment }) {
            block.write_choice(kind, kinds);
            // The length lets a client skip an actor whose baseline it still waits for.
            change.bit_len().encode(block);
            block.append(change);
        }
    }

    fn destroyed(&mut self, moment: Moment, actor: ActorId) {
        self.anchors.remove(actor);
        if let Some(seat) = self.seats.remove(actor) {
            self.record(seat, Event::Destroyed { tick: self.tick, moment });
            self.scopes[seat.scope].vacated.push(seat.index);
        }
    }
}
