//! Follows the reliable messages that go one way on one connection.

use std::{collections::VecDeque, time::Duration};

use xxhash_rust::xxh3::xxh3_64;

/// A message is overdue after this long, and a second more for so many bytes that wait.
const PATIENCE: Duration = Duration::from_secs(5);
const SLOWEST_BYTES_PER_SECOND: usize = 4000;

struct Sent {
    at: Duration,
    hash: u64,
    bytes: usize,
    /// Whether its sender has been told that it may not arrive.
    is_excused: bool,
}

#[derive(Default)]
pub(super) struct MessageCheck(VecDeque<Sent>);

impl MessageCheck {
    pub(super) fn send(&mut self, at: Duration, bytes: &[u8]) {
        self.0.push_back(Sent { at, hash: xxh3_64(bytes), bytes: bytes.len(), is_excused: false });
    }

    /// Says whether it was the next.
    pub(super) fn receive(&mut self, bytes: &[u8]) -> bool {
        let hash = xxh3_64(bytes);
        while self.0.pop_front_if(|sent| sent.is_excused && sent.hash != hash).is_some() {}
        self.0.pop_front().is_some_and(|sent| sent.hash == hash)
    }

    pub(super) fn excuse(&mut self, last: usize) {
        for sent in self.0.iter_mut().rev().take(last) {
            sent.is_excused = true;
        }
    }

    pub(super) fn is_on_time(&self, now: Duration) -> bool {
        // A server handles 120 a second, so a short message counts for more than its bytes.
        let bytes: usize = self.0.iter().map(|sent| sent.bytes + 40).sum();
        let patience = PATIENCE + Duration::from_secs((bytes / SLOWEST_BYTES_PER_SECOND) as u64);
        self.0.iter().all(|sent| sent.is_excused || now < sent.at + patience)
    }
}
