//! Encodes each scope's events once, however many clients watch it. Events that only some may hear are kept apart for
//! each clearance, and added to the block in those clients' frames alone.

use rustc_hash::FxHashMap;

use super::{per_scope::PerScope, tuner::Tuner};
use crate::{
    input::{Input, axes::Axes},
    protocol::frame::{
        block::{self, Event, EventToWrite, SeatedChange, Shape},
        change::Differ,
        codebook::{CodeId, Codebook, SymbolWriter},
    },
    replication::{
        audience::{Clearance, Credentials},
        held_input::Held,
    },
    rules::rulebook::Rulebook,
    server::{
        budget::Budget,
        interest::seating::{Scope, Seat, Seating},
    },
    stable_vec::Id,
    wire::BitWriter,
};

#[derive(Default)]
struct Block {
    events: BitWriter,
    /// Its changes of input and its end, if it has any changes.
    ending: BitWriter,
    has_private_events: bool,
    /// About how long this frame's events were that the block leaves out.
    unsent_bits: usize,
    /// How many seats its scope had as the frame began.
    seats: usize,
}

/// All that most frames need of a scope. These lie together, so that joining a frame stays in the cache.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// A copy of the whole block, unless it is long or has private events.
    bits: u32,
    len: u8,
    is_long: bool,
    has_ops: bool,
    /// Whether the block's end is in its opening code, because it has no changes of input.
    ends_at_once: bool,
    opening: CodeId,
    /// The codes that everyone gets must not tell of a hidden actor, so nothing of its block is counted.
    is_hidden: bool,
}

/// An input that took effect in one tick of the frame.
struct Steered<I> {
    scope: Id,
    seat: usize,
    tick: usize,
    input: I,
    past: Held<I>,
}

pub(super) struct Blocks<I> {
    ticks: usize,
    kinds: usize,
    pub(super) tuner: Tuner,
    blocks: PerScope<Block>,
    summaries: PerScope<Summary>,
    private_events: FxHashMap<(Id, Clearance), BitWriter>,
    /// This frame's inputs. They are written as it ends, in the order of their seats.
    inputs: Vec<Steered<I>>,
    differ: Differ,
    /// These two are empty between uses, and kept for their memory.
    changes: Vec<SeatedChange>,
    scratch: BitWriter,
}

impl<I: Input> Blocks<I> {
    pub(super) fn new(rules: &Rulebook<I>, budget: Budget) -> Self {
        Self {
            ticks: rules.timing.ticks_per_frame(),
            kinds: rules.kinds.len(),
            tuner: Tuner::new(
                Codebook::starting(rules.axes.all(), rules.locator.has_hiding()),
                budget,
            ),
            blocks: PerScope::default(),
            summaries: PerScope::default(),
            private_events: FxHashMap::default(),
            inputs: Vec::new(),
            differ: Differ::default(),
            changes: Vec::new(),
            scratch: BitWriter::new(),
        }
    }

    /// Writes an event for all who watch a scope, and says whether anyone does.
    #[inline]
    pub(super) fn write(
        &mut self,
        seating: &mut Seating,
        id: Id,
        seat: usize,
        event: EventToWrite<'_, I>,
    ) -> bool {
        let scope = seating.touch(id);
        if scope.is_watched() {
            let shape = self.shape(scope);
            let mark = self.tuner.mark_event(shape, counted_copies(scope));
            event.write(mark, shape, seat, &mut self.blocks[id].events);
        }
        scope.is_watched()
    }

    /// Writes an event for the watchers who have a clearance. With no clearance nobody gets it.
    pub(super) fn write_private(
        &mut self,
        seating: &mut Seating,
        id: Id,
        seat: usize,
        clearance: Option<Clearance>,
        event: EventToWrite<'_, I>,
    ) {
        let scope = seating.touch(id);
        if let Some(clearance) = clearance
            && scope.is_watched()
        {
            let shape = self.shape(scope);
            let events = self.private_events.entry((id, clearance)).or_default();
            // It is not counted, or the codes that everyone gets would tell of secrets.
            event.write(self.tuner.book.event_mark(shape.opening()).1, shape, seat, events);
            self.blocks[id].has_private_events = true;
        }
    }

    /// Writes an event that is kept beside the block.
    pub(super) fn write_apart(
        &mut self,
        seating: &mut Seating,
        Seat { scope: id, index, .. }: Seat,
        event: EventToWrite<'_, I>,
        apart: &mut BitWriter,
    ) {
        let before = apart.bit_len();
        seating.touch(id);
        self.write_beside(id, index, event, apart);
        self.blocks[id].unsent_bits += apart.bit_len() - before;
    }

    /// Writes an event as the block would have it, even after the frame's seats have changed.
    pub(super) fn write_beside(
        &self,
        id: Id,
        seat: usize,
        event: EventToWrite<'_, I>,
        writer: &mut BitWriter,
    ) {
        let shape = Shape { ticks: self.ticks, seats: self.blocks[id].seats, kinds: self.kinds };
        event.write(self.tuner.book.event_mark(shape.opening()).1, shape, seat, writer);
    }

    /// Counts an event that is not in the block, so that it is known what the scope would cost.
    pub(super) fn count_unsent(&mut self, id: Id, event: EventToWrite<'_, I>) {
        self.blocks[id].unsent_bits += event.estimate_bits(self.kinds, &mut self.scratch);
    }

    #[inline]
    pub(super) fn queue_input(&mut self, seat: Seat, tick: usize, input: I, past: Held<I>) {
        self.inputs.push(Steered { scope: seat.scope, seat: seat.index, tick, input, past });
    }

