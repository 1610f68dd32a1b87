//! Writes what a client gets of the actors that have no seat in its view: which scopes it watches coarsely, and
//! snapshots of their actors in turn, as far as the frame has room.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use super::{Draft, Source, cleared_for, values};
use crate::{
    ids::KindId,
    input::Input,
    protocol::frame::{
        Choice,
        coarse::{Place, Value, write_values},
        ops::Op,
    },
    replication::audience::Audience,
    server::interest::{
        coarse_view::{CoarseView, Entry, Knowledge},
        detail::{self, Candidate},
    },
    world::ActorId,
};

/// After a scope has become coarse for want of room, none becomes exact for this long.
const SECONDS_TO_GROW: f32 = 1.0;
/// Within this many metres of the viewpoint, being nearer hardly counts.
const NEAR_METRES: f32 = 10.0;
/// How many actors a frame looks at, whose turns have come, and finds as the client has them.
const MAX_UNCHANGED: usize = 64;
const LEAST_PROBE_BYTES: usize = 4;
/// The effects of coarse scopes take at most this part of the room.
const EFFECTS_DIVISOR: usize = 3;
/// Neither sort of actor saves up more than so many bits while it has no use for them.
const MAX_LEAD_BITS: isize = 2000;

/// The actors that have something to tell, soonest due first: those that the client has yet to get, and the others.
type Turns = [BinaryHeap<Reverse<(u64, ActorId)>>; 2];

impl<I: Input> Draft<'_, '_, I> {
    /// Has the client watch exactly the scopes that its link can carry.
    #[cold]
    pub(super) fn fit_detail(&mut self) {
        let link_bits = self.source.allowance.link_bits(self.source.broadcast.budget);
        let edit_bits = self.fit_edits(link_bits.unwrap_or(f32::INFINITY));
        let Source { world, interest, broadcast, perspective, .. } = &self.source;
        let (space, tick) = (broadcast.rules.locator.space(), world.tick());

        let distance = |watch| {
            let scope = interest.seating[self.viewer.scope(watch)].place();
            let locator = &broadcast.rules.locator;
            let eyes = perspective.outlook.eyes().filter(|eye| {
                scope.cell.is_none()
                    || eye.at.is_some() && locator.realm(eye.instance) == scope.realm
            });
            eyes.map(|eye| locator.squared_distance(eye, scope).to_bits()).min().unwrap_or(0)
        };
        let mut scopes: Vec<_> = (0..self.viewer.watch_count())
            .map(|watch| Candidate {
                watch,
                is_coarse: self.viewer.is_coarse(watch),
                cost: broadcast.crowds.cost(self.viewer.scope(watch)),
                // A fast link brings the ground so soon that the actors just wait for it.
                is_steppable: edit_bits.is_some()
                    && (link_bits.is_none() && !self.viewer.is_coarse(watch)
                        || self.viewer.has_ground_for(watch, space, &interest.seating)),
            })
            .collect();
        scopes.sort_by_key(|scope| distance(scope.watch));
        if let Some(coarse) = self.coarse {
            coarse.lacks_room =
                link_bits.is_some() && scopes.iter().any(|it| it.is_coarse && it.is_steppable);
        }
        let may_grow = self.coarse.as_ref().is_some_and(|coarse| tick >= coarse.grows_from);
        let pause = u64::from(broadcast.budget.frames_in(SECONDS_TO_GROW))
            * broadcast.rules.timing.ticks_per_frame() as u64;
        for (watch, is_coarse) in detail::fit(
            &scopes,
            link_bits.unwrap_or(f32::INFINITY) - edit_bits.unwrap_or(0.0),
            may_grow,
        ) {
            let seats = self.source.interest.seating[self.viewer.scope(watch)].seats().to_vec();
            Op::Detail { scope: self.choice(watch), seats: (!is_coarse).then_some(seats.len()) }
                .write(self.frame);
            if is_coarse {
                let coarse = self.coarse.get_or_insert_default();
                if scopes.iter().any(|scope| scope.watch == watch && scope.is_steppable) {
                    coarse.grows_from = tick + pause;
                }
                for (seat, actor) in seats.into_iter().enumerate() {
                    if self.is_apart(actor) {
                        continue;
                    }
                    if self.viewer.has_passed(watch, seat) || actor == self.globals() {
                        self.keep_apart(actor);
                    } else {
                        self.set_apart(actor, Knowledge::Maybe);
                    }
                }
            }
            self.viewer.set_coarse(watch, is_coarse, &self.source.interest.seating);
        }
    }

