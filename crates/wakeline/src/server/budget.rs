//! Shares out the bytes that one client may get in a frame, so that no kind of data can starve the others.

use crate::rules::timing::Timing;

/// Baselines take at most this much of a frame, however large the budget.
const MAX_BASELINE_BYTES: usize = 4096;

/// One frame's part of a client's budget.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) bytes: usize,
}

impl Budget {
    pub(super) fn new(timing: Timing, bytes_per_second: usize) -> Self {
        Self { bytes: bytes_per_second * timing.ticks_per_frame() / timing.tick_rate() as usize }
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

/// An average over about eight frames.
#[inline]
pub(super) fn smooth(average: f32, newest: f32) -> f32 {
    let next = average + (newest - average) / 8.0;
    // Subnormal floats are slow.
    if next < 0.01 { 0.0 } else { next }
}
