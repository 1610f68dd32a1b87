//! How a client's bytes are shared out, and how its view narrows to keep within them.

use crate::rules::Rulebook;

/// Baselines take at most this much of a frame, however large the budget.
const MAX_BASELINE_BYTES: usize = 4096;
/// How long a view stays as it is before it tries to widen again, in frames.
const FRAMES_TO_WIDEN: u32 = 40;

/// One frame's part of a client's budget.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) bytes: usize,
}

impl Budget {
    pub(super) fn new<I>(rules: &Rulebook<I>, bytes_per_second: usize) -> Self {
        Self { bytes: bytes_per_second * rules.frame_ticks() / rules.ticks_per_second() as usize }
    }

    /// What all that happens in view may take. The rest is for baselines and messages.
    fn live_bits(self) -> usize {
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

/// How many of its farthest cells a client does without.
#[derive(Default)]
pub(super) struct Narrowing {
    pub(super) shed: usize,
    live_bits: f32,
    frames_since_change: u32,
}

impl Narrowing {
    /// Takes a frame's size, and says whether the view should be [fitted](Self::fit) again.
    #[inline]
    pub(super) fn weigh(&mut self, live_bits: usize, budget: Budget) -> bool {
        self.live_bits = smooth(self.live_bits, live_bits.min(2 * budget.live_bits()) as f32);
        self.frames_since_change = self.frames_since_change.saturating_add(1);
        self.live_bits > budget.live_bits() as f32 || self.may_widen()
    }

    /// Gives how many cells to watch, of those with these costs, nearest first.
    pub(super) fn fit(&mut self, costs: &[f32], budget: Budget) -> usize {
        let limit = budget.live_bits() as f32;
        let before = costs.len().saturating_sub(self.shed).max(1);
        let mut kept = before;
        if self.live_bits > limit {
            while kept > 1 && self.live_bits > 0.9 * limit {
                kept -= 1;
                self.live_bits -= costs[kept];
            }
        } else if self.may_widen() {
            while let Some(cost) =
                costs.get(kept).filter(|&cost| self.live_bits + cost < 0.85 * limit)
            {
                (kept, self.live_bits) = (kept + 1, self.live_bits + cost);
            }
        }
        if kept != before || self.may_widen() {
            self.frames_since_change = 0;
        }
        self.shed = costs.len() - kept;
        kept
    }

    fn may_widen(&self) -> bool {
        self.shed > 0 && self.frames_since_change >= FRAMES_TO_WIDEN
    }
}