    #[cold]
    pub(super) fn write_snapshots(&mut self, limit_bits: usize) {
        let (gone, urgent, mut turns) = self.review();
        for actor in urgent {
            self.write_snapshot(actor);
        }
        self.write_coarse_effects(limit_bits);
        // An enemy that has gone out of sight must not be left standing.
        let has_hiding = self.source.broadcast.rules.locator.has_hiding();
        for actor in gone {
            if self.frame.bit_len() < limit_bits
                || has_hiding
                || self.view().followed.contains(&actor)
            {
                self.write_gone(actor);
            }
        }
        let mut unchanged = 0;
        while self.frame.bit_len() < limit_bits && unchanged < MAX_UNCHANGED {
            let sort = usize::from(
                turns[0].is_empty() || self.view().lead_bits > 0 && !turns[1].is_empty(),
            );
            let Some(Reverse((due, actor))) = turns[sort].pop() else { break };
            let start = self.frame.bit_len();
            self.write_snapshot(actor);
            let (bits, stride) = ((self.frame.bit_len() - start) as isize, self.stride(actor));
            unchanged += usize::from(bits == 0);
            let view = self.view();
            view.lead_bits = (view.lead_bits + if sort == 0 { bits } else { -bits })
                .clamp(-MAX_LEAD_BITS, MAX_LEAD_BITS);
            view.clocks[sort] = view.clocks[sort].max(f64::from_bits(due));
            if let Some(entry) = view.entries.get_mut(&actor) {
                entry.due = Some(view.clocks[sort_of(entry)] + stride);
            }
        }
        // A few actors' snapshots may take less than their events would, and a link shows its rate only when it is full.
        let room_bytes = limit_bits.saturating_sub(self.frame.bit_len()) / 8;
        if self.view().lacks_room
            && !self.source.allowance.is_shared
            && room_bytes > LEAST_PROBE_BYTES
        {
            Op::Probe(room_bytes - LEAST_PROBE_BYTES).write(self.frame);
        }
        let coarse = self.coarse.as_deref_mut().expect("it has not ended");
        if let Some(anchors) = &mut coarse.ground_anchors {
            let position =
                |&actor| self.source.broadcast.rules.locator.anchor(self.source.world, actor);
            *anchors = coarse.followed.iter().filter_map(position).collect();
        }
        for &actor in &coarse.followed {
            self.source.broadcast.tracked.follow(actor);
        }
        if coarse.entries.is_empty() && !self.viewer.has_coarse_watch() {
            *self.coarse = None;
        }
    }

    /// Takes the frame's changes into each entry. Gives the actors that have left the view, those that the frame must
    /// name, and the turns of the others.
    fn review(&mut self) -> (Vec<ActorId>, Vec<ActorId>, Turns) {
        let (mut gone, mut urgent, mut turns) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        let mut entries = mem::take(&mut self.view().entries);
        let rules = self.source.broadcast.rules.clone();
        let (components, for_stepping) =
            (self.source.broadcast.tracked.components(), self.for_stepping());
        for (&actor, entry) in &mut entries {
            let Some((watch, seat)) = self.seat_of(actor) else {
                entry.doubt();
                gone.push(actor);
                continue;
            };
            let (changed, world) = (self.source.broadcast.tracked.keep(actor), self.source.world);
            let may_be_seated = self.may_be_seated(actor, watch, seat);
            let has_other_secrets = entry.has_secrets != self.cleared_for(actor);
            if self.view().followed.contains(&actor) {
                // Its events have told of any secrets that it has gained or lost, unless the player has changed group.
                let cleared = self.cleared_for(actor);
                let lacks_secrets = cleared[0] && !entry.has_secrets[0] && self.is_regrouped;
                entry.has_secrets = [cleared[0] && !lacks_secrets, cleared[1]];
                if entry.is_urgent || lacks_secrets || may_be_seated || !self.is_to_follow(actor) {
                    urgent.push(actor);
                }
                continue;
            }
            let steps = rules.kinds.steps(world, actor);
            let has_stepped = mem::replace(&mut entry.was_stepping, steps)
                || steps
                || changed & for_stepping != 0;
            entry.changed |= changed & !for_stepping | if has_stepped { components } else { 0 };
            if entry.is_urgent || self.is_to_follow(actor) || self.is_own(actor) {
                urgent.push(actor);
            } else if entry.changed & !for_stepping != 0 || has_other_secrets || may_be_seated {
                let sort = sort_of(entry);
                let clock = self.view().clocks[sort];
                // One that has had nothing to tell has saved no turns up.
                let due = entry.due.get_or_insert_with(|| clock + self.stride(actor));
                *due = due.max(clock);
                turns[sort].push(Reverse((due.to_bits(), actor)));
            }
        }
        self.view().entries = entries;
        (gone, urgent, turns.map(BinaryHeap::from))
    }

