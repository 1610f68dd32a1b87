//! Logs how fast frames come and what each costs, for `--verbose`.

use std::time::Duration;

use web_time::Instant;

const PERIOD: Duration = Duration::from_secs(5);

pub struct FrameTimer {
    since: Instant,
    frames: u32,
    work: Duration,
    fewest_boats: usize,
}

impl FrameTimer {
    pub fn new() -> Self {
        Self { since: Instant::now(), frames: 0, work: Duration::ZERO, fewest_boats: usize::MAX }
    }

    /// The work is the game's own: network, prediction, the scene and the interface.
    pub fn count(&mut self, work: Duration, boats: usize) {
        self.frames += 1;
        self.work += work;
        self.fewest_boats = self.fewest_boats.min(boats);
        if self.since.elapsed() >= PERIOD {
            let rate = f64::from(self.frames) / self.since.elapsed().as_secs_f64();
            let each = self.work / self.frames;
            tracing::info!(
                "{rate:.1} frames a second, each with {each:.2?} of own work and {} or more boats in view",
                self.fewest_boats
            );
            *self = Self::new();
        }
    }
}
