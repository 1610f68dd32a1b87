//! A block: what happened to the actors of one scope during a frame. The server writes it once, and copies it into
//! the frame of every client that watches the scope.
//!
//! Its events come first, each after a mark. Then come the [spans](super::span) that have changes of input, each after
//! the gap since the last, and then its end.

use super::{
    change::Change,
    codebook::{CodeId, Codebook, SPAN_TICKS, SymbolWriter, class_of, class_range},
    span::{read_span, write_span},
    traffic::Traffic,
};
use crate::{
    ids::KindId,
    input::Input,
    protocol::{prefix::Word, unary::unary},
    replication::tracking::Half,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// About how long an event's mark, code, time and seat are.
const EVENT_HEADER_BITS: usize = 14;
/// The symbol that ends a block. Those of the classes of gap follow it.
pub(crate) const END: usize = 0;

unary! {
    /// The commoner it is, the shorter its code.
    Code { Corrected, Departed, Input, Destroyed, Loosened, Withheld }
}

/// The counts that a block's indices are chosen from. Both ends know them.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) ticks: usize,
    pub(crate) seats: usize,
    pub(crate) kinds: usize,
}

impl Shape {
    /// The block of an actor that a client follows has that actor alone.
    pub(crate) fn of_one(ticks: usize, kinds: usize) -> Self {
        Self { ticks, seats: 1, kinds }
    }

    #[inline]
    pub(crate) fn opening(self) -> CodeId {
        CodeId::opening(self.spans())
    }

    #[inline]
    fn spans_per_seat(self) -> usize {
        self.ticks.div_ceil(SPAN_TICKS)
    }

    #[inline]
    fn spans(self) -> usize {
        self.seats * self.spans_per_seat()
    }
}

/// Something that happened to one seat. Ticks count from the frame's first.
#[derive(Clone, Copy)]
pub(crate) enum Event<I, Bits> {
    Input {
        tick: usize,
        input: I,
    },
    Corrected {
        tick: usize,
        half: Half,
        kind: KindId,
        change: Bits,
    },
    /// The actor moved to another scope as the frame ended.
    Departed,
    Destroyed {
        tick: usize,
        half: Half,
    },
    /// From this frame on only the actor's controller gets its events. The others get snapshots.
    Loosened,
    /// The actor has had a change that is too large for this client's frame. It gives up its seat as of the frame's
    /// start, and is coarse until it is seated again.
    Withheld,
}

/// An input as a client gets it.
pub(crate) enum Relayed<I> {
    Whole(I),
    Changed(Change),
}

/// A change of input, with its place in a block.
pub(crate) struct SeatedChange {
    pub(crate) seat: usize,
    pub(crate) tick: usize,
    pub(crate) change: Change,
}

pub(crate) type EventToWrite<'a, I> = Event<&'a I, &'a BitWriter>;
pub(crate) type ReadEvent<'a, I> = Event<Relayed<I>, BitReader<'a>>;

impl<I: Input> EventToWrite<'_, I> {
    /// `mark` is the [codebook's](Codebook::event_mark) for the block.
    #[inline]
    pub(crate) fn write(self, mark: Word, shape: Shape, seat: usize, writer: &mut BitWriter) {
        let when = |tick: usize, half| 2 * tick + usize::from(half == Half::AfterStep);
        let (code, time, times) = match self {
            Self::Input { tick, .. } => (Code::Input, tick, shape.ticks),
            Self::Corrected { tick, half, .. } => {
                (Code::Corrected, when(tick, half), 2 * shape.ticks)
            }
            Self::Departed => (Code::Departed, 0, 1),
            Self::Destroyed { tick, half } => (Code::Destroyed, when(tick, half), 2 * shape.ticks),
            Self::Loosened => (Code::Loosened, 0, 1),
            Self::Withheld => (Code::Withheld, 0, 1),
        };
        mark.write(writer);
        code.write(writer);
        writer.write_choice(time, times);
        writer.write_choice(seat, shape.seats);
        self.write_payload(shape.kinds, writer);
    }

    /// Writes it for the block of a followed actor, which has only events and needs no codebook.
    pub(crate) fn write_followed(self, shape: Shape, writer: &mut BitWriter) {
        self.write(Word::ONE, shape, 0, writer);
    }

    /// About how long the event would be, for one that is not written.
    pub(crate) fn estimate_bits(self, kinds: usize, scratch: &mut BitWriter) -> usize {
        scratch.clear();
        self.write_payload(kinds, scratch);
        EVENT_HEADER_BITS + scratch.bit_len()
    }

    #[inline]
    fn write_payload(self, kinds: usize, writer: &mut BitWriter) {
        match self {
            Self::Input { input, .. } => input.encode(writer),
            Self::Corrected { kind, change, .. } => {
                writer.write_choice(kind.0, kinds);
                // The length lets a client skip an actor whose baseline it still waits for.
                change.bit_len().encode(writer);
                writer.append(change);
            }
            Self::Departed | Self::Destroyed { .. } | Self::Loosened | Self::Withheld => {}
        }
    }
}

