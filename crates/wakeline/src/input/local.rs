//! Keeps the inputs of one client's local seats together. They go up as one stream of changes, so they share its
//! packets, its repeats and its numbering of presses.

use std::iter;

use super::{Input, has_press};
use crate::{
    limits::MAX_LOCAL_SEATS,
    wire::{BitReader, BitWriter, DecodeError},
};

#[derive(Clone, Default)]
pub(crate) struct LocalInputs<I> {
    pub(crate) first: I,
    /// While there are none, they all hold the default.
    others: Option<Box<[I; MAX_LOCAL_SEATS - 1]>>,
}

impl<I: Input> LocalInputs<I> {
    #[inline]
    pub(crate) fn seat(&self, seat: usize) -> I {
        match (seat.checked_sub(1), &self.others) {
            (None, _) => self.first.clone(),
            (Some(other), Some(others)) => others[other].clone(),
            (Some(_), None) => I::default(),
        }
    }

    #[inline]
    pub(crate) fn seat_mut(&mut self, seat: usize) -> &mut I {
        match seat.checked_sub(1) {
            None => &mut self.first,
            Some(other) => &mut self.others.get_or_insert_default()[other],
        }
    }

    #[inline]
    pub(crate) fn each_mut(&mut self, mut change: impl FnMut(&mut I)) {
        change(&mut self.first);
        if let Some(others) = &mut self.others {
            others.iter_mut().for_each(change);
        }
    }

    #[inline]
    pub(crate) fn end_tick(&mut self) {
        self.each_mut(I::end_tick);
    }

    #[inline]
    pub(crate) fn absorb(&mut self, earlier: &Self) {
        self.first.absorb(&earlier.first);
        if let Some(earlier) = &earlier.others {
            for (input, earlier) in
                iter::zip(&mut **self.others.get_or_insert_default(), &**earlier)
            {
                input.absorb(earlier);
            }
        }
    }

    #[inline]
    pub(crate) fn same(&self, other: &Self) -> bool {
        self.first.same(&other.first)
            && (self.others.is_none() && other.others.is_none()
                || (1..MAX_LOCAL_SEATS).all(|seat| self.seat(seat).same(&other.seat(seat))))
    }

    #[inline]
    pub(crate) fn has_press(&self) -> bool {
        has_press(&self.first)
            || self.others.as_ref().is_some_and(|others| others.iter().any(has_press))
    }

    /// Writes the first so many `seats`, for a reader that has `base`. A later seat that is as it was takes one bit.
    pub(crate) fn write(&self, base: Option<&Self>, seats: usize, writer: &mut BitWriter) {
        match base {
            Some(base) => self.first.encode_delta(&base.first, writer),
            None => self.first.encode(writer),
        }
        for seat in 1..seats {
            let (input, before) = (self.seat(seat), base.map(|base| base.seat(seat)));
            let has_changed = !input.same(&before.clone().unwrap_or_default());
            writer.write_bool(has_changed);
            match before {
                _ if !has_changed => {}
                Some(before) => input.encode_delta(&before, writer),
                None => input.encode(writer),
            }
        }
    }

    #[inline]
    pub(crate) fn read(
        base: Option<&Self>,
        seats: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, DecodeError> {
        let mut inputs = base.cloned().unwrap_or_default();
        for seat in 0..seats {
            if seat > 0 && !reader.read_bool()? {
                continue;
            }
            match base {
                Some(_) => inputs.seat_mut(seat).decode_delta(reader)?,
                None => *inputs.seat_mut(seat) = I::decode(reader)?,
            }
        }
        Ok(inputs)
    }
}
