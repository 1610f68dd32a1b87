//! Writes the actors that take seats in a client's exact scopes: arrivals as they come, and baselines as there is room.
//! An actor that is too large for the frame leaves its seat empty, and is set apart until a parcel has brought it.

use std::mem;

use super::{Draft, LATE_CHECKSUMS, Source};
use crate::{
    ids::{KindId, NetId},
    input::Input,
    protocol::frame::{
        Choice,
        actor::write_secrets,
        coarse::{Place, Value, write_values},
        ops::{self, Op},
        snapshots,
    },
    replication::{actor, audience::Audience},
    server::{
        encode::{Broadcast, arrivals::Arrival},
        interest::coarse_view::Knowledge,
    },
    wire::BitWriter,
    world::ActorId,
};

impl<I: Input> Draft<'_, '_, I> {
    /// Writes the secrets that the player's new groups have in view.
    pub(super) fn write_group_secrets(&mut self) {
        for entry in self.coarse.iter_mut().flat_map(|coarse| coarse.entries.values_mut()) {
            entry.has_secrets[0] = false;
        }
        let Source { world, interest, broadcast, .. } = &self.source;
        let credentials = self.viewer.credentials();
        if credentials.groups().is_empty() {
            return;
        }
        let mut too_large = Vec::new();
        for (watch, id) in
            self.viewer.scopes().enumerate().filter(|&(watch, _)| !self.viewer.is_coarse(watch))
        {
            let (scope, seats) = (
                Choice { index: watch, of: self.viewer.watch_count() },
                interest.seating[id].seats(),
            );
            for (index, &seated) in seats.iter().enumerate() {
                if !credentials.open(interest.audiences.of(seated), Audience::Group)
                    || self.is_apart(seated)
                {
                    continue;
                }
                let start = self.frame.bit_len();
                Op::Secrets { scope, seat: Choice { index, of: seats.len() } }.write(self.frame);
                actor::write(&broadcast.rules.kinds, world, seated, Audience::Group, self.frame);
                if self.frame.bit_len() - start > self.large_bytes * 8 {
                    self.frame.truncate(start);
                    too_large.push(seated);
                }
            }
        }
        for actor in too_large {
            self.set_apart(actor, Knowledge::Maybe).is_urgent = true;
        }
    }

    /// Writes each scope's arrivals and effects, and says whether one of the player's own actors was among those skipped.
    pub(super) fn write_arrivals(&mut self) -> bool {
        let mut was_skipped = false;
        for watch in 0..self.viewer.watch_count() {
            let id = self.viewer.scope(watch);
            if !self.source.broadcast.blocks.has_ops(id) {
                continue;
            }
            for index in 0..self.source.broadcast.arrivals.of(id).len() {
                let Arrival { actor, from, .. } = self.source.broadcast.arrivals.of(id)[index];
                let had = from
                    .and_then(|from| self.viewer.saw_leave(from))
                    .filter(|_| !self.is_apart(actor));
                if self.viewer.is_coarse(watch) {
                    // The client drops an actor that has left a seat, unless this frame names it.
                    match had {
                        Some(_) => self.keep_apart(actor).is_urgent = true,
                        None => _ = self.set_apart(actor, Knowledge::Lacks),
                    }
                } else if self.viewer.awaits_ground(watch) {
                    Op::Skipped { scope: self.choice(watch) }.write(self.frame);
                    was_skipped |= self.is_own(actor);
                } else {
                    self.write_arrival(watch, index, had);
                }
            }
            if self.viewer.is_coarse(watch) {
                self.were_coarse.push(id);
            } else {
                self.frame.append(self.source.broadcast.effects.of(id));
            }
        }
        was_skipped
    }

