//! A block: what happened to the actors of one scope during a frame. The server writes it once, and copies it into
//! the frame of every client that watches the scope.

use super::{
    table::{Relayed, read_table, write_table},
    traffic::Traffic,
};
use crate::{
    ids::KindId,
    input::Input,
    protocol::unary::unary,
    replication::tracking::Half,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// About how long an event's code, time and seat are.
const EVENT_HEADER_BITS: usize = 14;

unary! {
    /// The commoner it is, the shorter its code.
    Code { End, Input, Corrected, Departed, Table, Destroyed, Loosened, Ungrouped, Withheld }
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

pub(crate) type EventToWrite<'a, I> = Event<&'a I, &'a BitWriter>;
pub(crate) type ReadEvent<'a, I> = Event<I, BitReader<'a>>;

impl<I: Input> EventToWrite<'_, I> {
    #[inline]
    pub(crate) fn write(self, shape: Shape, seat: usize, writer: &mut BitWriter) {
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
        code.write(writer);
        writer.write_choice(time, times);
        writer.write_choice(seat, shape.seats);
        self.write_payload(shape.kinds, writer);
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

/// Writes a scope's inputs of a whole frame as events or as a table, whichever is shorter.
#[derive(Default)]
pub(crate) struct InputWriter {
    events: BitWriter,
    table: BitWriter,
}

impl InputWriter {
    /// `inputs` go by seat, and then by tick.
    #[inline]
    pub(crate) fn write<'a, I: Input>(
        &mut self,
        shape: Shape,
        inputs: impl ExactSizeIterator<Item = &'a Relayed<I>> + Clone,
        block: &mut BitWriter,
    ) {
        self.events.clear();
        for &Relayed { seat, tick, ref input } in inputs.clone() {
            Event::Input { tick, input }.write(shape, seat, &mut self.events);
        }
        if inputs.len() > 1 && shape.ticks * shape.seats < self.events.bit_len() {
            self.table.clear();
            Code::Table.write(&mut self.table);
            write_table(shape.ticks, shape.seats, inputs, &mut self.table);
            if self.table.bit_len() < self.events.bit_len() {
                block.append(&self.table);
                return;
            }
        }
        block.append(&self.events);
    }
}

/// Tells one client that its player has left their group, so that it drops the group's secrets as the frame begins.
/// It goes in front of the frame's first block.
pub(crate) fn write_ungrouped(writer: &mut BitWriter) {
    Code::Ungrouped.write(writer);
}

#[inline]
pub(crate) fn write_end(writer: &mut BitWriter) {
    Code::End.write(writer);
}

/// A copy of a block that has only a few bits, as most have. It needs no memory of its own.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed)]
pub(crate) struct ShortBlock {
    bits: u32,
    len: u8,
}

impl ShortBlock {
    #[inline]
    pub(crate) fn of(block: &BitWriter) -> Option<Self> {
        block.as_short().map(|(bits, len)| Self { bits, len })
    }

    /// It also does what [`write_end`] does, whose code is one zero bit.
    #[inline]
    pub(crate) fn write(self, writer: &mut BitWriter) {
        writer.write_bits(self.bits.into(), u32::from(self.len) + 1);
    }
}

/// Reads a block to its end, and gives each event to `take` with its seat. Says whether the client has been
/// [ungrouped](write_ungrouped).
#[inline]
pub(crate) fn read_block<'a, I: Input>(
    shape: Shape,
    reader: &mut BitReader<'a>,
    traffic: &mut Traffic,
    mut take: impl FnMut(usize, ReadEvent<'a, I>),
) -> Result<bool, DecodeError> {
    let mut is_ungrouped = false;
    loop {
        let before = reader.remaining();
        let counter = match Code::read(reader)? {
            Code::End => return Ok(is_ungrouped),
            Code::Ungrouped => {
                is_ungrouped = true;
                &mut traffic.actors
            }
            Code::Input => {
                let tick = reader.read_choice(shape.ticks)?;
                let seat = reader.read_choice(shape.seats)?;
                take(seat, Event::Input { tick, input: I::decode(reader)? });
                &mut traffic.inputs
            }
            Code::Table => {
                read_table(shape.ticks, shape.seats, reader, |Relayed { seat, tick, input }| {
                    take(seat, Event::Input { tick, input });
                })?;
                &mut traffic.inputs
            }
            Code::Corrected => {
                let (tick, half) = read_time(shape, reader)?;
                let seat = reader.read_choice(shape.seats)?;
                let kind = KindId(reader.read_choice(shape.kinds)?);
                let len = reader.read_len()?;
                take(seat, Event::Corrected { tick, half, kind, change: reader.split(len)? });
                &mut traffic.corrections
            }
            Code::Departed => {
                take(reader.read_choice(shape.seats)?, Event::Departed);
                &mut traffic.actors
            }
            Code::Destroyed => {
                let (tick, half) = read_time(shape, reader)?;
                take(reader.read_choice(shape.seats)?, Event::Destroyed { tick, half });
                &mut traffic.actors
            }
            Code::Withheld => {
                take(reader.read_choice(shape.seats)?, Event::Withheld);
                &mut traffic.snapshots
            }
            Code::Loosened => {
                take(reader.read_choice(shape.seats)?, Event::Loosened);
                &mut traffic.snapshots
            }
        };
        *counter += (before - reader.remaining()) as u64;
    }
}

#[inline]
fn read_time(shape: Shape, reader: &mut BitReader<'_>) -> Result<(usize, Half), DecodeError> {
    let time = reader.read_choice(2 * shape.ticks)?;
    Ok((time / 2, if time % 2 == 1 { Half::AfterStep } else { Half::BeforeStep }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn inputs_read_back_whether_they_went_as_events_or_as_a_table(
            slots in prop::collection::vec(prop::option::of(any::<u8>()), 3..60),
        ) {
            let shape = Shape { ticks: 3, seats: slots.len().div_ceil(3), kinds: 3 };
            let filled = slots.iter().enumerate().filter_map(|(slot, input)| Some((slot / 3, slot % 3, (*input)?)));
            let inputs: Vec<_> = filled.clone().map(|(seat, tick, input)| Relayed { seat, tick, input }).collect();
            let mut block = BitWriter::new();
            InputWriter::default().write(shape, inputs.iter(), &mut block);
            let bits = block.bit_len() as u64;
            write_end(&mut block);

            let (mut read, mut traffic) = (Vec::new(), Traffic::default());
            read_block::<u8>(shape, &mut BitReader::new(block.finish()), &mut traffic, |seat, event| {
                let Event::Input { tick, input } = event else { panic!("only inputs were written") };
                read.push((seat, tick, input));
            }).unwrap();
            prop_assert!(filled.eq(read));
            prop_assert_eq!(traffic.inputs, bits);
        }
    }
}
