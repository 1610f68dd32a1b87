//! Turns what happens in the simulation into frames. [`Broadcast`] encodes what is public once, whoever listens, and
//! each client's [`FrameEncoder`](frame::FrameEncoder) joins the pieces that its viewer watches.

pub(super) mod acts;
mod arrivals;
mod blocks;
mod checksums;
mod crowds;
mod edits;
mod effects;
pub(super) mod frame;
mod large;
mod per_scope;
mod states;
mod stirs;
mod tracked;
mod tuner;

use std::{mem, sync::Arc};

use arrivals::Arrivals;
use blocks::Blocks;
use checksums::Checksums;
use crowds::{Crowds, Looseness};
use edits::Edits;
use effects::Effects;
use large::LargeChanges;
use states::EncodedStates;
use stirs::Stirs;
use tracked::Tracked;

use super::{
    budget::Budget,
    interest::{
        Interest,
        regions::Regions,
        seating::{Move, Seat, Seating},
    },
};
use crate::{
    grid::Cell,
    ids::{KindId, PlayerId},
    input::Input,
    protocol::frame::{
        actor::write_public,
        block::{Event, EventToWrite, Shape},
        edits::ChunkEdit,
        ops::{Op, Raised},
    },
    replication::{
        audience::{Audience, Clearance, Clearances},
        cause::Origin,
        codec::write_removal,
        held_input::Held,
        kinds::Kind,
        message::Effect,
        tracking::Half,
    },
    rules::rulebook::Rulebook,
    server::budget::SMALL_BYTES,
    wire::BitWriter,
    world::{ActorId, World},
};

/// Passes each of a frame's events to the encoders that need it. A frame is [recorded](Self::begin_tick), then
/// [sealed](Self::seal_frame), then copied into each client's frame, and then [ended](Self::end_frame).
pub(super) struct Broadcast<I> {
    rules: Arc<Rulebook<I>>,
    budget: Budget,
    /// Which tick of the frame is running.
    tick: usize,
    /// The number of that tick.
    now: u64,
    blocks: Blocks<I>,
    stirs: Stirs,
    large: LargeChanges,
    tracked: Tracked,
    arrivals: Arrivals,
    edits: Edits,
    effects: Effects,
    crowds: Crowds,
    checksums: Checksums,
    states: EncodedStates,
    /// Empty between frames, and kept for its memory.
    moves: Vec<Move>,
    /// The commands that have raised effects in this frame, each as its giver and its number.
    commands: Vec<(PlayerId, u64)>,
}

