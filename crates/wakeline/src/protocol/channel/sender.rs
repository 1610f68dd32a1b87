//! Cuts the stream of reliable messages into fragments, and repeats each until it has arrived.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{
    Ack, Content, FRAGMENT_BYTES, Low, MAX_PARTING_FRAGMENTS, PARTING_BYTES, WINDOW, timer::Timer,
};
use crate::protocol::pacer::Space;

/// How much can wait. Each message counts for its bookkeeping too.
const MAX_WAITING_BYTES: usize = 8 << 20;
const BOOKKEEPING_BYTES: usize = 64;

struct Fragment {
    bytes: Vec<u8>,
    /// How many messages end in it.
    messages: usize,
    first_sent: Duration,
    sent: Duration,
    repeats: u32,
    has_arrived: bool,
}

pub(super) struct Sender {
    waiting: VecDeque<Arc<[u8]>>,
    /// How much of the first waiting message is in fragments already.
    packed: usize,
    waiting_bytes: usize,
    /// The number of the first in `fragments`.
    first: u64,
    fragments: VecDeque<Fragment>,
    timer: Timer,
}

impl Sender {
    pub(super) fn new() -> Self {
        Self {
            waiting: VecDeque::new(),
            packed: 0,
            waiting_bytes: 0,
            first: 0,
            fragments: VecDeque::new(),
            timer: Timer::new(),
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.fragments.is_empty()
    }

    pub(super) fn push(&mut self, encoded: Arc<[u8]>) -> bool {
        let total = self.waiting_bytes + encoded.len() + BOOKKEEPING_BYTES;
        if total <= MAX_WAITING_BYTES {
            self.waiting_bytes = total;
            self.waiting.push_back(encoded);
        }
        total <= MAX_WAITING_BYTES
    }

    pub(super) fn acknowledge(&mut self, now: Duration, Ack { next, arrived }: Ack) {
        let read = next.near(self.first).checked_sub(self.first).map(|count| count as usize);
        // Anything else is an old ack, or names fragments that were never sent.
        let Some(read) = read.filter(|&count| count <= self.fragments.len()) else { return };
        self.timer.hear(now);
        for (index, fragment) in
            self.fragments.iter_mut().enumerate().filter(|(_, it)| !it.has_arrived)
        {
            fragment.has_arrived = index < read || arrived >> (index - read) & 1 == 1;
            if fragment.has_arrived {
                self.timer.measure(now, fragment.first_sent, fragment.sent);
            }
        }
        self.fragments.drain(..read);
        self.first += read as u64;
    }

    /// About how many bytes have yet to go for the first time.
    pub(super) fn unsent_bytes(&self) -> usize {
        self.waiting_bytes - self.waiting.len() * BOOKKEEPING_BYTES - self.packed
    }

    pub(super) fn has_due(&self, now: Duration) -> bool {
        self.can_pack() || self.overdue(now).is_some()
    }

    fn can_pack(&self) -> bool {
        self.fragments.len() < WINDOW && !self.waiting.is_empty()
    }

    fn overdue(&self, now: Duration) -> Option<usize> {
        // The first goes again even if it has arrived, because the ack that frees it may be lost.
        self.fragments.iter().enumerate().position(|(index, fragment)| {
            (index == 0 || !fragment.has_arrived)
                && self.timer.is_overdue(now, fragment.sent, fragment.repeats)
        })
    }

    /// The next fragment that is due, if it fits.
    pub(super) fn fragment(&mut self, now: Duration, space: Space) -> Option<Content> {
        let index = match self.overdue(now) {
            Some(index) if self.fragments[index].bytes.len() <= space.whole => {
                self.timer.note_loss(now, self.fragments[index].sent);
                self.fragments[index].repeats += 1;
                index
            }
            None if self.can_pack() && space.new > 0 => {
                self.pack(space.new.min(FRAGMENT_BYTES), now);
                self.fragments.len() - 1
            }
            _ => return None,
        };
        let fragment = &mut self.fragments[index];
        fragment.sent = now;
        Some(Content::Fragment(Low::of(self.first + index as u64), fragment.bytes.clone()))
    }

    /// The fragments that have not arrived and the start of what waits, as far as they fit a goodbye.
    pub(super) fn part(&mut self) -> Vec<(Low<12>, Vec<u8>)> {
        let (mut parting, mut room) = (Vec::new(), PARTING_BYTES);
        for index in 0..WINDOW {
            if index == self.fragments.len() && !self.waiting.is_empty() && room > 0 {
                self.pack(room, Duration::ZERO);
            }
            let Some(fragment) = self.fragments.get(index) else { break };
            if !fragment.has_arrived && fragment.bytes.len() <= room {
                room -= fragment.bytes.len();
                parting.push((Low::of(self.first + index as u64), fragment.bytes.clone()));
            }
        }
        // The oldest are the likeliest to have arrived by now.
        parting.split_off(parting.len().saturating_sub(MAX_PARTING_FRAGMENTS))
    }

    pub(super) fn unacknowledged(&self) -> usize {
        self.waiting.len() + self.fragments.iter().map(|fragment| fragment.messages).sum::<usize>()
    }

    /// Adds a fragment of up to `limit` bytes.
    fn pack(&mut self, limit: usize, now: Duration) {
        let (mut bytes, mut messages) = (Vec::new(), 0);
        while let Some(message) = self.waiting.front().filter(|_| bytes.len() < limit) {
            let end = message.len().min(self.packed + limit - bytes.len());
            bytes.extend(&message[self.packed..end]);
            self.packed = end;
            if end == message.len() {
                self.waiting_bytes -= end + BOOKKEEPING_BYTES;
                self.packed = 0;
                self.waiting.pop_front();
                messages += 1;
            }
        }
        self.fragments.push_back(Fragment {
            bytes,
            messages,
            first_sent: now,
            sent: now,
            repeats: 0,
            has_arrived: false,
        });
    }
}
