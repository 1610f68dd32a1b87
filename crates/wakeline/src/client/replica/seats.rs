//! The client's copy of the seats in each scope that it watches, by which it knows whom an event is about. It
//! refuses to grow past a limit, whatever a server says.

use std::iter;

use rustc_hash::FxHashSet;

use crate::{
    grid::Cell,
    limits::{MAX_HIDDEN_IN_VIEW, MAX_WATCHES},
    protocol::frame::{ops::Watched, vacate},
    wire::DecodeError,
    world::{
        ActorId, ActorMap,
        location::{Address, Realm},
    },
};

/// The widest view, with ample room for the scope that everyone sees and for the player's own hidden actors.
const MAX_SCOPES: usize = MAX_WATCHES + 2 * MAX_HIDDEN_IN_VIEW;
/// Far more than a server has a client follow.
const MAX_FOLLOWED: usize = 256;
/// The most actors in one client's view.
pub(super) const MAX_SEATS: usize = 1 << 22;

#[derive(Default)]
struct Scope {
    address: Address,
    /// A seat is empty until its baseline comes.
    seats: Vec<Option<ActorId>>,
    vacated: Vec<usize>,
    /// Who has left for another scope in this frame.
    departed: Vec<Option<ActorId>>,
    /// A scope that is watched coarsely has no seats and no block.
    is_coarse: bool,
}

/// A `scope` is a place in the list of those that are watched.
#[derive(Default)]
pub(super) struct Seats {
    scopes: Vec<Scope>,
    /// Its cell is the last that any watch has had.
    last_watch: Address,
    /// These leave the view when the frame ends unless they find a seat, so a handle survives a crossing.
    unseated: ActorMap<()>,
    /// The actors that have a block each, and no seat.
    followed: Vec<ActorId>,
}

