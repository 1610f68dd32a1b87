//! Limits how fast fragments go. It slows when the round trip grows, and not when a fragment is lost, because it
//! is a queue in the link that makes frames late, and radio links lose datagrams at any speed.

use std::time::Duration;

const FIRST_RATE: f32 = 16_000.0;
const LEAST_RATE: f32 = 1000.0;
/// The link is queueing once even the quickest of the last few trips is this much over the best, beyond its jitter.
const QUEUE_DELAY: Duration = Duration::from_millis(30);
const LONGEST_GUESS: Duration = Duration::from_secs(1);
/// After a pause, this many seconds' bytes may go at once.
const BURST_SECONDS: f32 = 0.05;

pub(super) struct Pacer {
    /// Bytes a second.
    rate: f32,
    top_rate: f32,
    credit: f32,
    credited: Duration,
    round_trip: Duration,
    best_trip: Duration,
    last_trips: [Duration; 4],
    /// How much one trip differs from the next, on average.
    jitter: Duration,
    last_heard: Duration,
    /// Fragments from before this say nothing of the present rate.
    last_slowed: Duration,
}

impl Pacer {
    pub(super) fn new(top_rate: usize) -> Self {
        Self {
            rate: FIRST_RATE.min(top_rate as f32),
            top_rate: top_rate as f32,
            credit: 0.0,
            credited: Duration::ZERO,
            round_trip: Duration::from_millis(300),
            best_trip: Duration::MAX,
            last_trips: [Duration::ZERO; 4],
            jitter: Duration::from_millis(10),
            last_heard: Duration::ZERO,
            last_slowed: Duration::ZERO,
        }
    }

    pub(super) fn allows(&mut self, now: Duration) -> bool {
        let earned = now.saturating_sub(self.credited).as_secs_f32() * self.rate;
        self.credit = (self.credit + earned).min(self.rate * BURST_SECONDS);
        self.credited = now;
        self.credit >= 0.0
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        self.credit -= bytes as f32;
    }

    pub(super) fn is_overdue(&self, now: Duration, sent: Duration) -> bool {
        now.saturating_sub(sent) > self.round_trip * 3 / 2 + Duration::from_millis(50)
    }

    pub(super) fn hear(&mut self, now: Duration) {
        self.last_heard = now;
    }

    /// A fragment has arrived. The rate may rise by `backlog`: its size, if more was waiting.
    pub(super) fn measure(&mut self, now: Duration, sent: Duration, backlog: usize) {
        let trip = now.saturating_sub(sent);
        self.round_trip = (self.round_trip * 3 + trip) / 4;
        self.best_trip = self.best_trip.min(trip);
        let change = trip.abs_diff(self.last_trips[0]).min(4 * QUEUE_DELAY);
        self.jitter = (self.jitter * 15 + change) / 16;
        self.last_trips.rotate_right(1);
        self.last_trips[0] = trip;
        let quickest = self.last_trips.into_iter().fold(trip, Duration::min);
        if quickest < self.best_trip + QUEUE_DELAY + 2 * self.jitter {
            self.rate = (self.rate + backlog as f32 / 3.0).min(self.top_rate);
        } else if self.rate <= LEAST_RATE {
            // So little cannot be what delays it: the route has changed.
            self.best_trip = quickest;
        } else if sent > self.last_slowed {
            self.slow_down(now);
        }
    }

    /// A fragment is overdue. With no ack at all since it went, the link is dead or slower than thought.
    pub(super) fn note_loss(&mut self, now: Duration, sent: Duration) {
        if self.last_heard <= sent && self.last_slowed <= sent {
            self.round_trip = self.round_trip.max((self.round_trip * 2).min(LONGEST_GUESS));
            self.slow_down(now);
        }
    }

    fn slow_down(&mut self, now: Duration) {
        self.rate = (self.rate * 0.6).max(LEAST_RATE);
        self.last_slowed = now;
    }
}
