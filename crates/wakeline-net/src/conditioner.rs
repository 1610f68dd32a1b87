//! Adds latency, jitter and loss to one direction of a real connection, to show how a game bears them.

use std::collections::VecDeque;

use bytes::Bytes;
use wakeline::{Random, sim::Link};
use web_time::Instant;

/// How many datagrams can be delayed at once. Any more are lost.
const MAX_WAITING: usize = 1024;

pub(crate) struct LinkConditioner {
    /// The delayed datagrams, in order of when each is due.
    waiting: VecDeque<(Instant, Bytes)>,
    random: Random,
}

impl LinkConditioner {
    pub(crate) fn new(seed: u64) -> Self {
        Self { waiting: VecDeque::new(), random: Random::new(seed) }
    }

    pub(crate) fn push(&mut self, link: Link, at: Instant, datagram: Bytes) {
        if let Some(trip) = link.trip(&mut self.random)
            && let Some(due) = at.checked_add(trip)
            && self.waiting.len() < MAX_WAITING
        {
            let place = self.waiting.partition_point(|(earlier, _)| *earlier <= due);
            self.waiting.insert(place, (due, datagram));
        }
    }

    pub(crate) fn pop_due(&mut self) -> Option<(Instant, Bytes)> {
        self.waiting.pop_front_if(|(due, _)| *due <= Instant::now())
    }
}
