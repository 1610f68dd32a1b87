//! Gives each actor a numbered seat in one scope, so that an event names its actor in a few bits, and so that the
//! server works for each scope and never for each pair of viewer and actor.

use std::{collections::hash_map::Entry, mem, ops::Index};

use rustc_hash::FxHashMap;

use crate::{
    grid::Cell,
    ids::NetId,
    protocol::frame::vacate,
    stable_vec::{Id, StableVec},
    world::{
        ActorId, ActorMap,
        location::{Address, Realm},
    },
};

/// The actors that have one address: a cell of the grid, or a realm's actors that are not on the grid. A
/// hidden actor is a realm of its own.
#[derive(Default)]
pub(in crate::server) struct Scope {
    address: Address,
    /// For a hidden actor's: the scope that it would be in.
    place: Option<Address>,
    seats: Vec<ActorId>,
    watchers: u32,
    /// The seats that actors have left in this frame. They are closed up when it ends.
    vacated: Vec<usize>,
    departures: usize,
    overflow: usize,
    is_touched: bool,
}

impl Scope {
    #[inline]
    pub(in crate::server) fn cell(&self) -> Option<Cell> {
        self.address.cell
    }

    #[inline]
    pub(in crate::server) fn address(&self) -> Address {
        self.address
    }

    /// Where its actors are.
    #[inline]
    pub(in crate::server) fn place(&self) -> Address {
        self.place.unwrap_or(self.address)
    }

    /// The hidden actor whose scope it is.
    #[inline]
    pub(in crate::server) fn hides(&self) -> Option<NetId> {
        if let Realm::Hidden(actor) = self.address.realm { Some(actor) } else { None }
    }

    #[inline]
    pub(in crate::server) fn seats(&self) -> &[ActorId] {
        &self.seats
    }

    #[inline]
    pub(in crate::server) fn is_watched(&self) -> bool {
        self.watchers > 0
    }

    #[inline]
    pub(in crate::server) fn watchers(&self) -> u32 {
        self.watchers
    }

    /// How many actors have gone to other scopes in this frame.
    #[inline]
    pub(in crate::server) fn departures(&self) -> usize {
        self.departures
    }

    /// How many of this frame's new actors are left for a baseline. They have the first seats.
    #[inline]
    pub(in crate::server) fn overflow(&self) -> usize {
        self.overflow
    }
}

#[derive(Clone, Copy)]
pub(in crate::server) struct Seat {
    pub(in crate::server) scope: Id,
    pub(in crate::server) index: usize,
    /// A copy of the scope's, because each frame checks it for every actor that steps.
    pub(super) cell: Option<Cell>,
    /// The last tick of the last frame that told anything of the actor but its input. It stops at the top.
    told: u32,
}

impl Seat {
    pub(super) fn is_told_after(self, tick: u64) -> bool {
        self.told == u32::MAX || u64::from(self.told) > tick
    }
}

#[derive(Clone, Copy)]
pub(in crate::server) struct Departure {
    pub(in crate::server) scope: Id,
    pub(in crate::server) seat: usize,
    /// Its place among that scope's departures.
    pub(in crate::server) index: usize,
}

/// An actor that is to leave its seat, to take one, or both.
pub(in crate::server) struct Move {
    pub(in crate::server) actor: ActorId,
    pub(in crate::server) from: Option<Departure>,
    /// Its new scope, if it has one. An actor that is all server-only has no scope.
    pub(in crate::server) to: Option<Address>,
}

pub(in crate::server) enum CellChange {
    /// It has gained its first watcher.
    Woke(Cell),
    /// It has lost its last.
    Slept(Cell),
}

/// A scope exists for as long as it has an actor or a watcher.
#[derive(Default)]
pub(in crate::server) struct Seating {
    scopes: StableVec<Scope>,
    scope_of: FxHashMap<Address, Id>,
    /// The scopes of hidden actors, by their places. No list is empty.
    hidden: FxHashMap<Address, Vec<Id>>,
    seats: ActorMap<Seat>,
    /// The scopes in which something has happened in this frame.
    touched: Vec<Id>,
    cell_changes: Vec<CellChange>,
    /// In a game with layers: how many of each cell's are watched in the open world.
    watched_layers: Option<FxHashMap<Cell, u32>>,
    /// The last tick of the frame that is ending.
    now: u32,
}

