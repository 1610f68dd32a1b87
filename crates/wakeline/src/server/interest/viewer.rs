//! Decides which scopes one client watches, and keeps track of how much of each it has been sent.

use smallvec::SmallVec;

use super::{
    Interest,
    centres::Centres,
    known_ground::KnownGround,
    regions::{Region, Regions},
    seating::{Departure, Seat, Seating},
    view_limit::ViewLimit,
};
use crate::{
    grid::Space,
    ids::Group,
    replication::audience::Credentials,
    rules::rulebook::Rulebook,
    server::budget::Budget,
    simulation::perspective::Outlook,
    stable_vec::Id,
    world::{
        ActorId,
        location::{Address, Realm},
    },
};

struct Watch {
    scope: Id,
    /// The client may lack the actors in the seats below this. A baseline counts it down,
    /// because a vacated seat is filled from the end, and so never hides an unsent actor above.
    unknown: u32,
    /// The client lacks ground that these actors can read, so it gets none of them yet.
    awaits_ground: bool,
    /// The client gets no block for the scope, and keeps no seats there.
    is_coarse: bool,
}

/// A decision that the client must be told of.
pub(in crate::server) enum ViewChange {
    /// A scope with so many seats joins the end of the list.
    Watch {
        address: Address,
        seats: usize,
    },
    /// A scope leaves a list `of` so many.
    Unwatch {
        index: usize,
        of: usize,
    },
    Forget(Region),
}

/// A **watch** is a place in the list of the scopes that the client watches. The client keeps the same list.
pub(in crate::server) struct Viewer {
    /// Those that give the secrets in view.
    credentials: Credentials,
    /// Empty until the first frame, and after a restart.
    watches: SmallVec<[Watch; 10]>,
    /// What it watched before a restart. These cells stay awake until it watches again, because its player has not left.
    held: Box<[Id]>,
    /// The baselines that the client is not known to have: each as its frame's tick, its scope, and the seat that it
    /// began below.
    unconfirmed: Vec<(u64, Id, usize)>,
    centres: Centres,
    limit: ViewLimit,
    pub(in crate::server) ground: KnownGround,
}

impl Viewer {
    pub(in crate::server) fn new(credentials: Credentials) -> Self {
        Self {
            credentials,
            watches: SmallVec::new(),
            held: Box::default(),
            unconfirmed: Vec::new(),
            centres: Centres::default(),
            limit: ViewLimit::default(),
            ground: KnownGround::default(),
        }
    }

    /// Stops watching everything.
    pub(in crate::server) fn clear(&mut self, seating: &mut Seating) {
        self.suspend();
        self.release_held(seating);
        *self = Self::new(self.credentials);
    }

    /// Has the view start over, in the same cells.
    pub(in crate::server) fn suspend(&mut self) {
        self.held = self.held.iter().copied().chain(self.scopes()).collect();
        self.watches.clear();
        self.unconfirmed.clear();
    }

    pub(in crate::server) fn release_held(&mut self, seating: &mut Seating) {
        for scope in std::mem::take(&mut self.held) {
            seating.unwatch(scope);
        }
    }

    /// Says whether that was a change.
    pub(in crate::server) fn set_groups(&mut self, groups: &[Group]) -> bool {
        let credentials = Credentials::new(self.credentials.player, groups);
        std::mem::replace(&mut self.credentials, credentials) != credentials
    }

    #[inline]
    pub(in crate::server) fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    #[inline]
    pub(in crate::server) fn watch_count(&self) -> usize {
        self.watches.len()
    }

    #[inline]
    pub(in crate::server) fn scopes(&self) -> impl Iterator<Item = Id> + Clone {
        self.watches.iter().map(|watch| watch.scope)
    }

    #[inline]
    pub(in crate::server) fn scope(&self, watch: usize) -> Id {
        self.watches[watch].scope
    }

    #[inline]
    pub(in crate::server) fn watch_of(&self, scope: Id) -> Option<usize> {
        self.watches.iter().position(|watch| watch.scope == scope)
    }

    /// Whether it watches a scope, or will again after a restart.
    pub(in crate::server) fn covers(&self, scope: Id) -> bool {
        self.watch_of(scope).is_some() || self.held.contains(&scope)
    }

    #[inline]
    pub(in crate::server) fn awaits_ground(&self, watch: usize) -> bool {
        self.watches[watch].awaits_ground
    }

    #[inline]
    pub(in crate::server) fn lacks_actors(&self, watch: usize) -> bool {
        self.watches[watch].unknown > 0
    }

    #[inline]
    pub(in crate::server) fn is_coarse(&self, watch: usize) -> bool {
        self.watches[watch].is_coarse
    }

