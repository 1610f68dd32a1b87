//! Lets a game draw less far ahead than its inputs are stamped. The player's own input then shows a little later, and
//! other actors are guessed over fewer ticks.

use std::time::Duration;

/// How much slower or faster the picture runs while the delay changes.
const SLEW: f64 = 0.1;

#[derive(Default)]
pub(super) struct InputDelay {
    pub(super) wanted: Duration,
    ticks: f64,
    last_present: Option<f64>,
}

impl InputDelay {
    pub(super) fn ticks(&self) -> f64 {
        self.ticks
    }

    /// A delay of the whole round trip leaves nothing to guess, so it is never more.
    pub(super) fn update(&mut self, present: f64, round_trip: Duration, tick_rate: u32) {
        let wanted = self.wanted.min(round_trip).as_secs_f64() * f64::from(tick_rate);
        let most =
            self.last_present.replace(present).map_or(wanted, |last| (present - last).abs() * SLEW);
        self.ticks += (wanted - self.ticks).clamp(-most, most);
    }
}
