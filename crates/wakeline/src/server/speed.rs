//! Measures how fast ticks really come, so that clients can slow down with a server that is overloaded.

use std::{num::NonZeroU8, time::Duration};

use crate::protocol::packet::play::Report;

const WINDOW: Duration = Duration::from_millis(400);
/// Clients' clocks follow anything faster by slewing.
const NEARLY_FULL: f64 = 0.98;
/// One slow window is a stall, and only several in a row are an overload.
const WINDOWS: usize = 3;

pub(super) struct Speedometer {
    window_start: Option<Duration>,
    ticks: u32,
    /// The newest first.
    speeds: [f64; WINDOWS],
    reported: Option<NonZeroU8>,
}

impl Speedometer {
    pub(super) fn new() -> Self {
        Self { window_start: None, ticks: 0, speeds: [1.0; WINDOWS], reported: None }
    }

    pub(super) fn count_tick(&mut self, now: Duration, tick_duration: Duration) {
        let Some(start) = self.window_start else {
            self.window_start = Some(now);
            return;
        };
        let elapsed = now.saturating_sub(start);
        self.ticks = self.ticks.saturating_add(1);
        if elapsed < WINDOW {
            return;
        }
        self.speeds.rotate_right(1);
        self.speeds[0] = tick_duration.saturating_mul(self.ticks).div_duration_f64(elapsed);
        self.window_start = Some(now);
        self.ticks = 0;
        let mut sorted = self.speeds;
        sorted.sort_by(f64::total_cmp);
        let parts = (sorted[WINDOWS / 2] * Report::FULL_SPEED).round().max(1.0) as u8;
        self.reported = NonZeroU8::new(parts).filter(|_| sorted[WINDOWS - 1] < NEARLY_FULL);
    }

    /// The speed to tell clients, if it is not the full one.
    pub(super) fn reported(&self) -> Option<NonZeroU8> {
        self.reported
    }

    pub(super) fn percent(&self) -> u8 {
        self.reported
            .map_or(100, |parts| (f64::from(parts.get()) * 100.0 / Report::FULL_SPEED) as u8)
    }
}
