//! Encodes each scope's events once, however many clients watch it. Events that only some may hear are kept apart for
//! each clearance, and added to the block in those clients' frames alone.

use rustc_hash::FxHashMap;

use super::per_scope::PerScope;
use crate::{
    input::Input,
    protocol::frame::{
        block::{self, EventToWrite, InputWriter, Shape, ShortBlock},
        table::Relayed,
    },
    replication::audience::{Clearance, Clearances},
    rules::rulebook::Rulebook,
    server::interest::seating::{Scope, Seat, Seating},
    stable_vec::Id,
    wire::BitWriter,
};

#[derive(Default)]
struct Block {
    events: BitWriter,
    has_private_events: bool,
    /// About how long this frame's events were that the block leaves out.
    unsent_bits: usize,
    /// How many seats its scope had, if it has events kept beside it.
    seats: usize,
}

/// All that most frames need of a scope. These lie together, so that joining a frame stays in the cache.
#[derive(Clone, Copy, Default)]
struct Summary {
    short: ShortBlock,
    is_long: bool,
    has_private_events: bool,
    has_ops: bool,
}

pub(super) struct Blocks<I> {
    ticks: usize,
    kinds: usize,
    blocks: PerScope<Block>,
    summaries: PerScope<Summary>,
    private_events: FxHashMap<(Id, Clearance), BitWriter>,
    /// This frame's inputs with their scopes. They are written as it ends, when their number is known.
    inputs: Vec<(Id, Relayed<I>)>,
    input_writer: InputWriter,
    scratch: BitWriter,
}

impl<I: Input> Blocks<I> {
    pub(super) fn new(rules: &Rulebook<I>) -> Self {
        Self {
            ticks: rules.timing.ticks_per_frame(),
            kinds: rules.kinds.len(),
            blocks: PerScope::default(),
            summaries: PerScope::default(),
            private_events: FxHashMap::default(),
            inputs: Vec::new(),
            input_writer: InputWriter::default(),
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
            event.write(self.shape(scope), seat, &mut self.blocks[id].events);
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
            self.blocks[id].has_private_events = true;
            event.write(
                self.shape(scope),
                seat,
                self.private_events.entry((id, clearance)).or_default(),
            );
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
        event.write(self.shape(seating.touch(id)), index, apart);
        let block = &mut self.blocks[id];
        block.unsent_bits += apart.bit_len() - before;
        block.seats = seating[id].seats().len();
    }

    /// The shape of a block that has events kept beside it. It is as it was before the frame's seats changed.
    pub(super) fn shape_apart(&self, id: Id) -> Shape {
        Shape { ticks: self.ticks, seats: self.blocks[id].seats, kinds: self.kinds }
    }

    /// Counts an event that is not in the block, so that it is known what the scope would cost.
    pub(super) fn count_unsent(&mut self, id: Id, event: EventToWrite<'_, I>) {
        self.blocks[id].unsent_bits += event.estimate_bits(self.kinds, &mut self.scratch);
    }

    #[inline]
    pub(super) fn queue_input(&mut self, id: Id, input: Relayed<I>) {
        self.inputs.push((id, input));
    }

    /// It must run before the frame's seats change.
    pub(super) fn write_inputs(&mut self, seating: &mut Seating) {
        self.inputs.sort_unstable_by_key(|(id, it)| (id.slot(), it.seat, it.tick));
        for of_scope in self.inputs.chunk_by(|a, b| a.0 == b.0) {
            let id = of_scope[0].0;
            let scope = seating.touch(id);
            if scope.is_watched() {
                let (shape, inputs) = (self.shape(scope), of_scope.iter().map(|(_, input)| input));
                self.input_writer.write(shape, inputs, &mut self.blocks[id].events);
            }
        }
        self.inputs.clear();
    }

    /// Readies a block to be copied, and gives the bits that all its events would take. `has_ops` says whether the
    /// scope has arrivals, effects or snapshots.
    #[inline]
    pub(super) fn seal(&mut self, id: Id, has_ops: bool) -> usize {
        let Block { ref events, has_private_events, unsent_bits, .. } = self.blocks[id];
        let short = ShortBlock::of(events);
        self.summaries[id] = Summary {
            short: short.unwrap_or_default(),
            is_long: short.is_none(),
            has_private_events,
            has_ops,
        };
        events.bit_len() + unsent_bits
    }

    /// Copies a block into the frame of a client with these clearances, and says whether the scope [has ops](Self::has_ops).
    #[inline]
    pub(super) fn copy(&self, id: Id, clearances: Clearances, frame: &mut BitWriter) -> bool {
        let summary = self.summaries[id];
        if summary.is_long || summary.has_private_events {
            self.copy_events(id, clearances, frame);
            block::write_end(frame);
        } else {
            summary.short.write(frame);
        }
        summary.has_ops
    }

    /// The same, without the block's end.
    pub(super) fn copy_events(&self, id: Id, clearances: Clearances, frame: &mut BitWriter) {
        frame.append(&self.blocks[id].events);
        if self.summaries[id].has_private_events {
            for events in
                clearances.each().filter_map(|clearance| self.private_events.get(&(id, clearance)))
            {
                frame.append(events);
            }
        }
    }

    #[inline]
    pub(super) fn has_ops(&self, id: Id) -> bool {
        self.summaries[id].has_ops
    }

    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id) {
        self.summaries[id] = Summary::default();
        let block = &mut self.blocks[id];
        block.events.clear();
        block.has_private_events = false;
        block.unsent_bits = 0;
    }

    pub(super) fn end_frame(&mut self) {
        self.private_events.clear();
    }

    #[inline]
    fn shape(&self, scope: &Scope) -> Shape {
        Shape { ticks: self.ticks, seats: scope.seats().len(), kinds: self.kinds }
    }
}