impl Seating {
    pub(super) fn new(globals: ActorId, has_layers: bool) -> Self {
        let mut seating =
            Self { watched_layers: has_layers.then(FxHashMap::default), ..Self::default() };
        let everyone = seating.find_or_add(Address::EVERYONE);
        seating.take_seat(globals, everyone, false);
        seating
    }

    /// How many scopes, beside the one that everyone sees and those of hidden actors, hold an actor or are watched.
    pub(in crate::server) fn live_cells(&self) -> usize {
        self.scopes.len() - 1 - self.hidden.values().map(Vec::len).sum::<usize>()
    }

    /// The scopes of the hidden actors that are in a place. Some may be empty.
    pub(in crate::server) fn hidden_in(&self, place: Address) -> impl Iterator<Item = Id> {
        self.hidden.get(&place).into_iter().flatten().copied()
    }

    /// Notes where the actor is that has this scope to itself.
    pub(super) fn place_hidden(&mut self, address: Address, place: Address) {
        let id = self.find_or_add(address);
        let before = self.scopes[id].place.replace(place);
        if before != Some(place) {
            unfile(&mut self.hidden, before, id);
            self.hidden.entry(place).or_default().push(id);
        }
    }

    #[inline]
    pub(in crate::server) fn seat(&self, actor: ActorId) -> Option<Seat> {
        self.seats.get(actor).copied()
    }

    #[inline]
    pub(in crate::server) fn find(&self, address: Address) -> Option<Id> {
        self.scope_of.get(&address).copied()
    }

    pub(in crate::server) fn find_or_add(&mut self, address: Address) -> Id {
        *self
            .scope_of
            .entry(address)
            .or_insert_with(|| self.scopes.insert(Scope { address, ..Scope::default() }))
    }

    pub(super) fn begin_sealing(&mut self, tick: u64) {
        self.now = u32::try_from(tick).unwrap_or(u32::MAX);
    }

    /// Notes that the frame which is ending tells something of an actor, and gives its seat.
    #[inline]
    pub(in crate::server) fn note_told(&mut self, actor: ActorId) -> Option<Seat> {
        let seat = self.seats.get_mut(actor)?;
        seat.told = self.now;
        Some(*seat)
    }

    /// Notes that something has happened in a scope, so that the end of the frame looks at it.
    #[inline]
    pub(in crate::server) fn touch(&mut self, id: Id) -> &Scope {
        self.touch_mut(id)
    }

    #[inline]
    pub(in crate::server) fn touched(&self) -> &[Id] {
        &self.touched
    }

    pub(super) fn watch(&mut self, address: Address) -> Id {
        let id = self.find_or_add(address);
        self.scopes[id].watchers += 1;
        if self.scopes[id].watchers == 1
            && let Some(cell) = open_cell(address)
        {
            let layers = self
                .watched_layers
                .as_mut()
                .map(|layers| layers.entry(cell).and_modify(|it| *it += 1).or_insert(1));
            if layers.is_none_or(|layers| *layers == 1) {
                self.cell_changes.push(CellChange::Woke(cell));
            }
        }
        id
    }

    pub(super) fn unwatch(&mut self, id: Id) {
        let scope = self.touch_mut(id);
        scope.watchers -= 1;
        let Some(cell) = open_cell(scope.address).filter(|_| scope.watchers == 0) else { return };
        if let Some(layers) = &mut self.watched_layers
            && let Some(left @ 1..) = layers.remove(&cell).map(|count| count - 1)
        {
            layers.insert(cell, left);
        } else {
            self.cell_changes.push(CellChange::Slept(cell));
        }
    }

    /// A cell that has lost its last watcher and gained another since the last call has not changed.
    pub(in crate::server) fn take_cell_changes(&mut self) -> impl Iterator<Item = CellChange> {
        // A cell's changes take turns, so an even number of them cancel.
        let mut is_odd = FxHashMap::<Cell, bool>::default();
        for CellChange::Woke(cell) | CellChange::Slept(cell) in &self.cell_changes {
            *is_odd.entry(*cell).or_default() ^= true;
        }
        self.cell_changes.drain(..).filter(
            move |(CellChange::Woke(cell) | CellChange::Slept(cell))| {
                is_odd.remove(cell) == Some(true)
            },
        )
    }

