//! What one client watches, and the writing of its frames.

use std::mem;

use smallvec::SmallVec;

use super::scopes::Scopes;
use crate::{
    ActorId, Id, Input, NetId, PlayerId, Point, Referee, Wire, World,
    grid::{Cell, Space},
    protocol::frame::{Fresh, Op},
    rules::VIEW_HYSTERESIS,
    wire::BitWriter,
};

struct Watch {
    scope: Id,
    /// The client may lack the actors in the seats below this. A baseline counts it down,
    /// because a vacated seat is filled from the end, and so never hides an unsent actor above.
    unknown: usize,
}

pub(super) struct Viewer {
    pub(super) player: PlayerId,
    pub(super) actor: Option<ActorId>,
    /// Where the controlled actor last was.
    viewpoint: Option<Point>,
    /// The outbox's messages that are for this client.
    pub(super) messages: Vec<usize>,
    pub(super) wants_healing: bool,
    /// Empty until the first frame, and after a restart.
    watches: SmallVec<[Watch; 10]>,
    centre: Option<Cell>,
    last_cell_named: Cell,
    announced_actor: Option<NetId>,
}

/// What is the same for every client's frame, and how much baseline one may have.
pub(super) struct FrameContext<'a, I> {
    pub(super) referee: &'a Referee<I>,
    pub(super) scopes: &'a mut Scopes<I>,
    pub(super) has_checksum: bool,
    pub(super) budget_bytes: usize,
}