    /// How many actors the baselines have yet to bring.
    pub(in crate::server) fn unsent_actors(&self) -> usize {
        self.watches.iter().map(|watch| watch.unknown as usize).sum()
    }

    pub(in crate::server) fn has_coarse_watch(&self) -> bool {
        self.watches.iter().any(|watch| watch.is_coarse)
    }

    /// Whether a baseline has got past a seat.
    #[inline]
    pub(in crate::server) fn has_passed(&self, watch: usize, seat: usize) -> bool {
        !self.watches[watch].is_coarse && seat >= self.watches[watch].unknown as usize
    }

    /// A scope that becomes exact has all its seats empty.
    pub(in crate::server) fn set_coarse(
        &mut self,
        watch: usize,
        is_coarse: bool,
        seating: &Seating,
    ) {
        let watch = &mut self.watches[watch];
        watch.is_coarse = is_coarse;
        watch.unknown = if is_coarse { 0 } else { seating[watch.scope].seats().len() as u32 };
    }

    /// Whether the client has all the ground that the actors of a watch can read.
    #[inline]
    pub(in crate::server) fn has_ground_for(
        &self,
        watch: usize,
        space: Option<Space>,
        seating: &Seating,
    ) -> bool {
        self.ground.is_whole()
            || self.ground.covers(space, seating[self.watches[watch].scope].place().cell)
    }

    /// Whether the client has been sent all that it watches.
    #[inline]
    pub(in crate::server) fn has_all(&self) -> bool {
        self.ground.is_whole() && self.watches.iter().all(|watch| watch.unknown == 0)
    }

    /// Whether it has, and no watch still waits for ground.
    #[inline]
    pub(in crate::server) fn is_settled(&self) -> bool {
        self.ground.is_whole()
            && self.watches.iter().all(|watch| watch.unknown == 0 && !watch.awaits_ground)
    }

    /// The watch that an actor left, if the client had the actor there.
    #[inline]
    pub(in crate::server) fn saw_leave(&self, departure: Departure) -> Option<usize> {
        self.watch_of(departure.scope).filter(|&watch| self.has_passed(watch, departure.seat))
    }

    /// Takes in the seats that a scope has gained and lost in this frame.
    #[inline]
    pub(in crate::server) fn follow_seats(&mut self, watch: usize, seating: &Seating) {
        let watch = &mut self.watches[watch];
        let scope = &seating[watch.scope];
        let unknown = if watch.awaits_ground {
            usize::MAX
        } else {
            watch.unknown as usize + scope.overflow()
        };
        watch.unknown = unknown.min(scope.seats().len()) as u32;
    }

    /// Begins with what every client watches, wherever it is.
    pub(in crate::server) fn start<I>(
        &mut self,
        rules: &Rulebook<I>,
        interest: &mut Interest,
    ) -> ViewChange {
        debug_assert!(self.watches.is_empty());
        if rules.ground.is_some() && rules.locator.space().is_none() {
            self.ground
                .move_to(vec![None], &interest.regions, |_| unreachable!("it had no region"));
        }
        self.watch(Address::EVERYONE, &mut interest.seating)
    }

    /// Takes the size of what happened in view, and says whether the view should be fitted to the budget again.
    #[inline]
    pub(in crate::server) fn weigh(&mut self, live_bits: usize, budget: Budget) -> bool {
        self.limit.weigh(live_bits, budget)
    }

    /// Whether a viewpoint is so far into another cell that the view should follow.
    #[inline]
    pub(in crate::server) fn has_left_centre<I>(
        &self,
        rules: &Rulebook<I>,
        outlook: &Outlook,
    ) -> bool {
        self.centres.are_left(rules, outlook, self.limit.is_narrowed())
    }

