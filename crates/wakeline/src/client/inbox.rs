//! Puts segments back in order, and joins them into frames.

use std::{collections::VecDeque, mem, time::Duration};

use crate::{
    protocol::{
        WINDOW_BYTES, WINDOW_SEGMENTS,
        packet::{Ack, Segment, SegmentNumber},
    },
    wire::DecodeError,
};

/// A link counts as lossy for this long after a datagram goes missing.
const LOSS_MEMORY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Inbox {
    /// The number of the first segment that is missing, which is where `waiting` starts.
    next: u64,
    waiting: VecDeque<Option<Segment<Vec<u8>>>>,
    frame: Vec<u8>,
    held_bytes: usize,
    lossy_until: Duration,
}

impl Inbox {
    pub(super) fn next(&self) -> u64 {
        self.next
    }

    pub(super) fn has_gap(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn is_lossy(&self, now: Duration) -> bool {
        now < self.lossy_until
    }

    /// Takes the segments of one datagram.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        segments: Vec<Segment<Vec<u8>>>,
    ) -> Result<(), DecodeError> {
        if segments.first().is_some_and(|lead| lead.number > self.next + self.waiting.len() as u64)
        {
            self.lossy_until = now + LOSS_MEMORY;
        }
        for segment in segments {
            let index = segment
                .number
                .checked_sub(self.next)
                .filter(|&index| index < WINDOW_SEGMENTS as u64);
            let Some(index) = index.map(|index| index as usize) else { continue };
            if index >= self.waiting.len() {
                self.waiting.resize_with(index + 1, || None);
            }
            if self.waiting[index].is_none() {
                self.held_bytes += segment.bytes.len();
                self.waiting[index] = Some(segment);
            }
        }
        // A whole window may wait behind the acknowledged part of a frame that is as large.
        if self.held_bytes > 2 * WINDOW_BYTES { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    /// Skips to where the server goes on, unless that is old news.
    pub(super) fn restart(&mut self, next: SegmentNumber) {
        let next = next.near(self.next);
        if next > self.next {
            *self = Self { next, lossy_until: self.lossy_until, ..Self::default() };
        }
    }

    pub(super) fn take_frame(&mut self) -> Option<Vec<u8>> {
        while let Some(segment) = self.waiting.pop_front_if(|slot| slot.is_some()).flatten() {
            self.next += 1;
            if self.frame.is_empty() {
                self.frame = segment.bytes;
            } else {
                self.frame.extend(segment.bytes);
            }
            if segment.ends_frame {
                self.held_bytes -= self.frame.len();
                return Some(mem::take(&mut self.frame));
            }
        }
        None
    }

    pub(super) fn ack(&self, now: Duration) -> Ack {
        let later = self.waiting.iter().skip(1).take(32).enumerate();
        let later = later.fold(0, |bits, (bit, slot)| bits | u32::from(slot.is_some()) << bit);
        Ack {
            next: SegmentNumber::of(self.next),
            later: self.has_gap().then_some(later),
            lossy: self.is_lossy(now),
        }
    }
}
