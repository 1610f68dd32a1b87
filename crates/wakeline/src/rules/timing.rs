//! Converts between a game's ticks, its frames and time, so that no other module does that sum in its own way.

use std::time::Duration;

use crate::replication::moment::Moment;

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    tick_rate: u32,
    ticks_per_frame: u32,
    rewind_ticks: u32,
}

impl Timing {
    pub(super) fn new(tick_rate: u32, ticks_per_frame: u32, max_rewind: Duration) -> Self {
        Self { tick_rate, ticks_per_frame, rewind_ticks: (max_rewind * tick_rate).as_secs() as u32 }
    }

    /// Ticks a second.
    #[inline]
    pub(crate) fn tick_rate(self) -> u32 {
        self.tick_rate
    }

    #[inline]
    pub(crate) fn tick_duration(self) -> Duration {
        Duration::from_secs(1) / self.tick_rate
    }

    #[inline]
    pub(crate) fn tick_seconds(self) -> f32 {
        1.0 / self.tick_rate as f32
    }

    #[inline]
    pub(crate) fn ticks_per_frame(self) -> usize {
        self.ticks_per_frame as usize
    }

    pub(crate) fn frames_per_second(self) -> f32 {
        self.tick_rate as f32 / self.ticks_per_frame as f32
    }

    /// The fewest ticks that last as long.
    #[inline]
    pub(crate) const fn ticks_in(self, time: Duration) -> u64 {
        (time.as_micros() as u64 * self.tick_rate as u64).div_ceil(1_000_000)
    }

    /// The fewest [parts](Moment::PARTS) of a tick that last as long.
    pub(crate) fn parts_in(self, time: Duration) -> i64 {
        self.ticks_in(time * Moment::PARTS as u32) as i64
    }

    /// How far back a shot can be judged.
    #[inline]
    pub(crate) fn rewind_ticks(self) -> u32 {
        self.rewind_ticks
    }

    /// The same, in parts of a tick.
    #[inline]
    pub(crate) fn rewind_parts(self) -> i64 {
        i64::from(self.rewind_ticks) * Moment::PARTS
    }
}