    pub(in crate::server) fn forget_cell_changes(&mut self) {
        self.cell_changes.clear();
    }

    /// Takes its seat from an actor that has been destroyed, if it had one.
    pub(in crate::server) fn unseat(&mut self, actor: ActorId) -> Option<Seat> {
        let seat = self.seats.remove(actor)?;
        self.touch_mut(seat.scope).vacated.push(seat.index);
        Some(seat)
    }

    /// Forgets an actor that has departed, and takes no other seat.
    pub(in crate::server) fn hide(&mut self, actor: ActorId) {
        self.seats.remove(actor);
    }

    pub(super) fn depart(&mut self, seat: Seat) -> Departure {
        let scope = self.touch_mut(seat.scope);
        scope.vacated.push(seat.index);
        scope.departures += 1;
        Departure { scope: seat.scope, seat: seat.index, index: scope.departures - 1 }
    }

    /// Closes up the vacated seats. It comes after a frame's last event, and before its first arrival.
    pub(in crate::server) fn close_ranks(&mut self) {
        for &id in &self.touched {
            let scope = &mut self.scopes[id];
            vacate(&mut scope.seats, &mut scope.vacated, |&actor, index| {
                self.seats.get_mut(actor).expect("an actor that stays has a seat").index = index;
            });
        }
    }

    /// Those that `overflow` must come after all that do not.
    pub(in crate::server) fn take_seat(&mut self, actor: ActorId, id: Id, overflows: bool) {
        let scope = self.touch_mut(id);
        debug_assert!(overflows || scope.overflow == 0);
        scope.overflow += usize::from(overflows);
        scope.seats.push(actor);
        let seat =
            Seat { scope: id, index: scope.seats.len() - 1, cell: scope.cell(), told: self.now };
        self.seats.insert(actor, seat);
    }

    /// Moves each scope's overflow to its first seats, where those are that a watcher has yet to get.
    pub(in crate::server) fn move_overflow_to_front(&mut self) {
        for &id in &self.touched {
            let scope = &mut self.scopes[id];
            if scope.overflow > 0 {
                scope.seats.rotate_right(scope.overflow);
                for (index, &actor) in scope.seats.iter().enumerate() {
                    self.seats.get_mut(actor).expect("it is in a seat").index = index;
                }
            }
        }
    }

    /// Frees the scopes that nobody is in or looks at. `ended` hears of each touched scope, with its number of seats
    /// unless it was freed, and whether it is a hidden actor's.
    #[inline]
    pub(in crate::server) fn end_frame(&mut self, mut ended: impl FnMut(Id, Option<usize>, bool)) {
        for id in self.touched.drain(..) {
            let scope = &mut self.scopes[id];
            scope.overflow = 0;
            scope.departures = 0;
            scope.is_touched = false;
            let is_unused = scope.seats.is_empty() && scope.watchers == 0;
            ended(id, (!is_unused).then_some(scope.seats.len()), scope.hides().is_some());
            if is_unused {
                unfile(&mut self.hidden, scope.place, id);
                self.scope_of.remove(&scope.address);
                self.scopes.remove(id);
            }
        }
    }

    #[inline]
    fn touch_mut(&mut self, id: Id) -> &mut Scope {
        let scope = &mut self.scopes[id];
        if !mem::replace(&mut scope.is_touched, true) {
            self.touched.push(id);
        }
        scope
    }
}

fn unfile(hidden: &mut FxHashMap<Address, Vec<Id>>, place: Option<Address>, id: Id) {
    if let Some(Entry::Occupied(mut scopes)) = place.map(|place| hidden.entry(place)) {
        scopes.get_mut().retain(|&other| other != id);
        if scopes.get().is_empty() {
            scopes.remove();
        }
    }
}

fn open_cell(address: Address) -> Option<Cell> {
    address.cell.filter(|_| !matches!(address.realm, Realm::Instance(_)))
}

impl Index<Id> for Seating {
    type Output = Scope;

    #[inline]
    fn index(&self, id: Id) -> &Scope {
        &self.scopes[id]
    }
}
