//! The client's end of the stream: it puts segments back in order, rebuilds lost ones from parity, and joins them into frames.

use std::{collections::VecDeque, mem, time::Duration};

use super::{
    WINDOW_BYTES, WINDOW_SEGMENTS,
    segments::{MAX_TRIMMED_BYTES, Segment, Segments, xor},
};
use crate::{
    limits::push_bounded,
    protocol::{
        loss::{Loss, LossMeter},
        packet::play::{Ack, SegmentNumber},
    },
    wire::DecodeError,
};

/// How many parities are kept, and how many segments that have been read.
const MAX_KEPT: usize = 4;

#[derive(Default)]
pub(crate) struct FrameReceiver {
    /// The number of the first segment that is missing, which is where `waiting` starts.
    next: u64,
    waiting: VecDeque<Option<Segment<Vec<u8>>>>,
    /// The last few before `next`, for the parities.
    read: VecDeque<Vec<u8>>,
    /// Each with the number of the later of its two segments.
    parities: VecDeque<(u64, Vec<u8>)>,
    frame: Vec<u8>,
    buffered_bytes: usize,
    meter: LossMeter,
}

impl FrameReceiver {
    pub(crate) fn next(&self) -> u64 {
        self.next
    }

    pub(crate) fn has_gap(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(crate) fn loss(&self, now: Duration) -> Loss {
        self.meter.loss(now)
    }

    /// Takes the segments of one datagram.
    pub(crate) fn receive(&mut self, now: Duration, segments: Segments) -> Result<(), DecodeError> {
        let Segments { lead, quiet, earlier, parity, others } = segments;
        let quiet = lead.number.saturating_sub(quiet as u64)..lead.number;
        let first_new = quiet.start.saturating_sub(earlier as u64);
        if let Some(missed) = first_new.checked_sub(self.next + self.waiting.len() as u64) {
            self.meter.count(now, 1, missed);
        }
        if let Some(parity) = parity.filter(|_| lead.number >= 2) {
            push_bounded(&mut self.parities, MAX_KEPT, (lead.number - 1, parity));
        }
        let empty = quiet.map(|number| Segment { number, ends_frame: true, bytes: Vec::new() });
        for segment in empty.chain(others).chain([lead]) {
            self.store(segment);
        }
        while let Some(segment) = self.recover() {
            self.store(segment);
        }
        // A whole window may wait behind the acknowledged part of a frame that is as large.
        if self.buffered_bytes > 2 * WINDOW_BYTES { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    fn store(&mut self, segment: Segment<Vec<u8>>) {
        let index =
            segment.number.checked_sub(self.next).filter(|&index| index < WINDOW_SEGMENTS as u64);
        let Some(index) = index.map(|index| index as usize) else { return };
        if index >= self.waiting.len() {
            self.waiting.resize_with(index + 1, || None);
        }
        if self.waiting[index].is_none() {
            self.buffered_bytes += segment.bytes.len();
            self.waiting[index] = Some(segment);
        }
    }

    /// A missing segment that follows from a parity and the other of its two.
    fn recover(&mut self) -> Option<Segment<Vec<u8>>> {
        let known = |number: u64| match number.checked_sub(self.next) {
            Some(ahead) => self.waiting.get(ahead as usize)?.as_ref().map(|segment| &segment.bytes),
            None => self.read.iter().rev().nth((self.next - number - 1) as usize),
        };
        let (index, segment) =
            self.parities.iter().enumerate().find_map(|(index, (later, parity))| {
                let (number, other) = match (known(later - 1), known(*later)) {
                    (Some(other), None) => (*later, other),
                    (None, Some(other)) => (later - 1, other),
                    _ => return None,
                };
                Some((
                    index,
                    Segment { number, ends_frame: true, bytes: xor(parity, other).collect() },
                ))
            })?;
        self.parities.remove(index);
        Some(segment)
    }

    /// Skips to where the server goes on, unless that is old news.
    pub(crate) fn restart(&mut self, next: SegmentNumber) {
        let next = next.near(self.next);
        if next > self.next {
            *self = Self { next, meter: self.meter, ..Self::default() };
        }
    }

    /// The next whole frame, with the zeros that it may have lost.
    pub(crate) fn take_frame(&mut self) -> Option<Vec<u8>> {
        while let Some(segment) = self.waiting.pop_front_if(|slot| slot.is_some()).flatten() {
            self.next += 1;
            self.frame.extend(&segment.bytes);
            push_bounded(&mut self.read, MAX_KEPT, segment.bytes);
            if segment.ends_frame {
                self.buffered_bytes -= self.frame.len();
                self.frame.resize(self.frame.len() + MAX_TRIMMED_BYTES, 0);
                return Some(mem::take(&mut self.frame));
            }
        }
        None
    }

    pub(crate) fn ack(&self, now: Duration) -> Ack {
        let later = self.waiting.iter().skip(1).take(32).enumerate();
        let later = later.fold(0, |bits, (bit, slot)| bits | u32::from(slot.is_some()) << bit);
        Ack {
            next: SegmentNumber::of(self.next),
            later: self.has_gap().then_some(later),
            loss: self.loss(now),
        }
    }
}
