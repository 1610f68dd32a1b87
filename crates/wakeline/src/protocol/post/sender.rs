//! Cuts the stream of reliable messages into parcels, and repeats each until it has arrived.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Content, Low, PARCEL_BYTES, Receipt, WINDOW, pace::Pace};

/// How much can wait. Each message counts for its bookkeeping too.
const MAX_WAITING_BYTES: usize = 8 << 20;
const BOOKKEEPING_BYTES: usize = 64;

struct Parcel {
    bytes: Vec<u8>,
    sent: Duration,
    is_repeated: bool,
    has_arrived: bool,
}

pub(super) struct Sender {
    waiting: VecDeque<Arc<[u8]>>,
    /// How much of the first that waits is in parcels already.
    packed: usize,
    waiting_bytes: usize,
    /// The number of the first in `parcels`.
    first: u64,
    parcels: VecDeque<Parcel>,
    pace: Pace,
}

impl Sender {
    pub(super) fn new(bytes_per_second: usize) -> Self {
        Self {
            waiting: VecDeque::new(),
            packed: 0,
            waiting_bytes: 0,
            first: 0,
            parcels: VecDeque::new(),
            pace: Pace::new(bytes_per_second),
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.parcels.is_empty()
    }

    pub(super) fn push(&mut self, sealed: Arc<[u8]>) -> bool {
        let total = self.waiting_bytes + sealed.len() + BOOKKEEPING_BYTES;
        if total <= MAX_WAITING_BYTES {
            self.waiting_bytes = total;
            self.waiting.push_back(sealed);
        }
        total <= MAX_WAITING_BYTES
    }

    pub(super) fn acknowledge(&mut self, now: Duration, Receipt { next, arrived }: Receipt) {
        let read = next.near(self.first).checked_sub(self.first).map(|count| count as usize);
        // Anything else is an old receipt, or names parcels that were never sent.
        let Some(read) = read.filter(|&count| count <= self.parcels.len()) else { return };
        self.pace.hear(now);
        for (index, parcel) in self.parcels.iter_mut().enumerate().filter(|(_, it)| !it.has_arrived)
        {
            parcel.has_arrived = index < read || arrived >> (index - read) & 1 == 1;
            if parcel.has_arrived && !parcel.is_repeated {
                let backlog = if self.waiting.is_empty() { 0 } else { parcel.bytes.len() };
                self.pace.measure(now, parcel.sent, backlog);
            }
        }
        self.parcels.drain(..read);
        self.first += read as u64;
    }

    /// The next that is due, if the pace allows one.
    pub(super) fn parcel(&mut self, now: Duration) -> Option<Content> {
        self.pace.allows(now).then_some(())?;
        // The first goes again even if it has arrived, because the receipt that frees it may be lost.
        let is_overdue = |(index, parcel): (usize, &Parcel)| {
            (index == 0 || !parcel.has_arrived) && self.pace.is_overdue(now, parcel.sent)
        };
        let index = match self.parcels.iter().enumerate().position(is_overdue) {
            Some(index) => {
                self.pace.note_loss(now, self.parcels[index].sent);
                self.parcels[index].is_repeated = true;
                index
            }
            None if self.parcels.len() < WINDOW && !self.waiting.is_empty() => {
                let bytes = self.pack();
                self.parcels.push_back(Parcel {
                    bytes,
                    sent: now,
                    is_repeated: false,
                    has_arrived: false,
                });
                self.parcels.len() - 1
            }
            None => return None,
        };
        let parcel = &mut self.parcels[index];
        parcel.sent = now;
        self.pace.spend(parcel.bytes.len());
        Some(Content::Parcel(Low::of(self.first + index as u64), parcel.bytes.clone()))
    }

    fn pack(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some(message) = self.waiting.front().filter(|_| bytes.len() < PARCEL_BYTES) {
            let end = message.len().min(self.packed + PARCEL_BYTES - bytes.len());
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