    /// It must run before the frame's seats change.
    pub(super) fn write_inputs(&mut self, axes: &Axes, seating: &mut Seating) {
        let mut inputs = std::mem::take(&mut self.inputs);
        inputs.sort_unstable_by_key(|it| (it.scope.slot(), it.seat, it.tick));
        for of_scope in inputs.chunk_by(|a, b| a.scope == b.scope) {
            let id = of_scope[0].scope;
            if !seating.touch(id).is_watched() {
                continue;
            }
            for &Steered { seat, tick, ref input, ref past, .. } in of_scope {
                let last = self.changes.last().filter(|it| it.seat == seat).map(|it| it.tick);
                match self.differ.find(axes, past, input, block::is_continued(tick, last)) {
                    Some(change) => self.changes.push(SeatedChange { seat, tick, change }),
                    None => _ = self.write(seating, id, seat, Event::Input { tick, input }),
                }
            }
            if !self.changes.is_empty() {
                let (shape, copies) = (self.shape(&seating[id]), counted_copies(&seating[id]));
                let (Tuner { book, tally, .. }, bits) =
                    (&mut self.tuner, &mut self.blocks[id].ending);
                let mut writer = SymbolWriter { book, tally, copies, bits };
                block::write_changes(shape, &self.changes, &mut writer);
                self.changes.clear();
            }
        }
        inputs.clear();
        self.inputs = inputs;
    }

    /// Readies a block to be copied, and gives the bits that all its events would take. `has_ops` says whether the
    /// scope has arrivals, effects or snapshots.
    #[inline]
    pub(super) fn seal(&mut self, id: Id, has_ops: bool) -> usize {
        let Block { events, ending, has_private_events, unsent_bits, .. } = &self.blocks[id];
        let summary = &mut self.summaries[id];
        summary.has_ops = has_ops;
        summary.ends_at_once = ending.bit_len() == 0;
        // The word of an end is all zeros.
        let end = (0, self.tuner.end_bits(summary.opening));
        let last = if summary.ends_at_once { Some(end) } else { ending.as_short() };
        match events.as_short().zip(last) {
            Some(((bits, len), (more, more_len))) if len + more_len < 32 && !has_private_events => {
                summary.bits = bits | more << len;
                summary.len = len + more_len;
            }
            _ => summary.is_long = true,
        }
        events.bit_len() + ending.bit_len() + unsent_bits
    }

    /// Copies a block into the frame of a client with these credentials, and says whether the scope [has ops](Self::has_ops).
    #[inline]
    pub(super) fn copy(
        &mut self,
        id: Id,
        credentials: &Credentials,
        frame: &mut BitWriter,
    ) -> bool {
        let summary = self.summaries[id];
        if summary.is_long {
            self.copy_events(id, credentials, frame);
            self.copy_ending(id, frame);
        } else {
            frame.write_bits(summary.bits.into(), summary.len.into());
            self.tuner
                .count_ends(summary.opening, (summary.ends_at_once && !summary.is_hidden).into());
        }
        summary.has_ops
    }

    /// Copies the first part of a block, to which more events may be added.
    pub(super) fn copy_events(&self, id: Id, credentials: &Credentials, frame: &mut BitWriter) {
        frame.append(&self.blocks[id].events);
        if self.blocks[id].has_private_events {
            for events in
                credentials.each().filter_map(|clearance| self.private_events.get(&(id, clearance)))
            {
                frame.append(events);
            }
        }
    }

    pub(super) fn copy_ending(&mut self, id: Id, frame: &mut BitWriter) {
        let Summary { opening, ends_at_once, is_hidden, .. } = self.summaries[id];
        if ends_at_once {
            frame.write_bits(0, self.tuner.end_bits(opening).into());
            self.tuner.count_ends(opening, (!is_hidden).into());
        } else {
            frame.append(&self.blocks[id].ending);
        }
    }

    #[inline]
    pub(super) fn has_ops(&self, id: Id) -> bool {
        self.summaries[id].has_ops
    }

    #[inline]
    pub(super) fn has_private_events(
        &self,
        mut scopes: impl Iterator<Item = Id>,
        credentials: &Credentials,
    ) -> bool {
        let has_any = |id| {
            self.summaries[id].is_long
                && credentials.each().any(|it| self.private_events.contains_key(&(id, it)))
        };
        !self.private_events.is_empty() && scopes.any(has_any)
    }

    /// Empties the block of a scope that will have so many seats in the next frame.
    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id, seats: usize, is_hidden: bool) {
        let opening = Shape { ticks: self.ticks, seats, kinds: self.kinds }.opening();
        let len = self.tuner.end_bits(opening);
        self.summaries[id] =
            Summary { len, ends_at_once: true, opening, is_hidden, ..Summary::default() };
        let block = &mut self.blocks[id];
        block.events.clear();
        block.ending.clear();
        block.has_private_events = false;
        block.unsent_bits = 0;
        block.seats = seats;
    }

    /// It comes after every scope has been [cleared](Self::clear_scope).
    pub(super) fn end_frame(&mut self) {
        self.private_events.clear();
        if self.tuner.end_frame() {
            for summary in self.summaries.values_mut() {
                summary.len = self.tuner.end_bits(summary.opening);
            }
        }
    }

    #[inline]
    fn shape(&self, scope: &Scope) -> Shape {
        Shape { ticks: self.ticks, seats: scope.seats().len(), kinds: self.kinds }
    }
}

fn counted_copies(scope: &Scope) -> u32 {
    if scope.hides().is_some() { 0 } else { scope.watchers() }
}