impl Viewer {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            actor: None,
            viewpoint: None,
            messages: Vec::new(),
            wants_healing: false,
            watches: SmallVec::new(),
            centre: None,
            last_cell_named: Cell::default(),
            announced_actor: None,
        }
    }

    /// Stops watching everything, so that the next frame is a fresh one.
    pub(super) fn reset<I>(&mut self, scopes: &mut Scopes<I>) {
        self.watches.drain(..).for_each(|watch| scopes.unwatch(watch.scope));
        *self = Self { actor: self.actor, viewpoint: self.viewpoint, ..Self::new(self.player) };
    }

    pub(super) fn follow_actor<I>(&mut self, referee: &Referee<I>) -> Option<Point> {
        self.viewpoint =
            self.actor.and_then(|actor| referee.rules.position(referee, actor)).or(self.viewpoint);
        self.viewpoint
    }

    pub(super) fn write_frame<I: Input>(
        &mut self,
        context: FrameContext<'_, I>,
        frame: &mut BitWriter,
    ) {
        let FrameContext { referee, scopes, has_checksum, budget_bytes } = context;
        let is_fresh = self.watches.is_empty();
        is_fresh
            .then(|| Fresh { tick: referee.tick(), seed: referee.seed(), player: self.player })
            .encode(frame);
        self.write_blocks(scopes, frame);

        if is_fresh {
            self.watch(None, scopes, frame);
            // Step reads the globals, so they cannot wait.
            self.write_at_once(referee, referee.globals(), scopes, frame);
        }
        let view_moved =
            referee.rules.space.is_some_and(|space| self.move_view(space, referee, scopes, frame));
        let net_id = self.actor.and_then(|actor| referee.net_id(actor));
        let control_changed = mem::replace(&mut self.announced_actor, net_id) != net_id;
        if control_changed {
            Op::Control.write(frame);
            net_id.encode(frame);
        }
        if view_moved || control_changed {
            self.write_at_once(referee, self.actor, scopes, frame);
        }
        // At most as often as checksums go, so that a client cannot ask for more.
        if has_checksum && mem::take(&mut self.wants_healing) {
            Op::Heal.write(frame);
            self.watches
                .iter_mut()
                .for_each(|watch| watch.unknown = scopes.get(watch.scope).seats.len());
        }
        for message in self.messages.drain(..).map(|index| &referee.outbox[index]) {
            Op::Message.write(frame);
            frame.write_choice(message.message_type, referee.rules.message_types());
            message.bytes.encode(frame);
        }
        let is_whole = self.write_baselines(referee, scopes, budget_bytes * 8, frame);
        if has_checksum && is_whole {
            Op::Checksum.write(frame);
            let hashes = self.watches.iter().map(|watch| scopes.hash(watch.scope, referee));
            frame.write_bits(hashes.fold(0, u64::wrapping_add), 32);
        }
        None::<Op>.encode(frame);
    }

    /// Each scope's events, then its arrivals.
    fn write_blocks<I>(&mut self, scopes: &Scopes<I>, frame: &mut BitWriter) {
        let mut any_arrivals = false;
        for watch in &self.watches {
            any_arrivals |= scopes.write_block(watch.scope, frame);
        }
        let count = self.watches.len();
        for (index, watch) in self
            .watches
            .iter()
            .enumerate()
            .filter(|(_, watch)| any_arrivals && scopes.has_arrivals(watch.scope))
        {
            for arrival in &scopes.get(watch.scope).arrivals {
                let known = arrival.from.and_then(|from| {
                    let source = self.index_of(from.scope)?;
                    (from.seat >= self.watches[source].unknown).then_some((source, from))
                });
                if known.is_some() { Op::Crossed } else { Op::Arrived }.write(frame);
                frame.write_choice(index, count);
                if let Some((source, from)) = known {
                    frame.write_choice(source, count);
                    frame.write_choice(from.index, scopes.get(from.scope).departures);
                } else {
                    frame.append(&arrival.state);
                }
            }
        }
        for (index, watch) in self
            .watches
            .iter_mut()
            .enumerate()
            .filter(|(_, watch)| watch.unknown > 0 || scopes.has_arrivals(watch.scope))
        {
            let scope = scopes.get(watch.scope);
            if scope.overflow > 0 {
                Op::Extend.write(frame);
                frame.write_choice(index, count);
                scope.overflow.encode(frame);
            }
            watch.unknown = (watch.unknown + scope.overflow).min(scope.seats.len());
        }
    }

    /// Centres the view on another cell once the viewpoint is well into it, and says whether it did.
    fn move_view<I>(
        &mut self,
        space: Space,
        referee: &Referee<I>,
        scopes: &mut Scopes<I>,
        frame: &mut BitWriter,
    ) -> bool {
        let Some(viewpoint) = self.follow_actor(referee) else { return false };
        let distance = |cell| {
            space
                .offset(space.centre(cell), viewpoint)
                .map(f32::abs)
                .into_iter()
                .fold(0.0, f32::max)
        };
        if self
            .centre
            .is_some_and(|centre| distance(centre) <= space.cell_size() * (0.5 + VIEW_HYSTERESIS))
        {
            return false;
        }
        let centre = *self.centre.insert(space.cell_of(viewpoint));
        let mut wanted: Vec<Cell> =
            space.neighbourhood(centre, referee.rules.view_radius).collect();
        for index in (0..self.watches.len()).rev() {
            let Some(cell) = scopes.get(self.watches[index].scope).cell else { continue };
            if let Some(kept) = wanted.iter().position(|&wanted| wanted == cell) {
                wanted.swap_remove(kept);
            } else {
                Op::Unwatch.write(frame);
                frame.write_choice(index, self.watches.len());
                scopes.unwatch(self.watches.remove(index).scope);
            }
        }
        // Baselines go in this order.
        wanted.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        wanted.into_iter().for_each(|cell| self.watch(Some(cell), scopes, frame));
        true
    }

    fn watch<I>(&mut self, cell: Option<Cell>, scopes: &mut Scopes<I>, frame: &mut BitWriter) {
        let scope = scopes.watch(cell);
        let unknown = scopes.get(scope).seats.len();
        Op::Watch.write(frame);
        cell.encode_delta(&Some(self.last_cell_named), frame);
        unknown.encode(frame);
        self.last_cell_named = cell.unwrap_or(self.last_cell_named);
        self.watches.push(Watch { scope, unknown });
    }

    /// Sends one actor ahead of its scope's baseline, whatever the budget.
    fn write_at_once<I>(
        &mut self,
        world: &World,
        actor: Option<ActorId>,
        scopes: &Scopes<I>,
        frame: &mut BitWriter,
    ) {
        let Some(seat) = actor.and_then(|actor| scopes.seat(actor)) else { return };
        let Some(index) =
            self.index_of(seat.scope).filter(|&index| seat.index < self.watches[index].unknown)
        else {
            return;
        };
        self.write_seats(world, index, seat.index, scopes, 0, frame);
        if self.watches[index].unknown == seat.index + 1 {
            self.watches[index].unknown = seat.index;
        }
    }

    /// Fills the frame up to `limit_bits` with actors that the client lacks, and says whether it now has all.
    fn write_baselines<I>(
        &mut self,
        world: &World,
        scopes: &Scopes<I>,
        limit_bits: usize,
        frame: &mut BitWriter,
    ) -> bool {
        // A busy scene must not starve them, so they always get a quarter of the budget.
        let limit_bits = limit_bits.max(frame.bit_len() + limit_bits / 4);
        for index in 0..self.watches.len() {
            if let Some(top) =
                self.watches[index].unknown.checked_sub(1).filter(|_| frame.bit_len() < limit_bits)
            {
                self.watches[index].unknown =
                    self.write_seats(world, index, top, scopes, limit_bits, frame);
            }
        }
        self.watches.iter().all(|watch| watch.unknown == 0)
    }

    /// Writes the actor in `seat`, then those below it up to the limit. Gives the last seat written.
    fn write_seats<I>(
        &self,
        world: &World,
        index: usize,
        mut seat: usize,
        scopes: &Scopes<I>,
        limit_bits: usize,
        frame: &mut BitWriter,
    ) -> usize {
        let scope = scopes.get(self.watches[index].scope);
        Op::Baseline.write(frame);
        frame.write_choice(index, self.watches.len());
        frame.write_choice(seat, scope.seats.len());
        loop {
            scopes.write_actor(world, scope.cell, scope.seats[seat], frame);
            let more = seat > 0 && frame.bit_len() < limit_bits;
            frame.write_bool(more);
            if !more {
                return seat;
            }
            seat -= 1;
        }
    }

    fn index_of(&self, scope: Id) -> Option<usize> {
        self.watches.iter().position(|watch| watch.scope == scope)
    }
}