impl Seats {
    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        let mut seen = FxHashSet::default();
        self.scopes
            .iter()
            .filter_map(|scope| scope.address.cell)
            .filter(move |&cell| seen.insert(cell))
    }

    pub(super) fn exact_scopes(&self) -> impl Iterator<Item = Address> {
        self.scopes.iter().filter(|scope| !scope.is_coarse).map(|scope| scope.address)
    }

    pub(super) fn watches(&self, realm: Realm) -> bool {
        self.scopes.iter().any(|scope| scope.address.realm == realm)
    }

    pub(super) fn last_watch(&self) -> Address {
        self.last_watch
    }

    pub(super) fn is_coarse(&self, scope: usize) -> bool {
        self.scopes[scope].is_coarse
    }

    pub(super) fn followed(&self) -> &[ActorId] {
        &self.followed
    }

    pub(super) fn follow(&mut self, actor: ActorId) -> Result<(), DecodeError> {
        if self.followed.len() == MAX_FOLLOWED {
            return Err(DecodeError::Invalid);
        }
        self.followed.push(actor);
        Ok(())
    }

    pub(super) fn unfollow(&mut self, actor: ActorId) {
        self.followed.retain(|&other| other != actor);
    }

    pub(super) fn occupants(&self, scope: usize) -> impl Iterator<Item = ActorId> {
        self.scopes[scope].seats.iter().flatten().copied()
    }

    /// Takes a scope's seats away, and gives their actors. With a number of new seats, it is exact from now on.
    pub(super) fn set_detail(
        &mut self,
        scope: usize,
        seats: Option<usize>,
    ) -> Result<Vec<ActorId>, DecodeError> {
        let actors = self.occupants(scope).collect();
        self.scopes[scope].seats.clear();
        self.scopes[scope].is_coarse = seats.is_none();
        self.extend(scope, seats.unwrap_or(0))?;
        Ok(actors)
    }

    /// Takes an actor out of any place that it has in a scope or among the followed. It stays in view.
    pub(super) fn take_out(&mut self, scope: usize, actor: ActorId, may_be_seated: bool) {
        self.unfollow(actor);
        if self.unseated.remove(actor).is_none()
            && may_be_seated
            && let Some(seat) =
                self.scopes[scope].seats.iter_mut().find(|seat| **seat == Some(actor))
        {
            *seat = None;
        }
    }

    /// Empties a seat. Its actor stays in view.
    pub(super) fn withhold(&mut self, scope: usize, seat: usize) {
        if let Some(actor) = self.scopes[scope].seats[seat].take() {
            self.unseated.remove(actor);
        }
    }

    /// Has an actor leave the view when the frame ends, unless it finds a place.
    pub(super) fn unseat(&mut self, actor: ActorId) {
        self.unseated.insert(actor, ());
    }

    pub(super) fn cell(&self, scope: usize) -> Option<Cell> {
        self.scopes[scope].address.cell
    }

    #[inline]
    pub(super) fn occupant(&self, scope: usize, seat: usize) -> Option<ActorId> {
        self.scopes[scope].seats[seat]
    }

    pub(super) fn watch(&mut self, address: Address, seats: usize) -> Result<(), DecodeError> {
        if self.scopes.len() == MAX_SCOPES {
            return Err(DecodeError::Invalid);
        }
        self.last_watch = Address { cell: address.cell.or(self.last_watch.cell), ..address };
        self.scopes.push(Scope { address, ..Scope::default() });
        self.extend(self.scopes.len() - 1, seats)
    }

    /// Takes a scope off the list, and gives its actors.
    pub(super) fn take_scope(&mut self, scope: usize) -> impl Iterator<Item = ActorId> + use<> {
        self.scopes.remove(scope).seats.into_iter().flatten()
    }

    pub(super) fn unwatch(&mut self, scope: usize) {
        for actor in self.take_scope(scope) {
            self.unseated.insert(actor, ());
        }
    }

    pub(super) fn unwatch_all(&mut self) {
        for scope in (0..self.scopes.len()).rev() {
            self.unwatch(scope);
        }
        self.last_watch = Address::default();
        for actor in self.followed.drain(..) {
            self.unseated.insert(actor, ());
        }
    }

    /// Puts empty seats in front of a scope's others.
    pub(super) fn extend(&mut self, scope: usize, seats: usize) -> Result<(), DecodeError> {
        let taken: usize = self.scopes.iter().map(|scope| scope.seats.len()).sum();
        if seats > MAX_SEATS.saturating_sub(taken) {
            return Err(DecodeError::Invalid);
        }
        self.scopes[scope].seats.splice(..0, iter::repeat_n(None, seats));
        Ok(())
    }

    /// Adds a seat behind a scope's others.
    pub(super) fn push(&mut self, scope: usize, actor: Option<ActorId>) -> Result<(), DecodeError> {
        if self.scopes[scope].seats.len() >= MAX_SEATS {
            return Err(DecodeError::Invalid);
        }
        if let Some(actor) = actor {
            self.unseated.remove(actor);
        }
        self.scopes[scope].seats.push(actor);
        Ok(())
    }

    pub(super) fn fill(&mut self, scope: usize, seat: usize, actor: ActorId) {
        if let Some(ousted) = self.scopes[scope].seats[seat].replace(actor) {
            self.unseated.insert(ousted, ());
        }
        self.unseated.remove(actor);
    }

    pub(super) fn begin_block(&mut self, scope: usize) {
        self.scopes[scope].departed.clear();
    }

    /// The seat stays until the block [ends](Self::end_block), because the block's events go by the old seats.
    pub(super) fn vacate(&mut self, scope: usize, seat: usize) {
        self.scopes[scope].vacated.push(seat);
    }

    pub(super) fn depart(&mut self, scope: usize, seat: usize) {
        self.vacate(scope, seat);
        let actor = self.occupant(scope, seat);
        self.scopes[scope].departed.push(actor);
        if let Some(actor) = actor {
            self.unseated.insert(actor, ());
        }
    }

    pub(super) fn end_block(&mut self, scope: usize) {
        let scope = &mut self.scopes[scope];
        vacate(&mut scope.seats, &mut scope.vacated, |_, _| {});
    }

    /// Who made one of a scope's departures, if the client had that actor.
    pub(super) fn departed(&self, scope: usize, departure: usize) -> Option<ActorId> {
        self.scopes[scope].departed[departure]
    }

    pub(super) fn take_unseated(&mut self) -> impl Iterator<Item = ActorId> {
        self.unseated.drain().map(|(actor, ())| actor)
    }
}

impl Watched for Seats {
    fn scopes(&self) -> usize {
        self.scopes.len()
    }

    fn seats(&self, scope: usize) -> usize {
        self.scopes[scope].seats.len()
    }

    fn departures(&self, scope: usize) -> usize {
        self.scopes[scope].departed.len()
    }

    fn last_cell(&self) -> Cell {
        self.last_watch.cell.unwrap_or_default()
    }
}
