//! Limits how often something may be done, with room for a burst.

#[derive(Clone, Copy)]
pub(crate) struct Rate {
    pub(crate) ticks_each: u64,
    pub(crate) burst: u64,
}

/// The tick at which all that was taken so far will have been earned.
#[derive(Clone, Copy, Default)]
pub(crate) struct RateLimiter(u64);

impl RateLimiter {
    pub(crate) fn take(&mut self, tick: u64, Rate { ticks_each, burst }: Rate) -> bool {
        let is_allowed = self.0 < tick + ticks_each * (burst - 1) + 1;
        if is_allowed {
            self.0 = self.0.max(tick) + ticks_each;
        }
        is_allowed
    }
}