impl<I: Input> Broadcast<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, budget: Budget, world: &World) -> Self {
        Self {
            budget,
            tick: 0,
            now: 0,
            blocks: Blocks::new(&rules, budget),
            stirs: Stirs::new(rules.locator.space(), rules.view_radius),
            large: LargeChanges::default(),
            tracked: Tracked::new(
                Shape::of_one(rules.timing.ticks_per_frame(), rules.kinds.len()),
                rules.kinds.components(),
            ),
            arrivals: Arrivals::default(),
            edits: Edits::default(),
            effects: Effects::new(budget),
            crowds: Crowds::new(budget, world.globals().expect("the world came from rules")),
            checksums: Checksums::default(),
            states: EncodedStates::default(),
            moves: Vec::new(),
            commands: Vec::new(),
            rules,
        }
    }

    pub(super) fn loose_actors(&self) -> usize {
        self.crowds.loose_actors()
    }

    /// `tick` counts from the frame's first.
    pub(super) fn begin_tick(&mut self, now: u64, tick: usize) {
        self.now = now;
        self.tick = tick;
    }

    /// An actor with no seat yet needs no events, here and below: it arrives whole when the frame ends.
    #[inline]
    pub(super) fn input(
        &mut self,
        interest: &mut Interest,
        actor: ActorId,
        input: I,
        past: Held<I>,
    ) {
        self.note_change(actor);
        let Some(seat) = interest.seating.seat(actor) else { return };
        self.stirs.note(seat.scope, actor, true);
        if !self.tracked.is_empty() {
            self.tracked.note(
                actor,
                Some(KindId::INPUT),
                Some(None),
                Event::Input { tick: self.tick, input: &input },
            );
        }
        if self.loosens(&mut interest.seating, actor, seat, KindId::INPUT) {
            self.tell_controller(
                interest,
                actor,
                seat,
                Event::Input { tick: self.tick, input: &input },
            );
        } else {
            self.blocks.queue_input(seat, self.tick, input, past);
        }
    }

    /// Says whether the actor has a seat, so that there was something to correct.
    pub(super) fn correct(
        &mut self,
        interest: &mut Interest,
        half: Half,
        actor: ActorId,
        kind: KindId,
        change: &BitWriter,
    ) -> bool {
        interest.note_moved(actor);
        self.note_change(actor);
        let Some(seat) = interest.seating.seat(actor) else { return false };
        let event = Event::Corrected { tick: self.tick, half, kind, change };
        let audience = self.rules.kinds[kind].audience;
        // What a client needs in order to get it. A secret with no clearance is for nobody.
        let mut needs = if audience == Audience::All {
            self.stirs.note(seat.scope, actor, false);
            Some(None)
        } else {
            interest.audiences.of(actor).of(audience).map(Some)
        };
        if !self.tracked.is_empty() {
            self.tracked.note(actor, Some(kind), needs, event);
        }
        let is_loose =
            audience == Audience::All && self.loosens(&mut interest.seating, actor, seat, kind);
        if is_loose {
            needs =
                interest.audiences.controller(actor).map(|player| Some(Clearance::Player(player)));
        }
        let seating = &mut interest.seating;
        match needs {
            Some(needs)
                if (change.bit_len() > SMALL_BYTES * 8 || self.large.has(actor))
                    && seating[seat.scope].is_watched() =>
            {
                self.blocks.write_apart(
                    seating,
                    seat,
                    event,
                    self.large.events(actor, seat, needs),
                );
            }
            Some(None) => {
                if !self.blocks.write(seating, seat.scope, seat.index, event) {
                    self.blocks.count_unsent(seat.scope, event);
                }
            }
            _ => {
                self.blocks.write_private(seating, seat.scope, seat.index, needs.flatten(), event);
                if is_loose {
                    self.blocks.count_unsent(seat.scope, event);
                }
            }
        }
        true
    }

    pub(super) fn destroy(&mut self, interest: &mut Interest, half: Half, actor: ActorId) {
        interest.forget(actor);
        self.note_change(actor);
        if let Some(seat) = interest.seating.unseat(actor) {
            let event = Event::Destroyed { tick: self.tick, half };
            self.blocks.write(&mut interest.seating, seat.scope, seat.index, event);
            self.stirs.note_everywhere(seat.scope);
            if !self.tracked.is_empty() {
                self.tracked.note::<I>(actor, None, Some(None), event);
            }
            if self.crowds.is_loose(actor) {
                self.effects.destroy_loose(actor);
            }
            self.crowds.destroy(actor, seat.scope);
        }
    }

    /// Takes an actor's secrets back from those whose clearance is not `kept`. Gives how many corrections that took.
    pub(super) fn conceal(
        &mut self,
        interest: &mut Interest,
        half: Half,
        actor: ActorId,
        kept: Clearances,
    ) -> u64 {
        let before = interest.audiences.of(actor);
        let corrections =
            self.correct_secrets(interest, half, actor, [before, kept], |_, change| {
                write_removal(change)
            });
        interest.audiences.narrow(actor, kept);
        corrections
    }

    /// Sends an actor's secrets to those whose clearance is new. Gives how many corrections that took.
    pub(super) fn reveal(
        &mut self,
        interest: &mut Interest,
        half: Half,
        world: &World,
        actor: ActorId,
        clearances: Clearances,
    ) -> u64 {
        // Control decides whether an actor that is all server-only is seen.
        interest.note_moved(actor);
        let before = interest.audiences.replace(actor, clearances);
        self.correct_secrets(interest, half, actor, [clearances, before], |kind, change| {
            kind.codec.write(world, actor, change);
        })
    }

    pub(super) fn edit(&mut self, regions: &mut Regions, chunk: Cell, is_first: bool, edit: &[u8]) {
        let region = self.rules.region_of(chunk);
        if is_first {
            regions.add(region, chunk);
        }
        regions.note_edit(chunk, self.now);
        self.checksums.forget_region(region);
        self.edits
            .add(region, ChunkEdit { tick: self.tick, cell: chunk, is_first, bytes: edit.into() });
    }

    /// Starts over with the ground that a reset has left.
    pub(super) fn replace_ground(&mut self, regions: &mut Regions, world: &World) {
        *regions = Regions::of(&self.rules, world);
        self.checksums.forget_ground();
    }

    pub(super) fn effect(&mut self, seating: &mut Seating, effect: Effect) {
        let scope = effect.scope;
        let raised = self.raised(effect);
        self.effects.add(seating, scope, &Op::Effect(raised));
    }

    /// Gives the effect back if it is a secret that must be sent, because its owner does not have the actor yet.
    pub(super) fn step_effect(
        &mut self,
        seating: &mut Seating,
        actor: ActorId,
        effect: Effect,
    ) -> Option<Raised> {
        match (seating.seat(actor), effect.maker.is_secret) {
            (None, true) => return Some(self.raised(effect)),
            (None, false) => self.effect(seating, effect),
            (Some(_), false) if self.crowds.has_any() => {
                let scope = effect.scope;
                let raised = self.raised(effect);
                self.effects.add_if_loose(actor, scope, raised);
            }
            (Some(_), _) => {}
        }
        None
    }

    /// Takes the giver and the number of each command that this frame's effects name, in the order of their places.
    pub(super) fn take_commands(&mut self) -> impl Iterator<Item = (PlayerId, u64)> {
        self.commands.drain(..)
    }

    /// Moves each actor to the scope where it now belongs, and finishes what is encoded once. It runs after a frame's
    /// last tick. Gives how many actors crossed from one scope to another.
    pub(super) fn seal_frame(
        &mut self,
        interest: &mut Interest,
        world: &World,
        clients: usize,
    ) -> u64 {
        self.blocks.write_inputs(&self.rules.axes, &mut interest.seating);
        self.effects.decide(&mut interest.seating, |actor| self.crowds.is_loose(actor));
        interest.audiences.end_frame();
        let mut moves = mem::take(&mut self.moves);
        interest.find_moves(&self.rules, (world, self.now), &mut moves);
        let seating = &mut interest.seating;
        let mut crossings = 0;
        for (actor, from) in moves.iter().filter_map(|it| Some((it.actor, it.from?))) {
            self.blocks.write(seating, from.scope, from.seat, Event::Departed);
            self.crowds.leave(actor, from.scope);
            crossings += 1;
        }
        seating.close_ranks();
        // Spawns go last, so that any which overflow are together at the end.
        moves.sort_unstable_by_key(|it| (it.from.is_none(), it.actor));
        for arrival in moves.drain(..) {
            self.arrive(seating, world, arrival);
        }
        self.moves = moves;
        seating.move_overflow_to_front();
        self.crowds.take_snapshots(&self.rules, seating, world);
        for &id in seating.touched() {
            let effect_bits = self.effects.of(id).bit_len();
            let has_snapshots = self.crowds.snapshots(id).is_some();
            if effect_bits > 0 || has_snapshots {
                self.stirs.note_everywhere(id);
            }
            self.stirs.seal(id, seating[id].cell(), &self.rules.locator, world);
            let other_bits = self.arrivals.bits(id) + effect_bits;
            let event_bits = self.blocks.seal(id, other_bits > 0 || has_snapshots);
            self.crowds.weigh(id, event_bits, other_bits, seating[id].is_watched());
            self.checksums.forget_scope(id);
        }
        self.blocks.tuner.review(clients);
        crossings
    }

    /// Forgets the frame's events, and says whether it had to drop an effect.
    pub(super) fn end_frame(&mut self, seating: &mut Seating) -> bool {
        self.stirs.end_frame();
        self.large.end_frame();
        self.tracked.end_frame();
        self.edits.end_frame();
        self.crowds.end_frame();
        self.checksums.end_frame();
        self.states.end_frame();
        seating.end_frame(|id, seats, is_hidden| {
            self.blocks.clear_scope(id, seats.unwrap_or(0), is_hidden && seats.is_some());
            self.stirs.clear_scope(id);
            self.arrivals.clear_scope(id);
            self.effects.clear_scope(id);
            if seats.is_none() {
                self.crowds.free_scope(id);
                self.checksums.forget_scope(id);
            }
        });
        self.blocks.end_frame();
        self.effects.take_has_dropped()
    }

    #[inline]
    fn note_change(&mut self, actor: ActorId) {
        self.checksums.forget_actor(actor);
        self.states.forget(actor);
    }

    fn raised(&mut self, Effect { actor, maker, message_type, bytes, .. }: Effect) -> Raised {
        let mut origin = maker.origin;
        if let (Origin::Command { number }, Some(giver)) = (&mut origin, maker.giver) {
            if self.commands.last() != Some(&(giver, *number)) {
                self.commands.push((giver, *number));
            }
            *number = self.commands.len() as u64 - 1;
        }
        let ticks_ago = (self.rules.timing.ticks_per_frame() - 1 - self.tick) as u32;
        Raised { ticks_ago, actor, origin, message_type, bytes }
    }

    /// Notes an event about one kind, and says whether the actor is loose from now on.
    #[inline]
    fn loosens(&mut self, seating: &mut Seating, actor: ActorId, seat: Seat, kind: KindId) -> bool {
        let looseness = self.crowds.note_event(actor, seat.scope, kind);
        if looseness == Looseness::NewlyLoose {
            self.blocks.write(seating, seat.scope, seat.index, Event::Loosened);
        }
        looseness != Looseness::Exact
    }

    /// Writes an event of a loose actor, which only its controller gets.
    fn tell_controller(
        &mut self,
        interest: &mut Interest,
        actor: ActorId,
        seat: Seat,
        event: EventToWrite<'_, I>,
    ) {
        let controller = interest.audiences.controller(actor).map(Clearance::Player);
        self.blocks.write_private(&mut interest.seating, seat.scope, seat.index, controller, event);
        self.blocks.count_unsent(seat.scope, event);
    }

    /// Corrects each of an actor's secrets whose clearance is among `these` but not among `others`.
    fn correct_secrets(
        &mut self,
        interest: &mut Interest,
        half: Half,
        actor: ActorId,
        [these, others]: [Clearances; 2],
        write: impl Fn(&Kind, &mut BitWriter),
    ) -> u64 {
        let rules = self.rules.clone();
        let mut corrections = 0;
        for audience in rules.kinds.secret_audiences() {
            if these.of(audience).is_none() || these.of(audience) == others.of(audience) {
                continue;
            }
            for kind in rules.kinds.of(audience) {
                let mut change = BitWriter::new();
                write(kind, &mut change);
                corrections += u64::from(self.correct(interest, half, actor, kind.id, &change));
            }
        }
        corrections
    }

    fn arrive(&mut self, seating: &mut Seating, world: &World, Move { actor, from, to }: Move) {
        let Some(to) = to else {
            seating.hide(actor);
            return self.crowds.forget(actor);
        };
        let id = seating.find_or_add(to);
        let overflows = from.is_none() && self.arrivals.is_full(id);
        if !overflows && seating[id].is_watched() {
            let (area, is_loose) = (self.rules.locator.area(to.cell), self.crowds.is_loose(actor));
            self.arrivals.add(id, actor, from, |state| {
                write_public(&self.rules.kinds, world, actor, area, is_loose, state)
            });
        }
        let left = from.map(|it| seating[it.scope].address()).filter(|it| it.realm == to.realm);
        self.stirs.note_arrival(id, actor, [left.and_then(|it| it.cell), to.cell]);
        seating.take_seat(actor, id, overflows);
        self.crowds.enter(actor, id);
    }
}
