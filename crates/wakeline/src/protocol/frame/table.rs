//! A block's inputs as a table of seats and ticks, which is shorter than events when many change.
//!
//! A seat's later inputs are deltas from its first. So a reader needs no earlier frame, and can
//! skip a seat whose actor it lacks.

use crate::{
    input::Input,
    wire::{BitReader, BitWriter, DecodeError},
};

/// An input that took effect in one tick of the frame.
pub(crate) struct Relayed<I> {
    pub(crate) seat: usize,
    pub(crate) tick: usize,
    pub(crate) input: I,
}

/// `inputs` go by seat, and then by tick.
pub(super) fn write_table<'a, I: Input>(
    ticks: usize,
    seats: usize,
    inputs: impl ExactSizeIterator<Item = &'a Relayed<I>>,
    writer: &mut BitWriter,
) {
    let is_full = inputs.len() == ticks * seats;

    writer.write_bool(is_full);
    let mut inputs = inputs.peekable();
    for seat in 0..seats {
        let mut base = None;
        for tick in 0..ticks {
            let found = inputs.next_if(|it| (it.seat, it.tick) == (seat, tick));
            if !is_full {
                writer.write_bool(found.is_some());
            }
            if let Some(Relayed { input, .. }) = found {
                encode_after(input, base.replace(input), writer);
            }
        }
    }
}

pub(super) fn read_table<I: Input>(
    ticks: usize,
    seats: usize,
    reader: &mut BitReader<'_>,
    mut take: impl FnMut(Relayed<I>),
) -> Result<(), DecodeError> {
    let is_full = reader.read_bool()?;
    for seat in 0..seats {
        let (mut base, before) = (None, reader.remaining());
        for tick in 0..ticks {
            if is_full || reader.read_bool()? {
                let input = base.insert(decode_after(base.as_ref(), reader)?);
                take(Relayed { seat, tick, input: I::clone(input) });
            }
        }
        // An input of no bits never changes, and a table of them would be work that costs its sender nothing.
        if reader.remaining() == before {
            return Err(DecodeError::Invalid);
        }
    }
    Ok(())
}

/// Writes the first input of a run whole, and each other as a delta from the one before.
#[inline]
pub(in crate::protocol) fn encode_after<I: Input>(
    input: &I,
    base: Option<&I>,
    writer: &mut BitWriter,
) {
    match base {
        Some(base) => input.encode_delta(base, writer),
        None => input.encode(writer),
    }
}

#[inline]
pub(in crate::protocol) fn decode_after<I: Input>(
    base: Option<&I>,
    reader: &mut BitReader<'_>,
) -> Result<I, DecodeError> {
    match base.cloned() {
        Some(mut input) => {
            input.decode_delta(reader)?;
            Ok(input)
        }
        None => I::decode(reader),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::input::Aim;

    proptest! {
        #[test]
        fn a_table_reads_back_whether_it_is_full_or_not(
            ticks in 1_usize..5,
            slots in prop::collection::vec(prop::option::weighted(0.9, prop::option::of(-3.0_f32..3.0)), 4..24),
        ) {
            let seats = slots.len() / ticks;
            let filled = slots.iter().take(seats * ticks).enumerate().filter_map(|(slot, yaw)| {
                Some((slot / ticks, slot % ticks, (*yaw)?.map(|yaw| Aim::new(yaw, 0.1))))
            });
            let inputs: Vec<_> = filled.clone().map(|(seat, tick, input)| Relayed { seat, tick, input }).collect();
            let (mut writer, mut read) = (BitWriter::new(), Vec::new());
            write_table(ticks, seats, inputs.iter(), &mut writer);
            let mut reader = BitReader::new(writer.finish());

            read_table(ticks, seats, &mut reader, |it| read.push((it.seat, it.tick, it.input))).unwrap();
            prop_assert!(reader.finish().is_ok() && filled.eq(read));
        }
    }
}