    /// `had` is the watch that the actor has left, if the client had it there.
    #[inline]
    fn write_arrival(&mut self, watch: usize, index: usize, had: Option<usize>) {
        let Source { world, interest, broadcast, .. } = &self.source;
        let (scope, arrival) =
            (self.choice(watch), &broadcast.arrivals.of(self.viewer.scope(watch))[index]);
        if let Some((from, source)) = arrival.from.zip(had) {
            let departure =
                Choice { index: from.index, of: interest.seating[from.scope].departures() };
            return Op::Crossed { scope, from: self.choice(source), departure }.write(self.frame);
        }
        let (actor, start, most_bits) = (arrival.actor, self.frame.bit_len(), self.large_bytes * 8);
        if arrival.state.bit_len() <= most_bits {
            if arrival.from.is_some() { Op::Arrived { scope } } else { Op::Spawned { scope } }
                .write(self.frame);
            self.frame.append(&arrival.state);
            let before = self.frame.bit_len();

            write_secrets(
                &broadcast.rules.kinds,
                world,
                actor,
                |audience| self.viewer.credentials().open(interest.audiences.of(actor), audience),
                self.frame,
            );
            if self.frame.bit_len() - before <= most_bits {
                return self.note_seated(actor);
            }
            self.frame.truncate(start);
        }
        Op::Skipped { scope }.write(self.frame);
        self.set_apart(actor, Knowledge::Lacks);
    }

    /// Writes each scope's overflow and snapshots, and has the viewer take in its new seats.
    #[inline]
    pub(super) fn follow_seats(&mut self, has_ops: bool) {
        for watch in 0..self.viewer.watch_count() {
            let Source { interest, broadcast, .. } = &self.source;
            let id = self.viewer.scope(watch);
            if !(self.viewer.lacks_actors(watch) || has_ops && broadcast.blocks.has_ops(id)) {
                continue;
            }
            let (scope, seats) = (self.choice(watch), interest.seating[id].overflow());
            if self.viewer.is_coarse(watch) {
                for seat in 0..seats {
                    self.set_apart(
                        self.source.interest.seating[id].seats()[seat],
                        Knowledge::Lacks,
                    );
                }
                continue;
            }
            if seats > 0 {
                Op::Extend { scope, seats }.write(self.frame);
                self.viewer.note_unconfirmed(watch, usize::MAX, self.source.world.tick());
            }
            if let Some(snapshots) = broadcast.crowds.snapshots(id) {
                Op::Snapshots { scope }.write(self.frame);
                self.frame.append(snapshots);
                snapshots::write_end(self.frame);
            }
            self.viewer.follow_seats(watch, &interest.seating);
        }
    }

    /// The client keeps a handle for such an actor only during this frame, so it cannot wait behind a burst of others.
    pub(super) fn write_caused_actors(&mut self, caused: &[NetId]) {
        for &net_id in caused {
            let Some(actor) = self.source.world.resolve(net_id) else { continue };
            let Some(watch) = self
                .source
                .interest
                .seating
                .seat(actor)
                .and_then(|seat| self.viewer.watch_of(seat.scope))
            else {
                continue;
            };
            if !self.viewer.awaits_ground(watch) {
                self.write_at_once(actor);
            } else if self.source.allowance.pace.is_slow {
                self.set_apart(actor, Knowledge::Lacks);
            }
            if let Some(coarse) = self.coarse
                && let Some(entry) = coarse.entries.get_mut(&actor)
            {
                entry.is_urgent = true;
                coarse.add_caused(actor);
            }
        }
    }

    /// Sends an actor again that has a seat in view, so that the client has it exactly from here on.
    pub(super) fn write_again(&mut self, actor: ActorId) {
        if !self.is_apart(actor)
            && let Some((watch, seat)) = self.seat_of(actor)
        {
            self.write_seats(watch, seat, 0);
        }
    }

    /// Sends the player's actors again whose secrets fell behind while they were loose.
    #[cold]
    pub(super) fn write_stale_secrets(&mut self) {
        for actor in self.source.broadcast.crowds.with_stale_secrets().to_vec() {
            let secrets = self.source.interest.audiences.of(actor);
            if self.viewer.credentials().open(secrets, Audience::Owner) {
                self.write_again(actor);
            }
        }
    }

    /// Sends one actor ahead of its scope's baseline, whatever the budget.
    pub(super) fn write_at_once(&mut self, actor: ActorId) {
        if !self.is_apart(actor)
            && let Some(seat) = self.source.interest.seating.seat(actor)
            && let Some(watch) = self.viewer.take_ahead(seat)
        {
            self.write_seats(watch, seat.index, 0);
        }
    }

