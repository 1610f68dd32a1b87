//! Keeps a client's view within its budget, by doing without the farthest cells until things are calmer.

use crate::server::budget::Budget;

/// How long a view stays as it is before it tries to widen again.
const SECONDS_TO_WIDEN: f32 = 2.0;

#[derive(Default)]
pub(super) struct ViewLimit {
    /// How many of its farthest cells the client does without.
    shed: usize,
    live_bits: f32,
    frames_since_change: u32,
}

impl ViewLimit {
    /// Takes a frame's size, and says whether the view should be [fitted](Self::fit) again.
    #[inline]
    pub(super) fn weigh(&mut self, live_bits: usize, budget: Budget) -> bool {
        self.live_bits =
            budget.smooth(self.live_bits, live_bits.min(2 * budget.live_bits()) as f32);
        self.frames_since_change = self.frames_since_change.saturating_add(1);
        self.is_over(budget) || self.may_widen(budget)
    }

    #[inline]
    pub(super) fn is_over(&self, budget: Budget) -> bool {
        self.live_bits > budget.live_bits() as f32
    }

    /// Gives how many cells to watch, of those with these costs, nearest first. The first are `needed` at any cost.
    pub(super) fn fit(&mut self, costs: &[f32], needed: usize, budget: Budget) -> usize {
        let limit = budget.live_bits() as f32;
        let before = costs.len().saturating_sub(self.shed).max(needed);
        let mut kept = before;
        if self.live_bits > limit {
            while kept > needed && self.live_bits > 0.9 * limit {
                kept -= 1;
                self.live_bits -= costs[kept];
            }
        } else if self.may_widen(budget) {
            while let Some(cost) =
                costs.get(kept).filter(|&cost| self.live_bits + cost < 0.85 * limit)
            {
                kept += 1;
                self.live_bits += cost;
            }
        }
        if kept != before || self.may_widen(budget) {
            self.frames_since_change = 0;
        }
        self.shed = costs.len() - kept;
        kept
    }

    #[inline]
    pub(super) fn is_narrowed(&self) -> bool {
        self.shed > 0
    }

    fn may_widen(&self, budget: Budget) -> bool {
        self.shed > 0 && self.frames_since_change >= budget.frames_in(SECONDS_TO_WIDEN)
    }
}
