//! Cuts the stream of reliable messages into fragments, and repeats each until it has arrived.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Ack, Content, FRAGMENT_BYTES, Low, WINDOW, pacer::Pacer};

/// How much can wait. Each message counts for its bookkeeping too.
const MAX_WAITING_BYTES: usize = 8 << 20;
const BOOKKEEPING_BYTES: usize = 64;

struct Fragment {
    bytes: Vec<u8>,
    sent: Duration,
    is_repeated: bool,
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
    pacer: Pacer,
}

impl Sender {
    pub(super) fn new(bytes_per_second: usize) -> Self {
        Self {
            waiting: VecDeque::new(),
            packed: 0,
            waiting_bytes: 0,
            first: 0,
            fragments: VecDeque::new(),
            pacer: Pacer::new(bytes_per_second),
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
        self.pacer.hear(now);
        for (index, fragment) in
            self.fragments.iter_mut().enumerate().filter(|(_, it)| !it.has_arrived)
        {
            fragment.has_arrived = index < read || arrived >> (index - read) & 1 == 1;
            if fragment.has_arrived && !fragment.is_repeated {
                let backlog = if self.waiting.is_empty() { 0 } else { fragment.bytes.len() };
                self.pacer.measure(now, fragment.sent, backlog);
            }
        }
        self.fragments.drain(..read);
        self.first += read as u64;
    }

    /// The next fragment that is due, if the pacer allows one.
    pub(super) fn fragment(&mut self, now: Duration) -> Option<Content> {
        if !self.pacer.allows(now) {
            return None;
        }
        // The first goes again even if it has arrived, because the ack that frees it may be lost.
        let is_overdue = |(index, fragment): (usize, &Fragment)| {
            (index == 0 || !fragment.has_arrived) && self.pacer.is_overdue(now, fragment.sent)
        };
        let index = match self.fragments.iter().enumerate().position(is_overdue) {
            Some(index) => {
                self.pacer.note_loss(now, self.fragments[index].sent);
                self.fragments[index].is_repeated = true;
                index
            }
            None if self.fragments.len() < WINDOW && !self.waiting.is_empty() => {
                let bytes = self.pack();
                self.fragments.push_back(Fragment {
                    bytes,
                    sent: now,
                    is_repeated: false,
                    has_arrived: false,
                });
                self.fragments.len() - 1
            }
            None => return None,
        };
        let fragment = &mut self.fragments[index];
        fragment.sent = now;
        self.pacer.spend(fragment.bytes.len());
        Some(Content::Fragment(Low::of(self.first + index as u64), fragment.bytes.clone()))
    }

    fn pack(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some(message) = self.waiting.front().filter(|_| bytes.len() < FRAGMENT_BYTES) {
            let end = message.len().min(self.packed + FRAGMENT_BYTES - bytes.len());
            bytes.extend(&message[self.packed..end]);
            self.packed = end;
            if end == message.len() {
                self.waiting_bytes -= end + BOOKKEEPING_BYTES;
                self.packed = 0;
                self.waiting.pop_front();
            }
        }
        bytes
    }
}