    #[inline]
    pub(super) fn write_baselines(&mut self, limit_bits: usize) {
        if self.viewer.is_settled() {
            return;
        }
        let space = self.source.broadcast.rules.locator.space();
        for watch in 0..self.viewer.watch_count() {
            if let Some(top) =
                self.viewer.next_baseline(watch, space, &self.source.interest.seating)
                && self.frame.bit_len() < limit_bits
            {
                let reached = self.write_seats(watch, top, limit_bits);
                self.viewer.note_baseline(watch, reached);
            }
        }
    }

    /// Writes the actor in `seat`, then those below it up to the limit. Gives the last seat that it has dealt with.
    pub(super) fn write_seats(&mut self, watch: usize, top: usize, limit_bits: usize) -> usize {
        self.viewer.note_unconfirmed(watch, top + 1, self.source.world.tick());
        let (mut seat, mut is_running) = (top, false);
        loop {
            let actor = self.source.interest.seating[self.viewer.scope(watch)].seats()[seat];
            let mut is_too_large = false;
            if self.take_kept(actor) {
                if mem::take(&mut is_running) {
                    ops::write_more(false, self.frame);
                }
                self.write_kept(actor, watch, seat);
            } else if self.write_seat(watch, seat, is_running) {
                is_running = true;
            } else {
                is_too_large = true;
            }
            // The client has had the globals since its fresh frame.
            if is_too_large && actor != self.globals() {
                self.set_apart(actor, Knowledge::Maybe);
            }
            if is_too_large || seat == 0 || self.frame.bit_len() >= limit_bits {
                if is_running {
                    ops::write_more(false, self.frame);
                }
                return seat;
            }
            seat -= 1;
        }
    }

    /// Seats an actor that the client has kept. Only its input and its sleep can be out of date.
    fn write_kept(&mut self, actor: ActorId, watch: usize, seat: usize) {
        let scope = &self.source.interest.seating[self.viewer.scope(watch)];
        let (of, area) =
            (scope.seats().len(), self.source.broadcast.rules.locator.area(scope.cell()));
        let net_id = self.source.world.net_id(actor).expect("a seated actor exists");
        Op::Coarse {
            scope: self.choice(watch),
            actor: net_id,
            place: Place::Seat { seat: Choice { index: seat, of }, is_loose: false },
        }
        .write(self.frame);
        let kinds = &self.source.broadcast.rules.kinds;
        let values = [KindId::INPUT, kinds.sleep()].map(|kind| {
            let mut bits = BitWriter::new();
            bits.area = area;
            kinds[kind].codec.write(self.source.world, actor, &mut bits);
            (kind, Value::Whole(bits.into()))
        });
        write_values(kinds, &values, self.frame);
        self.note_seated(actor);
    }

    /// Begins a baseline with the actor in a seat, or `goes_on` with one, unless the actor is too large. Says whether it did.
    pub(super) fn write_seat(&mut self, watch: usize, seat: usize, goes_on: bool) -> bool {
        let choice = self.choice(watch);
        let Source { world, interest, broadcast, .. } = &mut self.source;
        let Broadcast { rules, crowds, states, .. } = &mut **broadcast;
        let scope = &interest.seating[self.viewer.scope(watch)];
        let (actor, start) = (scope.seats()[seat], self.frame.bit_len());
        if goes_on {
            ops::write_more(true, self.frame);
        } else {
            Op::Baseline { scope: choice, seat: Choice { index: seat, of: scope.seats().len() } }
                .write(self.frame);
        }
        states.write(
            &rules.kinds,
            (world, actor),
            rules.locator.area(scope.cell()),
            crowds.is_loose(actor),
            self.frame,
        );

        write_secrets(
            &rules.kinds,
            world,
            actor,
            |audience| self.viewer.credentials().open(interest.audiences.of(actor), audience),
            self.frame,
        );
        let fits = self.frame.bit_len() - start <= self.large_bytes * 8;
        if fits {
            self.note_seated(actor);
        } else {
            self.frame.truncate(start);
        }
        fits
    }

    #[inline]
    pub(super) fn choice(&self, watch: usize) -> Choice {
        Choice { index: watch, of: self.viewer.watch_count() }
    }

    #[inline]
    fn note_seated(&mut self, actor: ActorId) {
        if self.source.broadcast.rules.kinds.is_shown_late(self.source.world, actor) {
            self.told.late_checksums = LATE_CHECKSUMS;
        }
        if let Some(coarse) = self.coarse {
            coarse.remove(actor);
        }
    }
}