/// Whether a change goes on from the seat's one before. `last` is the tick of that, if the block has it.
#[inline]
pub(crate) fn is_continued(tick: usize, last: Option<usize>) -> bool {
    tick == last.map_or(0, |last| last + 1)
}

/// Writes all that follows a block's events. `changes` go by seat, and then by tick.
#[inline]
pub(crate) fn write_changes(shape: Shape, changes: &[SeatedChange], writer: &mut SymbolWriter<'_>) {
    let span_of = |it: &SeatedChange| it.seat * shape.spans_per_seat() + it.tick / SPAN_TICKS;
    let (mut code, mut next) = (shape.opening(), 0);
    for of_span in changes.chunk_by(|a, b| span_of(a) == span_of(b)) {
        let (gap, mut ticks) = (span_of(&of_span[0]) - next, [None; SPAN_TICKS]);
        let class = class_of(gap as u64);
        let (lowest, choices) = gaps_of(class, shape.spans() - next);
        writer.write(code, END + 1 + class);
        writer.bits.write_choice(gap - lowest, choices);
        for SeatedChange { tick, change, .. } in of_span {
            ticks[tick % SPAN_TICKS] = Some(change);
        }
        write_span(ticks, writer);
        next += gap + 1;
        code = CodeId::gap(shape.spans() - next);
    }
    writer.write(code, END);
}

/// The shortest gap of a class, and how many of the class stay among the spans that are left.
#[inline]
fn gaps_of(class: usize, spans_left: usize) -> (usize, usize) {
    let (lowest, bits) = class_range(class);
    (lowest as usize, (spans_left - lowest as usize).min(1 << bits))
}

pub(crate) fn write_followed_end(writer: &mut BitWriter) {
    writer.write_bool(false);
}

/// Reads a block to its end, and gives each event and change of input to `take` with its seat.
#[inline]
pub(crate) fn read_block<'a, I: Input>(
    shape: Shape,
    book: &Codebook,
    reader: &mut BitReader<'a>,
    traffic: &mut Traffic,
    corrections: &mut [u64],
    mut take: impl FnMut(usize, ReadEvent<'a, I>),
) -> Result<(), DecodeError> {
    let (opening, mut before) = (book.code(shape.opening()), reader.remaining());
    let mut symbol = opening.read(reader)?;
    while symbol != END && symbol == book.event_mark(shape.opening()).0 {
        let (seat, event) = read_event(shape, reader)?;
        count(&event, before - reader.remaining(), traffic, corrections);
        take(seat, event);
        before = reader.remaining();
        symbol = opening.read(reader)?;
    }
    let (mut next, mut last) = (0, None);
    while symbol != END {
        let (lowest, choices) = gaps_of(symbol - END - 1, shape.spans() - next);
        let span = next + lowest + reader.read_choice(choices)?;
        let (seat, first) = (span / shape.spans_per_seat(), span % shape.spans_per_seat());
        let ticks = (first * SPAN_TICKS..).zip(read_span(book, reader)?);
        for (tick, differences) in ticks.filter(|(_, differences)| !differences.is_empty()) {
            if tick >= shape.ticks {
                return Err(DecodeError::Invalid);
            }
            let last_tick = last.replace((seat, tick)).filter(|it| it.0 == seat).map(|it| it.1);
            let change = Change { differences, is_continued: is_continued(tick, last_tick) };
            take(seat, Event::Input { tick, input: Relayed::Changed(change) });
        }
        next = span + 1;
        symbol = book.code(CodeId::gap(shape.spans() - next)).read(reader)?;
    }
    if next > 0 {
        traffic.inputs += (before - reader.remaining()) as u64;
    }
    Ok(())
}

pub(crate) fn read_followed<'a, I: Input>(
    shape: Shape,
    reader: &mut BitReader<'a>,
    traffic: &mut Traffic,
    corrections: &mut [u64],
    mut take: impl FnMut(ReadEvent<'a, I>),
) -> Result<(), DecodeError> {
    let mut before = reader.remaining();
    while reader.read_bool()? {
        let (_, event) = read_event(shape, reader)?;
        count(&event, before - reader.remaining(), traffic, corrections);
        take(event);
        before = reader.remaining();
    }
    Ok(())
}

#[inline]
fn read_event<'a, I: Input>(
    shape: Shape,
    reader: &mut BitReader<'a>,
) -> Result<(usize, ReadEvent<'a, I>), DecodeError> {
    let code = Code::read(reader)?;
    let time = reader.read_choice(match code {
        Code::Input => shape.ticks,
        Code::Corrected | Code::Destroyed => 2 * shape.ticks,
        Code::Departed | Code::Loosened | Code::Withheld => 1,
    })?;
    let (tick, half) = (time / 2, if time % 2 == 1 { Half::AfterStep } else { Half::BeforeStep });
    let seat = reader.read_choice(shape.seats)?;
    let event = match code {
        Code::Input => Event::Input { tick: time, input: Relayed::Whole(I::decode(reader)?) },
        Code::Corrected => {
            let kind = KindId(reader.read_choice(shape.kinds)?);
            let len = reader.read_len()?;
            Event::Corrected { tick, half, kind, change: reader.split(len)? }
        }
        Code::Departed => Event::Departed,
        Code::Destroyed => Event::Destroyed { tick, half },
        Code::Loosened => Event::Loosened,
        Code::Withheld => Event::Withheld,
    };
    Ok((seat, event))
}