    /// Writes nothing if the client would learn nothing.
    fn write_snapshot(&mut self, actor: ActorId) {
        let (watch, seat) = self.seat_of(actor).expect("it is in view");
        let scope = &self.source.interest.seating[self.viewer.scope(watch)];
        let (rules, cleared) = (
            self.source.broadcast.rules.clone(),
            cleared_for(self.source.interest, self.viewer, actor),
        );
        let area = rules.locator.area(scope.cell());
        let place = if self.may_be_seated(actor, watch, seat) {
            Place::Seat {
                seat: Choice { index: seat, of: scope.seats().len() },
                is_loose: self.source.broadcast.crowds.is_loose(actor),
            }
        } else if self.is_to_follow(actor) {
            Place::Followed
        } else {
            Place::Coarse
        };
        let is_stepped =
            !matches!(place, Place::Coarse) || self.source.perspective.outlook.controls(actor);
        let (for_stepping, was_followed) =
            (self.for_stepping(), self.view().followed.contains(&actor));
        let Entry { net_id, knowledge, mut changed, has_secrets, hash, is_urgent, .. } =
            *self.entry(actor);
        // No change to the globals is ever withheld, and they must not wait for a parcel.
        let is_as_known = if knowledge == Knowledge::Has {
            actor == self.globals()
        } else {
            self.take_kept(actor)
        };
        if is_as_known {
            changed = 0;
        }
        let mut wanted = changed;
        for (index, audience) in Audience::SECRET.into_iter().enumerate() {
            let kinds = rules.kinds.of(audience).fold(0, |bits, kind| bits | 1 << kind.id.0);
            // Even the news that a secret has changed is for its audience alone.
            if cleared[index] != has_secrets[index] || knowledge != Knowledge::Has {
                wanted |= kinds;
                changed |= kinds;
            } else if !cleared[index] && changed != u128::MAX {
                wanted &= !kinds;
                changed &= !kinds;
            }
        }
        if is_stepped && !was_followed {
            wanted |= for_stepping;
        } else if !is_stepped {
            wanted &= !for_stepping;
        }
        let mut values = values::gather(&mut self.source, (actor, area), wanted, cleared);
        let is_partial = values.behind != 0 && knowledge != Knowledge::Has;
        let place = if is_partial {
            Place::Partial
        } else if values.behind != 0 {
            Place::Coarse
        } else {
            place
        };
        let is_news = if is_partial {
            false
        } else {
            !matches!(place, Place::Coarse)
                || knowledge != Knowledge::Has
                || !values.list.is_empty() && hash != Some(values.hash)
        };
        let is_written = is_news || is_urgent || was_followed;
        values::settle(&mut self.source, actor, &values, is_written);
        if is_partial {
            values.list.retain(|(_, value)| matches!(value, Value::Whole(_)));
        }
        if is_written {
            Op::Coarse { scope: self.choice(watch), actor: net_id, place }.write(self.frame);
            write_values(&rules.kinds, &values.list, self.frame);
        }
        if matches!(place, Place::Seat { .. }) {
            self.source.interest.seating.note_told(actor);
        }
        let tick = self.source.world.tick();
        let view = self.view();
        view.followed.retain(|&other| other != actor);
        match place {
            Place::Seat { .. } => return view.remove(actor),
            Place::Followed => view.followed.push(actor),
            Place::Coarse | Place::Partial => {}
        }
        let entry = self.entry(actor);
        entry.is_urgent = false;
        if is_written {
            entry.named = tick;
        }
        if !is_partial {
            *entry = Entry {
                knowledge: Knowledge::Has,
                changed: changed & !(wanted | for_stepping) | values.behind,
                has_secrets: cleared,
                hash: Some(values.hash).filter(|_| matches!(place, Place::Coarse)),
                was_stepping: entry.was_stepping || was_followed,
                ..*entry
            };
        }
    }

