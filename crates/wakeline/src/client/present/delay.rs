//! Chooses how far behind the present the actors that are shown late are drawn.
//!
//! Frames come in steps and sometimes late, so the delay is the most that the last second or two
//! needed. It rises at once, which holds those actors still, and falls slowly, which nobody sees.

/// How much faster those actors run while the delay falls.
const SPEED_UP: f64 = 0.05;
/// A large excess, as when a link's queue has drained, falls at the speed that would end it in this many seconds. The
/// server soon stops believing in so old a picture.
const FALL_SECONDS: f64 = 1.0;
/// A delay that is longer than needed by this many seconds is cut at once.
const JUMP_SECONDS: f64 = 0.5;

#[derive(Default)]
pub(super) struct Delay {
    ticks: f64,
    /// The most that this second needed, and the one before.
    peaks: [f64; 2],
    last_present: f64,
}

impl Delay {
    pub(super) fn ticks(&self) -> f64 {
        self.ticks
    }

    pub(super) fn update(&mut self, present: f64, confirmed_tick: u64, tick_rate: u32) {
        let rate = f64::from(tick_rate);
        let last = std::mem::replace(&mut self.last_present, present);
        // The picture itself is a tick behind the clock.
        let needed = (present - 1.0 - confirmed_tick as f64).max(0.0);
        if (present / rate) as u64 != (last / rate) as u64 {
            self.peaks = [0.0, self.peaks[0]];
        }
        self.peaks[0] = self.peaks[0].max(needed);
        let wanted = self.peaks[0].max(self.peaks[1]);
        let speed_up = SPEED_UP.max((self.ticks - wanted) / (FALL_SECONDS * rate));
        self.ticks = wanted.max(self.ticks - (present - last).max(0.0) * speed_up);
        if self.ticks - needed > JUMP_SECONDS * rate {
            self.ticks = needed;
            self.peaks = [needed; 2];
        }
    }
}