/// `corrections` has a row for each kind.
fn count<I>(event: &ReadEvent<'_, I>, bits: usize, traffic: &mut Traffic, corrections: &mut [u64]) {
    *match event {
        Event::Input { .. } => &mut traffic.inputs,
        Event::Corrected { kind, .. } => {
            corrections[kind.0] += bits as u64;
            &mut traffic.corrections
        }
        Event::Departed | Event::Destroyed { .. } => &mut traffic.actors,
        Event::Loosened | Event::Withheld => &mut traffic.snapshots,
    } += bits as u64;
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        input::axes::{Axis, Sort},
        protocol::{
            frame::codebook::{Revision, Tally},
            prefix::best_lengths,
        },
    };

    const AXES: [Axis; 6] = [
        Axis { sort: Sort::Level, bits: 4 },
        Axis { sort: Sort::Number, bits: 10 },
        Axis { sort: Sort::Number, bits: 64 },
        Axis { sort: Sort::Switches, bits: 1 },
        Axis { sort: Sort::Switches, bits: 5 },
        Axis { sort: Sort::Presses, bits: 5 },
    ];

    /// A codebook whose every code is lopsided, each in its own way.
    fn revised_book(seed: u64) -> Codebook {
        let (mut book, mut random) = (Codebook::new(&AXES), crate::math::Random::new(seed));
        for (id, code) in Codebook::new(&AXES).codes() {
            let weights: Vec<_> = (0..code.symbols()).map(|_| 1 << random.below(9)).collect();
            book.revise(&Revision { id, lengths: best_lengths(&weights) });
        }
        book
    }

    proptest! {
        #[test]
        fn events_and_changes_read_back_under_any_codebook(
            seed: u64,
            ticks in 1_usize..8,
            departures in 0_usize..3,
            slots in prop::collection::vec(prop::option::weighted(0.3, any::<[Option<u64>; 6]>()), 8..120),
        ) {
            let (shape, book) = (Shape { ticks, seats: slots.len().div_ceil(ticks), kinds: 3 }, revised_book(seed));
            let mut changes = Vec::<SeatedChange>::new();
            for (slot, values) in slots.iter().enumerate() {
                let (seat, tick) = (slot / ticks, slot % ticks);
                let fitted = |(index, value): (usize, &Option<u64>)| Some((index, ((*value)? >> (64 - AXES[index].bits)).max(1)));
                let differences = values.iter().flatten().enumerate().filter_map(fitted).collect();
                let last = changes.last().filter(|it| it.seat == seat).map(|it| it.tick);
                let change = Change { differences, is_continued: is_continued(tick, last) };
                if !change.differences.is_empty() {
                    changes.push(SeatedChange { seat, tick, change });
                }
            }
            let mut bits = BitWriter::new();
            for _ in 0..departures {
                EventToWrite::<u8>::Departed.write(book.event_mark(shape.opening()).1, shape, 1, &mut bits);
            }
            let tally = &mut Tally::new(&book);
            write_changes(shape, &changes, &mut SymbolWriter { book: &book, tally, copies: 1, bits: &mut bits });

            let (mut read, mut departed, mut reader) = (Vec::new(), 0, BitReader::new(bits.finish()));
            read_block::<u8>(shape, &book, &mut reader, &mut Traffic::default(), &mut vec![0; shape.kinds], |seat, event| match event {
                Event::Input { tick, input: Relayed::Changed(change) } => read.push((seat, tick, change)),
                Event::Departed if seat == 1 => departed += 1,
                _ => panic!("no such event was written"),
            }).unwrap();
            prop_assert!(reader.finish().is_ok() && departed == departures);
            prop_assert!(changes.into_iter().map(|it| (it.seat, it.tick, it.change)).eq(read));
        }

        #[test]
        fn no_bits_name_a_seat_a_tick_or_an_axis_that_is_not_there(
            seed: u64, ticks in 1_usize..8, seats in 0_usize..40, bytes: Vec<u8>,
        ) {
            let (shape, reader) = (Shape { ticks, seats, kinds: 3 }, &mut BitReader::new(&bytes));
            _ = read_block::<u8>(shape, &revised_book(seed), reader, &mut Traffic::default(), &mut vec![0; shape.kinds], |seat, event| {
                assert!(seat < seats);
                if let Event::Input { tick, input: Relayed::Changed(change) } = event {
                    assert!(tick < ticks && change.differences.iter().all(|&(axis, _)| axis < AXES.len()));
                }
            });
        }
    }
}
