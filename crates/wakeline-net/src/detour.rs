//! Makes one direction of a real connection worse on purpose, to see how a game bears it.

use std::collections::VecDeque;

use bytes::Bytes;
use wakeline::{Random, sim::Link};
use web_time::Instant;

/// Any more are lost.
const MAX_WAITING: usize = 1024;

pub(crate) struct Detour {
    /// By when each is due.
    waiting: VecDeque<(Instant, Bytes)>,
    random: Random,
}

impl Detour {
    pub(crate) fn new(seed: u64) -> Self {
        Self { waiting: VecDeque::new(), random: Random::new(seed) }
    }

    pub(crate) fn enter(&mut self, link: Link, at: Instant, datagram: Bytes) {
        let trip = link.trip(&mut self.random).filter(|_| self.waiting.len() < MAX_WAITING);
        if let Some(due) = trip.and_then(|trip| at.checked_add(trip)) {
            let place = self.waiting.partition_point(|(earlier, _)| *earlier <= due);
            self.waiting.insert(place, (due, datagram));
        }
    }

    pub(crate) fn leave(&mut self) -> Option<(Instant, Bytes)> {
        self.waiting.pop_front_if(|(due, _)| *due <= Instant::now())
    }
}