    fn write_gone(&mut self, actor: ActorId) {
        let Entry { net_id, knowledge, .. } = *self.entry(actor);
        if knowledge != Knowledge::Lacks {
            Op::Gone { actor: net_id, is_destroyed: !self.source.world.contains(actor) }
                .write(self.frame);
        }
        self.view().remove(actor);
        if let Some(kept) = self.kept {
            kept.forget(actor);
        }
    }

    /// The scopes of the client's own actors go first.
    fn write_coarse_effects(&mut self, limit_bits: usize) {
        let mut room_bits = limit_bits.saturating_sub(self.frame.bit_len()) / EFFECTS_DIVISOR;
        let actors = self.source.perspective.outlook.actors();
        let own: Vec<_> = actors.filter_map(|actor| Some(self.seat_of(actor)?.0)).collect();
        let mut watches: Vec<_> = (0..self.viewer.watch_count())
            .filter(|&watch| self.were_coarse.contains(&self.viewer.scope(watch)))
            .collect();
        watches.sort_by_key(|watch| !own.contains(watch));
        for watch in watches {
            let effects = self.source.broadcast.effects.of(self.viewer.scope(watch));
            let own_room_bits =
                if own.contains(&watch) { self.large_bytes * 8 / EFFECTS_DIVISOR } else { 0 };
            if effects.bit_len() <= room_bits.max(own_room_bits.min(limit_bits)) {
                self.frame.append(effects);
                room_bits = room_bits.saturating_sub(effects.bit_len());
            }
        }
    }

    /// How long an actor waits between turns. Only its ratio to the others' counts.
    fn stride(&self, actor: ActorId) -> f64 {
        let Source { world, broadcast, perspective, .. } = &self.source;
        let locator = &broadcast.rules.locator;
        let distance = locator
            .locate(world, actor)
            .and_then(|place| {
                let eyes = perspective.outlook.eyes().filter(|eye| eye.instance == place.instance);
                let ways = eyes.filter_map(|eye| Some(locator.offset3(eye.at?, place.at)));
                ways.map(|[x, y, z]| (x * x + y * y + z * z).sqrt()).reduce(f32::min)
            })
            .unwrap_or(0.0);
        let player = self.viewer.credentials().player;
        let priority: f32 =
            broadcast.rules.hooks.priority.iter().map(|hook| hook(world, player, actor)).product();
        f64::from(
            (NEAR_METRES + distance).min(f32::MAX)
                / if priority.is_nan() { 1.0 } else { priority.clamp(0.01, 100.0) },
        )
        .min(1e9)
    }

    /// An actor's watch and seat, if it is in view.
    pub(super) fn seat_of(&self, actor: ActorId) -> Option<(usize, usize)> {
        let seat = self.source.interest.seating.seat(actor)?;
        Some((self.viewer.watch_of(seat.scope)?, seat.index))
    }

    /// A seat that no baseline has got to yet is left for that.
    fn may_be_seated(&self, actor: ActorId, watch: usize, seat: usize) -> bool {
        if actor == self.globals() {
            return !self.viewer.is_coarse(watch);
        }
        self.viewer.has_passed(watch, seat)
            && !self.viewer.awaits_ground(watch)
            && !self.groundless.contains(&actor)
    }

    /// Whether an actor is to be exact even without a seat.
    fn is_to_follow(&self, actor: ActorId) -> bool {
        let is_own = self.is_own(actor)
            || self.coarse.as_ref().is_some_and(|it| it.caused().contains(&actor));
        actor == self.globals() || is_own && !self.groundless.contains(&actor)
    }

    /// A bit for the input and for sleep, which change without events, and matter only to an actor that the client steps.
    fn for_stepping(&self) -> u128 {
        1 << KindId::INPUT.0 | 1 << self.source.broadcast.rules.kinds.sleep().0
    }

    fn view(&mut self) -> &mut CoarseView {
        self.coarse.as_mut().expect("only a client that has one gets snapshots")
    }

    fn entry(&mut self, actor: ActorId) -> &mut Entry {
        self.view().entries.get_mut(&actor).expect("it has been set apart")
    }
}

fn sort_of(entry: &Entry) -> usize {
    usize::from(entry.knowledge == Knowledge::Has)
}
