//! Adds latency, jitter, loss and a bottleneck to one direction of a real connection, to show how a game bears them.

use std::collections::VecDeque;

use bytes::Bytes;
use wakeline::{
    Random,
    sim::{Lane, Link},
};
use web_time::Instant;

/// How many datagrams can be delayed at once. Any more are lost.
const MAX_WAITING: usize = 4096;

pub(crate) struct LinkConditioner {
    /// The delayed datagrams, in order of when each is due.
    waiting: VecDeque<(Instant, Bytes)>,
    random: Random,
    lane: Lane,
    /// What the lane's times count from.
    start: Instant,
}

impl LinkConditioner {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            waiting: VecDeque::new(),
            random: Random::new(seed),
            lane: Lane::default(),
            start: Instant::now(),
        }
    }

    pub(crate) fn push(&mut self, link: Link, at: Instant, datagram: Bytes) {
        self.lane.send(
            at.saturating_duration_since(self.start),
            link,
            datagram.len(),
            &mut self.random,
            |arrives| {
                if let Some(due) = self.start.checked_add(arrives)
                    && self.waiting.len() < MAX_WAITING
                {
                    let place = self.waiting.partition_point(|(earlier, _)| *earlier <= due);
                    self.waiting.insert(place, (due, datagram.clone()));
                }
            },
        );
    }

    pub(crate) fn pop_due(&mut self) -> Option<(Instant, Bytes)> {
        self.waiting.pop_front_if(|(due, _)| *due <= Instant::now())
    }
}