    /// Watches the scopes around a player's viewpoints, nearest first, as far as the bits that each would `cost` fit the budget.
    pub(in crate::server) fn centre_on<I>(
        &mut self,
        outlook: &Outlook,
        rules: &Rulebook<I>,
        interest: &mut Interest,
        budget: Budget,
        cost: impl Fn(Id) -> f32,
        mut tell: impl FnMut(ViewChange),
    ) {
        let Interest { seating, regions, .. } = interest;
        // A view that resumes stays as it was, and one viewpoint's move is no reason to move the others.
        let may_lag = self.watches.len() == 1
            || outlook.eyes().nth(1).is_some() && !self.limit.is_over(budget);
        self.centres.follow(rules, outlook, may_lag, self.limit.is_narrowed());

        // Baselines go in this order.
        let (mut wanted, needed) = self.centres.scopes(rules, outlook);
        let costs: SmallVec<[f32; 25]> = wanted
            .iter()
            .map(|&address| {
                let hidden = seating.hidden_in(address).filter(|&id| self.watch_of(id).is_some());
                seating
                    .find(address)
                    .into_iter()
                    .chain(hidden)
                    .map(&cost)
                    .fold(0.0, |sum, cost| sum + cost)
            })
            .collect();
        wanted.truncate(self.limit.fit(&costs, needed, budget));

        for index in (0..self.watches.len()).rev() {
            let address = seating[self.watches[index].scope].address();
            if let Some(kept) = wanted.iter().position(|wanted| *wanted == address) {
                wanted.remove(kept);
            } else if address != Address::EVERYONE && !matches!(address.realm, Realm::Hidden(_)) {
                tell(self.unwatch(index, seating));
            }
        }
        for address in wanted {
            tell(self.watch(address, seating));
        }

        if rules.ground.is_some() && rules.locator.space().is_some() {
            let wanted = self.centres.regions(rules, outlook);
            self.ground.move_to(wanted, regions, |region| tell(ViewChange::Forget(region)));
        }
    }

    /// Has all that is in view go again.
    pub(in crate::server) fn heal(&mut self, seating: &Seating, regions: &Regions) {
        self.ground.heal(regions);
        for watch in self.watches.iter_mut().filter(|watch| !watch.is_coarse) {
            watch.unknown = seating[watch.scope].seats().len() as u32;
        }
    }

    /// Lets one seat go ahead of its scope's baseline. Gives its watch, unless the client has the actor or cannot see it.
    pub(in crate::server) fn take_ahead(&mut self, seat: Seat) -> Option<usize> {
        let index = self.watch_of(seat.scope)?;
        let watch = &mut self.watches[index];
        if seat.index >= watch.unknown as usize {
            return None;
        }
        if seat.index + 1 == watch.unknown as usize {
            watch.unknown -= 1;
        }
        Some(index)
    }

    /// The seat from which a watch's baseline goes on downward, unless it is done or must wait for ground.
    #[inline]
    pub(in crate::server) fn next_baseline(
        &mut self,
        watch: usize,
        space: Option<Space>,
        seating: &Seating,
    ) -> Option<usize> {
        let awaits_ground = !self.has_ground_for(watch, space, seating);
        let watch = &mut self.watches[watch];
        watch.awaits_ground = awaits_ground;
        (watch.unknown as usize).checked_sub(1).filter(|_| !awaits_ground)
    }

    /// Notes that a frame tells of seats below `end` which the client may have lacked, or moves such seats up.
    pub(in crate::server) fn note_unconfirmed(&mut self, watch: usize, end: usize, tick: u64) {
        self.unconfirmed.push((tick, self.watches[watch].scope, end));
    }

    /// The client has every frame up to this tick.
    #[inline]
    pub(in crate::server) fn confirm(&mut self, tick: u64) {
        if !self.unconfirmed.is_empty() {
            self.unconfirmed.retain(|&(sent, ..)| sent > tick);
            // Joining needs far more room than a view that moves.
            if self.unconfirmed.capacity() > 12 {
                self.unconfirmed.shrink_to(6);
            }
        }
    }

    /// The seats' actors that the client had by the last [confirmed](Self::confirm) frame, and any that have arrived since.
    pub(in crate::server) fn confirmed_actors(
        &self,
        seating: &Seating,
    ) -> impl Iterator<Item = ActorId> {
        self.watches.iter().filter(|watch| !watch.is_coarse).flat_map(|watch| {
            let (scope, ends) = (
                &seating[watch.scope],
                self.unconfirmed.iter().filter(|(_, scope, _)| *scope == watch.scope),
            );
            let first = ends.map(|&(.., end)| end).fold(watch.unknown as usize, usize::max);
            scope.seats().iter().skip(first.saturating_add(scope.overflow())).copied()
        })
    }

    /// Notes that a baseline has got down to this seat.
    pub(in crate::server) fn note_baseline(&mut self, watch: usize, seat: usize) {
        self.watches[watch].unknown = seat as u32;
    }

    pub(in crate::server) fn unwatch(&mut self, index: usize, seating: &mut Seating) -> ViewChange {
        let of = self.watches.len();
        seating.unwatch(self.watches.remove(index).scope);
        ViewChange::Unwatch { index, of }
    }

    pub(in crate::server) fn watch(
        &mut self,
        address: Address,
        seating: &mut Seating,
    ) -> ViewChange {
        let scope = seating.watch(address);
        let seats = seating[scope].seats().len();
        self.watches.push(Watch {
            scope,
            unknown: seats as u32,
            awaits_ground: false,
            is_coarse: false,
        });
        ViewChange::Watch { address, seats }
    }
}
