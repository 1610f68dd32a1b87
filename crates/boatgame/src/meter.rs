//! Turns a client's running totals into what happened in the last second.

use std::time::Duration;

use wakeline::ClientStats;
use web_time::Instant;

/// Each is per second.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    pub bytes_down: f64,
    pub bytes_up: f64,
    pub corrections: f64,
}

impl Rates {
    pub fn between(before: &ClientStats, after: &ClientStats, time: Duration) -> Self {
        let rate = |count: fn(&ClientStats) -> u64| {
            (count(after) - count(before)) as f64 / time.as_secs_f64().max(1e-3)
        };
        Self {
            bytes_down: rate(|it| it.bytes_down),
            bytes_up: rate(|it| it.bytes_up),
            corrections: rate(|it| it.corrections),
        }
    }
}

pub struct Meter {
    pub rates: Rates,
    since: Instant,
    before: ClientStats,
}

impl Meter {
    pub fn new(stats: ClientStats) -> Self {
        Self { rates: Rates::default(), since: Instant::now(), before: stats }
    }

    /// Says whether a second has passed, and the rates are new.
    pub fn update(&mut self, stats: ClientStats) -> bool {
        let elapsed = self.since.elapsed();
        let is_due = elapsed >= Duration::from_secs(1);
        if is_due {
            *self =
                Self { rates: Rates::between(&self.before, &stats, elapsed), ..Self::new(stats) };
        }
        is_due
    }
}
