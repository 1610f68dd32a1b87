//! Bounds how old a picture a client may claim to have acted on. An honest one is no older than the frames that the
//! client has acknowledged, so a cheat gains nothing but by bearing a slow link's delay.

use std::time::Duration;

use crate::{replication::moment::Moment, rules::timing::Timing};

/// A client's delay follows the slowest trip of the last two seconds, and then falls slowly.
const WINDOW: Duration = Duration::from_secs(2);
/// Time for a drawn frame, and for what happens between two acknowledgements.
const ALLOWANCE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct LagLimit {
    /// The slowest trip of this window, and of the one before.
    slowest: [Duration; 2],
    window_start: Duration,
    is_lossy: bool,
}

impl LagLimit {
    /// Takes the time from a frame's sending to a packet whose client had no later frame.
    pub(super) fn measure(&mut self, now: Duration, trip: Duration, is_lossy: bool) {
        if now >= self.window_start + WINDOW {
            self.slowest = [Duration::ZERO, self.slowest[0]];
            self.window_start = now;
        }
        self.slowest[0] = self.slowest[0].max(trip);
        self.is_lossy = is_lossy;
    }

    /// The oldest moment that a packet may name, if it comes just before `next_tick`.
    pub(super) fn oldest(&self, next_tick: u64, timing: Timing) -> Moment {
        // A client draws a frame behind, and waits two more for parity to make up for a loss.
        let frames = if self.is_lossy { 3 } else { 1 };
        // A press waits for a tick to begin on the client, and again on the server.
        let ticks = (frames * timing.ticks_per_frame() + 2) as i64;
        let trip = self.slowest[0].max(self.slowest[1]) + ALLOWANCE;
        Moment::before(next_tick, timing.parts_in(trip) + ticks * Moment::PARTS)
    }
}
