//! Writes each thing that happens in a tick where those who may hear of it will find it.

use std::mem;

use super::{Scopes, Seat};
use crate::{
    ActorId, Input, Point, Wire, World,
    grid::Cell,
    protocol::{
        frame::{ChunkEdit, Event, Op, Raised},
        table::{Relayed, write_table},
    },
    rules::{Audience, Circle, Circles, INPUT_KIND, Rulebook},
    simulation::{Effect, Moment, Observer},
    wire::BitWriter,
};

/// Past this size in one scope and frame, effects are dropped.
const MAX_EFFECTS_BYTES: usize = 4096;
/// About how long an event's code, time and seat are.
const EVENT_BITS: usize = 14;

impl<I: Input> Scopes<I> {
    /// Starts an event in the seat's block, and gives the block if anyone will read it.
    #[inline]
    pub(super) fn record(&mut self, seat: Seat, event: Event) -> Option<&mut BitWriter> {
        let ticks = self.rules.frame_ticks();
        let scope = self.touch(seat.scope);
        scope.hash = None;
        (scope.watchers > 0).then(|| {
            event.write(ticks, seat.index, scope.seats.len(), &mut scope.block);
            &mut scope.block
        })
    }

    /// The same, for one circle's ears alone.
    fn whisper(
        &mut self,
        seat: Seat,
        circle: Option<Circle>,
        event: Event,
    ) -> Option<&mut BitWriter> {
        let scope = self.touch(seat.scope);
        scope.hash = None;
        let (circle, seats) = (circle.filter(|_| scope.watchers > 0)?, scope.seats.len());
        scope.has_whispers = true;
        let whisper = self.whispers.entry((seat.scope, circle)).or_default();
        event.write(self.rules.frame_ticks(), seat.index, seats, whisper);
        Some(whisper)
    }

    /// Records a change to one kind of an actor, for all who should hear of it. `rest` writes what follows the event.
    #[inline]
    fn report(&mut self, actor: ActorId, kind: usize, event: Event, rest: impl Fn(&mut BitWriter)) {
        // An actor with no seat yet will arrive whole when the frame ends.
        let Some(seat) = self.seat(actor) else { return };
        let audience = self.rules.audiences[kind];
        if audience != Audience::All {
            let circle = self.circles_of(actor).of(audience);
            return self.whisper(seat, circle, event).into_iter().for_each(rest);
        }
        if self.loosen(actor, seat, kind) {
            let pilot = self.pilots.get(actor).copied().map(Circle::Player);
            self.whisper(seat, pilot, event).into_iter().for_each(&rest);
        } else if let Some(block) = self.record(seat, event) {
            return rest(block);
        }
        self.scratch.clear();
        rest(&mut self.scratch);
        self.scopes[seat.scope].unsent_bits += EVENT_BITS + self.scratch.bit_len();
    }

    /// Corrects each of an actor's kinds that are for a circle among `circles` but not among `others`.
    fn correct_secrets(
        &mut self,
        moment: Moment,
        actor: ActorId,
        [circles, others]: [Circles; 2],
        write: impl Fn(&Rulebook<I>, usize, &mut BitWriter),
    ) {
        let rules = self.rules.clone();
        for audience in rules
            .narrow_audiences()
            .filter(|&it| circles.of(it).is_some_and(|circle| others.of(it) != Some(circle)))
        {
            for (kind, _) in rules.kinds_of(audience) {
                let mut change = BitWriter::new();
                write(&rules, kind, &mut change);
                self.corrected(moment, actor, kind, &change);
            }
        }
    }

    /// Writes each scope's inputs of the whole frame, as events or as a table, whichever is shorter.
    pub(super) fn write_inputs(&mut self) {
        let (mut inputs, ticks) = (mem::take(&mut self.inputs), self.rules.frame_ticks());
        inputs.sort_unstable_by_key(|(id, it)| (id.slot(), it.seat, it.tick));
        let [mut events, mut table] = mem::take(&mut self.drafts);
        for of_scope in inputs.chunk_by(|a, b| a.0 == b.0) {
            let scope = self.touch(of_scope[0].0);
            let (each, seats) = (of_scope.iter().map(|(_, it)| it), scope.seats.len());
            scope.hash = None;
            if scope.watchers == 0 {
                continue;
            }
            events.clear();
            for &Relayed { seat, tick, ref input } in each.clone() {
                Event::Input { tick }.write(ticks, seat, seats, &mut events);
                input.encode(&mut events);
            }
            let may_be_shorter = of_scope.len() > 1 && ticks * seats < events.bit_len();
            if may_be_shorter {
                table.clear();
                write_table(ticks, seats, each, &mut table);
            }
            let is_shorter = may_be_shorter && table.bit_len() < events.bit_len();
            scope.block.append(if is_shorter { &table } else { &events });
        }
        inputs.clear();
        (self.inputs, self.drafts) = (inputs, [events, table]);
    }
}

impl<I: Input> Observer<I> for Scopes<I> {
    fn input(&mut self, actor: ActorId, input: I) {
        let Some(seat) = self.seat(actor) else { return };
        if self.loosen(actor, seat, INPUT_KIND) {
            let event = Event::Input { tick: self.tick };
            self.report(actor, INPUT_KIND, event, |whisper| input.encode(whisper));
        } else {
            self.inputs.push((seat.scope, Relayed { seat: seat.index, tick: self.tick, input }));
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
        let limit_bits = self.budget.snapshot_bits().min(MAX_EFFECTS_BYTES * 8);
        let scope = self.touch(id);
        if scope.watchers > 0 && scope.effects.bit_len() < limit_bits {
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
        self.corrections += u64::from(self.seat(actor).is_some());
        self.unsettled.push(actor);
        let kinds = self.rules.kinds.len();
        self.report(actor, kind, Event::Corrected { tick: self.tick, moment }, |block| {
            block.write_choice(kind, kinds);
            // The length lets a client skip an actor whose baseline it still waits for.
            change.bit_len().encode(block);
            block.append(change);
        });
    }

    fn destroyed(&mut self, moment: Moment, actor: ActorId) {
        self.anchors.remove(actor);
        self.circles.remove(actor);
        self.pilots.remove(actor);
        if let Some(seat) = self.seats.remove(actor) {
            self.record(seat, Event::Destroyed { tick: self.tick, moment });
            self.scopes[seat.scope].vacated.push(seat.index);
            self.leave_crowd(actor, seat.scope);
            self.loose.remove(actor);
        }
    }

    fn parted(&mut self, moment: Moment, actor: ActorId, kept: Circles) {
        let before = self.circles_of(actor);
        self.correct_secrets(moment, actor, [before, kept], |_, _, change| {
            change.write_bool(false)
        });
        self.circles
            .get_mut(actor)
            .into_iter()
            .for_each(|circles| *circles = before.shared_with(kept));
    }

    fn joined(&mut self, moment: Moment, world: &World, actor: ActorId, circles: Circles) {
        let kept = self.circles.insert(actor, circles).unwrap_or_default();
        self.repiloted.push(actor);
        self.correct_secrets(moment, actor, [circles, kept], |rules, kind, change| {
            rules.kinds[kind].write(world, actor, change)
        });
    }
}
