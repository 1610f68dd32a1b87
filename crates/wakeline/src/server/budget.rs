//! Shares out the bytes that one client may get in a frame, so that no kind of data can starve the others.

use crate::rules::timing::Timing;

/// Baselines take at most this much of a frame, however large the budget.
const MAX_BASELINE_BYTES: usize = 4096;
pub(super) const AVERAGE_SECONDS: f32 = 0.4;

/// One frame's part of a client's budget.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) bytes: usize,
    frames_per_second: f32,
}

impl Budget {
    pub(super) fn new(timing: Timing, bytes_per_second: usize) -> Self {
        Self {
            bytes: bytes_per_second * timing.ticks_per_frame() / timing.tick_rate() as usize,
            frames_per_second: timing.frames_per_second(),
        }
    }

    /// How many frames last about as long, and at least one.
    #[inline]
    pub(super) fn frames_in(self, seconds: f32) -> u32 {
        ((seconds * self.frames_per_second + 0.5) as u32).max(1)
    }

    /// Takes one frame into an average over about [`AVERAGE_SECONDS`].
    #[inline]
    pub(super) fn smooth(self, average: f32, newest: f32) -> f32 {
        // A frame that counted for more could make a crowd by itself.
        let frames = (AVERAGE_SECONDS * self.frames_per_second).max(3.0);
        let next = average + (newest - average) / frames;
        // Subnormal floats are slow.
        if next < 0.01 { 0.0 } else { next }
    }

    /// What all that happens in view may take. The rest is for baselines and messages.
    pub(super) fn live_bits(self) -> usize {
        self.bytes * 6
    }

    /// What one scope's events may take, before it drops to snapshots.
    pub(super) fn crowd_bits(self) -> usize {
        self.bytes * 4
    }

    /// What one scope's snapshots take.
    pub(super) fn snapshot_bits(self) -> usize {
        self.bytes * 2
    }

    /// How large baselines may make a frame.
    pub(super) fn baseline_bytes(self) -> usize {
        (self.bytes * 4 / 5).min(MAX_BASELINE_BYTES)
    }
}
