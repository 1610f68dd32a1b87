//! Shares out the bytes that one client may get in a frame, so that no kind of data can starve the others.

use crate::{protocol::pacer::Pace, rules::timing::Timing};

/// Baselines take at most this much of a frame, however large the budget.
const MAX_BASELINE_BYTES: usize = 4096;
const MIN_LARGE_BYTES: usize = 1024;
const MAX_LARGE_BYTES: usize = 64 << 10;
/// Every frame takes a change or an actor of this size, however slow its link is.
pub(super) const SMALL_BYTES: usize = 300;
pub(super) const AVERAGE_SECONDS: f32 = 0.4;

/// One frame's part of a client's budget.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) bytes: usize,
    frames_per_second: f32,
    pub(super) frame_seconds: f32,
    /// The largest change, actor or chunk that a frame takes on a fast link. Larger ones go as parcels.
    pub(super) large_bytes: usize,
}

impl Budget {
    pub(super) fn new(timing: Timing, bytes_per_second: usize) -> Self {
        Self {
            bytes: bytes_per_second * timing.ticks_per_frame() / timing.tick_rate() as usize,
            frames_per_second: timing.frames_per_second(),
            frame_seconds: 1.0 / timing.frames_per_second(),
            large_bytes: (bytes_per_second / 6).clamp(MIN_LARGE_BYTES, MAX_LARGE_BYTES),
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

/// What one client's link has room for in the frame that is about to be written.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) pace: Pace,
    /// How large the frame may grow with data that could wait.
    pub(super) fill_bytes: usize,
    /// Whether messages or parcels wait for a share of a slow link.
    pub(super) is_shared: bool,
}

impl Allowance {
    /// How long a slow link may take over one change, actor or chunk.
    const LARGE_SECONDS: f32 = 0.1;
    /// No frames go while the globals are in a parcel, so a frame takes this long a change to them, or on another link
    /// so many times the usual.
    const GLOBALS_SECONDS: f32 = 1.0;
    const GLOBALS_FACTOR: usize = 4;
    /// While a slow link is shared, the frames take this part of it, or what they must and a little more.
    const SHARE: f32 = 0.3;
    const LEAST_SHARE: f32 = 0.1;

    /// The largest change, actor or chunk that the frame takes.
    #[inline]
    pub(super) fn large_bytes(self, budget: Budget) -> usize {
        if self.pace.is_slow {
            self.pace.bytes_in(Self::LARGE_SECONDS).clamp(SMALL_BYTES, budget.large_bytes)
        } else {
            budget.large_bytes
        }
    }

    /// The same, for the globals.
    pub(super) fn globals_bytes(self, budget: Budget) -> usize {
        let most = Self::GLOBALS_FACTOR * budget.large_bytes;
        if self.pace.is_slow { self.pace.bytes_in(Self::GLOBALS_SECONDS).min(most) } else { most }
    }

    /// How many bits of a frame a slow link carries.
    #[inline]
    pub(super) fn link_bits(self, budget: Budget) -> Option<f32> {
        self.pace.is_slow.then(|| 8.0 * self.pace.frame_payload(budget.frame_seconds) as f32)
    }

    /// How large data that could wait may make a frame, which has so many bits that could not.
    #[inline]
    pub(super) fn limit_bits(self, budget: Budget, live_bits: usize) -> usize {
        let fill_bits = self.fill_bytes * 8;
        match self.link_bits(budget) {
            // A busy scene must not starve baselines, so they always get a quarter of their budget.
            None => fill_bits.max(live_bits + fill_bits / 4),
            Some(link) if self.is_shared => {
                fill_bits
                    .min((Self::SHARE * link).max(live_bits as f32 + Self::LEAST_SHARE * link)
                        as usize)
            }
            Some(_) => fill_bits,
        }
    }
}
