//! Lets changes of input share a packet while they come faster than frames do, as a mouse's do. A packet's headers are
//! many times the size of a change. The clock runs further ahead meanwhile, so a change that waits is still in time.

use std::time::Duration;

use crate::{protocol::loss::Loss, rules::timing::Timing};

/// A longer wait would save more packets, but other actors would be guessed further ahead, and drawn worse.
const LONGEST_WAIT: Duration = Duration::from_millis(17);
/// Batching starts and stops at so many changes a second. The two are far apart, because the clock is slow to follow.
const START_RATE: f64 = 25.0;
const STOP_RATE: f64 = 12.0;
/// The rate of changes is over about this long.
const AVERAGE_SECONDS: f64 = 1.5;

pub(super) struct Batching {
    most_ticks: f64,
    changes_per_second: f64,
    is_on: bool,
}

impl Batching {
    pub(super) fn new(timing: Timing) -> Self {
        let rate = f64::from(timing.tick_rate());
        let longest = (LONGEST_WAIT.as_secs_f64() * rate).floor();
        Self {
            most_ticks: longest.min((timing.ticks_per_frame() - 1) as f64),
            changes_per_second: 0.0,
            is_on: false,
        }
    }

    pub(super) fn count(&mut self, seconds: f64, changes: u64) {
        self.changes_per_second *= (1.0 - seconds / AVERAGE_SECONDS).max(0.0);
        self.changes_per_second += changes as f64 / AVERAGE_SECONDS;
        self.is_on = self.changes_per_second > if self.is_on { STOP_RATE } else { START_RATE };
    }

    /// How many ticks further ahead the clock should run. Under heavy loss each packet is needed as a repeat.
    pub(super) fn lead_ticks(&self, loss: Loss) -> f64 {
        let is_on = self.is_on && loss != Loss::Heavy;
        if is_on { self.most_ticks * (1 + loss.repeats()) as f64 } else { 0.0 }
    }

    /// How long a change may wait, when the clock has so many ticks to spare. On a lossy link the packet after its own
    /// must be in time too.
    pub(super) fn wait_ticks(&self, loss: Loss, spare_ticks: f64) -> f64 {
        spare_ticks.min(self.lead_ticks(loss)) / (1 + loss.repeats()) as f64
    }
}
