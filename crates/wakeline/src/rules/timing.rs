//! Converts between a game's ticks, its frames and time, so that no other module does that sum in its own way.

use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    tick_rate: u32,
    ticks_per_frame: u32,
    max_rewind: Duration,
}

impl Timing {
    pub(super) fn new(tick_rate: u32, ticks_per_frame: u32, max_rewind: Duration) -> Self {
        Self { tick_rate, ticks_per_frame, max_rewind }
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

    /// How far back a shot can be judged.
    pub(crate) fn rewind_ticks(self) -> u32 {
        (self.max_rewind * self.tick_rate).as_secs() as u32
    }

    /// A client also draws from its history, up to about half a second back.
    pub(crate) fn history_ticks(self) -> usize {
        self.rewind_ticks().max(self.tick_rate / 2) as usize
    }
}
