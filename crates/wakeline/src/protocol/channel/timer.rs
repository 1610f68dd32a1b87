//! Says when a fragment that has not been acknowledged should go again. Each repeat waits longer than the last, so a
//! link that is full is not filled further.

use std::time::Duration;

const LONGEST_GUESS: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Timer {
    round_trip: Duration,
    last_heard: Duration,
    last_doubled: Duration,
}

impl Timer {
    pub(super) fn new() -> Self {
        Self {
            round_trip: Duration::from_millis(300),
            last_heard: Duration::ZERO,
            last_doubled: Duration::ZERO,
        }
    }

    /// Random loss often takes a fragment twice, so the wait grows only after that.
    pub(super) fn is_overdue(&self, now: Duration, sent: Duration, repeats: u32) -> bool {
        let first = self.round_trip * 3 / 2 + Duration::from_millis(50);
        let longer = first * (1 << repeats.saturating_sub(2).min(4));
        now.saturating_sub(sent) > longer.min(LONGEST_WAIT).max(first)
    }

    pub(super) fn hear(&mut self, now: Duration) {
        self.last_heard = now;
    }

    /// A fragment has arrived. If that is too soon after its last repeat, it was the first sending that arrived.
    pub(super) fn measure(&mut self, now: Duration, first_sent: Duration, sent: Duration) {
        if first_sent == sent || now.saturating_sub(sent) < self.round_trip / 2 {
            let trip = now.saturating_sub(first_sent).min(2 * LONGEST_WAIT);
            self.round_trip = (self.round_trip * 3 + trip) / 4;
        }
    }

    /// A fragment is overdue. With no ack at all since it went, the link is dead or longer than thought.
    pub(super) fn note_loss(&mut self, now: Duration, sent: Duration) {
        if self.last_heard <= sent && self.last_doubled <= sent {
            self.round_trip = self.round_trip.max((self.round_trip * 2).min(LONGEST_GUESS));
            self.last_doubled = now;
        }
    }
}
