//! A **span**: the changes of one seat's input in up to three ticks, written axis by axis. One symbol then covers the
//! ticks in which an axis moves, and each move of a number chooses the code for its next.

use super::{
    change::{Change, Differences},
    codebook::{
        AxisCodes, CodeId, Codebook, NUMBER_CONTEXTS, SEQUELS, SPAN_TICKS, SymbolWriter, class_of,
        class_range,
    },
};
use crate::{
    input::axes::{Axis, Sort},
    wire::{BitReader, DecodeError},
};

const ALL_TICKS: usize = (1 << SPAN_TICKS) - 1;
/// The set of ticks that stands for those of the span's axis before.
const SAME_TICKS: usize = 0;

/// Each tick's change, if it has one. At least one has.
pub(super) fn write_span(changes: [Option<&Change>; SPAN_TICKS], writer: &mut SymbolWriter<'_>) {
    let mut unwritten = changes.map(|change| change.map_or(&[][..], |it| &it.differences));
    let lowest = |all: &[&[(usize, u64)]]| all.iter().filter_map(|it| Some(it.first()?.0)).min();
    let mut index = lowest(&unwritten).expect("a span has a change");
    writer.write(CodeId::FIRST_AXIS, index);
    let mut last_ticks = None;
    loop {
        let (mut ticks, mut values) = (0, [None; SPAN_TICKS]);
        for (tick, differences) in unwritten.iter_mut().enumerate() {
            if let [(at, value), rest @ ..] = *differences
                && *at == index
            {
                ticks |= 1 << tick;
                values[tick] = Some(*value);
                *differences = rest;
            }
        }
        let ((axis, codes), next) = (writer.book.axis(index), lowest(&unwritten));
        let sequel = next.map_or(0, |next| (next - index).min(SEQUELS - 1));
        let named = if last_ticks == Some(ticks) { SAME_TICKS } else { ticks };
        writer.write(codes.ticks(last_ticks.is_none()), sequel << SPAN_TICKS | named);
        let mut context = first_context(ticks);
        for value in values.into_iter().flatten() {
            write_value(axis, codes, context, value, writer);
            context = context_after(value);
        }
        let Some(next) = next else { return };
        if sequel == SEQUELS - 1 {
            writer.write(codes.skip(), next - index - sequel);
        }
        index = next;
        last_ticks = Some(ticks);
    }
}

/// Gives each tick's differences, which are none if it has no change.
pub(super) fn read_span(
    book: &Codebook,
    reader: &mut BitReader<'_>,
) -> Result<[Differences; SPAN_TICKS], DecodeError> {
    let mut span: [Differences; SPAN_TICKS] = Default::default();
    let (mut index, mut last_ticks) = (book.code(CodeId::FIRST_AXIS).read(reader)?, None);
    if !book.has_axes() {
        return Err(DecodeError::Invalid);
    }
    loop {
        let (axis, codes) = book.axis(index);
        let symbol = book.code(codes.ticks(last_ticks.is_none())).read(reader)?;
        let ticks = match symbol & ALL_TICKS {
            SAME_TICKS => last_ticks.ok_or(DecodeError::Invalid)?,
            ticks => ticks,
        };
        let mut context = first_context(ticks);
        for tick in (0..SPAN_TICKS).filter(|tick| ticks >> tick & 1 == 1) {
            let value = read_value(axis, codes, context, book, reader)?;
            span[tick].push((index, value));
            context = context_after(value);
        }
        // An axis has only the sequels and skips that stay among the axes.
        index += match symbol >> SPAN_TICKS {
            0 => return Ok(span),
            1 => 1,
            sequel => sequel + book.code(codes.skip()).read(reader)?,
        };
        last_ticks = Some(ticks);
    }
}

/// A number that moves in every tick is moving fast.
#[inline]
fn first_context(ticks: usize) -> usize {
    usize::from(ticks == ALL_TICKS)
}

#[inline]
fn context_after(value: u64) -> usize {
    (2 + class_of(value).div_ceil(2)).min(NUMBER_CONTEXTS - 1)
}

#[inline]
fn write_value(
    axis: Axis,
    codes: AxisCodes,
    context: usize,
    value: u64,
    writer: &mut SymbolWriter<'_>,
) {
    match axis.sort {
        Sort::Level => writer.write(codes.value(0), value as usize),
        Sort::Number => {
            let class = class_of(value);
            writer.write(codes.value(context), class);
            writer.bits.write_bits(value, class_range(class).1);
        }
        Sort::Switches | Sort::Presses if value.is_power_of_two() => {
            writer.write(codes.value(0), value.trailing_zeros() as usize);
        }
        Sort::Switches | Sort::Presses => {
            writer.write(codes.value(0), axis.bits as usize);
            writer.bits.write_bits(value, axis.bits);
        }
    }
}

#[inline]
fn read_value(
    axis: Axis,
    codes: AxisCodes,
    context: usize,
    book: &Codebook,
    reader: &mut BitReader<'_>,
) -> Result<u64, DecodeError> {
    let context = if axis.sort == Sort::Number { context } else { 0 };
    let symbol = book.code(codes.value(context)).read(reader)?;
    Ok(match axis.sort {
        Sort::Level => symbol as u64,
        Sort::Number => {
            let (lowest, bits) = class_range(symbol);
            lowest | reader.read_bits(bits)?
        }
        Sort::Switches | Sort::Presses if symbol < axis.bits as usize => 1 << symbol,
        Sort::Switches | Sort::Presses => reader.read_bits(axis.bits)?,
    })
}
