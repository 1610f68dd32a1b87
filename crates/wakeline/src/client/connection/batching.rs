//! Lets changes of input share a packet while they come faster than frames do, as a mouse's do. A packet's headers are
//! many times the size of a change. A change waits only for as long as it would still reach the server in time.

use std::time::Duration;

use crate::{protocol::loss::Loss, rules::timing::Timing};

/// A longer wait would save more packets, but other actors would be guessed further ahead, and drawn worse.
const LONGEST_WAIT: Duration = Duration::from_millis(17);
/// Batching starts and stops at so many changes a second. The two are far apart, because the clock is slow to follow.
const START_RATE: f64 = 25.0;
const STOP_RATE: f64 = 12.0;
/// The rate of changes is over about this long.
const AVERAGE_SECONDS: f64 = 1.5;
/// A display at the tick rate draws just at the end of the slack, and rounding must not decide.
const ROUNDING_TICKS: f64 = 0.02;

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

    /// How many ticks further ahead the clock should run. On a steady link a tick's wait fits in its usual margin.
    pub(super) fn lead_ticks(&self, loss: Loss, jitter_ticks: f64) -> f64 {
        if !self.is_active(loss) {
            return 0.0;
        }
        self.most_ticks - 1.0 + jitter_ticks.min(1.0) + self.repeat_ticks(loss)
    }

    /// Whether a change may go so many ticks after its own tick began, when it would be in time until `slack_ticks`.
    pub(super) fn can_wait(&self, loss: Loss, age_ticks: f64, slack_ticks: f64) -> bool {
        self.is_active(loss)
            && age_ticks < self.most_ticks + 1.0
            && age_ticks + self.repeat_ticks(loss) <= slack_ticks + ROUNDING_TICKS
    }

    /// Under heavy loss each packet is needed as a repeat.
    fn is_active(&self, loss: Loss) -> bool {
        self.is_on && self.most_ticks > 0.0 && loss != Loss::Heavy
    }

    /// How much later than otherwise a change is repeated.
    fn repeat_ticks(&self, loss: Loss) -> f64 {
        self.most_ticks * loss.repeats() as f64
    }
}
